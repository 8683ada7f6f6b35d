"""The console command `restart`: a check of the folder, a countdown, and the check again."""

from __future__ import annotations

import logging
import math
import time
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial

from motorpool.admin.backup_commands import BackupCommands
from motorpool.admin.start_check import Listening, ask_a_new_process
from motorpool.common.errors import CommandError
from motorpool.common.side_jobs import on_a_thread
from motorpool.engine.persistent_engine import PersistentEngine
from motorpool.engine.upkeep_commands import add_upkeep_command
from motorpool.plugin_api.ui.server_timer import ServerTimer
from motorpool.serve.shutdown import Stop

log = logging.getLogger("motorpool.server")

MAX_SECONDS = 86_400

_DEFAULT_SECONDS = 30
# With this many seconds left, players are told again.
_REMINDERS = (3600, 1800, 900, 600, 300, 120, 60, 30, 10, 5, 3, 2, 1)


@dataclass
class _Request:
    seconds: int
    check: Future[list[str]]
    reply: Future[str] = field(default_factory=Future)


@dataclass
class _Countdown:
    # On the monotonic clock.
    ends: float
    # The seconds that were left when players were last told.
    told: int
    last_check: Future[list[str]] | None


class Restarts:
    def __init__(
        self,
        persistent: PersistentEngine,
        stop: Stop,
        backups: BackupCommands,
        *,
        port: int,
        port_is_fixed: bool,
    ) -> None:
        self._persistent, self._stop, self._backups = persistent, stop, backups
        self._engine = engine = persistent.engine
        rcon = engine.settings.rcon
        self._listening = Listening([port, rcon.port] if rcon.password else [port], port_is_fixed)
        self._timer = ServerTimer(engine.services.screens)
        self._request: _Request | None = None
        self._countdown: _Countdown | None = None
        add_upkeep_command(engine, "restart", self._restart)
        add_upkeep_command(engine, "restart cancel", self._cancel)
        engine.before_tick.append(self._advance)

    def _restart(self, seconds: int | None = None) -> Future[str]:
        """Count down, save, and start the server again."""
        if seconds is None:
            seconds = _DEFAULT_SECONDS if any(True for _ in self._engine.manager.players) else 0
        if not 0 <= seconds <= MAX_SECONDS:
            raise CommandError(f"seconds must be from 0 to {MAX_SECONDS}.")
        if self._request is not None:
            raise CommandError("A restart has just been asked for. restart cancel calls it off.")
        self._request = _Request(seconds, self._check())
        return self._request.reply

    def _cancel(self) -> str:
        """Call off a restart."""
        request, self._request = self._request, None
        if self._stop.asked:
            raise CommandError("It is too late: the server is on its way down.")
        if request is None and self._countdown is None:
            raise CommandError("No restart is under way.")
        if request is not None:
            request.reply.set_exception(CommandError("The restart was called off."))
        if self._countdown is not None:
            self._call_off()
        return "The restart is called off."

    def _advance(self) -> None:
        if (request := self._request) is not None and request.check.done():
            self._request = None
            self._begin(request)
        if (countdown := self._countdown) is None or self._stop.asked:
            return
        if (left := math.ceil(countdown.ends - time.monotonic())) > 0:
            if any(left <= mark < countdown.told for mark in _REMINDERS):
                countdown.told = left
                self._tell(f"The server restarts in {_spoken(left)}.")
        elif countdown.last_check is None:
            # The folder may have been edited meanwhile.
            countdown.last_check = self._check()
        elif countdown.last_check.done() and not self._backups.busy:
            if refusal := self._refusal(countdown.last_check):
                log.error("%s", refusal)
                self._engine.audit.record("restart", refusal=refusal)
                self._call_off()
            else:
                self._tell("The server is restarting. You will be reconnected in a moment.")
                self._stop.ask_to_restart()

    def _begin(self, request: _Request) -> None:
        if refusal := self._refusal(request.check):
            request.reply.set_exception(CommandError(refusal))
            return
        seconds = request.seconds
        self._countdown = _Countdown(
            time.monotonic() + seconds, seconds, None if seconds else request.check
        )
        text = f"The server restarts in {_spoken(seconds)}." if seconds else "Restarting."
        if seconds:
            log.info("%s", text)
            self._tell(text)
            self._timer.show("Server restart", seconds)
        request.reply.set_result(text)

    def _call_off(self) -> None:
        self._countdown = None
        self._timer.hide()
        log.info("The restart is called off.")
        self._tell("The restart is called off.")

    def _check(self) -> Future[list[str]]:
        folder = self._persistent.folder
        return on_a_thread("check", partial(ask_a_new_process, folder, self._listening))

    def _refusal(self, check: Future[list[str]]) -> str | None:
        if (failure := self._persistent.writer.failure) is not None:
            return f"The server won't restart, because the world can't be saved. {failure}"
        if problems := [str(check.exception())] if check.exception() else check.result():
            return "\n".join(["The server won't restart, because it would not start:", *problems])
        return None

    def _tell(self, text: str) -> None:
        players = self._engine.manager.players
        for player in players:
            players.tell(player, text)


def _spoken(seconds: int) -> str:
    count, unit = (seconds // 60, "minute") if seconds % 60 == 0 else (seconds, "second")
    return f"{count} {unit}{'s' * (count != 1)}"
