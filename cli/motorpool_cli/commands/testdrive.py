"""`motorpool testdrive`."""

from __future__ import annotations

from pathlib import Path

import click

from motorpool_cli.common import json_option, say, server_folder, show_json


@click.command()
@click.argument("kind")
@click.option(
    "--radius",
    type=click.FloatRange(5, 500),
    default=30.0,
    metavar="METRES",
    help="Of the skid pad, and of a trailer's turn. By default it is 30.",
)
@click.option(
    "--truck",
    default="truck",
    metavar="KIND",
    help="What pulls a trailer. By default it is the truck.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where the CSV and the plot go. By default it is data/testdrives.",
)
@json_option
def testdrive(kind: str, radius: float, truck: str, out: Path | None, as_json: bool) -> None:
    """Measure how a kind drives, floats, flies or follows a truck.

    It drives on a flat world of its own, and leaves the server's alone.
    """
    from motorpool.testdrive.report import drive

    folder = server_folder()
    report = drive(folder, kind, radius, truck)
    table, plot = report.save(out or folder.data / "testdrives")
    if as_json:
        show_json({"kind": report.kind.name, **report.results(), "csv": table, "plot": plot})
    else:
        mass = report.kind.body.mass
        say(f"{report.kind.display_name} ({report.kind.model}, {mass:,.{int(mass < 1)}f} kg)")
        say("\n".join(report.lines()))
        say(f"Wrote {table}\nWrote {plot}")
