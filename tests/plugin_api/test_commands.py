import re

import pytest

from motorpool import CommandError
from support.plugins import drop_in, run_plugin

TOOLS = """
    from typing import Literal

    @hookimpl
    def on_load(ctx):
        ctx.command("echo", echo, everyone=True)
        ctx.command("tools heal", heal)
        ctx.command("whoami", whoami, permission="identity")
        ctx.command("crash", lambda: 1 / 0, everyone=True)

        @ctx.command("gift", everyone=True)
        def gift(to: Player, kind: Kind, mode: Literal["new", "used"] = "new", wrap: bool = False):
            return f"{to.name} {kind.name} {mode} {wrap}"

    def echo(ctx, caller: Player | None, count: int, scale: float = 1.0, *words: str):
        '''Say it back.'''
        ctx.tell(caller, "Listen:")
        return f"{count * scale} {list(words)}"

    def heal(ctx, vehicle: "Vehicle"):
        return ctx.vehicles.repair(vehicle, 10)

    def whoami(caller: Player):
        return caller.name
"""


@pytest.fixture
def ada(server):
    run_plugin(server, "tools", TOOLS)
    return server.players.join("Ada", position=(0, 0, -5))


def test_arguments_arrive_with_their_types(server, ada):
    assert server.execute('ECHO 2 1.5 ada\'s "red car" ""') == (
        """Listen:\n3.0 ["ada's", 'red car', '']"""
    )
    assert server.execute("/gift me SEDAN Used on", ada) == "Ada sedan used True"
    server.players.leave(ada)
    assert server.execute("gift ada kart") == "Ada kart new False"


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("echo", "<count> is missing. Usage: echo <count> [scale] [words...]"),
        ("echo two", 'count must be a whole number, not "two"'),
        ("echo 1 nan", "scale must be a number"),
        ("gift adda kart", 'Did you mean "Ada"?'),
        ("gift ada sedna", 'Did you mean "sedan"?'),
        ("gift ada kart old", "mode must be one of new, used"),
        ("gift ada kart new on top", '"top" is one word too many'),
        ("tools heal 99", 'no vehicle "99"'),
        ("tools", "Try: tools heal."),
        ("ecoh 1", 'Did you mean "echo"?'),
        ("whoami", "is for players"),
        ("", "Type a command"),
        pytest.param("echo 1 1 " + "x" * 5000, "The limit is 4096", id="long"),
    ],
)
def test_a_wrong_line_says_what_to_type_and_is_no_fault_of_the_plugin(server, ada, line, problem):
    with pytest.raises(CommandError, match=re.escape(problem)):
        server.execute(line)
    assert server.plugins["tools"].error is None


def test_chat_runs_commands_under_permissions(server, ada):
    car = server.vehicles.spawn("sedan", health=990)
    assert not server.players.chat(ada, "/tools heal this")
    server.permissions.grant(ada, "tools.heal")
    assert server.players.chat(ada, "/tools heal this")
    assert not server.players.chat(ada, f"/tools heal #{car.id}")

    assert ada.messages[:2] == ["You lack the permission tools.heal.", "Done."]
    assert car.health == 1000
    server.permissions.deny(ada, "tools.*")
    assert not server.players.chat(ada, "/echo 1")


def test_help_lists_only_what_the_caller_may_use(server, ada):
    listing = server.execute("help", ada).split("\n")
    assert "echo <count> [scale] [words...] - Say it back." in listing
    assert "gift <to> <kind> [new|used] [wrap]" in listing
    assert not [line for line in listing if line.startswith(("whoami", "plugins"))]
    assert server.execute("help whoami") == "whoami (permission identity)"


def test_in_chat_help_writes_commands_as_they_are_typed_there(server, ada):
    server.players.chat(ada, "/help")
    assert ada.messages[-1] == "/" + server.execute("help", ada).replace("\n", "\n/")
    server.players.chat(ada, "/zzzzzz")
    assert ada.messages[-1].endswith(" /help lists them.")


def test_a_crash_is_logged_and_its_details_are_kept_from_players(server, ada):
    assert server.players.chat(ada, "/crash").reason == "crash failed. The server's log says why."
    assert "ZeroDivisionError" in server.plugins["tools"].error


def test_of_two_commands_with_one_name_both_can_be_reached(server):
    code = "@hookimpl\ndef on_load(ctx): ctx.command('who', lambda ctx: ctx.name)"
    run_plugin(server, "a", code)
    run_plugin(server, "b", code, "priority = 1")
    assert (server.execute("who"), server.execute("a:who")) == ("b", "a")

    server.plugins.disable("b")
    assert server.execute("who") == "a"


@pytest.mark.parametrize(
    ("call", "problem"),
    [
        ("ctx.command('a', f); ctx.command('A', f)", 'a command "a" already'),
        ("ctx.command('a!', f)", "one to three words"),
        ("ctx.command('a', f())", "without its brackets"),
        ("ctx.command('a', waits())", "without its brackets"),
        ("ctx.command('a', f, aliases=['b', 'A'])", 'a command "a" already'),
        ("ctx.command('a', f, aliases='b'); ctx.command('b', f)", 'a command "b" already'),
        ("ctx.command('a', f, aliases=['b!'])", "An alias must be one to three words"),
        ("ctx.command('a', f, aliases=3)", "aliases must be a list"),
        ("ctx.command('a', takes_a_list)", "Use one of: str, int"),
        ("ctx.command('a', f, permission='two words')", "is no permission"),
        ("ctx.command('a', f, permission=['a'])", "is no permission"),
        ("ctx.command('a', f, help=f)", "help must be"),
        ("ctx.command('a', f, everyone='no')", "everyone must be"),
    ],
)
def test_a_wrong_registration_fails_the_load(server, call, problem):
    functions = "def f(): ...\nasync def waits(): ...\ndef takes_a_list(a: list): ...\n"
    plugin = drop_in(server, "oops", f"{functions}@hookimpl\ndef on_load(ctx): {call}")
    assert plugin.error.startswith("plugins/oops/__init__.py:6: ")
    assert problem in plugin.error


def test_the_console_manages_plugins_players_and_permissions(server, ada):
    assert server.execute("plugins disable tools") == "tools 0 is disabled."
    assert "tools 0 is disabled." in server.execute("plugins")
    assert server.execute("plugins enable tools") == "tools 0 is running."
    assert server.execute("plugins reload tools") == "tools 0 is running."
    drop_in(server, "tools", "def (")
    with pytest.raises(CommandError, match=r"SyntaxError.*\ntools 0 is still running"):
        server.execute("plugins reload tools")
    with pytest.raises(CommandError, match='Did you mean "tools"'):
        server.execute("plugins reload toosl")

    for line in ("permissions grant ada *", "kick ada", "plugins disable tools", "say hi"):
        with pytest.raises(CommandError, match="lack the permission"):
            server.execute(line, ada)
    server.execute("permissions add ada admin")
    server.execute("say {hello} there", ada)
    assert (ada.messages[-1], server.execute("players")) == ("{hello} there", "Ada")
    server.execute("kick me", ada)
    assert not ada.online
