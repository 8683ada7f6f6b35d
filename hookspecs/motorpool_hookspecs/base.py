"""What all events share: they are read-only, except for listed fields in a `before_*` hook."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, dataclass_transform

# For each field that plugins may change: its check, and the name that errors give it.
FieldChecks = Mapping[str, tuple[Callable[[Any, str], Any], str]]


class Draft:
    """An action under discussion. The host attaches one to the event while `before_*` runs."""

    __slots__ = ("cancel_reason", "changes", "checks", "touched")

    def __init__(self, checks: FieldChecks) -> None:
        self.checks = checks
        self.touched = False
        # The running handler's, as (before, after).
        self.changes: dict[str, tuple[Any, Any]] = {}
        self.cancel_reason: str | None = None


@dataclass_transform(kw_only_default=True, eq_default=False)
class Event:
    """Something that happened."""

    def __init__(self, **fields: Any) -> None:
        self.__dict__.update(fields)

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in fields_of(self).items())
        return f"{type(self).__name__}({fields})"

    # Hidden from type checkers, which would otherwise accept any misspelt field.
    if not TYPE_CHECKING:

        def __setattr__(self, name, value):
            fields = self.__dict__
            try:
                draft = fields["_draft"]
                check, label = draft.checks[name]
            except KeyError:
                raise AttributeError(_why_read_only(name, fields.get("_draft"))) from None
            value = check(value, label)
            changes = draft.changes
            before = changes.pop(name)[0] if name in changes else fields[name]
            fields[name] = value
            if value != before:
                changes[name] = before, value
                draft.touched = True

        def __delattr__(self, name):
            raise AttributeError(f"event.{name} can't be deleted.")


class ActionEvent(Event):
    """Something that was asked for, and that plugins may change or cancel."""

    action: ClassVar[str]
    changeable: ClassVar[tuple[str, ...]] = ()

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
            draft.touched = True

    @property
    def cancelled(self) -> bool:
        """Whether a plugin has cancelled it. Only a wrapper runs after that."""
        draft: Draft | None = self.__dict__.get("_draft")
        return "_cancelled" in self.__dict__ if draft is None else draft.cancel_reason is not None


def fields_of(event: Event) -> dict[str, Any]:
    """An event's fields and their present values."""
    return {name: value for name, value in event.__dict__.items() if name[0] != "_"}


def finalise(event: Event, **values: Any) -> None:
    """Write the values that really took effect, for the `after_*` hook."""
    event.__dict__.update(values)


def _why_read_only(name: str, draft: Draft | None) -> str:
    if draft is None:
        return f"event.{name} can't be set: an event only changes during its before_* hook."
    allowed = f"change {' or '.join(draft.checks)}, or " if draft.checks else "only "
    return f"event.{name} can't be set. This hook may {allowed}call event.cancel(reason)."
