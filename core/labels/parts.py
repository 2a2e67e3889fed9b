"""Takes a geometry apart into single, valid polygons, lines or points."""

from __future__ import annotations

import math
import struct
from typing import Any

import numpy as np
from osgeo import ogr, osr

from ..grid import Grid

WIDEST_ACROSS_180 = 10
# A point's WKB, and how it begins, with and without Z and M.
POINT, POINTS = struct.Struct("<5xdd"), {struct.pack("<BI", 1, n) for n in (1, 1001, 2001, 3001)}
# WKB, area, west, east, south and north.
MeasuredPart = tuple[Any, ...]


def wrapping(grid: Grid) -> osr.CoordinateTransformation | None:
    """What brings longitudes to the grid's side of 180°, if it is in degrees and reaches there."""
    x = grid.to_map(np.array([0, grid.width]), np.array([0, grid.height]))[0]
    if np.abs(x).max() < 179 or not grid.in_degrees:
        return None
    plain, wrapped = osr.SpatialReference(), osr.SpatialReference()
    plain.ImportFromProj4("+proj=longlat +datum=WGS84")
    wrapped.ImportFromProj4(f"+proj=longlat +datum=WGS84 +lon_wrap={x.mean():f}")
    return osr.CoordinateTransformation(plain, wrapped)


def measured_parts(wkb: bytes, wrap: osr.CoordinateTransformation | None) -> list[MeasuredPart]:
    """A geometry's single parts. A point skips OGR, which would take several times as long."""
    if not wrap and wkb[:5] in POINTS and len(wkb) >= POINT.size:
        x, y = POINT.unpack_from(wkb)
        return [] if math.isnan(x) or math.isnan(y) else [(b"", 0, x, x, y, y)]
    return [
        (
            bytes(part.ExportToWkb(ogr.wkbNDR)) if part.GetDimension() else b"",
            part.GetArea() if part.GetDimension() == 2 else 0,
            *part.GetEnvelope(),
        )
        for part in _single_parts(wkb, wrap)
    ]


def _single_parts(wkb: bytes, wrap: osr.CoordinateTransformation | None) -> list[ogr.Geometry]:
    """A geometry's valid polygons, or else its lines, or else its points."""
    geometry = ogr.CreateGeometryFromWkb(wkb)
    if geometry is None or geometry.IsEmpty():
        return []
    geometry.FlattenTo2D()
    parts = []
    for part in _explode(geometry.GetLinearGeometry()):
        # GEOS refuses rings and lines that have too few points.
        if part.GetDimension() == 1 and part.GetPointCount() < 2:
            continue
        if part.GetDimension() == 2:
            part.CloseRings()
            short = [at for at, ring in enumerate(part) if ring.GetPointCount() < 4]
            if 0 in short:
                continue
            for at in reversed(short):
                part.RemoveGeometry(at)
        moved = _wrapped(part, wrap) if wrap else part
        parts += _explode(moved.MakeValid() or moved)
    highest = max((part.GetDimension() for part in parts), default=0)
    return [part for part in parts if part.GetDimension() == highest]


def _wrapped(part: ogr.Geometry, wrap: osr.CoordinateTransformation) -> ogr.Geometry:
    """The part on the grid's side of 180°, unless that would tear it apart."""
    west, east, south, north = part.GetEnvelope()
    if east - west >= 360 or max(-west, east) > 360 or max(-south, north) > 90:
        return part
    moved = part.Clone()
    moved.Transform(wrap)
    width = np.ptp(moved.GetEnvelope()[:2])
    return moved if width < WIDEST_ACROSS_180 or np.isclose(width, east - west) else part


def _explode(geometry: ogr.Geometry) -> list[ogr.Geometry]:
    if geometry.GetGeometryName() in ("POINT", "LINESTRING", "POLYGON", "TRIANGLE"):
        return [] if geometry.IsEmpty() else [geometry]
    members = (geometry.GetGeometryRef(at).Clone() for at in range(geometry.GetGeometryCount()))
    return [part for member in members for part in _explode(member)]
