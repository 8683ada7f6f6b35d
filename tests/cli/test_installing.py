import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from motorpool.host.loading.sources import MAX_PLUGIN_BYTES, MAX_PLUGIN_FILES
from support.plugins import write, write_plugin

COUNTER = """
    @hookimpl
    def on_load(ctx):
        @ctx.command("count")
        def count():
            ctx.store["n"] = ctx.store.get("n", 0) + ctx.config["step"]
            return ctx.store["n"]
"""


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return path


def run_pytest(folder, *arguments):
    environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
    command = [sys.executable, "-m", "pytest", "-q", *arguments]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.slow
def test_new_plugins_pass_together_and_each_from_its_own_folder(cli):
    for name in ("email", "armour-plus"):
        cli("plugins", "new", name)
    assert "2 passed" in run_pytest(cli.folder)
    for name in ("email", "armour-plus"):
        assert "1 passed" in run_pytest(cli.folder / "plugins" / name)


def test_in_importlib_mode_tests_may_share_a_name_and_import_their_plugins_modules(cli):
    for name in ("email", "armour"):
        test = f"from ..rules import NAME\ndef test_it(): assert NAME == {name!r}"
        files = {"rules.py": f"NAME = {name!r}", "tests/test_it.py": test}
        write_plugin(cli.folder, name, "raise SystemExit", files=files)
    assert "2 passed" in run_pytest(cli.folder, "--import-mode=importlib")


def test_code_that_was_set_aside_stays_out_of_a_pytest_run(cli):
    cli("plugins", "new", "armour")
    cli("plugins", "pack", "armour")
    cli("plugins", "install", "armour.zip")
    assert "1 test collected" in run_pytest(cli.folder, "--collect-only")


def test_other_projects_tests_run_as_if_motorpool_were_not_installed(tmp_path):
    write(tmp_path / "plugins" / "theirs" / "__init__.py", "NAME = 'theirs'")
    write(
        tmp_path / "plugins" / "theirs" / "test_theirs.py",
        """
        import sys
        import pytest
        from . import NAME

        @pytest.fixture
        def server():
            return NAME

        def test_it(server):
            assert server == "theirs"
            ours = {name for name in sys.modules if name.startswith("motorpool")}
            assert ours == {"motorpool", "motorpool.testing", "motorpool.testing.fixtures"}
            assert not sys.modules.keys() & {"numpy", "numba", "aiohttp", "msgspec"}
        """,
    )
    assert "1 passed" in run_pytest(tmp_path, "-p", "no:hypothesispytest")


@pytest.mark.parametrize("name", ["../up", "a/b", ".hidden", "_private", "tests", "", "a b"])
def test_new_refuses_a_name_that_would_not_load(cli, name):
    assert "is no name for a plugin" in cli.error("plugins", "new", name)


def test_new_never_overwrites(cli):
    path = write(cli.folder / "plugins" / "Armour.py", "# mine")
    assert "exists already" in cli.error("plugins", "new", "armour")
    assert path.read_text() == "# mine"


@pytest.mark.slow
def test_pack_install_remove_and_install_again_keep_data_and_settings(either, tmp_path):
    files = {"__pycache__/x.pyc": "", "notes.txt": "kept"}
    source = write_plugin(tmp_path, "counter", COUNTER, "[config]\nstep = 1", files)
    download = tmp_path / "counter-1.0 (2).zip"
    either("plugins", "pack", source, "-o", download)
    either("plugins", "install", download)
    home = either.folder / "plugins" / "counter"
    assert sorted(os.listdir(home)) == ["__init__.py", "notes.txt", "plugin.toml"]
    either("plugins", "config", "counter", "step", "5")
    assert either("exec", "count").stdout == "5\n"

    either("plugins", "remove", "counter")
    assert "no command" in either.error("exec", "count")
    assert list((either.folder / "data").rglob("notes.txt"))
    either("plugins", "install", source)
    assert either("exec", "count").stdout == "10\n"


def test_a_broken_upgrade_leaves_the_installed_version(cli):
    home = write_plugin(cli.folder, "armour", "# good")
    upgrade = zipped(Path("armour.zip"), {"__init__.py": "def ("})
    assert "SyntaxError" in cli.error("plugins", "install", upgrade)
    assert "# good" in (home / "__init__.py").read_text()


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (lambda: {"../escaped.py": ""}, "points outside"),
        (lambda: {"a\\..\\..\\escaped.py": ""}, "points outside"),
        (lambda: {f"{Path.cwd()}/escaped.py": ""}, "points outside"),
        (lambda: {"big.bin": bytes(MAX_PLUGIN_BYTES + 1)}, "over 32 MiB"),
        (lambda: {f"{n}.txt": "" for n in range(MAX_PLUGIN_FILES)}, "over 2000 files"),
    ],
)
def test_a_zip_past_the_limits_is_refused_and_writes_nothing(cli, extra, message):
    archive = zipped(Path("bad.zip"), {"__init__.py": "", **extra()})
    assert message in cli.error("plugins", "install", archive)
    assert not (cli.folder / "plugins").exists()
    assert not list(Path.cwd().rglob("escaped.py"))


def test_what_is_no_plugin_is_refused(cli):
    assert "no plugin here" in cli.error("plugins", "install", "missing.zip")
    assert "not a readable zip" in cli.error("plugins", "install", write(Path("a.zip"), "<html>"))
