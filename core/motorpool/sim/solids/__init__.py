"""Keeps bodies and their loads out of the map's solids, after any motion model has moved them."""
