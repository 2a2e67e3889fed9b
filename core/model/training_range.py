"""The one measure of how unlike the training scene a pixel is.

The training scene is summed up as a few clusters, each a Gaussian in the scaled bands. A pixel is
familiar if it is within reach of one, and holds only codes that the scene had.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.cluster.vq import kmeans, vq
from scipy.special import chdtri

from ..arrays import Array, Layout, principal_axes, product
from ..errors import require

DIMENSIONS = 16
CLUSTERS = 12
SAMPLES = 10_000
SAMPLES_PER_CLUSTER = 100
# A cluster gets this much of the spread within all clusters, which allows for a like scene.
SHARED_SPREAD = 0.1
REACH_MARGIN = 1.25
# In nats. One wild pixel or unknown code counts for no more.
GREATEST_SURPRISE = 50
NO_CODE = -1e30


@dataclass(frozen=True)
class KnownCodes:
    """The `codes` that a categorical raster had, and their `shares` of each cluster."""

    codes: Array
    shares: Array

    layout: ClassVar[Layout] = {"codes": ("codes",), "shares": ("clusters", "codes")}
    precise: ClassVar[tuple[str, ...]] = ("codes",)

    def __post_init__(self) -> None:
        require(self.shares.size and (self.shares > 0).all(), "a code has no share")

    @classmethod
    def fit(cls, found: Array, clusters: Array) -> KnownCodes:
        """The codes of some pixels, by cluster. A gap counts as one unless it is only a sliver."""
        codes, places = np.unique(np.nan_to_num(found, nan=NO_CODE), return_inverse=True)
        counts = np.full((clusters.max() + 1, len(codes)), 1 / len(codes))
        np.add.at(counts, (clusters, places), 1)
        kept = (codes != NO_CODE) | (np.isnan(found).mean() > 0.01)
        return cls(
            codes[kept], (counts / counts.sum(axis=1, keepdims=True))[:, kept].astype(np.float32)
        )

    def places(self, found: Array) -> Array:
        """The place of each code among the known ones, or -1."""
        found = np.nan_to_num(found, nan=NO_CODE)
        places = np.searchsorted(self.codes, found).clip(max=len(self.codes) - 1)
        return np.where(self.codes[places] == found, places, -1)


@dataclass(frozen=True)
class TrainingRange:
    """The clusters of the training scene, in the space that `projection` takes scaled bands to.

    A cluster's `axes` measure from its centre in standard deviations, of which it `reaches` so
    many. `categories` has an entry for each categorical raster, or none if they are not known.
    """

    projection: Array
    centres: Array
    axes: Array
    reaches: Array
    shares: Array
    categories: tuple[KnownCodes, ...]

    layout: ClassVar[Layout] = {
        "projection": ("dimensions", "bands"),
        "centres": ("clusters", "dimensions"),
        "axes": ("clusters", "dimensions", "dimensions"),
        "reaches": ("clusters",),
        "shares": ("clusters",),
    }

    def __post_init__(self) -> None:
        small = len(self.projection) <= self.projection.shape[1] and 0 < len(self.centres) < 100
        require(small and (self.shares > 0).all(), "its clusters are out of range")

    @classmethod
    def fit(cls, bands: Array, codes: Array) -> TrainingRange:
        """The range of some pixels' scaled bands and categorical codes."""
        step = bands.shape[1] // SAMPLES + 1
        projection = principal_axes(bands[:, ::step] - bands.mean(axis=1)[:, None])[1][:DIMENSIONS]
        points = (projection @ bands).T
        count = int(np.clip(len(points) // SAMPLES_PER_CLUSTER, 1, CLUSTERS))
        # Started from evenly spaced ranks along the main axis, so that no seed is needed.
        ranks = np.argsort(points[:, 0])[np.linspace(0, len(points) - 1, count).astype(int)]
        centres = kmeans(points[::step], points[ranks], thresh=1e-2)[0]
        clusters = np.unique(vq(points, centres)[0], return_inverse=True)[1]
        members = [points[clusters == at] for at in range(clusters.max() + 1)]
        shares = np.bincount(clusters) / len(points)
        centres = np.array([own.mean(axis=0) for own in members])
        spreads = np.array([np.atleast_2d(np.cov(own.T, bias=True)) for own in members])
        spreads += SHARED_SPREAD * np.tensordot(shares, spreads, 1) + 1e-4 * np.eye(len(projection))
        axes = np.linalg.inv(np.linalg.cholesky(spreads))
        least = np.sqrt(chdtri(len(projection), 1e-3))
        reaches = [
            REACH_MARGIN
            * max(least, np.quantile(np.linalg.norm((own - centre) @ each.T, axis=1), 0.99))
            for own, centre, each in zip(members, centres, axes)
        ]
        arrays = (projection, centres, axes, reaches, shares)
        stored = {name: np.array(each, np.float32) for name, each in zip(cls.layout, arrays)}
        known = tuple(KnownCodes.fit(found, clusters) for found in codes)
        return cls(**stored, categories=known)

    def unfamiliar(self, bands: Array, codes: Sequence[Array], reach: Array) -> Array:
        """Which of some (bands, pixels) lie beyond a share of every cluster's reach."""
        points = product(self.projection, bands.astype(np.float32, copy=False))
        outside = np.arange(points.shape[1])
        for at in np.argsort(-self.shares):  # most pixels are settled by the first few
            far = self._distances(at, points) > (reach[outside] * self.reaches[at]) ** 2
            outside, points = outside[far], points[:, far]
        unlike = np.zeros(bands.shape[1], bool)
        unlike[outside] = True
        for known, found in zip(self.categories, codes):
            unlike |= known.places(found) < 0
        return unlike

    def surprise(self, bands: Array, codes: Sequence[Array]) -> Array:
        """Each pixel's negative log-likelihood, up to a constant."""
        points = product(self.projection, bands.astype(np.float32))
        costs = np.array([self._distances(at, points) / 2 for at in range(len(self.centres))])
        costs = np.minimum(costs, GREATEST_SURPRISE + len(points) * np.log1p(costs))
        costs -= (np.log(self.shares) + np.linalg.slogdet(self.axes)[1])[:, None]
        for known, found in zip(self.categories, codes):
            unknown = np.full((len(self.centres), 1), 1e-4)
            costs -= np.log(np.hstack([known.shares, unknown]))[:, known.places(found)]
        return costs.min(axis=0)

    def departures(self, bands: Array) -> Array:
        """How far, band by band, some pixels lie from their nearest clusters on the whole."""
        points = self.projection @ bands
        nearest = vq(points.T, self.centres.astype(points.dtype), check_finite=False)[0]
        return np.abs(self.projection.T @ (points - self.centres[nearest].T)).mean(axis=1)

    def _distances(self, cluster: Any, points: Array) -> Array:
        along = product(self.axes[cluster], points - self.centres[cluster][:, None])
        return np.einsum("ij,ij->j", along, along)
