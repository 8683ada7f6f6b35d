"""Finds, loads, orders, guards and reloads plugins. It knows nothing of vehicles."""
