"""Trains: a road position along a track, and linked cars that follow it."""
