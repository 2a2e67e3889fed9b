"""Maps a scene with a model: blocks go out to the workers, and come back to the writers."""

from __future__ import annotations

from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from ..arrays import Array
from ..errors import UserError
from ..features import survey, with_context
from ..files import PathLike, RasterContent, RasterWriter, Staging, confidence_style
from ..labels import Legend
from ..model import NOTABLE, Familiarity, Model, Priors, Smoothing
from ..progress import SILENT, Progress
from ..scene import Scene, read_survey
from ..tiling import Workers
from .area import MapArea
from .blocks import BlockMapper, PixelCounts
from .notes import losses, pixel_size_warnings
from .quicklook import Quicklook

FLOAT = np.dtype(np.float32)
FLOAT_NODATA = -1


class Unfamiliar(Enum):
    """What to do with pixels that are unlike the training scene."""

    AUTOMATIC = "Automatic: leave them out, or refuse a scene that is mostly unfamiliar"
    MAPPED = "Map them anyway"
    NOT_SOUGHT = "This is the training scene"


@dataclass(frozen=True)
class Mapped:
    """A summary of a map that was written: each class's `pixels` and `hectares`, and a picture.

    `hectares` is None where the scene has no CRS. `notes` say what was left off the map, and
    `warnings` why the model may not fit the scene. `partial_share` is of the classified pixels,
    and `empty_share` of all that were to be mapped.
    """

    legend: Legend
    pixels: Array
    hectares: Array | None
    priors: Array
    unfamiliar_share: float
    partial_share: float
    empty_share: float
    quicklook: Quicklook
    notes: list[str]
    warnings: list[str]


def map_scene(
    model: Model,
    scene: Scene,
    output: PathLike,
    *,
    confidence: PathLike | None = None,
    probabilities: PathLike | None = None,
    area: MapArea | None = None,
    priors: Priors | None = None,
    smoothing: float | None = None,
    min_confidence: float = 0.0,
    unfamiliar: Unfamiliar = Unfamiliar.AUTOMATIC,
    show_unfamiliar: bool = False,
    workers: Workers = Workers(),
    progress: Progress = SILENT,
    staging: Staging | None = None,
) -> Mapped:
    """Write the class map of a scene, and return its summary.

    Args:
        model: From `train` or `load_model`.
        scene: It needs the layers and bands that the model was trained with.
        output: The map's file. Its extension picks the format.
        confidence: A file for the margin between each pixel's two likeliest classes.
        probabilities: A file with a band for each class.
        area: The part to map, from `MapArea.of`. Without it, the whole scene.
        priors: Without them, those chosen in training apply.
        smoothing: Its strength, from 0 to 3. Without it, that chosen in training applies.
        min_confidence: Pixels below it, from 0 to 1, are left unclassified.
        unfamiliar: What to do with pixels that are unlike the training scene.
        show_unfamiliar: Whether the summary's picture marks them also where they are mapped.
        workers: The threads or the cluster that do the work.
        progress: Where to report to.
        staging: The caller's, if these files are to appear together with others.
    """
    paths = {"classes": output, "confidence": confidence, "probabilities": probabilities}
    staged = nullcontext(staging) if staging else Staging(paths.values(), scene.files)
    scene, notes = model.inputs.match(scene)
    area = area or MapArea(scene.grid.whole)
    threads = Workers(min(workers.count, Workers.count))
    fit = Familiarity()
    if unfamiliar is not Unfamiliar.NOT_SOUGHT:
        surveyed = read_survey(
            scene, area.survey_places(model.spec.bands), threads, progress.part(0, 0)
        )
        model = model.completed(surveyed)
        fit = Familiarity.judge(model, scene, surveyed)
    if unfamiliar is Unfamiliar.AUTOMATIC and fit.is_hopeless:
        raise UserError(
            f"The model does not fit '{scene.title}'. {fit.describe()} Train on this scene or, to "
            "map it anyway, set 'Unfamiliar pixels' (UNFAMILIAR=1)."
        )
    drop = unfamiliar is Unfamiliar.AUTOMATIC and fit.share >= NOTABLE
    model = _with_priors(model, scene, priors or model.priors, threads, progress.part(0, 0))
    model = _with_smoothing(model, scene, smoothing, threads, progress.part(0, 0))
    contents = {
        "classes": RasterContent.of_classes(model.legend),
        "confidence": RasterContent(FLOAT, FLOAT_NODATA, ["Confidence"], confidence_style()),
        "probabilities": RasterContent(FLOAT, FLOAT_NODATA, model.legend.names),
    }
    wanted = {key: content for key, content in contents.items() if paths[key]}
    output_bytes = sum(each.dtype.itemsize * len(each.band_names) for each in wanted.values())
    tiling = model.tiling(scene, workers, output_bytes)
    quicklook = Quicklook.blank(scene, model, area.box)
    # Another machine cannot be asked whether the user has cancelled, so it finishes its block.
    local = SILENT if workers.executor else progress
    mapper = BlockMapper(
        model,
        scene,
        wanted,
        min_confidence,
        drop,
        show_unfamiliar,
        quicklook.step,
        quicklook.bands,
        local,
    )

    progress.say("Mapping")
    total, grid = PixelCounts.empty(model), scene.grid.part(area.extent)
    with ExitStack() as stack:
        staging = stack.enter_context(staged)
        writers = {
            key: stack.enter_context(
                RasterWriter(staging.path(path), grid, wanted[key], tiling.window, bool(area.mask))
            )
            for key, path in paths.items()
            if path
        }
        for result in tiling.workers.run(mapper, area.blocks(tiling), progress):
            for key, values in result.rasters.items():
                writers[key].write(result.window.within(area.extent), values)
            for thumbnail in result.thumbnails:
                quicklook.paste(thumbnail)
            total += result.tally
            notes += [note for note in result.notes if note not in notes]
    classified = int(total.pixels.sum())
    if drop:  # every pixel was judged, and not only a survey
        fit = replace(
            fit,
            share=total.unfamiliar / max(total.unfamiliar + total.unsure + classified, 1),
        )
    notes = [*scene.notes, *notes, *(area.mask.notes if area.mask else [])]
    return Mapped(
        model.legend,
        total.pixels,
        total.hectares if scene.grid.crs else None,
        model.predictor.priors,
        fit.share,
        total.partial / max(classified, 1),
        1 - classified / total.visited,
        quicklook,
        notes + losses(total, scene),
        [*filter(None, [fit.describe()]), *pixel_size_warnings(model, scene)],
    )


def _with_priors(
    model: Model, scene: Scene, choice: Priors, workers: Workers, progress: Progress
) -> Model:
    features = np.empty(0)
    if choice is Priors.ESTIMATED:
        features = survey(replace(model.spec, context=None), scene, workers, progress)
    return replace(model, predictor=model.predictor.with_priors(choice, features))


def _with_smoothing(
    model: Model, scene: Scene, strength: float | None, workers: Workers, progress: Progress
) -> Model:
    spec, smoothing = model.spec, model.predictor.smoothing
    if smoothing and not spec.context:  # a model of format 1 does not know what an edge is
        spec = with_context(spec, scene, np.empty((2, 0), int), workers, progress)
        smoothing = Smoothing.usual(scene)
    if smoothing and strength is not None:
        smoothing = replace(smoothing, strength=float(strength))
    return replace(model, spec=spec, predictor=replace(model.predictor, smoothing=smoothing))
