"""A client's copy of the part of the world in its view, built from the server's frames."""

from __future__ import annotations

from collections import deque
from itertools import pairwise
from math import dist, hypot
from typing import Any

import numpy as np

from motorpool.client.entities import Body, Figure, Pose, RemotePlayer, RemoteVehicle, pose_from
from motorpool.common.errors import MotorpoolError
from motorpool.common.vectors import Vec3
from motorpool.manager.api.vehicle_and_player import Planted
from motorpool.protocol.frames import BATCH_HEAD, POSITION_SCALE
from motorpool.sim import delta_codec
from motorpool.sim.compile import loader
from motorpool.sim.maths.rotation import atan2, from_yaw, rotate
from motorpool.sim.record_arrays import Array, raw, table, view

_KEPT_BATCHES = 32
# Anything faster was teleported, and is not shown sliding there.
_FASTEST = 400.0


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
        self._sequence = 0
        self._copy, self._views = delta_codec.new_copy(slots), table(delta_codec.View, 1)
        self._view: delta_codec.View = view(self._views)[0]
        self._rows = raw(self._copy.rows).reshape(slots, delta_codec.WIDTH)
        self._bodies: dict[int, Body] = {}
        # Described, but with no place until the next batch.
        self._arriving: dict[int | str, Body] = {}
        self._history: deque[tuple[int, Array]] = deque(maxlen=_KEPT_BATCHES)
        self._used = 0

    def pose_at(self, thing: Figure | RemoteVehicle, tick: float) -> Pose:
        """Interpolate a pose at `tick`. It never extrapolates past the latest batch."""
        later = None
        for at, poses in reversed(self._history):
            if thing._since is None or at < thing._since:
                break
            if at <= tick:
                pose = pose_from(poses[thing._slot])
                if later is None:
                    return pose
                end, ticks = pose_from(later[1][thing._slot]), later[0] - at
                jumped = dist(pose.position, end.position) * self._hz > _FASTEST * ticks
                return pose if jumped else pose._toward(end, (tick - at) / ticks)
            later = at, poses
        return thing.pose if later is None else pose_from(later[1][thing._slot])

    def velocity_of(self, vehicle: RemoteVehicle) -> Vec3:
        """Estimate a velocity from the speed and the last movement. Only an aircraft's climbs."""
        now, before = vehicle.position, self.pose_at(vehicle, self.tick - 1).position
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

    def _apply_batch(self, frame: bytes) -> None:
        _, sequence, tick, elapsed, before, entries = BATCH_HEAD.unpack_from(frame)
        if sequence <= self._sequence:
            return
        at = self._view
        at.elapsed, at.before, at.entries = elapsed, before, entries
        bits = np.frombuffer(frame, np.uint8)[BATCH_HEAD.size :].copy()
        if not (before and loader.compiled(delta_codec.decode)(bits, self._views, self._copy)):
            raise MotorpoolError("The server sent a damaged state batch.")
        self._sequence, self.tick = sequence, tick
        # Batches with nothing in them aren't sent: all stood still until this one's start.
        if self._history and self._history[-1][0] < tick - elapsed:
            self._history.append((tick - elapsed, self._history[-1][1]))
        self._history.append((tick, self._rows[: self._used, : delta_codec.ROAD].copy()))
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
