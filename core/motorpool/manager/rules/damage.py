"""Damage and repair, and what follows at zero health: the fuse, the explosion and its blast."""

from __future__ import annotations

from heapq import heappop, heappush

from motorpool.assets.kind import Invulnerable
from motorpool.common import validation
from motorpool.manager.api.vehicle_and_player import Player, Vehicle
from motorpool.manager.rules.attachments import uproot_all
from motorpool.manager.rules.destruction import destroy_vehicle, remove_occupants
from motorpool.manager.rules.preconditions import unusable
from motorpool.manager.rules.queries import vehicles_around
from motorpool.manager.rules.seats import force_exit
from motorpool.manager.rules.switches import SWITCHES, switch_off
from motorpool.manager.rules.towing import end_all_tows
from motorpool.manager.state.vehicle_bounds import distance
from motorpool.manager.state.world_state import WorldState
from motorpool_hookspecs.actions import DamageEvent, RepairEvent
from motorpool_hookspecs.base import finalise, with_fields
from motorpool_hookspecs.outcome import Outcome
from motorpool_hookspecs.reports import DeathEvent, ExplodeEvent

BLAST = "vehicle_explosion"
DECAY = "vehicle_decay"

# The flag of `Kind.invulnerable` that stops each origin. Any "…_explosion" is an explosion.
_SHIELDS = {
    **dict.fromkeys(("useable_gun", "useable_melee", "punch", "sentry"), "weapons"),
    **dict.fromkeys(("zombie_swipe", "animal_attack", "lightning"), "environment"),
    **dict.fromkeys(("vehicle_bumper", "vehicle_collision_self_damage"), "crashes"),
}
_VULNERABLE = Invulnerable()


def damage(
    state: WorldState,
    vehicle: Vehicle,
    amount: float,
    *,
    times: float = 1,
    can_repair: bool = True,
    player: Player | None = None,
    origin: str = "unknown",
    source: Vehicle | str | None = None,
) -> Outcome[DamageEvent]:
    """Take health from a vehicle.

    At zero health a fuse starts. Without `can_repair` the vehicle explodes at once instead.
    """
    if source is not None and type(source) is not Vehicle:
        source = validation.text(source, "source")
    times = validation.non_negative(times, "times")
    fields = {
        "vehicle": state.check_vehicle(vehicle),
        "player": None if player is None else state.check_player(player),
        "amount": _scaled(amount, times, state.settings.armor_multiplier),
        "times": times,
        "can_repair": validation.flag(can_repair, "can_repair"),
        "origin": validation.word(origin, "origin"),
        "source": source,
    }
    return _apply_damage(state, with_fields(DamageEvent, fields))


def repair(
    state: WorldState,
    vehicle: Vehicle,
    amount: float,
    *,
    times: float = 1,
    player: Player | None = None,
) -> Outcome[RepairEvent]:
    """Give back health, which also puts out a fuse."""
    times = validation.non_negative(times, "times")
    event = RepairEvent(
        **state.parties(vehicle, player), amount=_scaled(amount, times), times=times
    )
    outcome = state.pipeline.ask(event, repair_precondition, _no_effect)
    if outcome:
        record = vehicle._record
        finalise(event, amount=min(event.amount, vehicle.kind.max_health - record.health))
        record.health += event.amount
        record.fuse_ends = record.doomed_by = None
        record.last_active = state.clock.now
        state.vehicle_table.refresh(vehicle)
        state.pipeline.report(outcome)
    return outcome


def _apply_damage(state: WorldState, event: DamageEvent) -> Outcome[DamageEvent]:
    outcome = state.pipeline.ask(event, damage_precondition, _no_effect)
    if outcome._reason is None:
        vehicle, record = event.vehicle, event.vehicle._record
        if event.amount > record.health:
            finalise(event, amount=record.health)
        record.health -= event.amount
        if event.origin != DECAY:
            record.last_active = state.clock.now
        if record.health:
            state.vehicle_table.touch(record.id)
        else:
            record.doomed_by = (event.player.id if event.player else None, event.origin)
            light_fuse(state, vehicle)
        state.pipeline.report(outcome)
        if not event.can_repair and not record.health:
            state.pipeline.causes.append(event)
            try:
                _detonate(state, vehicle)
            finally:
                state.pipeline.causes.pop()
    return outcome


def light_fuse(state: WorldState, vehicle: Vehicle) -> None:
    """Start the countdown to the explosion of a vehicle with no health, or resume a saved one."""
    record, clock = vehicle._record, state.clock
    if record.health or vehicle.exploded:
        return
    if record.fuse_ends is None:
        record.fuse_ends = (clock.tick + clock.ticks_in(state.settings.fuse_seconds)) / clock.hz
    heappush(state.fuses, (record.fuse_ends, record.id))
    state.vehicle_table.refresh(vehicle)


def burn_fuses(state: WorldState) -> None:
    fuses = state.fuses
    while fuses and fuses[0][0] <= state.clock.now:
        ends, id = heappop(fuses)
        vehicle = state.vehicle_table.live.get(id)
        if vehicle is not None and vehicle._record.fuse_ends == ends:
            _detonate(state, vehicle)


def _detonate(state: WorldState, vehicle: Vehicle) -> None:
    queue = state.exploding
    queue.append(vehicle)
    if len(queue) > 1:
        return
    try:
        while queue:
            if queue[0].exists and not queue[0].health and not queue[0].exploded:
                _explode(state, queue[0])
            queue.popleft()
    finally:
        queue.clear()


def _explode(state: WorldState, vehicle: Vehicle) -> None:
    record, kind = vehicle._record, vehicle.kind
    culprit, origin = record.doomed_by or (None, "unknown")
    event = ExplodeEvent(
        vehicle=vehicle,
        player=None if culprit is None else state.player_table.known(culprit),
        origin=origin,
        position=vehicle.position,
    )
    state.pipeline.rule("explode", event)
    for listener in state.before_loss:
        listener(event)
    record.exploded_at, record.fuse_ends = state.clock.now, None
    state.vehicle_table.refresh(vehicle)
    state.sim.dynamics.park(vehicle._slot)
    passengers, was_entity = list(filter(None, vehicle._seats)), vehicle.entity is not None
    state.pipeline.causes.append(event)
    try:
        end_all_tows(state, vehicle)
        remove_occupants(state, vehicle, "explode")
        uproot_all(state, vehicle, "explode")
        switch_off(state, vehicle, SWITCHES)
        state.pipeline.tell("on_explode", event)
        if kind.explosion_damages:
            _blast(state, event, passengers)
        if was_entity and vehicle.exists:
            destroy_vehicle(state, vehicle, "unregistered")
    finally:
        state.pipeline.causes.pop()


def _blast(state: WorldState, explosion: ExplodeEvent, passengers: list[Player]) -> None:
    settings, wreck, centre = state.settings, explosion.vehicle, explosion.position

    def share(thing: Vehicle | Player) -> float:
        return max(1 - distance(thing.position, centre) / settings.blast_radius, 0.0)

    for player in passengers:
        armor = wreck.kind.passenger_explosion_armor
        hurt_player(state, player, _scaled(settings.blast_passenger_damage, armor), BLAST)
    for player in list(state.player_table.online.values()):
        if player.vehicle is None and player.zone == wreck.zone and player not in passengers:
            hurt_player(state, player, _scaled(settings.blast_player_damage, share(player)), BLAST)
    for other in vehicles_around(state, wreck.zone, centre, settings.blast_radius):
        amount = _scaled(settings.blast_vehicle_damage, share(other), settings.armor_multiplier)
        if other.exists and other.health and amount:
            event = DamageEvent(
                vehicle=other,
                player=explosion.player,
                amount=amount,
                times=1.0,
                can_repair=False,
                origin=BLAST,
                source=wreck,
            )
            _apply_damage(state, event)


def hurt_player(state: WorldState, player: Player, amount: int, cause: str) -> None:
    if not (player.online and player.alive and amount):
        return
    player._health = max(player._health - amount, 0)
    state.player_table.touch(player)
    if not player.alive:
        unseat(state, player, "death")
        state.pipeline.tell("on_death", DeathEvent(player=player, cause=cause))


def unseat(state: WorldState, player: Player, cause: str) -> None:
    """Take a player out of their seat, or unregister them if they are a vehicle."""
    if player.vehicle is not None and player.registered:
        destroy_vehicle(state, player.vehicle, "unregistered")
    elif player.vehicle is not None:
        force_exit(state, player, cause)


def _scaled(amount: float, *factors: float) -> int:
    total = validation.non_negative(amount, "amount")
    for factor in factors:
        if factor != 1:
            total = min(total, validation.MAX_COMPONENT) * min(factor, validation.MAX_COMPONENT)
    # Rounded first, or 100 times 0.29 would be cut down to 28. That is slow, and seldom matters.
    return validation.amount(round(total, 6) if total % 1 > 0.999 else int(total))


def damage_precondition(event: DamageEvent) -> str | None:
    vehicle = event.vehicle
    if reason := unusable(vehicle):
        return reason
    if not vehicle._record.health:
        return "The vehicle has no health left."
    flags = vehicle._kind.invulnerable
    is_shielded = flags != _VULNERABLE and _is_shielded(flags, event.origin)
    return "The vehicle is invulnerable." if is_shielded else None


def _is_shielded(flags: Invulnerable, origin: str) -> bool:
    if flags.weapons and flags.explosions and flags.environment:
        return True
    shield = "explosions" if origin.endswith("explosion") else _SHIELDS.get(origin)
    return shield is not None and getattr(flags, shield)


def repair_precondition(event: RepairEvent) -> str | None:
    vehicle = event.vehicle
    whole = "The vehicle needs no repair." if vehicle.health >= vehicle.kind.max_health else None
    return unusable(vehicle) or whole


def _no_effect(event: DamageEvent | RepairEvent) -> str | None:
    return None if event.amount else "That had no effect."
