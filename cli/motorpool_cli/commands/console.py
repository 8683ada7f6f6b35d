"""`motorpool exec`."""

from __future__ import annotations

import click

from motorpool_cli.common import perform, say


@click.command("exec", context_settings={"ignore_unknown_options": True})
@click.argument("command", nargs=-1, required=True)
def exec_(command: tuple[str, ...]) -> None:
    """Run a console command. `motorpool exec help` lists them."""
    first, *rest = command
    # What the shell kept together stays one argument.
    words = [f'"{word}"' if len(word.split()) != 1 else word for word in rest]
    if reply := perform("exec", line=" ".join([first, *words])):
        say(reply)
