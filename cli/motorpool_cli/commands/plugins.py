"""`motorpool plugins`."""

from __future__ import annotations

from typing import Any

import click

from motorpool.common.errors import MotorpoolError
from motorpool.folder.contents import plugin_named
from motorpool_cli.common import Group, json_option, perform, say, show_fields, show_json, show_rows

Row = dict[str, Any]


@click.group(cls=Group)
def plugins() -> None:
    """List, switch, configure, write and install plugins."""


@plugins.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the plugins, with their state and latest problem."""
    rows = perform("plugins.list")
    empty = "There are no plugins. `motorpool plugins new NAME` writes one."
    show_rows(rows, ["name", "version", "state", "origin", "description"], as_json, empty)
    for row in rows:
        if row["error"] and not as_json:
            say(f"\n{row['name']}: {row['error']}")


@plugins.command()
@click.argument("name")
@json_option
def info(name: str, as_json: bool) -> None:
    """Show all that is known about a plugin."""
    if as_json:
        show_json([_row_of(name)])
    else:
        show_fields(_row_of(name))


@plugins.command()
@click.argument("name")
@json_option
def enable(name: str, as_json: bool) -> None:
    """Switch a plugin on. One that failed gets another try."""
    row = perform("plugins.enable", name=name)
    _report(row, as_json, failed=not _is_on(row))


@plugins.command()
@click.argument("name")
@json_option
def disable(name: str, as_json: bool) -> None:
    """Switch a plugin off, also for later starts."""
    _report(perform("plugins.disable", name=name), as_json, failed=False)


@plugins.command()
@click.argument("name")
@json_option
def reload(name: str, as_json: bool) -> None:
    """Load a plugin anew, changed or not."""
    row = perform("plugins.reload", name=name)
    _report(row, as_json, failed=bool(row["error"]) or not _is_on(row))


@plugins.command()
@click.argument("name", required=False)
@json_option
def profile(name: str | None, as_json: bool) -> None:
    """Show the time that each plugin and hook has taken since it loaded."""
    rows = perform("plugins.profile")
    if name is not None:
        name = _row_of(name)["name"]
        rows = [row for row in rows if row["name"] == name]
    columns = ["name", "hook", "calls", "mean_ms", "worst_ms", "errors"]
    show_rows(rows, columns, as_json, "No plugin has been called yet.")


def _row_of(name: str) -> Row:
    rows: dict[str, Row] = {row["name"]: row for row in perform("plugins.list")}
    return rows[plugin_named(name, rows)]


def _is_on(row: Row) -> bool:
    return row["state"] in ("running", "enabled")


def _report(row: Row, as_json: bool, *, failed: bool) -> None:
    state = {
        "running": "is still running" if failed else "is running",
        "enabled": "is enabled, and loads when the server starts",
        "failed": "is not running",
    }.get(row["state"], f"is {row['state']}")
    text = "\n".join(filter(None, [row["error"], f"{row['name']} {row['version']} {state}."]))
    if as_json:
        show_json([row])
    if failed:
        raise MotorpoolError(text)
    if not as_json:
        say(text)
