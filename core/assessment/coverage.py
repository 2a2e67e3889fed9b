"""The check that a sample covers its map: no large part has far fewer points than are due."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc

from ..arrays import Array
from ..grid import describe_extent
from .class_map import ClassMap

CUTS = 12
SMALLEST_GAP = 0.1
# For each of some 6,000 parts. So about 1 random sample in 100,000 can fail, at most.
CHANCE = 1e-9
PROBES_PER_POINT = 10


@dataclass(frozen=True)
class Gap:
    """A part of a map, in words, and its share of the map."""

    where: str
    share: float


def find_gap(
    class_map: ClassMap, rows: Array, cols: Array, mapped: Array, weights: Array | None
) -> Gap | None:
    """The largest class or rectangle that has under half its due of points, beyond all chance.

    The points are on classified pixels. With no `weights` they are random within each class.
    """
    classes, (probe_rows, probe_cols, probed) = len(class_map.legend), class_map.probes
    class_shares = class_map.hectares / class_map.hectares.sum()
    counts, probes = (np.bincount(each, minlength=classes) for each in (mapped, probed))
    # A point counts for at most 1, which keeps the binomial chance on the safe side, and for less
    # where there are too few probes to tell what is due.
    if weights is None:
        worth = np.minimum(probes / PROBES_PER_POINT / counts.clip(1), 1)
        found, due = worth[mapped], (worth * counts / probes.clip(1))[probed]
        lacking = (counts == 0) & _is_short(np.zeros(classes), len(mapped), class_shares)
    else:
        found = weights / max(weights.max(), weights.sum() * PROBES_PER_POINT / max(len(probed), 1))
        due = class_map.probe_hectares
        lacking = _is_short(np.bincount(mapped, found, classes), found.sum(), class_shares)
    gaps = [
        Gap(f"class '{class_map.legend.names[at]}'", class_shares[at])
        for at in np.flatnonzero(lacking)
    ]
    if due.any():
        levels = np.linspace(0, 1, CUTS + 1)
        cuts = [np.unique(np.quantile(each, levels).round()) for each in (probe_rows, probe_cols)]
        sides = class_map.raster.grid.whole.shape
        cuts = [np.concatenate([[0], at[1:-1], [n]]) for at, n in zip(cuts, sides)]
        areas = _in_rectangles(cuts, probe_rows, probe_cols, None) / len(probed)
        shares = _in_rectangles(cuts, probe_rows, probe_cols, due) / due.sum()
        seen = _in_rectangles(cuts, rows, cols, found)
        short = _is_short(seen, found.sum(), shares) & (areas >= SMALLEST_GAP)
        if short.any():
            # The part that lacks most points, which is the empty one and not one around it.
            lack = np.where(short, shares / 2 - seen / found.sum(), -1)
            top, bottom, left, right = at = np.unravel_index(lack.argmax(), lack.shape)
            grid = class_map.raster.grid
            x, y = grid.to_map(*np.meshgrid(cuts[1][[left, right]], cuts[0][[top, bottom]]))
            crs = grid.reference.GetName() if grid.crs else ""
            gaps.append(Gap(describe_extent(x.min(), x.max(), y.min(), y.max(), crs), areas[at]))
    large = (gap for gap in gaps if gap.share >= SMALLEST_GAP)
    return max(large, key=lambda gap: gap.share, default=None)


def _is_short(found: Array, total: float, shares: Array) -> Array:
    """Whether so few of the points are under half of each share, and beyond chance."""
    short = found < total * shares / 2
    few = found[short].clip(0)
    short[short] = betainc(total - few, few + 1, (1 - shares[short]).clip(0)) < CHANCE
    return short


def _in_rectangles(cuts: list[Array], rows: Array, cols: Array, weights: Array | None) -> Array:
    """The total between any cuts, as (top, bottom, left, right), and 0 where those are reversed."""
    cells = np.histogram2d(rows, cols, cuts, weights=weights)[0]
    before = np.pad(cells.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))
    strips = (before[None] - before[:, None]).clip(0)
    return (strips[:, :, None] - strips[..., None]).clip(0)
