"""`ctx.area`: a part of the world that tells a plugin who comes in and who goes out."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from types import CoroutineType
from typing import Any, NamedTuple, TypedDict, Unpack

from motorpool.common import validation
from motorpool.common.errors import MotorpoolError, did_you_mean
from motorpool.common.vectors import Vec3
from motorpool.host.guard.guard import Guard
from motorpool.host.plugin_state import CallSite, PluginVersion
from motorpool.manager.api.vehicle_and_player import Player, Vehicle
from motorpool.manager.manager import Manager
from motorpool.manager.state.occupancy import Change, Mover
from motorpool.plugin_api.callbacks import (
    around_argument,
    as_it_is,
    check_function,
    is_async,
    name_of,
)
from motorpool.plugin_api.handles import may_change
from motorpool.plugin_api.tasks import Tasks
from motorpool.sim.areas.shapes import Shape
from motorpool.sim.areas.tracker import ball, box
from motorpool_hookspecs.base import Event

MAX_AREAS = 10_000
# A vehicle's position is at ground level, give or take its springs, and so is many a box's floor.
_FLOOR_MARGIN = 0.5


class AreaEvent(Event):
    """A vehicle, or a player on foot, has come into an area or gone out of it."""

    area: Area
    vehicle: Vehicle | None
    player: Player | None
    time: float
    entered: bool
    crossed: bool


class AreaFields(TypedDict, total=False):
    center: Sequence[float]
    radius: float | None
    size: Sequence[float] | None
    yaw: float
    zone: str | None
    on_enter: Callable[..., object] | None
    on_leave: Callable[..., object] | None


class AreaSpec(NamedTuple):
    """An area's fields, once they are checked."""

    center: Vec3
    radius: float | None
    size: Vec3 | None
    yaw: float
    zone: str
    on_enter: Callable[..., object] | None
    on_leave: Callable[..., object] | None


class _Callback(NamedTuple):
    """A callback with its arguments worked out ahead, since a tick may have many crossings."""

    site: CallSite
    function: Callable[..., object]
    before: tuple[Any, ...]
    after: tuple[Any, ...]
    is_async: bool


class Area:
    """What `ctx.area` returns."""

    __slots__ = ("_areas", "_callbacks", "_load", "_number", "_spec")

    def __init__(self, areas: Areas, spec: AreaSpec) -> None:
        self._areas, self._spec = areas, spec
        self._load: PluginVersion | None = None
        self._number = 0
        # For leaving, then for entering.
        self._callbacks: tuple[_Callback | None, ...] = ()

    def __repr__(self) -> str:
        return f"<Area at {tuple(self._spec.center)}>"

    @property
    def active(self) -> bool:
        """False once it is removed, or its plugin is unloaded."""
        return self._load is not None

    @property
    def center(self) -> Vec3:
        return self._spec.center

    @property
    def vehicles(self) -> list[Vehicle]:
        """The vehicles inside, in order of id."""
        live = self._areas.table.live
        ids = sorted(id for id in self._inside() if isinstance(id, int))
        return [live[id] for id in ids if id in live]

    @property
    def players(self) -> list[Player]:
        """The players inside, in any seat or on foot, in order of id."""
        online = self._areas.table.player_table.online
        ids = {id for id in self._inside() if isinstance(id, str)}
        ids.update(rider.id for each in self.vehicles for rider in each.passengers if rider)
        return [online[id] for id in sorted(ids) if id in online]

    def __contains__(self, thing: object) -> bool:
        if type(thing) is Vehicle:
            return thing.exists and thing.id in self._inside()
        if type(thing) is not Player or not thing.online:
            return False
        return thing.id in self._inside() or thing.vehicle in self

    def update(self, **fields: Unpack[AreaFields]) -> None:
        """Change any of the arguments that it was made with. A removed area ignores this."""
        self._areas.gate.check_thread("area.update")
        for name in sorted(fields.keys() - AreaSpec._fields):
            raise MotorpoolError(f'An area has no "{name}".{did_you_mean(name, AreaSpec._fields)}')
        if may_change(self._load, self._areas.guard):
            shapeless = {"radius": None, "size": None} if fields.keys() & {"radius", "size"} else {}
            merged = {**self._spec._asdict(), **shapeless, **fields}
            self._spec = self._areas.checked(*merged.values())
            if self._number in self._areas.running:
                self._areas.begin(self)

    def remove(self) -> None:
        """End it. That calls no `on_leave`."""
        self._areas.gate.check_thread("area.remove")
        if may_change(self._load, self._areas.guard):
            self._areas.remove(self)

    def _inside(self) -> set[Mover]:
        self._areas.gate.check_thread("An area")
        return self._areas.occupancy.inside.get(self._number, set())


class Areas:
    """All plugins' areas. The engine calls `before_step` and `after_step` while there are any."""

    def __init__(self, manager: Manager, guard: Guard, tasks: Tasks) -> None:
        self.by_load: dict[PluginVersion, dict[int, Area]] = {}
        # Those whose plugin has loaded.
        self.running: dict[int, Area] = {}
        self.gate, self.table = manager.state.gate, manager.vehicle_table
        self.occupancy = manager.occupancy
        self._state, self.guard, self._tasks = manager.state, guard, tasks
        self._last_number = 0
        self._jumps: list[Change] = []
        self.table.before_release.append(self._follow_release)

    def checked(self, *fields: Any) -> AreaSpec:
        """The fields are in the order of an `AreaSpec`."""
        center, radius, size, yaw, zone, *callbacks = fields
        if (radius is None) == (size is None):
            raise MotorpoolError("Give an area either a radius, or a size for a box.")
        radius = None if radius is None else validation.extent(radius, "radius")
        if size is not None and min(size := validation.vector(size, "size")) <= 0:
            raise validation.wrong("Each part of size", "more than 0", min(size))
        for name, function in zip(("on_enter", "on_leave"), callbacks, strict=True):
            if function is not None:
                check_function(name, function, allow_async=True)
        center, yaw = validation.vector(center, "center"), validation.bounded(yaw, "yaw")
        return AreaSpec(center, radius, size, yaw, self._state.check_zone(zone), *callbacks)

    def add(self, load: PluginVersion, area: Area, number: int | None = None) -> Area:
        """Make an area a plugin's. It takes effect at `begin`."""
        own = self.by_load.setdefault(load, {})
        if len(own) >= MAX_AREAS:
            raise MotorpoolError(
                f"A plugin can have {MAX_AREAS:,} areas. Remove those that it no longer needs."
            )
        area._load, area._number = load, number or self._last_number + 1
        self._last_number = max(self._last_number, area._number)
        own[area._number] = area
        return area

    def begin(self, area: Area) -> None:
        """Put an area's fields in force."""
        load, spec = area._load, area._spec
        if load is not None:
            area._callbacks = tuple(self._prepared(load, f) for f in (spec.on_leave, spec.on_enter))
            self.running[area._number] = area
            self.occupancy.set_shape(area._number, self._shape_of(spec))

    def remove(self, area: Area) -> None:
        if area._load is None:
            return
        del self.by_load[area._load][area._number]
        if self.running.pop(area._number, None) is not None:
            self.occupancy.remove(area._number)
        # A handle in `ctx.state` must not keep an unloaded plugin's code alive.
        area._load, area._number, area._callbacks = None, 0, ()
        area._spec = area._spec._replace(on_enter=None, on_leave=None)

    def remove_all_of(self, load: PluginVersion) -> None:
        for area in list(self.by_load.get(load, {}).values()):
            self.remove(area)
        self.by_load.pop(load, None)

    def clear(self) -> None:
        for load in list(self.by_load):
            self.remove_all_of(load)

    def before_step(self) -> None:
        self._jumps = self.occupancy.before_step()

    def after_step(self) -> None:
        jumps, self._jumps = self._jumps, []
        crossings, tick = self.occupancy.during_step(), self._state.clock.tick
        if jumps or crossings:
            # As one action, so that what a callback destroys can be read by those after it.
            with self._state.pipeline.one_action():
                self._report(jumps, tick - 1, self.table.live, crossed=False)
                self._report(crossings, tick - 1, self.table.live, crossed=True)

    def _follow_release(self, vehicle: Vehicle) -> None:
        if not self.running:
            return
        if numbers := sorted(self.occupancy.areas_of.get(vehicle._id, ())):
            exits = [(0.0, False, number, vehicle._id) for number in numbers]
            self._report(exits, self._state.clock.tick, {vehicle._id: vehicle}, crossed=False)
        self.occupancy.areas_of.pop(vehicle._id, None)

    def _report(
        self, changes: Iterable[Change], tick: int, vehicles: dict[int, Vehicle], *, crossed: bool
    ) -> None:
        running, apply, hz = self.running, self.occupancy.apply, self._state.clock.hz
        causes, call = self._state.pipeline.causes, self.guard.call
        for share, entered, number, mover in changes:
            if (area := running.get(number)) is None:
                continue
            vehicle, player = None, None
            if isinstance(mover, str):
                player = self.table.player_table.players[mover]
            elif (vehicle := vehicles.get(mover)) is None:
                continue
            if not apply(entered, number, mover):
                continue
            if vehicle is not None and (player := vehicle._seats[0]) is not None:
                apply(entered, number, player._id)
            if (callback := area._callbacks[entered]) is None:
                continue
            site, function, before, after, runs_as_task = callback
            if not site.load.live:
                continue
            # Filled in place, which is quicker than its constructor.
            fields = (event := object.__new__(AreaEvent)).__dict__
            fields["area"], fields["vehicle"], fields["player"] = area, vehicle, player
            fields["time"] = (tick + share) / hz
            fields["entered"], fields["crossed"] = entered, crossed
            causes.append(event)
            try:
                if runs_as_task:
                    self._tasks.call(site.load, site.name, function, (*before, event, *after), None)
                elif (
                    type(value := call(site, function, *before, event, *after)[0]) is CoroutineType
                ):
                    self._tasks.call(site.load, site.name, as_it_is, (value,), None)
            finally:
                causes.pop()

    def _prepared(self, load: PluginVersion, given: Any) -> _Callback | None:
        if given is None:
            return None
        site = self.guard.site(load, f"area {name_of(given)}")
        function, before, after = around_argument(given, load)
        return _Callback(site, function, before, after, is_async(function))

    def _shape_of(self, spec: AreaSpec) -> Shape:
        (x, y, z), zone = spec.center, self._state.sim.world.zone_index(spec.zone)
        if spec.size is None:
            return ball(spec.center, spec.radius or 0.0, zone)
        width, height, length = spec.size
        return box(
            (x, y - _FLOOR_MARGIN / 2, z), (width, height + _FLOOR_MARGIN, length), spec.yaw, zone
        )
