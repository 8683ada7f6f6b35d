"""What all events share: they are read-only, except for listed fields in a `before_*` hook."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar, dataclass_transform

E = TypeVar("E", bound="Event")

# For each field that plugins may change: its check, and the name that errors give it.
FieldChecks = Mapping[str, tuple[Callable[[Any, str], Any], str]]
# For each field that was changed: its values before and after.
Changes = dict[str, tuple[Any, Any]]
# A row for each call of a handler that changed something, with the fields of its `TraceEntry`.
ChangeLog = list[tuple[str, Changes, bool, None]]


class Draft:
    """The pending changes to an action. The host attaches it to the event during `before_*`."""

    __slots__ = ("cancel_reason", "checks", "fields", "log", "plugin")

    def __init__(self, fields: dict[str, Any], checks: FieldChecks) -> None:
        self.fields = fields
        self.checks = checks
        self.log: ChangeLog = []
        # Whose handler is running.
        self.plugin = ""
        self.cancel_reason: str | None = None

    def amend(self, name: str, before: Any, after: Any) -> None:
        """Note a further assignment by the handler that the log's last row is about."""
        changes = self.log[-1][1]
        if name in changes:
            before = changes.pop(name)[0]
        if after != before:
            changes[name] = before, after
        elif not changes:
            self.log.pop()


class _Changeable(NamedTuple):
    check: Callable[[Any, str], Any]


def may_change(check: Callable[[Any, str], Any]) -> Any:
    """Mark a field that `before_*` may set. `check(value, name)` returns the value, or raises."""
    return _Changeable(check)


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(may_change,))
class Event:
    """Something that happened."""

    # The name and docstring of each hook that is made from this class.
    _hooks: ClassVar[tuple[tuple[str, str], ...]] = ()
    # The fields that game clients are sent. An event that lists none is not broadcast.
    _client_fields: ClassVar[tuple[str, ...]] = ()

    def __init__(self, **fields: Any) -> None:
        # Python's quick ways to read an attribute fail on the dict that it would make itself.
        _set_fields(self, fields)

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in fields_of(self).items())
        return f"{type(self).__name__}({fields})"

    # Hidden from type checkers, which would otherwise accept any misspelt field.
    if not TYPE_CHECKING:

        def __setattr__(self, name, value):
            try:
                draft = self._draft
                check, label = draft.checks[name]
            except (AttributeError, KeyError):
                raise AttributeError(_why_read_only(name, vars(self).get("_draft"))) from None
            value = check(value, label)
            fields, log, plugin = draft.fields, draft.log, draft.plugin
            before = fields[name]
            fields[name] = value
            if log and log[-1][0] == plugin:
                draft.amend(name, before, value)
            elif value != before:
                log.append((plugin, {name: (before, value)}, False, None))

        def __delattr__(self, name):
            raise AttributeError(f"event.{name} can't be deleted.")


_set_fields = vars(Event)["__dict__"].__set__


class ActionEvent(Event):
    """Something that was asked for, and that plugins may change or cancel."""

    # Whoever lets its fields change first leaves a copy of them in `_asked`, for the history.

    # From the class's name: `TireDamageEvent` is the action "tire_damage".
    action: ClassVar[str]
    _before_hook: ClassVar[str]
    _after_hook: ClassVar[str]
    # The docstrings of its hooks, `before_<action>` and `after_<action>`. An event that only asks
    # a question has no `_after`.
    _before: ClassVar[str]
    _after: ClassVar[str] = ""
    # The Unturned delegate that the `before_*` hook stands for, if there is one.
    _unturned: ClassVar[str] = ""

    # Both are collected from the fields that are marked with `may_change`.
    changeable: ClassVar[tuple[str, ...]] = ()
    _checks: ClassVar[FieldChecks] = {}

    def __init_subclass__(cls) -> None:
        cls.action = re.sub(r"\B(?=[A-Z])", "_", cls.__name__.removesuffix("Event")).lower()
        cls._before_hook, cls._after_hook = f"before_{cls.action}", f"after_{cls.action}"
        checks = dict(cls._checks)
        for name, marker in list(vars(cls).items()):
            if isinstance(marker, _Changeable):
                checks[name] = marker.check, f"event.{name}"
                delattr(cls, name)
        cls._checks, cls.changeable = checks, tuple(checks)
        if cls._after:
            hook(cls._after_hook, cls._after)(cls)
        hook(cls._before_hook, cls._before, cls._unturned)(cls)

    def cancel(self, reason: str = "") -> None:
        """Refuse the action. Players see `reason`. A cancel is final and ends the chain."""
        draft: Draft | None = self.__dict__.get("_draft")
        if draft is None:
            raise AttributeError(
                f"it is too late to cancel. Call event.cancel() in before_{self.action}."
            )
        if not isinstance(reason, str):
            raise TypeError(f"the reason must be text, not {type(reason).__name__}.")
        if draft.cancel_reason is None:
            draft.cancel_reason = reason

    @property
    def cancelled(self) -> bool:
        """Whether a plugin has cancelled it. Only a wrapper runs after that."""
        draft: Draft | None = self.__dict__.get("_draft")
        return "_cancelled" in self.__dict__ if draft is None else draft.cancel_reason is not None


def hook(name: str, doc: str, unturned: str = "") -> Callable[[type[E]], type[E]]:
    """Declare a hook that takes this event. `unturned` is the game's delegate that it mirrors."""

    def declare(event_type: type[E]) -> type[E]:
        text = f"{doc}\n\nUnturned: `{unturned}`." if unturned else doc
        event_type._hooks = ((name, text), *event_type._hooks)
        return event_type

    return declare


def event_types(*modules: ModuleType) -> list[type[Event]]:
    """The event classes that these modules define, in order."""
    members = (member for module in modules for member in vars(module).values())
    events = (one for one in members if isinstance(one, type) and issubclass(one, Event))
    return [event for event in events if event not in (Event, ActionEvent)]


def with_fields(event_type: type[E], fields: dict[str, Any]) -> E:
    """For the most frequent events: the constructor takes its keywords apart twice."""
    event = object.__new__(event_type)
    _set_fields(event, fields)
    return event


def fields_of(event: Event) -> dict[str, Any]:
    """An event's fields and their present values."""
    return {name: value for name, value in event.__dict__.items() if name[0] != "_"}


def finalise(event: Event, **values: Any) -> None:
    """Write the values that really took effect, for the `after_*` hook."""
    fields = event.__dict__
    for name, value in values.items():
        if value != fields.get(name) and "_asked" not in fields:
            fields["_asked"] = fields.copy()
        fields[name] = value


def _why_read_only(name: str, draft: Draft | None) -> str:
    if draft is None:
        return f"event.{name} can't be set: an event only changes during its before_* hook."
    allowed = f"change {' or '.join(draft.checks)}, or " if draft.checks else "only "
    return f"event.{name} can't be set. This hook may {allowed}call event.cancel(reason)."
