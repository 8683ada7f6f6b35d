"""The guard stops the plugin at fault, and no other."""

import gc
import logging
import os
import signal
import threading
import time

import pytest

from motorpool import CommandError, Server
from support.plugins import drop_in, hit, listed, run_plugin, write, write_plugin
from support.process import RunningServer, wait_until
from support.recording import Studio

needs_a_timer = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs setitimer")

LOOP = "while True: pass"
STRICT = "[plugins]\ncall_budget_ms = 100\ntime_share_percent = 10\n"
BURN = """
import time
def burn(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end: pass
"""


@pytest.fixture
def strict(tmp_path):
    """A short budget and a small share, so that each hang costs the suite little."""
    write(tmp_path / "motorpool.toml", STRICT)
    with Server(tmp_path) as server:
        yield server


@pytest.mark.slow
def test_a_full_garbage_collection_is_not_charged_to_the_plugin_that_set_it_off(strict):
    records = [{"cars": [[n], [n]]} for n in range(250_000)]
    began = time.thread_time()
    gc.collect()
    rounds = int(0.25 / (time.thread_time() - began)) + 1
    code = f"import gc\n@hookimpl\ndef on_tick():\n for _ in range({rounds}): gc.collect()"
    run_plugin(strict, "unlucky", code)
    strict.tick()
    assert (strict.plugins["unlucky"].error, len(records)) == (None, 250_000)


@pytest.mark.parametrize(
    ("work", "naps"), [("sum(range(15_000_000))", 2), ("for _ in range(10_000): pass", 30)]
)
def test_another_plugins_job_that_holds_the_gil_is_not_charged(strict, work, naps):
    hog = run_plugin(strict, "hog", f"def work(done):\n while not done.is_set():\n  {work}")
    code = f"import time\n@hookimpl\ndef on_tick():\n for _ in range({naps}): time.sleep(0)"
    run_plugin(strict, "unlucky", code)
    done = threading.Event()
    hog.background(
        strict._engine.host.plugins["hog"].load.package.modules()["__init__.py"].work, done
    )
    try:
        strict.tick(2)
    finally:
        done.set()
    strict.finish_background()
    assert strict.plugins["unlucky"].error is None


@needs_a_timer
def test_a_sleeper_is_still_stopped_beside_a_busy_thread(strict):
    done = threading.Event()
    run_plugin(strict, "busy", "").background(lambda: all(not d for d in iter(done.is_set, True)))
    run_plugin(strict, "bad", "import time\n@hookimpl\ndef on_tick(): time.sleep(600)")
    try:
        strict.tick()
    finally:
        done.set()
    assert listed(strict, "quarantined") == ["bad"]


@needs_a_timer
def test_a_wait_that_no_signal_ends_counts_once_it_returns(strict):
    code = """
        import signal, time
        @hookimpl
        def on_tick():
            signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
            time.sleep(1)
            signal.pthread_sigmask(signal.SIG_SETMASK, [])
    """
    run_plugin(strict, "bad", code)
    try:
        strict.tick()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, [])
    assert listed(strict, "quarantined") == ["bad"]


@needs_a_timer
@pytest.mark.parametrize(("pauses", "seconds"), [(3, 0.3), (12, 0.04)])
@pytest.mark.slow
def test_a_process_that_is_paused_again_and_again_blames_nobody(tmp_path, pauses, seconds):
    code = f"""
import os, signal
{BURN}
@hookimpl
def on_load(ctx): ctx.command("pause", pause)
def pause():
    for _ in range({pauses}):
        burn(0.002)
        os.kill(os.getpid(), signal.SIGSTOP)
    return "Back."
"""
    write_plugin(tmp_path, "unlucky", code)
    with RunningServer(tmp_path) as server:

        def resume():
            for _ in range(pauses):
                os.waitid(os.P_PID, server.process.pid, os.WSTOPPED)
                time.sleep(seconds)
                server.process.send_signal(signal.SIGCONT)

        threading.Thread(target=resume, daemon=True).start()
        assert server.execute("pause") == "Back."


BANK = f"""
{BURN}
class Bank:
    def hang(self):
        {LOOP}
    def slow(self): burn(0.06)
    def quick(self): burn(0.001)
    def each(self, function): function()
    def fail(self): 1 / 0
@hookimpl
def on_load(ctx): ctx.provide("bank", Bank())
"""


def calls_the_bank(body):
    return f"@hookimpl\ndef on_tick(ctx):\n bank = ctx.use('bank', None)\n if bank:\n  {body}"


@pytest.mark.parametrize(
    ("body", "guilty"),
    [
        ("bank.hang()", "bank"),
        ("for _ in range(99): bank.slow()", "bank"),
        ("while True: bank.quick()", "shop"),
        ("bank.each(lambda: [0 for _ in iter(int, 1) if False])", "shop"),
    ],
)
def test_of_a_service_and_its_caller_the_one_that_hangs_is_stopped(tmp_path, body, guilty):
    write(
        tmp_path / "motorpool.toml", STRICT.replace("10\n", "20\n" if "quick" in body else "10\n")
    )
    with Server(tmp_path) as server:
        run_plugin(server, "bank", BANK)
        run_plugin(server, "shop", calls_the_bank(body))
        server.tick()
        assert listed(server, "quarantined") == [guilty]
        assert [info.name for info in server.plugins if info.error] == [guilty]


def test_an_error_inside_a_service_is_logged_and_quarantines_neither(server):
    run_plugin(server, "bank", BANK)
    run_plugin(server, "shop", calls_the_bank("bank.fail()"))
    server.tick(30)
    assert listed(server) == ["bank", "shop"]
    assert "plugins/bank/__init__.py" in server.plugins["shop"].error


def test_many_calls_to_another_plugins_slow_handler_are_that_plugins_fault(strict):
    run_plugin(strict, "slow", f"{BURN}\n@hookimpl\ndef after_spawn(): burn(0.06)")
    code = "@hookimpl\ndef on_tick(ctx):\n for _ in range(16): ctx.vehicles.spawn('kart')"
    run_plugin(strict, "spawner", code)
    strict.tick()
    assert (listed(strict), len(strict.vehicles)) == (["spawner"], 16)


def test_a_wrapper_that_does_not_fit_a_hook_is_blamed_and_not_the_hooks_caller(server):
    wrapper = "@hookimpl(wrapper=True, optionalhook=True)\ndef on_pay(amuont): return (yield)"
    drop_in(server, "audit", wrapper)
    code = """
        @hookspec
        def on_pay(amount): ...
        @hookimpl
        def on_tick(ctx): ctx.hook.on_pay(amount=1)
    """
    run_plugin(server, "bank", code)
    server.tick(25)
    assert (listed(server), server.plugins["bank"].error) == (["bank"], None)
    assert "amuont" in server.plugins["audit"].error


BY_A_PLAYER = {
    "hook": "@hookimpl\ndef before_chat(event): act(event.text)",
    "report": "@hookimpl\ndef after_chat(event): act(event.text)",
    "timer": "@hookimpl\ndef after_chat(event, ctx): ctx.after(0, act, event.text)",
    "then": "@hookimpl\ndef after_chat(event, ctx): ctx.background(str, event.text, then=act)",
    "nested": (
        "@hookimpl\ndef after_chat(event, ctx):\n"
        " if event.text == '!': ctx.vehicles.spawn('kart')\n"
        "@hookimpl\ndef after_spawn(event):\n if event.vehicle.kind.name == 'kart': act('!')"
    ),
}


@pytest.mark.parametrize("place", BY_A_PLAYER)
@pytest.mark.parametrize("deed", ["text[1:].split()[0]", LOOP])
def test_no_input_of_a_player_gets_a_plugin_quarantined(strict, place, deed):
    code = f"def act(text):\n if text == '!':\n  {deed}\n{BY_A_PLAYER[place]}"
    plugin = drop_in(strict, "shield", code, 'guards = ["damage", "chat"]')
    ada, bob = strict.players.join("ada"), strict.players.join("bob")
    for _ in range(210):
        strict.players.chat(ada, "!")
        strict.finish_background()
        strict.tick()

    assert plugin.state == "running"
    assert "plugins/shield/__init__.py:" in plugin.error
    assert hit(strict) and strict.players.chat(bob, "Hello.")
    errors = sum(row.errors for row in strict._engine.host.timings())
    assert errors == (3 if deed == LOOP else 210), "A hang is tried three times a minute."


def test_a_player_who_keeps_hanging_a_command_waits_a_minute(strict):
    code = """
        def wait(long: bool):
            while long: pass
            return "Done."
        @hookimpl
        def on_load(ctx): ctx.command("wait", wait, everyone=True)
    """
    run_plugin(strict, "shop", code)
    ada, bob = strict.players.join("ada"), strict.players.join("bob")
    for _ in range(3):
        assert "wait failed" in strict.players.chat(ada, "/wait on").reason
    with pytest.raises(CommandError, match="Try again in a minute"):
        strict.execute("wait off", ada)
    assert strict.execute("wait off", bob) == "Done."
    strict.advance(61)
    assert strict.execute("wait off", ada) == "Done."


def test_a_driver_cannot_get_a_plugin_quarantined_by_ramming_things(tmp_path):
    write(tmp_path / "motorpool.toml", "[plugins]\nfailures_in_a_row = 1")
    with Server(tmp_path) as server:
        plugin = drop_in(server, "dents", "@hookimpl\ndef on_vehicle_contact(): 1 / 0")
        car, _ = (server.vehicles.spawn("sedan", position=(0, 0, z)) for z in (0, 9))
        assert server.vehicles.enter(car, server.players.join("ada", position=(2, 0, 0)))
        for _ in range(80):
            server.vehicles.set_input(car, steer=0, drive=1)
            server.tick()
        assert (plugin.state, "ZeroDivisionError" in plugin.error) == ("running", True)


HOGS = {
    "tick": "@hookimpl\ndef on_tick(): time.sleep(0.07)",
    "busy": "@hookimpl\ndef on_tick(): burn(0.05)",
    "timers": "@hookimpl\ndef on_start(ctx):\n for _ in range(200): ctx.after(0, time.sleep, 0.07)",
}


@needs_a_timer
@pytest.mark.parametrize("hog", HOGS)
def test_a_plugin_that_takes_more_than_its_share_is_warned_and_then_stopped(strict, caplog, hog):
    run_plugin(strict, "hog", f"{BURN}\n{HOGS[hog]}")
    run_plugin(strict, "modest", f"{BURN}\n@hookimpl\ndef on_tick(): burn(0.001)")
    strict.tick(90)

    assert (listed(strict), listed(strict, "quarantined")) == (["modest"], ["hog"])
    assert "its share of the server's time" in strict.plugins["hog"].error
    assert caplog.records[0].getMessage().startswith("hog is slowing the server")


def test_work_that_is_mixed_with_waits_is_stopped(strict):
    code = "@hookimpl\ndef on_tick():\n for _ in range(75): burn(0.0008), time.sleep(0.009)"
    run_plugin(strict, "bad", f"{BURN}\n{code}")
    strict.tick(5)
    assert listed(strict, "quarantined") == ["bad"]


def test_a_players_repeating_timer_that_hangs_is_cancelled(strict):
    code = f"def hud():\n {LOOP}\n@hookimpl\ndef after_join(ctx): ctx.state[1] = ctx.every(0, hud)"
    ctx = run_plugin(strict, "hud", code)
    strict.players.join("ada")
    strict.tick()
    assert (listed(strict), ctx.state[1].active) == (["hud"], False)


def test_a_plugin_that_is_slow_for_many_players_together_is_named(strict, caplog):
    run_plugin(strict, "hud", f"{BURN}\n@hookimpl\ndef after_join(ctx): ctx.after(0, burn, 0.04)")
    for number in range(12):
        strict.players.join(f"guest{number}")
    strict.tick()
    assert "hud is slowing the server" in caplog.text and listed(strict) == ["hud"]


def test_a_share_is_measured_in_server_time_and_so_a_fast_test_is_fair(strict):
    run_plugin(strict, "steady", f"{BURN}\n@hookimpl\ndef on_load(ctx): ctx.every(2, burn, 0.04)")
    strict.advance(40)
    assert strict.plugins["steady"].error is None


def test_stops_for_a_share_a_service_and_a_player_replay_alike(tmp_path, replay):
    write_plugin(tmp_path, "bank", BANK)
    write_plugin(tmp_path, "shop", calls_the_bank("bank.hang()"))
    write_plugin(tmp_path, "hog", f"{BURN}\n{HOGS['busy']}")
    chat = f"""
        def hang():
            {LOOP}
        @hookimpl
        def after_chat(ctx): [ctx.after(n / 2, hang) for n in range(1, 7)]
    """
    write_plugin(tmp_path, "chat", chat)
    with Studio(tmp_path, f"{STRICT}[recorder]\nsnapshot_seconds = 1") as studio:
        studio.perform("client.join", name="ada", language=None)
        studio.perform("client.act", player="ada", request={"type": "chat", "text": "Hi."})
        studio.tick(70)
        states = {name: studio.engine.host.plugins[name].state for name in ("bank", "hog", "chat")}
        assert states == {"bank": "quarantined", "hog": "quarantined", "chat": "running"}
        tail = studio.cut(2)
    assert replay(studio.file).identical
    assert replay(tail).identical


@pytest.mark.parametrize("catch", ["", "try", "library"])
def test_a_stop_never_leaves_a_lock_of_a_library_held(tmp_path, catch):
    """The window is a few bytecodes wide in `logging`, so this handler widens it."""

    class Careless(logging.Handler):
        def handle(self, record):
            held.acquire()
            for _ in range(2000):
                pass
            held.release()

    held, logger = threading.Lock(), logging.Logger("careless")
    logger.addHandler(Careless())
    bodies = {
        "": "while True: ctx.state['log'].error('x')",
        "try": "while True:\n  try: ctx.state['log'].error('x')\n  except Exception: pass",
        "library": "while True: ctx.state['log'].handlers[0].handle(None)",
    }
    write(tmp_path / "motorpool.toml", "[plugins]\ncall_budget_ms = 20")
    with Server(tmp_path) as server:
        ctx = run_plugin(server, "noisy", f"@hookimpl\ndef on_tick(ctx):\n {bodies[catch]}")
        ctx.state["log"] = logger
        for _ in range(10):
            server.tick()
            assert (server.plugins["noisy"].state, held.locked()) == ("quarantined", False)
            server.plugins.enable("noisy")


def test_a_mended_version_is_not_held_up_by_the_jobs_that_hung_in_the_old_one(server):
    stuck, results = threading.Event(), []
    ctx = run_plugin(server, "web", "")
    try:
        for _ in range(20):
            ctx.background(stuck.wait)
        run_plugin(server, "web", "# Mended.").background(int, then=results.append)
        wait_until(lambda: server.tick() or results)
    finally:
        stuck.set()


@pytest.mark.parametrize("why", ["call_budget_ms is 0", "not on the main thread"])
def test_the_log_says_once_why_the_budget_is_off(tmp_path, caplog, why):
    def serve():
        with Server(tmp_path) as server:
            server.tick(3)

    if "thread" in why:
        thread = threading.Thread(target=serve)
        thread.start()
        thread.join()
    else:
        write(tmp_path / "motorpool.toml", "[plugins]\ncall_budget_ms = 0")
        serve()
    [record] = caplog.records
    assert "The time budget is off" in record.getMessage() and why in record.getMessage()
