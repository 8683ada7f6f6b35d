"""A client's copy of the part of the world in its view, built from the server's frames."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from itertools import pairwise
from math import dist, hypot
from typing import Any, NamedTuple

import numpy as np

from motorpool.client.entities import Body, Figure, Pose, RemotePlayer, RemoteVehicle, pose_from
from motorpool.common.errors import MotorpoolError
from motorpool.common.vectors import Vec3
from motorpool.manager.api.vehicle_and_player import Planted
from motorpool.protocol.frames import BATCH_HEAD, FAR_BATCH
from motorpool.sim import delta_codec
from motorpool.sim.compile import loader
from motorpool.sim.maths.rotation import atan2, from_yaw, rotate
from motorpool.sim.record_arrays import Array, raw, table, view
from motorpool.sim.sheet import POSITION_SCALE, ROAD, SPEED, SPEED_SCALE, WIDTH

_KEPT_BATCHES = 32
# Anything faster was teleported, and is not shown sliding there.
_FASTEST = 400.0
# A far vehicle that is slower may have been teleported, and is not carried on.
_CRAWL = 2 * SPEED_SCALE


class _Poses(NamedTuple):
    """Every slot's pose after a batch. Those that are far are as of `far_tick`."""

    tick: int
    far_tick: int
    rows: Array
    is_far: Array


class Mirror:
    """The vehicles, figures and players that a client knows of, as of the server's `tick`.

    `kinds` and `map` hold the messages of those names in docs/protocol.md.
    """

    def __init__(self, slots: int, tick_hz: int) -> None:
        self.vehicles: dict[int, RemoteVehicle] = {}
        self.figures: dict[str, Figure] = {}
        self.players: dict[str, RemotePlayer] = {}
        self.kinds: dict[str, dict[str, Any]] = {}
        self.map: dict[str, Any] = {}
        self.tick = 0
        self._hz = tick_hz
        self._sequence = self._far_tick = self._far_ticks_apart = 0
        self._copy, self._batches = delta_codec.new_copy(slots), table(delta_codec.Batch, 1)
        self._batch: delta_codec.Batch = view(self._batches)[0]
        self._rows = raw(self._copy.rows).reshape(slots, WIDTH)
        self._bodies: dict[int, Body] = {}
        # Described, but with no place until the next batch.
        self._arriving: dict[int | str, Body] = {}
        self._history: deque[_Poses] = deque(maxlen=_KEPT_BATCHES)
        self._used = 0

    def pose_at(self, thing: Figure | RemoteVehicle, tick: float) -> Pose:
        """Interpolate a pose at `tick`. Only a far vehicle is carried on past its latest batch."""
        goes_on = self._copy.is_far[thing._slot] and thing._row[SPEED] >= _CRAWL
        most = self._far_ticks_apart if goes_on else 0
        later = None
        for at, row in self._poses_of(thing):
            if at <= tick and later is not None:
                pose, end, ticks = pose_from(row), pose_from(later[1]), later[0] - at
                if dist(pose.position, end.position) * self._hz > _FASTEST * ticks:
                    return pose if tick < later[0] else end
                return pose._toward(end, min(tick - at, ticks + most) / ticks)
            if at <= tick and not most:
                return pose_from(row)
            later = at, row
        return thing.pose if later is None else pose_from(later[1])

    def velocity_of(self, vehicle: RemoteVehicle) -> Vec3:
        """Estimate a velocity from the speed and the last movement. Only an aircraft's climbs."""
        now, before = (self.pose_at(vehicle, self.tick - ago).position for ago in (0, 1))
        dx, dz = now.x - before.x, now.z - before.z
        climb = (now.y - before.y) * self._hz
        if not self.kinds[vehicle.kind].get("flies") or dist(now, before) * self._hz > _FASTEST:
            climb = 0.0
        if not (size := hypot(dx, dz)):
            return rotate(from_yaw(vehicle.yaw), (0.0, climb, vehicle.forward_speed))
        return Vec3(dx / size * vehicle.speed, climb, dz / size * vehicle.speed)

    def cars_of(self, vehicle: RemoteVehicle) -> list[Pose]:
        """Return the vehicle's pose, then for a train each car's pose, without pitch or roll."""
        kind = self.kinds[vehicle.kind]
        tracks = [track for track in self.map["tracks"] if track["name"] == vehicle.track]
        if kind["cars"] == 1 or not tracks:
            return [vehicle.pose]
        distances, *axes = np.array(tracks[0]["points"]).T
        couplings = vehicle.road_position - (np.arange(kind["cars"]) + 0.5) * kind["car_length"]
        if tracks[0]["loop"]:
            couplings %= tracks[0]["length"]
        points = np.stack([np.interp(couplings, distances, axis) for axis in axes], 1)
        return [vehicle.pose] + [
            Pose(Vec3(*((nose + tail) / 2).tolist()), from_yaw(atan2(*(nose - tail)[::2].tolist())))
            for nose, tail in pairwise(points)
        ]

    def near(self, x: float, z: float, radius: float) -> list[RemoteVehicle]:
        """The vehicles within `radius` of a place on the map, by id."""
        places = self._rows[: self._used, [0, 2]] / POSITION_SCALE
        slots = (np.hypot(*(places - (x, z)).T) <= radius).nonzero()[0].tolist()
        found = [
            body for slot in slots if isinstance(body := self._bodies.get(slot), RemoteVehicle)
        ]
        return sorted((one for one in found if one._since is not None), key=lambda one: one.id)

    def _poses_of(self, thing: Body) -> Iterator[tuple[int, Array]]:
        """Each pose that it was sent, with its tick, from the latest back."""
        slot, later = thing._slot, None
        for tick, far_tick, rows, is_far in reversed(self._history):
            if thing._since is None or tick < thing._since or slot >= len(rows):
                return
            at = far_tick if is_far[slot] else tick
            if later is None or at < later:
                yield (later := at), rows[slot]

    def _apply_batch(self, frame: bytes) -> None:
        type, sequence, tick, elapsed, before, entries = BATCH_HEAD.unpack_from(frame)
        if sequence <= self._sequence:
            return
        batch, history = self._batch, self._history
        batch.elapsed, batch.before, batch.entries = elapsed, before, entries
        batch.is_far = type == FAR_BATCH
        bits = np.frombuffer(frame, np.uint8)[BATCH_HEAD.size :].copy()
        if not (before and loader.compiled(delta_codec.decode)(bits, self._batches, self._copy)):
            raise MotorpoolError("The server sent a damaged state batch.")
        self._sequence, self.tick = sequence, tick
        if batch.is_far:
            self._far_tick, self._far_ticks_apart = tick, elapsed
        # Batches with nothing in them aren't sent: all stood still until this one's start.
        elif history and history[-1].tick < tick - elapsed:
            history.append(history[-1]._replace(tick=tick - elapsed))
        if history and history[-1].tick == tick:
            history.pop()
        rows, is_far = self._rows[: self._used, :ROAD], raw(self._copy.is_far)[: self._used]
        history.append(_Poses(tick, self._far_tick, rows.copy(), is_far.copy()))
        for body in self._arriving.values():
            body._since = tick
            self._table_of(body)[body.id] = body
        self._arriving.clear()

    def _apply_message(self, message: dict[str, Any]) -> None:
        match message["type"]:
            case "kinds":
                self.kinds = {kind["name"]: kind for kind in message["kinds"]}
            case "map":
                self.map = message
            case "players":
                for id in message["left"]:
                    del self.players[id]
                for fields in message["players"]:
                    self.players.setdefault(fields["id"], RemotePlayer())._update(fields)
            case "vehicles":
                for fields in message["vehicles"]:
                    self._describe(RemoteVehicle, fields)
            case "figures":
                for fields in message["figures"]:
                    self._describe(Figure, fields)
            case "planted":
                id = message["vehicle"]
                vehicle = self._arriving.get(id) or self.vehicles[id]
                vars(vehicle)["planted"] = tuple(
                    Planted(one["id"], one["car"], Vec3(*one["offset"]), one["data"])
                    for one in message["planted"]
                )
            case "gone":
                for body in map(self._bodies.pop, message["slots"]):
                    del self._table_of(body)[body.id]
                    body._freeze()

    def _describe(self, make: type[Body], fields: dict[str, Any]) -> None:
        slot = fields["slot"]
        if slot not in self._bodies:
            body = make(slot, self._rows[slot], raw(self._copy.sizes)[slot : slot + 1])
            self._bodies[slot] = self._arriving[fields["id"]] = body
            self._used = max(self._used, slot + 1)
        self._bodies[slot]._update(fields)

    def _table_of(self, body: Body) -> dict[Any, Any]:
        return self.vehicles if isinstance(body, RemoteVehicle) else self.figures
