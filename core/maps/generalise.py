"""A map with some classes merged, and with no patch under a minimum area."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..assessment import NO_CLASS, ClassMap
from ..errors import UserError
from ..grid import Window
from ..labels import LARGEST_CODE, Legend, Value, class_key, label_text
from ..progress import SILENT, Progress
from ..wording import listed
from .polygons import Polygon, polygons_of
from .sieve import Sieve
from .tiled_map import EMPTY, TiledMap


@dataclass(frozen=True)
class Generalised:
    """A generalised map. `hectares` is (2, classes): each area before sieving, and after."""

    legend: Legend
    hectares: Array
    tiled: TiledMap

    def polygons(self, progress: Progress = SILENT) -> Iterator[Polygon]:
        """A polygon for each patch."""
        return polygons_of(self.tiled, progress)


def generalise(
    class_map: ClassMap,
    path: Path,
    min_hectares: float = 0,
    merge: Sequence[tuple[Value, Value]] = (),
    keep: Sequence[Value] = (),
    progress: Progress = SILENT,
) -> Generalised:
    """Write a generalised map. Classes are given by name or code.

    Args:
        class_map: The map.
        path: The file to write.
        min_hectares: The area under which a patch joins a neighbour.
        merge: Pairs of a class and what it becomes, which is another class or a new name.
        keep: The classes, after merging, that keep all their pixels.
        progress: The link to the caller.
    """
    raster, merged = class_map.raster, _merged(class_map, merge)
    legend = merged.legend
    spared = np.array([at for value in keep for at in _find(merged, value, "spare")], int)
    values = np.append(np.arange(NO_CLASS, dtype=np.uint16), np.uint16(EMPTY))

    def open_reader() -> Callable[[Window], Array]:
        dataset = raster.source.open()
        return lambda window: values.take(merged.classes(dataset, window))

    tiled = TiledMap.gather(
        raster.grid, open_reader, raster.striped, merged.tiling.workers, progress.part(0, 0.1)
    )
    tiled = Sieve(min_hectares, spared).apply(tiled, progress.part(0.1, 0.8))
    hectares = tiled.hectares(progress.part(0.8, 0.9))[: len(legend)]
    tiled.write(path, legend, np.arange(len(legend)), progress.part(0.9, 1))
    return Generalised(legend, np.array([merged.hectares, hectares]), tiled)


def _merged(class_map: ClassMap, merge: Sequence[tuple[Value, Value]]) -> ClassMap:
    """The map with classes merged. A new one takes the code and colour of its first member."""
    legend, heads = class_map.legend, np.arange(len(class_map.legend))
    codes, names = list(legend.codes), list(legend.names)
    targets: dict[int, Value] = {}
    for source, target in merge:
        for at in _find(class_map, source, "merge"):
            if class_key(targets.setdefault(at, target)) != class_key(target):
                raise UserError(f"Class '{names[at]}' is merged into two classes. List it once.")
    firsts: dict[object, int] = {}
    for at, target in targets.items():
        key, existing = class_key(target), _matches(legend, target)
        head = heads[at] = existing[0] if existing else firsts.setdefault(key, at)
        if existing and head not in _matches(legend, targets.get(head, target)):
            raise UserError(
                f"Class '{legend.names[at]}' is merged into '{legend.names[head]}', which is "
                "itself merged. Give each class the one that it is to end up in."
            )
        if head == at and not existing:
            names[at] = label_text(target)
            if isinstance(key, float) and key % 1 == 0 and abs(key) <= LARGEST_CODE:
                codes[at] = int(key)
    return class_map.joined(heads, Legend(tuple(codes), tuple(names), legend.colours))


def _matches(legend: Legend, value: Value) -> list[int]:
    """The classes of this name, or else the one of this code."""
    key = class_key(value)
    named = [at for at, name in enumerate(legend.names) if class_key(name) == key]
    return named or [at for at, code in enumerate(legend.codes) if code == key]


def _find(class_map: ClassMap, value: Value, purpose: str) -> list[int]:
    legend = class_map.legend
    if not (found := _matches(legend, value)):
        classes = listed(f"{code} = '{name}'" for code, name in zip(legend.codes, legend.names))
        raise UserError(
            f"Map '{class_map.raster.title}' has no class '{label_text(value)}' to {purpose}. Give "
            f"the name or the code of one of its classes: {classes}."
        )
    return found
