"""Trailers: dynamics bodies that another body pulls by a ball joint."""
