"""The layer of labels: making one, reading it, and painting on it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from qgis.core import (
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
    QgsProject,
    QgsRasterLayer,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
    QgsVectorLayerUtils,
    QgsWkbTypes,
)

from ..algorithms.shared.fields import make_fields
from ..algorithms.shared.layer_legend import LayerLegend, plain_value
from ..core.errors import UserError
from ..core.labelling import ClassList, LabelClass
from ..core.labels import LabelRecord, Labels, Value, class_key
from ..core.progress import Progress
from ..core.wording import title_of
from .background import Job
from .class_style import Restyle, is_hidden, show_classes
from .editing import Editor, require_done, require_room
from .geometry import Crs, polygons_of, reprojected
from .new_files import new_file

NEW_FIELD = "class"


def new_label_layer(image: QgsRasterLayer) -> QgsVectorLayer:
    """An empty layer in the project. It has a file, since a scratch layer is lost on closing."""
    path, project = new_file(image, "labels.gpkg"), QgsProject.instance()
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = "GPKG"
    layout = (make_fields([(NEW_FIELD, str)]), QgsWkbTypes.Type.MultiPolygon, image.crs())
    writer = QgsVectorFileWriter.create(str(path), *layout, project.transformContext(), options)
    problem = writer.errorMessage()
    del writer  # which closes the file
    layer = QgsVectorLayer(str(path), Path(path).stem, "ogr")
    if not layer.isValid():
        raise UserError(f"'{path}' cannot be written. Save the project elsewhere. {problem}")
    layer.setCrs(image.crs())
    project.addMapLayer(layer, False)
    project.layerTreeRoot().insertLayer(0, layer)
    return layer


@dataclass(frozen=True)
class LabelLayer:
    """A polygon layer with its class `field`. Geometries come and go in the image's `crs`."""

    layer: QgsVectorLayer
    field: str
    crs: Crs
    editor: Editor

    def reading(self) -> Job:
        """A job that gives the labels as they are now, saved or not, and their classes."""
        layer, field, legend = self.layer, self.field, LayerLegend.of(self.layer)
        source, column = QgsVectorLayerFeatureSource(layer), layer.fields().lookupField(field)
        request = QgsFeatureRequest().setSubsetOfAttributes([column])
        request.setDestinationCrs(self.crs, QgsProject.instance().transformContext())
        title, numeric = title_of(layer.source(), layer.name()), layer.fields()[column].isNumeric()

        def read(progress: Progress) -> Iterator[tuple[Labels, ClassList]]:
            records = []
            for each in source.getFeatures(request):
                progress.check()
                wkb = bytes(each.geometry().asWkb())
                records.append(LabelRecord(each.id(), wkb, plain_value(each[column])))
            values = (record.label for record in records)
            classes = ClassList.of(values, legend.names(field), legend.colours(field), numeric)
            yield Labels(title, field, records, "another area"), classes

        return read

    def show(self, classes: ClassList) -> None:
        """Keep a class list in the layer's style."""
        for each in classes.classes:
            if not each.count:
                require_room(self.layer, self.field, each.values[0])
        show_classes(self.layer, self.field, classes)

    def paint(self, shape: QgsGeometry, value: Value, pixel_area: float) -> None:
        """Add a label, which takes the place of other classes' labels under it."""
        own = reprojected(shape, self.crs, self.layer.crs())
        rivals = [f for f in self._touching(own) if self._key(f) not in (class_key(value), None)]
        with self.editor.command(self.layer, "Add a label"):
            self._cut(rivals, own, pixel_area * own.area() / shape.area())
            for part in self._fitted(polygons_of(own)):
                self._add(part, {self.layer.fields().lookupField(self.field): value})

    def erase(self, shape: QgsGeometry, pixel_area: float, whole: bool) -> None:
        """Rub out what shows under a shape, or else the `whole` of each polygon that it touches."""
        own = reprojected(shape, self.crs, self.layer.crs())
        touched = self._touching(own)
        if touched := [f for f in touched if not is_hidden(self.layer, self.field, self._key(f))]:
            with self.editor.command(self.layer, "Erase labels"):
                if whole:
                    for feature in touched:
                        parts = polygons_of(_valid(feature))
                        self._keep(feature, [each for each in parts if each.disjoint(own)])
                else:
                    self._cut(touched, own, pixel_area * own.area() / shape.area())

    def relabel(self, old: LabelClass, new: LabelClass | None, classes: ClassList) -> None:
        """Give a class's labels to another class, or delete them. `classes` is the list after."""
        layer, column = self.layer, self.layer.fields().lookupField(self.field)
        request = QgsFeatureRequest().setFlags(QgsFeatureRequest.Flag.NoGeometry)
        ids = [each.id() for each in layer.getFeatures(request) if self._key(each) == old.key]
        if layer.subsetString() and not (new and new.values == old.values):
            raise UserError(
                f"Layer '{layer.name()}' has a filter, which may hide some labels of "
                f"'{old.name}'. Clear the filter to change the whole class."
            )
        require_room(layer, self.field, new.values[0] if new else None)
        with self.editor.command(layer, "Change a class"):
            for each in ids:
                if not new:
                    require_done(layer.deleteFeature(each), layer)
                elif new.values != old.values:
                    require_done(layer.changeAttributeValue(each, column, new.values[0]), layer)
            layer.undoStack().push(Restyle(layer, self.field, classes, old.key))

    def undo(self) -> None:
        """Take the last edit back."""
        self.layer.undoStack().undo()
        self.layer.triggerRepaint()

    def redo(self) -> None:
        """Make the edit that was taken back again."""
        self.layer.undoStack().redo()
        self.layer.triggerRepaint()

    def _key(self, feature: QgsFeature) -> Value:
        return class_key(plain_value(feature[self.field]))

    def _touching(self, shape: QgsGeometry) -> list[QgsFeature]:
        near = self.layer.getFeatures(QgsFeatureRequest(shape.boundingBox()))
        return [each for each in near if _valid(each).intersection(shape).area() > 0]

    def _cut(self, features: list[QgsFeature], shape: QgsGeometry, pixel_area: float) -> None:
        for feature in features:
            # A sliver along the cut would still label the pixel under it.
            left = [
                part
                for part in polygons_of(_valid(feature).difference(shape))
                if part.area() > pixel_area / 2 or part.distance(shape) > pixel_area**0.5
            ]
            self._keep(feature, left)

    def _keep(self, feature: QgsFeature, parts: list[QgsGeometry]) -> None:
        """Leave only some polygons of a feature."""
        if not parts:
            require_done(self.layer.deleteFeature(feature.id()), self.layer)
            return
        first, *others = self._fitted(parts)
        require_done(self.layer.changeGeometry(feature.id(), first), self.layer)
        keys = self.layer.primaryKeyAttributes()
        for part in others:
            self._add(part, {k: v for k, v in enumerate(feature.attributes()) if k not in keys})

    def _fitted(self, parts: list[QgsGeometry]) -> list[QgsGeometry]:
        """Polygons as the layer's type has them: in one geometry, or in one each."""
        return QgsGeometry.collectGeometry(parts).coerceToType(self.layer.wkbType())

    def _add(self, shape: QgsGeometry, attributes: dict[int, object]) -> None:
        context = self.layer.createExpressionContext()
        feature = QgsVectorLayerUtils.createFeature(self.layer, shape, attributes, context)
        require_done(self.layer.addFeature(feature), self.layer)


def _valid(feature: QgsFeature) -> QgsGeometry:
    return feature.geometry().makeValid()
