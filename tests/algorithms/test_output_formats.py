"""Each format that is offered can be written, and keeps what it is given."""

from osgeo import gdal
from qgis.core import QgsApplication


def test_qgis_3_and_qgis_4_are_offered_the_raster_formats_that_are_written(farm, clean):
    provider = QgsApplication.processingRegistry().providerById("neural_landcover")
    offered = provider.supportedOutputRasterLayerFormatAndExtensions()
    assert [end for _, end in offered] == provider.supportedOutputRasterLayerExtensions()
    assert offered[0] == ("GTiff", "tif")
    for driver, end in offered:
        written = farm.predict(clean["MODEL"], OUTPUT=farm.path(f".{end}"))["OUTPUT"]
        assert gdal.Open(written).GetDriver().ShortName == driver
