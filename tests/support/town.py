"""A busy town that uses every part of the planar and rail models. Run it to print its hash."""

import hashlib
from random import Random

from motorpool.common.vectors import Vec3
from motorpool.sim.maths.rotation import sin_cos
from motorpool.sim.settings import HeightmapSpec, SurfaceSpec, TrackSpec
from support.yard import CAR, Yard, box, chassis, obj, png, train, world

KINDS = (CAR, chassis(mass=6000, length=7, width=2.4), chassis(mass=150, length=2, width=1.2))
CARS = 24


def town_world():
    levels = [
        [int(127 + 127 * sin_cos(x / 3)[0] * sin_cos(z / 4)[0]) for x in range(33)]
        for z in range(33)
    ]
    ramp = [(-8, 0, -40), (8, 0, -40), (8, 5, -10), (-8, 5, -10)]
    fence = [(20, 0, 20), (50, 0, 35), (50, 6, 35), (20, 6, 20)]
    corners = ((-60, 2, -60), (60, 2, -60), (60, 2, 60), (-60, 2, 60))
    return world(
        {"h.png": png(levels), "s.png": png([[0, 1], [2, 0]]), "m.obj": obj(ramp, fence)},
        {"ice": SurfaceSpec(id=1, grip=0.2), "mud": SurfaceSpec(id=2, speed=0.6, drag=0.1)},
        bounds=(-90, -90, 90, 90),
        heightmap=HeightmapSpec(file="h.png", high=3),
        surfaces="s.png",
        mesh="m.obj",
        boxes=tuple(box((x, 3, 15), (6, 8, 9), yaw=x / 20) for x in (-50, -25, 5)),
        tracks=(TrackSpec(points=corners, loop=True),),
    )


def town():
    sim = Yard(town_world(), max_vehicles=32, max_train_cars=8)
    for index in range(CARS):
        sim.put((index % 6 * 15 - 40, 3, index // 6 * 9 + 38), KINDS[index % 3], yaw=index)
    sim.put((0, 2, -60), train())
    return sim


def play(sim, first_tick, ticks):
    """Yields each tick's events. What is asked of the vehicles depends on the tick alone."""
    bots = range(4, CARS - 2)
    for tick in range(first_tick, first_tick + ticks):
        if tick == first_tick or tick % 100 == 0:
            draw = Random(tick // 100).random
            xs, zs = ([170 * draw() - 85 for _ in bots] for _ in "xz")
            axes = [(2 * draw() - 1, 1.5 * draw() - 0.5, draw() < 0.1) for _ in range(4)]
            struck = int(draw() * CARS)
        sim.drive_toward(bots, xs, zs)
        for slot, (steer, drive, handbrake) in enumerate(axes):
            sim.press(slot, steer, drive, handbrake=handbrake, tick=tick)
        sim.press(CARS, drive=axes[0][1])
        if tick % 100 == 50:
            sim.shove(struck, Vec3(200, 500, -100), Vec3(0, 80, 0))
        yield sim.step()


def town_hash(ticks=10_000, threads=1):
    sim, digest = town(), hashlib.sha256()
    sim.stepper.threads = threads
    for events in play(sim, 0, ticks):
        digest.update(repr(list(events)).encode())
        digest.update(sim.poses(range(CARS + 1)).astype("<f8").tobytes())
    return digest.hexdigest()[:32]


if __name__ == "__main__":
    print(town_hash())
