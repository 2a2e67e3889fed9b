"""Labels from a CSV file, as spreadsheets save it."""

import numpy as np
import pytest
from qgis.core import (
    QgsProcessingException,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QUrl

from tests.farm import GRID, SQUARES, TRUTH


def csv_layer(farm, text, encoding="utf-8", **options):
    path = farm.path(".csv")
    path.write_bytes(text.encode(encoding))
    query = "&".join(
        f"{k}={v}"
        for k, v in ({"xField": "x", "yField": "y", "crs": "EPSG:32633"} | options).items()
    )
    return QgsVectorLayer(
        f"{QUrl.fromLocalFile(str(path)).toString()}?{query}", "points", "delimitedtext"
    )


def csv_text(names=("crop", "forêt", "water")):
    places = [(row + a, col + b, k) for row, col, k in SQUARES for a in (0, 4) for b in (0, 4)]
    lines = ["{},{},{}".format(*GRID.to_map(c + 0.5, r + 0.5), names[k]) for r, c, k in places]
    return "\n".join(["x,y,class", *lines]) + "\n"


CSV_FORMS = {
    "byte-order mark and CRLF": lambda text: (
        text.replace("\n", "\r\n"),
        {"encoding": "utf-8-sig"},
    ),
    "semicolons and decimal commas": lambda text: (
        text.replace(",", ";").replace(".", ","),
        {"delimiter": ";", "decimalPoint": ","},
    ),
    "case and spaces": lambda text: (
        text.replace("forêt", " FORÊT ", 3).replace("class", " Class "),
        {},
    ),
    "decomposed accents": lambda text: (text.replace("ê", "e\u0302"), {}),
    "empty rows and cells": lambda text: (text + "\n,,\n500005,4999995,\n,,crop\n", {}),
}


@pytest.mark.parametrize("form", CSV_FORMS)
def test_points_from_a_csv_in_any_form_give_the_same_map(farm, form):
    expected = farm.classify(TRAINING=csv_layer(farm, csv_text()), METHOD=1)
    text, options = CSV_FORMS[form](csv_text())
    outcome = farm.classify(TRAINING=csv_layer(farm, text, **options), METHOD=1)
    outcome.assert_same(expected)
    assert outcome.metrics["scored_pixels"] == 48 and np.mean(outcome.codes == TRUTH + 1) > 0.95


def test_a_csv_in_the_wrong_encoding_or_with_no_geometry_is_refused(farm):
    with pytest.raises(QgsProcessingException, match="wrong text encoding"):
        farm.classify(TRAINING=csv_layer(farm, csv_text(), "cp1252"))
    (farm.folder / "table.csv").write_text(csv_text(), encoding="utf-8")
    with pytest.raises(QgsProcessingException, match="delimited text layer"):
        farm.classify(TRAINING=farm.folder / "table.csv")
