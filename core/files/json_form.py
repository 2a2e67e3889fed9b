"""The JSON form of a model's parts: each is a frozen dataclass, stored field by field.

Its `layout` names the axes of its arrays, which are float32 unless it lists them as `precise`. Its
`key`, if it has one, tells it from its alternatives. Its `__post_init__` refuses unsound values.
"""

from dataclasses import fields, is_dataclass
from typing import Any, Union, cast, get_args, get_origin, get_type_hints

import numpy as np

from ..arrays import Array
from ..errors import require
from ..labels import clean_name

LONGEST_AXIS = 10_000


def to_json(part: Any) -> Any:
    """A part, and all within it, as plain lists, dictionaries and values."""
    if isinstance(part, np.ndarray):
        return part.tolist()
    if isinstance(part, tuple):
        return list(map(to_json, part))
    if not is_dataclass(part):
        return part
    stored = {field.name: to_json(getattr(part, field.name)) for field in fields(part)}
    return {"kind": part.key, **stored} if hasattr(part, "key") else stored


def from_json(kind: Any, entry: Any, sizes: dict[str, int]) -> Any:
    """A value of the type `kind`, checked. `sizes` are the lengths of the axes that are known."""
    if get_origin(kind) is tuple:
        return tuple(from_json(get_args(kind)[0], each, sizes) for each in typed(entry, list))
    if type(None) in get_args(kind):
        return None if entry is None else from_json(get_args(kind)[0], entry, sizes)
    if get_origin(kind) is Union:
        kind = {each.key: each for each in get_args(kind)}[entry["kind"]]
    if kind is float:
        return float(read_array({"a number": entry}, "a number", (), sizes))
    if not is_dataclass(kind):
        return clean_name(typed(entry, str)) if kind is str else typed(entry, kind)
    hints, sizes, part = get_type_hints(kind), dict(sizes), cast(Any, kind)

    def read(name: str) -> Any:
        if hints[name] is not Array:
            return from_json(hints[name], entry[name], sizes)
        array = read_array(entry, name, part.layout[name], sizes)
        return array if name in getattr(kind, "precise", ()) else array.astype(np.float32)

    return part(*(read(field.name) for field in fields(kind)))


def read_array(entry: Any, name: str, axes: tuple[str, ...], sizes: dict[str, int]) -> Array:
    """An array of finite numbers. Axes of one name must have one length, which `sizes` learns."""
    # As objects first, since numpy would widen every cell to hold one long text.
    cells = np.array(entry[name], object)
    if cells.shape == (0,) and len(axes) == 2 and axes[1] in sizes:
        cells = cells.reshape(0, sizes[axes[1]])
    require(cells.ndim == len(axes), f"'{name}' has the wrong shape")
    for axis, length in zip(axes, cells.shape):
        fits = sizes.setdefault(axis, length) == length <= LONGEST_AXIS
        require(fits, f"'{name}' has the wrong shape")
    require({*map(type, cells.flat)} <= {int, float}, f"'{name}' is not all numbers")
    array = cells.astype(np.float64)
    require((np.abs(array) < 1e38).all(), f"'{name}' is not finite")
    return array


def typed(value: Any, kind: type) -> Any:
    """The value, if it is of exactly that type."""
    require(type(value) is kind, f"an entry is not of type {kind.__name__}")
    return value
