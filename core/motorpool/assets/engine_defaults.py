"""The default settings of a kind, for each engine type, and the wheels that its tables imply."""

from typing import Any

from motorpool.assets.kind import EngineType
from motorpool.sim.specs import Axle, Chassis


def _off_road(seats: int, mass: float, size: tuple[float, ...], **parts: Any) -> dict[str, Any]:
    body = dict(zip(("length", "width", "height", "cog_height"), size, strict=True))
    return {
        "model": "planar" if "hull" in parts else "dynamics",
        "seats": seats,
        "fuel_burn_rate": 4.2,
        "body": {"mass": mass, **body},
        "handling": {"grounded": False, "acceleration": 4.0, "braking": 4.0},
        "axles": (),
        **parts,
    }


DYNAMICS_HANDLING = {"max_speed": 55.0}
"""A dynamics kind is geared for its top speed, so the default is that of a real car."""

DYNAMICS_TABLES = ("wings", "rotor", "envelope", "hitch")
"""Only the dynamics model has these parts."""

ENGINE_DEFAULTS: dict[EngineType, dict[str, Any]] = {
    "car": {},
    "boat": _off_road(4, 900.0, (5.0, 2.2, 1.4, 0.55), hull={}),
    "plane": _off_road(2, 1500.0, (8.0, 3.0, 2.6, 1.1), wings=({},)),
    "helicopter": _off_road(4, 1500.0, (8.0, 2.4, 3.0, 1.0), rotor={}),
    "blimp": _off_road(6, 4000.0, (20.0, 6.0, 8.0, 2.5), envelope={}),
    "train": {
        "model": "rail",
        "seats": 2,
        "fuel_burn_rate": 4.2,
        "body": {"mass": 40000.0, "length": 10.0, "width": 3.0, "height": 3.8},
        "handling": {"acceleration": 1.5, "braking": 3.0},
        "axles": (),
    },
}


def own_axles(chassis: Chassis) -> tuple[Axle, ...] | None:
    """A trailer's or a plane's wheels, sized from its body. None for any other kind."""
    if chassis.model != "dynamics":
        return None
    body = chassis.body
    track = 0.9 * body.width
    if chassis.hitch:
        # Far enough back to put weight on the hitch, which keeps a trailer from swaying.
        return (Axle(offset=-0.12 * body.length, track=track),)
    if chassis.wings:
        # The main wheels are so near the centre of mass that the tail can lift the nose.
        radius = max(0.1 * body.height, 0.01)
        nose = Axle(offset=0.3 * body.length, track=0.0, wheel_radius=radius, steer_max=0.5)
        return nose, Axle(offset=-0.065 * body.length, track=track, wheel_radius=radius)
    return None
