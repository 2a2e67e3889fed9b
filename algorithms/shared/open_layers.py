"""Makes the layers in QGIS show the outputs: those it will load, and those it has open already."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from qgis import utils
from qgis.core import (
    QgsDataProvider,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingUtils,
    QgsProject,
    QgsRasterLayer,
    QgsRenderContext,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtXml import QDomDocument

from ...core.files import Place, keeping_metadata, reached_from
from ...core.wording import title_of
from .main_thread import on_main_thread
from .places import places_of, source_places


def places_being_edited(context: QgsProcessingContext) -> list[Place]:
    """The places of layers with unsaved edits, which would be saved into whatever replaced them."""
    return [
        place
        for layer in _layers(context.project())
        if isinstance(layer, QgsVectorLayer) and layer.isModified()
        for place in source_places(
            layer.providerType(),
            layer.source(),
            f"'{title_of(layer.source(), layer.name())}', a layer with unsaved edits",
        )
    ]


def show_anew(context: QgsProcessingContext, written: Place, style: str) -> None:
    """Make every open layer that reads a place show its new content. `style` is QML, or empty."""
    project = context.project()
    _reopen(context.temporaryLayerStore().mapLayers().values(), written, style)
    on_main_thread(lambda: _reopen(_layers(project), written, style))


def style_on_loading(context: QgsProcessingContext, output: str, style: str) -> None:
    """Give an output its style, if the desktop is to load it."""
    if context.willLoadLayerOnCompletion(output):
        context.layerToLoadOnCompletionDetails(output).setPostProcessor(_Styler(style))


def keep_active(context: QgsProcessingContext, output: str, source: object) -> None:
    """Make an input the active layer once its styled copy has loaded, since dialogs offer that."""
    if context.willLoadLayerOnCompletion(output):
        styler = context.layerToLoadOnCompletionDetails(output).postProcessor()
        if isinstance(styler, _Styler):
            styler.original = source


class _Styler(QgsProcessingLayerPostProcessorInterface):
    """A post-processor that styles an output, which the desktop loads without its style file."""

    # Processing takes no reference to the Python object.
    waiting: set[_Styler] = set()  # noqa: RUF012

    def __init__(self, style: str) -> None:
        super().__init__()
        self.style = style
        self.original: object = None
        self.waiting.add(self)

    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, _: object
    ) -> None:
        _apply(self.style, layer)
        layer.triggerRepaint()
        self.waiting.discard(self)
        if (original := self.original) is not None and utils.iface:
            if isinstance(original, str):
                original = QgsProcessingUtils.mapLayerFromString(original, context, False)
            # Later, since Processing may yet make the last of its results active.
            QTimer.singleShot(0, partial(utils.iface.setActiveLayer, original))


def _layers(project: QgsProject | None) -> list[QgsMapLayer]:
    """A script's context need not have the desktop's project."""
    projects = {QgsProject.instance(), project or QgsProject.instance()}
    return [layer for each in projects for layer in each.mapLayers().values()]


def _reopen(layers: Iterable[QgsMapLayer], written: Place, style: str) -> None:
    affected = [
        layer
        for layer in layers
        if isinstance(layer, (QgsRasterLayer, QgsVectorLayer))
        and any(written.overwrites(p) for place in places_of(layer) for p in reached_from(place))
    ]
    if not affected:
        return
    # Layers share open files, so all must let go before any is opened again.
    with keeping_metadata(written.file):
        for layer in affected:
            layer.reload()
    for layer in affected:
        if any(map(written.overwrites, source_places(layer.providerType(), layer.source()))):
            _take_new_form(layer, style)
        layer.triggerRepaint()


def _take_new_form(layer: QgsMapLayer, style: str) -> None:
    """To reload is not enough: the extent, CRS, bands, fields and legend may all have changed."""
    opacity, restyle = layer.opacity(), True
    if isinstance(layer, QgsVectorLayer):
        if layer.isModified():  # setDataSource would drop edits begun during the run
            return
        used = layer.renderer().usedAttributes(QgsRenderContext()) if layer.renderer() else ()
        restyle = not set(used) <= set(layer.fields().names())
    options = QgsDataProvider.ProviderOptions()
    options.transformContext = layer.transformContext()
    layer.setDataSource(layer.source(), layer.name(), layer.providerType(), options, restyle)
    if style:
        _apply(style, layer)
    layer.setOpacity(opacity)


def _apply(style: str, layer: QgsMapLayer) -> None:
    document = QDomDocument()
    document.setContent(style)
    layer.importNamedStyle(document)
    layer.emitStyleChanged()
