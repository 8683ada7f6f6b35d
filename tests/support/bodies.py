"""Vehicles of any mass and size, and what can be measured about several at once."""

from functools import cache

from motorpool.common.vectors import Quat
from motorpool.sim.maths.rotation import rotate
from support.rigs import G, kind_of


@cache
def sized(mass, length, width, height, cog, tables="", *, model="dynamics", axle=""):
    axles = "".join(
        f"[[axles]]\noffset = {way * 0.31 * length}\ntrack = {0.85 * width}\n{job}\n{axle}\n"
        for way, job in ((1, "steer_max = 0.55"), (-1, "driven = true"))
    )
    return kind_of(
        f'model = "{model}"\n[body]\nmass = {mass}\nlength = {length}\nwidth = {width}\n'
        f"height = {height}\ncog_height = {cog}\n{axles}{tables}"
    )


def truck(model="dynamics", tables=""):
    return sized(6000, 8, 2.5, 2.6, 1.0, tables, model=model)


def turned_into(car, vector):
    x, y, z, w = car.rotation
    return rotate(Quat(-x, -y, -z, w), vector)


def place_on(carrier, car):
    """Where `car` is, in the frame of `carrier`."""
    return turned_into(carrier, car.position - carrier.position)


def energy(car):
    """Of the body's travel, height and spin, and of any wheels, springs and anti-roll bars."""
    body, spec = car.sim._bodies[car.slot], car.kind.body
    height = body.y + car.up.y * spec.cog_height
    total = spec.mass * (sum(v * v for v in car.velocity) / 2 + G * height)
    if car.kind.model != "dynamics":
        return total + body.wy**2 / body.inverse_yaw_inertia / 2
    rig, wheels, *_ = car.sim.dynamics.pools.parts(car.slot)
    inertias = (rig.pitch_inertia, rig.yaw_inertia, rig.roll_inertia)
    spins = turned_into(car, (body.wx, body.wy, body.wz))
    total += sum(inertia * spin**2 for inertia, spin in zip(inertias, spins, strict=True)) / 2
    depths = [min(max(wheel.depth, 0), wheel.travel) for wheel in wheels]
    for wheel, depth in zip(wheels, depths, strict=True):
        total += (wheel.inertia * wheel.speed**2 + wheel.spring * depth**2) / 2
        total += wheel.anti_roll * (depth - depths[wheel.partner]) ** 2 / 4
    return total
