"""`ctx.shared`, on a lone server and in a community."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from motorpool import MotorpoolError
from support.commands import CommandLine
from support.community import with_guests
from support.plugins import run_plugin, write_plugin
from support.process import wait_until
from support.recording import CONFINABLE

COUNTER = """
async def count(ctx, times: int):
    for _ in range(times):
        await ctx.shared.update("count", lambda n: n + 1, 0)
async def count_at_once(ctx, times: int):
    for update in [ctx.shared.update("count", lambda n: n + 1, 0) for _ in range(times)]:
        await update
async def show(ctx):
    return str(await ctx.shared.get("count", "none"))
@hookimpl
def on_load(ctx):
    ctx.command("count", count), ctx.command("rush", count_at_once), ctx.command("show", show)
"""


def test_values_are_copies_are_the_plugins_own_and_last(either):
    town = either.open("town")
    ctx, other = run_plugin(town, "board", ""), run_plugin(town, "other", "")
    key = "Zoë \0 \\0 '; --"
    assert either.result(ctx, ctx.shared.get(key, 7)) == 7
    new = either.result(ctx, ctx.shared.update(key, lambda laps: [*laps, 61.5], [59]))
    assert new == [59, 61.5]
    new.clear()
    assert either.result(other, other.shared.get(key)) is None
    town.close()

    ctx = either.open("town").plugins.context("board")
    assert either.result(ctx, ctx.shared.get(key)) == [59, 61.5]


def test_updates_keep_their_order_and_need_no_await(either):
    town = either.open("town")
    ctx = run_plugin(town, "board", "")
    for number in range(120):
        ctx.shared.update("order", lambda numbers, new=number: [*numbers, new], [])
    assert either.result(ctx, ctx.shared.get("order")) == list(range(120))
    ctx.shared.update("order", len)
    town.finish_background()
    assert either.result(ctx, ctx.shared.get("order")) == 120


@pytest.mark.parametrize(
    ("function", "problem"),
    [
        (lambda old: old.append(1), "returned None, which would erase"),
        (lambda old: {1, 2}, "can't hold a value of type set"),
        (lambda old: "x" * 5_000_000, "over 4 MiB"),
    ],
)
def test_a_bad_update_changes_nothing_and_spares_the_next(either, function, problem):
    ctx = run_plugin(either.open("town"), "board", "")
    ctx.shared.update("laps", lambda _: [1])
    with pytest.raises(MotorpoolError, match=problem):
        either.result(ctx, ctx.shared.update("laps", function))
    assert either.result(ctx, ctx.shared.update("laps", lambda old: [*old, 2])) == [1, 2]


def test_an_error_that_nobody_awaits_is_the_plugins(either):
    town = either.open("town")
    run_plugin(
        town, "board", "@hookimpl\ndef on_start(ctx): ctx.shared.update('n', lambda n: n + 1)"
    )
    town.finish_background()
    assert "plugins/board/__init__.py:3" in town.plugins["board"].error


def test_a_write_whose_answer_is_lost_counts_once(community):
    ctx = run_plugin(community.open("town"), "board", "")
    (proxy := community.proxies["town"]).lose_answer_to = b"write_shared"
    assert community.result(ctx, ctx.shared.update("n", lambda n: n + 1, 0)) == 1
    assert proxy.lose_answer_to is None
    assert community.database.query("SELECT value FROM shared WHERE key = 'n'") == [("1",)]


@CONFINABLE
def test_it_works_in_the_sandbox(either, tmp_path):
    town = either.open("town")
    town.plugins.load(write_plugin(tmp_path, "counter", COUNTER), sandbox=True)
    bob = town.players.join("bob")
    town.permissions.grant(bob, "counter.*")
    for line in ("count 3", "rush 60"):
        town.execute(line)
        town.finish_background()
    town.execute("show", bob)
    assert either.until(lambda: bob.messages) == ["63"]
    assert town.plugins["counter"].error is None


def test_four_servers_that_each_add_one_a_thousand_times_leave_4000(community):
    for name in "abcd":
        write_plugin(community.folder(name), "counter", COUNTER)
    with ThreadPoolExecutor(4) as pool:
        servers = list(pool.map(community.run, "abcd"))
        list(pool.map(lambda server: server.execute("count 1000"), servers))
        assert [server.execute("show") for server in servers] == ["4000"] * 4
        list(pool.map(lambda server: server.execute("rush 1000"), servers))
    wait_until(lambda: servers[0].execute("show") == "8000")


LAST_WORDS = """
def add(ctx): ctx.shared.update("count", lambda n: n + 1, 0)
async def show(ctx): return str(await ctx.shared.get("count"))
@hookimpl
def on_load(ctx): ctx.command("add", add), ctx.command("show", show)
@hookimpl
def on_leave(ctx): add(ctx)
"""


def test_updates_from_just_before_a_stop_are_made(either):
    write_plugin(folder := either.folder("town"), "counter", LAST_WORDS)
    (cli := CommandLine(folder))("exec", "add")
    town = either.run("town")

    async def scenario(ada):
        assert (await ada.join(town.address))["ok"]
        assert await asyncio.to_thread(town.stop) == 0

    with_guests(scenario, "ada")
    assert cli("exec", "show").stdout.strip() == "2"


def test_an_update_that_an_unload_cuts_short_is_logged(either, caplog):
    town = either.open("town")
    run_plugin(town, "board", "@hookimpl\ndef on_unload(ctx): ctx.shared.update('n', abs, 1)")
    town.plugins.disable("board")
    assert "board: 1 of its updates of ctx.shared['n'] were cut short" in caplog.text
