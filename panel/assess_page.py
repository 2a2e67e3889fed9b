"""The page on which a user labels reference points blind, and goes on to `assess`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from qgis.core import QgsFeatureRequest, QgsProject
from qgis.PyQt.QtWidgets import QWidget

from ..algorithms.shared.layer_legend import LayerLegend, plain_value
from ..algorithms.shared.parameter_types import tr
from ..algorithms.shared.threads import workers
from ..core.assessment import DATE_FIELDS, ClassMap
from ..core.errors import UserError
from ..core.labelling import ClassList, reference_classes
from ..core.progress import Progress
from .background import Lane
from .blindfold import Blindfold, layers_by_class
from .class_table import ClassTable, NameBox
from .dialogs import open_dialog
from .editing import Editor, save
from .inputs import FieldChoice, is_class_map, raster_source
from .messages import Messages
from .new_files import new_file
from .reference_steps import ReferenceSteps, gaps_in
from .stepper import Stepper
from .widgets import (
    Filter,
    LayerChoice,
    Links,
    boxed,
    button,
    column,
    form,
    note,
    row,
    timer,
    tool_button,
)

INTRODUCTION = (
    "For figures to publish, label random points without seeing the map. Its accuracy and its "
    "areas then get 95% intervals."
)


class AssessPage(QWidget):
    """The choice of a map and its points, and the blind stepper.

    `training_classes` gives the classes whose keys the user already knows.
    """

    def __init__(
        self, iface: Any, editor: Editor, training_classes: Callable[[], ClassList]
    ) -> None:
        super().__init__()
        self._iface, self._editor, self._training_classes = iface, editor, training_classes
        self._links, self._edits, self._blindfold = Links(), Links(), Blindfold(iface.mapCanvas())
        self.messages = Messages()
        self.stepper = Stepper(iface.mapCanvas(), self.messages)
        self.lanes, guarded = [Lane(self.messages.warn, self.refresh)], self.messages.guarded
        self.class_map = LayerChoice(Filter.RasterLayer, "The map to assess", "Choose a map")
        self.points = LayerChoice(Filter.PointLayer, "Its reference points", "None yet")
        self.field, self._later = FieldChoice(), timer(self, 0, self.refresh)
        self._once_saved = timer(self, 0, self._ask_anew)
        self.create = tool_button("Create…", "Draw random points", guarded(self._create))
        self.images = {
            name: LayerChoice(Filter.RasterLayer, f"The image to show for the class {name}")
            for name in DATE_FIELDS
        }
        self._dates = boxed(form(*((f"Image {name}", own) for name, own in self.images.items())))
        points = row(self.points, self.field, self.create)
        points.setStretch(0, 1)
        choices = form(("Map", self.class_map), ("Points", points))
        self.progress = note()
        self.start = button("Label the points", "With the map hidden", guarded(self._start))
        self.assess = button("Assess…", "Open 'Assess map accuracy'", guarded(self._assess))
        self.save = button("Save", "Save the points' classes", guarded(self._save))
        self._setup = boxed(
            column(
                *(note(INTRODUCTION), choices, self._dates, self.progress),
                row(self.start, self.save, self.assess),
            )
        )
        self.table, self.name_box = ClassTable(""), NameBox("A class that the map lacks")
        self.table.set_asking(True)
        self._answers = boxed(column(self.name_box, self.table))
        self.setLayout(column(self._setup, self.stepper, self._answers, self.messages))
        self.layout().setStretchFactor(self._answers, 100)
        self.layout().addStretch(1)

        self.class_map.chosen.connect(self._take_choice)
        self.points.chosen.connect(self._take_points)
        self.field.currentTextChanged.connect(self._take_choice)
        self.stepper.changed.connect(self._take_stepper)
        self.table.clicked_on.connect(self.choose)
        self.name_box.named.connect(guarded(self._answer_with_new))
        self._take_points()

    def attach(self) -> None:
        """Follow the project, as the page comes into view."""
        self._links.add_with_arguments(self._offer, QgsProject.instance().layersAdded)
        if self.class_map.currentLayer() is None:
            self._offer(QgsProject.instance().layerTreeRoot().layerOrder()[::-1])
        self._watch_points()
        self._take_fields()
        self.refresh()

    def detach(self) -> None:
        """Stop asking, and show the layers again."""
        self._links.clear()
        self._edits.clear()
        self._take_choice()

    def choose(self, at: int) -> None:
        """Answer the question with the class in a row."""
        if self.stepper.steps and at < len(self.table.classes):
            self._iface.mapCanvas().setFocus()
            self.messages.guarded(self.stepper.steps.answer)(at)

    def refresh(self) -> None:
        """Show what is left to do."""
        points, fields, asking = self.points.currentLayer(), self._fields(), self.stepper.steps
        has_map = self.class_map.currentLayer() is not None
        text = tr("Create the points." if has_map else "Make a map first, and choose it here.")
        done = left = 0
        if has_map and fields and not asking:
            left = len({point for point, _ in gaps_in(points, fields)})
            done = points.featureCount() - left
            text = tr("{:,} of {:,} points are labelled.").format(done, done + left)
            text += tr(" Now assess the map.") * (not left)
        self.progress.setText(tr("Reading the map's classes…") if self.lanes[0].busy else text)
        self.create.setEnabled(has_map)
        self.start.setEnabled(left > 0)
        self.assess.setEnabled(done > 0)
        self.save.setEnabled(points is not None and points.isModified())
        self._setup.setVisible(not asking)
        self._answers.setVisible(bool(asking))
        self._dates.setVisible(len(fields) > 1)
        self.field.setVisible(self.field.count() > 1 and len(fields) < 2)

    def _fields(self) -> list[str]:
        """The fields to fill in: two for a map of change."""
        names = {name.lower(): name for name in map(self.field.itemText, range(self.field.count()))}
        if names.keys() >= set(DATE_FIELDS):
            return [names[each] for each in DATE_FIELDS]
        return [self.field.currentText()] if names else []

    def _offer(self, layers: list[Any]) -> None:
        """Choose the last map and the last sample among some layers."""
        for layer in () if self.stepper.steps else layers:
            if layer in self.class_map.layers() and is_class_map(layer):
                self.class_map.setLayer(layer)
            if layer in self.points.layers() and "stratum" in layer.fields().names():
                self.points.setLayer(layer)

    def _take_points(self) -> None:
        self._list_fields("")
        self._watch_points()
        self._take_choice()

    def _take_fields(self) -> None:
        before = self._fields()
        self._list_fields(self.field.currentText())
        if self._fields() != before:
            self._take_choice()

    def _list_fields(self, kept: str) -> None:
        likeliest = (kept, "reference", "class")
        self.field.offer(self.points.currentLayer(), likeliest, "stratum", "weight")

    def _watch_points(self) -> None:
        self._edits.clear()
        if (points := self.points.currentLayer()) is not None:
            edits = (points.layerModified, points.afterCommitChanges, points.afterRollBack)
            self._edits.add(self._later.start, *edits)
            self._edits.add(self._take_fields, points.updatedFields)
            ends = (points.afterCommitChanges, points.editingStopped)
            self._edits.add(self._once_saved.start, *ends)

    def _ask_anew(self) -> None:
        """Saving can give the points other ids, and the answers would then go to other points."""
        if isinstance(steps := self.stepper.steps, ReferenceSteps):
            steps.begin()

    def _take_choice(self) -> None:
        self.lanes[0].cancel()
        self.stepper.do("stop")
        self.refresh()

    def _take_stepper(self) -> None:
        if not self.stepper.steps:
            self._blindfold.take_off()
        self.refresh()

    def _start(self) -> None:
        points, class_map, name = (
            self.points.currentLayer(),
            self.class_map.currentLayer(),
            self._fields()[0],
        )
        source, styles = raster_source(class_map), LayerLegend.of(class_map).styles
        style = {int(code): look for code, look in styles.items() if isinstance(code, (int, float))}
        listed = LayerLegend.of(points).value_maps.get(name.lower(), [])
        numeric, known = points.fields().field(name).isNumeric(), self._training_classes()
        request = QgsFeatureRequest().setFlags(QgsFeatureRequest.Flag.NoGeometry)
        used = [
            plain_value(p[each]) for p in points.getFeatures(request) for each in self._fields()
        ]
        if source is None:
            raise UserError(f"Map '{class_map.name()}' cannot be read. Check its file.")

        def read(progress: Progress) -> Iterator[ClassList]:
            legend = None if listed else ClassMap.survey(source, style, workers(), progress).legend
            yield reference_classes(listed, legend, style.values(), used, known, numeric)

        self.lanes[0].replace(read, self.messages.guarded(self._begin))
        self.refresh()

    def _begin(self, classes: ClassList) -> None:
        points, class_map = self.points.currentLayer(), self.class_map.currentLayer()
        steps = ReferenceSteps(
            points, self._fields(), class_map, classes, self.stepper, self._editor, self._show_date
        )
        self._blindfold.put_on([points, class_map, *layers_by_class()])
        self.table.fill(classes.classes)
        self._iface.actionPan().trigger()
        self.stepper.start(steps)
        steps.begin()

    def _show_date(self, asked: str) -> None:
        for name, choice in self.images.items() if asked.lower() in self.images else ():
            if (image := choice.currentLayer()) is not None:
                self._blindfold.show(image, name == asked.lower())

    def _answer_with_new(self, name: str) -> None:
        if isinstance(steps := self.stepper.steps, ReferenceSteps):
            if not steps.classes.named(name):
                steps.classes = steps.classes.with_new(name)
                self.table.fill(steps.classes.classes)
            self.choose(steps.classes.classes.index(steps.classes.named(name)))

    def _save(self) -> None:
        save(self.points.currentLayer())

    def _create(self) -> None:
        class_map = self.class_map.currentLayer()
        points = new_file(class_map, "points.gpkg")
        open_dialog("reference_points", {"INPUT": class_map, "OUTPUT": points})

    def _assess(self) -> None:
        class_map, points = self.class_map.currentLayer(), self.points.currentLayer()
        given = {"INPUT": class_map, "REFERENCE": points, "CLASS_FIELD": self._fields()[0]}
        files = {"REPORT": "assessment.html", "AREAS": "areas.csv"}
        open_dialog("assess", given | {k: new_file(class_map, end) for k, end in files.items()})
