"""The Python side of trailers: hitching them, loading them, and moving them with their towers."""

from __future__ import annotations

from motorpool.sim.bodies.poses import follow_carrier
from motorpool.sim.bodies.sleep import next_trailer, wake
from motorpool.sim.dynamics.model import DynamicsModel
from motorpool.sim.maths.vectors import frame_of
from motorpool.sim.state import NOBODY
from motorpool.sim.trailers.joint import fold_of, gap_of

# A hitch that is this near its ball, as it is after a save, wakes nothing.
_HOME_METRES = 0.02
# One that was unhitched while it leaned on its stop can be hitched again.
_STOP_GIVE = 0.1
_BY_WEIGHT = (
    *("spring", "damper", "anti_roll", "static_load", "max_brake", "max_handbrake"),
    *("tread_damping", "sidewall_damping", "inertia"),
)


class Trailers:
    def __init__(self, dynamics: DynamicsModel) -> None:
        self._dynamics, self._bodies = dynamics, dynamics.arrays.bodies

    def hitch(self, slot: int) -> None:
        """Let a trailer that was just linked to a carrier roll behind it. It is drawn in."""
        arrays, views = self._dynamics.arrays, self._dynamics.pools.views
        body, hitch = self._bodies[slot], views.hitches[slot]
        body.hitched, views.rigs[slot].auto_hold = True, False
        hitch.slack_x = hitch.slack_y = hitch.slack_z = 0.0
        hitch.pull_x = hitch.pull_y = hitch.pull_z = 0.0
        gap = gap_of(body, hitch, self._bodies[body.carrier], arrays.params[body.carrier])
        hitch.slack_x, hitch.slack_y, hitch.slack_z = (-part for part in gap)
        if max(map(abs, gap)) > _HOME_METRES:
            wake(arrays, slot)

    def lines_up(self, slot: int, tower: int) -> bool:
        """Whether a trailer faces near enough as a tower does to be hitched to it."""
        frames = frame_of(self._bodies[slot]), frame_of(self._bodies[tower])
        return fold_of(*frames, self._dynamics.pools.views.hitches[slot])[1] >= -_STOP_GIVE

    def unhitch(self, slot: int) -> None:
        """Its brakes come on, as a breakaway cable's would."""
        rig = self._dynamics.pools.views.rigs[slot]
        self._bodies[slot].hitched, rig.parked, rig.brake_input = False, True, 0.0
        self._bodies[slot].drive = 0.0
        rig.auto_hold = self._dynamics.chassis[slot].dynamics.brakes.auto_hold

    def behind(self, slot: int) -> list[int]:
        """The trailers that a body pulls, the nearest first."""
        found, member = [], slot
        while (member := next_trailer(self._bodies, slot, member)) != NOBODY:
            found.append(member)
        return found

    def bring_along(self, slot: int) -> None:
        """A body was put somewhere else. Its trailers keep their places behind it."""
        for trailer in self.behind(slot):
            body = self._bodies[trailer]
            follow_carrier(body, self._bodies[body.carrier])
            self._dynamics.placed(trailer)

    def set_cargo(self, slot: int, mass: float) -> None:
        """Add to a dynamics body's own mass. Its springs keep up, as air suspension does."""
        if slot not in self._dynamics.chassis:
            return
        body, parts = self._bodies[slot], self._dynamics.pools.parts(slot)
        factor = (self._dynamics.chassis[slot].body.mass + mass) / parts.rig.mass
        for name in ("mass", "pitch_inertia", "yaw_inertia", "roll_inertia", "damper_limit"):
            setattr(parts.rig, name, getattr(parts.rig, name) * factor)
        for index in range(len(parts.wheels)):
            for name in _BY_WEIGHT:
                setattr(parts.wheels[index], name, getattr(parts.wheels[index], name) * factor)
        body.inverse_mass /= factor
        body.inverse_yaw_inertia /= factor
