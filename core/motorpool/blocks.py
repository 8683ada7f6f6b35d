"""The blocks that run compiled, for a `VehicleBase` to connect."""

from motorpool.sim.dynamics.standard import (
    Clutch,
    Differential,
    ElectricMotor,
    Engine,
    Gear,
    Gearbox,
    TorqueConverter,
)

__all__ = [
    "Clutch",
    "Differential",
    "ElectricMotor",
    "Engine",
    "Gear",
    "Gearbox",
    "TorqueConverter",
]
