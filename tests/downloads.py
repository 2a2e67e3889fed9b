"""Writes small products in the layouts in which Sentinel-2 and Landsat are downloaded."""

import json
import math
import tarfile
import zipfile
from dataclasses import dataclass, replace

import numpy as np
from osgeo import gdal, gdal_array

from neural_landcover.core.grid import Grid
from tests.files import wkt_of, write_raster

# Code, pixel size, name here, and name at Earth Search.
MSI = [
    ("B01", 60, None, "coastal"),
    ("B02", 10, "blue", "blue"),
    ("B03", 10, "green", "green"),
    ("B04", 10, "red", "red"),
    ("B05", 20, "rededge1", "rededge1"),
    ("B06", 20, "rededge2", "rededge2"),
    ("B07", 20, "rededge3", "rededge3"),
    ("B08", 10, "nir", "nir"),
    ("B8A", 20, "nir_narrow", "nir08"),
    ("B09", 60, None, "nir09"),
    ("B11", 20, "swir1", "swir16"),
    ("B12", 20, "swir2", "swir22"),
]
SENTINEL_BANDS = [name for _, _, name, _ in MSI if name]
LANDSAT_BANDS = ["blue", "green", "red", "nir", "swir1", "swir2"]
TYPICAL = dict(zip(SENTINEL_BANDS, (0.03, 0.06, 0.04, 0.1, 0.2, 0.25, 0.3, 0.32, 0.17, 0.08)))
SIDE = 720  # metres
CLOUD = (slice(2, 4), slice(6, 9))  # in cells of 60 m


@dataclass(frozen=True)
class Ground:
    """A square of land, whose reflectance is the same within each cell of 60 m."""

    day: str = "20230818"
    brightness: float = 0.0
    cloud: tuple = CLOUD
    corner: tuple = (499_980.0, 5_100_000.0)
    tile: str = "33TWL"

    def on(self, day, **changes):
        return replace(self, day=day, **changes)

    def grid(self, pixel):
        west, north = self.corner
        steps = (west, float(pixel), 0.0, north, 0.0, -float(pixel))
        return Grid(SIDE // pixel, SIDE // pixel, steps, wkt_of(32600 + int(self.tile[:2])))

    def reflectance(self, band, pixel):
        cells = np.arange(144).reshape(12, 12) * 1e-4 + TYPICAL.get(band, 0.5) + self.brightness
        return np.kron(cells, np.ones((60 // pixel,) * 2))

    def cloudy(self, pixel):
        cells = np.zeros((12, 12), bool)
        if self.cloud:
            cells[self.cloud] = True
        return np.kron(cells, np.ones((60 // pixel,) * 2, bool))

    def expected(self, bands, pixel):
        stack = np.array([self.reflectance(band, pixel) for band in bands])
        return np.where(self.cloudy(pixel), np.nan, stack)

    def counts(self, band, pixel, offset):
        return np.rint(self.reflectance(band, pixel) * 10_000 + offset).astype(np.uint16)

    def scl(self, pixel):
        return np.where(self.cloudy(pixel), 9, 4).astype(np.uint8)


def write_jp2(path, values, grid, *options):
    path.parent.mkdir(parents=True, exist_ok=True)
    lossless = ["REVERSIBLE=YES", "QUALITY=100", "YCC=NO", *options]
    source = grid.place(gdal_array.OpenArray(values))
    gdal.GetDriverByName("JP2OpenJPEG").CreateCopy(str(path), source, options=lossless)


def product_xml(name, level, baseline):
    offset, unit = ("BOA", "BOA_") if level == "2A" else ("RADIO", "")
    offsets = "".join(
        f'<{offset}_ADD_OFFSET band_id="{band}">-1000</{offset}_ADD_OFFSET>'
        for band in range(13 * (baseline >= "04.00"))
    )
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<n1:Level-{level}_User_Product xmlns:n1="psd">'
        f"<PRODUCT_URI>{name}.SAFE</PRODUCT_URI>"
        f"<PROCESSING_BASELINE>{baseline}</PROCESSING_BASELINE>"
        '<AOT_QUANTIFICATION_VALUE unit="none">1000.0</AOT_QUANTIFICATION_VALUE>'
        f'<{unit}QUANTIFICATION_VALUE unit="none">10000</{unit}QUANTIFICATION_VALUE>'
        f"<Offsets>{offsets}</Offsets></n1:Level-{level}_User_Product>"
    )


def safe(folder, ground=Ground(), level="2A", baseline="05.09"):
    stamp, tile = f"{ground.day}T100031", f"T{ground.tile}"
    name = f"S2A_MSIL{level}_{stamp}_N{baseline.replace('.', '')}_R122_{tile}_{ground.day}T143300"
    root = folder / f"{name}.SAFE"
    granule = root / "GRANULE" / f"L{level}_{tile}_A042590_{ground.day}T100808"
    offset = 1000 * (baseline >= "04.00")

    def write(code, pixel, values):
        below = f"R{pixel}m/{tile}_{stamp}_{code}_{pixel}m" if level == "2A" else None
        file = granule / "IMG_DATA" / f"{below or f'{tile}_{stamp}_{code}'}.jp2"
        write_jp2(file, values, ground.grid(pixel))

    for code, own, band, _ in MSI:
        write(code, own, ground.counts(band, own, offset))
        if level == "2A" and code in ("B02", "B04", "B11"):
            write(code, 60, ground.counts("a coarser copy", 60, offset))
    write("TCI", 10, np.ones((3, 72, 72), np.uint8))
    masks = granule / "QI_DATA"
    write_jp2(masks / "MSK_DETFOO_B04.jp2", np.ones((72, 72), np.uint8), ground.grid(10))
    if level == "2A":
        write("SCL", 20, ground.scl(20))
        write("SCL", 60, np.full((12, 12), 4, np.uint8))
    if baseline >= "04.00":
        flags = np.zeros((3, 12, 12), np.uint8)
        flags[2, 8:] = 1  # snow
        if level == "1C":
            flags[0, :3], flags[1, 3:] = np.split(ground.cloudy(60), [3])
        write_jp2(masks / "MSK_CLASSI_B00.jp2", flags, ground.grid(60))
    else:
        (masks / "MSK_CLOUDS_B00.gml").write_text(_outlines(ground))
    (root / f"MTD_MSIL{level}.xml").write_text(product_xml(name, level, baseline))
    return root


def _outlines(ground):
    rows, cols = ground.cloud
    ring = [(cols.start, rows.start), (cols.stop, rows.start), (cols.stop, rows.stop)]
    ring += [(cols.start, rows.stop), ring[0]]
    points = " ".join("{:.0f} {:.0f}".format(*ground.grid(60).to_map(*each)) for each in ring)
    return (
        '<eop:Mask xmlns:eop="eop" xmlns:gml="gml"><eop:maskMembers>\n'
        '<eop:MaskFeature gml:id="OPAQUE.0"><eop:extentOf>\n<gml:Polygon gml:id="OPAQUE.0.P" '
        'srsName="urn:ogc:def:crs:EPSG:8.7:32633"><gml:exterior><gml:LinearRing>\n'
        f'<gml:posList srsDimension="2">{points}</gml:posList></gml:LinearRing></gml:exterior>'
        "</gml:Polygon></eop:extentOf></eop:MaskFeature></eop:maskMembers></eop:Mask>"
    )


def cogs(folder, ground=Ground(), offset=0, claim=True, by_asset=False, baseline="05.09", name=""):
    """Earth Search's form. `claim` is the item's `boa_offset_applied`, or "no item"."""
    name = name or f"S2A_{ground.tile}_{ground.day}_0_L2A"
    root = folder / name
    root.mkdir(parents=True)
    for code, pixel, band, asset in MSI:
        values = ground.counts(band, pixel, offset)
        write_raster(root / f"{asset if by_asset else code}.tif", values, ground.grid(pixel), 0)
    write_raster(root / ("scl.tif" if by_asset else "SCL.tif"), ground.scl(20), ground.grid(20), 0)
    if claim != "no item":
        properties = {"s2:processing_baseline": baseline}
        properties |= {} if claim is None else {"earthsearch:boa_offset_applied": claim}
        assets = {"red": {"raster:bands": [{"scale": 0.0001, "offset": -0.1}]}}
        item = {"type": "Feature", "id": name, "properties": properties, "assets": assets}
        (root / f"{name}.json").write_text(json.dumps(item))
    return root


def landsat(folder, ground=Ground(), craft="LC08", level=2):
    name = f"{craft}_L{'2SP' if level == 2 else '1TP'}_189028_{ground.day}_20240101_02_T1"
    root, grid = folder / name, ground.grid(30)
    root.mkdir(parents=True)
    numbers = (2, 3, 4, 5, 6, 7, 1) if craft[1] == "C" else (1, 2, 3, 4, 5, 7, 6)
    sun, lines = (
        40.0,
        {"LEVEL2_SURFACE_REFLECTANCE_PARAMETERS": [], "LEVEL1_RADIOMETRIC_RESCALING": []},
    )
    for number, band in zip(numbers, [*LANDSAT_BANDS, "coastal or thermal"]):
        own = (2e-5, -0.1) if craft[1] == "C" else (0.0011 + number * 1e-4, -0.004)
        for group, (scale, offset) in zip(lines.values(), ((2.75e-5, -0.2), own)):
            group += [f"REFLECTANCE_MULT_BAND_{number} = {scale:.4E}"]
            group += [f"REFLECTANCE_ADD_BAND_{number} = {offset:.6f}"]
        value = ground.reflectance(band, 30)
        if level == 2:
            counts = np.rint((value + 0.2) / 2.75e-5).astype(np.uint16)
        else:
            counts = np.rint((value * math.sin(math.radians(sun)) - own[1]) / own[0])
            counts = counts.astype(np.uint16 if craft[1] == "C" else np.uint8)
        write_raster(root / f"{name}_{'SR_' * (level == 2)}B{number}.TIF", counts, grid)
    flags = np.where(ground.cloudy(30), 22280, 21824).astype(np.uint16)
    write_raster(root / f"{name}_QA_PIXEL.TIF", flags, grid)
    groups = [("IMAGE_ATTRIBUTES", [f"SUN_ELEVATION = {sun}"]), *list(lines.items())[2 - level :]]
    text = (line for g, own in groups for line in (f"GROUP = {g}", *own, f"END_GROUP = {g}"))
    (root / f"{name}_MTL.txt").write_text("\n".join([*text, "END"]))
    return root


def zipped(root, folder):
    folder.mkdir(exist_ok=True)
    path = folder / f"{root.name.removesuffix('.SAFE')}.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(root.rglob("*")):
            archive.write(file, file.relative_to(root.parent))
    return path


def tarred(root, folder, ending=".tar"):
    folder.mkdir(exist_ok=True)
    path = folder / f"{root.name}{ending}"
    with tarfile.open(path, "w" if ending == ".tar" else "w:gz") as archive:
        for file in sorted(root.iterdir()):
            archive.add(file, f"./{file.name}")
    return path


def only(root, *codes):
    for file in root.glob("B*.tif"):
        if file.stem not in codes:
            file.unlink()
    return root


GROUND, BRIGHT = Ground(), Ground(brightness=0.3)
