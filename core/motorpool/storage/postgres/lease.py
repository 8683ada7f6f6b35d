"""A world has one writer: the process that holds its lease."""

from __future__ import annotations

import hashlib
import socket
import time
from pathlib import Path
from typing import NamedTuple

from motorpool.common.errors import FileError
from motorpool.storage.postgres.connection import Address, Connection, value_of

_RETRY_SECONDS = 0.1


class Lease(NamedTuple):
    server: str
    epoch: int


def owner_of(data: Path) -> str:
    """Tells this folder from every other, its own copies included."""
    found = data.stat()
    place = socket.gethostname(), data.resolve(), found.st_dev, found.st_ino
    return hashlib.sha256(ascii(place).encode()).hexdigest()[:32]


def take_lease(db: Connection, address: Address, server: str, data: Path) -> Lease:
    """Wait until the lease is ours, or its holder shows that it is alive. Hold the folder first."""
    seen = None
    # Each try wakes the holder, which then renews the lease.
    while (epoch := value_of(db, "SELECT take_lease(%s, %s)", server, owner_of(data))) is None:
        renewed = value_of(db, "SELECT renewed FROM servers WHERE name = %s", server)
        if seen not in (None, renewed):
            raise FileError(
                str(address),
                f'the server "{server}" is running already, from another folder or machine. Stop '
                "that one, or give this one another name under [database] in motorpool.toml.",
            )
        seen = renewed
        time.sleep(_RETRY_SECONDS)
    return Lease(server, epoch)
