"""The server's side of the watch for hangs that the time budget can't stop. It needs POSIX.

A loop in C code holds the GIL, so that no thread of ours can act on it. A second, small process
therefore listens for this one's heartbeat: see `hang_monitor_process.py`.
"""

from __future__ import annotations

import contextlib
import faulthandler
import logging
import math
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from types import FrameType

from motorpool.engine.engine import Engine
from motorpool.host.guard import stack
from motorpool.host.loading.importer import package_of
from motorpool.serve import hang_monitor_process as monitor
from motorpool.server_dir.crash_history import DUMP_FILE, find_culprit

log = logging.getLogger("motorpool.host")

_BEAT_SECONDS, _BEATS_TO_RECOVER = 0.1, 5
# Another thread that keeps the server waiting this long is named, at most once a minute.
_NOTICEABLE_SECONDS, _WARN_EVERY_SECONDS = 0.5, 60.0
# A plugin's call that lasts this long has its stack dumped, in case it never ends.
_DUMP_SECONDS = 1.0


@contextlib.contextmanager
def monitoring_hangs(
    engine: Engine, data: Path, dump: int, listeners: Sequence[int]
) -> Iterator[None]:
    """Run the monitor. `dump` and `listeners` are descriptors of the dump and the game's port."""
    if sys.platform == "win32":
        yield
        return
    settings = engine.settings.plugins
    grace = max(settings.call_budget_ms, settings.load_budget_ms) / 1000 + 1
    limit = max(settings.hang_seconds, grace) if settings.call_budget_ms else math.inf
    with ExitStack() as exits:
        theirs, ours = os.pipe()
        exits.callback(os.close, theirs)
        exits.callback(os.close, ours)
        os.set_blocking(ours, False)
        faulthandler.register(signal.SIGVTALRM, dump, all_threads=False)
        exits.callback(faulthandler.unregister, signal.SIGVTALRM)
        arguments = [os.getpid(), theirs, data / DUMP_FILE, grace, limit, *listeners]
        process = subprocess.Popen(
            [sys.executable, "-I", "-S", monitor.__file__, *map(str, arguments)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=[theirs, *listeners],
            start_new_session=True,
        )
        exits.callback(process.wait)
        exits.callback(process.kill)
        # Python's C handler passes each signal's number on, even while the GIL is held.
        exits.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(ours, warn_on_full_buffer=False))
        exits.callback(_Heartbeat(engine, data, dump, ours).stop)
        yield


class _Heartbeat:
    def __init__(self, engine: Engine, data: Path, dump: int, pipe: int) -> None:
        self._engine, self._data, self._dump, self._pipe = engine, data, dump, pipe
        self._main = threading.get_ident()
        self._warned_at: dict[str, float] = {}
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="motorpool-heartbeat", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    def _run(self) -> None:
        # More CPU time than all cores can use between two punctual beats.
        cpu_seconds = _BEAT_SECONDS * (3 + (os.cpu_count() or 1))
        call, began, beaten, well_beats = None, 0.0, time.monotonic(), 0
        while True:
            # If this timer runs out, its signal dumps the thread that is using the CPU.
            signal.setitimer(signal.ITIMER_VIRTUAL, cpu_seconds)
            if self._stopped.wait(_BEAT_SECONDS):
                return
            now, before, call = time.monotonic(), call, self._plugin_call()
            is_stuck = call is not None and call is before
            began = began if is_stuck else now
            with contextlib.suppress(OSError):
                has_dump = os.fstat(self._dump).st_size > 0
                if has_dump and not is_stuck:
                    self._name_a_slow_thread(now - beaten)
                    # Not at once, since a process that is on its way out may beat a little longer.
                    if (well_beats := well_beats + 1) % _BEATS_TO_RECOVER == 0:
                        os.ftruncate(self._dump, 0)
                elif not has_dump and now - began > _DUMP_SECONDS:
                    signal.pthread_kill(self._main, signal.SIGVTALRM)
                os.write(self._pipe, bytes([monitor.STUCK if is_stuck else monitor.WELL]))
            beaten = now

    def _plugin_call(self) -> FrameType | None:
        """The outermost frame of a plugin on the server's thread, unless it may take its time."""
        innermost = stack.frame_of(self._main)
        if self._engine.host.guard.budget.is_paused or stack.is_being_debugged(innermost):
            return None
        frames = [f for f in stack.outwards(innermost) if package_of(f) or stack.is_runner(f)]
        return frames[-1] if frames else None

    def _name_a_slow_thread(self, seconds: float) -> None:
        dump = (self._data / DUMP_FILE).read_text("ascii", "replace")
        # The time budget looks after the server's own thread.
        if seconds < _NOTICEABLE_SECONDS or " in _bootstrap_inner" not in dump:
            return
        culprit, now = find_culprit(dump, self._engine.sources), time.monotonic()
        if culprit and now - self._warned_at.get(culprit.plugin, -math.inf) > _WARN_EVERY_SECONDS:
            self._warned_at[culprit.plugin] = now
            log.warning(
                "%s kept the whole server waiting for %.1f s. %s: no thread runs beside one long "
                "call into C code, such as a regular expression. Split it up, or use a subprocess.",
                *(culprit.plugin, seconds, culprit.place),
            )
