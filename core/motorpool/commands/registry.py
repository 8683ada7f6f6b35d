"""Registers commands, and finds, checks and runs the one that a line names."""

from __future__ import annotations

import logging
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

from motorpool.commands.arguments import QUOTING, Signature, split_words
from motorpool.commands.audit_text import secret_words, without
from motorpool.common import validation
from motorpool.common.advice import for_console
from motorpool.common.audit import Actor, Audit
from motorpool.common.errors import CommandError, MotorpoolError, did_you_mean
from motorpool.common.secret_names import HIDDEN, Declared
from motorpool.host.guard.guard import CANCELLED, Attempt, Guard, barred_because
from motorpool.host.plugin_state import CallSite, PluginVersion
from motorpool.manager.api.vehicle_and_player import Player
from motorpool.manager.manager import Manager
from motorpool.permissions.rules import checked_rule
from motorpool_hookspecs.outcome import Outcome

log = logging.getLogger("motorpool.server")

BUILT_IN = "motorpool"
MAX_LINE = 4096
MAX_NESTING = 16

# Whoever follows a suggestion without thinking must not bring the server down.
_NEVER_SUGGESTED = "stop"
# The first release's own commands, which win over any plugin's. Later ones give way.
_RESERVED = re.compile(
    r"help|players|kick|say|save|stop|keys reset|plugins( (list|enable|disable|reload))?"
    r"|permissions (grant|deny|revoke|add|remove|limit)"
)
# How many arguments a recording keeps. These do nothing in a replay, which has their files.
_RECORDED_ARGUMENTS = {"plugins config": 2, "schedule add": 1}
_MAX_NAME_WORDS = 3
_NAME = re.compile(rf"[\w-]{{1,32}}( [\w-]{{1,32}}){{0,{_MAX_NAME_WORDS - 1}}}")


class TaskRunner(Protocol):
    """Calls a plugin's function, plain or async. `plugin_api.tasks.Tasks` is the one there is."""

    guard: Guard
    console_replies: list[list[str] | None]

    def begin(
        self,
        site: CallSite,
        function: Callable[..., Any],
        args: tuple[Any, ...],
        on_end: Callable[[Attempt], object],
        told: list[str] | None = None,
    ) -> object: ...


@dataclass(eq=False, slots=True)
class Command:
    name: str
    function: Callable[..., Any]
    signature: Signature
    help: str
    permission: str
    everyone: bool
    # None for the server's own.
    load: PluginVersion | None
    aliases: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        load: PluginVersion | None,
        name: str,
        function: Callable[..., Any],
        *,
        help: str | None = None,
        permission: str | None = None,
        everyone: bool = False,
        aliases: str | Iterable[str] = (),
    ) -> Command:
        name = _checked_name(name, "A command's name")
        aliases = [aliases] if isinstance(aliases, str) else aliases
        if not isinstance(aliases, Iterable):
            raise validation.wrong("aliases", "a list of names", aliases)
        aliases = tuple(_checked_name(alias, "An alias") for alias in aliases)
        plugin = load.name if load else BUILT_IN
        words = name.split()
        # "garage store" in the garage plugin is garage.store, not garage.garage.store.
        node = ".".join([plugin, *(words[words[0] == plugin.casefold() :] or words)])
        node = "_".join(node.split()) if permission is None else checked_rule(permission)
        summary = (getattr(function, "func", function).__doc__ or "").strip().partition("\n")[0]
        summary = summary if help is None else validation.text(help, "help")
        everyone = validation.flag(everyone, "everyone")
        return cls(name, function, Signature(function), summary, node, everyone, load, aliases)

    @property
    def names(self) -> tuple[str, ...]:
        return self.name, *self.aliases

    @property
    def plugin(self) -> str:
        return self.load.name if self.load else BUILT_IN

    @property
    def is_owners(self) -> bool:
        return self.load is not None and self.load.source.origin != "bundled"

    @property
    def is_sandboxed(self) -> bool:
        return self.load is not None and self.load.process is not None

    @property
    def gives_way(self) -> bool:
        """Whether any command of the owner's plugins that fits a line wins over this one."""
        if self.load is None:
            return not _RESERVED.fullmatch(self.name)
        return not self.is_owners and self.load.manifest.priority < 0

    @property
    def usage(self) -> str:
        return " ".join([self.name, *map(str, self.signature.arguments)])


@dataclass(slots=True)
class _AuditNote:
    """What the audit log will say of a line. It is filled in as the line is understood."""

    began: float
    routine: bool
    what: str = "(a line that could not be read)"
    secrets: Sequence[str] = ()


class Commands:
    """All commands. Of two with one name the higher priority wins; `plugin:name` picks either.

    A command's own name wins over another's alias.
    """

    def __init__(
        self,
        manager: Manager,
        tasks: TaskRunner,
        allows: Callable[[Player | None, str, bool], bool],
    ) -> None:
        self.by_name: dict[str, list[Command]] = {}
        self._manager = manager
        self._tasks = tasks
        self.audit = Audit()
        # Whether a player with no rules of their own has a permission, given its default.
        self.open_to_all: Callable[[str, bool], bool] = lambda permission, everyone: everyone
        self.secret_settings: Callable[[], Declared] = frozenset
        self._depth = 0
        self._allows = allows
        self._help_command = Command.of(None, "help", self._help, everyone=True)
        self.add(self._help_command)
        manager.route_commands(self._run_from_chat)

    def __iter__(self) -> Iterator[Command]:
        """Each command once, by name."""
        return (
            c for name, rivals in sorted(self.by_name.items()) for c in rivals if c.name == name
        )

    def add(self, command: Command) -> None:
        for name in command.names:
            rivals = self.by_name.setdefault(name, [])
            rivals.append(command)
            rivals.sort(key=partial(_rank, name))

    def remove(self, command: Command) -> None:
        for name in command.names:
            self.by_name[name].remove(command)
            if not self.by_name[name]:
                del self.by_name[name]

    def run(self, line: str, caller: Player | None = None) -> str:
        """Run a line and return its reply. Raises CommandError if it failed.

        A command that is still waiting replies later: to the player, or else in the log.
        """
        told: list[str] = []
        reply = self.start(line, caller, told)
        if isinstance(reply, str):
            return reply
        reply.add_done_callback(partial(self._reply_late, caller))
        so_far, told[:] = "\n".join(told), []
        return so_far

    def start(
        self, line: str, caller: Player | None = None, told: list[str] | None = None
    ) -> str | Future[str]:
        """Like `run`, but a command that is still waiting gives a future of its reply."""
        if self._depth >= MAX_NESTING:
            raise CommandError(
                f"A command was run inside {MAX_NESTING} others, which is the limit. "
                "One probably runs itself through ctx.execute."
            )
        actor, note = self._actor(caller), _AuditNote(self.audit.now(), routine=caller is not None)
        self._depth += 1
        try:
            with self.audit.acting(actor):
                reply = self._start(line, caller, [] if told is None else told, note)
        except MotorpoolError as error:
            self._record(actor, note, error)
            raise CommandError(str(error)) from None
        except Exception:
            self._record(actor, note, CommandError("It failed. The server's log says why."))
            raise
        finally:
            self._depth -= 1
        if isinstance(reply, str):
            self._record(actor, note)
        else:
            self._record(actor, note, result="started")
            reply.add_done_callback(partial(self._record_late, actor, note))
        return reply

    def check(self, line: str, caller: Player | None = None) -> Command:
        """The command that a line names, without running it. Raises if the caller may not."""
        command, _ = self._find(_words_of(line), caller)
        if not self._may(caller, command):
            raise CommandError(f"You lack the permission {command.permission}.")
        return command

    def named_by(self, line: str) -> Command | None:
        found = self._fitting(_words_of(validation.text(line, "The command", MAX_LINE)))
        return found[0] if found else None

    def shown(self, line: str) -> str:
        """A line for a log or a listing: without the arguments that may be secret."""
        typed = _words_of(line)
        secrets = self._secrets_of(*found) if (found := self._fitting(typed)) else typed[1:]
        return _without_last(len(secrets), typed) if secrets else line

    def recorded(self, line: str) -> str:
        """A line for a recording: without the arguments that may be secret and no replay reads."""
        typed = _words_of(line)
        command, words = self._fitting(typed) or (None, [])
        if command is None or command.load or command.name not in _RECORDED_ARGUMENTS:
            return line
        left_out = len(words[_RECORDED_ARGUMENTS[command.name] :])
        return f"/{_without_last(left_out, typed)}" if left_out else line

    def _secrets_of(self, command: Command, words: list[str]) -> list[str]:
        parameters = [each.name for each in command.signature.arguments]
        return secret_words(parameters, words, self.secret_settings())

    def _actor(self, caller: Player | None) -> Actor:
        actor = self.audit.actor
        if site := self._tasks.guard.budget.running:
            actor = Actor.of_plugin(site.load.name)
        via = actor.who if site else actor.via
        return actor if caller is None else Actor.of_player(caller.id, caller.name, via)

    def _record(
        self, actor: Actor, note: _AuditNote, error: object = None, result: str = "done"
    ) -> None:
        """A reply is never recorded, since it may hold an invite or a key."""
        refusal = None if error is None else without(note.secrets, str(error))
        with self.audit.acting(actor):
            self.audit.record(
                note.what, refusal=refusal, result=result, routine=note.routine, began=note.began
            )

    def _record_late(self, actor: Actor, note: _AuditNote, reply: Future[str]) -> None:
        note.began = self.audit.now()
        self._record(actor, note, reply.exception())

    def _start(
        self, line: str, caller: Player | None, told: list[str], note: _AuditNote
    ) -> str | Future[str]:
        typed = _words_of(validation.text(line, "The command", MAX_LINE))
        # What follows a mistyped "login" is a password all the same.
        note.what, note.secrets = _without_last(len(typed[1:]), typed), typed[2:]
        command, words = self._find(typed, caller)
        note.secrets = self._secrets_of(command, words)
        note.what = _without_last(len(note.secrets), typed)
        if not self._may(caller, command):
            raise CommandError(f"You lack the permission {command.permission}.")
        note.routine &= self.open_to_all(command.permission, command.everyone)
        if caller is None and command.signature.needs_player:
            raise CommandError(f"{command.name} is for players: type /{command.name} in chat.")
        ctx = command.load.scope.ctx if command.load and command.load.scope else None
        try:
            args, named = command.signature.bind(words, self._manager, caller, ctx)
        except MotorpoolError as error:
            hint = f" {QUOTING}" if any('"' in word for word in words) else ""
            raise CommandError(f"{error}{hint} Usage: {command.usage}") from None
        bound = partial(command.function, *args, **named)
        reply: Future[str] = Future()
        self._tasks.console_replies.append(told)
        try:
            # The server's own run with the world at rest, because `save` needs that.
            if command.load is None:
                value = bound()
                return value if isinstance(value, Future) else _with_told(told, value)
            with self._manager.pipeline.one_action(command.name) if caller else nullcontext():
                guard = self._tasks.guard
                site = guard.site(command.load, f"command {command.name}")
                with guard.acting_for(caller.id if caller else None):
                    if guard.bars(site):
                        raise CommandError(barred_because(site))
                    on_end = partial(self._conclude, command, site, told, reply)
                    self._tasks.begin(site, bound, (), on_end, told)
        finally:
            self._tasks.console_replies.pop()
        return reply.result() if reply.done() else reply

    def _conclude(
        self, command: Command, site: CallSite, told: list[str], reply: Future[str], end: Attempt
    ) -> None:
        """Turn the end of a plugin's command into its reply."""
        error = end.error
        if end is CANCELLED:
            why = "" if site.load.live else f", because {command.plugin} was unloaded"
            error = CommandError(f"{command.name} was cancelled{why}.")
        elif error is None:
            try:
                reply.set_result(_with_told(told, end.value))
                return
            except (CommandError, ValueError) as refused_or_too_many_digits:
                error = refused_or_too_many_digits
        if not isinstance(error, MotorpoolError):
            self._tasks.guard.blame(site, error)
            error = CommandError(f"{command.name} failed. The server's log says why.")
        reply.set_exception(CommandError(str(error)))

    def _reply_late(self, caller: Player | None, reply: Future[str]) -> None:
        text = str(reply.exception() or reply.result())
        if text and caller is None:
            log.info("%s", text)
        elif text and caller is not None and caller.online:
            self._manager.players.tell(caller, text)

    def _fitting(self, words: list[str]) -> tuple[Command, list[str]] | None:
        """The command that these words name, and its arguments."""
        if not words:
            return None
        plugin, folded = _name_in(words)
        fitting = [
            (command, words[length:])
            for length in range(len(folded), 0, -1)
            for command in self.by_name.get(" ".join(folded[:length]), ())
            if command.load is None or command.load.live
            if plugin in ("", command.plugin.casefold())
        ]
        # Or a stranger's plugin could stand in for "ban", or read what follows "login".
        fitting = [each for each in fitting if not each[0].is_sandboxed] or fitting
        owners = [each for each in fitting if each[0].is_owners]
        return next(iter(owners if owners and fitting[0][0].gives_way else fitting), None)

    def _find(self, words: list[str], caller: Player | None) -> tuple[Command, list[str]]:
        if found := self._fitting(words):
            return found
        if not words:
            raise CommandError("Type a command. help lists them.")
        known, (_, folded) = self._suggestions(caller), _name_in(words)
        family = [name for name in known if name.split()[0] == folded[0]]
        typed = " ".join(folded[:2] if family else folded[:1])[:80]
        otherwise = f"Try: {', '.join(family)}." if family else "help lists them."
        names = [] if family and len(folded) == 1 else known
        raise CommandError(f'There is no command "{typed}".{did_you_mean(typed, names, otherwise)}')

    def _may(self, caller: Player | None, command: Command) -> bool:
        return self._allows(caller, command.permission, command.everyone)

    def _usable(self, caller: Player | None) -> list[Command]:
        return [command for command in self if self._may(caller, command)]

    def _suggestions(self, caller: Player | None) -> list[str]:
        names = [name for found in self._usable(caller) for name in found.names]
        return [name for name in names if name != _NEVER_SUGGESTED]

    def _help(self, caller: Player | None, *command: str) -> str:
        """List the commands that you may use, or explain some."""
        wanted = " ".join(command).casefold().removeprefix("/")
        lines = [
            ("" if self.by_name[found.name][0] is found else f"{found.plugin}:")
            + " - ".join(filter(None, [found.usage, found.help]))
            + self._also(found)
            + (f" (permission {found.permission})" if wanted else "")
            for found in self._usable(caller)
            if any(f"{name} ".startswith(f"{wanted} ".lstrip()) for name in found.names)
        ]
        if not lines:
            hint = did_you_mean(wanted, self._suggestions(caller))
            raise CommandError(f'There is no command "{wanted[:80]}".{hint}')
        return "\n".join(lines)

    def _also(self, command: Command) -> str:
        aliases = [alias for alias in command.aliases if self.by_name[alias][0] is command]
        return f" (also {', '.join(aliases)})" if aliases else ""

    def _is_help(self, line: str) -> bool:
        found = self._fitting(_words_of(line))
        return found is not None and found[0] is self._help_command

    def _run_from_chat(self, player: Player, line: str) -> str | None:
        try:
            with self.audit.acting(Actor.of("chat")):
                reply, failure = self.run(line, player), None
        except CommandError as error:
            reply = failure = str(error)
        if failure:
            reply = failure.replace("help lists them.", "/help lists them.")
        elif reply and self._is_help(line):
            reply = "\n".join(f"/{usage}" for usage in reply.split("\n"))
        if reply:
            self._manager.players.tell(player, for_console(reply, "/"))
        return failure


def _words_of(line: str) -> list[str]:
    return split_words(line.strip().removeprefix("/"))


def _name_in(words: list[str]) -> tuple[str, list[str]]:
    """The plugin that a line picks, if any, and the words that may be its command's name."""
    plugin, _, first = words[0].casefold().rpartition(":")
    return plugin, [first, *(word.casefold() for word in words[1:_MAX_NAME_WORDS])]


def _without_last(count: int, words: list[str]) -> str:
    return " ".join(words[: len(words) - count] + [HIDDEN] * bool(count))


def _checked_name(name: str, what: str) -> str:
    name = validation.text(name, what).removeprefix("/").casefold()
    if not _NAME.fullmatch(name):
        raise validation.wrong(what, 'one to three words, like "garage store"', name)
    return name


def _rank(name: str, command: Command) -> tuple[bool, bool, bool, float, str]:
    priority = command.load.manifest.priority if command.load else math.inf
    return command.is_sandboxed, command.gives_way, command.name != name, -priority, command.plugin


def _with_told(told: list[str], value: Any) -> str:
    return "\n".join([*told, *filter(None, [_as_reply(value)])])


def _as_reply(value: Any) -> str:
    """The reply for what a command returned. A refused Outcome raises CommandError."""
    if isinstance(value, Outcome):
        if not value:
            raise CommandError(value.reason or "Refused.")
        return "Done."
    return str(value) if isinstance(value, str | int | float) else ""
