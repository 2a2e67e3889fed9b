"""Opens the algorithms' own dialogs, filled in."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsMapLayer
from qgis.PyQt import sip
from qgis.utils import iface, plugins

from ..core.errors import UserError


def open_dialog(algorithm: str, parameters: dict[str, Any]) -> Any:
    """The open dialog of one of the plugin's algorithms. It does not block the desktop."""
    if "processing" not in plugins:
        raise UserError("Turn Processing on first, in Plugins > Manage and Install Plugins.")
    from processing import createAlgorithmDialog

    plain = {name: _plain(value) for name, value in parameters.items()}
    dialog = createAlgorithmDialog(f"neural_landcover:{algorithm}", plain)
    sip.transferto(dialog, iface)  # or Python would collect its half, and Run would do nothing
    dialog.show()
    return dialog


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, QgsMapLayer):
        return value.id()
    return str(value) if isinstance(value, Path) else value
