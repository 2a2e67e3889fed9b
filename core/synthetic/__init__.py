"""A synthetic landscape, for trying the plugin without data."""

from .sample_scene import EPSG, SMALLEST_SIDE, SampleScene
