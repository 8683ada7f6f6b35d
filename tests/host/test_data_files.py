"""A plugin's data files are part of it, unless it writes them itself."""

import pytest
from msgspec.msgpack import encode

from motorpool.host.loading.sources import MAX_PLUGIN_BYTES, MAX_PLUGIN_FILES
from support.plugins import drop_in, run_plugin, write, write_plugin
from support.process import RunningServer, wait_until
from support.recording import Studio

SHOP = """
import logging, os, pathlib, shutil, sqlite3, subprocess, sys, time
HERE = pathlib.Path(__file__).parent
PRICE = (HERE / "price.json").read_text()

def note(name):
    (HERE / name).write_text(f"now = {time.time_ns()}")

@hookimpl
def on_load(ctx):
    ctx.state["loads"] = ctx.state.get("loads", 0) + 1
    ctx.command("price", lambda: f"{PRICE} {ctx.state['loads']}")
"""
PRICE = {"price.json": "10"}
START = "@hookimpl\ndef on_start(ctx): "
WRITERS = {
    "at import": "note('seen.json')",
    "a TOML file": "note('state.toml')",
    "a module": "note('generated.py')",
    "in a timer": START + "ctx.every(0.02, lambda: note('stats.csv'))",
    "a bare method": START + "ctx.every(0.02, (HERE / 'alive').touch)",
    "in a job": START + "ctx.every(0.02, lambda: ctx.background((HERE / 'job').touch))",
    "by a rename": START + "ctx.every(0.02, lambda: [note('a'), os.replace(HERE/'a', HERE/'b')])",
    "in a folder that it clears": """
def cycle():
    if (HERE / 'cache').exists():
        return shutil.rmtree(HERE / 'cache')
    (HERE / 'cache').mkdir()
    note('cache/tile.txt')
"""
    + START
    + "ctx.every(0.02, cycle)",
    "a file that stays open": "out = open(HERE / 'events.txt', 'w', buffering=1)\n"
    + START
    + "ctx.every(0.02, lambda: print(ctx.now, file=out))",
    "a database": "db = sqlite3.connect(HERE / 'shop.db', isolation_level=None)\n"
    "db.executescript('pragma synchronous = off; create table if not exists t (n)')\n"
    + START
    + "ctx.every(0.02, lambda: db.execute('insert into t values (1)'))",
    "by a program": "subprocess.run([sys.executable, '-Sc', 'open(\"out\", \"w\")'], cwd=HERE)",
}


def test_a_saved_added_or_deleted_data_file_is_loaded(server):
    run_plugin(server, "shop", SHOP, files=PRICE)
    home = server.folder / "plugins" / "shop"
    edits = [
        lambda: write(home / "price.json", "20"),
        lambda: write(home / "maps" / "town.bin", "x"),
        lambda: write(home / "maps" / "town.bin", "xy"),
        lambda: (home / "maps" / "town.bin").unlink(),
    ]
    for loads, edit in enumerate(edits, 2):
        edit()
        server.plugins.scan()
        assert server.execute("price") == f"20 {loads}"

    for litter in ("price.json~", "price.json.tmp", "debug.log", "price - Copy.json", "tests/a"):
        write(home / litter, "30")
    server.plugins.scan()
    assert server.execute("price") == "20 5"


@pytest.mark.parametrize("writer", WRITERS.values(), ids=list(WRITERS))
def test_what_a_plugin_writes_does_not_reload_it(server, writer):
    run_plugin(server, "shop", SHOP + writer, files=PRICE)
    for price, loads in (("10", 1), ("20", 2)):
        write(server.folder / "plugins" / "shop" / "price.json", price)
        for _ in range(4):
            server.plugins.scan()
            server.tick(3)
            server.finish_background()
        assert server.execute("price") == f"{price} {loads}"


def test_a_file_that_a_plugins_program_keeps_changing_stops_reloading_it(server, caplog):
    run_plugin(server, "shop", SHOP + WRITERS["by a program"], files=PRICE | {"out": "old"})
    for _ in range(8):
        server.plugins.scan()
    assert server.execute("price") == "10 5"
    assert caplog.text.count("plugins/shop/out keeps changing") == 1


def test_the_owner_may_edit_a_file_that_the_plugin_wrote(server):
    first = "if not os.path.exists(p := __file__[:-11] + 'price.json'): open(p, 'w').write('5')\n"
    run_plugin(server, "shop", SHOP.replace("PRICE =", first + "PRICE ="))
    write(server.folder / "plugins" / "shop" / "price.json", "6")
    server.plugins.scan()
    assert server.execute("price") == "6 2"


def test_only_the_owners_edit_lifts_a_quarantine(server):
    code = SHOP + "@hookimpl\ndef on_tick(): note('crash.txt'); 1 / int(PRICE)"
    plugin = drop_in(server, "shop", code, files={"price.json": "0"})
    server.tick(25)
    server.plugins.scan()
    assert plugin.state == "quarantined"
    write(server.folder / "plugins" / "shop" / "price.json", "1")
    server.plugins.scan()
    assert plugin.state == "running"


def test_large_data_is_not_read_and_stops_no_load(server):
    many = {f"tiles/{n}.png": "" for n in range(MAX_PLUGIN_FILES + 1)}
    home = write_plugin(server.folder, "shop", SHOP, files=PRICE | many)
    with (home / "world.json").open("wb") as file:
        file.truncate(MAX_PLUGIN_BYTES * 2)
    server.plugins.scan()
    assert server.execute("price") == "10 1"
    assert len(encode(server._engine.sources["shop"])) < 100_000


def test_a_replay_reads_each_version_of_a_data_file(tmp_path, replay):
    code = SHOP + "@hookimpl\ndef on_tick(ctx): ctx.store['price'] = PRICE"
    home = write_plugin(tmp_path, "shop", code, files=PRICE | {"token.txt": "hush"})
    with Studio(tmp_path) as studio:
        studio.tick(2)
        write(home / "price.json", "20")
        studio.perform("scan")
        studio.tick(2)
        assert studio.execute("price") == "20 2"
        assert studio.engine.sources["shop"].data["token.txt"] != b"hush"
    assert replay(studio.file).differences == []


@pytest.mark.slow
def test_a_running_server_follows_a_data_file_beside_the_plugins_own_writes(tmp_path):
    busy = """
out = open(HERE / 'events.txt', 'w', buffering=1)
db = sqlite3.connect(HERE / 'shop.db', isolation_level=None)
db.executescript('pragma synchronous = off; create table if not exists t (n)')
@hookimpl
def on_tick(event):
    note('state.toml'), note('stats.json'), print(event.tick, file=out)
    db.execute('insert into t values (1)')
"""
    home = write_plugin(tmp_path, "shop", SHOP + busy, files=PRICE)
    with RunningServer(tmp_path) as live:
        for loads, price in enumerate(("20", "30"), 2):
            write(home / "price.json", price)
            wait_until(lambda price=price: live.execute("price").startswith(price))
            wait_until(lambda: (home / "events.txt").read_text().count("\n") > 40)
            assert live.execute("price") == f"{price} {loads}"
