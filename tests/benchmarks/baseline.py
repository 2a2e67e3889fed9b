"""The peers for speed: scikit-learn's MLP and forest as an expert would run them, and plain I/O."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from osgeo import gdal
from sklearn.ensemble import RandomForestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from tests.benchmarks.peers import majority, with_texture

WIDTH, HEIGHT = 1024, 256


def fit(table, classes):
    pipeline = make_pipeline(StandardScaler(), MLPClassifier(random_state=0))
    return pipeline.fit(table.astype(np.float32), classes)


def map_raster(predict, image, output):
    """`predict` takes (bands, rows, cols) as stored, and gives a byte for each pixel."""
    source, local = gdal.Open(str(image)), threading.local()
    width, height = source.RasterXSize, source.RasterYSize
    options = ["TILED=YES", "COMPRESS=DEFLATE", "ZLEVEL=1"]
    target = gdal.GetDriverByName("GTiff").Create(str(output), width, height, 1, options=options)
    corners = [(x, y) for y in range(0, height, HEIGHT) for x in range(0, width, WIDTH)]

    def work(corner):
        if not hasattr(local, "dataset"):
            local.dataset = gdal.Open(str(image))
        x, y = corner
        values = local.dataset.ReadAsArray(x, y, min(WIDTH, width - x), min(HEIGHT, height - y))
        return predict(values).reshape(values.shape[1:])

    with threadpool_limits(1), ThreadPoolExecutor(os.cpu_count()) as pool:
        for corner, classes in zip(corners, pool.map(work, corners)):
            target.GetRasterBand(1).WriteArray(classes, *corner)
    target.FlushCache()


def map_with(pipeline, image, output):
    def predict(values):
        table = values.reshape(len(values), -1).T.astype(np.float32)
        return pipeline.predict(table).astype(np.uint8)

    map_raster(predict, image, output)


def fit_forest(values, valid, codes):
    labelled = valid & (codes > 0)
    table = with_texture(values, valid, (5,))[:, labelled].T
    return RandomForestClassifier(random_state=0).fit(table, codes[labelled])


def map_with_forest(forest, image, output):
    """With texture and a majority filter. Windows get no margin, which favours the forest."""

    def predict(values):
        valid = np.ones(values.shape[1:], bool)
        layers = with_texture(values, valid, (5,)).astype(np.float32)
        mapped = forest.predict(layers.reshape(len(layers), -1).T).reshape(valid.shape)
        return majority(mapped, valid, forest.classes_).astype(np.uint8)

    map_raster(predict, image, output)


def read_and_write(image, output):
    map_raster(lambda values: np.ones(values.shape[1:], np.uint8), image, output)
