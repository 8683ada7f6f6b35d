"""Keeps track of who did what to an action's event, and undoes the work of one who fails."""

from __future__ import annotations

from motorpool.common.validation import MAX_TEXT, text
from motorpool.host.plugin_state import Handler
from motorpool_hookspecs.base import ActionEvent, Changes, Draft, FieldChecks
from motorpool_hookspecs.outcome import TraceEntry


class EventTrace(Draft):
    """The state of one `before_*` dispatch. The event can be changed until `seal`.

    While each plugin has one plain handler, and all goes well, there is only the log.
    """

    __slots__ = ("_errors", "_event", "by_plugin", "cancelled_by", "reason")

    def __init__(self, event: ActionEvent, checks: FieldChecks) -> None:
        # Not through `super`, which would cost every action a call.
        self.fields = fields = event.__dict__
        self.checks = checks
        self.log = []
        self.plugin = ""
        self.cancel_reason = None
        self._event = event
        # What has been taken from the log, and those who only cancelled or failed, in order.
        self.by_plugin: dict[str, Changes] = {}
        self._errors: dict[str, str] | None = None
        self.reason: str | None = None
        self.cancelled_by: str | None = None
        if "_asked" not in fields:
            fields["_asked"] = fields.copy()
        fields["_draft"] = self

    def keep_changes(self) -> None:
        """Put what is in the log beyond the reach of a rollback."""
        for plugin, changes, _, _ in self.log:
            merged = self.by_plugin.setdefault(plugin, {})
            for name, (before, after) in changes.items():
                merged[name] = merged.get(name, (before,))[0], after
        self.log.clear()

    def accept(self, handler: Handler) -> None:
        """Keep what the handler did."""
        plugin = handler.plugin
        self.keep_changes()
        if self.cancel_reason is not None and self.reason is None:
            self.cancel(plugin, self.cancel_reason or f"The {plugin} plugin doesn't allow that.")

    def reject(self, handler: Handler, problem: str) -> None:
        """Undo what the handler did, its cancel included."""
        plugin, fields, log = handler.plugin, self.fields, self.log
        if log and log[-1][0] == plugin:
            fields.update({name: before for name, (before, _) in log.pop()[1].items()})
        self.keep_changes()
        self.cancel_reason = self.reason
        self._errors = {**(self._errors or {}), plugin: problem}
        kept = self.by_plugin.setdefault(plugin, {})
        if handler.wraps:
            # What it set before its yield goes too, unless another plugin has built on it.
            for name, (before, after) in list(kept.items()):
                if fields[name] == after:
                    fields[name] = before
                    del kept[name]
        if self._event.action in handler.load.manifest.guards and self.reason is None:
            self.cancel(plugin, f"The {plugin} plugin guards this, and it failed.")

    def seal(self) -> None:
        del self.fields["_draft"]
        if self.reason is not None:
            self.fields["_cancelled"] = True

    def cancel(self, plugin: str, reason: str) -> None:
        # The reason goes to players, so it must be fit to send.
        self.reason = self.cancel_reason = text(reason[:MAX_TEXT], "The reason")
        self.cancelled_by = plugin
        self.by_plugin.setdefault(plugin, {})

    def entries(self) -> list[TraceEntry]:
        self.keep_changes()
        errors = self._errors or {}
        return [
            TraceEntry(plugin, changes, plugin == self.cancelled_by, errors.get(plugin))
            for plugin, changes in self.by_plugin.items()
        ]
