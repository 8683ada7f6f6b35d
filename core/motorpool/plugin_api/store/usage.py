"""Which keys of a store have been used, and how much copying its plugin has been spared."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from motorpool.common.call_gate import CallGate
from motorpool.common.errors import MotorpoolError
from motorpool.storage.rows import NO_VEHICLE, Subject

Pause = Callable[[], AbstractContextManager[object]]

# Changing fewer than this at once is not worth pausing the budget for.
_MANY_VALUES = 100
# So many assigned values are copied outside a plugin's time budget, and each save restores some.
# With no limit, a loop that assigns a large value would never be stopped.
_FREE_COPIES, _FREE_COPIES_A_SAVE = 1_000_000, 20_000


class StoreContext:
    """What all the stores of one server have in common."""

    def __init__(self, gate: CallGate, pause_budget: Pause) -> None:
        self.gate = gate
        self.pause_budget = pause_budget
        # The plugin and subject of each store that has keys to check, as an ordered set.
        self.unsaved: dict[tuple[str, Subject], None] = {}
        self.copied: Counter[str] = Counter()

    def restore_free_copies(self) -> None:
        for plugin, count in self.copied.items():
            self.copied[plugin] = max(0, min(count, _FREE_COPIES) - _FREE_COPIES_A_SAVE)


class Usage:
    """The use of one store. Its values refer to this, so that they don't keep the store alive."""

    __slots__ = (
        "lent",
        "lent_all",
        "on_release",
        "on_touch",
        "plugin",
        "released",
        "replaced",
        "shared",
        "subject",
        "touched",
    )

    def __init__(self, shared: StoreContext, plugin: str, subject: Subject) -> None:
        self.shared = shared
        self.plugin = plugin
        self.subject = subject
        # It refuses writes once it is replaced, which it also is if its player was released.
        self.replaced = self.released = False
        # The keys that may differ from what is saved. New ones are in the order they were made.
        self.touched: dict[str, None] = {}
        # The keys whose containers were handed out since the last save.
        self.lent: set[str] = set()
        self.lent_all = False
        # Told of each key that is touched, where a sandboxed plugin's process has a copy.
        self.on_touch: Callable[[str], None] | None = None
        self.on_release: Callable[[], None] | None = None

    @property
    def label(self) -> str:
        if isinstance(self.subject, str):
            return "ctx.data(player)"
        return "ctx.store" if self.subject == NO_VEHICLE else "ctx.data(vehicle)"

    def touch(self, key: str) -> None:
        self.touched[key] = self.shared.unsaved[self.plugin, self.subject] = None
        if self.on_touch is not None:
            self.on_touch(key)

    def release(self) -> None:
        """Its player's data has left this server."""
        self.replaced = self.released = True
        self.touched.clear()
        if self.on_release is not None:
            self.on_release()

    def check_writable(self) -> None:
        self.shared.gate.check_thread(self.label)
        if self.replaced:
            since = "the player left" if self.released else "a reload"
            raise MotorpoolError(
                f"This part of {self.label} was kept from before {since}, and is no longer "
                f"saved. Read it from {self.label} again."
            )

    def changing(self, count: int) -> AbstractContextManager[object]:
        if count < _MANY_VALUES:
            return nullcontext()
        self.check_writable()
        self.shared.copied[self.plugin] += count
        return self.copying()

    def copying(self) -> AbstractContextManager[object]:
        is_free = self.shared.copied[self.plugin] < _FREE_COPIES
        return self.shared.pause_budget() if is_free else nullcontext()
