"""Rasters on one grid: what their files hold, what is missing, and reading them by window."""

from .alignment import AlignedRaster, AlignedReader
from .fill import Fill, fill_is_labelled, fill_note, find_fills
from .pixel_size import SQUARE_METRES_PER_HECTARE, PixelSize, tally
from .quality import NON_ZERO, QA_PIXEL, SCL, UDM2, QualityCode
from .raster import MOST_BANDS, PLAIN_PICTURE, TRUE_COLOUR, Band, Raster, RasterLike, RasterSource
from .reader import Readings, SceneReader, read_at
from .scene import Scene
from .survey import read_survey, survey_places
