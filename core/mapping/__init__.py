"""Maps a whole scene into files, block by block."""

from .area import MapArea
from .scene_map import Mapped, Unfamiliar, map_scene
