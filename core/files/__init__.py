"""Everything that is written: rasters, styles and models, staged so that they appear whole."""

from .model_file import load_model, model_json, save_model
from .raster_writer import FORMATS, RasterContent, RasterWriter, check_format
from .sidecars import VECTORS
from .staging import PathLike, Staging
from .styles import confidence_style, true_colour_style, verdict_style
