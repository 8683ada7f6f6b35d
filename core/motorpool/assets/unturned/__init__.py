"""Unturned's file formats: assets, saves, map spawns and configs."""
