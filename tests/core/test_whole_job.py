"""The tutorial's steps through `core` alone, so that the oldest libraries run each of them too."""

import json
from datetime import date

import numpy as np
import pytest
from osgeo import ogr

from neural_landcover.core import report
from neural_landcover.core.assessment import ClassMap, assess, draw_sample
from neural_landcover.core.labelling import View, class_colours, draw_preview
from neural_landcover.core.mapping import map_scene
from neural_landcover.core.maps import draw_squares, generalise, map_change
from neural_landcover.core.methods import METHODS
from neural_landcover.core.products import Composite, DateRange, Stack, find_products, write_stack
from neural_landcover.core.progress import SILENT
from neural_landcover.core.scene import Scene
from neural_landcover.core.synthetic import SampleScene, write_downloads
from neural_landcover.core.tiling import Workers
from neural_landcover.core.training import check_labels, compare, suggest_labels, train
from tests.files import box, labels_of, point, read_raster

SIDE, WORKERS, FOREST = 256, Workers(2), 2


class Job:
    """Two years of cloudy downloads, prepared and mapped."""

    def __init__(self, folder):
        self.folder, self.sample = folder, SampleScene.of(SIDE, SIDE, seed=1)
        self.grid, downloads = self.sample.grid, folder / "downloads.zip"
        truths = {2023: folder / "truth.tif", 2026: folder / "later-truth.tif"}
        self.sample.write(folder / "clear.tif", truth=truths[2023], later_truth=truths[2026])
        write_downloads(downloads, self.grid, self.sample.landscape, WORKERS, SILENT)
        self.truth, self.scenes, self.mapped = {}, {}, {}
        for year, truth in truths.items():
            found = find_products([str(downloads)], DateRange(date(year, 1, 1), date(year, 12, 31)))
            write_stack(Stack.plan(found.products, Composite.MEDIAN), folder / f"{year}.tif")
            self.truth[year] = read_raster(truth)
            self.scenes[year] = Scene.open(folder / f"{year}.tif")
        self.training = train(self.scenes[2023], self.sample.labels())
        for year, scene in self.scenes.items():
            self.mapped[year] = map_scene(self.training.model, scene, self.path(year))

    def path(self, year):
        return self.folder / f"map-{year}.tif"

    def class_map(self, year):
        return ClassMap.survey(self.path(year), {}, WORKERS, SILENT)

    def pixels(self, x, y):
        cols, rows = self.grid.to_pixels(x, y)
        return rows.astype(int), cols.astype(int)


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    return Job(tmp_path_factory.mktemp("job"))


@pytest.mark.parametrize("year", [2023, 2026])
def test_cloudy_downloads_become_a_right_map(job, year):
    codes = read_raster(job.path(year))
    assert np.mean(codes > 0) > 0.9 and np.mean((codes == job.truth[year])[codes > 0]) > 0.9
    assert "Forest" in report.prediction_report(job.training.model, job.mapped[year], "scene")


def test_the_report_and_the_metrics_give_one_accuracy(job):
    metrics = json.loads(report.metrics_json(job.training, job.mapped[2023]))
    page = report.classification_report(job.training, job.mapped[2023])
    assert f"{metrics['overall_accuracy']:.1%}" in page


def test_the_preview_is_the_map(job):
    model, view = job.training.model, View.of(job.grid, job.grid, lambda x, y: (x, y))
    colours = class_colours(model.legend.colours)
    *_, last = draw_preview(model, job.scenes[2023], view, colours, None, WORKERS, SILENT)
    forest = colours.table[model.legend.codes.index(FOREST)]
    assert ((last.picture == forest) == (read_raster(job.path(2023)) == FOREST)).all()


def test_labels_are_checked_and_more_are_suggested(job):
    check = check_labels(job.training.study, SILENT)
    assert np.mean([verdict.suspect for verdict in check.verdicts.values()]) < 0.2
    assert "Wetland" in report.label_report(check)
    assert len(suggest_labels(job.scenes[2023], 7, job.training.model, job.sample.labels())) == 7


def test_two_methods_are_compared(job):
    entries = compare(job.training.study, [job.training.method, METHODS["lda"]()], SILENT)
    page = report.comparison_report(entries)
    assert len(entries) == 2 and all(each.training.method.title in page for each in entries)


def test_polygons_of_a_generalised_map_cover_its_pixels(job, tmp_path):
    result = generalise(job.class_map(2023), tmp_path / "final.tif", 0.2, keep=["Water"])
    areas = [ogr.CreateGeometryFromWkb(wkb).Area() for *_, wkb in result.polygons(SILENT)]
    assert sum(areas) == pytest.approx(100 * np.count_nonzero(read_raster(tmp_path / "final.tif")))


def test_labels_from_a_map_have_its_classes(job):
    class_map = job.class_map(2023)
    squares = draw_squares(class_map, 100)
    middles = job.pixels(*squares.rings()[:, :4].mean(axis=1).T)
    codes = np.array(class_map.legend.codes)[squares.classes]
    assert len(codes) > 50 and (read_raster(job.path(2023))[middles] == codes).all()


def test_a_sample_gives_the_true_area_of_forest_in_all_and_by_zone(job):
    class_map = job.class_map(2023)
    sample = draw_sample(class_map, 600, 30, seed=0)
    rows, cols = job.pixels(sample.x, sample.y)
    places = (point(job.grid, row, col) for row, col in zip(rows.tolist(), cols.tolist()))
    reference = labels_of(zip(places, job.truth[2023][rows, cols].tolist()))
    zones = labels_of([(box(job.grid, 0, 0, SIDE // 2, SIDE), "north")])
    found = assess(class_map, reference, zones=zones)
    forest = (job.truth[2023] == FOREST) & (read_raster(job.path(2023)) > 0)
    at = class_map.legend.codes.index(FOREST)
    assert found.hectares[at, 0] == pytest.approx(forest.sum() / 100, rel=0.1)
    assert found.zones[0].hectares[at, 0] == pytest.approx(forest[: SIDE // 2].sum() / 100, rel=0.1)
    assert "north" in report.assessment_report(found)


def test_change_is_where_the_two_maps_differ(job, tmp_path):
    change = map_change(job.class_map(2023), job.class_map(2026), tmp_path / "change.tif")
    before, after = read_raster(job.path(2023)), read_raster(job.path(2026))
    differing = (before != after) & (before > 0) & (after > 0)
    assert change.changed_hectares == pytest.approx(differing.sum() / 100, rel=0.01)
    assert "Forest" in report.change_report(change)
