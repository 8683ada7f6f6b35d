"""Joining, leaving, moving, dying and chatting."""

from __future__ import annotations

from collections.abc import Sequence

from motorpool.common import colors, validation
from motorpool.manager.action_pipeline import JoinRefused
from motorpool.manager.api.vehicle_and_player import FULL_HEALTH, Player
from motorpool.manager.rules import entities
from motorpool.manager.rules.damage import hurt_player, unseat
from motorpool.manager.rules.locks import ask_transfer, transfer_event
from motorpool.manager.rules.preconditions import unable
from motorpool.manager.rules.unearthing import unearthed_place
from motorpool.manager.state.import_adjustments import note_adjustment
from motorpool.manager.state.player_table import checked_name, local_id
from motorpool.manager.state.records import Group
from motorpool.manager.state.world_state import WorldState
from motorpool_hookspecs.actions import ChatEvent, JoinEvent
from motorpool_hookspecs.outcome import Outcome
from motorpool_hookspecs.reports import LeaveEvent, ReviveEvent

MAX_MESSAGE = 16_000


def join(
    state: WorldState,
    name: str,
    *,
    position: Sequence[float] | None = None,
    yaw: float | None = None,
    zone: str | None = None,
    group: Group | None = None,
    language: str | None = None,
    address: str | None = None,
) -> Player:
    """Bring a player online. What is left out is as they left it. Raises JoinRefused."""
    player_table, name = state.player_table, checked_name(name)
    id, group, language = local_id(name), validation.group(group), validation.language(language)
    state.prepare_join(id)
    is_new = id not in player_table.players
    player = player_table.players.get(id) or player_table.new_player(id, name)
    last_zone = player.zone if player.zone in state.sim.world.zone_names else None
    zone = state.check_zone(zone or last_zone)
    yaw = player.yaw if yaw is None else validation.bounded(yaw, "yaw")
    place = player.position if position is None else validation.vector(position, "position")
    if position is None and not is_new:
        place = unearthed_place(state.sim, zone, place)
    address = None if address is None else validation.text(address, "address")
    event = JoinEvent(player=player, position=place, address=address)
    # Known during the hook, so that a plugin can pass them to any call.
    player_table.players[id] = player
    outcome = state.pipeline.ask(
        event, lambda event: state.kept_out(id) or _join_precondition(event)
    )
    if not outcome:
        if is_new and not player.online and not state.vehicle_table.owned_by(id):
            player_table.players.pop(id, None)
        raise JoinRefused(outcome)
    player._name, player._present, player._health = name, True, FULL_HEALTH
    player._zone, player._position, player._yaw = zone, event.position, yaw
    player._group = player._group if group is None else group
    player._language = language or player._language
    player._messages.clear()
    player_table.online[id] = player
    player_table.touch(player)
    state.pipeline.report(outcome)
    state.note_zone(player, None)
    return player


def leave(state: WorldState, player: Player, *, reason: str = "left") -> None:
    """Take a player offline. For a network client this is a kick, and it is told `reason`."""
    reason = validation.text(reason, "reason")
    if state.check_player(player).online:
        player._present = False
        del state.player_table.online[player.id]
        unseat(state, player, "disconnect")
        state.player_table.touch(player)
        state.pipeline.tell("on_leave", LeaveEvent(player=player, reason=reason))


def move(
    state: WorldState,
    player: Player,
    position: Sequence[float],
    *,
    yaw: float | None = None,
    zone: str | None = None,
) -> None:
    """Put a player somewhere. One who is seated is forced out first."""
    entities.move(state, state.check_player(player), position, yaw=yaw, zone=zone)


def kill(state: WorldState, player: Player, *, cause: str = "unknown") -> None:
    """Take all of a player's health, which forces them out of any vehicle."""
    hurt_player(state, state.check_player(player), FULL_HEALTH, validation.word(cause, "cause"))


def revive(state: WorldState, player: Player) -> None:
    """Give a player full health, where they are."""
    was_dead = not state.check_player(player).alive
    player._health = FULL_HEALTH
    state.player_table.touch(player)
    if was_dead and player.online:
        state.pipeline.tell("on_revive", ReviveEvent(player=player))


def set_group(state: WorldState, player: Player, group: Group | None) -> None:
    state.check_player(player)._group = validation.group(group)
    state.player_table.touch(player)


def set_language(state: WorldState, player: Player, language: str | None) -> None:
    state.check_player(player)._language = validation.language(language)
    state.player_table.touch(player)


def link(state: WorldState, old: Player, new: Player) -> int:
    """Hand all of `old`'s vehicles to `new`, dormant ones too, and return how many.

    One whose transfer a plugin refuses stays with `old`.
    """
    table = state.vehicle_table
    old, new = state.check_player(old, "old"), state.check_player(new, "new")
    count = 0
    for vehicle in table.owned_by(old.id):
        # A handler for an earlier one may have dealt with it.
        if not vehicle.exists or vehicle.owner is not old:
            continue
        transfer = ask_transfer(state, transfer_event(vehicle, None, new, vehicle.group, "link"))
        if transfer is None or transfer:
            note_adjustment(vehicle._record, "owner", old.id, new.id)
            table.set_owner(vehicle, new.id)
            count += 1
        if transfer:
            state.pipeline.report(transfer)
    dormant = [saved.record for saved in table.dormant.values() if saved.record.owner == old.id]
    for record in dormant:
        note_adjustment(record, "owner", old.id, new.id)
        record.owner = new.id
        table.touch(record.id)
    return count + len(dormant)


def tell(state: WorldState, player: Player, text: str, *, color: str | None = None) -> None:
    """Send a player a message, as it is. One who is offline misses it."""
    state.gate.check_open("players.tell")
    text = validation.text(
        text[:MAX_MESSAGE] if isinstance(text, str) else text, "text", MAX_MESSAGE
    )
    color = colors.color(color)
    if state.check_player(player).online:
        player._messages.append((text, color))
        for listener in state.message_listeners:
            listener(player, text, color)


def chat(state: WorldState, player: Player, text: str) -> Outcome[ChatEvent]:
    """Say something to everyone. A line that starts with "/" runs as the player's command."""
    state.gate.enter("players.chat")
    event = ChatEvent(player=state.check_player(player), text=validation.text(text, "text"))
    if event.text.startswith("/") and player.online:
        return Outcome(event, state.run_command(player, event.text[1:]))
    with state.pipeline.one_action("players.chat"):
        outcome = state.pipeline.ask(event, _chat_precondition)
        if outcome:
            state.pipeline.report(outcome)
    return outcome


def _join_precondition(event: JoinEvent) -> str | None:
    return f"{event.player.name} is online already." if event.player.online else None


def _chat_precondition(event: ChatEvent) -> str | None:
    if not event.player.online:
        return unable(event.player)
    return None if event.text.strip() else "There is nothing to say."
