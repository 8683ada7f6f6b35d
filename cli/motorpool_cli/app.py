"""The top of the command line. A command's file is imported only when it is used."""

from __future__ import annotations

import importlib
from pathlib import Path
from typing import Any

import click

from motorpool.common.errors import MotorpoolError
from motorpool.common.text import printable
from motorpool.serve.shutdown import exit_despite_threads
from motorpool_cli.common import Group, warn

# Each command, as "file:function" under commands/.
COMMANDS = {
    "audit": "audit:audit",
    "backup": "backup:backup",
    "check": "check:check",
    "database": "database:database",
    "demo": "run:demo",
    "exec": "console:exec_",
    "export": "exchange:export",
    "import": "exchange:import_",
    "init": "init:init",
    "permissions": "permissions:permissions",
    "players": "players:players",
    "panel": "panel:panel",
    "plugins": "plugins:plugins",
    "record": "record:record",
    "replay": "replay:replay",
    "restore": "restore:restore",
    "run": "run:run",
    "testdrive": "testdrive:testdrive",
    "vehicles": "vehicles:vehicles",
    "why": "why:why",
}


class _App(Group):
    def __call__(self, *args: Any, **options: Any) -> Any:
        """The process's entry. Any command that runs plugins may be left with their threads."""
        status = 1
        try:
            return super().__call__(*args, **options)
        except SystemExit as exit:
            status = exit.code if isinstance(exit.code, int) else int(exit.code is not None)
            raise
        finally:
            exit_despite_threads(status)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        file, _, function = COMMANDS[cmd_name].partition(":")
        module = importlib.import_module(f"motorpool_cli.commands.{file}")
        command: click.Command = getattr(module, function)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            from motorpool.common.secret_names import hide_logins

            # It quotes what was typed, and a script's errors end up in logs.
            if (shown := hide_logins(said := error.format_message())) != said:
                raise click.UsageError(shown, error.ctx) from None
            raise
        except MotorpoolError as error:
            warn(str(error))
            ctx.exit(1)
        except UnicodeEncodeError as error:
            shown = printable(error.object[max(0, error.start - 20) : error.end])
            ctx.fail(f'"{shown}" is not valid text. Set your terminal to UTF-8.')
        except PermissionError as error:
            warn(f"{error.filename}: {error.strerror}. Run this as the user who owns the server.")
            ctx.exit(1)


@click.group(cls=_App, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "-C",
    "folder",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="The server folder. By default it is the current one.",
)
@click.version_option(package_name="motorpool", message="motorpool %(version)s")
def main(folder: Path | None) -> None:
    """A vehicle server that people mod in Python.

    Commands act on the live server where one is running, and on its files where not.
    """
