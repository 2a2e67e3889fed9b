"""Imports run one way, as docs/architecture.md lists the packages."""

import ast
import re
from importlib.util import resolve_name
from pathlib import Path

import pytest

from tests.qgis_session import REPOSITORY

PAGE = (REPOSITORY / "docs/architecture.md").read_text(encoding="utf-8")
ORDER = re.findall(r"`(\w+)(?:/|\.py)`", "".join(re.findall(r"^\| (`.*?`) \|", PAGE, re.M)))
SOURCES = sorted(
    p for top in ("core", "algorithms", "panel") for p in REPOSITORY.glob(f"{top}/**/*.py")
)


def stage(module):
    """The package or ground-floor module of `core` that a module is in, or else its top folder."""
    top, *rest = module.split(".")
    return rest[0] if top == "core" and rest else top


def wrong_imports(path, source):
    parts = path.with_suffix("").parts
    own, package = stage(".".join(parts)), ".".join(("root", *parts[:-1]))
    for node in ast.walk(ast.parse(source)):
        names = [each.name for each in node.names] if isinstance(node, ast.Import) else []
        if isinstance(node, ast.ImportFrom):
            names = [resolve_name("." * node.level + (node.module or ""), package)]
        for name in names:
            inside = re.sub(r"^(root|neural_landcover)\.", "", name)
            if inside == name:
                if parts[0] == "core" and name.startswith(("qgis", "PyQt", "processing")):
                    yield name
            elif stage(inside) != own:
                past_its_interface = inside.startswith("core.") and inside.count(".") > 1
                if past_its_interface or stage(inside) not in ORDER[: ORDER.index(own)]:
                    yield inside


def test_each_package_imports_only_the_interfaces_of_those_before_it():
    paths = [path.relative_to(REPOSITORY) for path in SOURCES]
    found = {str(p): list(wrong_imports(p, (REPOSITORY / p).read_text("utf-8"))) for p in paths}
    assert len(found) > 80 and not {path: names for path, names in found.items() if names}


@pytest.mark.parametrize(
    "line",
    [
        "from ..model import Model",
        "from ..scene.raster import Raster",
        "from ...algorithms import provider",
        "import neural_landcover.core.files",
        "def late():\n    import qgis.core",
    ],
)
def test_an_import_the_wrong_way_is_seen(line):
    assert list(wrong_imports(Path("core/labels/layer.py"), line))
