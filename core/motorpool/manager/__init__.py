"""Vehicles, players, and the rules of each action. It reaches plugins only through `Hooks`."""
