"""Brings every band to a like spread about 0, by way of a logarithm if it is skewed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..arrays import Array, Layout
from ..errors import require
from ..grid import Window
from ..scene import SceneReader

# A band is compressed if its rare values are this many times its usual ones, and it is this skewed.
LONG_TAIL, SKEWED = 8, 2
# In standard deviations. Beyond it a value says no more, and its square could overflow.
WILDEST_VALUE = 1e4


@dataclass(frozen=True)
class Scaling:
    """Each band's (value - `centre`) * `gain`.

    Where its entry in `knees` is not 0, the value is first compressed to asinh(value / knee). That
    is a logarithm above the knee, and takes 0 and negative values too.
    """

    centre: Array
    gain: Array
    knees: Array

    layout: ClassVar[Layout] = dict.fromkeys(("centre", "gain", "knees"), ("bands",))
    precise: ClassVar[tuple[str, ...]] = ("centre", "gain", "knees")

    def __post_init__(self) -> None:
        require(np.abs(self.gain).min() > 1e-30, "a band has no scale")
        require(((self.knees == 0) | (self.knees > 1e-30)).all(), "a knee is out of range")

    @classmethod
    def fit(cls, labelled: Array, surveyed: Array, spectral_bands: int) -> Scaling:
        """The scaling for the (bands, pixels) of the labels. A survey shows the rare values."""
        knees = np.zeros(len(labelled))
        knees[:spectral_bands] = list(map(_knee, np.hstack([labelled, surveyed])[:spectral_bands]))
        values = _compressed(labelled, knees)
        centre, deviation = np.nanmean(values, axis=1), np.nanstd(values, axis=1)
        # The few labels that a cloudy date shows may all be of one class.
        if (scarce := np.isnan(values).mean(axis=1) > 0.5).any():
            pooled = _compressed(np.hstack([labelled, surveyed])[scarce], knees[scarce])
            deviation[scarce] = np.maximum(deviation[scarce], np.nanstd(pooled, axis=1))
        standard = (values - centre[:, None]) / deviation[:, None]
        # Signed by the skew, so that any linear rescaling of a band gives the same features.
        sign = np.where(
            np.nansum(standard * standard * standard, axis=1) / values.shape[1] < -1e-6, -1, 1
        )
        return cls(centre, sign / deviation, knees)

    def apply(self, values: Array) -> Array:
        """The scaled bands, from (bands, pixels) in their own units."""
        scaled = (_compressed(values, self.knees) - self.centre[:, None]) * self.gain[:, None]
        return scaled.clip(-WILDEST_VALUE, WILDEST_VALUE)

    def undo(self, scaled: Array) -> Array:
        """The bands in their own units again."""
        values, bent = scaled / self.gain[:, None] + self.centre[:, None], self.knees > 0
        values[bent] = np.sinh(values[bent]) * self.knees[bent, None]
        return values

    def read(self, reader: SceneReader, window: Window, out: Array) -> Array | None:
        """Fill `out` with a window's scaled bands. Returns which are missing, if any."""
        bent = self.knees > 0
        gain = np.divide(1, self.knees, out=self.gain.copy(), where=bent)
        missing = reader.measurements(window, np.where(bent, 0, self.centre), gain, out)
        with np.errstate(invalid="ignore", over="ignore"):  # in missing pixels
            for band in np.flatnonzero(bent):
                np.arcsinh(out[band], out=out[band])
                out[band] -= np.float32(self.centre[band])
                out[band] *= np.float32(self.gain[band])
        return missing


def _compressed(values: Array, knees: Array) -> Array:
    values, bent = values.copy(), knees > 0
    values[bent] = np.arcsinh(values[bent] / knees[bent, None])
    return values


def _knee(values: Array) -> float:
    """The knee that makes a long-tailed band about even, or 0 if it needs none."""
    values = values[~np.isnan(values)]
    if _skew(values) < SKEWED:
        return 0.0
    low, usual, rare = np.quantile(np.abs(values[values != 0]), [0.05, 0.5, 0.999])
    evened = abs(_skew(np.arcsinh(values / low))) < _skew(values) / 3
    return float(low) if rare > LONG_TAIL * usual and evened else 0.0


def _skew(values: Array) -> float:
    standard = (values - values.mean()) / values.std()
    return float(np.mean(standard * standard * standard))
