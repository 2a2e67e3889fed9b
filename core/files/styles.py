"""QGIS styles (QML) for the outputs, written as text so that `core` needs no QGIS."""

from collections.abc import Iterable
from html import escape

from ..labels import Legend, rgb

CONFIDENCE_RAMP = ((0, "#7a0177", "0 unsure"), (0.5, "#f768a1", "0.5"), (1, "#fff7f3", "1 sure"))
VERDICTS = (("1", "#d55e00", "Suspect"), ("0", "#0072b2", "Not suspect"))


def map_style(legend: Legend) -> str:
    """The style of a class map."""
    entries = _entries("paletteEntry", zip(legend.codes, legend.colours, legend.names))
    return _raster_style("paletted", 'band="1"', f"<colorPalette>{entries}</colorPalette>")


def confidence_style() -> str:
    """The style of a confidence raster."""
    items = _entries("item", CONFIDENCE_RAMP)
    shader = f'<colorrampshader colorRampType="INTERPOLATED">{items}</colorrampshader>'
    limits = 'band="1" classificationMin="0" classificationMax="1"'
    return _raster_style("singlebandpseudocolor", limits, f"<rastershader>{shader}</rastershader>")


def true_colour_style(darkest: int, brightest: int) -> str:
    """The style of an image whose first bands are blue, green and red."""
    stretch = (
        f"<minValue>{darkest}</minValue><maxValue>{brightest}</maxValue>"
        "<algorithm>StretchToMinimumMaximum</algorithm>"
    )
    tags = (f"{colour}ContrastEnhancement" for colour in ("red", "green", "blue"))
    content = "".join(f"<{tag}>{stretch}</{tag}>" for tag in tags)
    return _raster_style("multibandcolor", 'redBand="3" greenBand="2" blueBand="1"', content)


def verdict_style(points: bool, field: str) -> str:
    """The style of labels that were checked, by the field that flags the suspect ones."""
    kind, layer = ("marker", "SimpleMarker") if points else ("fill", "SimpleFill")
    categories = symbols = ""
    for value, colour, label in VERDICTS:
        solid = ",".join(map(str, rgb(colour)))
        options = {
            "color": f"{solid},{255 if points else 90}",
            "outline_color": f"{solid},255",
            "outline_width": 0.6,
        }
        listed = "".join(
            f'<Option name="{k}" value="{v}" type="QString"/>' for k, v in options.items()
        )
        categories += f'<category value="{value}" symbol="{value}" label="{label}" render="true"/>'
        symbols += (
            f'<symbol name="{value}" type="{kind}" alpha="1"><layer class="{layer}" enabled="1">'
            f'<Option type="Map">{listed}</Option></layer></symbol>'
        )
    return _document(
        f'<renderer-v2 type="categorizedSymbol" attr="{escape(field)}">'
        f"<categories>{categories}</categories><symbols>{symbols}</symbols></renderer-v2>"
    )


def _entries(tag: str, rows: Iterable[tuple[float, str, str]]) -> str:
    return "".join(
        f'<{tag} value="{value}" color="{colour}" label="{escape(label)}" alpha="255"/>\n'
        for value, colour, label in rows
    )


def _raster_style(kind: str, attributes: str, content: str) -> str:
    renderer = f'<rasterrenderer type="{kind}" opacity="1" alphaBand="-1" {attributes}>'
    return _document(f"<pipe>{renderer}\n{content}</rasterrenderer></pipe>")


def _document(content: str) -> str:
    opening = '<qgis version="3.22.0" styleCategories="Symbology">'
    return f"<!DOCTYPE qgis>\n{opening}\n{content}\n</qgis>\n"
