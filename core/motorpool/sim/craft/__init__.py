"""Boats and aircraft: the forces of water and air on a dynamics body."""
