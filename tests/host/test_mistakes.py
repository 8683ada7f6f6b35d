"""What pluggy would register without a word, and then never run or run wrongly."""

import pytest

from support.plugins import drop_in, hit, run_plugin, sets_amount

MISTAKES = [
    ("@hookimpl\ndef before_damge(event): ...", 3, 'Did you mean "before_damage"?'),
    ("@hookimpl(specname='on_tik')\ndef f(): ...", 3, 'Did you mean "on_tick"?'),
    ("def before_damage(event): ...", 2, "Put @hookimpl above it"),
    ("def before_damge(event): ...", 2, 'Did you mean "before_damage", with @hookimpl'),
    ("@hookimpl\nasync def before_damage(event): ...", 3, "is async"),
    ("@hookimpl\ndef before_damage(event): yield", 3, "Did you mean @hookimpl(wrapper=True)?"),
    ("@hookimpl(wrapper=True)\ndef before_damage(event): ...", 3, "doesn't yield"),
    ("@hookimpl\ndef before_damage(evnet): ...", 3, 'Did you mean "event"?'),
    ("@hookimpl\ndef before_damage(event, cxt=None): ...", 3, 'Did you mean "ctx"?'),
    ("@hookimpl\ndef before_damage(**kwargs): ...", 3, "It takes any of: event, ctx."),
    ("class P:\n @hookimpl\n def on_tick(self): ...", 4, "Move it to module level"),
    ("def setup():\n @hookimpl\n def on_tick(): ...", 4, "Move it to module level"),
    ("@hookimpl\ndef on_tick(): ...\n@hookimpl\ndef on_tick(): ...", 5, "handler on line 3"),
    ("from functools import partial\n@partial\n@hookimpl\ndef on_tick(): ...", 5, "on top"),
    ("@hookspec\ndef on_tick(): ...", 3, 'motorpool declares the hook "on_tick" already'),
    ("import pluggy\n@pluggy.HookimplMarker('x')\ndef on_tick(): ...", 4, "has no @hookimpl"),
]


@pytest.mark.parametrize(("code", "line", "advice"), MISTAKES)
def test_a_silent_mistake_fails_the_load(server, code, line, advice):
    plugin = drop_in(server, "oops", code)
    assert plugin.state == "failed"
    assert plugin.error.startswith(f"plugins/oops/__init__.py:{line}: ")
    assert advice in plugin.error


def test_all_mistakes_are_reported_at_once(server):
    code = "def on_tick(): ...\n@hookimpl\ndef on_lod(): ..."
    plugin = drop_in(server, "oops", code, files={"rules.py": sets_amount(1)})
    places = [line.partition(": ")[0] for line in plugin.error.split("\n")]

    assert places == [
        f"plugins/oops/{at}" for at in ("__init__.py:2", "__init__.py:4", "rules.py:2")
    ]
    assert plugin.error.endswith("Import rules in __init__.py.")


def test_a_handler_imported_from_another_plugin_is_refused(server):
    run_plugin(server, "armour", sets_amount("event.amount // 2"))
    plugin = drop_in(server, "copy", "from armour import before_damage", 'requires = ["armour"]')

    assert plugin.error.startswith("plugins/copy/__init__.py:2: ")
    assert "would run twice" in plugin.error
    assert hit(server).event.amount == 50


@pytest.mark.parametrize(
    "code",
    [
        "from .rules import before_damage",
        "from . import rules",
        "from .rules import before_damage as halve",
        "from .rules import *\nalias = before_damage",
    ],
)
def test_a_handler_in_a_submodule_runs_once(server, code):
    rules = "import motorpool\n@motorpool." + sets_amount("event.amount // 2")[1:]
    run_plugin(server, "armour", code, files={"rules.py": rules})
    assert hit(server).event.amount == 50


def test_factories_decorators_and_helpers_are_no_mistakes(server):
    code = """
        import functools

        def minus(points):
            @hookimpl
            def handler(event): event.amount -= points
            return handler

        def twice(function):
            @functools.wraps(function)
            def call(*args): function(*args), function(*args)
            return call

        before_damage = minus(1)

        @twice
        @hookimpl(specname="before_damage")
        def more(event): event.amount -= 10

        def on_ticks(): ...
        on_ticks()
    """
    run_plugin(server, "clever", code)
    assert hit(server).event.amount == 79


@pytest.mark.parametrize(
    ("slip", "fix"),
    [
        ("import helpers", "import it with a dot: from . import helpers"),
        ("import os.paht", "Check its spelling"),
        ("from .helprs import x", "Check its spelling"),
        ("event.player.name", "event.player is None here"),
        ("event.vehicle.health = 5", "calls to ctx.vehicles"),
        ("ctx.store = {}", "Change what it holds"),
        ("ctx.config.factor", 'Write ["factor"] in place of .factor.'),
    ],
)
def test_a_common_slip_is_told_its_fix(server, slip, fix):
    code = f"@hookimpl\ndef before_damage(event, ctx): {slip}"
    run_plugin(server, "oops", code, "[config]\nfactor = 1", {"helpers.py": ""})
    (entry,) = hit(server).trace
    assert fix in entry.error
    assert "pip install" not in entry.error


def test_a_declared_hook_is_called_by_name(server):
    code = "@hookspec\ndef on_paid(amount): ...\n@hookimpl\ndef on_start(ctx): ctx.hook.on_paid(5)"
    assert "takes exactly these, by name: amount" in drop_in(server, "bank", code).error
