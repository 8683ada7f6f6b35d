"""An element: one thing that a plugin shows, and the handle by which it changes that."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from threading import get_ident
from typing import Any, Protocol

from motorpool.common import validation
from motorpool.common.call_gate import CallGate
from motorpool.common.errors import MotorpoolError, did_you_mean
from motorpool.host.plugin_state import PluginVersion
from motorpool.manager.api.vehicle_and_player import Player, Vehicle
from motorpool.manager.state.vehicle_bounds import distance
from motorpool.manager.state.world_state import WorldState
from motorpool.plugin_api.callbacks import check_function
from motorpool.plugin_api.circles import Circle
from motorpool.plugin_api.translations import Messages
from motorpool.plugin_api.ui.fields import (
    CHECKS,
    OTHER_FIELDS,
    TEXT_FIELD,
    Check,
    point,
    quick_checks,
    when,
)

# Players' ids. None is everyone.
Audience = tuple[str, ...] | None

# A value that fails the quick check of one of these may still be right: a vehicle, say, or None.
_MAY_BE_MORE = frozenset(("position", "until", "since"))
_TRANSLATED = frozenset(("values", "columns"))


class ElementOwner(Protocol):
    """The elements of one version of a plugin."""

    load: PluginVersion
    state: WorldState
    gate: CallGate
    changed: dict[int, str | None]
    keys: set[str]
    has_successor: bool

    @property
    def messages(self) -> Messages: ...
    def may_change(self) -> bool: ...
    def make_room(self, element: Element, to: Audience) -> None: ...
    def add(self, element: Element) -> None: ...
    def discard(self, element: Element) -> None: ...


class Element:
    """What the calls of `ctx.ui` return. Once it has ended, its methods do nothing."""

    __slots__ = (
        "_checks",
        "_expires",
        "_fields",
        "_fn",
        "_id",
        "_is_literal",
        "_line",
        "_outlasted",
        "_owner",
        "_target",
        "_to",
        "_type",
    )

    def __init__(self, id: int, type: str, owner: ElementOwner | None) -> None:
        self._id, self._type, self._owner = id, type, owner
        # The fields that `update` can set as they are, with nothing else to do.
        self._checks: dict[str, Check] = {}
        # Values are replaced, never changed in place, since the web thread reads them.
        self._fields: dict[str, Any] = {}
        self._to: Audience = None
        self._target: Vehicle | Player | None = None
        self._fn: Callable[..., object] | None = None
        self._expires: int | None = None
        # True while it has never had a key or values, and so reads alike in every language.
        self._is_literal = False
        # For one player's element: the line that made it, and whether they have left since.
        self._line: str | None = None
        self._outlasted = False

    def __repr__(self) -> str:
        return f"<Element {self._id} {self._type}{'' if self.active else ' (ended)'}>"

    def __deepcopy__(self, memo: object) -> Element:
        return self

    @property
    def active(self) -> bool:
        """False once it has been removed, or has ended with its plugin, its vehicle or its time."""
        return self._owner is not None

    def update(self, **fields: Any) -> None:
        """Change any of the arguments that it was made with. If one is wrong, none changes."""
        owner = self._owner
        if owner is None:
            return
        if get_ident() != owner.gate.owner:
            owner.gate.check_thread("element.update")
        if owner.has_successor and not owner.may_change():
            return
        checks = self._checks
        for name in fields:
            if name not in checks:
                self._set(fields, f"{self._type}.update")
                return
            try:
                value = fields[name] = checks[name](fields[name], name)
            except MotorpoolError as error:
                if name not in _MAY_BE_MORE:
                    raise MotorpoolError(f"{self._type}.update: {error}") from None
                self._set(fields, f"{self._type}.update")
                return
            if value in owner.keys if type(value) is str else name in _TRANSLATED:
                self._is_literal = False
        self._fields |= fields
        if len(fields) != 1 or owner.changed.setdefault(self._id, name) != name:
            owner.changed[self._id] = None

    def remove(self) -> None:
        """Take it off every screen, for good."""
        if (owner := self._owner) is not None:
            owner.gate.check_thread("element.remove")
            if owner.may_change():
                self._end()

    def _end(self) -> None:
        if (owner := self._owner) is not None:
            owner.discard(self)
            owner.changed.pop(self._id, None)
            # A handle in `ctx.state` must not keep an old version of its plugin alive.
            self._owner = self._fn = self._target = None
            self._fields = {}

    def _saved(self) -> list[Any]:
        """What a recording's snapshot keeps of it, as the arguments of `_restore`."""
        if self._owner is None:
            return []
        # Points are packed as one run of numbers, which counts as little against its limit.
        fields = self._fields
        if "points" in fields:
            fields = fields | {"points": [part for each in fields["points"] for part in each]}
        return [
            fields,
            self._to,
            self._target,
            self._fn,
            self._expires,
            self._line,
            self._outlasted,
        ]

    def _restore(self, owner: ElementOwner, fields: dict[str, Any], *rest: Any) -> None:
        if "points" in fields:
            fields["points"] = list(zip(*[iter(fields["points"])] * 3, strict=True))
        self._owner, self._fields = owner, fields
        self._to, self._target, self._fn, self._expires, self._line, self._outlasted = rest
        self._checks = quick_checks(self._type, fields)
        owner.add(self)

    def _set(self, given: dict[str, Any], call: str) -> None:
        """Take any fields, also those that decide who sees it and where it is."""
        owner = self._owner
        assert owner is not None
        try:
            fields = self._checked(given, owner.state)
            to = _audience(given["to"], owner.state) if "to" in given else self._to
        except MotorpoolError as error:
            raise MotorpoolError(f"{call}: {error}") from None
        if self._owner is None:
            return  # An iterator among the arguments has removed it.
        owner.make_room(self, to)
        owner.discard(self)
        self._to = to
        if self._type == "marker":
            fields["personal"] = to is not None
        if self._target is not None and fields.get("target") is self._target:
            del fields["position"]
        self._target, self._fn = fields.pop("target", self._target), fields.pop("fn", self._fn)
        if "seconds" in fields:
            clock = owner.state.clock
            self._expires = clock.tick + max(1, clock.ticks_in(fields["seconds"]))
        is_new = not self._fields
        self._fields.update(fields)
        self._checks = quick_checks(self._type, self._fields)
        if is_new or self._is_literal:
            self._is_literal = not self._fields.get("values") and owner.keys.isdisjoint(self._texts)
        owner.add(self)
        if not is_new:
            owner.changed[self._id] = None

    def _checked(self, given: dict[str, Any], state: WorldState) -> dict[str, Any]:
        checks = CHECKS[self._type]
        known = [*checks, *OTHER_FIELDS.get(self._type, ()), "to"]
        if type(circle := given.get("position")) is Circle:
            given = given | {
                "position": circle.center,
                "radius": circle.radius,
                "zone": circle.zone,
            }
        fields = {}
        for name, value in given.items():
            if name not in known:
                hint = did_you_mean(name, known, f"It has {', '.join(known)}.")
                raise MotorpoolError(f'a {self._type} has no field "{name}".{hint}')
            if name in checks:
                fields[name] = checks[name](value, name)
        if "position" in given or "vehicle" in given:
            fields |= self._place(given.get("position"), given.get("vehicle"), state)
        if "zone" in given:
            fields["zone"] = state.check_zone(given["zone"])
        if "until" in given or "since" in given:
            times = {name: given.get(name) for name in ("until", "since")}
            if sum(time is None for time in times.values()) != 1:
                raise MotorpoolError("give either until or since, such as until=ctx.now + 60.")
            for name, time in times.items():
                fields[name] = None if time is None else validation.number(time, name)
        if "seconds" in given:
            seconds = validation.non_negative(given["seconds"], "seconds")
            fields["seconds"] = validation.bounded(seconds, "seconds")
        if "fn" in given:
            check_function("a prompt", given["fn"], allow_async=True)
            fields["fn"] = given["fn"]
        if "when" in given:
            fields["when"] = when(given["when"], "when")
        if (merged := self._fields | fields).get("when") and merged["position"] is None:
            raise MotorpoolError("when needs a position or a vehicle. Give one, or use to.")
        return fields

    def _place(self, position: Any, vehicle: Any, state: WorldState) -> dict[str, Any]:
        place: dict[str, Any] = dict.fromkeys(("position", "vehicle", "player", "target"))
        if vehicle is not None and position is not None:
            raise MotorpoolError("give either position or vehicle, and not both.")
        if vehicle is not None or type(position) is Vehicle:
            vehicle = state.check_vehicle(position if vehicle is None else vehicle)
            place.update(target=vehicle, vehicle=vehicle.id, position=tuple(vehicle.position))
        elif type(position) is Player:
            player = state.check_player(position)
            place.update(target=player, player=player.id, position=tuple(player.position))
        elif position is not None or self._type == "marker":
            place["position"] = point(position, "position")
        return place

    @property
    def _texts(self) -> list[str]:
        """Its keys or messages, as the plugin gave them."""
        main = self._fields.get(TEXT_FIELD.get(self._type, ""))
        return [*filter(None, [main]), *(self._fields.get("columns") or ())]

    @property
    def _has_reach(self) -> bool:
        return self._type == "prompt" and self._fields["position"] is not None

    @property
    def _zone(self) -> str | None:
        """The zone that it is in now. None if it has no place, or what it follows is not there."""
        target = self._target
        if target is None:
            return self._fields.get("zone")
        is_there = target.exists if isinstance(target, Vehicle) else target.online
        return target.zone if is_there else None

    @property
    def _position(self) -> tuple[float, float, float]:
        return self._fields["position"] if self._target is None else self._target.position

    def _is_seen_by(self, player: Player) -> bool:
        """Whether it is on this player's screen now, given that they are online."""
        if self._owner is None or (self._to is not None and player._id not in self._to):
            return False
        if self._has_reach:
            return (
                player.alive
                and player.zone == self._zone
                and _is_doing(player, self._fields.get("when"))
                and distance(player.position, self._position) <= self._fields["radius"]
            )
        return self._type not in ("marker", "route") or player.zone == self._zone

    def _view(self, language: str | None) -> dict[str, Any]:
        """All of it, as a player with this language sees it."""
        assert self._owner is not None
        view = {"id": self._id, "type": self._type, "plugin": self._owner.load.name}
        view |= self._translated(language)
        if self._target is not None:
            view["position"] = self._position
        return view

    def _translated(self, language: str | None) -> dict[str, Any]:
        """The fields that clients are sent, with the text in a language."""
        assert self._owner is not None
        fields = self._fields.copy()
        values = fields.pop("values", None)
        fields.pop("zone", None)
        fields.pop("when", None)
        if values is not None:
            translate, name = self._owner.messages.translate, TEXT_FIELD[self._type]
            if fields[name] is not None:
                fields[name] = translate(fields[name], language, values)
            if columns := fields.get("columns"):
                fields["columns"] = [translate(each, language, values) for each in columns]
        return fields


def _is_doing(player: Player, when: str | None) -> bool:
    if when == "driving":
        return player.vehicle is not None and player.vehicle.driver is player
    return when is None or player.vehicle is None


def _audience(to: Any, state: WorldState) -> Audience:
    if to is None:
        return None
    players = [to] if isinstance(to, str) or not isinstance(to, Iterable) else to
    return tuple(dict.fromkeys(state.check_player(each, "to")._id for each in players))
