import os
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

from motorpool.common.errors import MotorpoolError
from motorpool.sim.events import WallContact
from support.threads import share_small_worlds
from support.town import play, town, town_hash, town_world
from support.yard import Yard, train, uncompiled

# A change to this breaks every recording. `python -m support.town` in tests/ prints the new one.
GOLDEN = "fcd30c527606b05c5f1da029d4208c5f"


def hash_in_a_new_process(**environment):
    return subprocess.run(
        [sys.executable, "-m", "support.town"],
        cwd=Path(__file__).parents[1],
        env={**os.environ, **environment},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout.strip()


def test_the_golden_hash_of_10_000_ticks():
    assert town_hash() == GOLDEN


@pytest.mark.slow
def test_several_threads_agree(monkeypatch):
    share_small_worlds(monkeypatch, batch_size=1)
    assert town_hash(threads=3) == GOLDEN


@pytest.mark.parametrize("seed", ["1", "4242"])
@pytest.mark.slow
def test_other_processes_and_hash_seeds_agree(seed):
    assert hash_in_a_new_process(PYTHONHASHSEED=seed) == GOLDEN


@pytest.mark.slow
def test_a_generic_processor_agrees(tmp_path):
    assert hash_in_a_new_process(NUMBA_CPU_NAME="generic", MOTORPOOL_CACHE=str(tmp_path)) == GOLDEN


def test_the_town_meets_every_kind_of_obstacle():
    events = [event for events in play(town(), 0, 3000) for event in events]
    met = {event.what if isinstance(event, WallContact) else "vehicle" for event in events}
    assert met == {"bounds", "box", "mesh", "vehicle"}


def test_kernels_give_the_same_bits_in_plain_python():
    compiled, plain = town(), town()
    for sim in (compiled, plain):
        list(play(sim, 0, 200))
    plain._compiled = uncompiled
    assert plain.run(40) == compiled.run(40)
    assert plain.state_hash() == compiled.state_hash()


@pytest.mark.parametrize("tick", [0, 53, 777])
def test_a_snapshot_continues_bit_for_bit(tick):
    first, second = town(), town()
    list(play(first, 0, tick))
    list(play(second, 5000, 90))
    first.notify_contact(1, 2, 3.0)
    second.restore(msgspec.msgpack.decode(msgspec.msgpack.encode(first.snapshot())))
    assert list(play(second, tick, 400)) == list(play(first, tick, 400))
    assert second.state_hash() == first.state_hash()
    assert second.snapshot() == first.snapshot()


def test_a_snapshot_of_other_vehicles_or_limits_is_refused():
    snapshot, fewer = town().snapshot(), town()
    fewer.remove(3)
    with pytest.raises(MotorpoolError, match="other vehicles"):
        fewer.restore(snapshot)
    with pytest.raises(MotorpoolError, match="max_vehicles"):
        Yard().restore(snapshot)


def test_one_bodys_state_predicts_it_in_a_simulation_with_another_clock():
    server, client = Yard(town_world()), Yard(town_world())
    server.drive(server.put((0, 3, -70)), 33, steer=0.1)
    client.run(500)
    client.put((80, 0, 80))
    slot = client.put()
    client.set_body_state(slot, server.get_body_state(0))
    for sim, car in ((server, 0), (client, slot)):
        sim.run(15)
        sim.drive(car, 100, steer=-0.2)
    assert client.motion_state(slot) == server.motion_state(0)


def test_a_state_that_does_not_fit_is_refused():
    sim = Yard()
    car, engine = sim.put(), sim.put(kind=train())
    for state in (b"", sim.get_body_state(engine)):
        with pytest.raises(MotorpoolError, match="another kind"):
            sim.set_body_state(car, state)
