"""`change`, and its map in `reference_points` and `assess`."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsProcessingException,
    QgsProcessingModelAlgorithm,
    QgsRasterLayer,
    QgsVectorLayer,
)

from neural_landcover.core.grid import Grid
from tests.algorithms.test_assess import draw
from tests.benchmarks.maps import change_coverage
from tests.class_maps import degree_grid, degree_hectares, named_map, noisy, patch_areas, patchy
from tests.farm import NAMES as FARM_NAMES
from tests.farm import TRUTH, values
from tests.files import point, read_names, read_raster, read_vector, utm_grid
from tests.qgis_session import REPOSITORY, run, run_command

NAMES = ("crop", "forest", "town", "water", "bare", "grass")
BEFORE = patchy((90, 120), 6).astype(int)
AFTER = np.where((BEFORE == 1) & (np.indices(BEFORE.shape)[1] < 50), 0, BEFORE)
AFTER[60:80, 90:110] = 2
GRID = utm_grid(120, 90)


def changed(farm, before, after, **options):
    outputs = {"OUTPUT": farm.path(".tif"), "TABLE": farm.path(".gpkg")}
    results = run("change", BEFORE=before, AFTER=after, **outputs | options)
    rows = (row for _, row in read_vector(results["TABLE"]))
    return results, {(row["from"], row["to"]): row["area_ha"] for row in rows}


def table_of(before, after, hectares=0.01, names=NAMES):
    table, both = Counter(), (before >= 0) & (after >= 0)
    for old, new, area in zip(before[both], after[both], (hectares * both)[both]):
        table[names[old], names[new]] += area
    return pytest.approx(dict(table), rel=1e-6, abs=np.min(hectares) / 1000)


@pytest.mark.parametrize("in_degrees", [False, True])
def test_the_table_is_exact_with_other_codes_for_the_same_names(farm, in_degrees):
    grid = degree_grid(90, 120, 0.01) if in_degrees else GRID
    after = np.where(np.indices(AFTER.shape)[0] < 7, -1, AFTER)
    results, table = changed(
        farm,
        named_map(farm, BEFORE, NAMES, grid),
        named_map(farm, after, [n.upper() for n in NAMES], grid, (9, 700, 1, 2, 4, 3), np.float32),
        BALANCE=farm.path(".gpkg"),
    )
    assert table == table_of(BEFORE, after, degree_hectares(grid) if in_degrees else 0.01)
    names = read_names(results["OUTPUT"])
    assert set(names[(BEFORE == 1) & (after == 0)]) == {"forest → crop"}
    assert set(names[(BEFORE == 3) & (after == 3)]) == {"water (unchanged)"}
    assert ((names == "") == (after < 0)).all() and "are left out" in results["log"]
    [forest] = (row for _, row in read_vector(results["BALANCE"]) if row["name"] == "forest")
    lost = table["forest", "crop"] + table.get(("forest", "town"), 0)
    assert [forest[key] for key in ("gain_ha", "loss_ha", "net_ha")] == pytest.approx(
        [0, lost, -lost]
    )
    assert "both maps&#x27; errors add up" in Path(results["REPORT"]).read_text("utf-8")
    layer = QgsRasterLayer(results["OUTPUT"])
    for each in layer.renderer().classes():
        is_pale = each.color.lightness() > 180 and each.color.saturation() < 60
        assert is_pale == each.label.endswith("(unchanged)")


@pytest.mark.parametrize("swap", [False, True])
def test_a_coarser_map_of_another_extent_is_compared_on_the_finer_grid(farm, swap):
    coarse = patchy((20, 50), 6, 1, 2).astype(int)
    grid = Grid(50, 20, (500_300, 30, 0, 4_999_900, 0, -30), GRID.crs)
    maps = [named_map(farm, BEFORE, NAMES), named_map(farm, coarse, NAMES, grid)]
    shared = [BEFORE[10:70, 30:], coarse.repeat(3, 0).repeat(3, 1)[:, :90]]
    results, table = changed(farm, *maps[:: -1 if swap else 1])
    assert table == table_of(*shared[:: -1 if swap else 1])
    assert read_raster(results["OUTPUT"]).shape == (60, 90)


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", "EPSG:3035"])
def test_a_map_in_another_crs_gives_the_same_change(farm, crs):
    warped = farm.path(".tif")
    gdal.Warp(str(warped), str(named_map(farm, AFTER, NAMES)), dstSRS=crs, width=700, height=600)
    _, table = changed(farm, named_map(farm, BEFORE, NAMES), warped)
    for pair, area in table_of(BEFORE, AFTER).expected.items():
        assert table[pair] == pytest.approx(area, rel=0.02, abs=0.1)


def test_small_change_is_dropped_and_the_earlier_areas_stay(farm):
    before = noisy(BEFORE, 6, 0.02, np.random.default_rng(0)).astype(int)
    after = noisy(AFTER, 6, 0.05, np.random.default_rng(1)).astype(int)
    maps = (named_map(farm, each, NAMES) for each in (before, after))
    results, table = changed(farm, *maps, MIN_AREA=0.2)
    names = read_names(results["OUTPUT"]).astype(str)
    is_change = np.char.find(names, "→") > 0
    assert patch_areas(names)[is_change].min() > 0.199
    assert np.mean(is_change == (BEFORE != AFTER)) > 0.98
    assert np.char.startswith(names, np.array(NAMES)[before]).all()
    assert table["forest", "crop"] == pytest.approx((names == "forest → crop").sum() / 100)


def test_more_transitions_than_a_map_can_hold_are_pooled_in_the_map_alone(farm):
    names = [f"class {n}" for n in range(40)]
    before = patchy((90, 120), 40, grain=3).astype(int)
    after = noisy(before, 40, 0.1, np.random.default_rng(0)).astype(int)
    results, table = changed(farm, named_map(farm, before, names), named_map(farm, after, names))
    assert table == table_of(before, after, names=names) and len(table) > 500
    assert "Other change" in read_names(results["OUTPUT"])
    rows = labelled(draw(farm, results["OUTPUT"], GRID), before, after, names)
    assessed = run("assess", INPUT=results["OUTPUT"], REFERENCE=farm.vector(rows))
    assert len(rows) == 500 and assessed["OVERALL_ACCURACY"] == 1
    assert assessed["CHANGED_HA"] == pytest.approx(results["CHANGED_HA"])


def test_a_map_without_names_goes_by_code_only_where_the_places_agree(farm):
    named = named_map(farm, BEFORE, NAMES)
    results, table = changed(farm, named, farm.raster(np.uint8(AFTER + 1), GRID))
    assert table == table_of(BEFORE, AFTER) and "matched by their codes" in results["log"]
    with pytest.raises(QgsProcessingException, match="do not seem to mean the same"):
        changed(farm, named, farm.raster(np.uint8([2, 1, 3, 4, 5, 6])[AFTER], GRID))


def test_most_of_a_class_may_change_on_a_map_without_names(farm):
    before = np.digitize(np.indices(BEFORE.shape)[1], BEFORE.shape[1] * np.array([0.2, 0.6]))
    after = np.where((before == 0) & (np.indices(BEFORE.shape)[0] % 4 > 0), 1, before)
    _, table = changed(farm, named_map(farm, before, NAMES), farm.raster(np.uint8(after + 1), GRID))
    assert table == table_of(before, after)


def test_maps_with_nothing_in_common_are_refused(farm):
    before = named_map(farm, BEFORE, NAMES)
    with pytest.raises(QgsProcessingException, match="no class name in common"):
        changed(farm, before, named_map(farm, AFTER, "abcdef"))
    for grid in (degree_grid(90, 120, 0.001), Grid(120, 90, (6e5, 10, 0, 5e6, 0, -10), GRID.crs)):
        with pytest.raises(QgsProcessingException, match="No place has a class in both"):
            changed(farm, before, named_map(farm, AFTER, NAMES, grid))


def labelled(sample, before=BEFORE, after=AFTER, names=NAMES):
    return [
        (point(GRID, *at), row | {"before": names[before[at]], "after": names[after[at]].upper()})
        for at, row in sample
    ]


@pytest.fixture
def imperfect(farm):
    rng = np.random.default_rng(0)
    maps = (named_map(farm, noisy(each, 6, 0.06, rng), NAMES) for each in (BEFORE, AFTER))
    return changed(farm, *maps)[0]


def test_points_of_two_dates_correct_the_change_of_imperfect_maps(farm, imperfect):
    rows = labelled(draw(farm, imperfect["OUTPUT"], GRID))
    assert len(np.unique(read_raster(imperfect["OUTPUT"]))) == 36 and len(rows) == 500
    assert list(rows[0][1]) == ["before", "after", "stratum", "weight"]
    job = {"INPUT": imperfect["OUTPUT"], "AREAS": farm.path(".gpkg")}
    results = run("assess", **job, REFERENCE=farm.vector(rows))
    true = (BEFORE != AFTER).sum() / 100
    assert results["CHANGED_LOW_HA"] < true < results["CHANGED_HIGH_HA"] < imperfect["CHANGED_HA"]
    assert "of this map's classes" in results["log"] and "No point lies" not in results["log"]
    areas = {row["name"]: row for _, row in read_vector(results["AREAS"])}["forest → crop"]
    assert areas["low_ha"] < ((BEFORE == 1) & (AFTER == 0)).sum() / 100 < areas["high_ha"]

    renamed = [(wkt, {"a": row.pop("before"), "b": row.pop("after"), **row}) for wkt, row in rows]
    again = run("assess", **job, REFERENCE=farm.vector(renamed), CLASS_FIELD="a", AFTER_FIELD="b")
    assert again["CHANGED_HA"] == results["CHANGED_HA"]


def test_labels_that_would_mislead_are_refused(farm, imperfect):
    rows = labelled(draw(farm, imperfect["OUTPUT"], GRID))
    lazy = [(w, r | {"after": None} if r["after"].lower() == r["before"] else r) for w, r in rows]
    coded = [(wkt, row | {"after": "2"}) for wkt, row in rows]
    for points, refusal in ((lazy, "one date only"), (coded, "by a code")):
        with pytest.raises(QgsProcessingException, match=refusal):
            run("assess", INPUT=imperfect["OUTPUT"], REFERENCE=farm.vector(points))


@pytest.mark.parametrize("fields", [["reference"], ["before", "after"]])
def test_the_form_offers_the_classes_and_hides_the_design(farm, imperfect, fields):
    source = imperfect["OUTPUT"] if len(fields) == 2 else named_map(farm, BEFORE, NAMES)
    layer = QgsVectorLayer(
        run("reference_points", INPUT=source, OUTPUT=farm.path(".gpkg"))["OUTPUT"]
    )
    widgets = {field.name(): field.editorWidgetSetup() for field in layer.fields()}
    assert widgets["stratum"].type() == widgets["weight"].type() == "Hidden"
    for name in fields:
        offered = [pair for entry in widgets[name].config()["map"] for pair in entry.items()]
        assert widgets[name].type() == "ValueMap" and set(offered) == set(zip(NAMES, NAMES))


def test_the_example_model_goes_from_two_dates_to_published_change(farm):
    cleared, later = np.s_[20:36, 30:55], values(seed=1)
    later[(slice(None), *cleared)], truth = values()[:, 20:36, :25], TRUTH.copy()
    truth[cleared] = 0
    model = REPOSITORY / "examples/two_dates_to_change.model3"
    loaded = QgsProcessingModelAlgorithm()
    assert loaded.fromFile(str(model)) and loaded.validate() == (True, [])
    job = {"image_before": farm.image, "image_after": farm.raster(later), "class_field": "class"}
    job |= {"training_before": farm.labels, "training_after": farm.labels}
    ends = {"change:map": ".tif", "change:table": ".csv", "sample:points": ".gpkg"}
    ends |= {"assess:areas": ".gpkg", "assess:report": ".html"}
    paths = {name: farm.path(end) for name, end in ends.items()}
    run_command(model, **job, **paths)
    assert not paths["assess:areas"].exists()

    rows = []
    for wkt, row in read_vector(paths["sample:points"]):
        at = tuple(map(int, GRID.to_pixels(*map(float, wkt[7:-1].split()))))[::-1]
        rows.append((wkt, row | {"before": FARM_NAMES[TRUTH[at]], "after": FARM_NAMES[truth[at]]}))
    run_command(model, **job, **paths, reference=farm.vector(rows))
    areas = {row["name"]: row for _, row in read_vector(paths["assess:areas"])}["forest → crop"]
    assert 3 < areas["low_ha"] < 4 < areas["high_ha"] < 5.5


def test_intervals_hold_in_simulation(tmp_path):
    total, worst_class, worst_net = change_coverage(tmp_path, 4, 0.1, 0.1, 0, 15)
    assert min(total, worst_class, worst_net) > 0.85


def test_a_small_class_that_is_mapped_right_keeps_its_unchanged_area(farm):
    truth = np.zeros(BEFORE.shape, int)
    truth[:2], truth[2:5], truth[5:6] = 1, 2, 3
    later = np.where(np.indices(truth.shape)[0] > len(truth) - 9, 4, truth)
    made = changed(farm, *(named_map(farm, each, NAMES) for each in (truth, later)))[0]["OUTPUT"]
    points = run("reference_points", INPUT=made, OUTPUT=farm.path(".gpkg"))["OUTPUT"]
    job = {"INPUT": made, "REFERENCE": points, "CLASS_FIELD": "stratum"}
    results = run("assess", **job, AREAS=farm.path(".gpkg"))
    for _, row in read_vector(results["AREAS"]):
        assert row["area_ha"] == pytest.approx(row["mapped_ha"])
    assert "compared with itself" in results["log"]


def test_points_of_one_date_are_refused_on_a_change_map(farm, imperfect):
    with pytest.raises(QgsProcessingException, match="its class before and after"):
        run("assess", INPUT=imperfect["OUTPUT"], REFERENCE=farm.labels, CLASS_FIELD="class")
