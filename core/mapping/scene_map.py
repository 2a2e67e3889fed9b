"""Maps a scene with a model: blocks go out to the workers, and come back to the writers."""

from __future__ import annotations

from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..errors import UserError
from ..features import survey
from ..files import PathLike, RasterContent, RasterWriter, Staging, confidence_style
from ..labels import NOTHING, Labels, Legend, Shapes
from ..model import Model, Priors
from ..progress import SILENT, Progress
from ..scene import Scene
from ..tiling import WINDOW_SIDE, Tiling, Workers
from ..wording import counted, listed
from .blocks import Block, BlockMapper, PixelCounts
from .quicklook import Quicklook

FLOAT = np.dtype(np.float32)
FLOAT_NODATA = -1
PIXEL_SIZE_TOLERANCE = 1.2
MOST_LOSSES_TOLD = 12


@dataclass(frozen=True)
class Mapped:
    """A summary of a map that was written: each class's `pixels` and `hectares`, and a picture.

    `hectares` is None where the scene has no CRS. `notes` say what was left off the map, and
    `warnings` why the model may not fit the scene.
    """

    legend: Legend
    pixels: Array
    hectares: Array | None
    priors: Array
    unfamiliar_share: float
    quicklook: Quicklook
    notes: list[str]
    warnings: list[str]


def place_mask(mask: Labels, scene: Scene) -> Shapes:
    """The polygons to map within, on the scene's grid. A mask that covers no pixel is refused."""
    shapes = Shapes.place(mask, np.zeros(len(mask.records), np.int64), scene.grid, scene.title)
    cells = shapes.by_cell(WINDOW_SIDE, WINDOW_SIDE).items()
    if not any((shapes.burn(members, cell) != NOTHING).any() for cell, members in cells):
        raise UserError(f"Mask '{mask.title}' covers no pixel of '{scene.title}'. Draw it larger.")
    return shapes


def map_scene(
    model: Model,
    scene: Scene,
    output: PathLike,
    *,
    confidence: PathLike | None = None,
    probabilities: PathLike | None = None,
    mask: Shapes | None = None,
    priors: Priors | None = None,
    min_confidence: float = 0.0,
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
        mask: From `place_mask`. Pixels outside it are nodata.
        priors: Without them, those chosen in training apply.
        min_confidence: Pixels below it, from 0 to 1, are left unclassified.
        workers: The threads or the cluster that do the work.
        progress: Where to report to.
        staging: The caller's, if these files are to appear together with others.
    """
    paths = {"classes": output, "confidence": confidence, "probabilities": probabilities}
    staged = nullcontext(staging) if staging else Staging(paths.values(), scene.files)
    scene, notes = model.inputs.match(scene)
    model = _with_priors(model, scene, priors or model.priors, workers, progress.part(0, 0))
    contents = {
        "classes": RasterContent.of_classes(model.legend),
        "confidence": RasterContent(FLOAT, FLOAT_NODATA, ["Confidence"], confidence_style()),
        "probabilities": RasterContent(FLOAT, FLOAT_NODATA, model.legend.names),
    }
    wanted = {key: content for key, content in contents.items() if paths[key]}
    output_bytes = sum(each.dtype.itemsize * len(each.band_names) for each in wanted.values())
    tiling = scene.tiling(model.spec.depth + model.predictor.depth, workers, output_bytes)
    extent = mask.box(np.arange(len(mask.wkbs))) if mask else scene.grid.whole
    quicklook = Quicklook.blank(scene, model, extent)
    # Another machine cannot be asked whether the user has cancelled, so it finishes its block.
    local = SILENT if workers.executor else progress
    mapper = BlockMapper(
        model, scene, wanted, min_confidence, quicklook.step, quicklook.bands, local
    )

    progress.say("Mapping")
    total = PixelCounts.empty(model)
    with ExitStack() as stack:
        staging = stack.enter_context(staged)
        writers = {
            key: stack.enter_context(
                RasterWriter(staging.path(path), scene.grid, wanted[key], tiling.window, bool(mask))
            )
            for key, path in paths.items()
            if path
        }
        for result in workers.run(mapper, _blocks(tiling, mask), progress):
            for key, values in result.rasters.items():
                writers[key].write(result.window, values)
            for thumbnail in result.thumbnails:
                quicklook.paste(thumbnail)
            total += result.tally
    notes = [*scene.notes, *scene.fill_notes(), *notes, *(mask.notes if mask else [])]
    return Mapped(
        model.legend,
        total.pixels,
        total.hectares if scene.grid.crs else None,
        model.predictor.priors,
        total.unfamiliarity.share,
        quicklook,
        notes + _losses(total, scene),
        total.unfamiliarity.warnings(scene.band_titles) + _pixel_size_warnings(model, scene),
    )


def _with_priors(
    model: Model, scene: Scene, choice: Priors, workers: Workers, progress: Progress
) -> Model:
    features = np.empty(0)
    if choice is Priors.ESTIMATED:
        features = survey(model.spec, scene, Workers(min(workers.count, Workers.count)), progress)
    return replace(model, predictor=model.predictor.with_priors(choice, features))


def _blocks(tiling: Tiling, mask: Shapes | None) -> list[Block]:
    if mask is None:
        return [dict.fromkeys(windows) for windows in tiling.blocks()]
    blocks: dict[tuple[int, int], Block] = {}
    for window, members in mask.by_cell(*tiling.window).items():
        place = (window.row // tiling.block[0], window.col // tiling.block[1])
        blocks.setdefault(place, {})[window] = [mask.wkbs[shape] for shape in members]
    return [blocks[place] for place in sorted(blocks)]


def _losses(total: PixelCounts, scene: Scene) -> list[str]:
    """What each band or layer cost. Bands that cost the same are told together."""

    def amount(pixels: int) -> str:
        return f"{counted(pixels, 'pixel')} ({pixels / max(total.visited, 1):.1%})"

    notes, lost = [], iter(total.lost)
    for layer in scene.layers:
        by_cost: dict[int, list[int]] = {}
        for band, pixels in zip(layer.raster.bands, lost):
            by_cost.setdefault(int(pixels), []).append(band.number)
        notes += [
            f"Nodata on the map: {amount(pixels)} missing in '{layer.raster.title}', "
            f"band{'s' * (len(numbers) > 1)} {listed(numbers)}."
            for pixels, numbers in sorted(by_cost.items(), reverse=True)[:MOST_LOSSES_TOLD]
            if pixels
        ]
    if scene.exclude and total.lost[-1]:
        notes.append(
            f"Nodata on the map: {amount(total.lost[-1])} excluded by "
            f"'{scene.exclude.raster.title}'."
        )
    if total.unsure:
        notes.append(f"Left unclassified: {amount(total.unsure)} below the minimum confidence.")
    if not total.pixels.any():
        notes.append("No pixel was classified, so the map is empty.")
    return notes


def _pixel_size_warnings(model: Model, scene: Scene) -> list[str]:
    trained, given = model.inputs.pixel_metres, scene.pixel_size.pixel_metres
    if not model.spec.texture or max(trained, given) < PIXEL_SIZE_TOLERANCE * min(trained, given):
        return []
    return [
        f"The pixel size is {given:.3g} m, but the model learnt its texture at {trained:.3g} m. "
        "Resample the raster, or train without context."
    ]
