"""What all connections share on the web thread: the password check and encoded messages."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor
from weakref import WeakKeyDictionary

from motorpool.assets.mesh_files import KindMesh
from motorpool.engine.engine import Engine
from motorpool.net.game.older_predictors import unreadable_map
from motorpool.net.game.player_keys import same_secret
from motorpool.net.http.downloads import Downloads, Published
from motorpool.net.http.rate_limits import Backoff, too_many_tries
from motorpool.net.replication.client_view import SharedEncoding
from motorpool.net.replication.map_messages import MapMessages
from motorpool.net.replication.page_physics import PagePhysics
from motorpool.net.replication.snapshot import SnapshotBuilder
from motorpool.protocol import frames
from motorpool.protocol.codes import Reason
from motorpool.protocol.messages import Hello


class ConnectionContext:
    def __init__(
        self, engine: Engine, snapshots: SnapshotBuilder, executor: Executor, downloads: Downloads
    ) -> None:
        self.settings, self.downloads = engine.settings, downloads
        self.physics = PagePhysics(engine.sim.world, engine.settings.sim, downloads)
        self.maps = MapMessages(engine.sim.world, engine.settings.sim, engine.map_files, downloads)
        # The server's thread owns these two. Read only the time, `slots` and `kinds` from them.
        self.clock, self.snapshots = engine.clock, snapshots
        self.encoding = SharedEncoding(snapshots.slots)
        self.is_stopping = False
        self._zones = engine.sim.world.zone_names
        self._unreadable_map = unreadable_map(engine.sim.world.specs)
        self._executor = executor
        self._wrong_passwords = Backoff()
        self._meshes: WeakKeyDictionary[KindMesh, Published] = WeakKeyDictionary()

    def address_of(self, mesh: KindMesh) -> str:
        """A mesh keeps its address while any kind has it, so that pages need not fetch it again."""
        if mesh not in self._meshes:
            self._meshes[mesh] = self.downloads.publish(mesh.download, "application/json")
        return self._meshes[mesh].url

    def check_hello(self, hello: Hello, address: str) -> Reason | None:
        """Return why this client may not connect, or None if it may."""
        if hello.version != frames.VERSION:
            text = f"This server speaks version {frames.VERSION} of the protocol. Update the older."
            return Reason("wrong_version", text)
        if reason := self._check_password(hello, address):
            return reason
        return self._unreadable_map if hello.predict and not hello.revision else None

    def _check_password(self, hello: Hello, address: str) -> Reason | None:
        if not (password := self.settings.network.password):
            return None
        if not hello.password:
            return Reason("password_needed", "This server needs a password.")
        if wait := self._wrong_passwords.seconds_to_wait(address):
            return too_many_tries(wait)
        if same_secret(hello.password, password):
            return None
        self._wrong_passwords.add(address)
        return Reason("wrong_password", "That password is wrong.")

    def welcome(self) -> bytes:
        settings, network = self.settings, self.settings.network
        shown = ("send_hz", "max_players", "view_distance", "walk_speed", "reach", "max_amount")
        return frames.message(
            "welcome",
            version=frames.VERSION,
            revision=frames.REVISION,
            name=settings.server.name,
            tick=self.clock.tick,
            tick_hz=settings.sim.tick_hz,
            inputs_per_second=settings.sim.inputs_per_second,
            zones=self._zones,
            slots=self.snapshots.slots,
            enter_reach=settings.vehicles.enter_reach,
            **{name: getattr(network, name) for name in shown},
        )

    async def prepare(self, make: Callable[[], bytes]) -> bytes:
        """Build a large message on a worker thread, so that other clients are not held up."""
        return await asyncio.get_running_loop().run_in_executor(self._executor, make)
