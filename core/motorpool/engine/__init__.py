"""The parts of a server, joined."""
