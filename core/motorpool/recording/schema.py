"""What a recording's frames hold. This is a stored format: add fields last, with a default."""

from __future__ import annotations

from typing import Any

from msgspec import Struct

from motorpool.history.entries import HistoryEntry
from motorpool.host.loading.sources import PluginSource
from motorpool.sandbox.server.progress import End
from motorpool.server_dir.files import OwnerFiles
from motorpool.storage.rows import DataRow

REVISION = 2


class Head(Struct, kw_only=True):
    """What stays the same for a whole run."""

    run: str
    version: str
    tick_hz: int
    # `motorpool.toml` as it was at the start.
    settings: bytes
    # Which actions and fields its history holds: see `replay/revisions.py`.
    revision: int = 1
    # The `SIM_VERSION` that moved its vehicles.
    sim_version: int = 1


class FileSet(Struct, kw_only=True):
    """The files that may change during a run. A FILE_SET frame holds one."""

    settings: OwnerFiles
    plugins: dict[str, PluginSource]
    vehicles: dict[str, bytes]


class Operation(Struct, array_like=True, tag=0, gc=False):
    name: str
    # MessagePack; or, with `packed`, what `ObjectEncoder` made of arguments that it can't hold.
    arguments: bytes
    packed: bool = False


class Change(Struct, array_like=True, tag=1):
    """The next read finds these files changed. None stands for one that has gone."""

    settings: OwnerFiles | None
    plugins: dict[str, PluginSource | None]
    vehicles: dict[str, bytes | None]


class Fault(Struct, array_like=True, tag=2):
    """The next "read" or "write" fails."""

    call: str
    problem: str


class JobResult(Struct, array_like=True, tag=3):
    """A background job ended: the plugin's pending job number `place` among those of `function`."""

    plugin: str
    function: str
    place: int
    # Its value and its error, packed.
    outcome: Any


class ThreadCall(Struct, array_like=True, tag=4):
    """A thread called the plugin's threadsafe callback number `place` among those of `function`."""

    plugin: str
    function: str
    place: int
    # Packed.
    arguments: Any


Step = Operation | Change | Fault | JobResult | ThreadCall


class WaitingTask(Struct, array_like=True):
    """Tasks that were unfinished at a snapshot, which can't hold them."""

    plugin: str
    name: str
    # The file and line of their `await`.
    place: str
    # If `ctx.task` started them and they sleep, the tick in which the first would wake.
    wakes: int | None

    def __str__(self) -> str:
        return f"{self.plugin}'s {self.name} ({self.place})"


class Interruption(Struct, array_like=True):
    """A site's call number `call` ran out of time, after `api_calls` by that site in this tick."""

    plugin: str
    site: str
    call: int
    api_calls: int
    # The plugin that took the time, and whether it was its share that ran out.
    culprit: str | None = None
    over_share: bool = False


class Check(Struct, array_like=True):
    """Digests of the whole world, and of each running plugin's state, stores and randomness."""

    world: bytes
    plugins: dict[str, bytes]


class Tick(Struct, array_like=True, gc=False):
    """What came from outside, then the tick if `ran`, and what came of both."""

    number: int
    ran: bool
    steps: list[Step]
    interruptions: list[Interruption]
    actions: list[HistoryEntry]
    api_calls: dict[str, int]
    # A checksum of where the moving vehicles are.
    motion: int
    check: Check | None
    # Each is a plugin, and what of it could not be captured.
    losses: list[tuple[str, str]]
    # What was read from the database for players who had not been needed before.
    player_data: list[DataRow] = []
    # What `ctx.time` gave, if it was read.
    time: float | None = None
    # The processes of sandboxed plugins that ended.
    ends: list[End] = []
