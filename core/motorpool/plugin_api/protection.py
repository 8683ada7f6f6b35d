"""`ctx.protect`: one rule for all the actions that can harm a vehicle, or take it away."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from types import SimpleNamespace
from typing import Any

from motorpool.common import validation
from motorpool.host.plugin_state import PluginVersion
from motorpool.manager.api.vehicle_and_player import Player, Vehicle
from motorpool.manager.rules.admission import Admission, belongs_to
from motorpool.manager.state.world_state import WorldState
from motorpool.plugin_api.callbacks import around_argument
from motorpool_hookspecs.markers import hookimpl

HARMFUL = ("damage", "tire_damage", "lockpick", "siphon", "lock_toggle", "tow", "carjack")
_SOMETIMES_HARMLESS = frozenset(("siphon", "tow", "carjack", "lock_toggle"))


@dataclass(frozen=True, slots=True, init=False)
class Harm:
    """An action that is about to harm `vehicle`. `player` is None if no player does it."""

    action: str
    vehicle: Vehicle
    player: Player | None

    def __init__(self, action: str, vehicle: Vehicle, player: Player | None) -> None:
        # Each rule gets one for each action, and a frozen dataclass's own takes twice as long.
        _set_action(self, action)
        _set_vehicle(self, vehicle)
        _set_player(self, player)

    @property
    def by_stranger(self) -> bool:
        """Whether a player other than the vehicle's owner does it."""
        return self.player not in (None, self.vehicle.owner)


_set_action, _set_vehicle, _set_player = (vars(Harm)[field.name].__set__ for field in fields(Harm))


def handlers_for(
    rule: Callable[..., object], actions: Iterable[str], load: PluginVersion, state: WorldState
) -> object:
    """An object for `ctx.register`, with a `before_*` handler for each action."""
    names = [actions] if isinstance(actions, str) else list(actions)
    for name in names:
        if name not in HARMFUL:
            raise validation.wrong("Each action", f"one of {', '.join(HARMFUL)}", name)
    return SimpleNamespace(**{name: _handler(name, rule, load, state) for name in names})


def _handler(
    action: str, rule: Callable[..., object], load: PluginVersion, state: WorldState
) -> Callable[..., None]:
    function, before, after = around_argument(rule, load)
    takes_ctx_last = bool(after)

    @hookimpl(specname=f"before_{action}")
    def protect(event: Any) -> None:
        harm = Harm(action, event.target if action == "tow" else event.vehicle, event.player)
        if action in _SOMETIMES_HARMLESS and not _is_hostile(harm, state):
            return
        # Python enters a function much sooner if the call unpacks no arguments.
        reason = function(harm, after[0]) if takes_ctx_last else function(*before, harm, *after)
        if reason is not None:
            event.cancel(validation.text(reason, "What ctx.protect's rule returns"))

    return protect


def _is_hostile(harm: Harm, state: WorldState) -> bool:
    vehicle, player = harm.vehicle, harm.player
    if harm.action == "siphon":
        return harm.by_stranger
    if harm.action in ("tow", "carjack"):
        return harm.by_stranger and (vehicle.locked or vehicle.owner is not None)
    if player is None or vehicle.owner in (None, player):
        return False
    # The driver who locks it becomes the owner, unless their key is only lent.
    lock = Admission(state, vehicle, player, None)
    return belongs_to(vehicle, player) or lock.lacks_key() is not None
