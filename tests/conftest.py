from importlib.util import find_spec

import pytest
from hypothesis import HealthCheck, settings

from tests import qgis_session

# First, so that GDAL's exceptions are on or off as this QGIS has them.
if find_spec("qgis"):  # `make test-oldest` has none
    qgis_session.start()

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture
def farm(tmp_path):
    from tests.farm import Farm

    return Farm(tmp_path)


@pytest.fixture(scope="session")
def clean(tmp_path_factory):
    """The results of `classify` on the tidy farm, which untidy inputs must match."""
    from tests.farm import Farm

    farm = Farm(tmp_path_factory.mktemp("clean"))
    return farm.classify(MODEL=farm.folder / "model.json")


@pytest.fixture(scope="session")
def data():
    if not qgis_session.DATA.is_dir():
        pytest.skip(qgis_session.NO_DATA)
    return qgis_session.DATA
