"""`motorpool database`."""

from __future__ import annotations

import click

from motorpool_cli.common import Group, json_option, say, server_folder, show_rows


@click.group(cls=Group)
def database() -> None:
    """Move a server into a community on PostgreSQL, and list the community's servers."""


@database.command()
@click.argument("url")
@click.option(
    "--server", metavar="NAME", help="Its name in the community; by default the folder's."
)
@click.option(
    "--keep-existing", is_flag=True, help="Where both have a player, keep the community's version."
)
def move(url: str, server: str | None, keep_existing: bool) -> None:
    """Move the server's data to PostgreSQL, or back to its file, and check the result.

    URL is like postgresql://USER@HOST/DATABASE, or the word sqlite. Stop the server first. This
    also edits [database] in motorpool.toml.
    """
    from motorpool.admin import database_move

    for line in database_move.move(server_folder(), url, server, keep_existing=keep_existing):
        say(line)


@database.command()
@json_option
def servers(as_json: bool) -> None:
    """List the community's servers, and who is on each."""
    from motorpool.server_dir.settings import SETTINGS_FILE, parse_settings

    rows = []
    settings = parse_settings(server_folder().read_settings().get(SETTINGS_FILE)).database
    if settings.server:
        from motorpool.storage.community import server_rows
        from motorpool.storage.postgres.connection import Address
        from motorpool.storage.postgres.link import list_servers

        with Address(settings.find_url()).opened(create=True) as db:
            rows = server_rows(list_servers(db), settings.name)
    columns = ["name", "running", "address", "players"]
    show_rows(rows, columns, as_json, "This server is not part of a community.")
