"""Labels that are points: how honest the report is, and Statlog as a raster."""

from functools import partial

import numpy as np
from scipy import ndimage

from neural_landcover.core.scene import Raster
from tests.benchmarks.scenes import WORK, print_table, statlog
from tests.files import point, read_raster, utm_grid, write_raster, write_vector
from tests.qgis_session import DATA, run


def classify_points(image, places, codes, scratch, **settings):
    """The map, and the accuracy in the report."""
    grid, path = Raster.describe(image).grid, scratch / "points.gpkg"
    path.unlink(missing_ok=True)
    rows = [
        (point(grid, *place), {"code": int(code)}) for place, code in zip(places.tolist(), codes)
    ]
    job = {"INPUT": image, "TRAINING": write_vector(path, rows, grid.crs), "CLASS_FIELD": "code"}
    results = run("classify", **job, OUTPUT=scratch / "map.tif", **settings)
    return read_raster(results["OUTPUT"]), results["OVERALL_ACCURACY"]


def in_a_few_fields(seed, fields=2, each=10, scratch=WORK):
    """The report's accuracy for points in some of Indian Pines' fields, and that on the others."""
    rng, truth = np.random.default_rng(seed), read_raster(DATA / "indian-pines/truth.tif")
    places, others = [], truth > 0
    for code in np.unique(truth[others]):
        patches, count = ndimage.label(truth == code)
        for patch in rng.permutation(count)[:fields] + 1:
            places += rng.permutation(np.argwhere(patches == patch))[:each].tolist()
            others &= patches != patch
    places = np.array(places)
    image, codes = DATA / "indian-pines/image.tif", truth[tuple(places.T)]
    mapped, reported = classify_points(image, places, codes, scratch, SEED=seed)
    return reported, np.mean((mapped == truth)[others])


def all_over(scene, seed, count=300, scratch=WORK):
    """The report's accuracy for points at random over a scene, and that of the whole map."""
    truth, image = read_raster(DATA / scene / "truth.tif"), DATA / scene / "image.tif"
    places = np.random.default_rng(seed).permutation(np.argwhere(truth > 0))[:count]
    mapped, reported = classify_points(image, places, truth[tuple(places.T)], scratch, SEED=seed)
    return reported, np.mean((mapped == truth)[(truth > 0) & (mapped > 0)])


def statlog_as_a_raster(scratch=WORK, **settings):
    """The test accuracy, with each row a pixel and each training row a point."""
    (table, classes), (fresh, truth) = statlog("train"), statlog("test")
    values = np.vstack([table, fresh]).T.reshape(-1, 65, 99).astype(np.float32)
    image = write_raster(scratch / "statlog.tif", values, utm_grid(99, 65))
    places = np.transpose(np.divmod(np.arange(len(table)), 99))
    mapped, _ = classify_points(image, places, classes + 1, scratch, CONTEXT=1, **settings)
    return np.mean(mapped.ravel()[len(table) :] == truth + 1)


def points():
    cases = {
        f"Indian Pines, {n} points in each of {k} fields a class": partial(
            in_a_few_fields, fields=k, each=n
        )
        for k, n in ((2, 10), (3, 7), (3, 20))
    }
    for scene in ("indian-pines", "carolina-landsat7", "slovenia-sentinel2"):
        cases[f"{scene}, 300 points all over"] = partial(all_over, scene)
    rows = (
        (
            title,
            *(f"{100 * each:.1f}" for each in np.mean([job(seed) for seed in range(3)], axis=0)),
        )
        for title, job in cases.items()
    )
    print_table(("Points", "The report, %", "The other fields, or the whole map"), rows)
    rows = (
        (name, ", ".join(f"{100 * statlog_as_a_raster(METHOD=at, SEED=s):.2f}" for s in range(3)))
        for at, name in enumerate(("MLP", "DNN", "MRBF"))
    )
    print_table(("Statlog as a raster with points", "Test accuracy, %, by seed"), rows)
