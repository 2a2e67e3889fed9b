"""The report's command repeats the run, or the report says why it cannot."""

import html
import re
import subprocess
from pathlib import Path

import pytest
from osgeo import gdal
from qgis.core import (
    QgsFeatureRequest,
    QgsProcessingFeatureSourceDefinition,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QUrl

from neural_landcover.algorithms.shared.provenance import command_line
from tests import farm as tidy
from tests.algorithms.test_overwrites import counts, table
from tests.files import write_vector
from tests.qgis_session import run

CANNOT = "cannot repeat the run"


def test_a_csv_layer_a_filtered_table_and_an_output_table(farm):
    text, site = farm.folder / "plots & more.csv", farm.folder / "a&b.gpkg"
    text.write_text("wkt;class\n" + "".join(f"{wkt};{row['class']}\n" for wkt, row in tidy.rows()))
    options = "type=csv&delimiter=;&wktField=wkt&crs=EPSG:32633"
    address = f"{bytes(QUrl.fromLocalFile(str(text)).toEncoded()).decode()}?{options}"
    for name, rows in (("other", tidy.rows()), ("checks", tidy.rows()[::4])):
        write_vector(site, rows, tidy.GRID.crs, name)
    metrics = farm.path(".json")
    job = farm.job(
        TRAINING=QgsVectorLayer(address, "plots", "delimitedtext"),
        VALIDATION=f"{site}|layername=checks|subset=\"class\" <> 'water'",
        MATRIX=table(matrix := farm.path(".gpkg"), "matrix"),
        METRICS=metrics,
        METHOD=1,
    )
    report = Path(run("train", **job)["REPORT"]).read_text(encoding="utf-8")
    scored = re.search(r'"scored_pixels": 72', metrics.read_text())[0]
    metrics.unlink()
    matrix.unlink()
    line = html.unescape(re.search("<pre>(.*)</pre>", report)[1])
    subprocess.run(line, shell=True, check=True, capture_output=True)
    assert scored in metrics.read_text() and counts(matrix) == {"matrix": 3}
    assert CANNOT not in report


def test_what_exists_only_in_the_project_is_named(farm, clean):
    def report(**job):
        return Path(run("train", **farm.job(METHOD=1, **job))["REPORT"]).read_text(encoding="utf-8")

    scratch = QgsVectorLayer(str(farm.labels)).materialize(QgsFeatureRequest())
    assert re.search(f"{CANNOT}.*TRAINING is a temporary or virtual", report(TRAINING=scratch))
    some = QgsProcessingFeatureSourceDefinition(str(farm.labels), False, 11)
    assert re.search(f"{CANNOT}.*TRAINING was narrowed", report(TRAINING=some))
    passing = farm.predict(clean["MODEL"], OUTPUT="TEMPORARY_OUTPUT")["OUTPUT"]
    assert re.search(f"{CANNOT}.*DEM is a temporary file", report(DEM=passing))


def test_a_raster_in_a_geopackage(farm):
    gdal.Translate(
        stored := str(farm.path(".gpkg")),
        str(farm.image),
        bandList=[4],
        creationOptions=["RASTER_TABLE=nir"],
    )
    job = farm.job(INPUT=QgsRasterLayer(f"GPKG:{stored}:nir"), METHOD=1)
    report = Path(run("train", **job)["REPORT"]).read_text(encoding="utf-8")
    line = html.unescape(re.search("<pre>(.*)</pre>", report)[1])
    failed = subprocess.run(line, shell=True, capture_output=True).returncode != 0
    assert failed == (CANNOT in report)


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        ("SEED=7", "SEED=7"),
        (r"A=C:\a.gpkg|layername=b", r'"A=C:\a.gpkg|layername=b"'),
        ("A=R&D^<1>.tif", '"A=R&D^<1>.tif"'),
        ('A=a|subset="b" < 3', '"A=a|subset=""b"" < 3"'),
        ("A=C:\\my maps\\", '"A=C:\\my maps\\\\"'),
        ("A=my %PATH% b", '"A=my "^%PATH^%" b"'),
    ],
)
def test_quoting_for_the_windows_command_prompt(word, quoted):
    assert command_line(["qgis_process", word], windows=True) == f"qgis_process {quoted}"
