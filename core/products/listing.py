"""The files of a download, in folders and inside archives, as paths that GDAL reads in place."""

from __future__ import annotations

import os
import posixpath
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from osgeo import gdal

from ..errors import UserError, gdal_failures
from ..progress import Progress

TARS = (".tar", ".tar.gz", ".tgz")
ARCHIVES = (".zip", *TARS)
UNFINISHED = (".part", ".crdownload", ".download", ".incomplete")
# Of a product, or of the tiles that Earth Engine cuts an export into.
IMAGERY_NAME = re.compile(r"S2[A-D]_(MSIL|T?\d\d[A-Z]{3}_)|L[COTEM]0\d_L[12]|-\d{10}-\d{10}")
# Products' own are far smaller. Another JSON file in the folder may be huge.
LARGEST_METADATA = 16 * 2**20


@dataclass
class Listing:
    """Files, with "/" in their paths. `broken` are the archives that cannot be read to their end.

    `chosen` are those that were named one by one. `packed` gives the archive of each member.
    """

    progress: Progress
    files: list[str] = field(default_factory=list)
    chosen: list[str] = field(default_factory=list)
    packed: dict[str, str] = field(default_factory=dict)
    broken: list[str] = field(default_factory=list)

    def add(self, path: str, exists: bool = False) -> str:
        """List a file, or all that is in a folder or an archive. Returns the path as it is listed.

        An address that is known to `exist` need not be a file's.
        """
        if os.path.exists(path):
            path = Path(os.path.abspath(path)).as_posix()
        elif not exists and not gdal.VSIStatL(path):
            raise UserError(f"'{path}' does not exist as a file. Check its path, or export it.")
        if os.path.isdir(path):
            for file in _walk(path):
                self._add_file(file)
        elif path not in self.chosen:
            self.chosen.append(path)
            self._add_file(path)
        return path

    def _add_file(self, path: str) -> None:
        self.progress.check()
        if path.lower().endswith(UNFINISHED):
            self.broken.append(path)
        elif path.lower().endswith(ARCHIVES) and os.path.isfile(path):
            self._add_archive(path)
        else:
            self.files.append(path)

    def _add_archive(self, path: str) -> None:
        is_tar = path.lower().endswith(TARS)
        try:
            members = self._tar_members(path) if is_tar else _zip_members(path)
        except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, OSError):
            self.broken.append(path)
            return
        for member in map(posixpath.normpath, members):
            if not any(map(_is_hidden, member.split("/"))):
                self.files.append(f"/vsi{'tar' if is_tar else 'zip'}/{{{path}}}/{member}")
                self.packed[self.files[-1]] = path

    def _tar_members(self, path: str) -> list[str]:
        with tarfile.open(path) as archive:
            members = []
            for member in archive:
                self.progress.check()
                members += [member.name] * member.isfile()
            # A tar that was cut between two members reads well, but lacks its closing zeros.
            if archive.fileobj:
                archive.fileobj.seek(archive.offset)
                if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                    raise EOFError
        return members


def holds_imagery(archive: str) -> bool:
    """Whether a broken archive is a product, by its name or that of its first member."""
    if IMAGERY_NAME.search(name_of(archive)):
        return True
    if not os.access(archive, os.R_OK):
        return False
    with open(archive, "rb") as file:
        return bool(IMAGERY_NAME.search(file.read(512).decode("latin-1")))


def name_of(path: str) -> str:
    """The last part of a path. For the top of an archive it is the archive's name."""
    return posixpath.basename(path).removesuffix("}")


def shown(path: str) -> str:
    """A path as the user knows it, with an archive as if it were a folder."""
    return re.sub(r"^/vsi(?:zip|tar)/\{(.*)\}", r"\1", path)


def stem_of(path: str) -> str:
    """A file's name without its extension."""
    return posixpath.splitext(name_of(path))[0]


def files_in(folder: str, pattern: str) -> list[str]:
    """The paths in a folder, which may be in an archive, whose whole name fits a pattern."""
    names = sorted(gdal.ReadDir(folder) or ())
    fitting = (name for name in names if re.fullmatch(pattern, name, re.IGNORECASE))
    return [f"{folder}/{name}" for name in fitting if not _is_hidden(name)]


def read_text(path: str) -> str:
    """A metadata file, which may be in an archive."""
    with gdal_failures(f"'{name_of(path)}' cannot be read.", "Download the product again."):
        file = gdal.VSIFOpenExL(path, "rb", True)
        if file is None:
            raise RuntimeError(gdal.VSIGetLastErrorMsg())
        try:
            size = min(gdal.VSIStatL(path).size, LARGEST_METADATA)
            content = gdal.VSIFReadL(1, size, file) or b""
        finally:
            gdal.VSIFCloseL(file)
    return content.decode("utf-8", "replace")


def _zip_members(path: str) -> list[str]:
    with zipfile.ZipFile(path) as archive:
        return [
            each.filename.replace("\\", "/") for each in archive.infolist() if not each.is_dir()
        ]


def _walk(top: str) -> Iterator[str]:
    seen = set()
    for folder, folders, names in os.walk(top, followlinks=True):
        real = os.path.realpath(folder)
        if real in seen:  # a link that leads back
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        yield from (Path(folder, name).as_posix() for name in sorted(names) if not _is_hidden(name))


def _is_hidden(name: str) -> bool:
    """macOS adds a twin of each file, and a run that was killed leaves its unfinished outputs."""
    return name.startswith(".") or name == "__MACOSX" or name.endswith(".partial")
