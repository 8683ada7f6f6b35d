"""A plugin that brings the whole process down, or hangs it, is named."""

import json
import signal
import subprocess
import sys
import time
import urllib.error
import urllib.request

import pytest

from support.plugins import write, write_plugin
from support.process import COMMAND, START_SECONDS, RunningServer, listing, motorpool, wait_until

needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

IMPORTS = "import ctypes, os, re, time"
# A hang is then given up after 2 s.
IMPATIENT = "[plugins]\nload_budget_ms = 1000\nhang_seconds = 1"


def run_briefly(folder):
    command = [*COMMAND, "-C", str(folder), "run", "--port", "0", "--ticks", "5"]
    options = {"capture_output": True, "text": True, "stdin": subprocess.DEVNULL}
    return subprocess.run(command, timeout=START_SECONDS, **options)


def on_command(deed):
    return f"{IMPORTS}\ndef act():\n {deed}\n@hookimpl\ndef on_load(ctx):\n ctx.command('act', act)"


def health(server):
    try:
        with urllib.request.urlopen(f"{server.address}/healthz", timeout=30) as answer:
            return answer.status, json.load(answer)
    except urllib.error.HTTPError as answer:
        return answer.code, json.load(answer)


@pytest.mark.parametrize(
    ("code", "named"),
    [
        ("os._exit(0)", "__init__.py:3: it ended the process (os._exit(0))"),
        ("@hookimpl\ndef on_tick(): ctypes.string_at(0)", "__init__.py:4: it ended the process"),
        ("@hookimpl\ndef on_start(ctx): ctx.after(0, os.abort)", "plugins/böse: it ended"),
        pytest.param(
            "ctypes.CDLL(None).exit(1)",
            "__init__.py:3: it hung the process, or ended it from C code",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="needs glibc's atexit"),
        ),
    ],
)
@pytest.mark.slow
def test_a_plugin_that_ends_the_process_twice_running_stays_off(tmp_path, code, named):
    write_plugin(tmp_path, "böse", f"{IMPORTS}\n{code}")
    write_plugin(tmp_path, "good", "@hookimpl\ndef on_tick(): pass")
    assert "Stopping" not in run_briefly(tmp_path).stderr
    second = run_briefly(tmp_path).stderr
    assert "böse brought the last run down" in second and named in second

    third = run_briefly(tmp_path)
    assert third.returncode == 0 and "twice running" in third.stderr and named in third.stderr
    states = {row["name"]: row["state"] for row in listing(tmp_path, "plugins", "list")}
    assert (states["böse"], states["good"]) == ("quarantined", "enabled")


@pytest.mark.slow
def test_a_clean_run_between_two_crashes_forgives_the_first(tmp_path):
    crash = tmp_path / "crash"
    write_plugin(tmp_path, "bad", f"{IMPORTS}\nif os.path.exists({str(crash)!r}): os._exit(1)")
    for _ in range(2):
        crash.touch()
        assert run_briefly(tmp_path).returncode == 1
        crash.unlink()
        log = run_briefly(tmp_path).stderr
        assert "bad brought the last run down" in log and "twice" not in log


@needs_posix
@pytest.mark.slow
def test_a_hang_in_c_answers_healthz_obeys_sigterm_and_is_named(tmp_path):
    write(tmp_path / "motorpool.toml", "[plugins]\nload_budget_ms = 1000\nhang_seconds = 600")
    write_plugin(tmp_path, "bad", on_command("sum(range(10**13))"))
    with RunningServer(tmp_path, stdin=subprocess.PIPE) as server:
        print("act", file=server.process.stdin, flush=True)
        wait_until((tmp_path / "data" / "crash-stack.txt").read_text)
        assert health(server) == (503, {"status": "stalled"})
        assert server.stop() == -signal.SIGKILL
    assert "plugins/bad/__init__.py:4: it hung the process" in run_briefly(tmp_path).stderr


@needs_posix
@pytest.mark.parametrize(
    "code",
    [
        "def work(): re.match('(a+)+b', 'a' * 99)\n"
        "@hookimpl\ndef on_start(ctx): ctx.background(work)",
        "class Slow:\n def __del__(self):\n  while True: pass\n"
        "@hookimpl\ndef on_start(ctx): ctx.after(0, id, Slow())",
    ],
)
@pytest.mark.slow
def test_a_hang_that_nothing_can_stop_ends_the_process_and_is_named(tmp_path, code):
    write(tmp_path / "motorpool.toml", IMPATIENT)
    write_plugin(tmp_path, "bad", f"{IMPORTS}\n{code}")
    write_plugin(tmp_path, "good", f"{IMPORTS}\n@hookimpl\ndef on_tick(): time.sleep(0.01)")
    done = run_briefly(tmp_path)
    assert done.returncode == -signal.SIGKILL and "The server has hung" in done.stderr
    log = motorpool(tmp_path, "vehicles", "list").stderr
    assert "bad brought the last run down. plugins/bad/__init__.py:" in log


@needs_posix
@pytest.mark.slow
def test_a_job_that_holds_up_the_server_for_a_while_is_named_and_a_pause_is_no_hang(tmp_path):
    code = f"""
        {IMPORTS}
        def work():
            began, size = time.thread_time(), 1_000_000
            sum(range(size))
            sum(range(int(size * (0.5 + os.cpu_count() / 5) / (time.thread_time() - began))))
        @hookimpl
        def on_load(ctx): ctx.command("work", lambda: ctx.background(work))
    """
    write_plugin(tmp_path, "slow", code)
    with RunningServer(tmp_path) as server:
        server.execute("work")
        wait_until(lambda: "slow kept the whole server waiting" in server.log, 60)
        assert "plugins/slow/__init__.py:6" in server.log

    write(tmp_path / "motorpool.toml", IMPATIENT)
    with RunningServer(tmp_path) as server:
        server.process.send_signal(signal.SIGSTOP)
        time.sleep(4)
        server.process.send_signal(signal.SIGCONT)
        wait_until(lambda: health(server)[0] == 200)
        assert "brought" not in server.log


@pytest.mark.parametrize("command", [("plugins", "check", "clingy"), ("exec", "plugins")])
def test_a_plugins_thread_does_not_keep_a_command_from_ending(tmp_path, command):
    code = "import threading\nthreading.Thread(target=threading.Event().wait).start()"
    write_plugin(tmp_path, "clingy", code)
    assert "clingy" in motorpool(tmp_path, *command, timeout=60).stdout


@needs_posix
@pytest.mark.slow
def test_what_is_typed_at_a_breakpoint_goes_to_the_debugger(tmp_path):
    code = """
        def pause():
            print("Pausing.")
            breakpoint()
            print("Resumed.")
        @hookimpl
        def on_load(ctx): ctx.command("pause", lambda: ctx.after(0.2, pause) and None)
    """
    write_plugin(tmp_path, "curious", code)
    with RunningServer(tmp_path, stdin=subprocess.PIPE) as server:

        def answer_to(line, wanted):
            print(line, file=server.process.stdin, flush=True)
            while wanted not in (printed := server.lines.get(timeout=60)):
                assert "There is no command" not in printed

        answer_to("pause", "-> ")
        answer_to("p 6 * 7", "42")
        answer_to("continue", "Resumed.")
        answer_to("players", "Nobody.")
