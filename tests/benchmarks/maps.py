"""`generalise`, `change` and zones: how often their intervals hold, and their time and memory.

python -m tests.benchmarks.maps [change] [zones] [memory]
"""

import struct
import sys
import tempfile
from pathlib import Path

import numpy as np
from osgeo import gdal, ogr

from neural_landcover.core.assessment import (
    ClassMap,
    Transitions,
    assess,
    draw_sample,
    transition_name,
)
from neural_landcover.core.labels import LabelRecord, Labels
from neural_landcover.core.maps import map_change
from neural_landcover.core.progress import SILENT
from neural_landcover.core.tiling import Workers
from tests.benchmarks.scenes import print_table
from tests.benchmarks.speed import TENFOLD_SIZE, measure
from tests.class_maps import naming, noisy, patchy
from tests.files import box, utm_grid, write_raster, write_vector
from tests.qgis_session import command

SIDE = 300
GRID = utm_grid(SIDE, SIDE)


def surveyed(path, indices=None):
    if indices is not None:
        names = {at + 1: f"class {at}" for at in range(indices.max() + 1)}
        write_raster(path, np.uint8(indices + 1), edit=naming(names))
    return ClassMap.survey(path, {}, Workers(1), SILENT)


def imperfect(truth, classes, error, seed):
    """Half of the errors are specks, and half are whole patches."""
    blots = patchy(truth.shape, round(2 / error), seed, 4) == 0
    wrong = np.where(blots, patchy(truth.shape, classes, seed + 1), truth)
    return noisy(wrong, classes, error / 2, np.random.default_rng(seed))


def labelled_sample(class_map, size, seed, *truths):
    sample = draw_sample(class_map, size, 50, seed)
    cols, rows = (each.astype(int) for each in GRID.to_pixels(sample.x, sample.y))
    answers = [[f"class {at}" for at in truth[rows, cols]] for truth in (truths * 2)[:2]]
    columns = (sample.x, sample.y, *answers, sample.strata.tolist(), sample.weights.tolist())
    records = [
        LabelRecord(at, struct.pack("<BIdd", 1, 1, x, y), *values)
        for at, (x, y, *values) in enumerate(zip(*columns))
    ]
    return Labels("points", "class", records, "")


def holds(estimates, truth):
    _, _, low, high = np.transpose(estimates)
    return (low - 1e-9 <= truth) & (truth <= high + 1e-9)


def change_coverage(folder, classes, error, share, min_hectares, runs):
    """How often the intervals hold: of the total, of the worst change, and of the worst net."""
    before = patchy(GRID.whole.shape, classes, 0, 10)
    is_changed = patchy(GRID.whole.shape, round(1 / share), 1, 5) == 0
    after = np.where(is_changed, patchy(GRID.whole.shape, 3, 2, 20), before)
    maps = (
        surveyed(folder / f"{at}.tif", imperfect(each, classes, error, 10 * at))
        for at, each in enumerate((before, after), 1)
    )
    map_change(*maps, folder / "change.tif", min_hectares)
    class_map = surveyed(folder / "change.tif")
    table = np.bincount(before.ravel() * classes + after.ravel(), None, classes**2) / 100
    table = table.reshape(classes, classes)
    true = {transition_name(f"class {a}", f"class {b}"): v for (a, b), v in np.ndenumerate(table)}
    totals, nets, rows = [], [], {}
    for seed in range(runs):
        points = labelled_sample(class_map, 500, seed, before, after)
        found = assess(class_map, Transitions.of(class_map.legend).labelled(points))
        totals.append(holds(found.change.total, table.sum() - table.trace()))
        net = [found.change.balance[f"class {at}"][2] for at in range(classes)]
        nets.append(holds(net, table.sum(axis=0) - table.sum(axis=1)))
        for name, estimate in zip(found.counts.legend.names, found.hectares):
            rows.setdefault(name, []).append(holds(estimate, true[name]))
    worst = min(np.mean(rows[name]) for name in class_map.legend.names)
    return np.mean(totals), worst, np.mean(nets, axis=0).min()


def zone_coverage(folder, classes, error, across, size, runs):
    """The share of zones that get intervals, and how often those hold: in all, and at worst."""
    truth = patchy(GRID.whole.shape, classes, 0, 15)
    class_map = surveyed(folder / "map.tif", imperfect(truth, classes, error, 5))
    windows = GRID.whole.split(SIDE // across, SIDE // across)
    shapes = (ogr.CreateGeometryFromWkt(box(GRID, w.row, w.col, *w.shape)) for w in windows)
    records = [LabelRecord(at, bytes(shape.ExportToWkb())) for at, shape in enumerate(shapes)]
    true = [np.bincount(truth[w.slices_in(GRID.whole)].ravel(), None, classes) for w in windows]
    given, held = np.zeros(len(windows)), np.zeros((len(windows), classes))
    for seed in range(runs):
        points = labelled_sample(class_map, size, seed, truth)
        zones = assess(class_map, points, zones=Labels("zones", "", records, "")).zones
        given += [not zone.caveat for zone in zones]
        held += [holds(zone.hectares, own / 100) for zone, own in zip(zones, true)]
    often = given >= runs / 2
    worst = (held[often] / given[often, None]).min()
    return given.mean() / runs, held.sum() / given.sum() / classes, worst


def change(folder):
    cases = [(4, 0.04, 0.05, 0), (6, 0.2, 0.1, 0), (6, 0.1, 0.02, 0.3), (8, 0.1, 0.2, 0.3)]
    headings = ("Classes", "Error", "Redrawn", "MIN_AREA", "Total", "Worst class", "Worst net")
    rows = ((*case, *change_coverage(folder, *case, 300)) for case in cases)
    print_table(headings, ([f"{value:.3g}" for value in row] for row in rows))


def zones(folder):
    cases = [(4, 0.05, 2, 500), (4, 0.3, 4, 500), (6, 0.15, 5, 500), (10, 0.2, 3, 1000)]
    headings = ("Classes", "Error", "Zones across", "Points", "Given", "Held", "Worst")
    rows = ((*case, *zone_coverage(folder, *case, 200)) for case in cases)
    print_table(headings, ([f"{value:.4g}" for value in row] for row in rows))


def large_map(path, grid, tile):
    options = ["TILED=YES", "COMPRESS=DEFLATE", "ZLEVEL=1"]
    dataset = gdal.GetDriverByName("GTiff").Create(
        str(path), grid.width, grid.height, 1, 1, options
    )
    for window in grid.whole.split(*tile.shape):
        part = tile[: window.height, : window.width] + 1
        grid.place(dataset).GetRasterBand(1).WriteArray(part, window.col, window.row)
        dataset.FlushCache()
    return path


def memory(folder):
    """Maps of 356 million pixels and six classes, full of specks."""
    grid, rng, truth = (
        utm_grid(*TENFOLD_SIZE),
        np.random.default_rng(0),
        patchy((1280, 1280), 6, 0, 15),
    )
    later = np.where(patchy(truth.shape, 10, 1, 15) == 0, 0, truth)
    first, second = (
        large_map(folder / f"{at}.tif", grid, noisy(each, 6, 0.055, rng))
        for at, each in enumerate((truth, later))
    )
    rows = [(box(grid, w.row, w.col, *w.shape), {}) for w in grid.whole.split(3000, 3000)]
    districts = write_vector(folder / "zones.gpkg", rows, grid.crs)
    out, points = folder / "out.tif", folder / "points.gpkg"
    other_crs = folder / "other.vrt"
    gdal.Translate(str(other_crs), str(second), outputSRS="EPSG:25833")
    sieve = {"INPUT": first, "MIN_AREA": 0.5, "OUTPUT": out}
    jobs = {
        "`generalise`": command("generalise", **sieve),
        "`generalise`, with polygons": command("generalise", **sieve, POLYGONS=folder / "p.gpkg"),
        "`change`, across CRSs": command("change", BEFORE=first, AFTER=other_crs, OUTPUT=out),
        "`change`, with `MIN_AREA`": command(
            "change", BEFORE=first, AFTER=second, MIN_AREA=0.5, OUTPUT=out
        ),
        "`reference_points` on its map": command(
            "reference_points", INPUT=out, SAMPLE_SIZE=2000, OUTPUT=points
        ),
        "`assess`, with 45 zones": command(
            "assess", INPUT=out, REFERENCE=points, CLASS_FIELD="stratum", ZONES=districts
        ),
    }
    print_table(
        ("356 million pixels, through `qgis_process`", "Seconds", "Peak MB in all"),
        ((title, *(f"{each:.0f}" for each in measure(words))) for title, words in jobs.items()),
    )


if __name__ == "__main__":
    parts = {"change": change, "zones": zones, "memory": memory}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
