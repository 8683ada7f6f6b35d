"""The record of a trailer's hitch."""

from __future__ import annotations

from motorpool.sim.record_arrays import Record, record


@record
class Hitch(Record):
    offset: float  # The coupling, ahead of the trailer's position and above it.
    height: float
    max_angle: float
    slack_x: float  # From the ball to the coupling, while a new hitch is drawn in.
    slack_y: float
    slack_z: float
    pull_x: float  # The ball's impulse on the trailer in the last step.
    pull_y: float
    pull_z: float
    borne: bool  # Whether the tower has taken that again in this step.
