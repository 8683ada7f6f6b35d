"""`vehicles lost` and `vehicles restore`."""

from __future__ import annotations

from typing import Any

from msgspec import json

from motorpool.commands.registry import Command, Commands
from motorpool.common import validation
from motorpool.common.errors import CommandError
from motorpool.engine.lost.ledger import KEPT_DAYS, Loss
from motorpool.engine.lost.tracker import LossTracker
from motorpool.manager.action_pipeline import SpawnRefused
from motorpool.manager.api.vehicle_and_player import Vehicle
from motorpool.manager.manager import Manager
from motorpool.manager.rules.free_spot import MAX_RADIUS, find_spot
from motorpool.manager.rules.spawning import resolve_kind
from motorpool.permissions.rules import player_id
from motorpool.sim.maths.rotation import yaw_of

_NEAR = 30.0
_LINES = 20


class LostVehicles:
    def __init__(self, manager: Manager, tracker: LossTracker, commands: Commands) -> None:
        self._manager, self._state, self._tracker = manager, manager.state, tracker
        self._restoring: set[int] = set()
        commands.add(Command.of(None, "vehicles lost", self._list))
        commands.add(Command.of(None, "vehicles restore", self._restore))

    def rows(self, owner: str | None = None, limit: int = 200) -> list[dict[str, Any]]:
        """The vehicles that can be restored, newest first."""
        owner = player_id(validation.text(owner, "owner")) if owner else None
        limit = validation.whole(limit, "limit")
        return list(map(self._row, self._tracker.ledger.newest_first(self._now, owner, limit)))

    @property
    def _now(self) -> float:
        return self._state.clock.now

    def _row(self, loss: Loss) -> dict[str, Any]:
        fields = ("id", "kind", "owner", "time", "how", "cause", "player", "plugin", "damaged_by")
        # The last blow may have been the owner's own crash, after another had done the harm.
        harmed = sorted(loss.damaged_by, key=lambda id: -loss.damaged_by[id])
        blamed = [*harmed, loss.player] if loss.how == "wrecked" else [loss.player]
        ids = [id for id in dict.fromkeys(blamed) if id]
        return {
            **{name: getattr(loss, name) for name in (*fields, "zone", "position")},
            "owner_name": loss.owner and self._name_of(loss.owner),
            "by": ", ".join(id.removeprefix("local:") for id in ids) or loss.plugin,
            "by_name": ", ".join(map(self._name_of, ids)) or loss.plugin,
            "wreck": loss.id in self._manager.vehicle_table.live,
        }

    def _name_of(self, id: str) -> str:
        player = self._state.player_table.players.get(id)
        return player.name if player else id.removeprefix("local:")

    def _list(self, owner: str | None = None) -> str:
        """List the latest wrecked and destroyed vehicles that can be restored."""
        return "\n".join(map(_line, self.rows(owner, _LINES))) or "There are no lost vehicles."

    def _restore(self, id: int) -> str:
        """Bring back a wrecked or destroyed vehicle, once."""
        loss, table = self._restorable(id), self._manager.vehicle_table
        snapshot = json.decode(loss.snapshot)
        place = self._place(snapshot, table.live.get(id))
        self._restoring.add(id)
        try:
            with self._manager.pipeline.one_action():
                vehicle = self._manager.vehicles.spawn(snapshot, **place)
                self._tracker.settle(id, f"it was restored already, as vehicle {vehicle.id}")
                if (wreck := table.live.get(id)) is not None:
                    # Its cargo has moved to the new vehicle, so no plugin may drop it.
                    self._manager.vehicles.destroy(wreck, reason="restored", stored=True)
        except SpawnRefused as refusal:
            hint = " If its wreck counts toward a limit, destroy that first." * (id in table.live)
            raise CommandError(f"Vehicle {id} was not restored. {refusal}{hint}") from None
        finally:
            self._restoring.remove(id)
        if id in table.dormant:
            self._manager.discard_dormant(id)
        return f"Restored {loss.kind} {id} as vehicle {vehicle.id}."

    def _restorable(self, id: int) -> Loss:
        table, loss = self._manager.vehicle_table, self._tracker.ledger.get(id, self._now)
        if id in self._restoring:
            why_not = "it is being restored just now"
        elif loss is not None and loss.snapshot:
            return loss
        elif loss is not None:
            why_not = loss.why_not
        elif id in table.live and not table.live[id].exploded:
            why_not = "it is not lost" if table.live[id].health else "it is burning: repair it"
        else:
            why_not = (
                f"no copy of it is kept. Copies last up to {KEPT_DAYS} days, "
                "and `vehicles lost` lists them"
            )
        raise CommandError(f"Vehicle {id} can't be restored: {why_not}.")

    def _place(self, snapshot: dict[str, Any], wreck: Vehicle | None) -> dict[str, Any]:
        """Spawn options that stand it upright, near to its wreck or to where it was lost."""
        kind = resolve_kind(self._state, snapshot["kind"], snapshot["kind_name"]).kind
        if kind.model == "rail":
            return {}
        near, zone = (
            (wreck.position, wreck.zone) if wreck else (snapshot["position"], snapshot["zone"])
        )
        yaw = yaw_of(validation.rotation(snapshot["rotation"]))
        for radius in (_NEAR, MAX_RADIUS):
            if spot := find_spot(self._state, kind, near, yaw, radius, zone, ignoring=wreck):
                return {"position": spot, "yaw": yaw, "zone": zone}
        raise CommandError(f"There is no free spot within {MAX_RADIUS:g} m. Make room there first.")


def _line(row: dict[str, Any]) -> str:
    owner = f" of {row['owner'].removeprefix('local:')}" if row["owner"] else ""
    by = f" by {row['by']}" if row["by"] else ""
    return f"{row['id']}: {row['kind']}{owner}, {row['how']}{by} ({row['cause']})"
