"""A trimmed polygon covers the same pixels."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from osgeo import ogr

from neural_landcover.core.grid import Window
from neural_landcover.core.labels import burn, shapes
from neural_landcover.core.labels.trimming import trimmed
from tests.files import utm_grid


@given(st.integers(0, 99), st.integers(-20, 190), st.integers(-20, 190), st.integers(1, 90))
def test_a_trimmed_polygon_covers_the_same_pixels(monkeypatch, seed, row, col, side):
    rng, whole, turn = (
        np.random.default_rng(seed),
        utm_grid(200, 200),
        np.linspace(0, 2 * np.pi, 1500),
    )

    def ring(radius):
        radii = radius * (1 + 0.3 * np.sin(7 * turn + seed) + rng.uniform(0, 0.05, len(turn)))
        x, y = whole.to_map(100 + radii * np.cos(turn), 100 + radii * np.sin(turn))
        return "(" + ",".join(f"{a} {b}" for a, b in zip([*x[:-1], x[0]], [*y[:-1], y[0]])) + ")"

    polygon = ogr.CreateGeometryFromWkt(f"POLYGON ({ring(70)}, {ring(20)})")
    wkb, grid = bytes(polygon.ExportToWkb(ogr.wkbNDR)), whole.part(Window(row, col, side, side))
    assert len(trimmed(wkb, grid)) < len(wkb)
    burnt = burn([wkb], [1], grid)
    with monkeypatch.context() as patch:
        patch.setattr(shapes, "trimmed", lambda wkb, _: wkb)
        assert (burnt == burn([wkb], [1], grid)).all()
