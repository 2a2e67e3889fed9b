"""Everything that is written: rasters, styles and models, staged so that they appear whole."""

from .containers import check_stored
from .model_file import load_model, model_json, save_model
from .overwrites import Place, reached_from
from .raster_writer import FORMATS, RasterContent, RasterWriter, check_format
from .sidecars import VECTORS, keeping_metadata
from .staging import PathLike, Staging
from .styles import confidence_style, image_style, polygon_style, reference_style, verdict_style
