"""The places whose labels would help a map most."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.cluster.vq import vq

from ..arrays import Array, principal_axes
from ..errors import UserError
from ..features import is_aerial
from ..grid import Window
from ..labels import Labels, RegionGrower, Shapes
from ..model import Model
from ..progress import SILENT, Progress
from ..scene import Scene, SceneReader
from ..tiling import Workers
from .candidates import Candidates, Search

MOST_SUGGESTIONS = 1000
CANDIDATES = 2000
COMPONENTS = 12
ROUNDS = 10
# Doubt is greatest near edges, which a polygon must not cross.
STRICTNESS = 1.5
RADIUS, AERIAL_RADIUS = 2, 4
# Of the distance between suggestions on a regular grid.
SPACING = 0.2


@dataclass(frozen=True)
class Suggestion:
    """A place to label: a pixel, its polygon as WKB, and the model's class for it, if any."""

    row: int
    col: int
    wkb: bytes
    guess: int | None


def suggest_labels(
    scene: Scene,
    count: int,
    model: Model | None = None,
    labels: Labels | None = None,
    *,
    mask: Shapes | None = None,
    asked: Sequence[Suggestion] = (),
    seed: int = 0,
    workers: Workers = Workers(),
    progress: Progress = SILENT,
) -> list[Suggestion]:
    """Places that are unlike each other, and that the model is unsure of. The best come first.

    Args:
        scene: From `Scene.open`.
        count: How many to give. There are fewer only if the scene has no more free pixels.
        model: Without one, the places are spread over the scene's variety.
        labels: No place is under one of these.
        mask: That of a `MapArea`. All places are inside it.
        asked: Earlier suggestions to keep away from.
        seed: The same seed and inputs give the same places.
        workers: The threads that do the work.
        progress: Where to report to.
    """
    taken = None
    if labels and any(record.wkb for record in labels.records):
        everything = np.zeros(len(labels.records), np.int64)
        taken = Shapes.place(labels, everything, scene.grid, scene.title)
        seed += len(labels.records)  # so that each round sees other parts of a large scene
    if model:
        scene = model.inputs.match(scene)[0]
    search = Search(scene, model, mask, taken, seed)
    found = search.draw(max(CANDIDATES, 10 * count), workers, progress)
    if found is None:
        raise UserError(
            f"No pixel of '{scene.title}' is left to suggest: all are nodata, excluded, labelled "
            "or outside the mask. Check the mask and the cloud mask."
        )
    chosen = _varied(found, count, asked, np.random.default_rng(seed), progress)
    rows, cols = found.rows[chosen], found.cols[chosen]
    guesses = found.probabilities[:, chosen].argmax(axis=0).tolist() if model else [None] * count
    shapes = _polygons(search, rows, cols, progress)
    return list(map(Suggestion, rows.tolist(), cols.tolist(), shapes, guesses))


def _polygons(search: Search, rows: Array, cols: Array, progress: Progress) -> Iterator[bytes]:
    """Each pixel with its like neighbours, which teach more for the same answer. None overlap."""
    scene, reader = search.scene, SceneReader(search.scene)
    grower = RegionGrower.of(scene, progress.part(1, 1))
    radius = AERIAL_RADIUS if is_aerial(scene) else RADIUS
    for at, (row, col) in enumerate(zip(rows.tolist(), cols.tolist())):
        progress.check()
        region = grower.around(reader, row, col, radius, STRICTNESS)
        down, across = np.indices(region.window.shape)[..., None]
        apart = np.hypot(down + region.window.row - rows, across + region.window.col - cols)
        own = region.pixels & search.free(region.window) & (apart.argmin(axis=-1) == at)
        yield replace(region, pixels=own).outline(scene.grid)


def _varied(
    found: Candidates,
    count: int,
    asked: Sequence[Suggestion],
    rng: np.random.Generator,
    progress: Progress,
) -> list[int]:
    """The most typical candidate of each cluster, largest first, and apart on the ground."""
    points, weights = _coordinates(found), found.weights
    centres = _cluster(points, weights, min(count, len(points)), rng, progress)
    sizes = np.bincount(vq(points, centres)[0], weights, len(centres))
    spacing = SPACING * np.sqrt(Window.around(found.rows, found.cols).size / count)
    nearest, chosen = np.full(len(points), np.inf), []

    def keep_away(row: int, col: int) -> None:
        np.minimum(nearest, np.hypot(found.rows - row, found.cols - col), out=nearest)

    for earlier in asked:
        keep_away(earlier.row, earlier.col)
    for centre in centres[np.argsort(-sizes, kind="stable")]:
        if not nearest.any():
            break
        unlike = ((points - centre) ** 2).sum(axis=1) + 1e-9
        free = np.flatnonzero(nearest)
        crowding = np.maximum(spacing / nearest[free], 1) ** 2
        chosen.append(int(free[(unlike[free] * crowding).argmin()]))
        keep_away(found.rows[chosen[-1]], found.cols[chosen[-1]])
    return chosen


def _coordinates(found: Candidates) -> Array:
    """(candidates, axes), in which those that would teach the same lesson lie close together."""
    features = np.ma.masked_invalid(found.features.astype(float))
    centred = (features - features.mean(axis=1, keepdims=True)).filled(0)
    standard = (centred / (centred.std(axis=1, keepdims=True) + 1e-30)).clip(-4, 4)
    variances, axes = principal_axes(standard)
    components = axes[:COMPONENTS] @ standard / np.sqrt(variances.sum() + 1e-30)
    return np.vstack([components, found.probabilities]).T.copy()


def _cluster(
    points: Array, weights: Array, count: int, rng: np.random.Generator, progress: Progress
) -> Array:
    """The centres of k-means. SciPy's own start takes time by the square of their number."""
    centres, distances = np.empty((count, points.shape[1])), np.full(len(points), 1e30)
    for centre in centres:
        chances = distances * weights
        centre[:] = points[rng.choice(len(points), p=chances / chances.sum())]
        distances = np.minimum(distances, ((points - centre) ** 2).sum(axis=1) + 1e-30)
    for _ in range(ROUNDS):
        progress.check()
        members = vq(points, centres)[0]
        sums, sizes = np.zeros_like(centres), np.bincount(members, weights, count)
        np.add.at(sums, members, points * weights[:, None])
        centres[sizes > 0] = sums[sizes > 0] / sizes[sizes > 0, None]
    return centres
