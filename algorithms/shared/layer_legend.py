"""The names and colours that a layer's style and form give its values."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from qgis.core import (
    NULL,
    QgsCategorizedSymbolRenderer,
    QgsColorRampShader,
    QgsMapLayer,
    QgsPalettedRasterRenderer,
    QgsSingleBandPseudoColorRenderer,
    QgsSymbol,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime

from ...core.labels import Value, class_key

IN_THOUSANDS = re.compile(r"-?\d{1,3}([,.'’\s]\d{3})+")


def plain_value(attribute: Any) -> Value:
    """An attribute as text, a number or None."""
    if isinstance(attribute, (str, int, float)):
        return attribute
    if isinstance(attribute, (QDate, QDateTime, QTime)):
        return attribute.toString(Qt.DateFormat.ISODate)
    return None if attribute is None or attribute == NULL else str(attribute)


def shows_by_outline(symbol: QgsSymbol) -> bool:
    """Whether a symbol has a clear fill and a coloured outline."""
    return not symbol.color().alpha() and symbol.symbolLayer(0).strokeColor().saturation() > 0


def symbol_colour(symbol: QgsSymbol) -> str:
    """The colour that a symbol is known by, as "#rrggbb"."""
    by_outline = shows_by_outline(symbol)
    return (symbol.symbolLayer(0).strokeColor() if by_outline else symbol.color()).name()


@dataclass(frozen=True)
class LayerLegend:
    """A label and a colour for each value, of the field `styled_by` or of the band.

    `value_maps` pairs values with their descriptions, for each field that has a drop-down.
    """

    styled_by: str
    styles: dict[Value, tuple[str, str]]
    value_maps: dict[str, list[tuple[Value, str]]]

    @classmethod
    def of(cls, layer: QgsMapLayer) -> LayerLegend:
        """The legend that a layer shows. Only the main thread may take it."""
        field, styles = _styles(layer)
        for value, (label, colour) in styles.items():
            # QGIS labels a number in thousands, which is no name for it.
            digits = re.sub(r"[^-\d]", "", label)
            if IN_THOUSANDS.fullmatch(label) and class_key(value) == class_key(digits):
                styles[value] = digits, colour
        return cls(field, styles, _value_maps(layer))

    def colours(self, field: str) -> list[tuple[Value, str]]:
        """The values of a field with their colours."""
        return [(value, colour) for value, (_, colour) in self._styles_of(field).items()]

    def names(self, field: str) -> list[tuple[Value, str]]:
        """The values of a field with their labels in the style, and then in its value map."""
        labels = [(value, label) for value, (label, _) in self._styles_of(field).items()]
        return labels + self.value_maps.get(field.lower(), [])

    def _styles_of(self, field: str) -> dict[Value, tuple[str, str]]:
        return self.styles if self.styled_by.lower() == field.lower() else {}


def _value_maps(layer: QgsMapLayer) -> dict[str, list[tuple[Value, str]]]:
    maps = {}
    for field in layer.fields() if isinstance(layer, QgsVectorLayer) else ():
        if (widget := field.editorWidgetSetup()).type() == "ValueMap":
            # QGIS keeps a list of one-entry maps, or else a single map.
            entries = widget.config().get("map") or []
            maps[field.name().lower()] = [
                (plain_value(value), name)
                for entry in (entries if isinstance(entries, list) else [entries])
                for name, value in entry.items()
            ]
    return maps


def _styles(layer: QgsMapLayer) -> tuple[str, dict[Value, tuple[str, str]]]:
    renderer = layer.renderer()
    if isinstance(renderer, QgsPalettedRasterRenderer):
        return "", {each.value: (each.label, each.color.name()) for each in renderer.classes()}
    if isinstance(renderer, QgsSingleBandPseudoColorRenderer) and renderer.shader():
        ramp = renderer.shader().rasterShaderFunction()
        if isinstance(ramp, QgsColorRampShader) and ramp.colorRampTypeAsQString() == "EXACT":
            items = ramp.colorRampItemList()
            return "", {each.value: (each.label, each.color.name()) for each in items}
    if not isinstance(renderer, QgsCategorizedSymbolRenderer):
        return "", {}
    return renderer.classAttribute().strip('"'), {
        plain_value(value): (each.label(), symbol_colour(each.symbol()))
        for each in renderer.categories()
        for value in (each.value() if isinstance(each.value(), list) else [each.value()])
    }
