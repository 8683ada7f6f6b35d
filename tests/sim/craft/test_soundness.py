"""Whatever a craft is made of, it gains no energy without power, and carries on to the bit."""

from random import Random

import msgspec
import numpy as np
import pytest

from motorpool.common.errors import MotorpoolError
from motorpool.common.vectors import Quat, Vec3
from support.rigs import Car, G, built_in, energy, kind_of, sea, sized
from support.yard import Yard, hills, uncompiled

PARTS = ("[hull]", "[[wings]]", "[rotor]", "[envelope]")
FLEET = ("plane", "helicopter", "blimp", "boat", "truck", "trailer", "coupe")


def any_rotation(random):
    parts = np.array([random.gauss(0, 1) for _ in range(4)])
    return Quat(*(parts / np.linalg.norm(parts)).tolist())


@pytest.mark.parametrize("seed", range(24))
def test_in_the_air_energy_never_rises_without_power(seed):
    random = Random(seed)
    engine = ("plane", "plane", "helicopter", "blimp")[seed % 4]
    assists = random.choice(["true", "false"])
    kind = kind_of(f'based_on = "{engine}"\n[flight]\nassists = {assists}')
    craft = Car(kind, at=(0, 3000, 0), rotation=any_rotation(random), speed=random.uniform(1, 40))
    craft.sim.set_powered(craft.slot, False)
    before = energy(craft)
    for _ in range(20):
        axes = {
            name: random.uniform(-1.5, 1.5) for name in ("steer", "drive", "pitch", "roll", "lift")
        }
        for _ in range(20):
            after = energy(craft.drive(0.05, **axes))
            assert after <= before
            before = after


@pytest.mark.parametrize("seed", range(8))
def test_on_water_energy_never_rises_without_power(seed):
    random = Random(seed)
    kind = sized(random.uniform(500, 5000), 5, 2.2, 1.4, top='engine = "boat"')
    heel = Quat(random.uniform(-0.2, 0.2), 0.0, random.uniform(-0.2, 0.2), 1.0)
    heel = Quat(*(np.array(heel) / np.linalg.norm(heel)).tolist())
    craft = Car(kind, sea(), at=(0, 52, 0), rotation=heel, speed=random.uniform(5, 20))
    craft.sim.set_powered(craft.slot, False)
    before = energy(craft, 50)
    for _ in range(100):
        after = energy(craft.drive(0.05, random.uniform(-2, 2), 1), 50)
        # Stepping a spring blurs its energy, here by less than a fall of 5 mm.
        assert after <= before + 0.005 * G
        before = min(before, after)


@pytest.mark.parametrize("seed", range(40))
def test_any_mix_of_any_proportions_stays_finite_and_slow(seed):
    random = Random(seed)

    def wide(low, high):
        return low * (high / low) ** random.random()

    tables = "\n".join(random.sample(PARTS, random.randint(1, 4)))
    tables += f"\n[handling]\nmax_speed = {wide(0.1, 300)}\nacceleration = {wide(0.01, 50)}"
    body = wide(0.1, 1e7), wide(0.1, 100), wide(0.1, 30), wide(0.1, 30)
    kind = sized(*body, top='model = "dynamics"', tables=tables)
    sim = sea(substep_hz=random.choice([20, 60, 160]))
    craft = Car(kind, sim, at=(0, random.uniform(45, 60), 0), rotation=any_rotation(random))
    sim.crafts.set_crew(craft.slot, manned=True, floating=random.random() < 0.5)
    for _ in range(20):
        names = ("steer", "drive", "pitch", "roll", "lift")
        craft.drive(0.5, **{name: random.uniform(-1.5, 1.5) for name in names})
        assert craft.position.length() < 5000


def regatta():
    bay = hills(lambda x, z: np.clip(10 + x / 8, 0, 12), half=100, water_level=10.0)
    sim = Yard(bay, max_vehicles=8)
    places = [(60, -60), (60, 60), (30, 0), (-40, 0), (80, 0), (80, -7), (18, 40)]
    for name, (x, z) in zip(FLEET, places, strict=True):
        slot = sim.put((x, 12 if x > 0 else 10, z), built_in(name))
        sim.crafts.set_crew(slot, manned=True, floating=True)
    sim.set_carried(5, 4, hitched=True)
    return sim


def play(sim, first_tick, ticks):
    events = []
    for tick in range(first_tick, first_tick + ticks):
        draw = Random(tick // 20).uniform
        for slot in range(len(sim)):
            flight = draw(-1, 2), draw(-1, 1), draw(-1, 2)
            sim.set_input(slot, draw(-1, 1), draw(-0.5, 2), False, 0, None, flight)
        events += sim.step()
    return events


def test_kernels_give_the_same_bits_in_plain_python():
    compiled, plain = regatta(), regatta()
    for sim in (compiled, plain):
        play(sim, 0, 200)
    plain._compiled = uncompiled
    assert play(plain, 200, 15) == play(compiled, 200, 15)
    assert plain.state_hash() == compiled.state_hash()


@pytest.mark.parametrize("tick", [0, 53, 333])
def test_a_snapshot_continues_bit_for_bit(tick):
    first, second = regatta(), regatta()
    play(first, 0, tick)
    play(second, 700, 90)
    second.restore(msgspec.msgpack.decode(msgspec.msgpack.encode(first.snapshot())))
    assert play(second, tick, 200) == play(first, tick, 200)
    assert second.snapshot() == first.snapshot()


def test_a_state_that_lacks_its_craft_is_refused():
    craft = Car(built_in("helicopter")).drive(1, lift=1)
    with pytest.raises(MotorpoolError, match="another kind"):
        craft.dynamics.set_state(craft.get_body_state[:-8])


def test_axes_go_stale_and_one_that_is_not_finite_drops_the_input():
    craft = Car(built_in("helicopter")).drive(3, lift=1)
    assert not craft.sim.set_input(craft.slot, 0.0, 1.0, False, 0, None, (0.0, np.nan, 0.0))
    assert craft.sim.set_inputs([craft.slot], 0, 1, False, 0, 0, np.inf).tolist() == [False]
    assert craft.wait(6).velocity == pytest.approx(Vec3(0, 0, 0), abs=0.02)
