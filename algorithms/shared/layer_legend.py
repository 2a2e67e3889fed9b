"""The names and colours that a layer's style gives its values."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from qgis.core import NULL, QgsCategorizedSymbolRenderer, QgsMapLayer, QgsPalettedRasterRenderer
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime

from ...core.labels import Value


def plain_value(attribute: Any) -> Value:
    """An attribute as text, a number or None."""
    if isinstance(attribute, (str, int, float)):
        return attribute
    if isinstance(attribute, (QDate, QDateTime, QTime)):
        return attribute.toString(Qt.DateFormat.ISODate)
    return None if attribute is None or attribute == NULL else str(attribute)


@dataclass(frozen=True)
class LayerLegend:
    """A label and a colour for each value, of the field `styled_by` or of the band."""

    styled_by: str
    styles: dict[Value, tuple[str, str]]

    @classmethod
    def of(cls, layer: QgsMapLayer) -> LayerLegend:
        """The legend that a layer shows. Only the main thread may take it."""
        return cls(*_styles(layer))


def _styles(layer: QgsMapLayer) -> tuple[str, dict[Value, tuple[str, str]]]:
    renderer = layer.renderer()
    if isinstance(renderer, QgsPalettedRasterRenderer):
        return "", {each.value: (each.label, each.color.name()) for each in renderer.classes()}
    if not isinstance(renderer, QgsCategorizedSymbolRenderer):
        return "", {}
    return renderer.classAttribute().strip('"'), {
        plain_value(value): (each.label(), each.symbol().color().name())
        for each in renderer.categories()
        for value in (each.value() if isinstance(each.value(), list) else [each.value()])
    }
