"""Scores series of dates with cloud in them, beside a forest on series interpolated in time."""

import numpy as np
from scipy import ndimage
from sklearn.ensemble import RandomForestClassifier

from neural_landcover.core.scene import Raster
from tests.benchmarks.scenes import WORK, burn_field, print_table
from tests.files import read_raster, write_raster
from tests.qgis_session import DATA, run

SERIES = ("fergana-ndvi", "taizhou-change", "slovenia-sentinel2")
CLOUD_SHARE, CLOUD_SIZE = 0.3, 8


def cloud(shape, rng):
    blobs = ndimage.gaussian_filter(rng.normal(size=shape), CLOUD_SIZE)
    return blobs > np.quantile(blobs, 1 - CLOUD_SHARE)


def series(name, seed):
    """(dates, bands, rows, cols) with NaN under cloud, and the grid. No seed adds no cloud."""
    paths = sorted((DATA / name / "dates").glob("*.tif")) or [DATA / name / "series.tif"]
    dates = []
    for path in paths:
        raster = Raster.describe(path)
        values, missing = raster.read(raster.source.open(), raster.grid.whole)
        dates.append(np.where(False if missing is None else missing, np.nan, values).astype("f4"))
    if len(paths) == 1:
        return dates[0][:, None], raster.grid
    rng = np.random.default_rng(seed)
    for values in dates * (seed is not None):
        values[:, cloud(values.shape[1:], rng)] = np.nan
    return np.array(dates), raster.grid


def interpolated(values):
    """(dates, bands, pixels), filled linearly in time, as (pixels, features)."""
    times, filled = np.arange(len(values)), values.reshape(len(values), -1).T.copy()
    for row in filled:
        row[:] = np.interp(times, times[~np.isnan(row)], row[~np.isnan(row)])
    return filled.reshape(*values.shape[1:], -1).transpose(1, 0, 2).reshape(values.shape[2], -1)


def gap_scores(name, seed, scratch=WORK, trained_clear=False, forest=False, **settings):
    """Error, the share mapped, calibration error on partial pixels, and the forest's error."""
    values, grid = series(name, seed)
    image = write_raster(scratch / "series.tif", values, grid)
    source = (
        write_raster(scratch / "clear.tif", series(name, None)[0], grid) if trained_clear else image
    )
    folds, codes = (burn_field(DATA / name, field, image=image) for field in ("fold", "code"))
    seen, partial = ~np.isnan(values).all(axis=(0, 1)), np.isnan(values).any(axis=(0, 1))
    columns, by_forest = [], []
    for fold in range(folds.max() + 1):
        labels = f"{DATA / name / 'labels.gpkg'}|subset=fold <> {fold}"
        job = {"TRAINING": labels, "CLASS_FIELD": "code", "SEED": seed} | settings
        model = run("train", INPUT=source, **job)["MODEL"]
        outputs = {key: scratch / f"{key}.tif" for key in ("OUTPUT", "PROBABILITIES")}
        run("predict", INPUT=image, MODEL=model, **outputs)
        mapped, odds = map(read_raster, outputs.values())
        scored, taught = (folds == fold) & seen, (folds >= 0) & (folds != fold) & seen
        columns.append(np.array([mapped == codes, odds.max(axis=0), partial])[:, scored])
        if forest:
            peer = RandomForestClassifier(random_state=0).fit(
                interpolated(values[..., taught]), codes[taught]
            )
            by_forest.append(peer.predict(interpolated(values[..., scored])) != codes[scored])
    right, claimed, gappy = np.hstack(columns)
    bins, misses = np.clip(claimed * 10, 0, 9).astype(int), (claimed - right) * gappy
    calibration = np.abs(np.bincount(bins, misses)).sum() / gappy.sum()
    return (
        1 - right.mean(),
        np.mean(odds[0][seen] >= 0),
        calibration,
        np.hstack(by_forest or [np.nan]).mean(),
    )


def gaps():
    cases = {
        "MLP": {"forest": True},
        "DNN": {"METHOD": 1},
        "MRBF": {"METHOD": 2},
        "MLP, per pixel": {"CONTEXT": 1},
        "MLP, trained without the added cloud": {"trained_clear": True},
    }
    rows = []
    for title, settings in cases.items():
        table = np.mean(
            [[gap_scores(s, seed, **settings) for s in SERIES] for seed in range(3)], axis=0
        )
        errors = [f"{100 * each:.1f}" for each in (*table[:, 0], table[:, 0].mean())]
        rows.append((title, *errors, f"{100 * table[:, 1].min():.1f}", f"{table[:, 2].mean():.3f}"))
        if "forest" in settings:
            errors = [f"{100 * each:.1f}" for each in (*table[:, 3], table[:, 3].mean())]
            rows.insert(0, ("Forest, after interpolation in time", *errors, "", ""))
    print_table(("Error, %", *SERIES, "Mean", "Least mapped, %", "Calibration error"), rows)
