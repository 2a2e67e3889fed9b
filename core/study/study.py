"""Everything that training needs from a scene and its labels, checked and read once."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Array, fair_cap, position_hash, ranks_within
from ..errors import UserError
from ..features import FeatureSpec, features_at, survey, with_context
from ..labels import EncodedLabels, LabelledPixels, Labels, Legend, Shapes, training_pixels
from ..methods import Method, TwoPhaseMLP
from ..model import ExpectedInputs, Priors, TrainingRange
from ..progress import Progress
from ..scene import Readings, Scene, fill_is_labelled, read_at, survey_places
from ..tiling import Workers
from ..wording import feature_ids, quoted, skipped
from .samples import SampleTable
from .validation_labels import ValidationLabels, set_aside

MOST_SAMPLES = 150_000
SAMPLE_VALUES = 12_000_000
TRAINED_PER_POLYGON = 1000
RANGE_SAMPLES = 10_000


@dataclass(frozen=True)
class Settings:
    """The choices that shape a model.

    Args:
        method: One of `core.methods`, with its own settings.
        context: Whether to use neighbouring pixels.
        priors: How common each class is taken to be.
        min_confidence: Pixels below it are left out of the accuracy, as they are off the map.
        seed: The same seed and inputs give the same model.
        threads: How many read the scene.
        smoothing: Its strength, from 0 to 3. It has no effect without context.
    """

    method: Method = field(default_factory=TwoPhaseMLP)
    context: bool = True
    priors: Priors = Priors.LABELS
    min_confidence: float = 0.0
    seed: int = 0
    threads: int = Workers.count
    smoothing: float = 1.0


@dataclass(frozen=True)
class Study:
    """A scene and its labels, checked and read into `samples`, one for each of the `pixels`.

    `scene` has only the bands in use, and `legend` only the classes that have pixels.
    `opened` has all the bands, and keeps what has been decoded for the map. `label_names`
    names the classes of `shapes`. `contested` is (2, pixels): a shape that lost a pixel to
    overlap, and its rival there. `surveyed` is the (rows, cols) of some pixels from all over
    the map.
    """

    settings: Settings
    scene: Scene
    opened: Scene
    inputs: ExpectedInputs
    legend: Legend
    shapes: Shapes
    label_names: tuple[str, ...]
    pixels: LabelledPixels
    contested: Array
    samples: SampleTable
    surveyed: Array
    validation: ValidationLabels | None
    notes: list[str]

    @classmethod
    def prepare(
        cls,
        scene: Scene,
        encoded: EncodedLabels,
        validation: Labels | None,
        settings: Settings,
        progress: Progress,
    ) -> Study:
        """Find the labelled pixels, settle which pixels and bands are usable, and read them."""
        progress.say("Reading the labelled pixels")
        labels, legend, workers = encoded.labels, encoded.legend, Workers(settings.threads)
        shapes = Shapes.place(labels, encoded.classes, scene.grid, scene.title)
        budget = min(MOST_SAMPLES, SAMPLE_VALUES // len(scene.band_titles))
        burnt = training_pixels(shapes, budget, progress.part(0, 0.2))
        pixels, aside = burnt.pixels, None
        notes = [*scene.notes, *encoded.notes, *shapes.notes, *burnt.notes]
        if validation:
            part = progress.part(0.2, 0.3)
            aside, pixels, more = set_aside(validation, encoded, scene, pixels, part)
            notes += more
        _check_classes(pixels, labels, notes)

        opened = scene = scene.for_training_at(pixels.rows, pixels.cols)
        # In one pass, since labels all over a scene lie in the same tiles as its survey.
        places = survey_places(scene.grid.whole, len(scene.band_titles))
        rows, cols = np.hstack([[pixels.rows, pixels.cols], places])
        found = read_at(scene, rows, cols, workers, progress.part(0.3, 0.6))
        found, surveyed = found.subset(slice(len(pixels))), found.subset(slice(len(pixels), None))
        fill_is_data, on_fill = _settle_fill(
            scene, pixels, found.bands, workers, progress.part(0.6, 0.6)
        )
        scene, found.bands[:, found.excluded] = scene.without_fill(fill_is_data), np.nan
        used, on_bands = _usable_bands(scene, found.bands, labels)
        inputs = ExpectedInputs.of(scene, used, fill_is_data)
        scene = scene.with_bands([layer.used for layer in inputs.layers])
        found = found._replace(bands=found.bands[used])
        valid = scene.has_data(np.isnan(found.bands))
        notes += on_fill + on_bands + _losses(encoded, shapes, pixels, valid)
        pixels, found = pixels.subset(valid), found.subset(valid)
        _check_classes(pixels, labels, notes)
        present, classes = np.unique(pixels.classes, return_inverse=True)
        pixels = replace(pixels, classes=classes)
        surveyed = surveyed._replace(bands=surveyed.bands[used])
        if any(fill_is_data):
            surveyed = read_at(scene, places[0], places[1], workers, progress.part(0.6, 0.6))
        mapped = scene.has_data(np.isnan(surveyed.bands)) & ~surveyed.excluded
        places = np.hstack([places[:, mapped], [pixels.rows[:1], pixels.cols[:1]]])
        part = progress.part(0.6, 1)
        samples = _read_samples(scene, pixels, found, surveyed.subset(mapped), settings, part)
        return cls(
            *(
                settings,
                scene,
                opened,
                inputs,
                legend.subset(present),
                shapes,
                legend.names,
                pixels,
            ),
            *(
                burnt.contested,
                samples,
                places[:, :: places.shape[1] // 2000 | 1],
                aside.with_first(present) if aside else None,
                notes,
            ),
        )


def _read_samples(
    scene: Scene,
    pixels: LabelledPixels,
    found: Readings,
    surveyed: Readings,
    settings: Settings,
    progress: Progress,
) -> SampleTable:
    spec, workers = (
        FeatureSpec.fit(scene, found, pixels.classes, surveyed),
        Workers(settings.threads),
    )
    if settings.context:
        places = np.array([pixels.rows, pixels.cols])
        spec = with_context(spec, scene, places, workers, progress.part(0, 0.1))
    features = features_at(spec, scene, pixels.rows, pixels.cols, workers, progress.part(0.1, 0.7))
    everywhere = features[:, :0]
    if settings.context or settings.priors is Priors.ESTIMATED:
        everywhere = survey(spec, scene, workers, progress.part(0.7, 1))
    (own, cells), (anywhere, any_cells) = (
        np.split(each, [spec.depth]) for each in (features, everywhere)
    )
    # Mirrored, or it would favour the same pixels as the sampling of large polygons did.
    ranks = ranks_within(pixels.groups, position_hash(pixels.cols, pixels.rows))
    weights = (ranks < TRAINED_PER_POLYGON) * 1.0
    # A rare class may be only under the labels.
    some = found.subset(ranks < fair_cap(np.bincount(pixels.groups), RANGE_SAMPLES))
    bands, codes = np.hstack([surveyed.bands, some.bands]), np.hstack([surveyed.codes, some.codes])
    known = TrainingRange.fit(spec.scaled(bands), codes)
    return SampleTable(
        spec, own, pixels.classes, pixels.groups, weights, anywhere, known, cells, any_cells
    )


def _settle_fill(
    scene: Scene, pixels: LabelledPixels, values: Array, workers: Workers, progress: Progress
) -> tuple[list[bool], list[str]]:
    """Whether the labels show each layer's fill to be data, and notes. `values` then get it."""
    is_data, notes = [False] * len(scene.layers), []
    if any(
        a.fill and np.isnan(own).all(axis=0).any()
        for a, own in zip(scene.layers, scene.by_layer(values))
    ):
        plain = scene.without_fill([True] * len(scene.layers))
        stored = scene.by_layer(read_at(plain, pixels.rows, pixels.cols, workers, progress).bands)
        for at, own in enumerate(scene.by_layer(values)):
            on_fill = (np.isnan(own) & ~np.isnan(stored[at])).any(axis=0)
            if fill_is_labelled(on_fill, pixels.classes, pixels.groups):
                is_data[at], own[:] = True, stored[at]
                notes.append(
                    f"Parts of '{scene.layers[at].raster.title}' look like fill, but are "
                    "classified: most of one class's labels lie on them."
                )
    return is_data, notes


def _check_classes(pixels: LabelledPixels, labels: Labels, notes: list[str]) -> None:
    if len(np.unique(pixels.classes)) < 2:
        raise UserError(
            f"Fewer than two classes of '{labels.title}' have usable pixels. Move its features "
            f"onto valid pixels of the raster. {' '.join(notes)}"
        )


def _usable_bands(scene: Scene, values: Array, labels: Labels) -> tuple[Array, list[str]]:
    """Which bands to use. Scaled by a tiny deviation, a constant one would wreck the map."""
    wanted = np.ones(len(values), bool)
    wanted[: len(scene.layers[0].raster.bands)] = False
    wanted[list(scene.chosen_bands)] = True
    bad = wanted & [band.bad for layer in scene.layers for band in layer.raster.bands]
    wanted, missing = wanted & ~bad, np.isnan(values)
    empty = wanted & missing.all(axis=1)

    def varies(values: Array) -> Array:
        high = np.fmax.reduce(values, axis=1, initial=np.nan)
        return high - np.fmin.reduce(values, axis=1, initial=np.nan) > 1e-12 * np.abs(high)

    used = wanted & varies(values)
    if not scene.gaps and (complete := ~missing[used].any(axis=0)).any():
        used &= varies(values[:, complete])
    notes = []
    for bands, reason in (
        (bad, "on the file's list of bad bands"),
        (empty, "missing under all the labels"),
        (wanted & ~used & ~empty, "constant under all the labels"),
    ):
        if bands.any():
            titles = quoted(np.array(scene.band_titles)[bands])
            notes.append(f"Left out {titles}: {reason}.")
    if not used[: len(used) - scene.has_dem].any():
        raise UserError(
            f"No band of '{scene.title}' varies under the features of '{labels.title}': they lie "
            "on nodata, on excluded pixels or on one value. Move them onto the image."
        )
    return used, notes


def _losses(
    encoded: EncodedLabels, shapes: Shapes, pixels: LabelledPixels, valid: Array
) -> list[str]:
    """Notes on the features and the classes that have no valid pixel."""
    labels, legend = encoded.labels, encoded.legend
    lost = shapes.ids(pixels.shapes[~valid], apart_from=pixels.shapes[valid])
    notes = skipped(labels.title, lost, "only nodata or excluded pixels lie under them")
    for index in np.setdiff1d(np.arange(len(legend)), pixels.classes[valid]):
        ids = (labels.records[place].id for place in np.flatnonzero(encoded.classes == index))
        notes.append(
            f"Class '{legend.names[index]}' has no usable pixels under its {feature_ids(ids)}, "
            "so it is not on the map. Move them onto valid pixels, or remove the class."
        )
    return notes
