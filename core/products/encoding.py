"""How the prepared raster stores its values."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from osgeo import gdal_array

from ..arrays import Array
from .product import Layer, Product


@dataclass(frozen=True)
class Encoding:
    """A data type and its nodata. A value is the stored one times `scale`, plus `offset`."""

    dtype: np.dtype
    nodata: float
    scale: float = 1.0
    offset: float = 0.0

    @classmethod
    def of(cls, products: Sequence[Product]) -> Encoding:
        """For plain rasters, the smallest that keeps every value and has room for nodata."""
        if products[0].quantity:
            return REFLECTANCE
        layers = [layer for product in products for layer in product.layers.values()]
        types = (gdal_array.GDALTypeCodeToNumericTypeCode(each.raster.data_type) for each in layers)
        dtype, conversions = np.result_type(*set(types)), {each.conversion for each in layers}
        if dtype.kind == "f" or dtype.itemsize > 4 or len(conversions) > 1:
            return cls(np.result_type(dtype, np.float32), math.nan)
        declared, limits = {each.band.nodata for each in layers}, np.iinfo(dtype)
        [conversion] = conversions
        if len(declared) == 1 and dtype != np.int8:
            for low, high in declared.pop():
                if low == high and low % 1 == 0 and limits.min <= low <= limits.max:
                    return cls(dtype, low, *conversion)
        if dtype.itemsize == 1:
            return cls(REFLECTANCE.dtype, REFLECTANCE.nodata, *conversion)
        return cls(np.result_type(dtype, np.float32), math.nan, *conversion)

    def encode(self, values: Array, missing: Array | None, layer: Layer) -> Array:
        """A layer's stored values, stored this way."""
        scale, offset = layer.conversion
        if (scale, offset) != (self.scale, self.offset) or self is REFLECTANCE:
            values = values.astype(np.result_type(self.dtype, np.float32))
            with np.errstate(over="ignore", invalid="ignore"):  # of values that are missing
                values *= scale / self.scale
                values += (offset - self.offset) / self.scale
            if self.dtype.kind != "f":
                largest = np.iinfo(self.dtype).max
                np.rint(values, out=values).clip(-largest, largest, out=values)
        with np.errstate(invalid="ignore"):
            stored = values.astype(self.dtype)
        if missing is not None:
            stored[missing] = self.nodata
        return stored

    def is_missing(self, stored: Array) -> Array:
        """Which stored values are nodata."""
        return np.isnan(stored) if math.isnan(self.nodata) else stored == self.nodata

    def empty(self, shape: tuple[int, ...]) -> Array:
        """An array of nodata."""
        return np.full(shape, self.nodata, self.dtype)

    def median(self, dates: Array) -> Array:
        """The median over the first axis of those stored values that are there."""
        missing = self.is_missing(dates)
        count = len(dates) - missing.sum(axis=0, dtype=np.int32)
        ordered = np.where(missing, np.nan, dates.astype(np.result_type(self.dtype, np.float32)))
        ordered.sort(axis=0)  # NaN goes last. nanmedian is several times slower, and warns
        low, high = (
            np.take_along_axis(ordered, place[None], axis=0)[0]
            for place in (np.maximum(count - 1, 0) // 2, count // 2)
        )
        middle = (low + high) / 2
        if self.dtype.kind == "f":
            return middle
        middle = np.rint(middle)
        # The mean of -1 and 1 must not turn into a nodata of 0.
        middle = np.where(middle == self.nodata, low, middle)
        return np.where(count, middle, self.nodata).astype(self.dtype)


REFLECTANCE = Encoding(np.dtype(np.int16), -32768, 1e-4)
