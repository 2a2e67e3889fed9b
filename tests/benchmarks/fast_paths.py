"""Times each hand-written fast path beside the library call that it stands in for."""

import timeit

import numpy as np
from scipy import ndimage, special

from neural_landcover.core import arrays
from neural_landcover.core.features import box_sum
from neural_landcover.core.model import confidence
from neural_landcover.core.scene import tally
from tests.benchmarks.scenes import print_table

SIDE, CLASSES = 512, 6


def fast_paths():
    rng = np.random.default_rng(0)
    scores = rng.random((CLASSES, SIDE**2), np.float32)
    layer, classes = scores[0], scores.argmax(axis=0).astype(np.uint8).reshape(SIDE, SIDE)
    square, one = layer.reshape(SIDE, SIDE), np.ones((1, 1))
    pairs = {
        "`box_sum`, `ndimage.uniform_filter`": (
            lambda: box_sum(layer, SIDE, 5, np.empty_like(layer)),
            lambda: ndimage.uniform_filter(square, 5),
        ),
        "`winners`, `argmax`": (lambda: arrays.winners(scores), lambda: scores.argmax(axis=0)),
        "`softmax`, scipy's": (
            lambda: arrays.softmax(scores),
            lambda: special.softmax(scores, axis=0),
        ),
        "`confidence`, `partition`": (
            lambda: confidence(scores),
            lambda: np.diff(np.partition(scores, -2, axis=0)[-2:], axis=0),
        ),
        "`tally`, `bincount`": (
            lambda: tally(classes, CLASSES, one),
            lambda: np.bincount(classes.ravel()),
        ),
        "Adding to get codes, `take`": (
            lambda: classes.max() and classes + np.uint8(1),
            lambda: np.arange(7, dtype=np.uint8).take(classes),
        ),
    }

    def row(title):
        own, library = (1e3 * min(timeit.repeat(job, number=1, repeat=20)) for job in pairs[title])
        return title, f"{own:.2f}", f"{library:.2f}"

    print_table(("Fast path, and the library's call", "Ms a window", "Library"), map(row, pairs))
