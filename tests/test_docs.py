import re
import subprocess
import sys

import pytest

from tests.files import read_raster, read_vector
from tests.qgis_session import REPOSITORY
from tests.reference_page import PAGE, page


def blocks(name, language):
    text = (REPOSITORY / "docs" / name).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.fixture(scope="module")
def tutorial(tmp_path_factory):
    """The folder in which the tutorial's commands have run."""
    folder = tmp_path_factory.mktemp("tutorial")
    subprocess.run(["bash", "-ec", "".join(blocks("tutorial.md", "sh"))], cwd=folder, check=True)
    return folder


def test_the_reference_is_in_step_with_the_code():
    assert PAGE.read_text(encoding="utf-8") == page(), "run: make reference"


def test_the_tutorial_ends_in_areas_near_the_truth_and_in_polygons(tutorial):
    truth = read_raster(tutorial / "truth.tif")
    areas = {row["name"]: row for _, row in read_vector(tutorial / "areas.csv")}
    seen = read_raster(tutorial / "final.tif") > 0
    forest = ((truth == 2) & seen).sum() / 100
    assert seen.mean() > 0.9 and float(areas["Forest"]["area_ha"]) == pytest.approx(
        forest, rel=0.05
    )
    assert {row["code"] for _, row in read_vector(tutorial / "cover.gpkg")} == set(range(1, 7))


def test_the_tutorial_ends_in_the_true_area_of_cleared_forest(tutorial):
    before, after, mapped = (
        read_raster(tutorial / f"{n}.tif") for n in ("truth", "truth-2026", "change")
    )
    cleared = ((before == 2) & (after == 1) & (mapped > 0)).sum() / 100
    [row] = (r for _, r in read_vector(tutorial / "change.csv") if r["name"] == "Forest → Cropland")
    assert 0.5 * cleared < float(row["low_ha"]) <= cleared <= float(row["high_ha"]) < 1.7 * cleared


def test_the_python_guide_runs_also_on_the_cluster_that_it_starts(tutorial):
    (tutorial / "guide.py").write_text("".join(blocks("python.md", "python")))
    run_guide = f"timeout 120 {sys.executable} guide.py"
    script = ["trap 'kill $(jobs -p)' EXIT", *blocks("python.md", "sh"), run_guide]
    subprocess.run(["bash", "-ec", "\n".join(script)], cwd=tutorial, check=True)
    assert (
        read_raster(tutorial / "mosaic-map.tif") == read_raster(tutorial / "core-map.tif")
    ).all()


def test_links_and_make_targets_in_the_docs_exist():
    targets = re.findall(r"^([\w-]+):", (REPOSITORY / "Makefile").read_text(), re.MULTILINE)
    for path in [REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md")]:
        text = path.read_text(encoding="utf-8")
        assert all((path.parent / link).exists() for link in re.findall(r"\]\(([^)#]+)", text)), (
            path
        )
        assert set(re.findall(r"(?:`|^)make (\w+)", text, re.MULTILINE)) <= set(targets), path
