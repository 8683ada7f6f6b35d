"""`motorpool run`."""

from __future__ import annotations

import contextlib
import io
import sys
from pathlib import Path
from typing import Any

import click

from motorpool_cli.common import named_folder, say, server_folder, warn

# Each becomes the field of RunOptions that has its name.
_OPTIONS = [
    click.Option(
        ["--port"], type=click.IntRange(0, 65535), metavar="N", help="0 picks a free port."
    ),
    click.Option(["--ticks"], type=click.IntRange(0), metavar="N", help="Stop after N ticks."),
    click.Option(["--fast"], is_flag=True, help="Don't wait for the clock."),
    click.Option(["--seed"], type=int, metavar="N", help="Make chance repeatable."),
    click.Option(
        ["--record"],
        type=click.Path(dir_okay=False, path_type=Path),
        metavar="FILE",
        help="Record the whole run, for `motorpool replay`.",
    ),
]


def serve(folder: Path, options: dict[str, Any], *, with_link: bool = False) -> None:
    from motorpool.serve.run import RunOptions, run
    from motorpool.server_dir.files import Folder
    from motorpool.server_dir.owner_token import owner_link, owner_token

    def announce(address: str) -> None:
        with contextlib.suppress(OSError):
            say(f"motorpool is running at {address}")
            if with_link:
                link = owner_link(address, owner_token(Folder(folder).data))
                say(f"To drive, with the owner's panel beside you, open {link}")

    def announce_compile(address: str) -> None:
        # Not on stdout, where an address tells scripts that the server is ticking.
        with contextlib.suppress(OSError):
            # Anywhere but on a terminal, stderr is a log, and the link is a secret.
            if with_link and sys.stderr and sys.stderr.isatty():
                address = owner_link(address, owner_token(Folder(folder).data))
            warn(f"The first start takes a minute or two. You can open the page now: {address}")

    if isinstance(sys.stdout, io.TextIOWrapper):
        # So that a plugin's print shows at once in a pipe or the journal too.
        sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")
    run(folder, RunOptions(**options), announce, announce_compile)


@click.command(params=_OPTIONS)
def run(**options: Any) -> None:
    """Run the server until Ctrl-C."""
    serve(server_folder().path, options)


@click.command(params=_OPTIONS)
def demo(**options: Any) -> None:
    """Write a server with samples, a map and bots, and run it.

    It goes into ./motorpool-demo unless -C is given.
    """
    from motorpool.demo import write_demo
    from motorpool.server_dir.files import Folder
    from motorpool.server_dir.templates import write_server_folder

    folder = Folder(named_folder() or "motorpool-demo")
    write_demo(folder.path)
    write_server_folder(folder)
    say(f"The demo is in {folder.path}. Edit its plugins while it runs, and stop it with Ctrl-C.")
    serve(folder.path, options, with_link=True)
