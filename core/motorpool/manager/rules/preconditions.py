"""Checks that many actions share. Each returns the reason to refuse, or None."""

from __future__ import annotations

from motorpool.manager.api.vehicle_and_player import Player, Vehicle


def unable(player: Player | None) -> str | None:
    """Why a player can't act. The server itself always can."""
    if player is None:
        return None
    if not player._present:
        return "You are not online."
    return None if player.alive else "You are dead."


def gone(vehicle: Vehicle) -> str | None:
    return None if vehicle._listed else "The vehicle is gone."


def unusable(vehicle: Vehicle) -> str | None:
    if not vehicle._listed:
        return gone(vehicle)
    return None if vehicle._record.exploded_at is None else "The vehicle is a wreck."


def not_driving(vehicle: Vehicle, player: Player | None) -> str | None:
    return None if player is None or vehicle.driver is player else "Only the driver can do that."
