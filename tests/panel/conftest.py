import pytest

from tests.desktop import Desktop
from tests.farm import GRID


@pytest.fixture
def desktop(farm):
    """The panel, open on the farm's image."""
    opened = Desktop(farm.image, GRID)
    yield opened
    opened.close()
