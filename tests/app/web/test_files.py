"""The file panel stays inside the workspace, and an upload is whole or absent."""

import os
import random
from contextlib import closing, suppress

import pytest

from laintas.app.web.files import LARGEST_FILE, MOST_ENTRIES, Folder, Upload
from laintas.core.protocol.errors import Failure


@pytest.fixture
def folder(tmp_path):
    root, outside = tmp_path / "shop", tmp_path / "shop-private"
    for place, content in ((root / "sub", "public"), (outside, "private")):
        place.mkdir(parents=True)
        (place / "file").write_text(content)
    links = {"out": outside, "up": "..", "leak": outside / "file", "new": outside / "new", "in": "sub", "loop": "loop"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe")
    return Folder(root)


def upload(folder, name, content, size=None):
    with closing(Upload(folder, name, len(content) if size is None else size, replace=True)) as arriving:
        arriving.add(content)
        arriving.finish()


def test_no_path_reaches_outside(folder, tmp_path):
    chance, read = random.Random(10), set()
    steps = ["..", ".", "", "out", "up", "leak", "new", "in", "sub", "file", "shop", "shop-private", "loop", "pipe"]
    for _ in range(1500):
        name = "/".join(chance.choices([*steps, str(tmp_path)], k=chance.randint(1, 4)))
        with suppress(Failure, OSError):
            read.add(folder.read(name, 0, 99)[1])
        with suppress(Failure, OSError):
            upload(folder, name, b"public")
    assert read == {b"public"}
    assert [(path.name, path.read_text()) for path in (tmp_path / "shop-private").iterdir()] == [("file", "private")]
    assert sorted(os.listdir(tmp_path)) == ["shop", "shop-private"]


def test_a_link_planted_after_the_check_is_not_followed(folder, tmp_path):
    checked = folder.resolve("sub/file")
    (folder.root / "sub").rename(folder.root / "moved")
    (folder.root / "sub").symlink_to(tmp_path / "shop-private")
    with pytest.raises(OSError):
        folder.open(checked)


def test_a_listing_marks_what_cannot_be_opened_and_filters_past_its_limit(folder):
    kinds = {entry["name"]: entry["kind"] for entry in folder.list("")["entries"]}
    assert [kinds[name] for name in ("in", "out", "leak", "pipe", "loop")] == [
        "folder",
        *["outside"] * 2,
        *["other"] * 2,
    ]
    for number in range(MOST_ENTRIES):
        (folder.root / f"sub/a{number}").touch()
    assert folder.list("sub")["more"] == 1
    assert folder.list("sub", "FIL")["entries"] == [{"name": "file", "kind": "file", "size": 6}]


def test_an_upload_that_fails_leaves_the_old_file_and_one_that_works_keeps_its_mode(folder):
    target = folder.root / "sub/file"
    target.chmod(0o750)
    for size, cause in ((9, "did not arrive"), (1, "More of"), (LARGEST_FILE + 1, "over the limit")):
        with pytest.raises(Failure, match=cause):
            upload(folder, "in/file", b"new", size)
    assert target.read_text() == "public" and os.listdir(target.parent) == ["file"]
    upload(folder, "in/file", b"new")
    assert target.read_text() == "new" and target.stat().st_mode & 0o777 == 0o750
