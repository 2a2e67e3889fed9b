"""A synthetic landscape, for trying the plugin without data."""

from .downloads import write_downloads
from .sample_scene import EPSG, SMALLEST_SIDE, SampleScene
