"""The files that GDAL and QGIS keep beside a file, and which of them are that file's own."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from osgeo import gdal

from ..errors import UserError, gdal_failures

APPENDED = (".aux.xml", ".aux", ".ovr", ".ovr.aux.xml", ".msk", ".vat.dbf", "-wal", "-shm")
PARTS = {
    ".shp": (".dbf", ".shx", ".prj", ".cpg", ".qix", ".sbn", ".sbx"),
    ".tab": (".dat", ".map", ".id", ".ind"),
    ".gml": (".xsd", ".gfs"),
    ".csv": (".csvt",),
}
RASTERS = (".tif", ".tiff", ".img", ".dat", ".bsq", ".png", ".jp2", ".vrt", ".nc")
VECTORS = (".gpkg", ".shp", ".geojson", ".fgb", ".gml", ".kml", ".tab", ".sqlite")


def parts_of(file: Path) -> list[Path]:
    """The other files that hold its data."""
    return [file.with_suffix(end) for end in PARTS.get(file.suffix.lower(), ())]


def stale_with(file: Path) -> list[Path]:
    """What describes a file, and would wrongly be applied to its successor."""
    style = file.with_suffix(".qml")
    styled = file.suffix.lower() in RASTERS + VECTORS and not is_anothers_style(style, file)
    appended = (Path(f"{file}{end}") for end in APPENDED)
    return [*appended, *parts_of(file), *_pyramids(file), *[style] * styled]


def _pyramids(file: Path) -> list[Path]:
    """Its overviews in Erdas Imagine's form, which name the file that they belong to."""
    pyramids = file.with_suffix(".aux")
    with suppress(UserError), gdal_failures("It is no raster."):
        if pyramids.is_file() and (dataset := gdal.Open(str(pyramids))):
            return [pyramids] * (dataset.GetMetadataItem("HFA_DEPENDENT_FILE", "HFA") == file.name)
    return []


@contextmanager
def keeping_metadata(file: Path) -> Iterator[None]:
    """A context in which to close a replaced raster. GDAL may then save that one's statistics and
    class names over its successor's.
    """
    sidecar = Path(f"{file}.aux.xml")
    before = sidecar.read_bytes() if sidecar.is_file() else None
    yield
    if before is None:
        sidecar.unlink(missing_ok=True)
    elif not sidecar.is_file() or sidecar.read_bytes() != before:
        sidecar.write_bytes(before)


def is_anothers_style(style: Path, file: Path) -> bool:
    """Whether a style could be a namesake's: site.tif and site.gpkg share site.qml."""
    if not style.is_file():
        return False
    kinds = RASTERS if b"<rasterrenderer" in style.read_bytes() else VECTORS
    return any(file.with_suffix(end).exists() for end in kinds if end != file.suffix.lower())
