"""The line in which the panel says why it did not do something."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QLabel

from ..core.errors import UserError

WARNING = "background: #fff3cd; color: #5c4400; padding: 4px; border-radius: 3px"


class Messages(QLabel):
    """A warning that stays until the user's next action."""

    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.setStyleSheet(WARNING)
        self.hide()

    def warn(self, text: str) -> None:
        """Show a warning, or none if the text is empty."""
        self.setText(text)
        self.setVisible(bool(text))
        self.changed.emit()

    def guarded(self, action: Callable[..., object]) -> Callable[..., None]:
        """The action, with its refusals shown here."""

        def act(*arguments: Any) -> None:
            self.warn("")
            try:
                action(*arguments)
            except UserError as error:
                self.warn(str(error))

        return act
