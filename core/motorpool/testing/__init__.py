"""pytest fixtures that run the real engine."""
