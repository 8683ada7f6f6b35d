"""A folder's note that its world is in a community, so that no empty one is taken for it."""

from __future__ import annotations

import secrets
from pathlib import Path

import msgspec

from motorpool.common.errors import FileError
from motorpool.common.files import replace_file, unreadable

MEMBERSHIP_FILE = "community.json"


class Membership(msgspec.Struct, frozen=True):
    """This is a stored format: add fields with a default."""

    server: str
    # Where the file was written, which tells the folder from a copy.
    place: str
    # Tells this folder from others that have run the same world.
    id: str


def read_membership(data: Path) -> Membership | None:
    path = data / MEMBERSHIP_FILE
    try:
        return msgspec.json.decode(path.read_bytes(), type=Membership)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise unreadable(path, error) from None
    except ValueError as error:
        raise FileError(path, f"it is damaged ({error}). Delete it, and start again.") from None


def note_membership(data: Path, server: str) -> Membership:
    known = read_membership(data)
    if known is None or (known.server, known.place) != (server, place_of(data)):
        known = Membership(server, place_of(data), secrets.token_hex(8))
        replace_file(data / MEMBERSHIP_FILE, msgspec.json.encode(known), mode=0o600)
    return known


def place_of(data: Path) -> str:
    return data.resolve().as_uri()


def refuse_empty_world(data: Path, instead: str) -> None:
    """Call it where no world was found. `instead` says where that was."""
    if known := read_membership(data):
        raise FileError(
            data / MEMBERSHIP_FILE,
            f'this folder\'s world was in a community, as "{known.server}", but {instead}. Check '
            "[database] in motorpool.toml and the URL, or restore a backup. To start a new world, "
            "delete this file.",
        )
