"""The settings that a manifest lists under `secrets`, whose names don't give them away."""

from contextlib import closing

import pytest

from motorpool.recording.file_format import FrameReader
from support.panel import owner_of
from support.plugins import drop_in, write, write_plugin
from support.process import RunningServer
from support.recording import Studio

MANIFEST = """
secrets = ["feed-url", "doors.code"]
[config]
feed_url = ""
colour = "red"
doors = { code = 0 }
"""
CODE = """
@hookimpl
def on_load(ctx):
    def spill():
        ctx.store["last"] = url = ctx.config["feed_url"]
        ctx.log.warning("It is %s.", url)
        return url
    ctx.command("spill", spill)
"""
CONFIG = 'feed_url = "https://x.example/Q7xKfirst"\ncolour = "Mauve-9"\ndoors = { code = 86420975 }'


def recorded(file):
    with closing(FrameReader(file)) as reader:
        return b"".join(bytes(record) for frame in reader for record in reader.records(frame))


def test_a_secret_is_in_no_log_reply_or_recording(cli):
    write_plugin(cli.folder, "feed", CODE, MANIFEST)
    file = write(cli.folder / "config/feed.toml", CONFIG)
    with RunningServer(cli.folder, "--record", cli.folder / "run.rec") as running:
        owner = owner_of(running)
        replies = [
            owner.run("spill"),
            owner("settings", name="feed"),
            owner("configure", name="feed", values={"feed_url": "https://x.example/Q7xKnext"}),
            owner.refused(422, "configure", name="feed", values={"doors.code": "Q7xKtext"}),
            owner.refused(422, "exec", line="plugins config feed feed_url Q7xKtyped"),
            owner.run("spill"),
            owner("log"),
            owner("audit"),
            running.log,
        ]
    assert "Q7xKnext" in file.read_text()
    kept = [path.read_bytes() for path in cli.folder.glob("data/audit/*/*")]
    kept += [(cli.folder / "data/audit-seen.json").read_bytes(), recorded(cli.folder / "run.rec")]
    shown = f"{replies} {kept}"
    assert "feed_url set to [hidden]" in shown and "Mauve-9" in shown
    assert "Q7xK" not in shown and "86420975" not in shown
    cli("replay", cli.folder / "run.rec", "--trust")


@pytest.mark.parametrize("mishap", ["typo", "removal"])
def test_a_secret_stays_one_when_its_manifest_is_broken_or_gone(cli, mishap):
    write_plugin(cli.folder, "feed", CODE, "version = 1.0.0" * (mishap == "typo") + MANIFEST)
    write(cli.folder / "config/feed.toml", CONFIG)
    if mishap == "removal":
        cli("plugins", "remove", "feed")
    with Studio(cli.folder) as studio:
        studio.tick()
    assert b"Mauve-9" in recorded(studio.file) and b"Q7xK" not in recorded(studio.file)


@pytest.mark.parametrize(
    ("manifest", "problem"),
    [
        ('secrets = ["pim"]\n[config]\npin = 0', 'Did you mean "pin"'),
        ('secrets = ["pin"]\n[settings]\npin = { default = 1, min = 1 }', "can't have bounds"),
    ],
)
def test_a_secret_must_be_a_plain_setting(server, manifest, problem):
    assert problem in drop_in(server, "door", "", manifest).error
