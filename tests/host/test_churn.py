"""Any run of edits, breakages and toggles leaves the host in order."""

import gc
import logging
import shutil
import sys
from random import Random

import pytest

from motorpool.host.loading.importer import PACKAGE_PREFIX
from motorpool.host.loading.sources import PluginSource
from support.plugins import drop_in, hit, listed, write_plugin

NAMES = "abcde"
CODE = """
    REQUIRED = {required!r}

    @hookimpl
    def on_load(ctx):
        global USED
        USED = {{name: ctx.use(name) for name in REQUIRED}}
        ctx.provide(ctx.name, ctx)
        ctx.every(1, int)
        ctx.command(ctx.name, lambda: None)
        assert {flaw!r} != "on_load"

    @hookimpl
    def on_unload(): assert {flaw!r} != "on_unload"

    @hookimpl
    def on_tick(): assert {flaw!r} != "on_tick"

    @hookimpl
    def before_damage(event, ctx):
        assert all(ctx.use(name) is used for name, used in USED.items())
        event.amount += 1
"""


def save(server, name, required, flaw=None):
    code = CODE.format(required=required, flaw=flaw) + ("    def (" if flaw == "syntax" else "")
    write_plugin(server.folder, name, code, f"requires = {required}")


def plugin_modules():
    return sum(name.startswith(PACKAGE_PREFIX) for name in list(sys.modules))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_whoever_runs_has_the_current_version_of_all_it_requires(server, caplog, seed):
    caplog.set_level(logging.CRITICAL, "motorpool")
    random, timers = Random(seed), server._engine.services.timers
    before = plugin_modules(), len(timers)
    for _ in range(40):
        for name in random.sample(NAMES, random.randint(1, 3)):
            deed = random.choice(["edit"] * 5 + ["remove", "disable", "enable", "reload"])
            if deed == "edit":
                flaw = random.choice([None] * 6 + ["syntax", "on_load", "on_unload", "on_tick"])
                others = [n for n in NAMES if random.random() < (0.4 if n < name else 0.04)]
                save(server, name, others, flaw)
            elif deed == "remove":
                shutil.rmtree(server.folder / "plugins" / name, ignore_errors=True)
            elif (server.folder / "plugins" / name).exists():
                getattr(server.plugins, deed)(name)
        server.plugins.scan()
        server.tick(20)

        running = listed(server)
        assert [(e.plugin, e.error) for e in hit(server).trace] == [(n, None) for n in running]
        assert (plugin_modules(), len(timers)) == tuple(count + len(running) for count in before)
        assert [n for n in NAMES if n in server.execute("help").split("\n")] == running

    for index, name in enumerate(NAMES):
        save(server, name, list(NAMES[:index]))
    for name in reversed(NAMES):
        server.plugins.enable(name)
    assert listed(server) == list(NAMES)


def test_the_files_of_removed_plugins_are_not_kept(server):
    def count_sources():
        gc.collect()
        return sum(type(it) is PluginSource and "passing" in it.name for it in gc.get_objects())

    for number in range(20):
        drop_in(server, f"passing{number}", "")
        server._history.secret_filter.text("")
        shutil.rmtree(server.folder / "plugins" / f"passing{number}")
    assert 1 <= count_sources() <= 4
