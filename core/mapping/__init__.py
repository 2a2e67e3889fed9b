"""Maps a whole scene into files, block by block."""

from .scene_map import Mapped, Unfamiliar, map_scene, place_mask
