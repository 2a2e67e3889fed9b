"""The whole map's error as suggested pixels are added to three plots a class, beside random ones.

python -m tests.benchmarks.suggestions [SEED]
"""

import sys
from itertools import count

import numpy as np
from osgeo import gdal, ogr

from neural_landcover.core.labels import burn
from neural_landcover.core.scene import Scene
from tests.benchmarks.scenes import WORK, prepare, print_table, read_image
from tests.files import box, read_raster, read_vector, write_vector
from tests.qgis_session import DATA, run

SCENES = (
    "carolina-landsat7",
    "indian-pines",
    "slovenia-sentinel2",
    "loveda-rgb",
    "potsdam-aerial",
    "vaihingen-aerial",
)
ROUNDS, COUNT = 5, 20
NUMBERS = count()


class Trial:
    def __init__(self, name, seed):
        self.image, self.seed = DATA / name / "image.tif", seed
        self.grid, plots = Scene.open(self.image).grid, read_vector(DATA / name / "plots.gpkg")
        self.start = [
            (wkt, {"code": row["code"]})
            for wkt, row in plots
            if row["draw"] == 0 and row["rank"] < 3
        ]
        (self.truth,), self.known = read_image(DATA / name / "truth.tif")
        self.known &= read_image(self.image)[1]
        self.mask = self._footprint()

    def suggested(self):
        """The labels after each round."""
        labels = self.start
        for _ in range(ROUNDS):
            places = self._path("places.gpkg")
            run("suggest_labels", **self._job(labels), COUNT=COUNT, MASK=self.mask, OUTPUT=places)
            labels = labels + [self._answered(wkt) for wkt, _ in read_vector(places)]
            yield labels

    def purity(self, labels):
        """The mean share of an added polygon that is of the class that it was given."""
        shares = []
        for wkt, row in labels[len(self.start) :]:
            under = burn([ogr.CreateGeometryFromWkt(wkt).ExportToWkb()], [1], self.grid) == 1
            shares.append(np.mean(self.truth[under] == row["code"]))
        return 100 * np.mean(shares)

    def random(self):
        places = np.random.default_rng(self.seed).permutation(np.argwhere(self.known))
        pixels = (box(self.grid, *place, 1, 1) for place in places[: ROUNDS * COUNT].tolist())
        return self.start + list(map(self._answered, pixels))

    def error(self, labels):
        mapped = read_raster(
            run("classify", **self._job(labels), OUTPUT=self._path("map.tif"))["OUTPUT"]
        )
        plots = [ogr.CreateGeometryFromWkt(wkt).ExportToWkb() for wkt, _ in self.start]
        scored = self.known & (burn(plots, [1] * len(plots), self.grid) != 1)
        return 100 * np.mean(mapped[scored] != self.truth[scored])

    def _answered(self, wkt):
        spot = ogr.CreateGeometryFromWkt(wkt).PointOnSurface()
        col, row = self.grid.to_pixels(spot.GetX(), spot.GetY())
        return wkt, {"code": int(self.truth[int(row), int(col)])}

    def _job(self, labels):
        layer = write_vector(self._path("labels.gpkg"), labels, self.grid.crs)
        return {"INPUT": self.image, "TRAINING": layer, "CLASS_FIELD": "code", "SEED": self.seed}

    def _footprint(self):
        known = self.grid.place(
            gdal.GetDriverByName("MEM").Create("", self.grid.width, self.grid.height)
        )
        known.WriteArray(self.known.astype(np.uint8))
        path, band = self._path("footprint.gpkg"), known.GetRasterBand(1)
        store = ogr.GetDriverByName("GPKG").CreateDataSource(str(path))
        layer = store.CreateLayer(
            "footprint", self.grid.reference if self.grid.crs else None, ogr.wkbPolygon
        )
        gdal.Polygonize(band, band, layer, -1)
        return path

    def _path(self, name):
        path = WORK / f"suggestions-{next(NUMBERS)}-{name}"
        path.unlink(missing_ok=True)
        return path


def main(seed=0):
    prepare()

    def rows():
        errors = []
        for name in SCENES:
            trial = Trial(name, int(seed))
            rounds = list(trial.suggested())
            errors.append(
                [trial.error(each) for each in (trial.start, trial.random(), rounds[1], rounds[-1])]
            )
            errors[-1].append(trial.purity(rounds[-1]))
            yield name, *(f"{each:.1f}" for each in errors[-1])
        yield "Mean", *(f"{each:.1f}" for each in np.mean(errors, axis=0))

    print_table(
        (
            "Error, %",
            "Three plots a class",
            "+100 random",
            "+40 suggested",
            "+100 suggested",
            "Their purity",
        ),
        rows(),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
