"""What the pages about plugins show is what the product does."""

import os
import re
import runpy
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from click.testing import CliRunner

from motorpool import Context
from motorpool.host.loading.manifest import Manifest
from motorpool_cli import main
from support.plugins import hit, run_plugin, write
from support.process import RunningServer, wait_until

DOCS = Path(__file__).parents[2] / "docs"
REFERENCE = (DOCS / "plugins.md").read_text(encoding="utf-8")


def blocks(page):
    return re.findall(r"(?s)```(\w+)\n(.*?)```", page)


def test_the_hook_reference_is_up_to_date():
    page = runpy.run_path(DOCS / "write_hooks.py")["page"]()
    assert (DOCS / "hooks.md").read_text(encoding="utf-8") == page, "Run docs/write_hooks.py."
    assert len(re.findall(r"(?m)^\| `[oO]n[A-Z]\w+` \|", page)) == 11


def test_the_reference_covers_ctx_and_the_manifest():
    public = {name for name in dir(Context) if not name.startswith("_")}
    assert public == set(re.findall(r"\bctx\.(\w+)", REFERENCE))
    (manifest,) = [text for _, text in blocks(REFERENCE) if "api = 1" in text]
    assert set(Manifest.__struct_fields__) <= set(re.findall(r"(?m)^\[?(\w+)", manifest))


def test_the_references_command_runs(server):
    (code,) = [text for _, text in blocks(REFERENCE) if "def gift" in text]
    run_plugin(server, "gifts", code)
    ada = server.players.join("ada")
    assert server.execute("gift me kart", ada) == "ada gave ada a kart."


class Reader:
    """Follows the tutorial: saves each file, and types each command."""

    def __init__(self, stack):
        self.stack = stack
        self.before_addition = ""

    def save(self, block):
        heading, _, text = block.partition("\n")
        name, _, where = heading.removeprefix("# ").partition(", ")
        if where == "at the end":
            self.before_addition = Path(name).read_text()
        write(Path(name), f"{self.before_addition}\n\n{text}" if where else text)

    def type(self, block):
        for line, shown in re.findall(r"(?m)^\$ (.*)\n((?:[^$].*\n)*)", block):
            program, *words = shlex.split(line)
            if program == "mkdir":
                continue
            if words == ["run"]:
                self.stack.enter_context(RunningServer(Path.cwd()))
            elif program == "pytest":
                assert shown.strip() in self.pytest(words)
            else:
                self.motorpool(words, shown.strip())

    def motorpool(self, words, shown):
        def answers():
            done = CliRunner().invoke(main, words, catch_exceptions=False)
            print(done.output)
            return done.exit_code == 0 and shown in done.output

        # A save takes a moment to apply.
        wait_until(answers)

    def pytest(self, words):
        environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
        command = [sys.executable, "-m", "pytest", *words]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout
        return done.stdout


@pytest.mark.slow
def test_the_tutorial_works_against_a_running_server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:
        reader = Reader(stack)
        for language, block in blocks((DOCS / "tutorial.md").read_text(encoding="utf-8")):
            (reader.type if language == "console" else reader.save)(block)
    assert (tmp_path / "hill.zip").is_file()


def test_the_examples_about_pluggy_run(server):
    armour, bank, test = [text for _, text in blocks((DOCS / "pluggy.md").read_text("utf-8"))]
    assert run_plugin(server, "bank", bank).state == {"fee": 0}
    run_plugin(server, "armour", armour)
    assert hit(server).event.amount == 50
    exec(test, tests := {})
    tests["test_a_spawn_passes_two_hooks"](server)
