"""Remakes docs/images/panel.png, by clicking labels onto the sample scene."""

import tempfile
from pathlib import Path

import numpy as np
from qgis.PyQt.QtGui import QImage
from scipy import ndimage
from scipy.cluster.vq import kmeans2

from neural_landcover.core.scene import Raster
from neural_landcover.core.synthetic.landscape import LEGEND
from tests.desktop import Desktop, pause, pixels_of
from tests.files import read_raster
from tests.qgis_session import run, start

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "panel.png"
CLICKS = 5


def typical_places(cover, rng):
    """Pixels well inside a class's patches, and apart from each other."""
    depths = ndimage.distance_transform_edt(cover)
    free, places = np.argwhere(depths >= min(6, depths.max() / 2)), []
    while len(free) and len(places) < CLICKS:
        places.append(tuple(rng.choice(free)))
        free = free[np.hypot(*(free - places[-1]).T) > 24]
    return places


def in_256_colours(image):
    """In full colour, the picture would be half of the plugin's ZIP."""
    colours = np.unique(pixels_of(image)).view(np.uint8).reshape(-1, 4)
    palette = kmeans2(colours * 1.0, 254, minit="++", seed=0)[0].round().astype(np.uint8)
    table = [*palette.view(np.uint32).ravel().tolist(), 0xFFFFFFFF, 0xFFEFEFEF]  # the panel's own
    return image.convertToFormat(QImage.Format.Format_Indexed8, table)


def draw(folder):
    image, truth, rng = folder / "sample.tif", folder / "truth.tif", np.random.default_rng(0)
    run("sample_scene", OUTPUT=image, TRUTH=truth)
    desktop, cover = Desktop(image, Raster.describe(image).grid, (992, 640)), read_raster(truth)
    for code, name in zip(LEGEND.codes, LEGEND.names):
        desktop.name(name)
        for place in typical_places(cover == code, rng):
            desktop.click(place)
            desktop.settle()
    pause(4000)  # for the accuracy
    desktop.iface.bar.hide()
    in_256_colours(desktop.iface.window.grab().toImage()).save(str(PICTURE))
    desktop.close()


if __name__ == "__main__":
    start()
    with tempfile.TemporaryDirectory() as name:
        draw(Path(name))
