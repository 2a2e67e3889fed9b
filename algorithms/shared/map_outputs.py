"""The map of a scene, as `classify` and `predict` both define and make it."""

from __future__ import annotations

from qgis.core import QgsProcessingParameterExtent

from ...core.mapping import MapArea, Mapped, Unfamiliar, map_scene
from ...core.model import Model
from ...core.progress import Progress
from ...core.scene import Scene
from . import layers, parameters
from .outputs import Outputs
from .parameter_types import (
    POLYGONS,
    Made,
    Parameter,
    advanced,
    define,
    number,
    raster_output,
    vector,
)
from .run import AlgorithmRun


def map_options() -> list[Parameter]:
    """The parameters that leave pixels off the map."""
    mask = "A small mask is a quick preview of a large image."
    least = "Pixels with a lower confidence, from 0 to 1, are left unclassified."
    extent = "Such as the canvas. The map is cut to it, and training still uses all the labels."
    return advanced(
        define(
            QgsProcessingParameterExtent, "EXTENT", "Map only this extent", extent, optional=True
        ),
        vector("MASK", "Map only inside these polygons", mask, types=POLYGONS, optional=True),
        number("MIN_CONFIDENCE", "Minimum confidence", least, 0.0, (0, 1)),
    )


def map_output() -> Parameter:
    """The class map."""
    return raster_output("OUTPUT", "Land-cover map", "Class codes, with their names and colours.")


def certainty_outputs() -> list[Parameter]:
    """The rasters that say how sure the map is."""
    margin = "The margin between the two likeliest classes. Draw more labels where it is low."
    bands = "One named band for each class."
    return advanced(
        raster_output("CONFIDENCE", "Confidence", margin, Made.ON_REQUEST),
        raster_output("PROBABILITIES", "Probabilities", bands, Made.ON_REQUEST),
    )


def read_area(run: AlgorithmRun, scene: Scene) -> MapArea:
    """The part of the scene within MASK and EXTENT."""
    mask = layers.labels(run, "MASK") if run.has("MASK") else None
    return MapArea.of(scene, mask, run.bounds("EXTENT", layers.image_crs(run)))


def write_map(
    outputs: Outputs,
    model: Model,
    scene: Scene,
    area: MapArea,
    unfamiliar: Unfamiliar,
    progress: Progress,
) -> Mapped:
    """Map the scene into the raster outputs that were asked for. `map_scene` stages their paths."""
    run = outputs.run
    return map_scene(
        model,
        scene,
        run.outputs["OUTPUT"],
        confidence=run.outputs.get("CONFIDENCE"),
        probabilities=run.outputs.get("PROBABILITIES"),
        area=area,
        priors=parameters.read_priors(run),
        smoothing=parameters.read_smoothing(run),
        min_confidence=parameters.read_min_confidence(run),
        unfamiliar=unfamiliar,
        show_unfamiliar=unfamiliar is not Unfamiliar.NOT_SOUGHT and run.has("REPORT"),
        workers=run.workers,
        progress=progress,
        staging=outputs.staging,
    )
