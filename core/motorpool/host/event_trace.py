"""Keeps track of who did what to an action's event, and undoes the work of one who fails."""

from __future__ import annotations

from msgspec import field

from motorpool.common.validation import MAX_TEXT, text
from motorpool.host.plugin_state import Handler
from motorpool_hookspecs.base import ActionEvent, Changes, Draft
from motorpool_hookspecs.outcome import TraceEntry


class EventTrace(Draft, kw_only=True):
    """The state of one `before_*` dispatch. As the event's `_draft`, it lets it be changed."""

    event: ActionEvent
    # Every plugin that has had a say, in order, if only by a cancel or a failure.
    by_plugin: dict[str, Changes] = field(default_factory=dict)
    errors: dict[str, str] | None = None
    reason: str | None = None
    cancelled_by: str | None = None

    def accept(self, handler: Handler) -> None:
        """Keep what the handler did."""
        plugin = handler.plugin
        self.touched = False
        if changes := self.changes:
            self.changes = {}
            merged = self.by_plugin.setdefault(plugin, {})
            for name, (before, after) in changes.items():
                merged[name] = merged.get(name, (before,))[0], after
        if self.cancel_reason is not None and self.reason is None:
            self.cancel(plugin, self.cancel_reason or f"The {plugin} plugin doesn't allow that.")

    def reject(self, handler: Handler, problem: str) -> None:
        """Undo what the handler did, its cancel included."""
        plugin, fields = handler.plugin, self.event.__dict__
        fields.update({name: before for name, (before, _) in self.changes.items()})
        self.changes.clear()
        self.touched = False
        self.cancel_reason = self.reason
        self.errors = {**(self.errors or {}), plugin: problem}
        kept = self.by_plugin.setdefault(plugin, {})
        if handler.wraps:
            # What it set before its yield goes too, unless another plugin has built on it.
            for name, (before, after) in list(kept.items()):
                if fields[name] == after:
                    fields[name] = before
                    del kept[name]
        if self.event.action in handler.load.manifest.guards and self.reason is None:
            self.cancel(plugin, f"The {plugin} plugin guards this, and it failed.")

    def seal(self) -> None:
        fields = self.event.__dict__
        del fields["_draft"]
        if self.reason is not None:
            fields["_cancelled"] = True

    def cancel(self, plugin: str, reason: str) -> None:
        # The reason goes to players, so it must be fit to send.
        self.reason = self.cancel_reason = text(reason[:MAX_TEXT], "The reason")
        self.cancelled_by = plugin
        self.by_plugin.setdefault(plugin, {})

    def entries(self) -> list[TraceEntry]:
        errors = self.errors or {}
        return [
            TraceEntry(plugin, changes, plugin == self.cancelled_by, errors.get(plugin))
            for plugin, changes in self.by_plugin.items()
        ]
