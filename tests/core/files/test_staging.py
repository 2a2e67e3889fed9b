from pathlib import Path

import pytest

from neural_landcover.core.errors import UserError
from neural_landcover.core.files import Staging


@pytest.mark.parametrize("locked", ["map.tif", "map.tif.aux.xml", "report.html"])
def test_a_file_that_cannot_be_moved_leaves_all_earlier_outputs(tmp_path, monkeypatch, locked):
    """Windows refuses to rename a file that is open, which Linux has no way to do."""
    names = ["map.tif", "map.tif.aux.xml", "report.html"]
    for name in names:
        (tmp_path / name).write_text("earlier")
    replace, unlink = Path.replace, Path.unlink

    def as_on_windows(action):
        def guarded(*paths, **options):
            if tmp_path / locked in paths:
                raise PermissionError(13, "The file is being used by another process")
            return action(*paths, **options)

        return guarded

    monkeypatch.setattr(Path, "replace", as_on_windows(replace))
    monkeypatch.setattr(Path, "unlink", as_on_windows(unlink))
    targets = [tmp_path / "map.tif", tmp_path / "report.html"]
    with pytest.raises(UserError, match="used by another process"), Staging(targets) as staging:
        for target in targets:
            staging.path(target).write_text("later")
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == dict.fromkeys(
        names, "earlier"
    )
