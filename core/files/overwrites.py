"""The one place that knows what an output would overwrite, and refuses what must be kept."""

from __future__ import annotations

import html
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import UserError
from ..wording import quoted
from .containers import CONTAINERS, layer_at, layers_in, rasters_in
from .sidecars import RASTERS, parts_of

VRT_SOURCE = re.compile(r"<(?:SourceFilename|SourceDataset|SrcDataSource)\b[^>]*>([^<]+)", re.I)
# The pieces of a name such as GPKG:C:/site.gpkg:dem, or of vrt://site.tif?bands=1
NAME_PIECE = re.compile(r'(?:[A-Za-z]:)?[^:"|?{}]+')


@dataclass(frozen=True)
class Place:
    """A whole file, or one table of a file or database, that is read or written.

    `table` is a name or a layer's index. `query` is text, such as SQL, that names further tables
    which are read. `owner` is what a refusal calls it.
    """

    file: Path
    table: str | int | None = None
    query: str = ""
    owner: str = "an input"

    def overwrites(self, other: Place) -> bool:
        """Whether to write here is to change what the other place holds."""
        if not _is_same_file(self.file, other.file):
            return False
        if self.table is None:
            return True
        table = layer_at(other.file, other.table) if isinstance(other.table, int) else other.table
        name = str(self.table).lower()
        named = re.search(rf"(?<!\w){re.escape(name)}(?!\w)", other.query.lower())
        return name == (table or "").lower() or bool(named)


def reached_from(place: Place) -> list[Place]:
    """The place, and all that is read with it: its parts, and a VRT's sources at any depth."""
    found, opened = [place], set()
    found += [replace(place, file=file) for file in _files_in(str(place.file), Path())]
    for each in found:  # which grows on the way
        is_virtual = each.file.suffix.lower() == ".vrt" and os.path.isfile(each.file)
        if is_virtual and (file := each.file.resolve()) not in opened:
            opened.add(file)
            text = file.read_text(encoding="utf-8", errors="replace")
            query = html.unescape(VRT_SOURCE.sub("", text))
            found += [
                Place(source, None, query, place.owner)
                for name in set(VRT_SOURCE.findall(text))
                for folder in {each.file.parent, file.parent, Path()}
                for source in _files_in(html.unescape(name).strip(), folder)
            ]
    found = list(dict.fromkeys(found))
    return found + [replace(each, file=part) for each in found for part in parts_of(each.file)]


def check_overwrites(targets: Sequence[Place], inputs: Sequence[Place]) -> None:
    """Refuse targets that would overwrite an input, each other, or a file's other layers."""
    taken, styles = list(inputs), list[Place]()
    # Tables come first, since a whole file overwrites them but not the other way round.
    for target in sorted(targets, key=lambda each: each.table is None):
        if target.table is None and target.file.is_dir():
            raise UserError(f"Output '{target.file}' is a folder. Give a file name.")
        own = [target, *map(Place, parts_of(target.file))]
        for place in own:
            check_free(place, taken)
        _check_other_layers(target)
        taken += [replace(place, owner="another output") for place in own]
        if target.file.suffix.lower() in RASTERS:
            style = Place(target.file.with_suffix(".qml"), owner="another output")
            check_free(style, styles)
            styles.append(style)


def check_free(target: Place, taken: Sequence[Place]) -> None:
    """Refuse a target that would overwrite any of the places `taken`."""
    for other in taken:
        if target.overwrites(other):
            table = "" if target.table is None else f"layer '{target.table}' of "
            raise UserError(
                f"An output would overwrite {table}'{target.file}', which belongs to "
                f"{other.owner}. Give the output another name."
            )


def _check_other_layers(target: Place) -> None:
    """A file is replaced only if it holds no more than an earlier run would have put there."""
    file = target.file
    if file.suffix.lower() not in CONTAINERS or not file.is_file():
        return
    if target.table is not None:
        lost = [name for name in rasters_in(file) if name.lower() == str(target.table).lower()]
    else:
        names = layers_in(file) + rasters_in(file)
        # GDAL names a raster after the stem, and QGIS a layer after what precedes the first dot.
        usual = (_letters(file.stem), _letters(file.name.partition(".")[0]))
        own = next((name for name in names if _letters(name) in usual), None)
        lost = [name for name in names if name != own]
    if lost:
        raise UserError(
            f"An output would overwrite {quoted(lost)} in '{file}'. Give the output a file of its "
            "own. A table or vector layer can also be added under a new name, with 'Save to "
            "GeoPackage'."
        )


def _letters(name: str) -> str:
    """Some formats change a layer's case and punctuation."""
    return re.sub(r"[\W_]", "", name).lower()


def _files_in(name: str, folder: Path) -> Iterator[Path]:
    """The files on disk behind one of GDAL's names, which may point into an archive."""
    for piece in dict.fromkeys([name, *NAME_PIECE.findall(name)]):
        path = folder / re.sub(r"^(/vsi\w+/)+", "", piece)
        if file := next(filter(os.path.isfile, (path, *path.parents)), None):
            yield file


def _is_same_file(first: Path, second: Path) -> bool:
    if os.path.exists(first) and os.path.exists(second):
        return first.samefile(second)
    return os.path.normcase(os.path.abspath(first)) == os.path.normcase(os.path.abspath(second))
