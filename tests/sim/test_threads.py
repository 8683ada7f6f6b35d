"""Any number of threads gives the result of one, to the bit."""

import gc
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from random import Random

import numpy as np
import pytest
from msgspec.structs import replace

from motorpool import Server
from motorpool.common.cores import usable_cores
from motorpool.common.vectors import Vec3
from motorpool.sim import state, stepping
from motorpool.sim.overrides import Seam
from motorpool.sim.record_arrays import raw
from motorpool.sim.settings import TrackSpec
from support.bodies import truck
from support.process import wait_until
from support.rigs import built_in, drive, on_its
from support.threads import share_small_worlds
from support.yard import CAR, Yard, box, hills, train

COUPE, DECK = built_in("coupe"), truck(tables="[deck]")
KINDS = (CAR, COUPE, CAR, built_in("kart"), COUPE, built_in("helicopter"), CAR, built_in("boat"))
SIDE, SPACING = 16, 28
# The threads, and the bodies in a batch. In a batch, every body that isn't deferred steps before
# any that is, so with large ones a wrong plan shows however the system schedules the threads.
TEAMS = [(2, 130), (2, 20), (3, 1), (8, 5)]


@pytest.fixture(autouse=True)
def small_worlds_use_threads(monkeypatch):
    share_small_worlds(monkeypatch, 8)


def workers():
    return [thread for thread in threading.enumerate() if thread.name == "motorpool-physics"]


@cache
def valley():
    corners = ((-200, 6, -200), (200, 6, -200), (200, 6, 200), (-200, 6, 200))
    return hills(
        lambda x, z: 5 + np.sin(x / 19) * np.sin(z / 23) - 4 * (abs(x) + abs(z) < 80),
        half=220,
        bounds=(-220, -220, 220, 220),
        water_level=3.5,
        boxes=tuple(box((x, 5, 112), (9, 8, 9), yaw=x) for x in range(-196, 200, 28)),
        tracks=(TrackSpec(points=corners, loop=True),),
    )


def traffic(threads, **settings):
    """Every model, with stacks, trailers and loads, and woken in no order."""
    sim, dice = Yard(valley(), max_vehicles=360, max_train_cars=3, **settings), Random(1)
    sim.stepper.threads = threads
    for index in range(SIDE * SIDE):
        x, z = ((n - SIDE / 2 + 0.5) * SPACING for n in divmod(index, SIDE))
        y = sim.ground_height("main", x, 0.0, z)
        if index % 19 == 0:
            sim.put((x, y, z), DECK)
            sim.put((x, y + 1.2, z - 1.3), COUPE)
            pose = {"position": Vec3(x, y + 4.5, z - 1), "rotation": on_its("roof")}
            sim.add(1000 + index, COUPE, zone="main", **pose)
        elif index % 11 == 0:
            kind, trailer = dice.choice((COUPE, built_in("truck"))), built_in("trailer")
            tower, behind = sim.put((x, y, z), kind), trailer.hitch.reach(trailer.body)
            towed = sim.put((x, y, z - kind.body.length / 2 - behind), trailer)
            sim.set_carried(towed, tower, hitched=True)
        elif index % 23 == 0:
            sim.set_carried(sim.put((x, y + 2, z)), sim.put((x, y, z)))
        else:
            sim.put((x, y, z), KINDS[index % len(KINDS)], yaw=dice.uniform(0, 6))
    sim.put((0, 6, -200), train())
    for slot in dice.sample(range(len(sim)), len(sim)):
        sim.wake(slot)
    return sim


def play(sim, ticks, seconds=None):
    """All that can be told of the run. A snapshot has the order of the grid and the awake list."""
    dice, events, slots = np.random.default_rng(2), [], np.arange(len(sim))
    for tick in range(ticks):
        if tick % 20 == 0:
            steer, pedal = dice.uniform(-1, 1, len(slots)), dice.uniform(-1, 2, len(slots))
            pedal[dice.random(len(slots)) < 0.2] = 0
            for slot in dice.choice(slots, 6).tolist():
                sim.shove(slot, Vec3(*dice.uniform(-4000, 4000, 3) * (1, 0.1, 1)), Vec3(0, 90, 50))
        sim.set_inputs(slots, steer * (pedal != 0), pedal)
        events.append((sim.step(seconds), sim.take_moved().tolist()))
    return events, sim.snapshot()


def logged(sim):
    log = raw(sim.stepper._pool._tables[-1].log)
    return set(log["kind"][(log["slot"] != 0) | (log["other"] != 0)].tolist())


def plain(threads):
    sim = traffic(threads)
    played = play(sim, 50)
    assert sim.counters.envelope_clamps
    assert len({type(event) for events, _ in played[0] for event in events}) == 4
    assert threads == 1 or logged(sim) >= {state.CELL_ENTRY, state.DEFERRED_ENTRY}
    return played


def scripted(threads):
    """Scripts see, and push, bodies that step before and after their own."""
    sim, seen, caller = traffic(threads), [], threading.get_ident()

    def meddle():
        assert threading.get_ident() == caller
        seen.append(sim.poses(range(len(sim))).tobytes())
        sim.apply_impulse(len(seen) * 7 % len(sim), 1, 0, 0)

    trailer = next(slot for slot in range(len(sim)) if sim._bodies[slot].hitched)
    for slot in (trailer, *list(sim.dynamics.chassis)[::50]):
        sim.dynamics.scripts.binding(slot).subscribe("pre_dynamics_step", meddle)
    played = play(sim, 12)
    assert len(seen) > 100
    return played, seen


def with_seams(threads):
    sim, caller = traffic(threads), threading.get_ident()

    def ground(query):
        assert threading.get_ident() == caller
        return 5 + query.points[:, 0] / 100, np.tile((-0.01, 1, 0), (len(query.points), 1))

    sim.set_seams([Seam("ground", ground), Seam("handling", lambda query: (1, 2, 0.5, 1))])
    return play(sim, 8)


def overflowing(threads):
    """One long step, in which the events run out of room."""
    limits = {"max_substeps_per_tick": 90, "input_stale_ticks": 30}
    sim = traffic(threads, wall_contact_cooldown_seconds=0, wall_contact_min_speed=0, **limits)
    sim._counters.events = len(sim.arrays.events) - 70
    played = play(sim, 1, seconds=1.5)
    assert sim.counters.dropped_events
    return played


def growing(threads):
    """The pools of wheels and blocks are replaced between steps."""
    sim = traffic(threads)
    first, pools = play(sim, 5), sim.dynamics.pools.arrays
    long = replace(DECK, axles=DECK.axles * 8)
    while sim.dynamics.pools.arrays is pools:
        sim.put((len(sim) % 20 * 10 - 100, 30, 0), long)
    return first, play(sim, 5)


@cache
def on_one_thread(scene):
    return scene(1)


@pytest.mark.parametrize(
    ("scene", "threads", "batch_size"),
    [(plain, *team) for team in TEAMS]
    + [
        (scene, *team)
        for scene in (scripted, with_seams, overflowing, growing)
        for team in TEAMS[1:3]
    ],
)
def test_threads_change_nothing(scene, threads, batch_size, monkeypatch):
    share_small_worlds(monkeypatch, batch_size)
    # Compared apart from the assertion, which would take minutes to describe a difference.
    is_same = scene(threads) == on_one_thread(scene)
    assert is_same


def test_two_simulations_step_at_once():
    with ThreadPoolExecutor() as callers:
        are_same = list(callers.map(plain, (2, 3))) == [on_one_thread(plain)] * 2
    assert are_same


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="It needs an interval timer.")
def test_a_signal_that_raises_leaves_the_step_whole():
    def interrupt(*_):
        if sim.dynamics.stepping and sim._counters.substep == 180:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            raise KeyboardInterrupt

    sim, alone = (traffic(threads, max_substeps_per_tick=180) for threads in (3, 1))
    before = signal.signal(signal.SIGVTALRM, interrupt)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.001, 0.001)
        with pytest.raises(KeyboardInterrupt):
            sim.step(3)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
    alone.stepper.step(3, ())
    assert sim.state_hash() == alone.state_hash()
    sim.dynamics.stepping = False
    assert sim.run(3) == alone.run(3)


def test_workers_end_when_their_simulation_is_collected():
    sim, others = traffic(4), set(workers())
    sim.step()
    own = set(workers()) - others
    assert len(own) == 3
    del sim
    gc.collect()
    wait_until(lambda: not own & set(workers()))


def test_a_server_has_the_threads_that_it_is_set_to_until_it_stops(tmp_path, monkeypatch):
    monkeypatch.setattr(stepping, "LEAST_SHARED_COST", 3)
    (tmp_path / "motorpool.toml").write_text("[server]\nthreads = 5")
    others, counts = set(workers()), []
    with Server(tmp_path) as server:
        for x in range(3):
            drive(server, server.vehicles.spawn("sedan", position=(20 * x, 0, 0)), 0.1, drive=1)
            counts.append(len(set(workers()) - others))
    assert counts == [0, 0, 4]
    assert set(workers()) <= others


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 6),
        ({"cpu.max": "max 100000\n"}, 6),
        ({"cpu.max": "250000 100000\n"}, 2),
        ({"cpu.max": "20000 100000\n"}, 1),
        ({"cpu.max": "900000 100000\n"}, 6),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 6),
        ({"cpu/cpu.cfs_quota_us": "300000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 3),
    ],
)
def test_the_default_keeps_to_affinity_and_quota(files, cores, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(6)), raising=False)
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert usable_cores(tmp_path) == cores
