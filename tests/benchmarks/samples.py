"""Simulates reference samples: how often the intervals hold, and how often a sample is refused.

python -m tests.benchmarks.samples [runs]
"""

import struct
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter

from neural_landcover.core.assessment import ClassMap, assess, draw_sample
from neural_landcover.core.assessment.estimates import estimate
from neural_landcover.core.assessment.reference_sample import allocate
from neural_landcover.core.errors import UserError
from neural_landcover.core.labels import LabelRecord, Labels
from neural_landcover.core.progress import SILENT
from neural_landcover.core.tiling import Workers
from tests.files import write_raster

TRUE_SHARES = np.array([0.5, 0.3, 0.19, 0.01])


def errors(missed_in, invented=0.0):
    """Shares of the area, (map, truth). A tenth of each common class is confused with the others.

    Of the 1% class, `missed_in` lies in each common stratum. `invented` is its false area.
    """
    shares = np.zeros((4, 4))
    shares[:3, :3] = 0.05 + 0.85 * np.eye(3)
    shares[:, 3] = [*missed_in, 1 - sum(missed_in)]
    shares[3, 0] = invented * TRUE_SHARES[3] / TRUE_SHARES[0]
    return shares / shares.sum(axis=0) * TRUE_SHARES


ERRORS = {
    "mapped exactly": errors([0, 0, 0]),
    "10% hidden in the largest stratum": errors([0.1, 0, 0]),
    "30% hidden there": errors([0.3, 0, 0]),
    "65% hidden there": errors([0.65, 0, 0]),
    "90% hidden there": errors([0.9, 0, 0]),
    "60% spread over all strata": errors([0.3, 0.2, 0.1], 0.2),
    "mapped three times too large": errors([0, 0, 0.2], 2),
}


def intervals(shares, runs):
    """By class: how often the interval holds, how often Olofsson's does, and how much wider."""
    rng, areas = np.random.default_rng(0), shares.sum(axis=1)
    strata = np.arange(len(areas)).repeat(counts := allocate(500, 50, areas, areas * 1e7))
    bounds, found = (shares / areas[:, None]).cumsum(axis=1)[strata, :-1], []
    for _ in range(runs):
        true = (rng.random((len(strata), 1)) > bounds).sum(axis=1)
        found.append(
            estimate(strata, true, strata, (areas / counts)[strata], len(areas), 1).hectares
        )
    (value, margin, low, high), truth = np.transpose(found, (2, 0, 1)), shares.sum(axis=0)
    covered = ((low <= truth) & (truth <= high)).mean(axis=0)
    widening = (high - low).mean(axis=0) / (2 * margin.mean(axis=0)).clip(1e-9)
    return covered, (abs(value - truth) <= margin + 1e-12).mean(axis=0), widening


def landscape(side=200):
    """Codes 1 to 4 in patches, and a later map in which a tenth of them differ."""
    rng = np.random.default_rng(0)
    field = gaussian_filter(rng.normal(size=(side, side + 3)), side / 20)
    codes = np.digitize(field, np.quantile(field, [0.4987, 0.8011, 0.9897])).astype(np.uint8) + 1
    return codes, np.where(rng.random(codes.shape) < 0.1, np.roll(codes, 9, axis=1), codes)


def refusals(folder, runs):
    """For each fate of an honest sample, the runs in which it was found not to cover the map."""
    first, later = (
        ClassMap.survey(write_raster(folder / f"{at}.tif", codes), {}, Workers(1), SILENT)
        for at, codes in enumerate(landscape())
    )
    rng, refused = np.random.default_rng(0), {}
    for seed in range(runs):
        sample = draw_sample(first, rng.choice([200, 500, 1000]), 50, seed)
        columns = (each.tolist() for each in (sample.x, sample.y, sample.strata, sample.weights))
        whole = [
            LabelRecord(at, struct.pack("<BIdd", 1, 1, x, y), stratum, None, stratum, weight)
            for at, (x, y, stratum, weight) in enumerate(zip(*columns))
        ]
        kept = int(len(whole) * (1 - rng.choice([0.01, 0.03, 0.1, 0.3, 0.5, 0.7])))
        blank = whole[:kept] + [point._replace(label=None) for point in whole[kept:]]
        bare = [point._replace(stratum=None, weight=None) for point in whole[:kept]]
        fates = {
            "whole, later map": (whole, later),
            "part unlabelled": (blank, first),
            "part unlabelled, later map": (blank, later),
            "part deleted": (whole[:kept], first),
            "part deleted, later map": (whole[:kept], later),
            "part deleted, no fields": (bare, first),
        }
        for fate, (records, class_map) in fates.items():
            try:
                notes = assess(class_map, Labels("points", "class", records, "")).notes
                doubted = "not a random sample" in "".join(notes)
            except UserError:
                doubted = True
            refused[fate] = refused.get(fate, 0) + doubted
    return refused


if __name__ == "__main__":
    for name, shares in ERRORS.items():
        covered, olofsson, widening = intervals(shares, 1000)
        print(f"| {name} | {covered[3]:.1%} | {olofsson[3]:.1%} | {widening[:3].round(2)} |")
    with tempfile.TemporaryDirectory() as scratch:
        print(refusals(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 1000))
