"""Every player's screen: which elements there are, whose they are, and what has changed."""

from __future__ import annotations

from collections import Counter
from typing import Protocol

from motorpool.common.errors import MotorpoolError
from motorpool.common.screen_item import ScreenItem, screen_item
from motorpool.host.guard.guard import Guard
from motorpool.host.plugin_state import PluginVersion
from motorpool.manager.api.vehicle_and_player import Player, Vehicle
from motorpool.manager.state.world_state import WorldState
from motorpool.plugin_api.handles import may_change
from motorpool.plugin_api.translations import Messages
from motorpool.plugin_api.ui.element import Audience, Element
from motorpool.plugin_api.ui.fields import DIALOGS
from motorpool_hookspecs.reports import LeaveEvent

# Each is for one plugin.
MAX_FOR_EVERYONE, MAX_FOR_A_PLAYER, MAX_ELEMENTS = 5_000, 1_000, 100_000


class ElementScope(Protocol):
    load: PluginVersion
    messages: Messages


class Screens:
    """The elements of all running plugins. Nothing is rendered until someone looks."""

    def __init__(self, state: WorldState, guard: Guard) -> None:
        self.state, self.guard = state, guard
        self.last_id = 0
        self.owners: dict[PluginVersion, PluginElements] = {}
        # By id, here and below. The field that was set since `take_changes`, or None for several.
        self.changed: dict[int, str | None] = {}
        # Those added, removed, or given another audience or place. None if nobody takes changes.
        self.rearranged: dict[int, Element] | None = None
        # Who sees these can change with no call from a plugin.
        self.following: dict[int, Element] = {}
        self.with_reach: dict[int, Element] = {}
        self._expiring: dict[int, Element] = {}
        # By a player's id, or None for everyone.
        self._by_audience: dict[str | None, dict[int, Element]] = {}
        state.player_table.screen_of = self.screen_of
        state.pipeline.followers["on_leave"].append(self._follow_leave)
        state.vehicle_table.on_release.append(self._follow_release)

    def next_id(self) -> int:
        self.last_id += 1
        return self.last_id

    def addressed_to(self, player: Player) -> dict[int, Element]:
        """The elements whose `to` names this player."""
        return self._by_audience.get(player._id, {})

    def seen_by(self, player: Player) -> list[Element]:
        """What a player sees now, oldest first."""
        if not player.online:
            return []
        every = self._by_audience.get(None, {}) | self.addressed_to(player)
        return [every[id] for id in sorted(every) if every[id]._is_seen_by(player)]

    def find(self, player: Player, id: int) -> Element | None:
        """The element with this id, if the player sees it now."""
        element = self.addressed_to(player).get(id) or self._by_audience.get(None, {}).get(id)
        return element if element and player.online and element._is_seen_by(player) else None

    def screen_of(self, player: Player) -> list[ScreenItem]:
        self.state.gate.check_thread("player.screen")
        return [screen_item(element._view(player.language)) for element in self.seen_by(player)]

    def lasting(self, load: PluginVersion) -> list[Element]:
        """A version's elements that a snapshot can hold. A menu or a form needs its task."""
        elements = self.owners[load].elements if load in self.owners else {}
        return [elements[id] for id in sorted(elements) if elements[id]._type not in DIALOGS]

    def reset(self, last_id: int) -> None:
        """Make way for the elements of a snapshot."""
        for owner in self.owners.values():
            owner.clear()
        self.last_id = last_id

    def expire(self) -> None:
        """Remove the banners whose time is over."""
        for element in list(self._expiring.values()):
            if element._expires is not None and element._expires <= self.state.clock.tick:
                element._end()

    def take_changes(self) -> tuple[dict[int, str | None], dict[int, Element]]:
        """`changed` and `rearranged`, which then start afresh."""
        for owner in self.owners.values():
            owner.follow_language_files()
        changes = self.changed.copy(), self.rearranged or {}
        self.changed.clear()
        self.rearranged = {}
        return changes

    def show(self, element: Element) -> None:
        id = element._id
        for audience in _keys(element._to):
            self._by_audience.setdefault(audience, {})[id] = element
        if element._target is not None:
            self.following[id] = element
        if element._has_reach:
            self.with_reach[id] = element
        if element._expires is not None:
            self._expiring[id] = element
        if self.rearranged is not None:
            self.rearranged[id] = element

    def hide(self, element: Element) -> None:
        id = element._id
        for audience in _keys(element._to):
            del self._by_audience[audience][id]
            if not self._by_audience[audience]:
                del self._by_audience[audience]
        for index in (self.following, self.with_reach, self._expiring):
            index.pop(id, None)
        if self.rearranged is not None:
            self.rearranged[id] = element

    def _follow_release(self, vehicle: Vehicle) -> None:
        for element in [each for each in self.following.values() if each._target is vehicle]:
            element._end()

    def _follow_leave(self, event: LeaveEvent) -> None:
        for element in self.addressed_to(event.player).values():
            element._outlasted = True


class PluginElements:
    """The elements of one version of a plugin. They show from `publish` on."""

    def __init__(self, screens: Screens, scope: ElementScope) -> None:
        self.load, self.state, self.gate = scope.load, screens.state, screens.state.gate
        self.changed, self.keys = screens.changed, scope.messages.keys
        self.elements: dict[int, Element] = {}
        self._screens, self._scope = screens, scope
        self._counts: Counter[str | None] = Counter()
        # Whether a later version has tried to load. Until then, `update` can skip `may_change`.
        self.has_successor = False
        for load, other in screens.owners.items():
            other.has_successor |= load.name == self.load.name

    @property
    def messages(self) -> Messages:
        return self._scope.messages

    def may_change(self) -> bool:
        return may_change(self.load, self._screens.guard)

    def publish(self) -> None:
        for element in list(self.elements.values()):
            # The last version's `on_unload` may have destroyed it.
            if isinstance(element._target, Vehicle) and not element._target.exists:
                element._end()
        self._screens.owners[self.load] = self
        for element in self.elements.values():
            self._screens.show(element)

    def close(self) -> None:
        self.clear()
        del self._screens.owners[self.load]

    def clear(self) -> None:
        for element in list(self.elements.values()):
            element._end()

    def make_room(self, element: Element, to: Audience) -> None:
        is_new = element._id not in self.elements
        if is_new and len(self.elements) >= MAX_ELEMENTS:
            # Or a HUD for each visitor would in the end leave none for the next.
            if (unseen := next(filter(self._is_left_behind, self.elements.values()), None)) is None:
                raise _too_many(MAX_ELEMENTS, "in all")
            unseen._end()
        for audience in set(_keys(to)).difference(() if is_new else _keys(element._to)):
            if audience is None and self._counts[None] >= MAX_FOR_EVERYONE:
                raise _too_many(MAX_FOR_EVERYONE, "for everyone")
            if audience is not None and self._counts[audience] >= MAX_FOR_A_PLAYER:
                raise _too_many(MAX_FOR_A_PLAYER, "for one player")

    def add(self, element: Element) -> None:
        self.elements[element._id] = element
        for audience in _keys(element._to):
            self._counts[audience] += 1
        if self.load in self._screens.owners:
            self._screens.show(element)

    def discard(self, element: Element) -> None:
        if self.elements.pop(element._id, None) is not None:
            for audience in _keys(element._to):
                self._counts[audience] -= 1
                if not self._counts[audience]:
                    del self._counts[audience]
            if self.load in self._screens.owners:
                self._screens.hide(element)

    def follow_language_files(self) -> None:
        if self.keys is not self.messages.keys:
            self.keys = self.messages.keys
            for id, element in self.elements.items():
                element._is_literal = False
                self.changed[id] = None

    def _is_left_behind(self, element: Element) -> bool:
        """Whether all the players that it is for have left."""
        if not element._outlasted or not element._to:
            return False
        return self.state.player_table.online.keys().isdisjoint(element._to)


def _keys(to: Audience) -> tuple[str | None, ...]:
    return (None,) if to is None else to


def _too_many(most: int, whose: str) -> MotorpoolError:
    return MotorpoolError(
        f"A plugin can have {most:,} elements {whose}, which is the limit. Keep each handle and "
        "call its update(), and remove() those that are no longer needed."
    )
