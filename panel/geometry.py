"""Geometries between core's WKB and the CRS of the image, the canvas and the layers."""

from __future__ import annotations

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem as Crs
from qgis.core import (
    QgsCoordinateTransform,
    QgsCsException,
    QgsGeometry,
    QgsPointXY,
    QgsProject,
)

from ..core.errors import UserError
from ..core.grid import Grid


def from_wkb(wkb: bytes) -> QgsGeometry:
    """The geometry of some WKB."""
    geometry = QgsGeometry()
    geometry.fromWkb(wkb)
    return geometry


def footprint(grid: Grid) -> QgsGeometry:
    """The polygon that a grid covers."""
    corners = ((0, 0), (grid.width, 0), (grid.width, grid.height), (0, grid.height))
    return QgsGeometry.fromPolygonXY([[QgsPointXY(*grid.to_map(*np.array(c))) for c in corners]])


def transform_between(source: Crs, target: Crs) -> QgsCoordinateTransform:
    """The transform that the canvas uses too. It does nothing where a CRS is missing."""
    return QgsCoordinateTransform(source, target, QgsProject.instance())


def reprojected(geometry: QgsGeometry, source: Crs, target: Crs) -> QgsGeometry:
    """A copy of a geometry in another CRS."""
    moved = QgsGeometry(geometry)
    try:
        moved.transform(transform_between(source, target))
    except QgsCsException:
        raise UserError(f"That place is outside the area of {target.description()}.") from None
    return moved


def polygons_of(geometry: QgsGeometry) -> list[QgsGeometry]:
    """The single polygons in a geometry of any kind."""
    return [part for part in geometry.asGeometryCollection() if part.area() > 0]
