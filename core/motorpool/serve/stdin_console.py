"""Commands typed at the terminal of `motorpool run`, or piped into it."""

from __future__ import annotations

import contextlib
import errno
import os
import select
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future

from motorpool.commands.registry import MAX_LINE, Command
from motorpool.common.advice import for_console
from motorpool.common.audit import CONSOLE
from motorpool.common.errors import CommandError
from motorpool.common.stdio import encoding_of, read_some, write_all
from motorpool.common.text import printable
from motorpool.engine.operation_queue import OperationQueue
from motorpool.engine.persistent_engine import PersistentEngine
from motorpool.host.guard.stack import frame_of, is_at_a_debuggers_prompt
from motorpool.net.http.server import failure_text
from motorpool.serve.shutdown import Stop

_STDIN, _STDOUT = 0, 1
_MAIN_THREAD = threading.main_thread().ident or 0
_RETRY_SECONDS = 0.25
# After this long, the console takes the next line while a command goes on waiting.
_REPLY_SECONDS = 1.0
# Enough for a line past the limit to be refused as too long, in any script.
_MAX_LINE_BYTES = 4 * (MAX_LINE + 1)


def offer_run_commands(persistent: PersistentEngine, stop: Stop) -> None:
    """Add `save` and `stop`, the commands that only a running server has."""

    saving: deque[tuple[Future[None], Future[str]]] = deque()

    def save() -> str | Future[str]:
        """Write the world to disk, and wait until it is there."""
        if persistent.member is None:
            persistent.save()
            return "Saved."
        # No tick waits for a database that may be far away.
        saving.append((persistent.save_later(), Future()))
        return saving[-1][1]

    def reply_to_saves() -> None:
        while saving and saving[0][0].done():
            written, reply = saving.popleft()
            if error := written.exception():
                reply.set_exception(CommandError(str(error)))
            else:
                reply.set_result("Saved.")

    def stop_server() -> str:
        """Save, and stop the server."""
        stop.ask()
        return "Stopping."

    persistent.engine.before_tick.append(reply_to_saves)
    persistent.engine.services.commands.add(Command.of(None, "save", save))
    persistent.engine.services.commands.add(Command.of(None, "stop", stop_server))


def start_console(inbox: OperationQueue) -> None:
    """Read commands from stdin on a thread. The end of the input does not stop the server."""
    # With stdin closed from the start, its number now belongs to some other file.
    if sys.__stdin__ is not None:
        threading.Thread(target=_serve, args=[inbox], name="motorpool-console", daemon=True).start()


def _serve(inbox: OperationQueue) -> None:
    if hasattr(signal, "SIGTTIN"):
        # In a shell's background, a read then fails, where it would suspend the whole server.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTTIN])
    for typed in _lines():
        line = typed.decode(encoding_of(sys.__stdin__), "replace")
        if line := line.lstrip("\ufeff").strip():
            reply = inbox.submit("exec", CONSOLE, line=line)
            waiter = threading.Thread(target=_show_reply, args=[reply], daemon=True)
            waiter.start()
            waiter.join(_REPLY_SECONDS)


def _show_reply(reply: Future[str]) -> None:
    try:
        _show(reply.result())
    except Exception as error:
        _show(failure_text(error))


def _lines() -> Iterator[bytes]:
    pending = b""
    while chunk := _read():
        *lines, pending = (pending + chunk).split(b"\n")
        pending = pending[:_MAX_LINE_BYTES]
        yield from lines
    yield pending


def _read() -> bytes:
    """Read input, but not through `sys.stdin`, whose lock would abort the interpreter at exit."""
    while True:
        try:
            _wait_for_input()
            return read_some(_STDIN)
        except OSError as error:
            if error.errno != errno.EIO or not os.isatty(_STDIN):
                return b""
            time.sleep(_RETRY_SECONDS)  # Until `fg` brings the server back.


def _wait_for_input() -> None:
    """What is typed at a `breakpoint()` is left for the debugger. Windows can't look ahead."""
    while sys.platform != "win32":
        select.select([_STDIN], [], [])
        if is_at_a_debuggers_prompt(frame_of(_MAIN_THREAD)):
            time.sleep(_RETRY_SECONDS)
        # The debugger may have taken the line and left already.
        elif select.select([_STDIN], [], [], 0)[0]:
            return


def _show(reply: str) -> None:
    if reply and sys.__stdout__ is not None:
        text = printable(for_console(reply), multiline=True) + "\n"
        with contextlib.suppress(OSError):
            write_all(_STDOUT, text.encode(encoding_of(sys.__stdout__), "backslashreplace"))
