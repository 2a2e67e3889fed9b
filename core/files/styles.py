"""QGIS styles (QML) for the outputs, written as text so that `core` needs no QGIS."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape

from ..labels import Legend, rgb

CONFIDENCE_RAMP = ((0, "#7a0177", "0 unsure"), (0.5, "#f768a1", "0.5"), (1, "#fff7f3", "1 sure"))
VERDICTS = (("1", "#d55e00", "Suspect"), ("0", "#0072b2", "Not suspect"))
POINT_STATES = (("0", "#ffd400", "To label"), ("1", "#ffffff", "Labelled"))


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


def image_style(bands: Sequence[tuple[int, float, float]]) -> str:
    """The style of an image, from the number, darkest and brightest value of the bands to show.

    They are red, green and blue, or one that is shown in grey.
    """

    def stretch(tag: str, darkest: float, brightest: float) -> str:
        limits = f"<minValue>{darkest:.9g}</minValue><maxValue>{brightest:.9g}</maxValue>"
        return f"<{tag}>{limits}<algorithm>StretchToMinimumMaximum</algorithm></{tag}>"

    if len(bands) == 1:
        [(number, *ends)] = bands
        shown = f'grayBand="{number}" gradient="BlackToWhite"'
        return _raster_style("singlebandgray", shown, stretch("contrastEnhancement", *ends))
    colours = list(zip(("red", "green", "blue"), bands))
    shown = " ".join(f'{colour}Band="{band[0]}"' for colour, band in colours)
    content = "".join(stretch(f"{colour}ContrastEnhancement", *b[1:]) for colour, b in colours)
    return _raster_style("multibandcolor", shown, content)


def polygon_style(legend: Legend) -> str:
    """The style of polygons whose `code` field holds their class."""
    rows = zip(legend.codes, legend.names, legend.colours)
    shown = ((code, name, _symbol(False, colour, 255, colour, 0.1)) for code, name, colour in rows)
    return _document(_categories("code", shown))


def verdict_style(points: bool, field: str) -> str:
    """The style of labels that were checked, by the field that flags the suspect ones."""
    symbols = [
        (value, label, _symbol(points, colour, 255 if points else 90, colour, 0.6))
        for value, colour, label in VERDICTS
    ]
    return _document(_categories(field, symbols))


def reference_style(
    fields: Sequence[str], classes: Mapping[str, str], hidden: Sequence[str]
) -> str:
    """The style and the form of reference points. `fields` get a drop-down of the `classes`, which
    pairs what is shown with what is stored.
    """
    entries = "".join(f'<Option type="Map">{_options({k: v})}</Option>' for k, v in classes.items())
    drop_down = f'<Option type="Map"><Option name="map" type="List">{entries}</Option></Option>'
    widgets = dict.fromkeys(fields, ("ValueMap", drop_down)) | dict.fromkeys(hidden, ("Hidden", ""))
    form = "".join(
        f'<field name="{name}"><editWidget type="{kind}"><config>{config}</config></editWidget>'
        "</field>"
        for name, (kind, config) in widgets.items()
    )
    columns = "".join(
        f'<column name="{name}" type="field" width="-1" hidden="{int(name in hidden)}"/>'
        for name in widgets
    )
    is_labelled = " AND ".join(f"coalesce(\"{name}\", '') <> ''" for name in fields)
    symbols = [(v, label, _symbol(True, c, 255, "#000000", 0.3)) for v, c, label in POINT_STATES]
    return _document(
        f"{_categories(f'if({is_labelled}, 1, 0)', symbols)}"
        f"<fieldConfiguration>{form}</fieldConfiguration>"
        f"<attributetableconfig><columns>{columns}</columns></attributetableconfig>",
        "Symbology|Fields|Forms|AttributeTable",
    )


def _symbol(points: bool, fill: str, opacity: int, outline: str, width: float) -> str:
    """A symbol's element, from its type on."""
    kind, layer = ("marker", "SimpleMarker") if points else ("fill", "SimpleFill")
    options = {
        "color": ",".join(map(str, (*rgb(fill), opacity))),
        "outline_color": ",".join(map(str, (*rgb(outline), 255))),
        "outline_width": str(width),
    }
    return (
        f'type="{kind}" alpha="1"><layer class="{layer}" enabled="1">'
        f'<Option type="Map">{_options(options)}</Option></layer></symbol>'
    )


def _options(values: Mapping[str, str]) -> str:
    return "".join(
        f'<Option name="{escape(name)}" value="{escape(value)}" type="QString"/>'
        for name, value in values.items()
    )


def _categories(field: str, rows: Iterable[tuple[object, str, str]]) -> str:
    """A renderer, from each category's value, label and symbol."""
    categories = symbols = ""
    for at, (value, label, symbol) in enumerate(rows):
        categories += (
            f'<category value="{value}" symbol="{at}" label="{escape(label)}" render="true"/>'
        )
        symbols += f'<symbol name="{at}" {symbol}'
    return (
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


def _document(content: str, categories: str = "Symbology") -> str:
    opening = f'<qgis version="3.22.0" styleCategories="{categories}">'
    return f"<!DOCTYPE qgis>\n{opening}\n{content}\n</qgis>\n"
