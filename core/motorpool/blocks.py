"""The blocks that run compiled, for a `VehicleBase` to connect."""

from motorpool.sim.dynamics.api.standard_blocks import (
    Clutch,
    Differential,
    ElectricMotor,
    Engine,
    Gear,
    Gearbox,
    Propeller,
    TorqueConverter,
)

__all__ = [
    "Clutch",
    "Differential",
    "ElectricMotor",
    "Engine",
    "Gear",
    "Gearbox",
    "Propeller",
    "TorqueConverter",
]
