"""Fuzz targets that speak to a real engine: a client's frames, and RCON's packets."""

from __future__ import annotations

import asyncio
import functools
import struct
from pathlib import Path
from typing import Any

from aiohttp import WSMessage, WSMsgType
from msgspec import inspect

from motorpool import Server
from motorpool.net.admin import rcon
from motorpool.net.game import connection
from motorpool.net.game.key_commands import KeyCommands
from motorpool.net.game.operations import offer_client_operations
from motorpool.net.game.session import Connected, Outbound
from motorpool.net.game.sessions import Sessions
from motorpool.net.http.listener import AcceptedSocket
from motorpool.net.http.rate_limits import THIS_MACHINE
from motorpool.net.http.server import WebServer
from motorpool.net.replication.client_view import ClientView, SharedEncoding
from motorpool.net.replication.snapshot import NetSnapshot
from motorpool.protocol import frames as wire
from motorpool.protocol import messages
from motorpool.sim.compile import loader

# libFuzzer needs the timer signal for itself.
NO_BUDGETS = "[plugins]\ncall_budget_ms = 0\n"
PERMISSIONS = '[groups.default]\npermissions = ["motorpool.spawn", "motorpool.destroy"]\n'
PASSWORD = "sesame"
SEPARATOR = b"\n\n"
MOST_FRAMES = 8
FIELDS = [(name, inspect.type_info(one).fields) for name, one in messages.MESSAGES.items()]
COMMANDS = (
    *("help spawn", "plugins list", "plugins reload decay", "players", "kick ada go", "say hi"),
    *(
        "permissions grant group:vip a.*",
        "permissions limit ada slots 2",
        "permissions add ada vip",
    ),
    *("spawn kart 2", "teleport 1 0 0 9", "destroy 2", "repair 1 50", "refuel 1", "eject ada"),
    *("unlock 1", "list 1 sedan", "keys reset ada"),
)


@functools.cache
def server() -> Server:
    """In the current folder, which `fuzz.py` makes a scratch one."""
    loader.warm_up()
    folder = Path("server")
    folder.mkdir()
    (folder / "motorpool.toml").write_text(NO_BUDGETS)
    (folder / "permissions.toml").write_text(PERMISSIONS)
    made = Server(folder, seed=1)
    offer_client_operations(made._engine)
    KeyCommands(made._persistent)
    return made


def set_scene() -> None:
    """The same for each input: vehicles 1 and 2, within reach of ada."""
    vehicles = server().vehicles
    for vehicle in list(vehicles):
        vehicles.destroy(vehicle)
    server()._engine.manager.vehicle_table.last_id = 0
    vehicles.spawn("truck", position=(0, 0, 3), fuel=100, health=100)
    vehicles.spawn("police", position=(0, 0, -4), locked=True)
    ada = server().players.get("ada")
    if ada is None or not ada.online:
        server().players.join("ada", position=(0, 0, 0))


class Visitor:
    """Stands where the socket does. All else is the server's own, also what it sends back."""

    def __init__(self) -> None:
        self.sessions = Sessions(server()._persistent, self._receive)
        self._feed: ClientView | None = None

    def send(self, *calls: Any) -> None:
        self.sessions.inbound.extend((1, call) for call in calls)
        server().tick()

    def arrive(self) -> None:
        shared = SharedEncoding(self.sessions.snapshots.slots)
        self._feed = ClientView(shared, server()._engine.settings.network, wire.REVISION)
        self.send(Connected(THIS_MACHINE, predicts=wire.REVISION))

    def _receive(self, scene: NetSnapshot | None, outbounds: dict[int, Outbound]) -> None:
        for outbound in outbounds.values():
            if scene and outbound.viewpoint:
                self._feed.frames(scene, outbound.viewpoint)
            if outbound.ack:
                wire.Acks().pack(*outbound.ack)


visitor = functools.cache(Visitor)


def frames(data: bytes) -> None:
    """The first byte chooses a stranger, a player on foot, or a driver. The frames follow."""
    calls = []
    for frame in data[1:].split(SEPARATOR)[:MOST_FRAMES]:
        frame = _spelled_out(frame) if frame[:1] >= b"\x80" else frame
        try:
            calls.append(connection._parsed(WSMessage(WSMsgType.BINARY, frame, None)))
        except connection._MalformedFrame:
            break
    if not calls:
        return
    set_scene()
    visitor().arrive()
    if data[0] % 3:
        server().players.leave("ada")
        server()._persistent.secrets.set("key:local:ada", None)
        visitor().send(messages.Join(name="ada"))
        ada = server().players.get("ada")
        server().players.move(ada, (0, 0, 0))
        if data[0] % 3 == 2:
            server().vehicles.enter(server().vehicles.get(1), ada)
    visitor().send(*calls)
    visitor().send(None)


def _spelled_out(short: bytes) -> bytes:
    """Few mutations of JSON are JSON, so a message may also be its number and its bare values."""
    name, fields = FIELDS[short[0] % 0x80 % len(FIELDS)]
    values = zip(fields, short[1:].split(b"\0"), strict=False)
    return wire.message(name, **{field.name: _value(field, data) for field, data in values})


def _value(field: inspect.Field, data: bytes) -> Any:
    number = int.from_bytes(data[:8], "little", signed=True)
    values = {inspect.IntType: number, inspect.FloatType: number / 8, inspect.BoolType: number > 0}
    return values.get(_type_of(field), data.decode(errors="ignore"))


def _type_of(field: inspect.Field) -> type:
    return type(getattr(field.type, "types", [field.type])[0])


def frame_seeds() -> list[bytes]:
    truck = server().vehicles.kind("truck")
    words = {"kind": "kart", "color": "#ff8800", "text": "/help", "zone": "main", "language": "de"}
    words |= {"kind_hash": truck.content_hash, "profile_hash": truck.profile_hash}
    words |= {"engine": truck.engine, "switch": "sirens", "target": "\2", "name": "bob"}
    shorts = [
        bytes([0x80 + number]) + "\0".join(words.get(f.name, "\1") for f in fields).encode()
        for number, (_, fields) in enumerate(FIELDS)
    ]
    steering = wire.Input(1, 0, 64, 127, False, 0).pack()
    each = [*shorts, *map(_spelled_out, shorts)]
    return [bytes([start]) + one + SEPARATOR + steering for one in each for start in range(3)]


class Desk(WebServer):
    """The web thread's side of RCON, with the queue between the threads left out."""

    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()

    async def ask(self, operation: str, /, **arguments: Any) -> Any:
        answer = server()._engine.inbox.submit(operation, **arguments)
        server().tick()
        return answer.result()


class Replies:
    """Stands where the socket does, and checks that whole packets are written to it."""

    def write(self, data: bytes) -> None:
        while data:
            (size,) = struct.unpack_from("<i", data)
            assert size <= rcon.MAX_BODY + 13 and data[size + 2 : size + 4] == b"\0\0"
            data = data[size + 4 :]

    async def drain(self) -> None: ...
    def close(self) -> None: ...


desk = functools.cache(Desk)


def packets(data: bytes) -> None:
    """The first byte chooses raw bytes, the same after a login, or a command in a sound packet."""
    form, stream = data[:1], data[1:]
    if form == b"2":
        stream = bytes(rcon.Packet(2, rcon.COMMAND, stream))
    if form != b"0":
        stream = bytes(rcon.Packet(1, rcon.LOGIN, PASSWORD.encode())) + stream
    reader = asyncio.StreamReader(loop=desk().loop)
    reader.feed_data(stream)
    reader.feed_eof()
    set_scene()
    accepted = AcceptedSocket(sock=None, host="127.0.0.1")
    desk().loop.run_until_complete(rcon._Rcon(desk(), PASSWORD).serve(accepted, reader, Replies()))


def packet_seeds() -> list[bytes]:
    login = bytes(rcon.Packet(1, rcon.LOGIN, PASSWORD.encode()))
    asking = bytes(rcon.Packet(2, rcon.COMMAND, b"help")) + bytes(rcon.Packet(3, rcon.RESPONSE))
    return [b"0" + login + asking, b"1" + asking, *(b"2" + line.encode() for line in COMMANDS)]
