"""Maps a scene with a model: blocks go out to the workers, and come back to the writers."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import dataclass, replace

import numpy as np

from .arrays import Array
from .blocks import Block, BlockMapper, Tally
from .errors import UserError
from .files.raster_writer import Content, RasterWriter
from .files.staging import PathLike, Staging
from .files.styles import confidence_style
from .grid import Window
from .labels import Labels
from .legend import Legend
from .model import Model
from .notes import counted, listed
from .priors import Priors
from .progress import SILENT, Progress
from .quicklook import Quicklook
from .samples import Sampler
from .scene import Scene
from .shapes import NOTHING, Shapes
from .tiling import WINDOW_SIDE, Tiling, Workers

FLOAT = np.dtype(np.float32)
FLOAT_NODATA = -1
PIXEL_SIZE_TOLERANCE = 1.2
MOST_LOSSES_TOLD = 12


@dataclass(frozen=True)
class Mapped:
    """`hectares` is None where the scene has no CRS. `warnings` say why the model may not fit."""

    legend: Legend
    pixels: Array
    hectares: Array | None
    priors: Array
    unfamiliar_share: float
    quicklook: Quicklook
    notes: list[str]
    warnings: list[str]


def place_mask(mask: Labels, scene: Scene) -> Shapes:
    shapes = Shapes.place(mask, np.zeros(len(mask.features), np.int64), scene.grid, scene.title)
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
) -> Mapped:
    """Write the class map. Without `priors`, those chosen in training apply."""
    files = scene.files
    scene, said = model.inputs.match(scene)
    model = _with_priors(model, scene, priors or model.priors, workers, progress.part(0, 0))
    contents = {
        "classes": (output, Content.of_classes(model.legend)),
        "confidence": (
            confidence,
            Content(FLOAT, FLOAT_NODATA, ["Confidence"], confidence_style()),
        ),
        "probabilities": (probabilities, Content(FLOAT, FLOAT_NODATA, model.legend.names)),
    }
    wanted = {key: content for key, (path, content) in contents.items() if path}
    output_bytes = sum(each.dtype.itemsize * len(each.band_names) for each in wanted.values())
    depth = model.recipe.rows + model.predictor.depth
    tiling = Tiling.plan(scene.rasters, depth, workers, output_bytes)
    extent = mask.box(np.arange(len(mask.wkbs))) if mask else scene.grid.whole
    quicklook = Quicklook.blank(scene, model, extent)
    # Another machine cannot be asked whether the user has cancelled, so it finishes its block.
    local = SILENT if workers.executor else progress
    mapper = BlockMapper(
        model, scene, wanted, min_confidence, quicklook.step, quicklook.bands, local
    )

    progress.say("Mapping")
    total = Tally.empty(model)
    with ExitStack() as stack:
        staging = stack.enter_context(Staging([output, confidence, probabilities], files))
        writers = {
            key: stack.enter_context(
                RasterWriter(staging.path(path), scene.grid, content, tiling.window, bool(mask))
            )
            for key, (path, content) in contents.items()
            if path
        }
        for result in workers.run(mapper, _blocks(tiling, mask), progress):
            for key, values in result.rasters.items():
                writers[key].write(result.window, values)
            for thumbnail in result.thumbnails:
                quicklook.paste(thumbnail)
            total += result.tally
    return Mapped(
        model.legend,
        total.pixels,
        total.hectares if scene.grid.crs else None,
        model.predictor.priors,
        total.drift.share,
        quicklook,
        [
            *scene.notes,
            *scene.fill_notes(),
            *said,
            *(mask.notes if mask else []),
            *_losses(total, scene),
        ],
        total.drift.warnings(scene.band_titles) + _pixel_size_warnings(model, scene),
    )


def _with_priors(
    model: Model, scene: Scene, choice: Priors, workers: Workers, progress: Progress
) -> Model:
    survey = np.empty(0)
    if choice is Priors.ESTIMATED:
        survey = Sampler(scene, min(workers.count, Workers.count)).survey(model.recipe, progress)
    return replace(model, predictor=model.predictor.with_priors(choice, survey))


def _blocks(tiling: Tiling, mask: Shapes | None) -> list[Block]:
    if mask is None:
        return [Block(block, dict.fromkeys(tiling.windows(block))) for block in tiling.blocks()]
    blocks: dict[tuple[int, int], dict[Window, list[bytes] | None]] = {}
    for window, members in mask.by_cell(*tiling.window).items():
        place = (window.row // tiling.block[0], window.col // tiling.block[1])
        blocks.setdefault(place, {})[window] = [mask.wkbs[shape] for shape in members]
    return [Block.of_windows(windows) for _, windows in sorted(blocks.items())]


def _losses(total: Tally, scene: Scene) -> list[str]:
    """What each band or layer cost. Bands that cost the same are told together."""

    def amount(pixels: int) -> str:
        return f"{counted(pixels, 'pixel')} ({pixels / max(total.visited, 1):.1%})"

    said, lost = [], iter(total.lost)
    for layer in scene.layers:
        by_cost: dict[int, list[int]] = {}
        for band, pixels in zip(layer.raster.bands, lost):
            by_cost.setdefault(int(pixels), []).append(band.number)
        said += [
            f"Nodata on the map: {amount(pixels)} missing in '{layer.raster.title}', "
            f"band{'s' * (len(numbers) > 1)} {listed(numbers)}."
            for pixels, numbers in sorted(by_cost.items(), reverse=True)[:MOST_LOSSES_TOLD]
            if pixels
        ]
    if scene.exclude and total.lost[-1]:
        said.append(
            f"Nodata on the map: {amount(total.lost[-1])} excluded by "
            f"'{scene.exclude.raster.title}'."
        )
    if total.unsure:
        said.append(f"Left unclassified: {amount(total.unsure)} below the minimum confidence.")
    if not total.pixels.any():
        said.append("No pixel was classified, so the map is empty.")
    return said


def _pixel_size_warnings(model: Model, scene: Scene) -> list[str]:
    trained, given = model.inputs.pixel_metres, scene.ground.pixel_metres
    if not model.recipe.context or max(trained, given) < PIXEL_SIZE_TOLERANCE * min(trained, given):
        return []
    return [
        f"The pixel size is {given:.3g} m, but the model learnt its texture at {trained:.3g} m. "
        "Resample the raster, or train without context."
    ]
