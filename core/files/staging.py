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
from .overwrites import Place, check_free, check_overwrites, reached_from
from .sidecars import is_anothers_style, stale_with

PathLike = Union[str, "os.PathLike[str]"]


class Staging:
    """A context for writing `targets`. Empty ones are skipped. The first is put in place last.

    It refuses to overwrite `inputs`. `unstaged` are outputs that the caller writes in place.
    """

    def __init__(
        self,
        targets: Iterable[PathLike | None],
        inputs: Iterable[PathLike | Place] = (),
        unstaged: Iterable[Place] = (),
    ) -> None:
        self._targets = [Path(target).resolve() for target in targets if target]
        self._folders: dict[Path, Path] = {}
        given = (each if isinstance(each, Place) else Place(Path(each)) for each in inputs)
        self._inputs = [place for each in given for place in reached_from(each)]
        check_overwrites([*map(Place, self._targets), *unstaged], self._inputs)
        for target in self._targets:
            for file in filter(Path.is_file, (target, *stale_with(target))):
                _check_not_held(file)

    def __enter__(self) -> Staging:
        for target in self._targets:
            # Not mkdtemp, whose private permissions would stay on the files on Windows. The name
            # is short because paths there end at 260 characters.
            folder = target.with_name(f"{uuid.uuid4().hex[:8]}.partial")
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
        """Put all files in place. If one is locked, as on Windows, the replaced ones come back."""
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
                check_free(Place(final), self._inputs)
                with staged.open("r+b") as file:
                    os.fsync(file.fileno())
                changes[final] = (staged, folder)
        with ExitStack() as undo:
            for final, (successor, folder) in changes.items():
                backup = folder / f"{final.name}.old"
                if final.exists():
                    _check_not_held(final)  # or its backup could not be deleted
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


def _check_not_held(file: Path) -> None:
    """Windows cannot replace a file that is open, and then cannot rename it to itself either."""
    try:
        file.replace(file)
    except OSError as error:
        raise UserError(
            f"'{file}' cannot be written: {error.strerror}. If it is open in QGIS or another "
            "program, remove its layer or close it. Or give the output another name."
        ) from None
