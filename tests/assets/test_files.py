import os

import pytest

from motorpool.assets import files
from motorpool.assets.catalog import Catalog
from motorpool.assets.files import read_asset_files

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs symlinks and pipes")


def write(folder, *paths, data=b"seats = 2"):
    for path in paths:
        file = folder / "vehicles" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)


def test_a_missing_folder_is_empty(tmp_path):
    assert read_asset_files(tmp_path) == {}


def test_only_what_the_game_would_load_is_read(tmp_path):
    wanted = ["a b/é.toml", "A/a.ASSET", "A/english.DAT", "B/b.dat", "C/Asset.dat", "D/x.asset"]
    others = ["A/A.dat", "B/Asset.dat", "C/x.asset", "D/x.dat", "E/English.dat", "B/B.unity3d"]
    write(tmp_path, *wanted, *others, ".#a.toml", ".git/a.toml", "a.toml~")
    assert set(read_asset_files(tmp_path)) == {f"vehicles/{path}" for path in wanted}


@posix_only
def test_links_are_followed_once_and_pipes_are_left_alone(tmp_path):
    write(tmp_path, "../mod/a.toml", "b.toml")
    root = tmp_path / "vehicles"
    (root / "mod").symlink_to(tmp_path / "mod")
    (tmp_path / "mod" / "back").symlink_to(root)
    (root / "self.toml").symlink_to("self.toml")
    os.mkfifo(root / "pipe.toml")
    assert set(read_asset_files(tmp_path)) == {"vehicles/b.toml", "vehicles/mod/a.toml"}


def test_what_is_past_a_limit_is_reported_and_keeps_its_last_good_kind(tmp_path):
    write(tmp_path, "van.toml")
    catalog = Catalog(read_asset_files(tmp_path))
    write(tmp_path, "van.toml", data=b"#" * (files.MAX_FILE_BYTES + 1))
    write(tmp_path, "d/" * (files.MAX_DEPTH + 1) + "deep.toml")
    catalog = Catalog(read_asset_files(tmp_path), catalog)
    assert catalog.resolve("van").kind.seats == 2
    deep, large = map(str, catalog.problems)
    assert "16 folders deep" in deep
    assert large.startswith("vehicles/van.toml: the file is over 1 MiB")


@pytest.mark.parametrize("limit", ["MAX_FILES", "MAX_TOTAL_BYTES", "MAX_ENTRIES"])
def test_too_much_in_all_is_reported(tmp_path, monkeypatch, limit):
    write(tmp_path, *(f"{number}.toml" for number in range(5)))
    monkeypatch.setattr(files, limit, 3)
    [problem] = Catalog(read_asset_files(tmp_path)).problems
    assert "the rest are not read" in str(problem)
