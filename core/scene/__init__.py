"""Rasters on one grid: what their files hold, what is missing, and reading them by window."""

from .fill import fill_is_labelled
from .pixel_size import PixelSize, tally
from .raster import MOST_BANDS, Raster, RasterLike, RasterSource
from .reader import SceneReader, values_at
from .scene import Scene
