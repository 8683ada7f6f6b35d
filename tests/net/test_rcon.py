"""Source RCON on a real server, with four client packages and with raw packets."""

import re
import signal
import socket
import struct
import time
from contextlib import ExitStack, closing, contextmanager, suppress

import pytest
import rconx
import valve.rcon
from mcrcon import MCRcon
from rcon.exceptions import WrongPassword
from rcon.source import Client
from rcon.source.proto import Packet

from support.plugins import write, write_plugin
from support.process import RunningServer, motorpool, wait_until

PASSWORD = "open sésame"
ECHO = """
@hookimpl
def on_load(ctx):
    def repeat(text: str, times: int):
        return text * times

    async def slow():
        await ctx.sleep(0.5)
        ctx.log.info("The slow command is done.")

    ctx.command("repeat", repeat)
    ctx.command("slow", slow)
    ctx.command("colour", lambda: "\\x1b[31mred\\0")
"""


def serve(folder):
    write(folder / "motorpool.toml", f'[rcon]\nport = 0\npassword = "{PASSWORD}"')
    write_plugin(folder, "echo", ECHO)
    write_plugin(folder, "spare", "", 'version = "1.0.0"')
    return RunningServer(folder)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("rcon")) as running:
        yield running
        assert "Traceback" not in running.log


def port_of(running):
    return int(re.search(r"RCON is on 127\.0\.0\.1, port (\d+)", running.log)[1])


def client(running, password=PASSWORD):
    return Client("127.0.0.1", port_of(running), passwd=password, timeout=60)


def connect(running):
    return socket.create_connection(("127.0.0.1", port_of(running)), timeout=60)


def packet(id, type, body=b""):
    return struct.pack("<iii", len(body) + 10, id, type) + body + b"\0\0"


def all_replies(running, sent):
    with connect(running) as line, line.makefile("rb") as replies:
        line.sendall(sent)
        return replies.read()


def state_of(running, plugin):
    return re.search(rf"{plugin} \S+ is (\w+)", running.execute("plugins"))[1]


def test_the_rcon_package_logs_in_and_toggles_a_plugin(running):
    with client(running) as owner:
        assert owner.run("plugins disable spare") == "spare 1.0.0 is disabled."
        assert state_of(running, "spare") == "disabled"
        assert owner.run("plugins", "enable", "spare") == "spare 1.0.0 is running."
        assert 'Did you mean "plugins"' in owner.run("plugisn")


@contextmanager
def with_rcon(running):
    with client(running) as owner:
        yield owner.run


@contextmanager
def with_python_valve(running):
    # Given text, it would take only ASCII.
    with valve.rcon.RCON(("127.0.0.1", port_of(running)), PASSWORD.encode(), 30) as owner:
        yield lambda line: owner.execute(line.encode()).body.decode()


@contextmanager
def with_rconx(running):
    with rconx.RconClient.create("127.0.0.1", port_of(running), preset="srcds") as owner:
        owner.connect_and_authenticate(PASSWORD, timeout=30)
        yield lambda line: owner.execute(line, timeout=30).text


@contextmanager
def with_mcrcon(running):
    # It takes over this signal for its timeout.
    handler = signal.getsignal(signal.SIGALRM)
    try:
        with MCRcon("127.0.0.1", PASSWORD, port_of(running), timeout=30) as owner:
            yield owner.command
    finally:
        signal.signal(signal.SIGALRM, handler)


@pytest.mark.parametrize("package", [with_rcon, with_python_valve, with_rconx, with_mcrcon])
def test_a_reply_of_any_length_arrives_whole(running, package):
    replies = [("a", times) for times in (0, 1, 4095, 4096, 4097, 8192)]
    replies += [("€", 1366), ("€", 3000), ("é🚗", 1500), ("abc🚗", 1500), ("a🚗", 1500)]
    # mcrcon ends a reply at the first pause in it.
    replies += [] if package is with_mcrcon else [("€", 20_000)]
    with package(running) as run:
        for text, times in replies:
            assert run(f"repeat {text} {times}") == text * times
        assert run("repeat b 2") == "bb"


@pytest.mark.parametrize(
    "times, id, ending",
    [(5, 2**30, [b"", b"\0\1\0\0"]), (4096, 3, [b"", b"\0\1\0\0"]), (4096, 2**30, [b""])],
)
def test_an_empty_response_is_answered_as_source_does_unless_rcon_sent_it(
    running, times, id, ending
):
    sent = packet(1, 3, PASSWORD.encode()) + packet(2, 2, b"repeat x %d" % times) + packet(id, 0)
    with connect(running) as line, line.makefile("rb") as replies:
        line.sendall(sent + packet(9, 2, b"repeat y 1"))
        got = [Packet.read(replies) for _ in range(3 + len(ending))]
    assert [(p.id, p.payload) for p in got[2:]] == [*((id, body) for body in ending), (9, b"y")]


def test_a_reply_cannot_drive_the_terminal_or_end_early(running):
    with client(running) as owner:
        assert owner.run("colour") == r"\x1b[31mred\x00"


def test_commands_sent_at_once_or_bytewise_are_answered_in_order(running):
    sent = packet(1, 3, PASSWORD.encode()) + packet(2, 2, b"repeat x 5000") + packet(3, 2)
    with connect(running) as line, line.makefile("rb") as replies:
        for byte in sent[:20]:
            line.sendall(bytes([byte]))
        line.sendall(sent[20:])
        got = [Packet.read(replies) for _ in range(4)]
    assert [(p.id, len(p.payload)) for p in got] == [(1, 0), (2, 4096), (2, 904), (3, 0)]


@pytest.mark.parametrize("size", [-1, 0, 9, 4107, 2**31 - 1])
def test_a_packet_of_impossible_size_closes_that_connection_alone(running, size):
    with client(running) as owner:
        assert all_replies(running, struct.pack("<i", size)) == b""
        assert owner.run("repeat a 1") == "a"


def test_a_client_may_hang_up_before_its_reply(running):
    with connect(running) as line:
        line.sendall(packet(1, 3, PASSWORD.encode()) + packet(2, 2, b"slow"))
        wait_until(lambda: ": slow" in running.log)
        line.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    wait_until(lambda: "The slow command is done." in running.log)
    with client(running) as owner:
        assert owner.run("repeat a 1") == "a"
    assert "Traceback" not in running.log


def test_a_wrong_password_or_none_gets_nothing(running):
    command = packet(2, 2, b"plugins disable spare")
    assert all_replies(running, packet(1, 3, b"guess") + command) == packet(-1, 2)
    assert all_replies(running, command) == packet(-1, 2)
    assert state_of(running, "spare") == "running"
    with closing(client(running, "")) as stranger, pytest.raises(WrongPassword):
        stranger.connect()
        stranger.login("")
    assert "guess" not in running.log and PASSWORD not in running.log


@pytest.mark.slow
def test_guesses_are_slowed_even_in_parallel_and_the_owner_still_gets_in(tmp_path):
    with serve(tmp_path) as running:
        began = time.monotonic()
        lines = [connect(running) for _ in range(7)]
        for line in lines:
            line.sendall(packet(1, 3, b"guess"))
        for line in lines:
            with line:
                assert line.recv(100) == packet(-1, 2)
        assert time.monotonic() - began >= 1 + 2
        with client(running) as owner:
            assert owner.run("stop") == "Stopping."
            assert running.process.wait(60) == 0
        assert "Traceback" not in running.log


@pytest.mark.slow
def test_the_port_is_opened_only_with_a_password(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        table = f"[rcon]\nport = {taken.getsockname()[1]}\n"
        write(tmp_path / "motorpool.toml", table)
        motorpool(tmp_path, "run", "--port", 0, "--ticks", 1)
        write(tmp_path / "motorpool.toml", table + 'password = "x"')
        refusal = motorpool(tmp_path, "run", "--port", 0, "--ticks", 1, status=1).stderr
    assert "another program is using that port. Change [rcon]" in refusal


@pytest.mark.slow
def test_connections_are_capped_and_strangers_cannot_take_them_all(tmp_path):
    def logged_in(lines):
        line = lines.enter_context(connect(running))
        with suppress(ConnectionError):
            line.sendall(packet(1, 3, PASSWORD.encode()))
            return line.recv(100) == packet(1, 2)

    with serve(tmp_path) as running, ExitStack() as owners:
        with ExitStack() as strangers:
            for _ in range(8):
                strangers.enter_context(connect(running))
            assert not logged_in(strangers)
        wait_until(lambda: logged_in(owners))
        assert all(logged_in(owners) for _ in range(56))
        # The strangers' places come free as the server sees them go.
        for _ in range(7):
            wait_until(lambda: logged_in(owners))
        assert not logged_in(owners)
