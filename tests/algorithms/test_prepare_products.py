"""`prepare_imagery` on Sentinel-2 and Landsat, in each form in which they are downloaded."""

import shutil
import tarfile

import numpy as np
import pytest
from qgis.core import QgsProcessingException

from tests.downloads import (
    BRIGHT,
    GROUND,
    LANDSAT_BANDS,
    SENTINEL_BANDS,
    cogs,
    landsat,
    only,
    safe,
    tarred,
    zipped,
)
from tests.files import write_raster
from tests.preparing import assert_shows, prepare, refusal
from tests.qgis_session import run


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


def test_landsat_files_may_be_named_as_a_catalogues_assets(tmp_path):
    root, assets = landsat(tmp_path), ("blue", "green", "red", "nir08", "swir16", "swir22")
    for number, asset in enumerate(assets, 2):
        next(root.glob(f"*_B{number}.TIF")).rename(root / f"{asset}.tif")
    assert_shows(prepare(tmp_path, root), GROUND, LANDSAT_BANDS, 30, 1e-4)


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
