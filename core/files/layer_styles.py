"""QGIS styles (QML) for imagery, and for polygons of classes."""

from collections.abc import Sequence
from html import escape

from ..labels import Legend, rgb
from .styles import _document, _raster_style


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
    categories = symbols = ""
    for at, (code, name, colour) in enumerate(zip(legend.codes, legend.names, legend.colours)):
        solid = ",".join(map(str, (*rgb(colour), 255)))
        options = "".join(
            f'<Option name="{part}" value="{solid}" type="QString"/>'
            for part in ("color", "outline_color")
        )
        categories += (
            f'<category value="{code}" symbol="{at}" label="{escape(name)}" render="true"/>'
        )
        symbols += (
            f'<symbol name="{at}" type="fill" alpha="1"><layer class="SimpleFill" enabled="1">'
            f'<Option type="Map">{options}</Option></layer></symbol>'
        )
    return _document(
        '<renderer-v2 type="categorizedSymbol" attr="code">'
        f"<categories>{categories}</categories><symbols>{symbols}</symbols></renderer-v2>"
    )
