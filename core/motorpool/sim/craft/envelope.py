"""A blimp's envelope, which carries all its weight while its switch is on."""

from __future__ import annotations

from motorpool.sim.compile.markers import kernel
from motorpool.sim.craft.controls import added, is_assisted, turn_toward, wanted_climb
from motorpool.sim.craft.state import Craft, Load
from motorpool.sim.dynamics.state import Rig
from motorpool.sim.maths.scalars import clamp
from motorpool.sim.maths.vectors import Frame, cross, plus, scaled, to_world
from motorpool.sim.state import BodyState, Tuning

# These are per second. It is far harder to push through the air sideways than nose first.
_BROADSIDE_DAMPING, _AUTHORITY, _RIGHTING, _CLIMB_RESPONSE = 0.9, 3.0, 0.8, 2.0
_MOST_TILT = 0.15
# It is far too large to sink, and lies this deep in water.
_DRAUGHT = 0.3
# Switched on near the ground, it rises to this height.
_LIFT_OFF_METRES = 2.0


@kernel
def fly_envelope(
    body: BodyState,
    rig: Rig,
    craft: Craft,
    frame: Frame,
    tuning: Tuning,
    height: float,
    water_level: float,
) -> Load:
    steered = craft.floating and body.powered and rig.key >= 0
    # Switched off, it lets out gas no faster than keeps its descent gentle.
    rising = tuning.gravity * clamp(-body.vy / craft.envelope_sink_rate, 0.0, 2.0)
    rising = min(rising, max(-body.vy, 0.0) / tuning.dt)
    if craft.floating:
        rising = tuning.gravity - _BROADSIDE_DAMPING * body.vy
    if body.y < water_level:
        craft.afloat = True
        rising += tuning.gravity * min((water_level - body.y) / _DRAUGHT, 1.5)
    upright, yaw = (0.0, 1.0, 0.0), 0.0
    if craft.lifting_off or not steered:
        craft.held_height = body.y + (max(_LIFT_OFF_METRES - height, 0.0) if steered else 0.0)
        craft.lifting_off = False
    if steered:
        climb = craft.lift_input * craft.climb_rate
        if is_assisted(craft):
            climb = wanted_climb(body, craft, height)
            rising += _CLIMB_RESPONSE * clamp(climb - body.vy, -craft.climb_rate, craft.climb_rate)
        rising += _BROADSIDE_DAMPING * climb
        lean = to_world(frame, (craft.roll_input, 0.0, -craft.pitch_input))
        upright = plus(upright, lean, _MOST_TILT)
        yaw = body.steer * craft.steering_scale * craft.turn_rate
    craft.running = steered and (craft.lift_input != 0.0 or yaw != 0.0)
    ahead = (body.heading_x, 0.0, body.heading_z)
    forward = body.vx * ahead[0] + body.vz * ahead[2]
    push = (-_BROADSIDE_DAMPING * body.vx, rising, -_BROADSIDE_DAMPING * body.vz)
    damping = craft.air_damping / max(craft.speed_scale, 1.0)
    push = plus(push, ahead, (_BROADSIDE_DAMPING - damping) * forward)
    spin = plus(scaled(cross(frame[1], upright), _RIGHTING), (0.0, 1.0, 0.0), yaw)
    authority = _AUTHORITY * (1.0 if craft.floating else clamp(-body.vy, 0.0, 1.0))
    turn = turn_toward(body, rig, frame, spin, authority, steered, tuning.dt)
    return added(turn, (scaled(push, rig.mass), (0.0, 0.0, 0.0)))
