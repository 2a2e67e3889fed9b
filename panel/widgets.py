"""Short ways to make the panel's widgets, always with a tooltip, and to listen to layers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import QgsApplication, QgsMapLayerProxyModel, QgsProject, QgsProviderRegistry
from qgis.gui import QgsMapLayerComboBox
from qgis.PyQt.QtCore import QObject, Qt, QTimer, pyqtSignal, pyqtSlot
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSlider,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ..algorithms.shared.parameter_types import tr

Filter = QgsMapLayerProxyModel.Filter


class Links:
    """Connections to the signals of objects that outlive the panel, or that it outlives."""

    def __init__(self) -> None:
        self._made: list[tuple[Any, Callable[..., None]]] = []

    def add(self, slot: Callable[[], object], *signals: Any) -> None:
        """Call a slot, without the signal's arguments, on each of some signals."""
        for signal in signals:
            self.add_with_arguments(lambda *_: slot(), signal)

    def add_with_arguments(self, slot: Callable[..., Any], signal: Any) -> None:
        """Call a slot with a signal's arguments."""
        signal.connect(slot)
        self._made.append((signal, slot))

    def clear(self) -> None:
        """Undo them all. Their senders must still exist."""
        while self._made:
            signal, slot = self._made.pop()
            signal.disconnect(slot)


class LayerChoice(QgsMapLayerComboBox):
    """A choice among the project's layers, which is left empty when its layer is removed.

    QGIS's own moves on to the next layer, which the panel would then edit. It also signals a
    change when other layers come and go, and `chosen` does not.
    """

    chosen = pyqtSignal()

    def __init__(self, kind: Any, tip: str, empty: str = "") -> None:
        # Before QGIS's own model listens, so that this is heard first.
        self._watch = _Removals(self)
        super().__init__()
        self._watch.setParent(self)
        self.setFilters(kind)
        self.setAllowEmptyLayer(True, tr(empty))
        self.setToolTip(tr(tip))
        narrow(self)
        if kind == Filter.RasterLayer:
            providers = QgsProviderRegistry.instance().providerList()
            self.setExcludedProviders([each for each in providers if each != "gdal"])
        self.setLayer(None)
        self._id = ""
        self.layerChanged.connect(self._compare)

    def layers(self) -> list[Any]:
        """The layers on offer."""
        return list(filter(None, map(self.layer, range(self.count()))))

    def _compare(self, layer: Any) -> None:
        before, self._id = self._id, "" if layer is None else layer.id()
        if before != self._id:
            self.chosen.emit()


class _Removals(QObject):
    """What empties a choice when its layer is about to be removed."""

    def __init__(self, choice: LayerChoice) -> None:
        super().__init__()
        self._choice = choice
        QgsProject.instance().layersWillBeRemoved.connect(self._empty)

    @pyqtSlot("QStringList")
    def _empty(self, ids: list[str]) -> None:
        if (layer := self._choice.currentLayer()) is not None and layer.id() in ids:
            self._choice.setLayer(None)


def timer(parent: QObject, milliseconds: int, slot: Callable[[], None]) -> QTimer:
    """A timer that calls a slot once, a while after it was last started."""
    made = QTimer(parent)
    made.setSingleShot(True)
    made.setInterval(milliseconds)
    made.timeout.connect(slot)
    return made


def narrow(choice: QComboBox) -> QComboBox:
    """The combo box, which a long name no longer widens."""
    choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    choice.setMinimumContentsLength(6)
    return choice


def note(text: str = "") -> QLabel:
    """A label that wraps, and shows users' names as they are."""
    label = QLabel(tr(text))
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(True)
    return label


def button(text: str, tip: str, act: Callable[[], object]) -> QPushButton:
    """A push button."""
    return _acting(QPushButton(tr(text)), tip, act)


def tool_button(
    text: str, tip: str, act: Callable[[], object] = lambda: None, icon: str = ""
) -> QToolButton:
    """A small button. With an `icon` from QGIS's theme, it shows that in place of its text."""
    made = QToolButton()
    made.setText(tr(text))
    made.setIcon(QgsApplication.getThemeIcon(icon) if icon else QIcon())
    made.setAutoRaise(bool(icon))
    return _acting(made, tip, act)


def slider(tip: str, low: int, high: int, value: int) -> QSlider:
    """A horizontal slider."""
    made = QSlider(Qt.Orientation.Horizontal)
    made.setRange(low, high)
    made.setValue(value)
    made.setToolTip(tr(tip))
    return made


def row(*parts: QWidget | QLayout) -> QHBoxLayout:
    """Widgets side by side."""
    return _filled(QHBoxLayout(), parts)


def column(*parts: QWidget | QLayout) -> QVBoxLayout:
    """Widgets one above the other."""
    return _filled(QVBoxLayout(), parts)


def form(*rows: tuple[str, QWidget | QLayout]) -> QFormLayout:
    """Widgets, each beside its label."""
    layout = QFormLayout()
    layout.setSpacing(4)
    layout.setContentsMargins(0, 0, 0, 0)
    for text, part in rows:
        layout.addRow(tr(text), part)
    return layout


def boxed(layout: QLayout) -> QWidget:
    """A layout as one widget, which can be hidden."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def _acting(made: Any, tip: str, act: Callable[[], object]) -> Any:
    made.setToolTip(tr(tip))
    made.clicked.connect(lambda: act())
    return made


def _filled(layout: QBoxLayout, parts: tuple[QWidget | QLayout, ...]) -> Any:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(4)
    for part in parts:
        (layout.addLayout if isinstance(part, QLayout) else layout.addWidget)(part)
    return layout
