"""What every action shares: the manager's checks, then the plugins, then the checks again."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

from motorpool.common.errors import MotorpoolError
from motorpool_hookspecs.base import ActionEvent, Event, FieldChecks
from motorpool_hookspecs.outcome import Outcome
from motorpool_hookspecs.reports import RefusedEvent

A = TypeVar("A", bound=ActionEvent)
E = TypeVar("E", bound=Event)

MAX_NESTING = 32


class Hooks(Protocol):
    """The plugins, as the manager sees them."""

    def wanted(self, hook: str) -> bool: ...
    def ask(self, event: A, checks: FieldChecks) -> Outcome[A]: ...
    def tell(self, hook: str, event: Event) -> None: ...


class Auditor(Protocol):
    """Sees each action once it has ended, either way."""

    def ended(self, action: str, outcome: Outcome[Any]) -> None: ...


class Refused(MotorpoolError):
    """A refusal, raised by a call that has something else to return."""

    def __init__(self, outcome: Outcome[Any]) -> None:
        super().__init__(outcome.reason)
        self.outcome = outcome


class SpawnRefused(Refused):
    """The manager or a plugin refused a spawn. `outcome` says who, and why."""


class JoinRefused(Refused):
    """The manager or a plugin turned a player away. `outcome` says who, and why."""


class ActionPipeline:
    """Takes each action past the plugins and the auditors, and limits how deeply actions nest."""

    def __init__(self, hooks: Hooks) -> None:
        self.hooks = hooks
        self.auditors: list[Auditor] = []
        # Told of each hook that reports, before the plugins are. They must change nothing.
        self.observers: list[Callable[[str, Event], None]] = []
        # The same, for those that follow one hook alone, by its name.
        self.followers: defaultdict[str, list[Callable[[Any], None]]] = defaultdict(list)
        # The events being handled just now, outermost first.
        self.causes: list[Event] = []
        self.depth = 0
        # Run when the outermost call ends.
        self.afterwards: list[Callable[[], None]] = []

    def begin(self, what: str) -> None:
        if self.depth >= MAX_NESTING:
            raise MotorpoolError(
                f"{what} was called inside {MAX_NESTING} nested actions, which is the limit. "
                "A hook probably sets itself off: have it skip its own calls, say by their origin."
            )
        self.depth += 1

    def end(self) -> None:
        self.depth -= 1
        while self.afterwards and not self.depth:
            self.afterwards.pop()()

    @contextmanager
    def one_action(self, what: str = "The server") -> Iterator[None]:
        """Count a block as one action. A vehicle destroyed in it can be read until it ends."""
        self.begin(what)
        try:
            yield
        finally:
            self.end()

    def ask(
        self,
        event: A,
        precondition: Callable[[A], str | None],
        last_precondition: Callable[[A], str | None] | None = None,
    ) -> Outcome[A]:
        """Decide an action. `last_precondition` is checked only after plugins have changed it."""
        if reason := precondition(event):
            return self._refused(event.action, Outcome(event, reason))
        outcome = self._ask_plugins(event)
        if outcome._reason is not None:
            return self._refused(event.action, outcome)
        # A hook may have changed the event, or the world.
        if reason := precondition(event) or (last_precondition and last_precondition(event)):
            return self._refused(event.action, Outcome(event, reason, None, outcome.trace))
        return outcome

    def require(self, outcome: Outcome[A], part: Outcome[Any] | None) -> Outcome[A]:
        """Refuse an action that had been allowed, if a `part` that it entails was refused."""
        if part is None or part:
            return outcome
        refusal = Outcome(outcome.event, part.reason, part.cancelled_by, outcome.trace + part.trace)
        return self._refused(outcome.event.action, refusal)

    def consult(self, event: A, *, audited: bool) -> Outcome[A]:
        """Put a question to the plugins. Auditors hear of it only if one of them had a say."""
        outcome = self._ask_plugins(event)
        for auditor in self.auditors if audited and outcome.trace else ():
            auditor.ended(event.action, outcome)
        return outcome

    def report(self, outcome: Outcome[A]) -> None:
        """Tell auditors and the `after_*` hook that the action has taken effect."""
        event = outcome._event
        for auditor in self.auditors:
            auditor.ended(event.action, outcome)
        self.tell(event._after_hook, event)

    def rule(self, action: str, event: E, reason: str | None = None) -> Outcome[E]:
        """Decide an action in which plugins have no say."""
        if reason is not None:
            return self._refused(action, Outcome(event, reason))
        outcome = Outcome(event)
        for auditor in self.auditors:
            auditor.ended(action, outcome)
        return outcome

    def note_refusal(self, action: str, reason: str, **values: Any) -> None:
        """Add to the history a request that was refused before it became an action."""
        for auditor in self.auditors:
            auditor.ended(action, Outcome(Event(**values), reason))

    def tell(self, hook: str, event: Event) -> None:
        for follower in self.followers.get(hook, ()):
            follower(event)
        for observer in self.observers:
            observer(hook, event)
        if self.hooks.wanted(hook):
            self.causes.append(event)
            try:
                self.hooks.tell(hook, event)
            finally:
                self.causes.pop()

    def _ask_plugins(self, event: A) -> Outcome[A]:
        self.causes.append(event)
        try:
            return self.hooks.ask(event, event._checks)
        finally:
            self.causes.pop()

    def _refused(self, action: str, outcome: Outcome[E]) -> Outcome[E]:
        for auditor in self.auditors:
            auditor.ended(action, outcome)
        fields = vars(outcome.event)
        vehicle, player = fields.get("vehicle"), fields.get("player")
        refusal = RefusedEvent(action=action, outcome=outcome, vehicle=vehicle, player=player)
        self.tell("on_refused", refusal)
        return outcome
