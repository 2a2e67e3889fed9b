"""Judges whether a model fits a scene, from a survey of it."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..scene import Readings, Scene
from ..wording import quoted, roughly
from .model import Model

# From this share of unfamiliar pixels they are left off the map, and above the next it is refused.
NOTABLE, MOSTLY = 0.05, 0.5
# In nats a pixel: how much likelier a mix-up must make the scene before it is believed.
CLEAR_GAIN, CLEAR_GAIN_OF_CODES = 5.0, 0.5
OTHER_UNITS = 30
# Hardly a pixel of the training scene lies beyond this share of a cluster's reach. One that does is
# still mapped, but a scene in which most do has drifted as a whole, as in another season.
FRINGE = 0.7
SLACK_FOR_GAPS = 2
PIXELS_TRIED = 400_000


@dataclass(frozen=True)
class Familiarity:
    """How well a model fits a scene: the `share` of its pixels that are unlike the training scene.

    `where` names the inputs in which they are. `mix_up` is a mistake that would explain the scene.
    """

    share: float = 0.0
    where: str = ""
    mix_up: str = ""

    @classmethod
    def judge(cls, model: Model, scene: Scene, survey: Readings) -> Familiarity:
        """The fit of a scene that the model's `inputs` have matched."""
        known, bands = model.training_range, model.spec.scaled(survey.bands)
        slack = reach_of(np.isnan(survey.bands).any(axis=0))
        unlike, on_the_fringe = (
            known.unfamiliar(bands, list(survey.codes), r * slack) for r in (1, FRINGE)
        )
        if not len(unlike):
            return cls()
        if on_the_fringe.mean() > MOSTLY:
            unlike = on_the_fringe
        names = [
            layer.raster.title
            for layer, codes, found in zip(scene.categorical, known.categories, survey.codes)
            if np.mean(codes.places(found) < 0) > unlike.mean() / 3
        ]
        if unlike.any() and not names:
            departures = known.departures(bands[:, unlike])
            worst = (at for at in np.argsort(-departures) if departures[at] >= departures.max() / 3)
            names = [scene.band_titles[at] for at in worst]
        return cls(float(unlike.mean()), quoted(names), _mix_up(model, scene, survey))

    @property
    def is_hopeless(self) -> bool:
        """Whether no map should be made unless the user insists."""
        return self.share > MOSTLY or bool(self.mix_up)

    def describe(self) -> str:
        """What is wrong, if anything notable is."""
        unlike = f"{self.share:.0%} of the pixels are unlike the training scene"
        advice = self.mix_up or "Check for cloud, another season, or other units or codes."
        return (
            f"{unlike}, most of all in {self.where}. {advice}"
            if self.share >= NOTABLE
            else self.mix_up
        )


def reach_of(partial: Array) -> Array:
    """The share of a cluster's reach that each pixel may use. Filled gaps fall between clusters."""
    return np.where(partial, np.float32(SLACK_FOR_GAPS), np.float32(1))


def _mix_up(model: Model, scene: Scene, survey: Readings) -> str:
    """The mistake whose undoing makes the scene clearly likelier, if there is one.

    Pixel by pixel, a scene in other units can pass for the haze or the water of the original.
    """
    known, scaled = model.training_range, model.spec.scaled
    step = len(survey.excluded) * len(scene.rasters) ** 2 // PIXELS_TRIED
    survey = survey.subset(slice(None, None, max(step, len(survey.excluded) // 2000) + 1))
    surprise = known.surprise(scaled(survey.bands), list(survey.codes))
    gains, slack = {"": 1.0}, reach_of(np.isnan(survey.bands).any(axis=0))
    for cause, mended, stretch in itertools.chain(
        _swaps(scene, survey), _changes_of_unit(model, scene, survey)
    ):
        bands, codes = scaled(mended.bands), list(mended.codes)
        gained = surprise - known.surprise(bands, codes) + stretch
        if mended.codes is not survey.codes:
            gains[cause] = gained.mean() / CLEAR_GAIN_OF_CODES
        elif stretch or known.unfamiliar(bands, codes, slack).mean() < MOSTLY:
            gains[cause] = np.median(gained) / CLEAR_GAIN
    return max(gains, key=lambda cause: gains[cause])


def _swaps(scene: Scene, survey: Readings) -> Iterator[tuple[str, Readings, float]]:
    """The readings with each two like layers in each other's place."""
    spectral = scene.layers[: len(scene.layers) - scene.has_dem]
    for part, layers, rows in (
        ("bands", spectral, scene.by_layer(np.arange(len(survey.bands)))),
        ("codes", scene.categorical, np.arange(len(survey.codes))[:, None]),
    ):
        for (one, own), (other, theirs) in itertools.combinations(zip(layers, rows), 2):
            if len(own) == len(theirs) > 0:
                values = getattr(survey, part).copy()
                values[np.r_[own, theirs]] = values[np.r_[theirs, own]]
                cause = (
                    f"'{one.raster.title}' and '{other.raster.title}' are unlike the training "
                    "scene's, but fit in each other's place. Give them in the model's order."
                )
                yield cause, survey._replace(**{part: values}), 0


def _changes_of_unit(
    model: Model, scene: Scene, survey: Readings
) -> Iterator[tuple[str, Readings, float]]:
    """The readings with an offset or a factor undone, and the log of how that spreads them."""
    known, scaling = model.training_range, model.spec.scaling
    rows = scene.by_layer(np.arange(len(survey.bands)))[: len(scene.layers) - scene.has_dem]
    # Layers like the image are its other bands or dates, and so are in its units.
    image = np.concatenate([own for own in rows if len(own) == len(next(filter(len, rows)))])
    usual = scaling.undo(known.projection.T @ known.centres.T)[image] @ known.shares
    here = np.ma.masked_invalid(survey.bands[image]).mean(axis=1)
    here, usual = here.compressed(), usual[~np.ma.getmaskarray(here)]
    offset = np.median(here - usual) or 1
    rounded = np.copysign(10 ** np.log10(abs(offset)).round(), offset)
    changes = {f"{each:+,.4g} against": (each, 1) for each in (rounded, offset)}
    factor = np.abs(here).sum() / (np.abs(usual).sum() or 1)
    if factor and not 1 / OTHER_UNITS < factor < OTHER_UNITS:
        changes[f"{roughly(factor, 2)} times"] = (0, factor)
    linear = min(np.count_nonzero(scaling.knees[image] == 0), len(known.projection))
    for comparison, (shift, scale) in changes.items():
        values = survey.bands.copy()
        values[image] = (values[image] - shift) / scale
        cause = (
            f"The values of '{scene.title}' are unlike the training scene's: about {comparison} "
            "those. Check their units, such as reflectance or counts, and Sentinel-2's offset."
        )
        yield cause, survey._replace(bands=values), -np.log(scale) * linear
