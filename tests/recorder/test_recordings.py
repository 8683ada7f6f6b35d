import asyncio
import json
import re
import signal
import zlib
from contextlib import closing
from pathlib import Path
from random import Random

import pytest
from msgspec import inspect

from motorpool import MotorpoolError, packing, recording
from motorpool.client import connect
from motorpool.history.redaction import RESERVED_WORDS
from motorpool.host.hookspecs import CORE_SPECS
from motorpool.protocol.messages import AnyMessage
from motorpool.recording import file_format
from motorpool.recording.extract import cut
from motorpool.recording.reader import Recording
from motorpool.recording.schema import FileSet, Head, Tick
from motorpool.recording.snapshot import Snapshot
from support.plugins import write, write_plugin
from support.process import RunningServer, listing, motorpool, wait_until
from support.recording import SNAPSHOT_EACH_SECOND, Studio

FORMAT_1 = Path(__file__).parent / "formats/1.rec"
BOTS = "[squads.town]\ncount = 6\narea = [-20, -20, 20, 20]"


def plain_bytes(file):
    with closing(file_format.FrameReader(file)) as reader:
        return b"".join(bytes(record) for frame in reader for record in reader.records(frame))


def test_a_recording_of_format_1_still_opens_and_plays(replay):
    """Never make this file anew. If the sim changes, `identical` is what may be given up."""
    recording = Recording(FORMAT_1)
    assert (recording.first_tick, recording.last_tick) == (20, 60)
    assert "keeper" in recording.plugins
    played = replay(FORMAT_1)
    assert played.identical
    assert played.vehicles[1]["health"] == 970
    assert played.players["local:ada"]["vehicle"] == 1


def test_a_recording_from_before_every_change_had_a_hook_is_still_identical(replay):
    """The first release made it. Its plugin has a `before_teleport` hook of its own."""
    played = replay(FORMAT_1.with_name("1-unhooked-changes.rec"))
    assert (played.differences, played.stores["mover"]) == ([], {"ada": 1})
    assert {"teleport", "transfer"} <= {action.action for action in played.actions}
    assert played.vehicles[1]["owner"] == "local:bob"


def test_no_password_key_or_path_is_recorded(tmp_path, replay):
    code = """
    @hookimpl
    def on_load(ctx):
        ctx.state["header"] = "Bearer " + ctx.config["api_key"]
        ctx.store["hook"] = ctx.config["discord"]["webhook_url"]
        ctx.command("open", open_up)
    def open_up(ctx, word: str):
        if word == ctx.config["password"] and ctx.config["key"] == "F":
            ctx.vehicles.spawn("sedan")
    """
    manifest = '[config]\napi_key = ""\npassword = ""\nkey = ""\ndiscord.webhook_url = ""'
    write_plugin(tmp_path, "vault", code, manifest)
    config = """
    API_KEY = "sk-51Hq8ü"  # was "sk-older"
    password = 'swordfish'
    key = "F"
    [discord]
    webhook_url = "https://chat.example/hooks/9f3b"
    """
    write(tmp_path / "config/vault.toml", config)
    with Studio(tmp_path, f'{SNAPSHOT_EACH_SECOND}[rcon]\npassword = "hunter2"') as studio:
        studio._persistent.secrets.set("key:local:ada", "players-own-key")
        studio.tick(25)
        studio.execute("open swordfish")
        write(tmp_path / "motorpool.toml", '[rcon]\npassword = "unfinished')
        studio.perform("scan")
        studio.tick(25)
        middle = studio.cut(1)
    for file in (studio.file, middle, *(tmp_path / "data/recordings/rolling").iterdir()):
        held = plain_bytes(file)
        assert b"open_up" in held
        for secret in ("51Hq8", "sk-older", "swordfish", "9f3b", "hunter2", "unfinished"):
            assert secret.encode() not in held
        assert b"players-own-key" not in held
        assert str(tmp_path).encode() not in held
        played = replay(file)
        assert (played.differences, len(played.vehicles)) == ([], 1)


def test_a_secret_that_json_escapes_is_wiped_from_stores_too(tmp_path, replay):
    code = """
    @hookimpl
    def on_start(ctx):
        ctx.store["copy"] = ctx.config["password"]
    """
    write_plugin(tmp_path, "vault", code, '[config]\npassword = ""')
    write(tmp_path / "config/vault.toml", r"""password = 'open"ses\ame'""")
    with Studio(tmp_path) as studio:
        studio.tick(50)
        middle = studio.cut(1)

    [copy] = [row[3] for row in Recording(middle).snapshot.stores if row[0] == "vault"]
    assert b"open" not in copy
    assert replay(middle).identical and replay(studio.file).identical


@pytest.mark.parametrize(
    "word", ["password", "vehicle", "damage", "motorpool", "x", "holdings", "bodies"]
)
def test_a_password_that_is_a_common_word_spoils_nothing(tmp_path, replay, word):
    write(tmp_path / "config/bots.toml", BOTS)
    with Studio(tmp_path, f'[rcon]\npassword = "{word}"') as studio:
        studio.tick(5)
    assert f'"{word}"'.encode() not in Recording(studio.file).head.settings
    assert replay(studio.file).identical


def test_every_word_of_the_format_is_reserved():
    """Add a new one to history/reserved_words.txt, or that word as a password spoils recordings."""
    shapes = repr(inspect.multi_type_info([Head, FileSet, Snapshot, Tick, AnyMessage]))
    words = {*re.findall(r"(?:encode_name|tag)='([a-z_]{6,})'", shapes), *CORE_SPECS}
    # The tags of plugins' packed objects.
    for source in (s for p in (recording, packing) for s in Path(p.__file__).parent.glob("*.py")):
        words |= set(re.findall(r'[\[(]"([a-z][a-z_]{5,})",', source.read_text(encoding="utf-8")))
    assert {"holdings", "toggle_lock", "before_damage", "history"} <= words
    assert {word for word in words if word.encode() not in RESERVED_WORDS} == set()


@pytest.fixture(scope="module")
def traffic(tmp_path_factory):
    folder = tmp_path_factory.mktemp("traffic")
    write(folder / "config/bots.toml", BOTS)
    with Studio(folder) as studio:
        studio.tick(30)
        studio.recorder.flush()
        opening = studio.file.stat().st_size
        studio.tick(120)
    return studio.file.read_bytes(), opening


def test_a_file_cut_short_anywhere_plays_to_its_last_whole_tick(traffic, tmp_path, replay):
    (data, opening), file, lengths = traffic, tmp_path / "short.rec", []
    for size in range(opening, len(data) + 1):
        if size % 23 == 0 or size == len(data):
            file.write_bytes(data[:size])
            lengths.append(sum(tick.ran for tick in Recording(file).ticks()))
    assert lengths == sorted(lengths)
    assert (lengths[0], lengths[-1]) == (30, 150)
    assert len(set(lengths)) > 20
    for spoilt in (data[: (opening + len(data)) // 2], data + bytes(100)):
        file.write_bytes(spoilt)
        played = replay(file)
        assert played.identical
        assert "cut short" in played.notes[0]


def test_damage_is_reported_and_never_played(traffic, tmp_path):
    data, random, file = traffic[0], Random(1), tmp_path / "bad.rec"
    for _ in range(40):
        spoilt = bytearray(data)
        spoilt[random.randrange(len(file_format.SIGNATURE), len(data))] ^= 0x10
        file.write_bytes(spoilt)
        with pytest.raises(MotorpoolError, match=r"bad\.rec: the recording is damaged after byte"):
            list(Recording(file).ticks())


def test_other_files_are_refused(traffic, tmp_path, monkeypatch):
    file, data = tmp_path / "odd.rec", traffic[0]
    for content, message in [
        (b"", "this is no recording"),
        (zlib.compress(data), "this is no recording"),
        (data[:20] + b"\2\0" + data[22:], "it has format 2"),
        (data[:200], "ends before its first tick"),
        (file_format.SIGNATURE + file_format.framed(file_format.HEAD, 0, 0, [b"\x01"]), "damaged"),
    ]:
        file.write_bytes(content)
        with pytest.raises(MotorpoolError, match=message):
            Recording(file)
    file.write_bytes(
        file_format.SIGNATURE + file_format.framed(file_format.HEAD, 0, 0, [bytes(3 << 20)])
    )
    monkeypatch.setattr(file_format, "MAX_FRAME_BYTES", 1 << 20)
    with pytest.raises(MotorpoolError, match="over 1 MiB"):
        Recording(file)


def test_the_rolling_recorder_keeps_to_its_size_and_cuts_across_its_files(tmp_path, replay):
    write(tmp_path / "config/bots.toml", BOTS)
    with Studio(tmp_path, f"{SNAPSHOT_EACH_SECOND}rolling_mb = 0.5") as studio:
        for _ in range(60):
            studio.tick(20)
            studio.recorder.flush()
        middle = studio.cut(3600)
    sizes = [path.stat().st_size for path in (tmp_path / "data/recordings/rolling").iterdir()]
    assert len(sizes) > 2
    assert sum(sizes) < 0.55 * 2**20
    assert Recording(middle).last_tick - Recording(middle).first_tick > 200
    assert replay(middle).identical


def test_a_disk_that_fails_costs_only_the_rolling_recording(tmp_path, caplog, replay):
    write(tmp_path / "data/recordings", "a file in the folder's place")
    with Studio(tmp_path) as studio:
        studio.tick(50)
    assert caplog.text.count("The server runs on") == 1
    assert replay(studio.file).identical
    with pytest.raises(MotorpoolError, match="Nothing has been recorded"):
        cut(tmp_path / "data", tmp_path / "cut.rec", 60)


def test_a_file_that_is_no_recording_is_not_overwritten(tmp_path):
    notes = write(tmp_path / "notes.txt", "dear")
    with pytest.raises(MotorpoolError, match="is no recording, so it stays"):
        cut(tmp_path / "data", notes, 60)
    assert notes.read_text() == "dear"


async def drive_the_kart(address, id):
    async with connect(address) as client:
        assert await client.join("ada")
        kart = await client.until(lambda: client.world.vehicles.get(id))
        assert await client.enter(kart)
        client.drive(steer=0.3, drive=1)
        await client.until(lambda: kart.speed > 2)


@pytest.mark.slow
def test_a_live_server_is_cut_and_a_killed_one_replays_in_another_process(tmp_path):
    # Far off, or they would push the kart out of reach while a slow client connects.
    write(tmp_path / "config/bots.toml", BOTS.replace("-20, -20, 20, 20", "500, 500, 540, 540"))
    write(tmp_path / "motorpool.toml", SNAPSHOT_EACH_SECOND)
    whole, middle = tmp_path / "whole.rec", tmp_path / "cut.rec"
    with RunningServer(tmp_path, "--record", whole) as server:
        wait_until(lambda: len(server.perform("history")) >= 6)
        kart = server.perform("vehicles.spawn", kind="kart", position=[2, 0, 0])
        asyncio.run(asyncio.wait_for(drive_the_kart(server.address, kart["id"]), 120))
        server.execute("plugins disable decay")
        write_plugin(tmp_path, "late", "@hookimpl\ndef on_start(ctx): ctx.players.join('late')")
        wait_until(lambda: "late" in server.execute("players"))
        wait_until(lambda: Recording(whole).last_tick > 30)
        motorpool(tmp_path, "record", "save", "--last", "0.5s", middle)
        server.stop(signal.SIGKILL)
    assert listing(tmp_path, "replay", whole)["identical"]
    found = json.loads(motorpool(tmp_path, "replay", middle, "--json").stdout)
    assert found["identical"]
    assert found["first_tick"] > 0
    with Studio(tmp_path) as studio:
        studio.tick()
    crashed = cut(tmp_path / "data", middle, 3600, runs_ago=1)
    assert (crashed.first_tick, crashed.last_tick >= found["first_tick"]) == (0, True)
