from typing import Any, ClassVar

from ..core.maps import map_change
from ..core.report import change_report, change_result
from .shared import layers
from .shared.base import Algorithm
from .shared.fields import hectare_places, rounded, rounded_parts
from .shared.outputs import staged
from .shared.parameter_types import (
    Made,
    Parameter,
    advanced,
    min_area,
    raster,
    raster_output,
    report_output,
    report_title,
    table_output,
)
from .shared.provenance import provenance_of
from .shared.run import AlgorithmRun

TABLE = {"from": str, "to": str, "area_ha": float, "code": int}
BALANCE = {"name": str} | dict.fromkeys(
    ("before_ha", "after_ha", "gain_ha", "loss_ha", "net_ha"), float
)


class MapChange(Algorithm):
    """Compares the class maps of two dates, and gives a from-to map, a table and a report.

    Use it with any two maps of one area. Classes are matched by name, so the codes, the grids and
    the CRSs may differ.

    The areas are pixel counts, in which both maps' errors add up. For figures to publish, give the
    change map to 'Create reference points' and then to 'Assess map accuracy and areas'.
    """

    key = "change"
    title = "Map change between two dates"
    keywords = ("change detection", "transition", "from-to", "deforestation", "gain", "loss")
    numbers: ClassVar[dict[str, str]] = {"CHANGED_HA": "Hectares mapped as changed"}

    def define(self) -> list[Parameter]:
        cells = "The hectares that went from each class to each, and their code in the map."
        balance = "Each class's hectares before and after, and its gain, loss and net."
        return [
            raster("BEFORE", "Earlier map", "One band of class codes."),
            raster("AFTER", "Later map", "Its classes are matched to the earlier map's by name."),
            min_area("Smaller patches of change count as unchanged, in their earlier class."),
            report_title(),
            raster_output("OUTPUT", "Change map", "Unchanged land is pale, and change is vivid."),
            table_output("TABLE", "From-to table", cells, Made.UNLESS_SKIPPED),
            *advanced(table_output("BALANCE", "Gain and loss", balance, Made.ON_REQUEST)),
            report_output("Change report"),
        ]

    def perform(self, run: AlgorithmRun) -> dict[str, Any]:
        before = layers.class_map(run, run.progress.part(0, 0.1), "BEFORE")
        after = layers.class_map(run, run.progress.part(0.1, 0.2), "AFTER")
        with staged(run) as outputs:
            path, smallest = outputs.paths["OUTPUT"], run.number("MIN_AREA")
            change = map_change(before, after, path, smallest, run.progress.part(0.2, 1))
            run.warn(change.notes)
            run.progress.say(change_result(change))
            names, places = change.legend.names, hectare_places(change.picture.grid)
            cells = change.hectares.nonzero()
            pairs = ([names[at] for at in each] for each in cells)
            areas, codes = rounded_parts(change.hectares[cells], places), change.codes[cells]
            outputs.write_table("TABLE", TABLE.items(), zip(*pairs, areas, codes.tolist()))
            balance = (rounded(row, places) for row in change.balance)
            outputs.write_table("BALANCE", BALANCE.items(), zip(names, *balance))
            report = change_report(change, provenance_of(run), run.text("TITLE"))
            outputs.write_text("REPORT", report)
        return {"CHANGED_HA": change.changed_hectares}
