"""`ctx.shared`: a plugin's values that all servers of a community share."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec import json

from motorpool.common import validation
from motorpool.common.errors import MotorpoolError
from motorpool.common.json_values import plain_copy, plain_key
from motorpool.host.guard.guard import Attempt
from motorpool.plugin_api.callbacks import check_function, name_of
from motorpool.plugin_api.futures import Future
from motorpool.storage.community import Versioned

if TYPE_CHECKING:
    from motorpool.plugin_api.scope import PluginScope

log = logging.getLogger("motorpool.host")

MAX_KEY_LENGTH = 1000
MAX_VALUE_BYTES = 4 << 20
MAX_UPDATES = 10_000
# They share one write, and one time budget.
_UPDATES_A_WRITE = 50


class _Update(NamedTuple):
    function: Callable[[Any], Any]
    default: bytes
    result: Future[Any]
    # Whoever awaits `result` answers for its error, so a `get` awaits this.
    settled: Future[None]


class Shared:
    """JSON values by key. They are written apart from the world, and last like `ctx.store`."""

    __slots__ = ("_count", "_scope", "_waiting")

    def __init__(self, scope: PluginScope) -> None:
        self._scope = scope
        self._waiting: dict[str, deque[_Update]] = {}
        self._count = 0

    async def get(self, key: str, default: Any = None) -> Any:
        """A copy of the value, or else `default`. This plugin's earlier updates come first."""
        self._scope.check("ctx.shared.get")
        if waiting := self._waiting.get(key := _checked(key)):
            await waiting[-1].settled
        _, value = await self._read(key)
        return default if value is None else json.decode(value)

    def update(self, key: str, fn: Callable[[Any], Any], default: Any = None) -> Awaitable[Any]:
        """Replace the value, or else `default`, with `fn(value)`. Awaiting it gives the new value.

        If another server writes first, `fn` is called again, so it must change nothing else.
        """
        scope, key = self._scope, _checked(key)
        scope.check("ctx.shared.update")
        check_function("ctx.shared.update", fn)
        if self._count >= MAX_UPDATES:
            raise MotorpoolError(
                f"{MAX_UPDATES:,} updates of ctx.shared are waiting already. Await each, or batch "
                "them."
            )
        update = _Update(fn, _encoded(key, default), Future(), Future())
        self._count += 1
        if key in self._waiting:
            self._waiting[key].append(update)
        else:
            self._waiting[key] = deque([update])
            scope.when_live(partial(self._start, key))
        return update.result

    def _start(self, key: str) -> None:
        try:
            task = self._scope.services.tasks.start(self._scope.load, self._write_updates(key))
        except MotorpoolError:
            self._close(key)
            raise
        # However it ends, even before its first step.
        if task.done:
            self._close(key)
        else:
            task._result._waiters.append(partial(self._close, key))

    async def _write_updates(self, key: str) -> None:
        waiting, services, load = self._waiting[key], self._scope.services, self._scope.load
        write = partial(services.background.request, load, services.community.write_shared)
        newer: Versioned | None = None
        while waiting:
            # One that comes later might fail, or change nothing, over a value from before its time.
            if newer is None:
                updates = list(islice(waiting, _UPDATES_A_WRITE))
            version, old = newer or await self._read(key)
            value, outcomes = old, []
            for update in updates:
                try:
                    value = _applied(key, update, value)
                    outcomes.append(Attempt(json.decode(value)))
                except Exception as error:
                    outcomes.append(Attempt(None, error))
            newer = None if value == old else await write(load.name, key, version, value)
            if newer is None:
                self._settle(waiting, outcomes)

    def _settle(self, waiting: deque[_Update], outcomes: list[Attempt]) -> None:
        guard = self._scope.services.host.guard
        for outcome in outcomes:
            function, _, result, settled = waiting.popleft()
            self._count -= 1
            if outcome.error is not None and not result._waiters:
                site = guard.site(self._scope.load, f"shared update {name_of(function)}")
                guard.blame(site, outcome.error)
            result._settle(outcome)
            settled.set_result(None)

    def _close(self, key: str) -> None:
        if waiting := self._waiting.pop(key, None):
            told = "%s: %d of its updates of ctx.shared[%.80r] were cut short, and may be lost."
            log.warning(told, self._scope.load.name, len(waiting), key)
        for update in waiting or ():
            self._count -= 1
            problem = (
                f"The update of ctx.shared[{key!r}] was cut short, and may not have been made."
            )
            update.result.set_exception(MotorpoolError(problem))
            update.settled.set_result(None)

    def _read(self, key: str) -> Awaitable[Versioned]:
        services, load = self._scope.services, self._scope.load
        return services.background.request(load, services.community.read_shared, load.name, key)


def _checked(key: str) -> str:
    if len(key := plain_key(key, "ctx.shared")) > MAX_KEY_LENGTH:
        raise validation.wrong("A key of ctx.shared", f"at most {MAX_KEY_LENGTH:,} characters", key)
    return key


def _applied(key: str, update: _Update, value: bytes | None) -> bytes:
    old = json.decode(update.default if value is None else value)
    if (new := update.function(old)) is None and isinstance(old, dict | list):
        raise MotorpoolError(
            f"{name_of(update.function)} returned None, which would erase ctx.shared[{key!r}]. "
            "Return the new value."
        )
    return _encoded(key, new)


def _encoded(key: str, value: Any) -> bytes:
    if len(data := json.encode(plain_copy(value, f"ctx.shared[{key!r}]"))) > MAX_VALUE_BYTES:
        raise MotorpoolError(
            f"ctx.shared[{key!r}] can't hold over {MAX_VALUE_BYTES >> 20} MiB. Spread it over "
            "several keys."
        )
    return data
