"""QGIS's addresses of layers and outputs, as the files and tables that they stand for."""

from __future__ import annotations

import re
from pathlib import Path

from qgis.core import (
    QgsDataSourceUri,
    QgsMapLayer,
    QgsProcessing,
    QgsProviderRegistry,
    QgsVectorLayer,
    QgsVirtualLayerDefinition,
)
from qgis.PyQt.QtCore import QUrl

from ...core.files import Place

# Such as memory:name or ogr:dbname=…, but not a Windows drive.
PROVIDER_URI = re.compile(r"(\w{2,}):(?://)?(.*)", re.S)
# Formats in which no layer can be replaced on its own.
WRITTEN_WHOLE = (".shp", ".tab", ".csv", ".geojson", ".json", ".fgb", ".gml", ".kml")


def places_of(layer: QgsMapLayer, owner: str = "") -> list[Place]:
    """What a layer reads, with the layers that it joins or queries."""
    layers, addresses = [layer], []
    for each in layers:  # which grows on the way
        addresses.append((each.providerType(), each.source()))
        others = []
        if isinstance(each, QgsVectorLayer):
            others += [join.joinLayer() for join in each.vectorJoins()]
        if each.providerType() == "virtual":
            definition = QgsVirtualLayerDefinition.fromUrl(QUrl.fromEncoded(each.source().encode()))
            addresses += [(part.provider(), part.source()) for part in definition.sourceLayers()]
            if project := each.project():
                needed = each.dataProvider().dependencies()
                others += [project.mapLayer(dependency.layerId()) for dependency in needed]
        layers += [other for other in others if other and other not in layers]
    return [place for address in addresses for place in source_places(*address, owner)]


def source_places(provider: str, source: str, owner: str = "") -> list[Place]:
    """The place of a layer's own data. There are none if it is in memory or a web service."""
    parts = QgsProviderRegistry.instance().decodeUri(provider, source)
    if not parts.get("path"):
        uri = QgsDataSourceUri(source)
        return [Place(_database(uri), uri.table(), uri.sql(), owner)] if uri.table() else []
    file, query = Path(parts["path"]), parts.get("subset") or ""
    # A source that names no layer is the file's first.
    table = None if provider == "gdal" else parts.get("layerName") or parts.get("layerId") or 0
    if provider == "ogr" and isinstance(table, str) and file.is_dir():
        parted = [Place(file / f"{table}{end}", owner=owner) for end in WRITTEN_WHOLE]
        return [Place(file, table, query, owner), *parted]
    # Only a whole statement can name other tables. A plain filter names fields and values.
    return [Place(file, table, query if "select" in query.lower() else "", owner)]


def destination_place(address: str, appends: bool = False) -> Place | None:
    """Where a layer that is not staged is written or appended. None if it is temporary."""
    if address in ("", QgsProcessing.TEMPORARY_OUTPUT) or address.startswith("memory:"):
        return None
    match = PROVIDER_URI.match(address)
    provider, rest = match.groups() if match else ("ogr", address)
    uri = QgsDataSourceUri(rest)
    if provider not in ("ogr", "spatialite"):
        return Place(_database(uri), uri.table())
    parts = QgsProviderRegistry.instance().decodeUri("ogr", rest)
    file = Path(uri.database() or parts["path"]).resolve()
    # A new layer with no name takes the whole file: QGIS 3.22 would write it into the first.
    table = uri.table() or parts.get("layerName") or (file.stem if appends else None)
    return Place(file, None if file.suffix.lower() in WRITTEN_WHOLE else table)


def _database(uri: QgsDataSourceUri) -> Path:
    """A name for a server's schema, which is compared as a file's path is."""
    return Path(uri.service() or uri.host(), uri.database(), uri.schema() or "public")
