"""One client's session, and what passes between the server's thread and its connection."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from motorpool.assets.kind import Kind
from motorpool.manager.api.vehicle_and_player import Player
from motorpool.net.game.input_queue import InputQueue
from motorpool.net.replication.client_view import Viewpoint
from motorpool.net.replication.driver_acks import Predictor
from motorpool.net.replication.screen_changes import ScreenChanges
from motorpool.net.replication.snapshot import NetSnapshot
from motorpool.protocol import messages
from motorpool.protocol.codes import Reason
from motorpool.protocol.frames import Dashboard, Input

log = logging.getLogger("motorpool.net")


class Connected(NamedTuple):
    address: str
    predicts: Predictor
    # Whether the address is the client's own, and no proxy's or the server's.
    is_personal: bool = False


class Outbound(NamedTuple):
    """What to send one connection after a tick. With a `viewpoint`, it gets the snapshot too."""

    joined: bytes | None
    messages: list[bytes]
    viewpoint: Viewpoint | None
    ack: tuple[Dashboard, bytes] | None
    close_reason: Reason | None
    screen: ScreenChanges | None = None


Inbound = Connected | messages.Message | Input | None
Deliver = Callable[[NetSnapshot | None, dict[int, Outbound]], None]


@dataclass(eq=False)
class Session:
    connected: Connected
    inputs: InputQueue
    player: Player | None = None
    watching: Viewpoint | None = None
    close_reason: Reason | None = None
    joined: bytes | None = None
    outbox: list[bytes] = field(default_factory=list)
    kind: Kind | None = None
    options: messages.Options = field(default_factory=messages.Options)
    # Its player's key, which a ticket carries to another server.
    key: str = ""
    offered: bytes = b""
    has_asked: bool = False
    is_travelling: bool = False
    # The tick until which its player stays seated, once the connection is gone.
    held_until: int | None = None


@contextmanager
def logging_errors(what: str) -> Iterator[None]:
    try:
        yield
    except Exception:
        log.exception("A client's %s failed. This is a fault in motorpool.", what)
