"""The parameters that several algorithms share, each defined and read in one place."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingParameterBand

from ..core.labels import Labels
from ..core.mapping import place_mask
from ..core.methods import Method
from ..core.priors import Priors
from ..core.scene import Scene
from ..core.study import Settings
from . import layers
from .call import Call
from .widgets import (
    HTML,
    POLYGONS,
    POLYGONS_OR_POINTS,
    Made,
    Parameter,
    advanced,
    choice,
    define,
    field,
    file_output,
    number,
    raster,
    raster_output,
    rasters,
    vector,
)

PRIORS = (Priors.LABELS, Priors.EQUAL, Priors.ESTIMATED)


def image() -> Parameter:
    return raster("INPUT", "Image", "A raster with one or more bands. The map has its grid.")


def side_layers() -> list[Parameter]:
    return advanced(
        rasters(
            "EXTRA_RASTERS", "Extra rasters", "More bands or dates, on any grid and in any CRS."
        ),
        raster(
            "DEM", "Elevation model", "Heights in metres. Adds elevation, slope and aspect.", True
        ),
        rasters(
            "CATEGORICAL_RASTERS",
            "Categorical rasters",
            "Codes, such as soil drainage or geology. They are never interpolated.",
        ),
        raster(
            "EXCLUDE", "Cloud mask", "Its non-zero pixels are neither trained on nor mapped.", True
        ),
    )


def read_scene(call: Call) -> Scene:
    scene = Scene.open(
        layers.image(call),
        call.get("BANDS", call.algorithm.parameterAsInts) if call.has("BANDS") else (),
        layers.rasters(call, "EXTRA_RASTERS"),
        layers.raster(call, "DEM"),
        layers.rasters(call, "CATEGORICAL_RASTERS"),
        layers.raster(call, "EXCLUDE"),
    )
    call.input_files += scene.files
    return scene


def labelled_image() -> list[Parameter]:
    return [
        image(),
        vector(
            "TRAINING",
            "Training polygons or points",
            "Examples of each class, in any CRS. Draw five or more a class, far apart.",
            POLYGONS_OR_POINTS,
        ),
        field(
            "CLASS_FIELD",
            "Class field",
            "Names or whole numbers. Numbers become the map's codes.",
            "TRAINING",
        ),
    ]


def training_options() -> list[Parameter]:
    return [
        *advanced(
            choice(
                "CONTEXT",
                "Use neighbouring pixels",
                "Texture and smoothing remove speckle and many errors, and keep streams and ponds.",
                ["Automatic: texture and smoothing", "None: each pixel by its own values"],
            ),
            field("NAME_FIELD", "Name field", "Names for numeric classes.", "TRAINING", True),
            define(
                QgsProcessingParameterBand,
                "BANDS",
                "Bands to use",
                "All of the image's, if none is chosen.",
                parentLayerParameterName="INPUT",
                optional=True,
                allowMultiple=True,
            ),
        ),
        *side_layers(),
        *advanced(priors(0), seed()),
    ]


def read_training(call: Call) -> Labels:
    return layers.labels(call, "TRAINING", call.text("CLASS_FIELD"), call.text("NAME_FIELD"))


def read_settings(call: Call, method: Method) -> Settings:
    return Settings(
        method,
        context=call.integer("CONTEXT") == 0,
        priors=read_priors(call) or Priors.LABELS,
        min_confidence=read_min_confidence(call),
        seed=call.integer("SEED"),
        threads=call.workers.count,
    )


def validation() -> list[Parameter]:
    return advanced(
        vector(
            "VALIDATION",
            "Validation polygons or points",
            "Independent labels that give the accuracy instead of cross-validation. "
            "Pixels under them are not trained on.",
            POLYGONS_OR_POINTS,
            True,
        ),
        field(
            "VALIDATION_FIELD",
            "Validation class field",
            "The class field's name, if none is chosen.",
            "VALIDATION",
            True,
        ),
    )


def read_validation(call: Call) -> Labels | None:
    if not call.has("VALIDATION"):
        return None
    return layers.labels(
        call, "VALIDATION", call.text("VALIDATION_FIELD") or call.text("CLASS_FIELD")
    )


def priors(default: int | None) -> Parameter:
    tip = "How common each class is taken to be. Equal priors find more of the rare classes."
    tip += " If none is chosen, the choice made in training applies." * (default is None)
    return choice(
        "PRIORS", "Class priors", tip, [each.value.capitalize() for each in PRIORS], default
    )


def read_priors(call: Call) -> Priors | None:
    return PRIORS[call.integer("PRIORS")] if call.has("PRIORS") else None


def seed() -> Parameter:
    return number(
        "SEED", "Random seed", "The same seed and inputs give the same result.", 0, (0, 2**31 - 1)
    )


def map_options() -> list[Parameter]:
    return advanced(
        vector(
            "MASK",
            "Map only inside these polygons",
            "A small mask is a quick preview of a large image.",
            POLYGONS,
            True,
        ),
        number(
            "MIN_CONFIDENCE",
            "Minimum confidence",
            "Pixels with a lower confidence, from 0 to 1, are left unclassified.",
            0.0,
            (0, 1),
        ),
    )


def read_min_confidence(call: Call) -> float:
    return call.number("MIN_CONFIDENCE") if call.has("MIN_CONFIDENCE") else 0.0


def read_map_options(call: Call, scene: Scene) -> dict[str, Any]:
    """As keyword arguments for `map_scene`."""
    mask = place_mask(layers.labels(call, "MASK"), scene) if call.has("MASK") else None
    return {"mask": mask, "min_confidence": read_min_confidence(call), "workers": call.workers}


def map_output() -> Parameter:
    return raster_output("OUTPUT", "Land-cover map", "Class codes, with their names and colours.")


def certainty_outputs() -> list[Parameter]:
    return advanced(
        raster_output(
            "CONFIDENCE",
            "Confidence",
            "The margin between the two likeliest classes. Draw more labels where it is low.",
            Made.ON_REQUEST,
        ),
        raster_output(
            "PROBABILITIES", "Probabilities", "One named band for each class.", Made.ON_REQUEST
        ),
    )


def report_output() -> Parameter:
    return file_output(
        "REPORT", "Report", "One HTML file that opens offline.", HTML, Made.UNLESS_SKIPPED
    )
