"""The names in a community's directory, of which every server keeps a copy.

Beside these, it holds what a lone server keeps as its secrets: keys, invites and the like.
"""

from __future__ import annotations

from msgspec import Struct, json

from motorpool.manager.state.records import Group

# Followed by a player's id.
PROFILE = "profile:"
# Followed by a JSON list of a player's id, and one group that they are in.
GROUPS = "groups:"
# Followed by a `Membership.id`: the groups that its folder's permissions.toml last held.
SYNCED = "synced:"


class Profile(Struct, frozen=True):
    """The part of a player's record that follows them. This is a stored format."""

    name: str
    group: Group | None = None
    language: str | None = None

    def __str__(self) -> str:
        return json.encode(self).decode()


# It also reads one out of a whole record.
profile_from = json.Decoder(Profile).decode


def player_in(name: str) -> str | None:
    """The player whom an entry is about."""
    return None if name.startswith((GROUPS, SYNCED)) else name.partition(":")[2] or None
