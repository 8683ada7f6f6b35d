"""`formats/sim-1-*.rec` come from the two releases with version 1 of the sim. Never make them anew.

Each starts at a snapshot in the middle of a run, with its vehicles under way.

- "ground": coupe 1 hits a wall, after a plugin has given it a state from before the snapshot. Truck
  2 tows sedan 3, and boat 4 is driven. A player is refused boat 5 for a wrong hash, then enters it.
- "air": blimp 1, a TOML plane 3, an imported helicopter 4 and a dynamics boat 5 are driven. A
  player enters the parked blimp 2. Blimp 6 carries sedan 7, and truck 8 tows plane 9. Sedan 10 is
  jacked through a slab, and coupe 11 hits coupe 12. Dynamics boat 13 was paused under way, and its
  controller has a state. Vehicle 14 is a plugin's car that is named "trailer".
"""

import json
from math import dist
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from motorpool.recording.reader import Recording
from motorpool.replay.playback import playing
from motorpool.replay.whatif import WhatIf
from motorpool.sim.record_arrays import dtype_of, raw
from motorpool.sim.snapshots import SIM_VERSION
from motorpool.sim.state import DYNAMICS, BodyState
from support.commands import CommandLine
from support.recording import Studio

FORMATS = Path(__file__).with_name("formats")
each_release = pytest.mark.parametrize("release", ["first", "second"])


def says_so(notes):
    return any("The sim has changed" in note and "not from a plugin" in note for note in notes)


def test_a_new_recording_names_its_sim(tmp_path):
    with Studio(tmp_path) as studio:
        studio.tick()
    assert Recording(studio.file).head.sim_version == SIM_VERSION
    row = json.loads(CommandLine(tmp_path)("replay", studio.file, "--json").stdout)
    assert (row["sim_version"], row["sim_changed"], row["notes"]) == (SIM_VERSION, False, [])


@each_release
def test_what_has_not_changed_is_still_exact(replay, release):
    played = replay(FORMATS / f"sim-1-{release}-ground.rec", sandbox=False)
    assert played.differences == [] and says_so(played.notes)
    assert [each.ok for each in played.actions if each.action == "enter"] == [False, True]
    assert any(each.values.get("cause") == "set_state" for each in played.actions)
    assert played.vehicles[1]["health"] == 320


@each_release
def test_what_has_changed_plays_to_its_end_and_blames_no_plugin(tmp_path, release):
    cli, file = CommandLine(tmp_path), FORMATS / f"sim-1-{release}-air.rec"
    lines = cli("replay", file, "--trust", status=1).stdout.splitlines()
    assert lines[0].endswith("the sim has changed, which may be the cause.") and says_so(lines)
    assert not any("a plugin must use" in line for line in lines)
    row = json.loads(cli("replay", file, "--trust", "--json", status=1).stdout)
    assert (row["sim_version"], row["sim_changed"]) == (1, True) and says_so(row["notes"])
    assert row["first_tick"] + row["ticks"] == Recording(file).last_tick == 80


@each_release
def test_a_craft_carries_on_in_its_new_model(release):
    recording = Recording(FORMATS / f"sim-1-{release}-air.rec")
    recorded = recording.snapshot.world.sim
    before = np.frombuffer(recorded["bodies"], dtype_of(BodyState))
    with playing(recording, WhatIf()) as playback:
        sim, vehicles = playback.engine.sim, playback.engine.manager.vehicles
        now = raw(sim.arrays.bodies)[: len(before)]
        kept = "x y z qx qy qz qw vx vy vz wy held_drive input_expires carrier first_follower"
        assert now[kept.split()].tolist() == before[kept.split()].tolist()
        assert now["entity_id"][now["model"] != DYNAMICS].tolist() == [7, 8, 10, 14]
        assert sim.snapshot()["awake"].startswith(recorded["awake"])
        # This checks every link and index.
        sim.restore(sim.snapshot())
        speeds = [vehicles.get(id).speed for id in (1, 3, 4, 5)]
        for number, tick in enumerate(recording.ticks()):
            playback.play(tick)
            if number == 1:
                assert [vehicles.get(id).speed for id in (1, 3, 4, 5)] == approx(speeds, abs=0.5)
        blimp, parked = vehicles.get(1), vehicles.get(2)
        assert blimp.position.y == approx(30, abs=0.5) and blimp.speed > speeds[0] + 1
        paused = vehicles.get(13)
        assert (paused.speed, paused.dynamics.state) == (0, {"laps": 3})
        paused.dynamics.paused = False
        assert paused.speed > 1
        assert parked.driver.name == "hal"
        assert dist(vehicles.get(6).position, vehicles.get(7).position) == approx(2)
        assert dist(vehicles.get(8).position, vehicles.get(9).position) == approx(8)
        assert all(
            vehicles.get(id).health == vehicles.get(id).kind.max_health for id in range(1, 10)
        )


def test_a_what_if_says_so_too(tmp_path):
    file = FORMATS / "sim-1-first-air.rec"
    result = CommandLine(tmp_path)("replay", file, "--trust", "--without", "crash_damage")
    assert says_so(result.stdout.splitlines())
