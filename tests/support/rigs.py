"""Dynamics vehicles in a bare simulation, and ways to drive and measure them."""

import math

import numpy as np

from motorpool.assets.catalog import Catalog
from motorpool.common.vectors import Quat, Vec3
from motorpool.sim.events import Impact
from motorpool.sim.maths.rotation import from_yaw, rotate
from motorpool.sim.maths.vectors import frame_of, to_local
from support.yard import Yard, hills, world

G = 9.81
HATCH = """
name = "hatch"
model = "dynamics"
[body]
mass = 1100
yaw_inertia = 1800
cog_height = 0.55
[[axles]]
offset = 1.15
track = 1.4
wheel_radius = 0.32
steer_max = 0.6
driven = true
cornering_stiffness = 130000
[[axles]]
offset = -1.42
track = 1.4
wheel_radius = 0.32
cornering_stiffness = 105000
"""


def kind_of(text):
    catalog = Catalog({"vehicles/car.toml": text.encode()})
    assert catalog.problems == []
    return next(kind for kind in catalog if catalog.source_of(kind) == "vehicles/car.toml")


def hatch(tables=""):
    return kind_of(HATCH + tables)


def built_in(name):
    return Catalog().resolve(name).kind


def slope(degrees):
    """The ground rises along z, and is 50 m high at the origin."""
    return Yard(hills(lambda x, z: 50 + z * math.tan(math.radians(degrees))), max_vehicles=4)


def sea(level=50.0, **settings):
    """Water over a flat bed at height 0."""
    return Yard(world(water_level=level), max_vehicles=16, **settings)


def sized(mass, length, width, height, cog_height=None, top="", tables=""):
    """A kind with this body. `top` is its top-level keys, and `tables` its other tables."""
    body = f"mass = {mass}\nlength = {length}\nwidth = {width}\nheight = {height}"
    return kind_of(f"{top}\n[body]\n{body}\ncog_height = {cog_height or 0.4 * height}\n{tables}")


def on_its(side):
    """A rotation: on its "roof", or on its "left" or "right" side."""
    half = {"roof": math.pi, "left": math.pi / 2, "right": -math.pi / 2}[side] / 2
    return Quat(0.0, 0.0, math.sin(half), math.cos(half))


class Car:
    def __init__(self, kind, sim=None, *, at=(0, 0, 0), yaw=0.0, rotation=None, speed=0.0):
        self.kind = kind
        self.sim = sim = Yard(max_vehicles=16) if sim is None else sim
        rotation = rotation or from_yaw(yaw)
        self.slot = sim.add(
            1000 + len(sim), kind, zone="main", position=Vec3(*at), rotation=rotation
        )
        self.events = []
        self._effort = 0.0
        if speed:
            sim.set_velocity(self.slot, rotate(rotation, (0.0, 0.0, float(speed))))

    def __getattr__(self, reading):
        """`car.position` is `sim.position(slot)`, and so on."""
        return getattr(self.sim, reading)(self.slot)

    @property
    def dynamics(self):
        return self.sim.dynamics.scripts.controller(self.slot)

    @property
    def up(self):
        return rotate(self.rotation, (0, 1, 0))

    @property
    def roll(self):
        """Negative while it leans to the left, which is outward in a positive turn."""
        return -math.asin(rotate(self.rotation, (1, 0, 0)).y)

    @property
    def pitch(self):
        return math.asin(rotate(self.rotation, (0, 0, 1)).y)

    @property
    def airspeed(self):
        return self.velocity.length()

    @property
    def impacts(self):
        return [event for event in self.events if isinstance(event, Impact)]

    def attach(self, controller):
        assert self.sim.dynamics.scripts.attach(self.slot, controller)
        return self

    def gauge(self, name):
        return self.dynamics.data["vehicle", name]

    def launch(self):
        """Wake it, as a spawn in the air or on water would."""
        self.sim.wake(self.slot)
        return self

    def wait(self, seconds):
        for _ in range(round(seconds * self.sim.settings.tick_hz)):
            self.events += self.sim.step()
        return self

    def drive(self, seconds, steer=0.0, drive=0.0, handbrake=False, *, pitch=0, roll=0, lift=0):
        flight = (pitch, roll, lift)
        for _ in range(round(seconds * self.sim.settings.tick_hz)):
            assert self.sim.set_input(self.slot, steer, drive, handbrake, 0, None, flight)
            self.events += self.sim.step()
        return self

    def cruise(self, seconds, speed, steer=0.0):
        """Hold a speed with the throttle."""
        for _ in range(round(seconds * 20)):
            error = speed - self.speed
            self._effort = min(max(self._effort + 0.02 * error, 0.0), 1.0)
            self.drive(0.05, steer, max(self._effort + 0.6 * error, 0.0))
        return self


def energy(craft, level=None):
    """For each kilogram. In water, that of the water that the hull has pushed aside counts too."""
    body, rig = craft.sim._bodies[craft.slot], craft.sim.dynamics.pools.views.rigs[craft.slot]
    if not rig.mass:
        turning = body.wy**2 * body.inverse_mass / body.inverse_yaw_inertia
        return (craft.airspeed**2 + turning) / 2 + G * body.y
    frame = frame_of(body)
    spin = np.square(to_local(frame, (body.wx, body.wy, body.wz)))
    turning = spin @ (rig.pitch_inertia, rig.yaw_inertia, rig.roll_inertia) / rig.mass
    total = (craft.airspeed**2 + turning) / 2 + G * (body.y + frame[1][1] * rig.cog_height)
    if level is not None:
        size = craft.kind.body
        across = np.array([-1, 1]) / np.sqrt(12)
        x, y, z = np.meshgrid(across, (np.arange(400) + 0.5) / 400, across)
        tilt = [axis[1] for axis in frame]
        heights = body.y + x * size.width * tilt[0] + y * size.height * tilt[1]
        depths = np.maximum(level - heights - z * size.length * tilt[2], 0)
        total += 1000 * G * size.length * size.width * size.height * depths.mean() / rig.mass
    return total


def drive(server, vehicle, seconds, steer=0.0, drive=0.0, handbrake=False, **flight):
    """Hold an input on a server's vehicle."""
    for _ in range(round(seconds * 20)):
        axes = {"steer": steer, "drive": drive, "handbrake": handbrake, **flight}
        assert server.vehicles.set_input(vehicle, **axes)
        server.tick()
