"""Times the labelling panel on the reference scene, and compares its preview with `classify`.

python -m tests.benchmarks.panel
"""

import shutil
import time
from dataclasses import replace

import numpy as np
from osgeo import gdal, ogr
from qgis.core import QgsRectangle
from qgis.PyQt.QtCore import Qt, QTimer

from neural_landcover.core.labels import Labels
from neural_landcover.core.scene import Scene
from tests.benchmarks.scenes import GEWATA, WORK, mirrored, prepare, print_table
from tests.desktop import Desktop, agreement, pause
from tests.files import box, write_vector
from tests.qgis_session import run, start

LABELS, SIDE, EDITS = 50, 12, 7


def scattered_labels(grid):
    """Squares on Gewata's own labels, in its copies all over the scene."""
    rng, own = np.random.default_rng(0), Scene.open(GEWATA / "image.tif").grid
    known, rows = Labels.read(GEWATA / "labels.gpkg", own, "name").records, []
    for at in range(LABELS):
        record = known[at % len(known)]
        spot = ogr.CreateGeometryFromWkb(record.wkb).PointOnSurface()
        col, row = own.to_pixels(spot.GetX(), spot.GetY())
        row, col = (
            int(
                rng.choice(
                    [
                        each
                        for k in range(4)
                        for each in (2 * k * side - place, 2 * k * side + place)
                        if SIDE < each < whole - SIDE
                    ]
                )
            )
            for place, side, whole in ((row, own.height, grid.height), (col, own.width, grid.width))
        )
        rows.append(
            (box(grid, row - SIDE // 2, col - SIDE // 2, SIDE, SIDE), {"class": record.label})
        )
    (path := WORK / "panel-labels.gpkg").unlink(missing_ok=True)
    return write_vector(path, rows, grid.crs)


class Stalls:
    """The longest that the main thread has left a timer waiting."""

    def __init__(self):
        self.longest, self._last, self._timer = 0.0, time.perf_counter(), QTimer()
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._timer.start(2)

    def _tick(self):
        now = time.perf_counter()
        self.longest, self._last = max(self.longest, now - self._last), now


def timed(act, wait):
    """The seconds until something is done, of the processor's too, and the longest stall."""
    stalls, started, used = Stalls(), time.perf_counter(), time.process_time()
    act()
    wait()
    taken = time.perf_counter() - started, time.process_time() - used
    pause(5)
    return *taken, stalls.longest


def timings(desktop, job):
    page, grid, places = desktop.page, desktop.grid, iter(range(1850, 2750, 50))

    def edit():
        desktop.click((next(places), 3500))

    def row(title, *runs):
        seconds, used, stalls = np.transpose(runs)
        return title, f"{np.median(seconds):.2f}", f"{np.median(used):.2f}", f"{stalls.max():.3f}"

    (west, east), (south, north) = grid.to_map(np.array([3000, 4000]), np.array([2800, 1800]))
    desktop.look(desktop.image.crs().authid(), QgsRectangle(west, south, east, north))
    page.choose(0)
    yield row(
        "From a click to a million pixels redrawn",
        *(timed(edit, desktop.settle) for _ in range(EDITS)),
    )
    yield row(
        "Then the accuracy", timed(bool, lambda: desktop.until(lambda: desktop.session.review))
    )
    yield row(
        "Then the suspect labels",
        timed(bool, lambda: desktop.until(lambda: not desktop.session.reviewing.busy)),
    )
    yield row(
        "The first question",
        timed(page.ask.click, lambda: desktop.until(lambda: page.asking.questions.current)),
    )
    page.stepper.do("stop")
    desktop.settle()
    near = page.overlay.preview.view
    first = timed(
        desktop.canvas.zoomToFullExtent,
        lambda: desktop.until(lambda: page.overlay.preview.view is not near),
    )
    yield row("Zoomed out to the whole scene: the first picture", first)
    yield row("Then the rest of it", timed(bool, desktop.settle))
    runs = (timed(lambda: run("suggest_labels", **job), bool) for _ in range(3))
    yield *row("`suggest_labels`, 20 places", *runs)[:-1], ""


def same_pixels(desktop, class_map):
    """The share of the preview that has the class of the map's pixel under its middle."""
    desktop.page.show_map.setChecked(True)
    desktop.settle()
    preview, crs = desktop.page.overlay.preview, desktop.canvas.mapSettings().destinationCrs()
    screen = replace(preview.view.screen, crs=crs.toWkt())
    target = screen.place(gdal.GetDriverByName("MEM").Create("", screen.width, screen.height))
    gdal.Warp(target, str(class_map), errorThreshold=0)
    found = map(desktop.session.classes.find, desktop.session.model.legend.names)
    final = np.take([0, *(int("ff" + each.colour[1:], 16) for each in found)], target.ReadAsArray())
    return np.mean((final == preview.picture)[(final | preview.picture) > 0])


def agreements():
    """Before the review, the preview has the usual calibration. After it, it has its own."""
    image, labels = GEWATA / "image.tif", WORK / "panel-gewata.gpkg"
    shutil.copy(GEWATA / "labels.gpkg", labels)
    class_map = WORK / "panel-map.tif"
    desktop = Desktop(image, Scene.open(image).grid)
    desktop.use(labels)
    desktop.session.set_classes(desktop.session.classes)
    run("classify", INPUT=image, TRAINING=desktop.layer, CLASS_FIELD="name", OUTPUT=class_map)
    own, quick = desktop.image.crs().authid(), desktop.session.model
    desktop.until(lambda: desktop.session.review)
    part = desktop.image.extent().scaled(0.3)
    for title, model in (("At once", quick), ("After the review", desktop.session.model)):
        desktop.session.model, shares = model, []
        for crs, extent in ((own, part), (own, None), ("EPSG:4326", part), ("EPSG:3857", None)):
            desktop.look(crs, extent)
            shares.append(
                f"{same_pixels(desktop, class_map):.1%} ({agreement(desktop, class_map):.1%})"
            )
        yield title, *shares
    desktop.close()


def main():
    prepare()
    start()
    image = mirrored(7754, 4591, "TILED=YES")
    desktop = Desktop(image, Scene.open(image).grid, size=(1320, 1020))
    labels = scattered_labels(desktop.grid)
    desktop.use(labels)
    job = {"INPUT": image, "TRAINING": labels, "CLASS_FIELD": "class"}
    print_table(("Step", "Seconds", "Processor seconds", "Longest stall"), timings(desktop, job))
    desktop.layer.rollBack()
    desktop.close()
    print_table(
        (
            "Agreement (and with the map as QGIS draws it)",
            "A part",
            "The whole",
            "A part, in degrees",
            "The whole, in Web Mercator",
        ),
        agreements(),
    )


if __name__ == "__main__":
    main()
