"""The height of a blow from the side, which rolls or pitches a dynamics body."""

from __future__ import annotations

from motorpool.sim.compile.markers import kernel
from motorpool.sim.contacts.boxes import height_above
from motorpool.sim.dynamics.body_ground_contact import turn_from
from motorpool.sim.dynamics.state import Rig
from motorpool.sim.maths.rotation import Triple
from motorpool.sim.maths.scalars import approach, clamp
from motorpool.sim.maths.vectors import dot, frame_of, plus
from motorpool.sim.state import BodyState, ChassisParams

# Half the height over which a bumper spreads a blow. One this near a centre of mass has no lever.
_BUMPER_METRES = 0.175
# The cosine of a lean past which a turn about the vertical is no longer the body's own yaw.
LEVEL = 0.9


@kernel
def uprightness_of(body: BodyState) -> float:
    """The cosine of its lean."""
    return 1.0 - 2.0 * (body.qx * body.qx + body.qz * body.qz)


@kernel
def centre_level(body: BodyState, params: ChassisParams) -> float:
    """The y of its centre of mass."""
    return body.y + params.cog_height * uprightness_of(body)


@kernel
def levers_of(
    a: BodyState, a_params: ChassisParams, b: BodyState, b_params: ChassisParams
) -> tuple[float, float]:
    """How far above each centre of mass the blow lands: midway, where both boxes reach."""
    # A hill lifts one body without raising the blow, and a lean looks like a hill.
    plain = b.y - b.hang - a.y + a.hang
    above = clamp(height_above(a, b), min(plain, 0.0), max(plain, 0.0))
    centre_a = centre_level(a, a_params) - a.y + a.hang
    centre_b = centre_level(b, b_params) - b.y + b.hang + above
    top = min(a_params.height, above + b_params.height)
    height = min(max(0.5 * (centre_a + centre_b), max(above, 0.0)), top)
    return (
        approach(height - centre_a, 0.0, _BUMPER_METRES),
        approach(height - centre_b, 0.0, _BUMPER_METRES),
    )


@kernel
def tips(body: BodyState, lever: float) -> bool:
    return lever != 0.0 or uprightness_of(body) < LEVEL


@kernel
def swing_of(
    body: BodyState, rig: Rig, lever: float, arm: float, nx: float, nz: float
) -> tuple[Triple, float]:
    """The spin that a unit impulse gives, and the speed that this adds where it lands."""
    moment = (lever * nz, arm, -lever * nx)
    swing = turn_from(rig, frame_of(body), moment)
    return swing, dot(swing, moment)


@kernel
def add_spin(body: BodyState, swing: Triple, impulse: float) -> None:
    body.wx, body.wy, body.wz = plus((body.wx, body.wy, body.wz), swing, impulse)
