"""The button that leads to each label that looks like another class."""

from __future__ import annotations

from qgis.gui import QgsMapCanvas

from ..algorithms.shared.parameter_types import tr
from .geometry import from_wkb
from .messages import Messages
from .session import Session
from .stepper import Marker
from .widgets import tool_button

ADVICE = "This label of '{}' looks like '{}'. If it is wrong, erase it. If not, label more like it."
VIEW_WIDTHS = 5


class Suspects:
    """A `button` for the suspects of the session's review, which is hidden while it has none."""

    def __init__(self, canvas: QgsMapCanvas, session: Session, messages: Messages) -> None:
        self._canvas, self._session, self._messages = canvas, session, messages
        self._marker, self._shown = Marker(canvas), -1
        tip = "Go to a label that looks wrong"
        self.button = tool_button("", tip, messages.guarded(self._show_next))

    def refresh(self, wanted: bool) -> None:
        """Follow the review."""
        review = self._session.review
        count = len(review.suspects or ()) if review and wanted else 0
        self.button.setVisible(count > 0)
        self.button.setText(tr("Suspects: {}").format(count))
        if not count:
            self._shown = -1
            self._marker.clear()

    def _show_next(self) -> None:
        session = self._session
        if session.layer and session.review and (suspects := session.review.suspects):
            self._shown = (self._shown + 1) % len(suspects)
            suspect = suspects[self._shown]
            extent = self._marker.show(session.layer.crs, from_wkb(suspect.wkb))
            extent.scale(VIEW_WIDTHS)
            self._canvas.setExtent(extent)
            self._canvas.refresh()
            names = map(session.name_of, (suspect.label, suspect.resembles))
            self._messages.warn(tr(ADVICE).format(*names))
