"""Finds the programs that some tests need, and runs the web page's modules under Node.js."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

import motorpool.net

PAGE = Path(motorpool.net.__file__).with_name("static")
PAGE_SCRIPTS = Path(__file__).parents[1] / "net" / "page"


def find_program(package, other_name):
    """Return the path of a Debian package's program. Without it, skip the test, or fail in CI."""
    path = shutil.which(package) or shutil.which(other_name)
    if path is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"{package} is not installed. On Debian: apt-get install {package}.")
    return path


def page_script(name, folder):
    """The command that runs a script of tests/net/page, beside a copy of the page's files."""
    node = find_program("nodejs", "node")
    copy = shutil.copytree(PAGE, folder / "page")
    shutil.copy(PAGE_SCRIPTS / name, copy)
    # Older versions of Node.js take a .js file for a module only if a package.json says so.
    (copy / "package.json").write_text('{"type": "module"}')
    return [node, copy / name]


def run_page_script(name, folder, stdin=""):
    done = subprocess.run(
        page_script(name, folder), input=stdin, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
