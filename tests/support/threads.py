"""Makes even a small world step on several threads."""

from motorpool.sim import stepping
from motorpool.sim.threads import pool


def share_small_worlds(monkeypatch, batch_size):
    monkeypatch.setattr(stepping, "LEAST_SHARED_COST", 0)
    monkeypatch.setattr(pool, "BATCH_SIZE", batch_size)
    monkeypatch.setattr(pool, "BATCHES_A_STRETCH", 2)
