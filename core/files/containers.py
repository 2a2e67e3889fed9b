"""What a vector file or GeoPackage holds, as GDAL reads it."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from osgeo import gdal

from ..errors import UserError, gdal_failures

# The output formats that can hold several layers.
CONTAINERS = (".gpkg", ".sqlite", ".xlsx", ".ods", ".kml", ".gml")
# QGIS keeps a layer's default style here, and it goes with that layer.
STYLE_TABLE = "layer_styles"


def layers_in(file: Path) -> list[str]:
    """The names of a file's vector layers and tables, among them QGIS's table of projects."""
    dataset = _open(file, "@LIST_ALL_TABLES=YES")
    indices = range(dataset.GetLayerCount() if dataset else 0)
    # GDAL 3.3 cannot tell SQLite's own tables from the user's, so there all are listed.
    is_private = getattr(dataset, "IsLayerPrivate", lambda at: False)
    names = (dataset.GetLayer(at).GetName() for at in indices if not is_private(at))
    return [name for name in names if name != STYLE_TABLE]


def layer_at(file: Path, index: int) -> str:
    """The name of the layer that QGIS's `layerid` stands for."""
    dataset = _open(file)
    return dataset.GetLayer(index).GetName() if dataset and index < dataset.GetLayerCount() else ""


def rasters_in(file: Path) -> list[str]:
    """The names of a GeoPackage's rasters."""
    dataset = _open(file)
    if not dataset or dataset.GetDriver().ShortName != "GPKG":
        return []
    rows = dataset.ExecuteSQL(
        "SELECT table_name FROM gpkg_contents WHERE data_type IN ('tiles', '2d-gridded-coverage')"
    )
    names = [row.GetField(0) for row in rows]
    dataset.ReleaseResultSet(rows)
    return names


def check_stored(file: Path, count: int) -> None:
    """Refuse a staged file unless all its `count` records were stored.

    GDAL's vector drivers say nothing when the disk fills, and a header's count is no proof.
    """
    for part in file.parent.iterdir():
        with part.open("ab", buffering=0) as stream:  # one that was cut short cannot grow
            size = stream.tell()
            stream.write(b"\0")
            stream.truncate(size)
    problem, advice = f"'{file.name}' cannot be written.", "Check that the disk has room."
    with gdal_failures(problem, advice):
        dataset = gdal.OpenEx(str(file), gdal.OF_VECTOR)
        layers = map(dataset.GetLayer, range(dataset.GetLayerCount())) if dataset else ()
        found = sum(1 for layer in layers for _ in layer)
    if not dataset or found != count:
        raise UserError(
            f"{problem} Only {found:,} of its {count:,} rows were stored. If some have no "
            f"geometry, choose a GeoPackage, which keeps them. {advice}"
        )


def _open(file: Path, *options: str) -> gdal.Dataset:
    """The file's dataset, or None if it is empty or damaged, and so has no layer to lose."""
    flags = gdal.OF_VECTOR | gdal.OF_RASTER
    try:
        with gdal_failures(f"'{file}' is in use.", "Close it in the other program, and run again."):
            return gdal.OpenEx(str(file), flags, open_options=list(options))
    except UserError as error:
        if "database is locked" in str(error):
            raise
    # A failure that only concerns one of its layers leaves the others to be listed.
    with suppress(RuntimeError):
        return gdal.OpenEx(str(file), flags, open_options=list(options))
