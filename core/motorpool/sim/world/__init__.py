"""Zones and their geometry: what vehicles stand on and run into."""

from motorpool.sim.world.world import World

__all__ = ["World"]
