import pytest

from motorpool import MotorpoolError, Server
from support.plugins import drop_in, hit, listed, run_plugin, sets_amount, write_plugin

BANK = """
    @hookimpl
    def on_load(ctx): ctx.provide("rate", {})
"""
SHOP = """
    @hookimpl
    def on_load(ctx):
        global RATE
        RATE = ctx.use("rate")
    @hookimpl
    def before_damage(event): event.amount = RATE
"""
NEEDS_BANK = 'requires = ["bank>=1.0"]'
V1 = 'version = "1.0"'


@pytest.fixture
def town(server):
    write_plugin(server.folder, "a_shop", SHOP, f"{NEEDS_BANK}\npriority = 9")
    write_plugin(server.folder, "a_kiosk", "", 'requires = ["a_shop"]')
    run_plugin(server, "bank", BANK.format(1), V1)
    return server


def test_dependents_follow_a_reload_and_a_toggle(town):
    assert hit(town).event.amount == 1
    run_plugin(town, "bank", BANK.format(2), V1)
    assert hit(town).event.amount == 2

    town.plugins.disable("bank")
    assert listed(town, "disabled") == ["a_kiosk", "a_shop", "bank"]
    assert "requires bank, which is disabled" in town.plugins["a_shop"].error
    town.plugins.enable("bank")
    assert listed(town) == ["a_kiosk", "a_shop", "bank"]


def test_a_failed_reload_of_a_dependency_disturbs_nobody(town):
    ctx = town.plugins.context("a_shop")
    drop_in(town, "bank", "1 / 0", V1)
    assert town.plugins.context("a_shop") is ctx


def test_a_dependent_with_a_broken_edit_survives_its_dependencys_reload(town):
    shop = drop_in(town, "a_shop", "def (", NEEDS_BANK)
    run_plugin(town, "bank", BANK.format(2), V1)
    assert (hit(town).event.amount, "SyntaxError" in shop.error) == (2, True)


def test_dependents_go_down_with_a_quarantine_and_come_back(town):
    run_plugin(town, "bank", BANK.format(1) + "    @hookimpl\n    def on_tick(): 1 / 0", V1)
    town.tick(20)
    assert listed(town) == []
    assert "bank, which is quarantined" in town.plugins["a_shop"].error

    run_plugin(town, "bank", BANK.format(3), V1)
    assert (len(listed(town)), hit(town).event.amount) == (3, 3)


def test_a_wrong_version_and_a_missing_plugin_are_named(town):
    run_plugin(town, "bank", BANK.format(1), 'version = "0.9"')
    assert "requires bank>=1.0, but 0.9 is running" in town.plugins["a_shop"].error

    typo = drop_in(town, "typo", "", 'api = 1\nrequires = ["bnak"]')
    assert typo.error.startswith("plugins/typo/plugin.toml:2: ")
    assert 'Did you mean "bank"?' in typo.error
    run_plugin(town, "bnak", "")
    assert typo.state == "running"


def test_a_cycle_is_named_and_can_be_broken(server):
    for name, other in ("ab", "bc", "ca"):
        write_plugin(server.folder, name, "", f'requires = ["{other}"]')
    assert "me -> me" in drop_in(server, "me", "", 'requires = ["me"]').error
    assert "a -> b -> c -> a" in server.plugins["a"].error

    run_plugin(server, "c", "")
    assert listed(server) == ["a", "b", "c"]


def test_dependencies_start_first_and_stop_last(tmp_path, caplog):
    code = """
        @hookimpl
        def on_start(ctx): ctx.log.warning("up %s", ctx.name)
        @hookimpl
        def on_unload(ctx): ctx.log.warning("down %s", ctx.name)
    """
    for name, manifest in {"m": "", "z": 'requires = ["m"]', "a": 'requires = ["z"]'}.items():
        write_plugin(tmp_path, name, code, manifest)
    Server(tmp_path).close()

    said = [record.message for record in caplog.records if record.levelname == "WARNING"]
    assert said == ["up m", "up z", "up a", "down a", "down z", "down m"]


def test_importing_a_plugin_takes_requires(server):
    run_plugin(server, "bank", "RATE = 4", V1)
    code = "import bank\n" + sets_amount("bank.RATE")
    assert 'add requires = ["bank"]' in drop_in(server, "shop", code).error

    run_plugin(server, "shop", code, NEEDS_BANK)
    run_plugin(server, "bank", "RATE = 5", V1)
    assert hit(server).event.amount == 5


def test_a_service_has_one_provider_and_ends_with_it(server):
    own = BANK.format(1) + "    @hookimpl(specname='on_load')\n    def f(ctx): ctx.use('rate')"
    old = run_plugin(server, "bank", own)
    assert 'bank provides "rate" already' in drop_in(server, "rival", BANK.format(2)).error
    ctx = run_plugin(server, "user", "")
    with pytest.raises(MotorpoolError, match='Did you mean "rate"'):
        ctx.use("rtae")

    server.plugins.disable("bank")
    assert ctx.use("rate", None) is None
    with pytest.raises(MotorpoolError, match="has been unloaded"):
        old.after(1, print)


DECLARES = """
    @hookspec
    def fees(price): ...
    @hookspec(firstresult=True)
    def discount(price): ...
"""


def test_a_plugin_declares_hooks_for_others(server):
    answers = (
        "@hookimpl{0}\ndef fees(price, ctx): return {1}\n@hookimpl{0}\ndef discount(): return {1}"
    )
    run_plugin(server, "a_early", answers.format("(optionalhook=True)", 1))
    run_plugin(server, "bank", DECLARES, V1)
    run_plugin(server, "broken", answers.format("", "1 / 0"), f"{NEEDS_BANK}\npriority = 1")
    run_plugin(server, "late", answers.format("", 2), NEEDS_BANK)
    server.plugins.reload("bank")
    hook = server.plugins.context("bank").hook

    assert (hook.fees(price=5), hook.discount(price=5)) == ([1, 2], 1)
    assert "ZeroDivisionError" in server.plugins["broken"].error

    doubles = "@hookimpl(wrapper=True)\ndef discount(price): return (yield) * price"
    run_plugin(server, "around", doubles, NEEDS_BANK)
    assert hook.discount(price=5) == 5
    with pytest.raises(MotorpoolError, match="by name: price"):
        hook.fees(cost=5)
    with pytest.raises(MotorpoolError, match='Did you mean "fees"'):
        hook.fee(price=5)


def test_declared_hooks_are_checked_like_the_servers_own(server):
    run_plugin(server, "bank", DECLARES, V1)
    typo = drop_in(server, "typo", "@hookimpl\ndef fees(prize): ...", NEEDS_BANK)
    assert 'Did you mean "price"?' in typo.error
    assert 'bank declares the hook "fees" already' in drop_in(server, "rival", DECLARES).error
