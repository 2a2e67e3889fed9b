"""`assess` by zones."""

from pathlib import Path

import numpy as np
import pytest

from tests.algorithms.test_assess import draw
from tests.benchmarks.maps import zone_coverage
from tests.class_maps import degree_grid, degree_hectares, named_map, noisy, patchy
from tests.files import box, point, read_vector, utm_grid, write_vector
from tests.qgis_session import run

NAMES = ("crop", "forest", "town", "water")
TRUTH = patchy((100, 600), 4, grain=12)
MAPPED = noisy(TRUTH, 4, 0.15, np.random.default_rng(0)).astype(int)
MAPPED[:20, :100] = -1
GRID = utm_grid(600, 100)


def by_zone(farm, boxes, grid=GRID, reference=None, **options):
    class_map = named_map(farm, MAPPED, NAMES, grid)
    rows = reference or [
        (point(grid, *at), row | {"reference": NAMES[TRUTH[at]]})
        for at, row in draw(farm, class_map, grid)
    ]
    zones = [(box(grid, *place), {"district": name}) for name, place in boxes]
    results = run(
        "assess",
        INPUT=class_map,
        REFERENCE=write_vector(farm.path(".gpkg"), rows, grid.crs),
        ZONES=write_vector(farm.path(".gpkg"), zones, grid.crs),
        AREAS=farm.path(".gpkg"),
        **{"ZONE_FIELD": "district"} | options,
    )
    tables = {}
    for _, row in read_vector(results["AREAS"]):
        tables.setdefault(row["zone"], []).append(row)
    return results, tables


def column(table, name):
    return np.array([row[name] for row in table], float)


@pytest.mark.parametrize("in_degrees", [False, True])
def test_each_zone_adds_up_to_its_mapped_area_and_holds_the_truth(farm, in_degrees):
    grid = degree_grid(100, 600, 0.01) if in_degrees else GRID
    hectares = (degree_hectares(grid) if in_degrees else 0.01) * (MAPPED >= 0)
    boxes = [
        ("west", (0, -50, 100, 250)),
        ("east", (0, 200, 50, 400)),
        ("east", (50, 200, 50, 400)),
    ]
    results, tables = by_zone(farm, [*boxes, ("<all>", (0, 0, 100, 600))], grid)
    for zone, part in (("west", np.s_[:, :200]), ("east", np.s_[:, 200:]), ("<all>", np.s_[:])):
        table, areas = tables[zone], hectares[part].ravel()
        mapped, true = (np.bincount(m[part].ravel().clip(0), areas) for m in (MAPPED, TRUTH))
        assert column(table, "mapped_ha") == pytest.approx(mapped, rel=1e-4)
        assert column(table, "area_ha").sum() == pytest.approx(column(table, "mapped_ha").sum())
        assert ((column(table, "low_ha") < true) & (true < column(table, "high_ha"))).all()
    for name in ("area_ha", "low_ha", "high_ha"):
        assert column(tables["<all>"], name) == pytest.approx(column(tables[None], name), rel=1e-5)
    assert "Part of 'west'" in results["log"]
    assert "<h3>&lt;all&gt;</h3>" in Path(results["REPORT"]).read_text("utf-8")


def test_a_pixel_on_a_border_is_in_one_zone(farm):
    quarters = [(row, col, 60, 400) for row in (-9.5, 50.5) for col in (-99.5, 300.5)]
    _, tables = by_zone(farm, [("", place) for place in quarters], ZONE_FIELD=None)
    whole = column(tables.pop(None), "mapped_ha")
    assert list(tables) == [f"Feature {n}" for n in range(1, 5)]
    assert sum(column(table, "mapped_ha") for table in tables.values()) == pytest.approx(whole)


def test_only_a_zone_that_lacks_classes_is_said_to_even_if_its_parts_overlap(farm):
    twice = [("twice", (30, col, 60, 200)) for col in (200, 250)]
    results, _ = by_zone(farm, [*twice, ("edge", (0, 0, 40, 100))])
    assert "Part of 'edge' in" in results["log"]


def test_a_zone_with_too_few_points_says_so_and_gets_pixel_counts(farm):
    results, tables = by_zone(farm, [("hamlet", (50, 50, 20, 20)), ("abroad", (0, 900, 9, 9))])
    hamlet = tables["hamlet"]
    assert column(hamlet, "area_ha").sum() == pytest.approx(4) and hamlet[0]["low_ha"] is None
    assert hamlet[0]["note"].startswith("Too few points")
    assert hamlet[0]["note"] in Path(results["REPORT"]).read_text("utf-8")
    assert "too few points for an estimate in 'hamlet' of" in results["log"]
    assert tables["abroad"][0]["note"] == "Not on the map."


def test_reference_polygons_give_zones_their_pixel_counts(farm):
    reference = [(box(GRID, 30, 30, 40, 40), {"reference": "crop"})]
    _, tables = by_zone(farm, [("east", (0, 200, 100, 400))], reference=reference)
    assert column(tables["east"], "area_ha").sum() == pytest.approx(400)
    assert np.isnan(column(tables["east"], "low_ha")).all()


def test_points_on_a_rare_class_do_not_stand_for_a_zones_common_one(farm):
    truth = np.zeros((100, 600), int)
    truth[:4, :6], truth[5, :2] = 1, 2
    class_map = named_map(farm, truth, NAMES)
    sample = draw(farm, class_map, GRID, SAMPLE_SIZE=100)
    rows = [(point(GRID, *at), row | {"reference": NAMES[truth[at]]}) for at, row in sample]
    zones = farm.vector([(box(GRID, 0, 0, 12, 12), {})])
    job = {"REFERENCE": farm.vector(rows), "ZONES": zones, "AREAS": farm.path(".gpkg")}
    table = [row for _, row in read_vector(run("assess", INPUT=class_map, **job)["AREAS"])][3:]
    assert column(table, "area_ha") == pytest.approx([1.18, 0.24, 0.02])
    assert "82% of the zone" in table[0]["note"]


def test_intervals_hold_in_simulation(tmp_path):
    given, held, _ = zone_coverage(tmp_path, 4, 0.3, 3, 500, 8)
    assert given > 0.9 and held > 0.95
