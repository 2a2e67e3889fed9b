"""Outputs appear whole or not at all: they are written beside their targets, then renamed."""

from __future__ import annotations

import os
import shutil
import uuid
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Union

from ..errors import UserError
from .sidecars import RASTERS, is_anothers_style, parts_of, stale_with

PathLike = Union[str, "os.PathLike[str]"]


class Staging:
    """A context for writing `targets`. Empty ones are skipped. The first is put in place last."""

    def __init__(self, targets: Iterable[PathLike | None], inputs: Iterable[PathLike] = ()) -> None:
        self._targets = [Path(target).resolve() for target in targets if target]
        self._folders: dict[Path, Path] = {}
        self._inputs = [Path(file).resolve() for file in inputs if os.path.isfile(file)]
        self._inputs += [part for file in self._inputs for part in parts_of(file)]
        for place, target in enumerate(self._targets):
            if target.is_dir():
                raise UserError(f"Output '{target}' is a folder. Give a file name.")
            _check_free(target, self._inputs, "an input")
            _check_free(target, self._targets[:place], "another output")
            if target.suffix.lower() in RASTERS:
                rasters = (t for t in self._targets[:place] if t.suffix.lower() in RASTERS)
                styles = [each.with_suffix(".qml") for each in rasters]
                _check_free(target.with_suffix(".qml"), styles, "another output")

    def __enter__(self) -> Staging:
        for target in self._targets:
            # Not mkdtemp, whose private permissions would stay on the files on Windows.
            folder = target.with_name(f"{target.stem[:40]}-{uuid.uuid4().hex[:8]}.partial")
            try:
                folder.mkdir()
            except OSError as error:
                self._discard()
                raise UserError(
                    f"'{target}' cannot be written: {error.strerror}. Choose a folder that exists "
                    "and that you may write to."
                ) from None
            self._folders[target] = folder
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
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

    def _commit(self) -> None:
        """If an earlier file is locked, as on Windows, all that were replaced come back."""
        changes: dict[Path, tuple[Path | None, Path]] = {}
        for target, folder in reversed(self._folders.items()):
            for stale in filter(Path.is_file, stale_with(target)):
                changes.setdefault(stale, (None, folder))
            for staged in sorted(folder.iterdir(), key=lambda file: file.name == target.name):
                final = target.with_name(staged.name)
                if final.suffix == ".qml" and any(
                    is_anothers_style(each, target) for each in (staged, final)
                ):
                    continue
                _check_free(final, self._inputs, "an input")
                with staged.open("r+b") as file:
                    os.fsync(file.fileno())
                changes[final] = (staged, folder)
        with ExitStack() as undo:
            for final, (successor, folder) in changes.items():
                backup = folder / f"{final.name}.old"
                if final.exists():
                    _keep(final, backup)
                    undo.callback(self._restore, backup, final)
                else:
                    undo.callback(final.unlink, missing_ok=True)
                if successor:
                    successor.replace(final)
                else:
                    final.unlink(missing_ok=True)
            undo.pop_all()

    def _restore(self, backup: Path, final: Path) -> None:
        try:
            if not (final.exists() and final.samefile(backup)):
                backup.replace(final)
        except OSError as error:
            self._folders.clear()  # so that the backup is not discarded
            raise UserError(
                f"The outputs cannot be written, and '{final}' cannot be put back: "
                f"{error.strerror}. Its earlier content is in '{backup}'."
            ) from None

    def _discard(self) -> None:
        for folder in self._folders.values():
            shutil.rmtree(folder, ignore_errors=True)


def _keep(file: Path, backup: Path) -> None:
    """A second name leaves the file in place until its successor replaces it in one step."""
    try:
        os.link(file, backup)
    except OSError:  # FAT and some network drives have no links
        file.replace(backup)


def _check_free(file: Path, taken: list[Path], role: str) -> None:
    for other in taken:
        both_exist = file.exists() and other.exists()
        if (
            file.samefile(other)
            if both_exist
            else os.path.normcase(file) == os.path.normcase(other)
        ):
            raise UserError(
                f"An output would overwrite '{file}', which belongs to {role}. Rename it."
            )
