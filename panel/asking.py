"""'Ask me': the stepper on suggested places, which are renewed as the model learns."""

from __future__ import annotations

from typing import Any

from ..algorithms.shared.parameter_types import tr
from ..algorithms.shared.threads import workers
from ..core.labelling import BATCH, Questions
from ..core.model import Model
from ..core.training import Suggestion, suggest_labels
from .background import Lane
from .geometry import Crs, from_wkb
from .messages import Messages
from .session import Session
from .stepper import Stepper


class Asking:
    """The steps of 'Ask me'. `questions` are kept from one bout to the next."""

    def __init__(self, session: Session, stepper: Stepper, messages: Messages) -> None:
        self._session, self._stepper, self._messages = session, stepper, messages
        self.lane, self.questions, self._crs = Lane(self._refuse), Questions(), Crs()
        self._asked_by: Model | None = None
        # For each past question of this bout, the place of its answer in the undo stack.
        self._answers: list[int | None] = []
        self._saved = 0  # how many of them can no longer be undone
        session.learnt.connect(self._look_for_more)
        session.saved.connect(self._note_saving)

    def start(self, crs: Crs) -> None:
        """Begin to ask. `crs` is the image's."""
        self._crs, self._answers, self._saved = crs, [], 0
        self.questions.waiting.clear()
        self._stepper.start(self)
        self._show()

    def answer(self, at: int) -> None:
        session, question = self._session, self.questions.current
        if question and session.layer and session.grower and at < len(session.classes.classes):
            value, pixel_area = session.classes.classes[at].values[0], session.grower.pixel_side**2
            session.layer.show(session.classes)
            session.layer.paint(from_wkb(question.place.wkb), value, pixel_area)
            self._advance(session.layer.layer.undoStack().index())

    def skip(self) -> None:
        if self.questions.current:
            self._advance(None)

    def back(self) -> None:
        if self._can_go_back:
            answer, layer = self._answers.pop(), self._session.layer
            if layer and answer == layer.layer.undoStack().index():
                layer.undo()
            self.questions.go_back()
            self._show()

    def stop(self) -> None:
        self.lane.cancel()
        self._stepper.finish()

    @property
    def _can_go_back(self) -> bool:
        return len(self._answers) > self._saved

    def _note_saving(self) -> None:
        self._saved = len(self._answers)
        self._stepper.back.setEnabled(False)

    def _advance(self, answer: int | None) -> None:
        self._answers.append(answer)
        self.questions.advance()
        self._show()

    def _show(self) -> None:
        session, question, stepper = self._session, self.questions.current, self._stepper
        if question and session.grower:
            guess = tr("The map says {}.").format(session.name_of(question.guess))
            answered = sum(each is not None for each in self._answers)
            detail = [tr("Answered: {}.").format(answered), *[guess] * bool(question.guess)]
            stepper.say(
                tr("What is inside the small outline?"), " ".join(detail), self._can_go_back
            )
            stepper.go_to(from_wkb(question.place.wkb), self._crs, session.grower.pixel_side)
        else:
            stepper.marker.clear()
            stepper.say(tr("Looking for a good question…"), "", self._can_go_back)
        self._look_for_more()

    def _look_for_more(self) -> None:
        session, questions = self._session, self.questions
        scene, model, labels = session.scene, session.model, session.labels
        if not self._stepper.steps or not scene or self.lane.busy:
            return
        if not questions.wants_more(model is not self._asked_by):
            return
        self._asked_by, asked, threads = model, questions.asked, workers()
        options: dict[str, Any] = {"asked": asked, "seed": len(asked), "workers": threads}
        self.lane.add(
            lambda p: [suggest_labels(scene, BATCH, model, labels, progress=p, **options)],
            self._take,
        )

    def _take(self, places: list[Suggestion]) -> None:
        was_waiting = not self.questions.current
        self.questions.refill(places, self._asked_by.legend.names if self._asked_by else ())
        if not self.questions.current:
            self._refuse(tr("There is no place left to ask about."))
        elif was_waiting:
            self._show()

    def _refuse(self, problem: str) -> None:
        self.stop()
        self._messages.warn(problem)
