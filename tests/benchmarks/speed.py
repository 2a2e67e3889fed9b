"""Times the product beside scikit-learn and plain I/O in one run, and measures peak memory.

python -m tests.benchmarks.speed [mapping] [small] [memory] [shapes] [files] [paths]
"""

import subprocess
import sys
import time
from functools import partial

from osgeo import gdal

from tests.benchmarks import baseline, shapes
from tests.benchmarks.fast_paths import fast_paths
from tests.benchmarks.peers import TEXTURE_FOREST
from tests.benchmarks.real_files import real_files
from tests.benchmarks.scenes import (
    GEWATA,
    WORK,
    burn_field,
    mirrored,
    prepare,
    print_table,
    read_image,
)
from tests.qgis_session import DATA, command, run, run_command, start

REFERENCE_SIZE = (7754, 4591)
TENFOLD_SIZE = (24520, 14518)
LABELS = {"TRAINING": GEWATA / "labels.gpkg", "CLASS_FIELD": "name"}
MAP, MODEL = WORK / "map.tif", WORK / "model.json"
PLAIN, BASELINE = "Reading and writing alone", "Baseline, mapping"
WITH_FIT = "Baseline, fit and mapping"
SMALL_SCENES = ("amazon-landsat5", "amazon-sentinel2", "carolina-landsat7", "slovenia-sentinel2")


def seconds(job, *arguments, repeats=3, **keywords):
    """The best of a few runs."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        job(*arguments, **keywords)
        times.append(time.perf_counter() - started)
    return min(times)


def forest_seconds(image, values, valid, codes):
    """Timed on the top 512 rows of the image, and scaled up."""
    forest = baseline.fit_forest(values, valid, codes)
    width, height = REFERENCE_SIZE
    top = gdal.Translate(str(WORK / "top.vrt"), str(image), srcWin=(0, 0, width, 512))
    top.FlushCache()
    job = (forest, WORK / "top.vrt", WORK / "peer.tif")
    return seconds(baseline.map_with_forest, *job, repeats=1) * height / top.RasterYSize


def mapping():
    image = mirrored(*REFERENCE_SIZE, "TILED=YES")
    values, valid = read_image(GEWATA / "image.tif")
    codes = burn_field(GEWATA, "code")
    labelled = valid & (codes > 0)
    table = (values[:, labelled].T, codes[labelled])
    peer = partial(baseline.map_with, baseline.fit(*table), image, WORK / "peer.tif")
    jobs = {PLAIN: partial(baseline.read_and_write, image, WORK / "plain.tif"), BASELINE: peer}
    for context, kind in ((1, "per pixel"), (0, "with context")):
        for method, name in enumerate(("MLP", "DNN", "MRBF")):
            model = run("train", INPUT=image, **LABELS, METHOD=method, CONTEXT=context)["MODEL"]
            job = {"INPUT": image, "MODEL": model, "OUTPUT": MAP}
            jobs[f"`predict`, {name} {kind}"] = partial(run, "predict", **job)
    job = {"INPUT": image, **LABELS, "OUTPUT": MAP, "REPORT": WORK / "report.html"}
    with_fit = {
        WITH_FIT: lambda: (baseline.fit(*table), peer()),
        "`classify`, in a running QGIS": partial(run, "classify", **job),
        "`classify`, through `qgis_process`": partial(run_command, "classify", **job),
    }
    # In turns, since a shared machine's speed drifts.
    rounds = [
        {TEXTURE_FOREST: forest_seconds(image, values, valid, codes)}
        | {title: seconds(each, repeats=1) for title, each in (jobs | with_fit).items()}
        for _ in range(3)
    ]
    best = {title: min(each[title] for each in rounds) for title in rounds[0]}

    def row(title, taken):
        against = best[WITH_FIT if title in with_fit else BASELINE]
        return title, f"{taken:.2f}", f"{against / taken:.1f}", f"{taken / best[PLAIN]:.1f}"

    headings = ("Reference job", "Seconds", "Times as fast as the baseline", "Times I/O")
    print_table(headings, (row(*each) for each in best.items()))


def small():
    def row(scene):
        job = {"INPUT": DATA / scene / "image.tif", "TRAINING": DATA / scene / "labels.gpkg"}
        job |= {"CLASS_FIELD": "name", "OUTPUT": MAP}
        times = (seconds(run, "classify", **job, METHOD=method, repeats=1) for method in range(3))
        return scene, *(f"{taken:.1f}" for taken in times)

    print_table(
        ("`classify` in a running QGIS, seconds", "MLP", "DNN", "MRBF"), map(row, SMALL_SCENES)
    )


def measure(words):
    """Seconds and peak megabytes. A small parent, since a child starts with its parent's peak."""
    script = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    started = time.perf_counter()
    peak = subprocess.check_output([sys.executable, "-c", script, *words])
    return time.perf_counter() - started, int(peak) / 1024


def new_mosaic(image):
    """A VRT of the image's two halves, with no statistics stored."""
    whole = gdal.Open(str(image))
    half, height = whole.RasterXSize // 2, whole.RasterYSize
    parts = [str(WORK / f"half-{at}.vrt") for at in (0, 1)]
    for at, part in enumerate(parts):
        gdal.Translate(part, whole, srcWin=(at * half, 0, half, height))
    gdal.BuildVRT(str(WORK / "mosaic.vrt"), parts)
    return WORK / "mosaic.vrt"


def through_core(image, threads):
    """Seconds and peak megabytes of a whole Python process that maps the image."""
    script = (
        "from neural_landcover.core.files import load_model;"
        "from neural_landcover.core.mapping import map_scene;"
        "from neural_landcover.core.scene import Scene;"
        "from neural_landcover.core.tiling import Workers;"
        f"map_scene(load_model({str(MODEL)!r}), Scene.open({str(image)!r}), {str(MAP)!r},"
        f" workers=Workers({threads}))"
    )
    return measure([sys.executable, "-c", script])


def memory():
    start_up, idle = measure(["qgis_process", "help", "neural_landcover:classify"])
    images = [mirrored(*size, "TILED=YES") for size in (REFERENCE_SIZE, TENFOLD_SIZE)]
    striped = [mirrored(*size, "TILED=NO") for size in (REFERENCE_SIZE, TENFOLD_SIZE)]
    maps = [WORK / "map-36.tif", WORK / "map-356.tif"]
    points = [WORK / "points-36.gpkg", WORK / "points-356.gpkg"]
    jobs = {
        "`classify`": lambda at: command(
            "classify", INPUT=images[at], **LABELS, OUTPUT=maps[at], MODEL=MODEL
        ),
        "`predict`": lambda at: command("predict", INPUT=images[at], MODEL=MODEL, OUTPUT=MAP),
        "`predict`, striped source": lambda at: command(
            "predict", INPUT=striped[at], MODEL=MODEL, OUTPUT=MAP
        ),
        "`predict`, a new mosaic of VRTs": lambda at: command(
            "predict", INPUT=new_mosaic(images[at]), MODEL=MODEL, OUTPUT=MAP
        ),
        "`reference_points`": lambda at: command(
            "reference_points", INPUT=maps[at], OUTPUT=points[at]
        ),
        "`assess`": lambda at: command(
            "assess", INPUT=maps[at], REFERENCE=points[at], CLASS_FIELD="stratum"
        ),
    }

    def row(title):
        (quick, low), (slow, high) = (measure(jobs[title](at)) for at in (0, 1))
        return title, f"{quick:.1f}", f"{slow:.1f}", f"{low - idle:.0f}", f"{high - idle:.0f}"

    headings = (
        "Through `qgis_process`",
        "Seconds, 36 million pixels",
        "356 million",
        "Peak MB above idle, 36 million",
        "356 million",
    )
    print_table(headings, map(row, jobs))
    print(f"\nAn idle run takes {start_up:.1f} s and {idle:.0f} MB.")
    print_table(
        ("Threads, through `core`", "Seconds, 356 million pixels", "Peak MB in all"),
        ((count, *map(round, through_core(images[1], count))) for count in (2, 64)),
    )


def other_shapes():
    def row(title, algorithm, parameters):
        inside = seconds(run, algorithm, **parameters, repeats=1)
        outside, peak = measure(command(algorithm, **parameters))
        return f"`{algorithm}`, {title}", f"{inside:.1f}", f"{outside:.1f}", f"{peak:.0f}"

    headings = ("Job", "Seconds in a running QGIS", "Through `qgis_process`", "Peak MB in all")
    print_table(headings, (row(*job) for job in shapes.jobs(mirrored(*TENFOLD_SIZE, "TILED=YES"))))


if __name__ == "__main__":
    prepare()
    start()  # or the first job would be timed with it
    parts = {"mapping": mapping, "small": small, "memory": memory, "shapes": other_shapes}
    parts["files"] = lambda: real_files(mirrored(*REFERENCE_SIZE, "TILED=YES"), LABELS)
    parts["paths"] = fast_paths
    for name in sys.argv[1:] or parts:
        parts[name]()
