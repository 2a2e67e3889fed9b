from __future__ import annotations

import os
import re
from datetime import date
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingParameterDateTime,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFile,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameters,
    QgsProcessingUtils,
    QgsProperty,
)

from ..core.errors import UserError
from ..core.products import Composite, DateRange, Extent, Stack, find_products, write_stack
from ..core.scene import RasterSource
from .shared.base import Algorithm
from .shared.layer_state import LayerState
from .shared.outputs import staged
from .shared.parameter_types import (
    Parameter,
    SourceType,
    advanced,
    choice,
    define,
    number,
    raster_output,
)
from .shared.run import AlgorithmRun

COMPOSITES = (Composite.DATES, Composite.MEDIAN, Composite.MONTHS, Composite.SEASONS)
# Such as NETCDF:"file":variable, but not a Windows drive.
SUBDATASET = re.compile(r"\w{2,}:(?!//)")


class PrepareImagery(Algorithm):
    """Turns downloads into one raster that is ready to classify.

    Use it on Sentinel-2 (SAFE folders, ZIPs, folders of COGs), on Landsat 4 to 9 Collection 2
    (folders, tars), or on plain rasters with one file for each band, date or tile. Archives need
    no unpacking.

    Products become reflectance, with the cloud and shadow that they flag as nodata. Tiles of one
    date are joined. Dates are stacked in order, or reduced to medians.
    """

    key = "prepare_imagery"
    title = "Prepare imagery"
    keywords = ("sentinel", "landsat", "cloud", "mosaic", "stack", "composite", "reflectance")

    def define(self) -> list[Parameter]:
        folder = "A product, or a folder that holds products at any depth."
        files = "Archives, or rasters of bands, dates or tiles."
        dates = "Several dates tell crops apart. A median fills one date's cloud from the others."
        area = "All that the products cover, if none is given."
        size = "In metres. Larger pixels are averages."
        buffer = "In metres around cloud and shadow, whose thin edges the products' flags miss."
        bands = "A GeoTIFF whose bands are named as in 'red 2019-12-01'."
        day, file = QgsProcessingParameterDateTime, QgsProcessingParameterFile
        of_day = {"type": day.Type.Date, "optional": True}
        many = QgsProcessingParameterMultipleLayers
        return [
            define(file, "FOLDER", "Folder", folder, behavior=file.Behavior.Folder, optional=True),
            define(many, "FILES", "Or files", files, layerType=SourceType.TypeFile, optional=True),
            choice("COMPOSITE", "Dates", dates, [each.value.capitalize() for each in COMPOSITES]),
            define(QgsProcessingParameterExtent, "EXTENT", "Extent", area, optional=True),
            *advanced(
                define(day, "START_DATE", "First date", "Earlier ones are left out.", **of_day),
                define(day, "END_DATE", "Last date", "Later ones are left out.", **of_day),
                number("PIXEL_SIZE", "Pixel size (0 = the finest band's)", size, 0.0, (0, 100_000)),
                number("CLOUD_BUFFER", "Cloud buffer", buffer, 60.0, (0, 10_000)),
            ),
            raster_output("OUTPUT", "Prepared image", bands),
        ]

    def checkParameterValues(
        self, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> tuple[bool, str]:
        return super().checkParameterValues(_without_files(parameters), context)

    def prepareAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback | None,
    ) -> bool:
        given = parameters.get("FILES") or []
        if isinstance(given, QgsProperty):
            given = self.parameterAsFileList(parameters, "FILES", context)
        self._files = [_source(e, context) for e in (given if isinstance(given, list) else [given])]
        return super().prepareAlgorithm(_without_files(parameters), context, feedback)

    def perform(self, run: AlgorithmRun) -> dict[str, Any]:
        sources = [*filter(None, [run.get("FOLDER", self.parameterAsFile)]), *self._files]
        if not sources:
            raise UserError("Nothing is given. Choose a folder of products, or some files.")
        composite = COMPOSITES[run.integer("COMPOSITE")]
        needs_dates = composite is not Composite.DATES
        found = find_products(sources, _dates(run), needs_dates, run.progress.part(0, 0.03))
        lengths = run.number("PIXEL_SIZE"), run.number("CLOUD_BUFFER")
        stack = Stack.plan(found.products, composite, _extent(run), *lengths)
        run.input_files += found.files
        with staged(run) as outputs:
            path = outputs.paths["OUTPUT"]
            if path.suffix.lower() not in (".tif", ".tiff"):
                raise UserError(f"'{path.name}' is not a GeoTIFF. End its name in .tif.")
            for line in stack.describe():
                run.progress.say(line)
            run.warn([*found.notes, *stack.notes])
            prepared = write_stack(stack, path, run.workers.count, run.progress.part(0.03, 1))
        run.warn(prepared.notes)
        for cover in prepared.covers:
            run.progress.say(cover.describe())
        return {}


def _without_files(parameters: dict[str, Any]) -> dict[str, Any]:
    """Processing would open each as a layer, and decode it to find its stretch."""
    return parameters | {"FILES": None}


def _source(given: Any, context: QgsProcessingContext) -> str | RasterSource:
    """A path as it is. A layer, or its name or address, with what the user has set on it."""
    layer = given
    if not isinstance(given, QgsMapLayer):
        if os.path.exists(given) or str(given).startswith("/vsi"):
            return str(given)
        layer = QgsProcessingUtils.mapLayerFromString(str(given), context, False)
    if layer is None:
        return RasterSource(str(given)) if SUBDATASET.match(str(given)) else str(given)
    state = LayerState.of(layer, context)
    return state.raster or state.name


def _dates(run: AlgorithmRun) -> DateRange:
    def read(name: str, otherwise: date) -> date:
        definition = run.algorithm.parameterDefinition(name)
        day = QgsProcessingParameters.parameterAsDate(definition, run.parameters, run.context)
        return day.toPyDate() if day.isValid() else otherwise

    return DateRange(read("START_DATE", date.min), read("END_DATE", date.max))


def _extent(run: AlgorithmRun) -> Extent | None:
    if not run.has("EXTENT"):
        return None
    box = run.get("EXTENT", run.algorithm.parameterAsExtent)
    if box.isEmpty():
        raise UserError("The extent has no area. Draw it again, or clear it.")
    crs = run.get("EXTENT", run.algorithm.parameterAsExtentCrs)
    wkt = crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED_GDAL)
    return Extent(box.xMinimum(), box.xMaximum(), box.yMinimum(), box.yMaximum(), wkt)
