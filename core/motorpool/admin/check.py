"""`motorpool check`: every mistake that would stop or change the next start."""

from __future__ import annotations

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from motorpool.admin.database_copy import read_any_copy
from motorpool.admin.offline import list_plugins
from motorpool.admin.route import tell_if_live
from motorpool.admin.start_check import address_mistakes, check_settings, map_mistakes
from motorpool.assets.catalog import Catalog
from motorpool.common.errors import FileError, MotorpoolError
from motorpool.host.diagnostics.load_status import Grade
from motorpool.server_dir.files import Folder, OwnerFiles
from motorpool.server_dir.moves import INSTALL, RESTORE
from motorpool.server_dir.name_typos import misspelt_names
from motorpool.server_dir.settings import SETTINGS_FILE
from motorpool.storage.database import DATABASE_FILE

SETUP, REPORT = ".setup", ".report"

# Long enough for a first compile of the simulation, which a plugin's `on_start` may set off.
_TRIAL_SECONDS = 300
_PLACE = re.compile(r"([^\s:][^:\n]*?\.\w+|[\w.-]+/[^:\n]*?)(?::(\d+))?: (.*)", re.DOTALL)


class Mistake(NamedTuple):
    file: str | None
    line: int | None
    problem: str
    # If not, the server starts, but without a plugin, a kind, a setting or the like.
    stops_start: bool

    def __str__(self) -> str:
        return str(FileError(self.file, self.problem, self.line)) if self.file else self.problem


class Setup(msgspec.Struct):
    """What the trial in `serve/check_trial.py` is given."""

    files: OwnerFiles
    map_is_sound: bool


class Report(msgspec.Struct):
    # The problems of each plugin that is switched on.
    plugins: dict[str, str | None]
    others: list[str]


def check_folder(folder: Folder, *, trial: bool) -> list[Mistake]:
    """With `trial`, the plugins are also started, in another process and on a copy of the world."""
    checked = check_settings(folder)
    maps = map_mistakes(folder, checked)
    fatal = [*checked.mistakes, *maps, *address_mistakes(checked, None)]
    others: list[str] = []
    for file, what, _ in (RESTORE, INSTALL):
        if (folder.data / file).exists():
            others.append(f"data/{file}: {what} was cut short. The next start undoes it.")
    # With no settings to read, there is no telling which plugins are sandboxed.
    trial = trial and not isinstance(folder.read_settings().found(SETTINGS_FILE), str)
    with tempfile.TemporaryDirectory(prefix="motorpool-check-", ignore_cleanup_errors=True) as at:
        scratch = Path(at)
        (data := scratch / "data").mkdir()
        community = checked.settings.database
        place = SETTINGS_FILE if community.server else f"data/{DATABASE_FILE}"
        try:
            others += [
                f"{place}: {row.what} is damaged: {row.cause.rstrip('.')}. "
                "The next start sets it aside in data/damaged."
                for row in read_any_copy(community, folder.data, data)
            ]
        except MotorpoolError as error:
            problem = str(error)
            if isinstance(error, FileError) and (error.path == place or not community.server):
                problem = error.problem
            fatal.append(FileError(place, problem))
            for copy in data.iterdir():
                copy.unlink()
        try:
            setup = Setup(checked.files, map_is_sound=not maps)
            others += _plugins_and_kinds(folder, setup, scratch if trial else None)
        except FileError as error:
            fatal.append(error)
    found = [Mistake(error.path, error.line, error.problem, True) for error in fatal]
    return list(dict.fromkeys([*found, *map(_parsed, others)]))


def _plugins_and_kinds(folder: Folder, setup: Setup, scratch: Path | None) -> Iterator[str]:
    files = setup.files
    rows = list_plugins(folder, files)
    errors = {row["name"]: row["error"] for row in rows if row["state"] != "disabled"}
    yield from misspelt_names(files, [row["name"] for row in rows])
    kinds = folder.read(["vehicles"]).vehicles or {}
    report = _try_out(folder, setup, scratch) if scratch else None
    if isinstance(report, Report):
        # A plugin may fail in a trial only because the live one holds its port, or the like.
        well = _well_live(folder)
        errors |= {name: it for name, it in report.plugins.items() if name not in well}
        errors |= {name: errors[name] or it for name, it in well.items() if name in errors}
        yield from report.others
    else:
        yield from filter(None, [report])
        yield from map(str, Catalog(kinds).problems)
    for name, error in errors.items():
        # A line that names no place goes on from the one before.
        parts: list[str] = []
        for line in (error or "").splitlines():
            if parts and not _PLACE.match(line):
                parts[-1] += f"\n{line}"
            else:
                parts.append(line if _PLACE.match(line) else f"plugins/{name}: {line}")
        yield from parts


def _well_live(folder: Folder) -> dict[str, str | None]:
    """The plugins whose newest files a live server runs, each with any mistake in its settings."""
    with suppress(MotorpoolError):
        health = tell_if_live(folder, "plugins.health") or {}
        rows = tell_if_live(folder, "plugins.list") or []
        well = {name for name, (grade, _) in health.items() if grade == Grade.WELL}
        return {row["name"]: row["error"] for row in rows if row["name"] in well}
    return {}


def _try_out(folder: Folder, setup: Setup, scratch: Path) -> Report | str:
    """The trial's report, or else why there is none."""
    (scratch / SETUP).write_bytes(msgspec.msgpack.encode(setup))
    command = [sys.executable, "-P", "-m", "motorpool.serve.check_trial"]
    # A file, since a program that a plugin starts would hold a pipe open.
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        try:
            subprocess.run(
                [*command, folder.path, scratch],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                timeout=_TRIAL_SECONDS,
            )
            return msgspec.json.decode((scratch / REPORT).read_bytes(), type=Report)
        except subprocess.TimeoutExpired:
            how = f"was still running after {_TRIAL_SECONDS} s."
        except FileNotFoundError:
            output.seek(0)
            how = f"ended its process. {''.join(output.readlines()[-1:])}".strip()
    return f"plugins/: a trial start {how} Try `motorpool plugins check NAME` on each plugin."


def _parsed(text: str) -> Mistake:
    if found := _PLACE.fullmatch(text):
        return Mistake(found[1], int(found[2]) if found[2] else None, found[3], False)
    return Mistake(None, None, text, False)
