import os
from contextlib import suppress
from pathlib import Path

import pytest

from neural_landcover.core.errors import UserError
from neural_landcover.core.files import Staging

NAMES = ["map.tif", "map.tif.aux.xml", "report.html"]


@pytest.fixture
def held(tmp_path, monkeypatch):
    """Files added to this list are open, as on Windows: they cannot be renamed, replaced or
    deleted under any of their names. Linux has no way to do that.
    """
    files = []
    for name in NAMES:
        (tmp_path / name).write_text("earlier")

    def as_on_windows(action):
        def guarded(*paths, **options):
            for path in paths:
                with suppress(FileNotFoundError):
                    status = os.stat(path, dir_fd=options.get("dir_fd"))
                    if any(os.path.samestat(status, file.stat()) for file in files):
                        raise PermissionError(13, "The file is being used by another process")
            return action(*paths, **options)

        return guarded

    for owner, name in ((Path, "replace"), (Path, "unlink"), (os, "unlink")):
        monkeypatch.setattr(owner, name, as_on_windows(getattr(owner, name)))
    return files


def assert_all_as_before(folder):
    assert sorted(file.name for file in folder.iterdir()) == NAMES
    assert {file.read_text() for file in folder.iterdir()} == {"earlier"}


@pytest.mark.parametrize("name", NAMES)
def test_a_file_that_is_held_open_is_refused_at_the_start(tmp_path, held, name):
    held.append(tmp_path / name)
    with pytest.raises(UserError, match=f"{name}.*used by another process.*remove its layer"):
        Staging([tmp_path / "map.tif", tmp_path / "report.html"])
    assert_all_as_before(tmp_path)


@pytest.mark.parametrize("name", NAMES)
def test_a_file_opened_during_the_run_leaves_all_earlier_outputs(tmp_path, held, name):
    targets = [tmp_path / "map.tif", tmp_path / "report.html"]
    with pytest.raises(UserError, match="used by another process"), Staging(targets) as staging:
        for target in targets:
            staging.path(target).write_text("later")
        held.append(tmp_path / name)
    assert_all_as_before(tmp_path)
