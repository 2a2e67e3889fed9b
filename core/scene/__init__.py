"""Rasters on one grid: what their files hold, what is missing, and reading them by window."""

from .alignment import AlignedRaster
from .fill import fill_is_labelled
from .pixel_size import PixelSize, tally
from .quality import QA_PIXEL, SCL, QualityCode
from .raster import MOST_BANDS, TRUE_COLOUR, Raster, RasterLike, RasterSource
from .reader import Readings, SceneReader, read_at
from .scene import Scene
from .survey import read_survey, survey_places
