"""From pixels back to a polygon."""

import numpy as np
from osgeo import ogr
from scipy import ndimage

from ..arrays import Array
from ..grid import Grid


def outline(pixels: Array, row: int, col: int, grid: Grid) -> bytes:
    """The polygon, as WKB, of the true `pixels` that are joined by their sides to one of them."""
    parts = ndimage.label(pixels)[0]
    steps = np.diff(np.pad(parts == parts[row, col], ((0, 0), (1, 1))).astype(np.int8))
    runs = ogr.Geometry(ogr.wkbMultiPolygon)
    for (top, left), (_, right) in zip(np.argwhere(steps > 0), np.argwhere(steps < 0)):
        corners = f"{left} {top},{right} {top},{right} {top + 1},{left} {top + 1},{left} {top}"
        runs.AddGeometry(ogr.CreateGeometryFromWkt(f"POLYGON(({corners}))"))
    # Joined in whole numbers, so that no rounding leaves a crack between two rows.
    polygon = runs.UnionCascaded().Simplify(0)
    for ring in polygon:
        for at, corner in enumerate(zip(*grid.to_map(*np.array(ring.GetPoints()).T))):
            ring.SetPoint_2D(at, *corner)
    return bytes(polygon.ExportToWkb())
