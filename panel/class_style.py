"""The class list lives in the label layer's categorized style, where `classify` finds it too."""

from __future__ import annotations

from itertools import chain, count

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsFeatureRenderer,
    QgsFillSymbol,
    QgsRendererCategory,
    QgsSimpleLineSymbolLayer,
    QgsVectorLayer,
    QgsVectorLayerUndoCommand,
)
from qgis.PyQt.QtGui import QColor

from ..algorithms.shared.layer_legend import (
    LayerLegend,
    plain_value,
    shows_by_outline,
    symbol_colour,
)
from ..algorithms.shared.parameter_types import tr
from ..core.labelling import ClassList
from ..core.labels import Value, class_key

FILL = {"color": "128,128,128,170", "outline_color": "0,0,0,255", "outline_width": "0.9"}
EDGE = {"line_color": "255,255,255,255", "line_width": "0.5"}


def show_classes(layer: QgsVectorLayer, field: str, classes: ClassList) -> None:
    """Style a layer by its classes, unless it is so already."""
    renderer = _renderer(layer, field, classes)
    if not _is_by(layer, field) or _looks(renderer) != _looks(layer.renderer()):
        _set_renderer(layer, renderer)


def is_hidden(layer: QgsVectorLayer, field: str, key: Value) -> bool:
    """Whether a class, or else the category of all other values, is unticked in the legend."""
    categories = layer.renderer().categories() if _is_by(layer, field) else []
    shown = {own: each.renderState() for each in categories for own in _keys(each)}
    return not shown.get(key, shown.get(None, True))


class Restyle(QgsVectorLayerUndoCommand):
    """A change of the class list, which is undone together with the edits that go with it.

    A class that is new to the style gets the symbol of the `former` one.
    """

    def __init__(
        self, layer: QgsVectorLayer, field: str, classes: ClassList, former: Value
    ) -> None:
        super().__init__(layer.editBuffer())
        self._layer, self._other = layer, _renderer(layer, field, classes, former)

    def redo(self) -> None:
        shown, self._other = self._other, self._layer.renderer().clone()
        _set_renderer(self._layer, shown)

    def undo(self) -> None:
        self.redo()


def _looks(renderer: QgsCategorizedSymbolRenderer) -> list[tuple[object, ...]]:
    return [(c.value(), c.label(), symbol_colour(c.symbol())) for c in renderer.categories()]


def _is_by(layer: QgsVectorLayer, field: str) -> bool:
    return LayerLegend.of(layer).styled_by.lower() == field.lower()


def _keys(category: QgsRendererCategory) -> set[Value]:
    values = category.value() if isinstance(category.value(), list) else [category.value()]
    return {class_key(plain_value(value)) for value in values}


def _back_up(layer: QgsVectorLayer) -> None:
    """Keep the user's own style on offer."""
    title, styles = tr("Before labelling"), layer.styleManager()
    names = chain([title], (f"{title} {number}" for number in count(2)))
    styles.addStyleFromLayer(next(name for name in names if name not in styles.styles()))


def _renderer(
    layer: QgsVectorLayer, field: str, classes: ClassList, former: Value = None
) -> QgsFeatureRenderer:
    """A renderer of the classes, which keeps the symbols that the user has given them."""
    old: dict[Value, QgsRendererCategory] = {}
    if _is_by(layer, field):
        for category in layer.renderer().categories():
            old |= dict.fromkeys(_keys(category), category)
        if len(old) > len(layer.renderer().categories()):  # a category of several classes is split
            _back_up(layer)
    elif layer.featureCount():
        _back_up(layer)
        # Features with no class stay in sight.
        old[None] = QgsRendererCategory("", _new_symbol(), tr("No class"))
    categories = []
    for each in classes.classes:
        own = old.get(each.key, None if former is None else old.get(former))
        symbol = own.symbol().clone() if own else _new_symbol()
        if symbol_colour(symbol) != each.colour:
            _recolour(symbol, QColor(each.colour))
        value = list(each.values) if len(each.values) > 1 else each.values[0]
        # Text is its class's name, so the user is free to give it another in the legend.
        label = own.label() if own and not classes.coded and own.value() == value else each.name
        categories.append(QgsRendererCategory(value, symbol, label, not own or own.renderState()))
    if rest := old.get(None):
        alone = QgsRendererCategory("", rest.symbol().clone(), tr("No class"), rest.renderState())
        categories.append(rest if _keys(rest) == {None} else alone)
    return QgsCategorizedSymbolRenderer(field, categories)


def _recolour(symbol: QgsFillSymbol, colour: QColor) -> None:
    if shows_by_outline(symbol):
        symbol.symbolLayer(0).setStrokeColor(colour)
    else:
        colour.setAlpha(symbol.color().alpha())
        symbol.setColor(colour)


def _new_symbol() -> QgsFillSymbol:
    """A fill whose black and white edge shows through the preview, whatever the colours."""
    symbol = QgsFillSymbol.createSimple(FILL)
    symbol.appendSymbolLayer(QgsSimpleLineSymbolLayer.create(EDGE))
    symbol.symbolLayer(1).setLocked(True)
    return symbol


def _set_renderer(layer: QgsVectorLayer, renderer: QgsFeatureRenderer) -> None:
    layer.setRenderer(renderer)
    layer.triggerRepaint()
