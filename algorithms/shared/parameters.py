"""The parameters that several algorithms share, each defined and read in one place."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingParameterBand, QgsProcessingParameterNumber

from ...core.labels import EncodedLabels, encode_labels
from ...core.model import STRONGEST, Priors
from ...core.progress import Progress
from ...core.scene import Scene
from ...core.study import Settings, Study
from . import layers, method_settings
from .parameter_types import (
    Parameter,
    advanced,
    choice,
    define,
    field,
    number,
    omissible,
    raster,
    rasters,
    vector,
)
from .run import AlgorithmRun

PRIORS = (Priors.LABELS, Priors.EQUAL, Priors.ESTIMATED)


def image() -> Parameter:
    """The input raster."""
    return raster("INPUT", "Image", "A raster with one or more bands. The map has its grid.")


def side_layers() -> list[Parameter]:
    """The rasters that may go with the image, and what to do where some are missing."""
    extra = "More bands or dates, on any grid and in any CRS."
    heights = "Heights in metres. Adds elevation, slope and aspect."
    codes = "Codes, such as soil drainage or geology. They are never interpolated."
    cloud = "Its non-zero pixels are neither trained on nor mapped. SCL and QA_PIXEL are decoded."
    gaps = "As where one date is cloudy. Their confidence is lower."
    with_gaps = ["Classify them from the rest", "Leave them as nodata"]
    return advanced(
        rasters("EXTRA_RASTERS", "Extra rasters", extra),
        raster("DEM", "Elevation model", heights, optional=True),
        rasters("CATEGORICAL_RASTERS", "Categorical rasters", codes),
        raster("EXCLUDE", "Cloud mask", cloud, optional=True),
        omissible(choice("GAPS", "Pixels that lack some bands", gaps, with_gaps)),
    )


def training(*methods: Parameter) -> list[Parameter]:
    """All that training takes. `methods` is the choice of method, where there is one."""
    examples = "Polygons, lines or points, in any CRS. Draw five or more a class, far apart."
    classes = "Names or whole numbers. Numbers become the map's codes."
    context = (
        "Context removes speckle and many errors. It follows edges, and keeps roads and streams."
    )
    contexts = ["Automatic: context and smoothing", "None: each pixel by its own values"]
    class_field = field("CLASS_FIELD", "Class field", classes, "TRAINING")
    # The dialog would offer the first field, which is usually an id. So it offers this, or none.
    class_field.setGuiDefaultValueOverride("class")
    bands = ("BANDS", "Bands to use", "All of the image's, if none is chosen.")
    of_image: dict[str, Any] = {
        "parentLayerParameterName": "INPUT",
        "optional": True,
        "allowMultiple": True,
    }
    return [
        image(),
        vector("TRAINING", "Training labels", examples),
        class_field,
        *methods,
        *advanced(
            choice("CONTEXT", "Use neighbouring pixels", context, contexts),
            smoothing(1.0),
            field("NAME_FIELD", "Name field", "Names for numeric classes.", "TRAINING", True),
            define(QgsProcessingParameterBand, *bands, **of_image),
        ),
        *side_layers(),
        *advanced(priors(0), seed()),
    ]


def validation() -> list[Parameter]:
    """An independent layer to measure the accuracy on."""
    labels = (
        "Independent labels that give the accuracy instead of cross-validation. "
        "Pixels under them are not trained on."
    )
    classes = "The class field's name, if none is chosen."
    return advanced(
        vector("VALIDATION", "Validation labels", labels, optional=True),
        field("VALIDATION_FIELD", "Validation class field", classes, "VALIDATION", True),
    )


def read_scene(run: AlgorithmRun) -> Scene:
    """The input raster and its side layers, on one grid."""
    scene = Scene.open(
        layers.image(run),
        run.get("BANDS", run.algorithm.parameterAsInts) if run.has("BANDS") else (),
        layers.raster_sources(run, "EXTRA_RASTERS"),
        layers.raster_source(run, "DEM"),
        layers.raster_sources(run, "CATEGORICAL_RASTERS"),
        layers.raster_source(run, "EXCLUDE"),
        gaps=run.integer("GAPS") == 0,
    )
    run.input_files += scene.files
    return scene


def priors(default: int | None) -> Parameter:
    """The choice of class priors. With no `default` it is optional."""
    tip = "How common each class is taken to be. Equal priors find more of the rare classes."
    tip += " If none is chosen, the choice made in training applies." * (default is None)
    return choice(
        "PRIORS", "Class priors", tip, [each.value.capitalize() for each in PRIORS], default
    )


def read_priors(run: AlgorithmRun) -> Priors | None:
    """The priors that were chosen, if any."""
    return PRIORS[run.integer("PRIORS")] if run.has("PRIORS") else None


def smoothing(default: float | None) -> Parameter:
    """The strength of smoothing. With no `default`, that of training applies."""
    tip = "From 0 (least) to 3. Lower keeps more small features, and higher gives larger patches."
    tip += " If it is not set, that of training applies." * (default is None)
    kind = QgsProcessingParameterNumber
    options = {"type": kind.Type.Double, "defaultValue": default, "optional": True}
    return define(kind, "SMOOTHING", "Smoothing", tip, minValue=0, maxValue=STRONGEST, **options)


def read_smoothing(run: AlgorithmRun) -> float | None:
    """The strength of smoothing that was chosen, if any."""
    return run.number("SMOOTHING") if run.has("SMOOTHING") else None


def seed() -> Parameter:
    """The random seed."""
    return number(
        "SEED", "Random seed", "The same seed and inputs give the same result.", 0, (0, 2**31 - 1)
    )


def read_min_confidence(run: AlgorithmRun) -> float:
    """The minimum confidence, which is 0 for an algorithm that has none."""
    return run.number("MIN_CONFIDENCE") if run.has("MIN_CONFIDENCE") else 0.0


def read_labels(run: AlgorithmRun) -> EncodedLabels:
    """The training layer, with its legend."""
    field, name_field = run.text("CLASS_FIELD"), run.text("NAME_FIELD")
    return encode_labels(layers.labels(run, "TRAINING", field, name_field))


def read_study(run: AlgorithmRun, scene: Scene, labels: EncodedLabels, progress: Progress) -> Study:
    """The samples under the labels, with the settings and the validation layer."""
    settings = Settings(
        method_settings.read_method(run),
        context=run.integer("CONTEXT") == 0,
        priors=read_priors(run) or Priors.LABELS,
        min_confidence=read_min_confidence(run),
        seed=run.integer("SEED"),
        threads=run.workers.count,
        smoothing=run.number("SMOOTHING"),
    )
    field = run.text("VALIDATION_FIELD") or run.text("CLASS_FIELD")
    validation = layers.labels(run, "VALIDATION", field) if run.has("VALIDATION") else None
    return Study.prepare(scene, labels, validation, settings, progress)
