"""`motorpool restore`."""

from __future__ import annotations

from pathlib import Path

import click

from motorpool.server_dir.files import Folder
from motorpool_cli.common import named_folder, say


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--all-servers", is_flag=True, help="In a community, restore the other servers' worlds too."
)
def restore(file: Path, all_servers: bool) -> None:
    """Put a backup in place, and keep what it replaces.

    FILE is a path, or the name of a zip in data/backups. Stop the server first.
    """
    from motorpool.admin import restore
    from motorpool.admin.backup import BACKUPS

    folder = Folder(named_folder() or ".")
    if not file.exists() and (folder.locate(BACKUPS) / file).exists():
        file = folder.locate(BACKUPS) / file
    elif not file.exists() and (folder.path / file).exists():
        file = folder.path / file
    notes = restore.restore(folder, file, all_servers=all_servers)
    say(f"Restored {file.name} in {folder.path}.")
    for note in notes:
        say(note)
