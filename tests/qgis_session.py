"""Runs the plugin's algorithms on a real QGIS, in this process or through qgis_process."""

import json
import os
import subprocess
from functools import cache
from pathlib import Path

REPOSITORY = Path(__file__).parents[1]
DATA = Path(os.environ.get("NEURAL_LANDCOVER_DATA", REPOSITORY.parent / "shared" / "data"))
SCENES = (
    "amazon-landsat5",
    "amazon-sentinel2",
    "carolina-landsat7",
    "gewata-landsat7",
    "indian-pines",
    "slovenia-sentinel2",
)
NO_DATA = "the real scenes are absent: set NEURAL_LANDCOVER_DATA to their folder"


@cache
def start():
    from qgis.core import QgsApplication

    application = QgsApplication([], True)
    application.initQgis()

    from processing.core.Processing import Processing

    from neural_landcover import classFactory

    Processing.initialize()
    plugin = classFactory(None)
    plugin.initProcessing()
    return application, plugin


def run(algorithm, feedback=None, context=None, is_child=False, **parameters):
    """The results of processing.run, with the log under the key "log"."""
    start()
    import processing
    from qgis.core import QgsProcessingFeedback

    feedback = feedback or QgsProcessingFeedback()
    plain = {name: _plain(value) for name, value in parameters.items()}
    name = algorithm if ":" in algorithm else f"neural_landcover:{algorithm}"
    results = processing.run(
        name, plain, feedback=feedback, context=context, is_child_algorithm=is_child
    )
    return {**results, "log": feedback.textLog()}


def command(algorithm, **parameters):
    name = algorithm if "." in str(algorithm) else f"neural_landcover:{algorithm}"
    arguments = [
        f"{key}={each}"
        for key, value in parameters.items()
        for each in (value if isinstance(value, list) else [value])
    ]
    return ["qgis_process", "--json", "run", str(name), "--", *arguments]


def run_command(algorithm, **parameters):
    done = subprocess.run(command(algorithm, **parameters), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)["results"]


def _plain(value):
    if isinstance(value, list):
        return [_plain(each) for each in value]
    return str(value) if isinstance(value, Path) else value
