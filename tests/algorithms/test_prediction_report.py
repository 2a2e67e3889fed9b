"""`predict`'s report, and what all reports share."""

import base64
import json
import re
from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsApplication

from tests.farm import GRID, values
from tests.files import read_raster
from tests.qgis_session import run


def reported(farm, model, image, **options):
    job = {"INPUT": farm.raster(image), "MODEL": model, "OUTPUT": farm.path(".tif")}
    results = run("predict", **job, REPORT=farm.path(".html"), **options)
    return results, Path(results["REPORT"]).read_text("utf-8")


@pytest.mark.parametrize(("side", "unfamiliar"), [(8, 0), (25, 0), (25, 1)])
def test_it_marks_the_cloud_whether_or_not_that_is_mapped(farm, clean, side, unfamiliar):
    image, cloud = values(), np.zeros(GRID.whole.shape, bool)
    cloud[20 : 20 + side, 2 : 2 + side] = True
    image[:, cloud] = 9000
    results, page = reported(farm, clean["MODEL"], image, UNFAMILIAR=unfamiliar)
    picture = farm.path(".png")
    picture.write_bytes(base64.b64decode(re.findall(r'png;base64,([^"]+)', page)[-1]))
    red, green, _ = read_raster(picture)
    assert (red != green)[cloud].all() and (red != green)[~cloud].mean() < 0.01
    assert read_raster(results["OUTPUT"])[cloud].any() == (side == 8 or unfamiliar == 1)


def test_it_sets_the_shares_beside_the_training_scenes_where_the_model_has_them(farm, clean):
    image = values()
    image[..., 30:60] = image[..., :30]
    _, page = reported(farm, clean["MODEL"], image)
    assert re.search(r"crop</bdi>(?:(?!</tr>).)*<td>6[67]\.\d%</td><td>33%</td>", page)
    assert "is 0% of this map, and was 33%" in page

    older = json.loads(Path(clean["MODEL"]).read_text("utf-8"))
    del older["scene_shares"]
    (path := farm.path(".json")).write_text(json.dumps(older))
    assert "does not record the training scene" in reported(farm, path, image)[1]


def test_the_picture_shows_three_bands_that_come_from_separate_files(farm):
    first, *others = (farm.raster(band) for band in values())
    page = farm.classify(INPUT=first, EXTRA_RASTERS=others, METHOD=1).report
    assert "; ".join(path.stem for path in others[::-1]) in page


def test_each_report_has_its_own_name():
    algorithms = QgsApplication.processingRegistry().providerById("neural_landcover").algorithms()
    reports = [each.outputDefinition("REPORT") for each in algorithms]
    names = [report.description() for report in reports if report]
    assert len(set(names)) == len(names) >= 7
