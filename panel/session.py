"""What the panel knows: the scene, the labels, and the model, each kept up with the one before."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..algorithms.shared.threads import workers
from ..core.labelling import ClassList, Review, quick_fit, review
from ..core.labels import Labels, RegionGrower, class_key
from ..core.model import Model
from ..core.scene import Scene
from ..core.study import Study
from .background import Lane
from .label_layer import LabelLayer
from .widgets import Links, timer

# A review takes many fits, so it waits for a pause in the editing.
REVIEW_AFTER_MS = 1200


class Session(QObject):
    """The state of the labelling. All that is slow happens in the background."""

    changed = pyqtSignal()
    learnt = pyqtSignal()
    saved = pyqtSignal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.grower: RegionGrower | None = None
        self.layer: LabelLayer | None = None
        self.labels: Labels | None = None
        self.classes = ClassList()
        self.study: Study | None = None
        self.model: Model | None = None
        self.review: Review | None = None
        self.opening, self.reading, self.fitting, self.reviewing = self.lanes = [
            Lane(self._refuse, self.changed.emit) for _ in range(4)
        ]
        self._links = Links()
        self._reread, self._pause = (
            timer(self, 0, self._read),
            timer(self, REVIEW_AFTER_MS, self._review),
        )

    @property
    def scene(self) -> Scene | None:
        """The scene, once it is open."""
        return self.grower.scene if self.grower else None

    @property
    def problem(self) -> str:
        """Why there is no scene or no model, if something is wrong."""
        return next((lane.problem for lane in self.lanes if lane.problem), "")

    @property
    def learning(self) -> bool:
        """Whether a model for the latest edit is on its way."""
        return self._reread.isActive() or any(lane.busy for lane in self.lanes[:3])

    def open_scene(self, rasters: dict[str, Any] | None) -> None:
        """Start over with other rasters, as `Scene.open` takes them, or with none."""
        self.grower = None
        self._forget_model()
        self.opening.cancel()
        if rasters:
            self.opening.add(
                lambda p: [RegionGrower.of(Scene.open(**rasters), p)], self._take_scene
            )
        self.changed.emit()

    def use_layer(self, layer: LabelLayer | None) -> None:
        """Start over with other labels, or with none."""
        self._links.clear()
        self.reading.cancel()
        self._reread.stop()
        self.layer, self.labels = layer, None
        self.classes = ClassList()
        self._forget_model()
        if layer:
            own = layer.layer
            edits = (own.layerModified, own.afterRollBack, own.afterCommitChanges, own.dataChanged)
            looks = (own.subsetStringChanged, own.crsChanged, own.rendererChanged, own.styleChanged)
            self._links.add(self._note_edit, *edits, *looks)
            self._links.add(self.saved.emit, own.afterCommitChanges)
            self._note_edit()
        self.changed.emit()

    def set_classes(self, classes: ClassList) -> None:
        """Change the class list, and not the labels."""
        if self.layer:
            self.layer.show(classes)
            self.classes = classes
            self.changed.emit()

    def name_of(self, legend_name: str) -> str:
        """The user's name for one of the model's classes."""
        found = self.classes.find(legend_name)
        return found.name if found else legend_name

    def _note_edit(self) -> None:
        self.reading.cancel()
        self._reread.start()

    def _read(self) -> None:
        if self.layer:
            self.reading.replace(self.layer.reading(), self._take_labels)

    def _take_scene(self, grower: RegionGrower) -> None:
        self.grower = grower
        self._fit()

    def _take_labels(self, found: tuple[Labels, ClassList]) -> None:
        before, (self.labels, self.classes) = self.labels, found
        if before is None or _content(before) != _content(self.labels):
            self._fit()

    def _fit(self) -> None:
        scene, labels, threads = self.scene, self.labels, workers().count
        if not scene:
            return
        if not labels or sum(each.count > 0 for each in self.classes.classes) < 2:
            self._forget_model()
            return
        self._stop_learning()
        calibration = self.model.predictor.calibration if self.model else None
        self.fitting.add(
            lambda progress: [quick_fit(scene, labels, calibration, threads, progress)],
            self._take_fit,
        )

    def _take_fit(self, fit: tuple[Study, Model]) -> None:
        self.study, self.model = fit
        if self.grower:  # so that what has been decoded serves the next fit and the preview
            self.grower = replace(self.grower, scene=self.study.opened)
        self._pause.start()
        self.learnt.emit()

    def _review(self) -> None:
        if study := self.study:
            self.reviewing.replace(lambda progress: review(study, progress), self._take_review)

    def _take_review(self, found: Review) -> None:
        self.review = found
        if self.model is not found.model:
            self.model = found.model
            self.learnt.emit()
        self.changed.emit()

    def _stop_learning(self) -> None:
        self._pause.stop()
        self.fitting.cancel()
        self.reviewing.cancel()
        self.study, self.review = None, None

    def _forget_model(self) -> None:
        self._stop_learning()
        self.model = None
        self.learnt.emit()

    def _refuse(self, _problem: str) -> None:
        if not self.reviewing.problem:
            self.model = None
            self.learnt.emit()


def _content(labels: Labels) -> set[tuple[object, ...]]:
    """What a model depends on. Saving changes the ids and the order."""
    return {(record.wkb, class_key(record.label)) for record in labels.records}
