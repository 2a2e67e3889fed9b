"""`prepare_imagery` on Sentinel-2 and Landsat, in each form in which they are downloaded."""

import math
import re
import shutil
import tarfile

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsRasterLayer
from qgis.PyQt.QtGui import QColor
from scipy import ndimage

from tests.downloads import (
    LANDSAT_BANDS,
    SENTINEL_BANDS,
    Ground,
    cogs,
    landsat,
    safe,
    tarred,
    zipped,
)
from tests.files import point, read_raster, write_raster, write_vector
from tests.preparing import prepare, refusal
from tests.qgis_session import run

GROUND, BRIGHT = Ground(), Ground(brightness=0.3)


def assert_shows(result, ground=GROUND, bands=SENTINEL_BANDS, pixel=10, within=6e-5):
    day = re.sub(r"(\d{4})(\d\d)", r"\1-\2-", ground.day)
    assert result.names == [f"{band} {day}" for band in bands]
    assert result.grid.matches(ground.grid(pixel))
    np.testing.assert_allclose(result.values, ground.expected(bands, pixel), atol=within)


def only(root, *codes):
    for file in root.glob("B*.tif"):
        if file.stem not in codes:
            file.unlink()
    return root


@pytest.mark.parametrize("level", ["1C", "2A"])
@pytest.mark.parametrize("baseline", ["02.14", "04.00"])
def test_safe_products_agree_across_baselines_as_folders_and_zips(tmp_path, level, baseline):
    root = safe(tmp_path / "in", GROUND, level, baseline)
    archive, before = zipped(root, tmp_path / "zip"), set(tmp_path.rglob("*"))
    for source in (root, [archive], [root / f"MTD_MSIL{level}.xml"]):
        result = prepare(tmp_path, source)
        assert_shows(result)
    assert "2023-08-18 is 4.2% cloud" in result.log
    assert {file.stem for file in set(tmp_path.rglob("*")) - before} == {"prepared"}


def test_a_reprocessed_product_of_an_old_date_has_the_offset_whatever_its_name(tmp_path):
    old = GROUND.on("20180629")
    renamed = safe(tmp_path, old, baseline="05.00").rename(tmp_path / "my download")
    assert_shows(prepare(tmp_path, renamed), old)


COG_FORMS = {
    "applied": (GROUND, {}),
    "named by asset": (GROUND, {"by_asset": True}),
    "applied, though the item denies it": (GROUND, {"claim": False}),
    "not applied": (GROUND, {"offset": 1000, "claim": False}),
    "applied, on bright ground": (BRIGHT, {}),
    "before the offset, on bright ground": (BRIGHT, {"claim": False, "baseline": "03.01"}),
    "applied, with no item": (GROUND, {"claim": "no item"}),
    "old, with no item": (BRIGHT.on("20190818"), {"claim": "no item"}),
    "collection 1": (
        GROUND,
        {"offset": 1000, "claim": None, "name": "S2A_T33TWL_20230818T100808_L2A"},
    ),
    "named as by ESA": (
        GROUND,
        {"offset": 1000, "claim": "no item", "name": "S2A_MSIL2A_20230818T100031_R122_T33TWL_x"},
    ),
}


@pytest.mark.parametrize("form", COG_FORMS)
def test_the_offset_of_cogs_is_taken_off_once(tmp_path, form):
    ground, options = COG_FORMS[form]
    assert_shows(prepare(tmp_path, cogs(tmp_path / "in", ground, **options)), ground)


def test_cogs_are_known_by_their_item_or_by_their_own_names(tmp_path):
    root = cogs(tmp_path)
    name, root = root.name, root.rename(tmp_path / "august")
    assert_shows(prepare(tmp_path, root))
    (root / f"{name}.json").unlink()
    for file in list(root.iterdir()):
        file.rename(root / f"{name}_{file.name}")
    assert_shows(prepare(tmp_path, root))


def test_an_offset_that_nothing_settles_is_refused(tmp_path):
    assert "STAC item" in refusal(tmp_path, cogs(tmp_path / "in", BRIGHT, claim="no item"))


@pytest.mark.parametrize("level", [1, 2])
@pytest.mark.parametrize("craft", ["LT04", "LT05", "LE07", "LC08", "LC09"])
def test_landsat_as_folders_and_tars(tmp_path, craft, level):
    root = landsat(tmp_path / "in", GROUND, craft, level)
    within = 2e-3 if level == 1 and craft[1] != "C" else 1e-4  # 8-bit counts
    for source in (root, [tarred(root, tmp_path / "tar", ".tar" if level == 2 else ".tar.gz")]):
        assert_shows(prepare(tmp_path, source), GROUND, LANDSAT_BANDS, 30, within)


def test_landsat_needs_its_metadata_only_at_level_1(tmp_path):
    roots = [landsat(tmp_path / str(level), level=level) for level in (1, 2)]
    for root in roots:
        next(root.glob("*MTL.txt")).unlink()
    assert "_MTL.txt into its folder" in refusal(tmp_path, roots[0])
    assert_shows(prepare(tmp_path, roots[1]), GROUND, LANDSAT_BANDS, 30, 1e-4)


def test_landsat_sensors_line_up_by_band_in_order_of_date_also_in_one_folder(tmp_path):
    grounds = {"LT05": GROUND.on("19990101"), "LC08": GROUND.on("20200101", brightness=0.1)}
    grounds["LE07"] = GROUND.on("20210101", brightness=0.2, cloud=np.s_[:1, :])
    for craft, ground in grounds.items():
        shutil.copytree(landsat(tmp_path, ground, craft), tmp_path / "flat", dirs_exist_ok=True)
    result = prepare(tmp_path, tmp_path / "flat")
    assert result.names[2::6] == ["red 1999-01-01", "red 2020-01-01", "red 2021-01-01"]
    expected = [ground.expected(LANDSAT_BANDS, 30) for ground in grounds.values()]
    np.testing.assert_allclose(result.values, np.concatenate(expected), atol=1e-4)


def test_chosen_bands_bring_their_metadata_and_mask(tmp_path):
    root = landsat(tmp_path, level=1)
    result = prepare(tmp_path, sorted(root.glob("*_B[45].TIF")))
    assert_shows(result, GROUND, ["red", "nir"], 30, 1e-4)
    result = prepare(tmp_path, sorted(safe(tmp_path).rglob("*_B1[12]_20m.jp2")))
    assert_shows(result, GROUND, ["swir1", "swir2"], 20)


def test_products_are_found_among_other_downloads_and_each_counts_once(tmp_path):
    folder, later = tmp_path / "Téléchargements {1}", GROUND.on("20230828", brightness=0.02)
    root = safe(folder / "a" / "b")
    zipped(root, folder)
    next(root.rglob("*B12_20m.jp2")).unlink()  # unpacked only in part
    safe(folder, level="1C")
    cogs(folder / "more", later)
    write_raster(folder / "dem.tif", np.ones((5, 5), np.float32))
    for name in ("holiday.zip", "notes.json", f"._{root.stem}.zip"):
        (folder / name).write_text("nothing")
    for _ in range(2):  # the second time over its own result
        result = prepare(folder / "more" / "S2A_33TWL_20230828_0_L2A", folder)
    expected = [ground.expected(SENTINEL_BANDS, 10) for ground in (GROUND, later)]
    np.testing.assert_allclose(result.values, np.concatenate(expected), atol=6e-5)
    assert result.log.count("Found") == result.log.count("is the same scene") == 2
    assert "dem.tif" in result.log and "holiday.zip" in result.log


@pytest.mark.parametrize("victim", ["B04.tif", "B01.tif", "SCL.tif"])
def test_a_file_of_a_product_is_never_overwritten(tmp_path, victim):
    root = cogs(tmp_path)
    before = (root / victim).read_bytes()
    with pytest.raises(QgsProcessingException, match="would overwrite"):
        run("prepare_imagery", FOLDER=root, OUTPUT=root / victim)
    assert (root / victim).read_bytes() == before


@pytest.mark.parametrize("kind", ["zip", "renamed zip", "tar", "tar at a member", "tar.gz", "part"])
def test_a_truncated_archive_is_refused_beside_what_was_found(tmp_path, kind):
    folder = tmp_path / "in"
    good = landsat(folder, GROUND.on("20200101"))
    if "tar" in kind:
        archive = tarred(landsat(tmp_path), folder, ".tar.gz" if "gz" in kind else ".tar")
    else:
        archive = zipped(cogs(tmp_path), folder)
    length = archive.stat().st_size // 2
    if "member" in kind:
        with tarfile.open(archive) as members:
            length = members.getmembers()[-2].offset
    archive.write_bytes(archive.read_bytes()[:length])
    names = {"renamed zip": "download.zip", "part": f"{archive.name}.part"}
    archive = archive.rename(folder / names.get(kind, archive.name))
    message = refusal(tmp_path, folder)
    assert "truncated" in message and archive.name in message and good.name in message


@pytest.mark.parametrize("victim", ["*B08_10m.jp2", "MTD_MSIL2A.xml", "*SCL_20m.jp2"])
def test_a_truncated_file_is_refused(tmp_path, victim):
    file = next(safe(tmp_path / "in").rglob(victim))
    file.write_bytes(file.read_bytes()[:-60])
    assert file.name in refusal(tmp_path, tmp_path / "in")


def test_products_whose_bands_disagree_are_refused(tmp_path):
    whole, other = cogs(tmp_path / "a"), cogs(tmp_path / "a", GROUND.on("20230828"))
    only(other, "B03", "B04")
    message = refusal(tmp_path, tmp_path / "a")
    assert "disagree" in message and whole.name in message and "reflectance; green, red;" in message
    write_raster(whole / "B08.tif", GROUND.counts("nir", 10, 0))
    assert "do not cover the same ground" in refusal(tmp_path, whole)


def test_surface_and_top_of_atmosphere_reflectance_share_no_median(tmp_path):
    landsat(tmp_path / "in", level=1)
    landsat(tmp_path / "in", GROUND.on("20230828"))
    assert "Download one level" in refusal(tmp_path, tmp_path / "in", COMPOSITE=1)
    assert "their values differ" in prepare(tmp_path, tmp_path / "in").log


def test_other_input_that_cannot_be_used_is_refused(tmp_path):
    root, plain = cogs(tmp_path / "in"), write_raster(tmp_path / "dem.tif", np.ones((5, 5)))
    assert "Nothing is given" in refusal(tmp_path, [])
    for absent in ("absent.zip", "absent.tif"):
        assert "does not exist" in refusal(tmp_path, [tmp_path / absent])
    assert "some are plain" in refusal(tmp_path, [root / "B04.tif", plain])
    assert root.name in refusal(tmp_path, root, START_DATE="2024-01-01")
    assert "No product lies" in refusal(tmp_path, root, EXTENT="-70,-69,4,5 [EPSG:4326]")
    assert "the limit is" in refusal(tmp_path, root, PIXEL_SIZE=0.0001)
    assert "No pixel is clear" in refusal(tmp_path, root, CLOUD_BUFFER=1000)
    assert "not a GeoTIFF" in refusal(tmp_path, root, OUTPUT=tmp_path / "prepared.png")
    (tmp_path / "empty").mkdir()
    (tmp_path / "empty" / "order.txt").touch()
    assert "order.txt" in refusal(tmp_path, tmp_path / "empty")
    outer = zipped(zipped(root, tmp_path / "bulk").parent, tmp_path / "outer")
    assert "Unpack it once" in refusal(tmp_path, [outer])
    cogs(tmp_path / "in", GROUND.on(GROUND.day, tile="18TWL"))
    assert "too far apart" in refusal(tmp_path, tmp_path / "in")
    shutil.copy(root / "B03.tif", root / "red.tif")
    assert "several are its red band" in refusal(tmp_path, root)
    write_raster((root / "red.tif").replace(root / "B04.tif"), GROUND.reflectance("red", 10))
    assert "holds fractions" in refusal(tmp_path, root)


def test_the_buffer_is_round_and_spares_the_edge_of_the_swath(tmp_path):
    root, flags = only(cogs(tmp_path), "B04"), np.full((36, 36), 4, np.uint8)
    flags[20, 20], flags[:, :2] = 3, 0
    write_raster(root / "SCL.tif", flags, GROUND.grid(20), 0)
    fine = flags.repeat(2, 0).repeat(2, 1)
    expected = (ndimage.distance_transform_edt(fine != 3, 10) <= 60) | (fine == 0)
    assert (np.isnan(prepare(tmp_path, root, CLOUD_BUFFER=None).values[0]) == expected).all()
    # The shadow is outside this extent, and its buffer is not.
    part = prepare(tmp_path, root, CLOUD_BUFFER=60, EXTENT="500420,500700,5099280,5100000")
    assert (np.isnan(part.values[0]) == expected[:, 44:]).all() and expected[:, 44:].any()


@pytest.mark.parametrize(
    ("composite", "periods"),
    [
        (1, {"red": [0, 1, 2, 3]}),
        (2, {"red 2019-11": [0], "red 2019-12": [1, 2], "red 2020-02": [3]}),
        (3, {"red 2019-SON": [0], "red 2020-DJF": [1, 2, 3]}),
    ],
)
def test_medians_are_of_the_clear_dates(tmp_path, monkeypatch, composite, periods):
    monkeypatch.setattr("neural_landcover.core.products.unpacking.SCRATCH_BYTES", 1)
    days = {"20191130": 0.0, "20191201": 0.04, "20191220": 0.01, "20200229": 0.002}
    grounds = [
        GROUND.on(day, brightness=more, cloud=np.s_[at : at + 4, :6])
        for at, (day, more) in enumerate(days.items())
    ]
    for ground in [*grounds, GROUND.on("20191129"), GROUND.on("20200301")]:
        only(cogs(tmp_path / "in", ground), "B04")
    dates = {"START_DATE": "2019-11-30", "END_DATE": "2020-02-29"}
    result = prepare(tmp_path, tmp_path / "in", COMPOSITE=composite, **dates)
    reds = np.ma.masked_invalid([ground.expected(["red"], 10)[0] for ground in grounds])
    expected = [np.ma.median(reds[own], axis=0).filled(np.nan) for own in periods.values()]
    assert result.names == list(periods) and result.log.count("16.7% cloud") == 4
    np.testing.assert_allclose(result.values, expected, atol=1e-4)


def test_larger_pixels_are_means_and_cloud_if_any_part_is(tmp_path):
    result = prepare(tmp_path, cogs(tmp_path), PIXEL_SIZE=120)
    expected = GROUND.expected(SENTINEL_BANDS, 60).reshape(10, 6, 2, 6, 2).mean(axis=(2, 4))
    np.testing.assert_allclose(result.values, expected, atol=1e-4)


def test_an_extent_in_any_crs_cuts_on_the_products_own_grid(tmp_path):
    root = only(cogs(tmp_path), "B04")
    whole = prepare(tmp_path, root, EXTENT="-180,180,-90,90 [EPSG:4326]")
    assert_shows(whole, bands=["red"])
    part = prepare(tmp_path, root, EXTENT="500005,500200,5099800,5200000 [EPSG:32633]")
    assert part.grid.transform == (500_000, 10, 0, 5_100_000, 0, -10)
    np.testing.assert_array_equal(part.values, whole.values[:, :20, 2:22])


def test_tiles_of_one_date_fill_each_others_cloud(tmp_path):
    east = GROUND.on(GROUND.day, corner=(500_340.0, 5_100_000.0), tile="33TXL", cloud=())
    for ground in (GROUND, east):
        only(cogs(tmp_path / "in", ground), "B04")
    expected = np.hstack([GROUND.expected(["red"], 10)[0], east.reflectance("red", 10)[:, 36:]])
    expected[12:24, 36:54] = east.reflectance("red", 10)[12:24, :18]
    np.testing.assert_allclose(prepare(tmp_path, tmp_path / "in").values, [expected], atol=6e-5)


def test_the_clearest_date_opens_in_natural_colour(tmp_path):
    landsat(tmp_path / "in", GROUND.on("20230101", cloud=np.s_[:9, :]))
    landsat(tmp_path / "in")
    path = prepare(tmp_path, tmp_path / "in").path
    layer = QgsRasterLayer(str(path))
    block = layer.renderer().block(1, layer.extent(), 24, 24)
    colour = QColor(block.color(12, 3))
    assert 255 > colour.green() > colour.red() > colour.blue() > 60
    assert layer.renderer().usesBands() == [9, 8, 7]
    tags = [band["colorInterpretation"] for band in gdal.Info(str(path), format="json")["bands"]]
    assert tags[6:9] == ["Blue", "Green", "Red"]


def landsat_reference(root, level):
    """Red reflectance and its flags, by the product's own XML."""
    stem = f"{root}/{re.search('LC0.*T1', root)[0]}"
    file = gdal.VSIFOpenL(f"{stem}_MTL.xml", "rb")
    text = gdal.VSIFReadL(1, 10**6, file).decode()
    gdal.VSIFCloseL(file)
    keys = ("REFLECTANCE_MULT_BAND_4", "REFLECTANCE_ADD_BAND_4", "SUN_ELEVATION")
    scale, offset, sun = (float(re.search(f"<{key}>(.*?)<", text)[1]) for key in keys)
    counts = read_raster(f"{stem}_{'SR_' * (level == 2)}B4.TIF")
    red = (counts * scale + offset) / (1 if level == 2 else math.sin(math.radians(sun)))
    return red, (counts == 0) | (read_raster(f"{stem}_QA_PIXEL.TIF") % 32 > 0)


def real_reference(source):
    if source.name.startswith("LC08"):
        return landsat_reference(str(source), 2)
    if source.name.startswith("LC09"):
        return landsat_reference(f"/vsitar/{source}", 1)
    if source.is_dir():
        counts = read_raster(source / "B04.tif")
        flagged = np.isin(read_raster(source / "SCL.tif"), (0, 1, 3, 8, 9, 10))
        return counts / 1e4, flagged | (counts == 0)
    [member] = [f for f in gdal.ReadDirRecursive(f"/vsizip/{source}") if f.endswith("_B04.jp2")]
    counts = read_raster(f"/vsizip/{source}/{member}")
    return counts / 1e4, counts == 0


@pytest.mark.parametrize("name", ["LC08*", "LC09*.tar", "S2A_33TWL*", "S2A_MSIL1C*.zip"])
def test_real_products_agree_with_their_metadata_and_then_classify(tmp_path, data, name):
    [source] = (data / "products").glob(name)
    result = prepare(tmp_path, source if source.is_dir() else [source], CLOUD_BUFFER=None)
    expected, flagged = real_reference(source)
    red = result.values[2]
    np.testing.assert_allclose(red, np.where(flagged, np.nan, expected), atol=6e-5)

    complete = np.isfinite(result.values).all(axis=0)
    bright = red > np.median(red[complete])
    places = np.random.default_rng(0).permutation(np.argwhere(complete))[:200].tolist()
    rows = [(point(result.grid, *at), {"code": 1 + int(bright[tuple(at)])}) for at in places]
    labels = write_vector(tmp_path / "labels.gpkg", rows, result.grid.crs)
    job = {"TRAINING": labels, "CLASS_FIELD": "code", "CONTEXT": 1, "REPORT": None}
    run("classify", INPUT=result.path, **job, OUTPUT=tmp_path / "map.tif")
    mapped = read_raster(tmp_path / "map.tif")
    assert np.mean(mapped[complete] == 1 + bright[complete]) > 0.9
    assert not mapped[np.isnan(result.values).all(axis=0)].any()
