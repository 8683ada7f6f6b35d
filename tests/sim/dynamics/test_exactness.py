"""No input breaks the solver, and a state carries on to the bit."""

import hashlib
from random import Random

import msgspec
import numpy as np
import pytest

from motorpool.common.errors import MotorpoolError
from motorpool.common.vectors import Vec3
from motorpool.sim.dynamics.api.data_bus import IDS
from motorpool.sim.record_arrays import raw
from support.rigs import HATCH, Car, built_in, hatch, kind_of
from support.threads import share_small_worlds
from support.town import town_world
from support.yard import CAR, Yard, uncompiled

# A change to this breaks every recording that holds a dynamics vehicle.
GOLDEN = "4110efb98c3090715683044f4de24859"

KINDS = (
    built_in("coupe"),
    hatch('[dynamics.clutch]\ntype = "disc"\n[dynamics.engine]\ncan_stall = true'),
    hatch('driven = true\n[dynamics.motor]\n[dynamics.differential]\ntype = "locked"'),
    hatch("[[axles]]\ndriven = true\n[dynamics.suspension]\nadvanced_damper = true"),
    kind_of(
        HATCH.replace("track = 1.4", "track = 0") + "[dynamics]\ntire_side_deflection_rate = 9"
    ),
    CAR,
)


def rally():
    sim = Yard(town_world(), max_vehicles=16)
    for index in range(12):
        sim.put((index % 6 * 8 - 20, 3.5, index // 6 * 9 + 40), KINDS[index % 6], yaw=index)
    return sim


def play(sim, first_tick, ticks, seed=0):
    """What is asked of the vehicles depends on the seed and the tick alone."""
    events = []
    for tick in range(first_tick, first_tick + ticks):
        draw = Random(seed * 1000 + tick // 10).uniform
        for slot in range(len(sim)):
            sim.press(slot, draw(-1.2, 1.2), draw(-1, 2), handbrake=draw(0, 1) < 0.1)
        if tick % 40 == 0:
            force, torque = (Vec3(draw(-500, 500), draw(0, 600), draw(-500, 500)) for _ in "ft")
            sim.shove(tick // 40 % len(sim), force, torque)
        events += sim.step()
    return events


def assert_finite(sim):
    for table in (sim.arrays.bodies, *sim.dynamics.pools.arrays[:4]):
        for name in raw(table).dtype.names:
            assert np.isfinite(raw(table)[name]).all(), name


@pytest.mark.parametrize("substeps", range(1, 21))
def test_random_input_gives_no_nan(substeps):
    sim, random = rally(), Random(substeps)
    cars = [sim.dynamics.scripts.controller(slot) for slot in sim.dynamics.chassis]
    for car in cars:
        car.solver_substeps = substeps
    for tick in range(0, 400, 10):
        play(sim, tick, 10, substeps)
        for car in cars:
            channel = random.choice(["input", "settings"])
            value = random.choice([random.randint(-2, 6), random.randint(-20_000, 20_000)])
            car.data[channel, random.choice(IDS[channel])] = value
        sim.set_tires(random.randrange(12), random.getrandbits(6))
        assert_finite(sim)
    assert sim.poses(range(12))[:, 1].max() < 30


@pytest.mark.parametrize("seed", range(40))
def test_a_kind_of_any_proportions_gives_no_nan(seed):
    random = Random(seed)

    def wide(low, high):
        return low * (high / low) ** random.random()

    axles = "".join(
        f"[[axles]]\noffset = {random.uniform(-5, 5)}\ntrack = {random.choice([0, wide(0.1, 5)])}\n"
        f"wheel_radius = {wide(0.02, 3)}\nsteer_max = {random.uniform(-1.5, 1.5)}\n"
        f"driven = {random.choice(['true', 'false'])}\n"
        + random.choice(["", f"cornering_stiffness = {wide(1, 1e9)}\nspring = {wide(1, 1e9)}\n"])
        for _ in range(random.randint(1, 5))
    )
    kind = kind_of(
        f'model = "dynamics"\n[body]\nmass = {wide(0.1, 1e7)}\ncog_height = {wide(0.01, 5)}\n'
        f"length = {wide(0.1, 30)}\nwidth = {wide(0.1, 8)}\nheight = {wide(0.1, 8)}\n"
        f"[handling]\nmax_speed = {wide(0.1, 1000)}\nacceleration = {wide(0.01, 1000)}\n"
        f"[dynamics]\nsubsteps = {random.randint(1, 20)}\nackermann = 1\n{axles}"
    )
    sim = Yard(town_world(), max_vehicles=1, substep_hz=random.choice([20, 60, 160]))
    sim.put((0, 3, 50), kind)
    play(sim, 0, 200, seed)
    assert_finite(sim)


@pytest.mark.parametrize("threads", [1, 3])
def test_the_golden_hash(threads, monkeypatch):
    share_small_worlds(monkeypatch, batch_size=1)
    sim, digest = rally(), hashlib.sha256()
    sim.stepper.threads = threads
    digest.update(repr(play(sim, 0, 2000)).encode())
    digest.update(sim.poses(range(12)).astype("<f8").tobytes())
    assert digest.hexdigest()[:32] == GOLDEN


def test_kernels_give_the_same_bits_in_plain_python():
    compiled, plain = rally(), rally()
    for sim in (compiled, plain):
        play(sim, 0, 70)
    plain._compiled = uncompiled
    assert play(plain, 70, 15) == play(compiled, 70, 15)
    assert plain.state_hash() == compiled.state_hash()


@pytest.mark.parametrize("tick", [0, 53, 333])
def test_a_snapshot_continues_bit_for_bit(tick):
    first, second = rally(), rally()
    play(first, 0, tick)
    play(second, 0, 90, seed=7)
    second.restore(msgspec.msgpack.decode(msgspec.msgpack.encode(first.snapshot())))
    assert play(second, tick, 200) == play(first, tick, 200)
    assert second.snapshot() == first.snapshot()


def test_the_hash_sees_inside_the_driveline():
    first, second = Car(hatch()), Car(hatch())
    for car in (first, second):
        car.sim.wake(car.slot)
    assert first.sim.state_hash() == second.sim.state_hash()
    second.dynamics.data["input", "clutch"] = 1
    assert first.sim.state_hash() != second.sim.state_hash()


def test_restoring_one_cars_state_repeats_its_run():
    car = Car(built_in("coupe")).drive(3.3, 0.2, 1)
    saved = car.dynamics.get_state()
    first = car.drive(3, -0.6, 1).drive(1, 0, -1).wheels, car.motion_state
    car.dynamics.set_state(saved)
    assert (car.drive(3, -0.6, 1).drive(1, 0, -1).wheels, car.motion_state) == first


def test_one_cars_state_predicts_it_in_another_simulation():
    server = Car(hatch()).drive(3.3, 0.2, 1)
    other = Car(built_in("coupe"), at=(900, 0, 0)).drive(7, drive=1)
    client = Car(hatch(), other.sim)
    client.sim.set_body_state(client.slot, server.get_body_state)
    assert client.drive(4, -0.3, 1).wheels == server.drive(4, -0.3, 1).wheels


def test_a_state_that_does_not_fit_is_refused_and_changes_nothing():
    car = Car(hatch()).drive(1, drive=1)
    own = car.get_body_state
    for state in (b"", own[:-9], own + b"x", Car(CAR).get_body_state, Car(KINDS[3]).get_body_state):
        with pytest.raises(MotorpoolError, match="This state is"):
            car.dynamics.set_state(state)
    assert car.get_body_state == own


def test_cars_keep_their_parts_while_others_come_and_go():
    alone, crowded = Car(hatch()), Car(hatch())
    handle = crowded.dynamics.wheels[0]
    for turn in range(30):
        slots = [
            crowded.sim.put((500 + 9 * i, 0, 0), KINDS[(turn + i) % 6]) for i in range(turn % 9)
        ]
        for car in (alone, crowded):
            car.drive(0.1, 0.1, 1)
        for slot in slots:
            crowded.sim.remove(slot)
    assert crowded.wheels == alone.wheels
    assert handle.angular_velocity == alone.wheels[0].angular_velocity
