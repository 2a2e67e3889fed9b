"""Whatever goes wrong, earlier outputs stay byte for byte as they were."""

import os
import resource
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsProcessingFeedback, QgsRasterLayer

from tests import farm as tidy
from tests.qgis_session import command, run


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def earlier(farm):
    """A job whose outputs exist already, their folder, and what is in it."""
    folder = farm.folder / "out"
    folder.mkdir()
    names = {
        "OUTPUT": "map.tif",
        "REPORT": "report.html",
        "MODEL": "model.json",
        "MATRIX": "matrix.csv",
    }
    job = farm.job(METHOD=1, **{key: folder / name for key, name in names.items()})
    run("classify", **job)
    return job | {"SEED": 1, "PROBABILITIES": folder / "odds.tif"}, folder, contents(folder)


def large_image(farm, side=1500):
    values = np.tile(tidy.values(noise=600), (side // tidy.HEIGHT, side // tidy.WIDTH))
    return farm.raster(values, options=["TILED=YES"])


def assert_fails_cleanly(process, message, folder, before):
    said = "".join(process.communicate())
    assert process.returncode != 0 and message in said and "Traceback" not in said, said
    assert contents(folder) == before


def start(job, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command("classify", **job), **pipes, **options)


def test_a_truncated_raster(farm, earlier):
    job, folder, before = earlier
    image = farm.path(".tif")
    gdal.Translate(str(image), str(large_image(farm)), creationOptions=["TILED=YES"])
    os.truncate(image, image.stat().st_size * 9 // 10)
    assert_fails_cleanly(start(job | {"INPUT": image}), "truncated", folder, before)


@contextmanager
def room_for(size):
    """The system refuses to let any file grow past `size` bytes."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("room", [0, 2000, 20_000, 40_000])
def test_a_full_disk_at_any_stage(farm, earlier, room):
    job, folder, before = earlier
    job |= {"INPUT": farm.raster(np.tile(tidy.values(noise=600), (2, 2)))}
    with (
        pytest.raises(QgsProcessingException, match="cannot be written") as failure,
        room_for(room),
    ):
        run("classify", **job)
    assert contents(folder) == before and "Traceback" not in str(failure.value)


@pytest.mark.parametrize("suffix", [".tif", ".dat", ".png"])
def test_a_map_is_refused_or_whole_however_few_bytes_are_lacking(farm, clean, suffix):
    outcomes = set()
    for room in range(0, 7000, 97):
        path = farm.path(suffix)
        try:
            with room_for(room):
                outcome = farm.predict(clean["MODEL"], OUTPUT=path)
        except QgsProcessingException as failure:
            assert "cannot be written" in str(failure) and not path.exists()
        else:
            assert (outcome.names == clean.names).all()
        outcomes.add(path.exists())
    assert outcomes == {False, True}


def test_a_full_disk_exits_non_zero(farm, earlier):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (3_000_000,) * 2)

    job, folder, before = earlier
    process = start(job | {"INPUT": large_image(farm)}, preexec_fn=limit)
    assert_fails_cleanly(process, "cannot be written", folder, before)


@pytest.mark.parametrize("percent", [5, 50, 95])
def test_a_cancel_at_any_stage(farm, earlier, percent):
    job, folder, before = earlier
    feedback = QgsProcessingFeedback()
    feedback.progressChanged.connect(lambda done: done >= percent and feedback.cancel())
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("classify", feedback, **job | {"INPUT": large_image(farm)})
    assert contents(folder) == before


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL], ids=["cancel", "kill -9"])
def test_a_signal_while_mapping(farm, earlier, sent):
    job, folder, before = earlier
    process = start(job | {"INPUT": large_image(farm, 3000)})
    while process.poll() is None and not any(folder.glob("**/odds.tif")):
        time.sleep(0.01)
    process.send_signal(sent)
    if sent == signal.SIGINT:
        assert_fails_cleanly(process, "Cancelled", folder, before)
    else:
        process.communicate()
        files = {name: content for name, content in contents(folder).items() if content}
        assert process.returncode == -sent and files == before


@pytest.mark.parametrize("folder", ["/proc", "/no/such/folder"])
def test_a_folder_that_cannot_be_written_to(earlier, folder):
    job, others, before = earlier
    with pytest.raises(QgsProcessingException, match="cannot be written"):
        run("classify", **job | {"REPORT": f"{folder}/report.html"})
    assert contents(others) == before


def test_an_output_that_is_an_input_or_another_output_is_refused(farm, clean):
    vrt, outer, link = farm.path(".vrt"), farm.path(".vrt"), farm.path(".tif")
    gdal.BuildVRT(str(vrt), [str(farm.image)])
    link.symlink_to(farm.image)
    outer.write_text(vrt.read_text().replace(farm.image.name, vrt.name))
    table = f"ogr:dbname='{farm.labels}' table=\"Labels\" (geom)"
    before, other = contents(farm.folder), farm.path(".tif")
    jobs = [
        ("classify", farm.job(OUTPUT=link)),
        ("classify", farm.job(INPUT=vrt, OUTPUT=farm.image)),
        ("classify", farm.job(OUTPUT=other, CONFIDENCE=other)),
        ("classify", farm.job(INPUT=outer, OUTPUT=farm.image)),
        ("check_training", farm.job(OUTPUT=farm.labels.with_suffix(""))),
        ("classify", farm.job(MATRIX=farm.labels)),
        ("train", farm.job(MODEL=other.with_suffix(".json"), METRICS=other.with_suffix(".json"))),
        ("check_training", farm.job(OUTPUT=farm.labels)),
        ("check_training", farm.job(OUTPUT=table)),
        ("predict", {"INPUT": farm.image, "MODEL": clean["MODEL"], "OUTPUT": farm.image}),
        (
            "assess",
            {
                "INPUT": clean["OUTPUT"],
                "REFERENCE": farm.labels,
                "CLASS_FIELD": "class",
                "AREAS": farm.labels,
            },
        ),
    ]
    for algorithm, parameters in jobs:
        with pytest.raises(QgsProcessingException, match="would overwrite"):
            run(algorithm, **parameters)
    assert contents(farm.folder) == before


def test_overwriting_a_map_takes_its_statistics_overviews_and_style(farm):
    path = farm.classify()["OUTPUT"]
    dataset = gdal.Open(path)
    dataset.GetRasterBand(1).ComputeStatistics(False)
    dataset.BuildOverviews("NEAREST", [2])
    del dataset
    assert Path(f"{path}.ovr").exists()
    farm.classify(TRAINING=farm.vector(tidy.rows((7, 8, 9))), OUTPUT=path)
    info = gdal.Info(path)
    assert "Overviews" not in info and "STATISTICS" not in info and "forest" not in info
    layer = QgsRasterLayer(path)
    assert [each.value for each in layer.renderer().classes()] == [7, 8, 9]


def test_a_map_named_like_its_labels_can_be_remade_and_spares_their_own_style(farm):
    path, style = farm.labels.with_suffix(".tif"), farm.labels.with_suffix(".qml")
    for labels in (farm.labels, farm.vector(tidy.rows(("a", "b", "new")))):
        farm.classify(TRAINING=labels, OUTPUT=path, METHOD=1)
    assert 'label="new"' in style.read_text()
    style.write_text("<qgis><renderer-v2/></qgis>")
    farm.classify(OUTPUT=path, METHOD=1)
    assert style.read_text() == "<qgis><renderer-v2/></qgis>"


def test_overwriting_takes_a_shapefiles_index_and_a_style_that_is_not_replaced(farm, clean):
    stale = [farm.folder / "points.qix", farm.folder / "odds.qml"]
    for path in stale:
        path.write_text("stale")
    run("reference_points", INPUT=clean["OUTPUT"], OUTPUT=farm.folder / "points.shp")
    farm.predict(clean["MODEL"], PROBABILITIES=farm.folder / "odds.tif")
    assert not any(path.exists() for path in stale)


@pytest.mark.parametrize(
    "output", [{"MATRIX": "m.shp"}, {"CONFIDENCE": "c.png"}, {"OUTPUT": "m.png"}]
)
def test_a_format_that_cannot_hold_an_output_is_refused_before_training(farm, output):
    feedback, labels = QgsProcessingFeedback(), farm.vector(tidy.rows((1, 2, 70_000)))
    paths = {name: farm.folder / file for name, file in output.items()}
    with pytest.raises(QgsProcessingException, match="in one of"):
        run("classify", feedback, **farm.job(TRAINING=labels, **paths))
    assert "Reading" not in feedback.textLog()


def test_overwriting_a_map_takes_its_erdas_pyramids_but_not_a_namesakes(farm):
    path, namesake = farm.folder / "map.tif", farm.folder / "map.png"
    gdal.Translate(str(namesake), farm.classify(OUTPUT=path)["OUTPUT"])
    for owner in (path, namesake):
        gdal.SetConfigOption("USE_RRD", "YES")
        gdal.Open(str(owner)).BuildOverviews("NEAREST", [2])
        gdal.SetConfigOption("USE_RRD", None)
        assert path.with_suffix(".aux").exists()
        farm.classify(OUTPUT=path)
        assert path.with_suffix(".aux").exists() == (owner == namesake)
