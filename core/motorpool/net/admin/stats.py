"""Tick times, counts and health, for the metrics and the owner's panel."""

from __future__ import annotations

import time
from bisect import bisect_left
from collections import deque
from typing import Any

from msgspec import Struct

from motorpool.engine.persistent_engine import PersistentEngine
from motorpool.host.plugin_info import Timing, plugin_row

TICK_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0)

_PUBLISH_SECONDS = 0.5
_STALL_SECONDS = 10.0
_RECENT_TICKS = 200


class StatsReading(Struct, frozen=True, kw_only=True):
    ticks: int
    tick_seconds: float
    # How many ticks fell in each of TICK_BUCKETS, and how many beyond the last.
    tick_counts: list[int]
    recent_tick_seconds: list[float]
    tick_budget_seconds: float
    dropped_seconds: float
    dropped_contacts: int
    vehicles: dict[str, int]
    players: int
    plugins: list[dict[str, Any]]
    timings: list[Timing]
    saves: int
    failed_saves: int
    save_seconds: float


class ServerStats:
    """Collects the statistics. Any thread may read `reading`, `tick_age` and `problem`."""

    def __init__(self, persistent: PersistentEngine) -> None:
        self.started_at = time.time()
        self._persistent = persistent
        self._counts = [0] * (len(TICK_BUCKETS) + 1)
        self._recent: deque[float] = deque(maxlen=_RECENT_TICKS)
        self._spent = self._dropped = 0.0
        self._ticked_at = self._published_at = time.monotonic()
        self.reading: StatsReading = self.publish()

    def note_tick(self, seconds: float) -> None:
        self._counts[bisect_left(TICK_BUCKETS, seconds)] += 1
        self._recent.append(seconds)
        self._spent += seconds
        self._ticked_at = time.monotonic()
        if self._ticked_at - self._published_at >= _PUBLISH_SECONDS or not self.reading.ticks:
            self.publish()

    def note_dropped(self, seconds: float) -> None:
        self._dropped += seconds

    @property
    def tick_age(self) -> float:
        """Seconds since a tick last ended."""
        return time.monotonic() - self._ticked_at

    @property
    def problem(self) -> str | None:
        """Why the server is unhealthy. A plugin that is down doesn't count: the world runs on."""
        if not self.reading.ticks:
            return "starting"
        if self.tick_age > _STALL_SECONDS:
            return "stalled"
        if (member := self._persistent.member) is not None and member.link.is_away:
            return "no_database"
        return None if self._persistent.writer.failure is None else "not_saving"

    def publish(self) -> StatsReading:
        self._published_at = time.monotonic()
        engine, writer = self._persistent.engine, self._persistent.writer
        vehicle_table, plugins = engine.manager.vehicle_table, engine.host.plugins
        counters, awake = engine.sim.counters, engine.sim.awake_count
        self.reading = StatsReading(
            ticks=sum(self._counts),
            tick_seconds=self._spent,
            tick_counts=list(self._counts),
            recent_tick_seconds=list(self._recent),
            tick_budget_seconds=engine.clock.dt,
            dropped_seconds=self._dropped + float(counters.dropped_seconds),
            dropped_contacts=int(counters.dropped_events + counters.dropped_pairs),
            vehicles={
                "awake": int(awake),
                "asleep": len(vehicle_table.live) - int(awake),
                "dormant": len(vehicle_table.dormant),
            },
            players=len(vehicle_table.player_table.online),
            plugins=[plugin_row(plugins[name], plugins) for name in sorted(plugins)],
            timings=engine.host.timings(),
            saves=writer.saves,
            failed_saves=writer.failed_saves,
            save_seconds=writer.seconds,
        )
        return self.reading
