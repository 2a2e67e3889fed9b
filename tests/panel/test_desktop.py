"""The panel in QGIS's own program, and its absence from qgis_process."""

import json
import os
import shutil
import subprocess

import pytest
from qgis.core import Qgis

from tests.farm import NAMES, TRUTH
from tests.files import read_raster
from tests.qgis_session import REPOSITORY, command

SETTINGS = """[PythonPlugins]
neural_landcover=true
processing=true
[fonts]
downloadMissingFonts=false
[core]
NewsFeed\\httpsfeedqgisorg\\disabled=true
[app]
news-feed\\items\\httpsfeedqgisorg\\disabled=true
"""


def test_from_the_menu_to_a_saved_map_and_points_and_out_again(farm):
    screen = []
    if Qgis.QGIS_VERSION_INT < 34400:  # whose desktop crashes as it starts off screen
        if not shutil.which("xvfb-run"):
            pytest.skip("this QGIS's desktop needs xvfb-run")
        screen = ["xvfb-run", "-a", "env", "QT_QPA_PLATFORM=xcb"]
    settings = farm.folder / "profiles/default/QGIS/QGIS3.ini"
    settings.parent.mkdir(parents=True)
    settings.write_text(SETTINGS)
    given = {
        "QGIS_CUSTOM_CONFIG_PATH": farm.folder,
        "DISPLAY": os.environ.get("DISPLAY", "none"),  # it asks for one even off screen
        "IMAGE": farm.image,
        "LABELS": farm.labels,
        "PYTHONPATH": f"{os.environ['PYTHONPATH']}{os.pathsep}{REPOSITORY}",
    }
    script = REPOSITORY / "tests/panel/in_the_desktop.py"
    subprocess.run(
        [*screen, "qgis", "--nologo", "--noversioncheck", "--code", script],
        env=os.environ | given,
        cwd=farm.folder,
        timeout=120,
        check=True,
    )
    found = json.loads((farm.folder / "found.json").read_text())
    assert found.pop("errors") == found.pop("threads") == found.pop("left") == []
    assert found == {
        "preview_hidden": True,
        "tabbed": True,
        "back_to_labelling": True,
        "classes": list(NAMES),
        "merged": 8,
    }
    assert (read_raster(farm.folder / "farm_map.tif") == TRUTH + 1).mean() > 0.95
    assert (farm.folder / "farm_report.html").exists()


def test_qgis_process_never_imports_the_panel(farm):
    job = command("suggest_labels", INPUT=farm.image, OUTPUT=farm.path(".gpkg"))
    listing = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    imported = subprocess.run(job, env=listing, capture_output=True, text=True, check=True).stderr
    assert "neural_landcover.algorithms" in imported and "neural_landcover.panel" not in imported
