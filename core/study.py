"""Everything that training needs from a scene and its labels, checked and read once."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from . import notes
from .arrays import Array, ranks_within
from .errors import UserError
from .features import Recipe
from .inputs import Inputs
from .labels import Labels
from .legend import Legend, classify_labels, match_labels
from .methods import Method, TrainingSet
from .methods.mlp import TwoPhaseMLP
from .neighbourhood import TEXTURE_SIDE, blend_texture
from .pixels import Pixels, covered, reference_pixels, scatter, training_pixels
from .priors import Priors
from .progress import Progress
from .samples import Sampler
from .scene import Scene
from .shapes import Shapes
from .tiling import Workers

MOST_SAMPLES = 150_000
SAMPLE_VALUES = 12_000_000
REFERENCE_VALUES = 8_000_000
TRAINED_PER_POLYGON = 1000
EDGE_SAMPLES = 0.5


@dataclass(frozen=True)
class Settings:
    method: Method = field(default_factory=TwoPhaseMLP)
    context: bool = True
    priors: Priors = Priors.LABELS
    min_confidence: float = 0.0
    seed: int = 0
    threads: int = Workers.count


@dataclass(frozen=True)
class Reference:
    """Independent labels. Their legend begins with the training legend."""

    title: str
    legend: Legend
    pixels: Pixels


@dataclass(frozen=True)
class Study:
    """`scene` has only the bands in use, and `legend` only the classes that have pixels.

    `label_names` names the classes of `shapes`. `trainable` caps the pixels of each polygon.
    """

    settings: Settings
    scene: Scene
    inputs: Inputs
    recipe: Recipe
    legend: Legend
    shapes: Shapes
    label_names: tuple[str, ...]
    pixels: Pixels
    contested: Array
    features: Array
    trainable: Array
    survey: Array
    reference: Reference | None
    notes: list[str]

    @classmethod
    def prepare(
        cls,
        scene: Scene,
        labels: Labels,
        validation: Labels | None,
        settings: Settings,
        progress: Progress,
    ) -> Study:
        progress.say("Reading the labelled pixels")
        classified = classify_labels(labels)
        shapes = Shapes.place(labels, classified.classes, scene.grid, scene.title)
        budget = min(MOST_SAMPLES, SAMPLE_VALUES // len(scene.band_titles))
        labelled = training_pixels(shapes, budget, progress.part(0, 0.2))
        pixels = labelled.pixels
        said = [*scene.notes, *classified.notes, *shapes.notes, *labelled.notes]
        reference = None
        if validation:
            pixels, reference = _set_aside(
                validation, classified.legend, scene, pixels, said, progress.part(0.2, 0.3)
            )
        _check_classes(pixels, labels, said)

        fill_is_data = _labels_cover_fill(scene, pixels, settings, progress.part(0.3, 0.3))
        if fill_is_data:
            scene = scene.without_fill()
            said.append("The corners look like fill, but are classified: labels lie on that value.")
        said += scene.fill_notes()
        sampler = Sampler(scene, settings.threads)
        values, codes, excluded = sampler.values(
            pixels.rows, pixels.cols, progress.part(0.35, 0.55)
        )
        values[:, excluded] = np.nan
        used = _usable_bands(scene, values, labels, said)
        valid = ~np.isnan(values[used]).any(axis=0)
        lost = shapes.ids(np.unique(pixels.shapes)) - shapes.ids(np.unique(pixels.shapes[valid]))
        said += notes.skipped(labels.title, lost, "only nodata or excluded pixels lie under them")
        pixels = pixels.subset(valid)
        present = np.unique(pixels.classes)
        said += _lost_classes(classified.legend, classified.classes, present, labels)
        _check_classes(pixels, labels, said)
        pixels = replace(pixels, classes=np.searchsorted(present, pixels.classes))
        if reference:
            reference = _put_first(reference, present)

        inputs = Inputs.of(scene, used, fill_is_data)
        scene = scene.with_bands([layer.used for layer in inputs.layers])
        recipe = Recipe.fit(scene, values[np.ix_(used, valid)], codes[:, valid], settings.context)
        sampler = Sampler(scene, settings.threads)
        features = sampler.features(recipe, pixels.rows, pixels.cols, progress.part(0.55, 0.8))
        # Mirrored, or it would favour the same pixels as the sampling of large polygons did.
        ranks = ranks_within(pixels.groups, scatter(pixels.cols, pixels.rows))
        return cls(
            settings,
            scene,
            inputs,
            recipe,
            classified.legend.subset(present),
            shapes,
            classified.legend.names,
            pixels,
            labelled.contested,
            features,
            ranks < TRAINED_PER_POLYGON,
            sampler.survey(recipe, progress.part(0.8, 1)),
            reference,
            said,
        )

    def training_set(self, chosen: Array, rng: np.random.Generator) -> tuple[TrainingSet, Array]:
        """The chosen pixels with synthetic edges, and the classes' shares of them.

        People draw polygons inside patches. A network that has seen no edge paints a halo of the
        wrong class along each one, and erases streams.
        """
        chosen = np.flatnonzero(chosen & self.trainable)
        data = TrainingSet(self.features, self.pixels.classes, self.pixels.groups)
        counts = np.bincount(data.classes[chosen])
        edges = int(EDGE_SAMPLES * len(chosen)) * self.recipe.context
        chances = 1 / counts[data.classes[chosen]]
        beside = rng.choice(chosen, edges, p=chances / chances.sum())
        data = data.subset(np.concatenate([chosen, rng.choice(chosen, edges)]))
        texture = data.features[self.recipe.texture_rows, len(chosen) :]
        other = self.features[self.recipe.texture_rows, beside]
        # A patch of any width from one pixel to the whole window covers the square of that share.
        shares = rng.uniform(1 / TEXTURE_SIDE, 1, edges) ** 2
        texture[:] = blend_texture(texture, other, shares)
        return data, counts / counts.sum()


def _set_aside(
    validation: Labels,
    legend: Legend,
    scene: Scene,
    training: Pixels,
    said: list[str],
    progress: Progress,
) -> tuple[Pixels, Reference]:
    matched = match_labels(validation, legend)
    shapes = Shapes.place(validation, matched.classes, scene.grid, scene.title)
    labelled = reference_pixels(shapes, REFERENCE_VALUES // max(len(legend), 8), progress)
    pixels, burnt = labelled.pixels, labelled.notes
    said += [*matched.notes, *shapes.notes, *burnt]
    if not len(pixels):
        raise UserError(f"Layer '{validation.title}' labels no pixel. {' '.join(burnt)}")
    under = covered(shapes, pixels, training.rows, training.cols)
    if under.any():
        said.append(
            f"Did not train on {notes.counted(under.sum(), 'pixel')} that also lie under the "
            f"validation layer '{validation.title}'. Draw the two layers in different places."
        )
    return training.subset(~under), Reference(validation.title, matched.legend, pixels)


def _put_first(reference: Reference, trained: Array) -> Reference:
    others = np.setdiff1d(reference.pixels.classes, trained)
    order = np.concatenate([trained, others])
    places = np.zeros(len(reference.legend), np.int64)
    places[order] = np.arange(len(order))
    pixels = replace(reference.pixels, classes=places[reference.pixels.classes])
    return Reference(reference.title, reference.legend.subset(order), pixels)


def _check_classes(pixels: Pixels, labels: Labels, said: list[str]) -> None:
    if len(np.unique(pixels.classes)) < 2:
        raise UserError(
            f"Fewer than two classes of '{labels.title}' have usable pixels. Move its features "
            f"onto valid pixels of the raster. {' '.join(said)}"
        )


def _labels_cover_fill(
    scene: Scene, pixels: Pixels, settings: Settings, progress: Progress
) -> bool:
    """A border's value is data after all if the polygons that lie on it are all of one class."""
    if not scene.fill_notes():
        return False
    with_fill, without = (
        np.isnan(Sampler(each, settings.threads).values(pixels.rows, pixels.cols, progress)[0])
        for each in (scene, scene.without_fill())
    )
    on_fill = (with_fill & ~without).any(axis=0)
    mostly = np.bincount(pixels.groups, on_fill) > np.bincount(pixels.groups) / 2
    return len(np.unique(pixels.classes[mostly[pixels.groups]])) == 1


def _usable_bands(scene: Scene, values: Array, labels: Labels, said: list[str]) -> Array:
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
    for bands, reason in ((empty, "missing"), (wanted & ~used & ~empty, "constant")):
        if bands.any():
            titles = notes.quoted(np.array(scene.band_titles)[bands])
            said.append(f"Left out {titles}: {reason} under all the labels.")
    if not used[: len(used) - scene.has_dem].any():
        raise UserError(
            f"No band of '{scene.title}' varies under the features of '{labels.title}': they lie "
            "on nodata, on excluded pixels or on one value. Move them onto the image."
        )
    return used


def _lost_classes(legend: Legend, classes: Array, present: Array, labels: Labels) -> list[str]:
    said = []
    for index in np.setdiff1d(np.arange(len(legend)), present):
        ids = (labels.features[place].id for place in np.flatnonzero(classes == index))
        said.append(
            f"Class '{legend.names[index]}' has no usable pixels under its {notes.features(ids)}, "
            "so it is not on the map. Move them onto valid pixels, or remove the class."
        )
    return said
