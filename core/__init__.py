"""Land-cover classification on numpy, scipy and GDAL. Nothing here imports QGIS."""
