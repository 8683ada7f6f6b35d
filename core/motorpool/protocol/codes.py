"""The codes that say why a request was refused or a connection was closed."""

from __future__ import annotations

from typing import Literal, NamedTuple

# Clients act on these, so none may change its meaning. docs/protocol.md lists them.
Code = Literal[
    "refused",
    "cancelled",
    "too_fast",
    "not_joined",
    "already_joined",
    "bad_name",
    "name_in_use",
    "key_needed",
    "wrong_key",
    "invite_needed",
    "wrong_invite",
    "too_many_tries",
    "full",
    "unknown_zone",
    "server_error",
    "wrong_version",
    "password_needed",
    "wrong_password",
    "kicked",
    "replaced",
    "stopping",
    "starting",
    "timed_out",
    "too_slow",
    "malformed",
    "unavailable",
    "travel",
]


class Reason(NamedTuple):
    code: Code
    text: str


REPLACED = Reason("replaced", "You joined from somewhere else.")
STOPPING = Reason("stopping", "The server has stopped.")
RESTARTING = Reason("stopping", "The server is restarting.")
STARTING = Reason(
    "starting", "The server is starting, and has to compile its simulation. Try again in a minute."
)
