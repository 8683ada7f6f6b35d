import contextlib
import os
import signal
import subprocess
import sys
import threading
import time

import pytest

from motorpool import CommandError, Server
from motorpool.host.guard import posix_timer
from support.plugins import drop_in, hit, listed, run_plugin, sets_amount, write, write_plugin
from support.process import RunningServer, wait_until

needs_a_timer = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs setitimer")
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs timer_create")

LOOP, SLEEP = "while True: pass", "__import__('time').sleep(600)"
PLACES = {
    "hook": "@hookimpl\ndef on_tick(): act()",
    "wrapper": "@hookimpl(wrapper=True)\ndef on_tick():\n yield\n act()",
    "timer": "@hookimpl\ndef on_load(ctx): ctx.after(0, act)",
    "command": "@hookimpl\ndef on_load(ctx): ctx.command('act', act)",
    "then": "@hookimpl\ndef on_start(ctx): ctx.background(int, then=lambda _: act())",
    "on_start": "@hookimpl\ndef on_start(): act()",
    "on_load": "@hookimpl\ndef on_load(): act()",
    "import": "act()",
}


@pytest.fixture
def strict(tmp_path):
    """Short budgets, so that each hang costs the suite little."""
    write(tmp_path / "motorpool.toml", "[plugins]\ncall_budget_ms = 100\nload_budget_ms = 500")
    with Server(tmp_path) as server:
        yield server


def provoke(server):
    server.finish_background()
    server.tick()
    with contextlib.suppress(CommandError):
        server.execute("act")


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(
    "deed", ["1 / 0", "raise SystemExit", LOOP, pytest.param(SLEEP, marks=needs_a_timer)]
)
def test_whatever_a_plugin_does_anywhere_it_is_stopped_and_named(strict, place, deed):
    plugin = drop_in(strict, "bad", f"def act():\n {deed}\n{PLACES[place]}")
    provoke(strict)

    hangs = deed in (LOOP, SLEEP)
    loading = place in ("import", "on_load")
    assert plugin.state == ("failed" if loading else "quarantined" if hangs else "running")
    assert plugin.error.startswith(("plugins/bad/__init__.py:2: ", "plugins/bad/__init__.py:3: "))
    assert (f"stopped after {500 if loading else 100} ms" in plugin.error) == hangs
    assert hit(strict)


@pytest.mark.parametrize(
    "hang",
    [
        "while True:\n  try:\n   while True: pass\n  except Exception: pass",
        "while True:\n  try:\n   while True: pass\n  except BaseException: pass",
        "try:\n  while True: pass\n except BaseException: return",
        "try:\n  while True: pass\n finally:\n  while True: pass",
        "while True: ctx.vehicles.near((0, 0, 0), 10)",
        "ctx.store.setdefault('a', [1]).sort(key=lambda _: all(True for _ in iter(int, 1)))",
        "import re; re.match('(a+)+b', 'a' * 60)",
        pytest.param("import threading; threading.Event().wait()", marks=needs_a_timer),
    ],
)
def test_a_stubborn_hang_is_stopped_and_undone(strict, hang):
    tracer = sys.gettrace()
    run_plugin(
        strict, "bad", f"@hookimpl\ndef before_damage(event, ctx):\n event.amount = 1\n {hang}"
    )
    run_plugin(strict, "good", sets_amount("event.amount + 1"))

    assert hit(strict).event.amount == 101
    assert listed(strict, "quarantined") == ["bad"]
    assert sys.gettrace() is tracer


def test_a_loop_of_manager_calls_is_stopped_between_two(strict):
    code = """
        @hookimpl
        def on_tick(ctx):
            while True:
                car = ctx.vehicles.spawn("sedan")
                ctx.vehicles.enter(car, ctx.players.get("ada"))
                ctx.vehicles.destroy(car)
    """
    count = """
        @hookimpl
        def after_spawn(ctx): ctx.state["cars"] = ctx.state.get("cars", 0) + 1
        @hookimpl
        def after_destroy(ctx): ctx.state["cars"] -= 1
    """
    ada = strict.players.join("ada", position=(2, 0, 0))
    ctx = run_plugin(strict, "good", count)
    run_plugin(strict, "bad", code)
    strict.tick()

    assert listed(strict, "quarantined") == ["bad"]
    assert ctx.state["cars"] == len(strict.vehicles)
    assert [car for car in strict.vehicles if car.driver] == [ada.vehicle] * bool(ada.vehicle)


def test_a_hook_that_sets_itself_off_twice_and_hides_the_errors_is_stopped(strict):
    code = """
        @hookimpl
        def before_damage(event, ctx):
            for _ in range(2):
                try: ctx.vehicles.damage(event.vehicle, 1)
                except MotorpoolError: pass
            event.cancel()
    """
    run_plugin(strict, "echo", code)
    hit(strict)
    assert strict.plugins["echo"].state == "quarantined"


def test_the_plugin_that_hangs_is_blamed_and_not_the_one_that_called_it(strict):
    run_plugin(strict, "bad", f"@hookimpl\ndef after_spawn():\n {LOOP}")
    run_plugin(strict, "caller", "@hookimpl\ndef on_tick(ctx): ctx.vehicles.spawn('kart')")
    strict.tick(2)

    assert (listed(strict), strict.plugins["caller"].error) == (["caller"], None)
    assert len(strict.vehicles) == 2


def test_a_hang_in_on_unload_does_not_stop_the_new_version(strict):
    run_plugin(strict, "clingy", f"@hookimpl\ndef on_unload():\n {LOOP}")
    run_plugin(strict, "clingy", sets_amount(1))
    assert hit(strict).event.amount == 1


def test_a_loop_is_stopped_where_there_is_no_timer_signal(tmp_path, monkeypatch):
    monkeypatch.delattr(signal, "setitimer", raising=False)
    write(tmp_path / "motorpool.toml", "[plugins]\ncall_budget_ms = 100")
    write_plugin(tmp_path, "loops", f"@hookimpl\ndef on_tick():\n {LOOP}")
    write_plugin(tmp_path, "naps", "import time\n@hookimpl\ndef on_tick():\n time.sleep(0.3)")
    with Server(tmp_path) as server:
        server.tick()
        assert listed(server, "quarantined") == ["loops", "naps"]
    assert signal.getsignal(signal.SIGABRT) == signal.SIG_DFL
    wait_until(lambda: "motorpool-budget" not in [each.name for each in threading.enumerate()])


@pytest.fixture(params=["timer_create", "setitimer"])
def each_timer(request, monkeypatch):
    if request.param == "setitimer":
        monkeypatch.setattr(posix_timer, "process_timer", lambda: None)


@needs_a_timer
def test_the_callers_alarm_is_left_as_it_was(each_timer, strict):
    run_plugin(strict, "bad", f"@hookimpl\ndef on_tick():\n {LOOP}")
    handler = signal.signal(signal.SIGALRM, mine := lambda *_: None)
    timer = signal.setitimer(signal.ITIMER_REAL, 900)
    try:
        strict.tick()
        assert listed(strict, "quarantined") == ["bad"]
        assert signal.getsignal(signal.SIGALRM) is mine
        assert 0 < signal.getitimer(signal.ITIMER_REAL)[0] < 900
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)


@needs_linux
def test_the_timers_signal_is_given_back_soon_after_a_call_and_at_once_on_closing(strict):
    run_plugin(strict, "armour", sets_amount(1))
    hit(strict)
    wait_until(lambda: signal.getsignal(posix_timer.SIGNAL) == signal.SIG_DFL)
    hit(strict)
    strict.close()
    assert signal.getsignal(posix_timer.SIGNAL) == signal.SIG_DFL


@needs_linux
def test_a_program_that_uses_the_timers_signal_has_it_back_at_once(strict):
    run_plugin(strict, "armour", sets_amount(1))
    strict.tick()
    signal.signal(posix_timer.SIGNAL, mine := lambda *_: None)
    try:
        hit(strict)
        assert signal.getsignal(posix_timer.SIGNAL) is mine
    finally:
        signal.signal(posix_timer.SIGNAL, signal.SIG_DFL)


@needs_a_timer
def test_a_hang_is_stopped_straight_after_a_call_to_another_server(strict, tmp_path):
    run_plugin(strict, "bad", f"@hookimpl\ndef before_damage():\n {SLEEP}")
    car = strict.vehicles.spawn("sedan")
    write_plugin(tmp_path / "other", "armour", sets_amount(1))
    with Server(tmp_path / "other") as other:
        hit(other)
        strict.vehicles.damage(car, 1)
    assert listed(strict, "quarantined") == ["bad"]


@needs_linux
@pytest.mark.slow
def test_a_program_that_ends_straight_after_a_call_is_not_killed_by_the_timer(tmp_path):
    write_plugin(tmp_path, "armour", sets_amount(1))
    code = (
        "import sys, time, motorpool\n"
        "class Slow:\n def __del__(self, sleep=time.sleep): sleep(0.2)\n"
        "slow, server = Slow(), motorpool.Server(sys.argv[1])\n"
        "server.vehicles.damage(server.vehicles.spawn('sedan'), 5)"
    )
    assert subprocess.run([sys.executable, "-c", code, tmp_path]).returncode == 0


NAP = "import time\n@hookimpl\ndef on_tick(): time.sleep(0.25)"


def test_the_budget_is_off_under_a_debugger(strict):
    run_plugin(strict, "paused", NAP)
    tracer = sys.gettrace()
    sys.settrace(lambda *_: None)
    try:
        strict.tick()
    finally:
        sys.settrace(tracer)
    assert strict.plugins["paused"].error is None


def test_a_server_on_another_thread_runs_without_a_budget(tmp_path):
    write(tmp_path / "motorpool.toml", "[plugins]\ncall_budget_ms = 100")
    write_plugin(tmp_path, "slow", NAP)
    running = []

    def serve():
        with Server(tmp_path) as server:
            server.tick()
            running.extend(listed(server))

    thread = threading.Thread(target=serve)
    thread.start()
    thread.join()
    assert running == ["slow"]


def test_a_real_ctrl_c_passes_through_a_plugin(server):
    code = "import signal\n@hookimpl\ndef before_damage(): signal.raise_signal(signal.SIGINT)"
    run_plugin(server, "busy", code)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            hit(server)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert server.plugins["busy"].error is None
    server.tick()


@needs_a_timer
@pytest.mark.slow
def test_a_suspended_server_blames_no_plugin(tmp_path):
    code = """
        import os, pathlib, signal
        @hookimpl
        def on_load(ctx): ctx.command("pause", pause)
        def pause():
            pathlib.Path(__file__).with_name("paused").touch()
            os.kill(os.getpid(), signal.SIGSTOP)
            return "Back."
    """
    home = write_plugin(tmp_path, "unlucky", code)
    with RunningServer(tmp_path) as server:

        def resume():
            wait_until((home / "paused").exists)
            os.waitid(os.P_PID, server.process.pid, os.WSTOPPED)
            time.sleep(0.5)
            server.process.send_signal(signal.SIGCONT)

        threading.Thread(target=resume, daemon=True).start()
        assert server.execute("pause") == "Back."
