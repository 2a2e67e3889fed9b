"""Outputs appear whole or not at all: they are written beside their targets, then renamed."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from types import TracebackType
from typing import Union

from .errors import UserError

PathLike = Union[str, "os.PathLike[str]"]

# What GDAL and QGIS keep about a file, and would wrongly apply to its successor.
APPENDED_SIDECARS = (".aux.xml", ".ovr", ".ovr.aux.xml", ".msk", ".vat.dbf", "-wal", "-shm")
UNSTYLED = (".html", ".htm", ".json", ".csv")


class Staging:
    """A context for writing `targets`. Empty ones are skipped. The first is put in place last."""

    def __init__(self, targets: Iterable[PathLike | None], inputs: Iterable[PathLike] = ()) -> None:
        self._targets = [Path(target).resolve() for target in targets if target]
        self._folders: dict[Path, Path] = {}
        self._inputs = [Path(file).resolve() for file in inputs if os.path.isfile(file)]
        self._inputs += [style for file in self._inputs for style in _style(file) if style.exists()]
        for place, target in enumerate(self._targets):
            self._check_free(target, [target, *_style(target)], self._targets[:place])

    def __enter__(self) -> Staging:
        for target in self._targets:
            try:
                folder = tempfile.mkdtemp(".partial", f"{target.stem[:40]}-", target.parent)
            except OSError as error:
                self._discard()
                raise UserError(
                    f"'{target}' cannot be written: {error.strerror}. Choose a folder that exists "
                    "and that you may write to."
                ) from None
            self._folders[target] = Path(folder)
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        try:
            if error is None:
                self._commit()
        except OSError as failure:
            error = failure
        finally:
            self._discard()
        if isinstance(error, OSError):
            raise UserError(
                f"The outputs cannot be written: {error.strerror}. Earlier outputs are unchanged. "
                "Check that the disk has room, and that no other program or layer has them open."
            ) from None

    def path(self, target: PathLike) -> Path:
        """Where to write a target. Any file written beside that goes along with it."""
        target = Path(target).resolve()
        return self._folders[target] / target.name

    def _check_free(self, target: Path, files: list[Path], other_targets: list[Path]) -> None:
        others = [file for other in other_targets for file in (other, *_style(other))]
        if target.is_dir():
            raise UserError(f"Output '{target}' is a folder. Give a file name.")
        for file in files:
            for taken, role in ((self._inputs, "an input"), (others, "another output")):
                if any(_same_file(file, other) for other in taken):
                    raise UserError(
                        f"Output '{target}' would overwrite '{file.name}', which belongs to "
                        f"{role}. Give it another name."
                    )

    def _commit(self) -> None:
        """Earlier files step aside first. If one is locked, as on Windows, they all step back."""
        moves = []
        for target, folder in self._folders.items():
            files = sorted(folder.iterdir(), key=lambda file: file.name != target.name)
            moves += [(file, target.with_name(file.name)) for file in files]
            self._check_free(target, [target.with_name(file.name) for file in files], [])
        stale = [Path(f"{target}{end}") for target in self._targets for end in APPENDED_SIDECARS]
        for staged, _ in moves:
            with staged.open("r+b") as file:
                os.fsync(file.fileno())
        with ExitStack() as undo:
            for old in dict.fromkeys([*(final for _, final in moves), *stale]):
                if old.is_file():
                    folder = next(f for t, f in self._folders.items() if t.parent == old.parent)
                    undo.callback(old.replace(folder / f"{old.name}.old").replace, old)
            for staged, final in reversed(moves):
                undo.callback(staged.replace(final).replace, staged)
            undo.pop_all()

    def _discard(self) -> None:
        for folder in self._folders.values():
            shutil.rmtree(folder, ignore_errors=True)


def _style(file: Path) -> list[Path]:
    return [] if file.suffix.lower() in UNSTYLED else [file.with_suffix(".qml")]


def _same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return os.path.normcase(first) == os.path.normcase(second)
