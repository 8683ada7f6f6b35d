"""What can be read of a wheel."""

from msgspec import Struct


class WheelState(Struct, frozen=True, kw_only=True):
    """One wheel at one moment, in metres, seconds and radians."""

    index: int
    axle: int
    steer_angle: float
    intact: bool
    grounded: bool
    radius: float
    angular_velocity: float
    surface: int
