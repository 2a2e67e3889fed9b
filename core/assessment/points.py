"""A layer of reference points, with each place counted once."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from osgeo import ogr

from ..arrays import Array
from ..errors import UserError
from ..labels import UNLABELLED, LabelRecord, Shapes
from ..wording import feature_ids, skipped

# Points closer than a pixel over this are one. Others count apart, also on the same pixel.
STEPS_PER_PIXEL = 100


@dataclass(frozen=True)
class Points:
    """The labelled points on a map's grid, with a record, a pixel and a true class each.

    `drawn` is all the layer's points, on the grid or not, and `labelled` those with a label.
    """

    title: str
    records: list[LabelRecord]
    rows: Array
    cols: Array
    classes: Array
    drawn: list[LabelRecord]
    labelled: list[LabelRecord]
    notes: list[str]

    @classmethod
    def of(cls, shapes: Shapes, classes: Array) -> Points:
        """The points among shapes. `classes` has each record's. Copies that differ are refused."""
        title, records = shapes.labels.title, shapes.labels.records
        firsts: dict[object, int] = {}
        first = np.empty(len(records), np.int64)
        for index in np.argsort(classes == UNLABELLED, kind="stable").tolist():
            first[index] = firsts.setdefault(_place(records[index], shapes) or index, index)
        is_first, has_label = first == np.arange(len(records)), classes != UNLABELLED
        if len(rivals := np.flatnonzero(has_label & (classes != classes[first]))):
            ids = feature_ids(records[at].id for at in (*rivals, *first[rivals]))
            raise UserError(
                f"In '{title}', {ids} give different classes to the same place. Keep one point "
                "for each place."
            )
        copies = (records[at].id for at in np.flatnonzero(has_label & ~is_first))
        kept = is_first[shapes.records]
        rows, cols = shapes.boxes[kept, :2].T
        return cls(
            title,
            [records[at] for at in shapes.records[kept]],
            rows,
            cols,
            shapes.classes[kept],
            [records[at] for at in np.flatnonzero(is_first)],
            [records[at] for at in np.flatnonzero(is_first & has_label)],
            skipped(title, copies, "a point that is listed several times counts once"),
        )


def _place(record: LabelRecord, shapes: Shapes) -> tuple[float, ...] | None:
    geometry = ogr.CreateGeometryFromWkb(record.wkb) if record.wkb else None
    if geometry is None or geometry.IsEmpty():
        return None
    step = np.hypot(shapes.grid.transform[1], shapes.grid.transform[4]) / STEPS_PER_PIXEL
    return tuple(round(end / float(step), 0) for end in geometry.GetEnvelope())
