"""Everything that training needs from a scene and its labels, checked and read once."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Array, position_hash, ranks_within
from ..errors import UserError
from ..features import FeatureSpec, features_at, survey
from ..labels import EncodedLabels, LabelledPixels, Labels, Legend, Shapes, training_pixels
from ..methods import Method, TwoPhaseMLP
from ..model import ExpectedInputs, Priors
from ..progress import Progress
from ..scene import Scene, fill_is_labelled, values_at
from ..tiling import Workers
from ..wording import feature_ids, quoted, skipped
from .samples import SampleTable
from .validation_labels import ValidationLabels, set_aside

MOST_SAMPLES = 150_000
SAMPLE_VALUES = 12_000_000
TRAINED_PER_POLYGON = 1000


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
    """

    method: Method = field(default_factory=TwoPhaseMLP)
    context: bool = True
    priors: Priors = Priors.LABELS
    min_confidence: float = 0.0
    seed: int = 0
    threads: int = Workers.count


@dataclass(frozen=True)
class Study:
    """A scene and its labels, checked and read into `samples`, one for each of the `pixels`.

    `scene` has only the bands in use, and `legend` only the classes that have pixels.
    `label_names` names the classes of `shapes`, and `contested` is as BurntLabels has it.
    """

    settings: Settings
    scene: Scene
    inputs: ExpectedInputs
    legend: Legend
    shapes: Shapes
    label_names: tuple[str, ...]
    pixels: LabelledPixels
    contested: Array
    samples: SampleTable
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
            aside, pixels, more = set_aside(validation, legend, scene, pixels, part)
            notes += more
        _check_classes(pixels, labels, notes)

        scene, fill_is_data, on_fill = _settle_fill(scene, pixels, workers, progress.part(0.3, 0.3))
        part = progress.part(0.35, 0.55)
        values, codes, excluded = values_at(scene, pixels.rows, pixels.cols, workers, part)
        values[:, excluded] = np.nan
        used, on_bands = _usable_bands(scene, values, labels)
        valid = ~np.isnan(values[used]).any(axis=0)
        notes += on_fill + on_bands + _losses(encoded, shapes, pixels, valid)
        pixels = pixels.subset(valid)
        _check_classes(pixels, labels, notes)
        present, classes = np.unique(pixels.classes, return_inverse=True)
        pixels = replace(pixels, classes=classes)

        inputs = ExpectedInputs.of(scene, used, fill_is_data)
        scene = scene.with_bands([layer.used for layer in inputs.layers])
        spec = FeatureSpec.fit(
            scene, values[np.ix_(used, valid)], codes[:, valid], settings.context
        )
        samples = _read_samples(spec, scene, pixels, workers, progress.part(0.55, 1))
        return cls(
            *(settings, scene, inputs, legend.subset(present), shapes, legend.names, pixels),
            *(burnt.contested, samples, aside.with_first(present) if aside else None, notes),
        )


def _read_samples(
    spec: FeatureSpec, scene: Scene, pixels: LabelledPixels, workers: Workers, progress: Progress
) -> SampleTable:
    features = features_at(spec, scene, pixels.rows, pixels.cols, workers, progress.part(0, 0.6))
    # Mirrored, or it would favour the same pixels as the sampling of large polygons did.
    ranks = ranks_within(pixels.groups, position_hash(pixels.cols, pixels.rows))
    weights = (ranks < TRAINED_PER_POLYGON) * 1.0
    surveyed = survey(spec, scene, workers, progress.part(0.6, 1))
    return SampleTable(spec, features, pixels.classes, pixels.groups, weights, surveyed)


def _settle_fill(
    scene: Scene, pixels: LabelledPixels, workers: Workers, progress: Progress
) -> tuple[Scene, bool, list[str]]:
    """The scene to train on, whether the labels show its fill to be data, and notes."""
    if scene.fill_notes():
        with_fill, without = (
            np.isnan(values_at(each, pixels.rows, pixels.cols, workers, progress)[0])
            for each in (scene, scene.without_fill())
        )
        if fill_is_labelled((with_fill & ~without).any(axis=0), pixels.classes, pixels.groups):
            note = "The corners look like fill, but are classified: labels lie on that value."
            return scene.without_fill(), True, [note]
    return scene, False, scene.fill_notes()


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
    missing = np.isnan(values)
    empty = wanted & missing.all(axis=1)

    def varies(values: Array) -> Array:
        high = np.fmax.reduce(values, axis=1, initial=np.nan)
        return high - np.fmin.reduce(values, axis=1, initial=np.nan) > 1e-12 * np.abs(high)

    used = wanted & varies(values)
    if (complete := ~missing[used].any(axis=0)).any():
        used &= varies(values[:, complete])
    notes = []
    for bands, reason in ((empty, "missing"), (wanted & ~used & ~empty, "constant")):
        if bands.any():
            titles = quoted(np.array(scene.band_titles)[bands])
            notes.append(f"Left out {titles}: {reason} under all the labels.")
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
    lost = shapes.ids(np.unique(pixels.shapes)) - shapes.ids(np.unique(pixels.shapes[valid]))
    notes = skipped(labels.title, lost, "only nodata or excluded pixels lie under them")
    for index in np.setdiff1d(np.arange(len(legend)), pixels.classes[valid]):
        ids = (labels.records[place].id for place in np.flatnonzero(encoded.classes == index))
        notes.append(
            f"Class '{legend.names[index]}' has no usable pixels under its {feature_ids(ids)}, "
            "so it is not on the map. Move them onto valid pixels, or remove the class."
        )
    return notes
