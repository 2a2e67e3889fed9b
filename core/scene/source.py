"""Where a raster comes from, and what the user has set on its layer."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Union

from osgeo import gdal

from ..errors import gdal_failures
from ..wording import title_of


@dataclass(frozen=True)
class RasterSource:
    """A raster as the user sees it: anything that GDAL opens, and what was set on its layer.

    `nodata` lists, by band number, further ranges (lowest, highest) that count as missing.
    """

    path: str
    name: str = ""
    crs: str | None = None
    nodata: Mapping[int, Sequence[tuple[float, float]]] = field(default_factory=dict)
    bands_without_declared_nodata: Sequence[int] = ()
    open_options: Sequence[str] = ()

    @cached_property
    def title(self) -> str:
        """The name to call it by, which holds no secret of its address."""
        return title_of(self.path, self.name)

    def reading(self) -> AbstractContextManager[None]:
        """A context in which GDAL's failures become a refusal that names this raster."""
        return gdal_failures(
            f"Raster '{self.title}' cannot be read.",
            "It may be missing, truncated or damaged: copy or export it again.",
            self.path,
        )

    def open(self) -> gdal.Dataset:
        """A new dataset, for this thread."""
        flags = gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR
        with self.reading():
            return gdal.OpenEx(self.path, flags, open_options=list(self.open_options))


RasterLike = Union[RasterSource, str, "os.PathLike[str]"]
