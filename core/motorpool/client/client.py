"""`connect` and `Client`: join a server, send requests and drive."""

from __future__ import annotations

import asyncio
import contextlib
import itertools
from collections import deque
from collections.abc import AsyncIterator, Callable, Mapping
from functools import partial
from typing import Any, TypeVar

from motorpool.client.clock_sync import ClockSync
from motorpool.client.entities import Figure, Pose, RemotePlayer, RemoteVehicle
from motorpool.client.input_sender import InputSender
from motorpool.client.mirror import Mirror
from motorpool.client.nearby_bodies import neighbours_in
from motorpool.client.prediction import Prediction
from motorpool.client.result import Result, result_of
from motorpool.client.screen import Screen
from motorpool.client.socket import ClientSocket, Disconnected, open_socket
from motorpool.common.errors import MotorpoolError, did_you_mean
from motorpool.common.screen_item import ScreenItem
from motorpool.protocol import frames, messages
from motorpool.protocol.exact_state import ExactState
from motorpool.sim.compile import loader

T = TypeVar("T")

_KEPT_NOTICES = 1000
_REQUESTS = [name for name, one in messages.MESSAGES.items() if issubclass(one, messages.Request)]


@contextlib.asynccontextmanager
async def connect(
    address: str, *, password: str | None = None, predict: bool = False
) -> AsyncIterator[Client]:
    """Connect to an address such as "http://127.0.0.1:8640". Raises Disconnected if refused."""
    if not loader.is_loaded():
        await asyncio.to_thread(loader.warm_up)
    async with open_socket(address) as socket:
        hello = {"version": frames.VERSION, "password": password, "predict": predict}
        await socket.send(frames.message("hello", revision=frames.REVISION, **hello))
        client = Client(socket, await socket.expect("welcome"))
        if predict:
            geometry = await socket.expect("geometry")
            client.prediction = await asyncio.to_thread(Prediction, geometry, client.world)
            client.prediction.neighbours = partial(neighbours_in, client.world)
        client.world._apply_message(await socket.expect("kinds"))
        tasks = [
            asyncio.create_task(client._guard(job)) for job in (client._listen, client._send_inputs)
        ]
        try:
            yield client
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            client._end(Disconnected("The client is closed."))


class Client:
    """A connection to a server, made by `connect`. `server` holds its `welcome` message."""

    def __init__(self, socket: ClientSocket, welcome: dict[str, Any]) -> None:
        self.server = welcome
        hz = welcome["tick_hz"]
        self.world = Mirror(welcome["slots"], hz)
        self.prediction: Prediction | None = None
        self.dashboard: frames.Dashboard | None = None
        self.key: str | None = None
        # The latest `chat` and `message` messages and events, oldest first.
        self.notices: deque[dict[str, Any]] = deque(maxlen=_KEPT_NOTICES)
        self._socket, self._now = socket, asyncio.get_running_loop().time
        self._revision: int = welcome.get("revision", 0)
        self._inputs = InputSender(hz, welcome["inputs_per_second"], self._revision)
        # It runs far enough behind the server that there is a later batch to interpolate to.
        self._render_clock = ClockSync(hz, min, -max(hz / welcome["send_hz"], 1) - 1)
        self._acks = frames.Acks()
        self._screen = Screen(self.world)
        self._player: str | None = None
        self._ids = itertools.count(1)
        self._results: dict[int, Result | None] = {}
        self._changed = asyncio.Event()
        self._failure: Exception | None = None

    @property
    def me(self) -> RemotePlayer | None:
        return self.world.players.get(self._player or "")

    @property
    def vehicle(self) -> RemoteVehicle | None:
        """The vehicle that you sit in, or None."""
        return self.world.vehicles.get(self.me.vehicle or 0) if self.me else None

    @property
    def screen(self) -> list[ScreenItem]:
        """A copy of what plugins show you, oldest first."""
        return self._screen.items()

    @property
    def latency(self) -> float | None:
        """The latest round trip, in seconds."""
        return self._inputs.latency

    @property
    def bytes_received(self) -> int:
        return self._socket.bytes_received

    async def join(
        self,
        name: str,
        *,
        key: str | None = None,
        language: str | None = None,
        invite: str | None = None,
    ) -> Result:
        """Join as a player, and wait for the world. Keep `client.key` to use the name again."""
        claim = {} if invite is None else {"invite": invite}
        result = await self.request("join", name=name, key=key, language=language, **claim)
        self.key = self.key or (key if result else None)
        return result

    async def enter(self, vehicle: RemoteVehicle, *, seat: int | None = None) -> Result:
        fields = self.world.kinds[vehicle.kind]
        hashes = {name: fields[name] for name in ("kind_hash", "profile_hash", "engine")}
        if self.prediction is not None:
            # These are of the kind as it will be predicted, so the server vouches for that.
            kind = self.prediction._kind_named(vehicle.kind)
            hashes |= {"kind_hash": kind.content_hash, "profile_hash": kind.profile_hash}
        return await self.request("enter", vehicle=vehicle, seat=seat, **hashes)

    async def press(self, label: str | Mapping[str, Any]) -> Result:
        """Press a prompt, given by its label or its item of `screen`."""
        prompt = label if isinstance(label, Mapping) else self._screen.find("prompt", label=label)
        return await self.request("press", element=prompt["id"])

    async def choose(self, choice: str | int | None) -> Result:
        """Choose from the open menu, by label or else by index. None closes a menu or a form."""
        dialog = self._screen.find("menu", "form")
        labels = dialog.get("choices", [])
        if choice is not None and str(choice) in labels:
            choice = labels.index(str(choice))
        elif isinstance(choice, str):
            choice = -1
        return await self.request("choose", element=dialog["id"], choice=choice)

    async def submit(self, values: Mapping[str, Any]) -> Result:
        """Send the open form. A field that is left out keeps its default."""
        form = self._screen.find("form")
        return await self.request("submit", element=form["id"], values=dict(values))

    async def request(self, type: str, /, **fields: Any) -> Result:
        """Send a request of docs/protocol.md. `world` shows its effects when this returns."""
        id = next(self._ids)
        plain = {k: v.id if isinstance(v, RemoteVehicle) else v for k, v in fields.items()}
        frame = _checked(type, {**plain, "id": id})
        self._results[id] = None
        try:
            await self._socket.send(frame)
            await self.until(lambda: self._results[id] is not None)
        finally:
            result = self._results.pop(id)
        assert result is not None
        return result

    def drive(
        self,
        *,
        steer: float,
        drive: float,
        handbrake: bool = False,
        flags: int = 0,
        pitch: float = 0.0,
        roll: float = 0.0,
        lift: float = 0.0,
    ) -> None:
        """Hold these controls, whenever you are a driver, until the next call.

        In an aircraft, `pitch` raises the nose, `roll` lowers the right side, and `lift` climbs.
        """
        self._inputs.drive(steer, drive, handbrake, flags, (pitch, roll, lift))

    def walk(self, x: float, z: float, *, yaw: float | None = None) -> None:
        """Walk in this direction until the next call. `walk(0, 0)` stops."""
        self._inputs.walk(x, z, yaw)

    def pose(self, thing: RemoteVehicle | Figure) -> Pose:
        """Where to draw something now: predicted if you drive or tow it, or else interpolated."""
        if self.prediction is not None and (slot := self.prediction._slot_of(thing.id)) is not None:
            return self.prediction._smooth_pose(slot, self._inputs.clock.tick(self._now()) - 1)
        return self.world.pose_at(thing, self._render_clock.tick(self._now()))

    async def until(self, condition: Callable[[], T | None]) -> T:
        """Wait for `condition()` to be true, and return its value. May raise Disconnected."""
        while not (value := condition()):
            if self._failure is not None:
                raise self._failure
            self._changed.clear()
            await self._changed.wait()
        return value

    async def _guard(self, job: Callable[[], Any]) -> None:
        try:
            await job()
        except Exception as error:
            self._end(error)

    def _end(self, error: Exception) -> None:
        self._failure = self._failure or error
        self._changed.set()

    async def _listen(self) -> None:
        while True:
            frame = await self._socket.receive()
            if isinstance(frame, dict):
                self._take_message(frame)
            elif frame[0] in (frames.BATCH, frames.FAR_BATCH):
                self.world._apply_batch(frame)
                self._render_clock.note(self._now(), self.world.tick, self._now())
            elif frame[0] == frames.ACK:
                self._take_ack(*self._acks.unpack(frame))
            self._changed.set()

    def _take_message(self, message: dict[str, Any]) -> None:
        self.world._apply_message(message)
        match message["type"]:
            case "joined":
                self._player, self.key = message["player"], message["key"]
            case "outcome" if message["id"] in self._results:
                self._results[message["id"]] = result_of(message)
            case "pong":
                self._inputs.note_pong(self._now(), message["id"], message["tick"])
            case "screen":
                self._screen.apply(message)
            case "chat" | "message":
                self.notices.append(message)
            case "events":
                self.notices.extend({**event, "type": "event"} for event in message["events"])
            case "players" if self.dashboard and self.dashboard.vehicle != self._driven:
                self.dashboard = None
                if self.prediction is not None:
                    self.prediction._stop()

    @property
    def _driven(self) -> int | None:
        return self.me.vehicle if self.me and self.me.seat == 0 else None

    def _take_ack(self, dashboard: frames.Dashboard, state: bytes) -> None:
        if (vehicle := self.vehicle) is not None and dashboard.vehicle == self._driven:
            self.dashboard = dashboard
            if self.prediction is None:
                return
            if self._revision:
                exact = ExactState.unpack(state)
            else:
                exact = ExactState.unpack_lone(state, vehicle.id, vehicle.kind)
            self.prediction._reconcile(dashboard, exact)

    async def _send_inputs(self) -> None:
        while self._failure is None:
            driving = self.dashboard is not None
            for frame in list(
                self._inputs.frames(self._now(), driving=driving, prediction=self.prediction)
            ):
                await self._socket.send(frame)
            # Until just after the next tick begins.
            part = self._inputs.clock.tick(self._now()) % 1
            await asyncio.sleep((1.05 - part) / self.server["tick_hz"])


def _checked(type: str, fields: dict[str, Any]) -> bytes:
    """Encode a request, and raise if it is invalid: the server would close the connection."""
    if type not in _REQUESTS:
        raise MotorpoolError(f'There is no request "{type}".{did_you_mean(type, _REQUESTS)}')
    known = messages.MESSAGES[type].__struct_fields__
    for name in fields.keys() - known:
        raise MotorpoolError(f'{type} has no field "{name}".{did_you_mean(name, known)}')
    try:
        frame = frames.message(type, **fields)
        messages.parse(frame)
    except (ValueError, TypeError) as error:
        raise MotorpoolError(f"That is no valid {type} request: {error}.") from None
    if len(frame) > frames.MAX_CLIENT_FRAME:
        raise MotorpoolError(f"That {type} request is over {frames.MAX_CLIENT_FRAME >> 10} KiB.")
    return frame
