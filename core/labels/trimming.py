"""Cuts a polygon of very many vertices down to those that matter on one small grid.

GDAL goes through every edge for every row that it burns, and clipping with GEOS is slower still.
"""

from __future__ import annotations

import itertools
import struct

import numpy as np

from ..grid import Grid

LARGE_BYTES = 2**14
POLYGON = struct.pack("<BI", 1, 3)


def trimmed(wkb: bytes, grid: Grid) -> bytes:
    """A polygon that covers the same pixels of the grid, but may differ outside it."""
    if len(wkb) < LARGE_BYTES or not wkb.startswith(POLYGON):
        return wkb
    x, y = grid.to_map(np.array([-1, grid.width + 1] * 2), np.repeat([-1, grid.height + 1], 2))
    sides = np.array([x.min(), y.min()]), np.array([x.max(), y.max()])
    rings, offset = [], len(POLYGON) + 4
    while offset < len(wkb):
        (count,) = struct.unpack_from("<I", wkb, offset)
        ring = np.frombuffer(wkb, "<f8", 2 * count, offset + 4).reshape(-1, 2)
        offset += 4 + ring.nbytes
        for axis, (beyond, ends) in itertools.product((1, 0), zip((np.less, np.greater), sides)):
            # A run of vertices beyond one side winds round nothing within it: its ends will do.
            outside = beyond(ring[:, axis], ends[axis])
            if outside.all():
                ring = ring[:0]
                break
            outside[1:-1] &= outside[:-2] & outside[2:]
            outside[[0, -1]] = False
            ring = ring.compress(~outside, axis=0)
        rings += [struct.pack("<I", len(ring)) + ring.tobytes()] * bool(len(ring))
    return POLYGON + struct.pack("<I", len(rings)) + b"".join(rings)
