"""Checks and carries out what players answer: a press, a choice or a filled-in form."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from types import CoroutineType
from typing import Any, TypeVar

from motorpool.common.errors import CommandError
from motorpool.host.plugin_state import PluginVersion
from motorpool.manager.action_pipeline import Refused
from motorpool.manager.api.vehicle_and_player import Player, Vehicle
from motorpool.manager.rules.players import tell
from motorpool.plugin_api.callbacks import name_of, with_ctx
from motorpool.plugin_api.tasks import Tasks
from motorpool.plugin_api.ui.dialogs import Dialog
from motorpool.plugin_api.ui.element import Element, ElementOwner
from motorpool.plugin_api.ui.screens import Screens
from motorpool_hookspecs.base import Event, fields_of
from motorpool_hookspecs.outcome import Outcome

E = TypeVar("E", bound=Event)


class PressEvent(Event):
    """A player presses a prompt. `vehicle` is the prompt's, or else the one that they sit in."""

    player: Player
    vehicle: Vehicle | None
    plugin: str | None
    label: str | None


class ChooseEvent(Event):
    """A player chooses from a menu. With no `choice`, they close a menu or a form."""

    player: Player
    plugin: str | None
    title: str | None
    choice: str | None


class SubmitEvent(Event):
    """A player sends a form. What they typed stays out of the history: it may be a password."""

    player: Player
    plugin: str | None
    title: str | None


class Answers:
    """Each call takes the id of an element, which may be anything that a client made up."""

    def __init__(self, screens: Screens, tasks: Tasks) -> None:
        # By a player's id.
        self.dialogs: dict[str, Dialog] = {}
        self._screens, self._tasks, self._pipeline = screens, tasks, screens.state.pipeline
        self._pipeline.followers["on_leave"].append(lambda event: self._close(event.player))

    async def ask(self, player: Player, dialog: Dialog) -> Any:
        """Wait for the answer to a dialog, which takes the place of any that is open."""
        self._close(player)
        self.dialogs[player.id] = dialog
        try:
            return await dialog.answer
        finally:
            dialog.close()
            if self.dialogs.get(player.id) is dialog:
                del self.dialogs[player.id]

    def describe(self, player: Player, id: int) -> list[Any]:
        """The plugin, type and label of an element on a player's screen, for `identify`."""
        element = self._screens.find(player, id)
        return [] if element is None else _description(element)

    def identify(self, player: Player, id: int, description: list[Any]) -> int:
        """The id that a recorded answer means. With other plugins, a replay has other ids."""
        if not description:
            return 0
        if self.describe(player, id) == description:
            return id
        seen = {each._id: _description(each) for each in self._screens.seen_by(player)}
        alike = [other for other, found in seen.items() if found[:2] == description[:2]]
        same = [other for other in alike if seen[other] == description]
        if same or id in alike:
            return same[0] if same else id
        return alike[0] if alike and description[1] != "prompt" else 0

    def press(self, player: Player, id: int) -> Outcome[PressEvent]:
        prompt = self._screens.find(player, id)
        if prompt is None or prompt._type != "prompt":
            event = PressEvent(player=player, vehicle=player.vehicle, plugin=None, label=None)
            return self._refuse("press", event, "There is no such prompt within your reach.")
        assert prompt._owner is not None and prompt._fn is not None
        load, fn, pipeline = prompt._owner.load, prompt._fn, self._pipeline
        vehicle = prompt._target if isinstance(prompt._target, Vehicle) else player.vehicle
        label = prompt._view(None)["label"]
        event = PressEvent(player=player, vehicle=vehicle, plugin=load.name, label=label)
        with pipeline.one_action("A prompt"):
            outcome = pipeline.rule("press", event)
            pipeline.causes.append(event)
            try:
                failure = self.call(load, fn, player)
            finally:
                pipeline.causes.pop()
        self._tasks.run_ready()
        return outcome if failure is None else Outcome(event, failure)

    def choose(self, player: Player, id: int, index: int | None) -> Outcome[ChooseEvent]:
        dialog = self._open(player, id)
        about = _about(dialog)
        event = ChooseEvent(player=player, choice=None, **about)
        if dialog is None:
            return self._refuse("choose", event, "That menu is not open.")
        if index is None:
            return self._accept("choose", event, player, None)
        if not 0 <= index < len(dialog.options):
            return self._refuse("choose", event, "That is not one of the choices.")
        label, value = dialog.options[index]
        event = ChooseEvent(player=player, choice=label, **about)
        return self._accept("choose", event, player, value)

    def submit(self, player: Player, id: int, values: Mapping[Any, Any]) -> Outcome[SubmitEvent]:
        dialog = self._open(player, id)
        event = SubmitEvent(player=player, **_about(dialog))
        if dialog is None or not dialog.settings:
            return self._refuse("submit", event, "That form is not open.")
        try:
            answer = dialog.checked(values)
        except ValueError as error:
            self._refuse("submit", event, "A field's value is not allowed.")
            return Outcome(event, str(error))
        return self._accept("submit", event, player, answer)

    def close_all_of(self, owner: ElementOwner) -> None:
        """Another plugin's task may be waiting for one, through a service."""
        for id, dialog in list(self.dialogs.items()):
            if dialog.element._owner is owner:
                self.dialogs.pop(id).close()

    def call(self, load: PluginVersion, fn: Callable[..., object], player: Player) -> str | None:
        """Call a prompt's function, and return why it failed before any `await`, if it did."""
        function, args = with_ctx(fn, (player,), load)
        has_waited = False

        async def run() -> str | None:
            try:
                if type(result := function(*args)) is CoroutineType:
                    result = await result
                if type(result) is str and result:
                    tell(self._screens.state, player, result)
            except (CommandError, Refused) as error:
                if has_waited:
                    tell(self._screens.state, player, str(error))
                return str(error)
            return None

        value, error = self._tasks.call(load, f"prompt {name_of(fn)}", run, (), player.id)
        has_waited = True
        if error is not None:
            return "That failed. The server's log says why."
        return value if type(value) is str else None

    def _open(self, player: Player, id: int) -> Dialog | None:
        dialog = self.dialogs.get(player.id)
        return dialog if dialog and dialog.element._id == id and dialog.element.active else None

    def _accept(self, action: str, event: E, player: Player, answer: Any) -> Outcome[E]:
        outcome = self._pipeline.rule(action, event)
        self._close(player, answer)
        self._tasks.run_ready()
        return outcome

    def _refuse(self, action: str, event: E, reason: str) -> Outcome[E]:
        self._pipeline.note_refusal(action, reason, **fields_of(event))
        return Outcome(event, reason)

    def _close(self, player: Player, answer: Any = None) -> None:
        if dialog := self.dialogs.pop(player.id, None):
            # The task that wakes runs on this player's input, so it can't get its plugin stopped.
            with self._tasks.guard.acting_for(player.id):
                dialog.close(answer)


def _about(dialog: Dialog | None) -> dict[str, Any]:
    plugin, _, title = _description(dialog.element) if dialog else (None, None, None)
    return {"plugin": plugin, "title": title}


def _description(element: Element) -> list[Any]:
    assert element._owner is not None
    fields = element._fields
    return [element._owner.load.name, element._type, fields.get("label", fields.get("title"))]
