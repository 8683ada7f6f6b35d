"""Small worlds for driving the simulation by itself."""

import io

import numpy as np
from msgspec.structs import replace
from PIL import Image

from motorpool.common.vectors import Vec3
from motorpool.sim.maths.rotation import from_yaw
from motorpool.sim.record_arrays import views
from motorpool.sim.settings import BoxSpec, HeightmapSpec, SimSettings, ZoneSpec
from motorpool.sim.simulation import Simulation
from motorpool.sim.specs import BodySpec, Chassis, Handling, Rail
from motorpool.sim.world import SimWorld

CAR = Chassis()
FRICTIONLESS = {"max_speed": 200.0, "coasting": 0.0, "drag": 0.0, "grip": 0.0}


def chassis(**keys):
    """A planar chassis, from any keys of `[body]` and `[handling]`."""
    body = {key: keys.pop(key) for key in BodySpec.__struct_fields__ if key in keys}
    return Chassis(body=BodySpec(**body), handling=Handling(**keys))


def puck(**keys):
    """A chassis that nothing slows."""
    return chassis(**{**FRICTIONLESS, **keys})


def train(cars=3, **keys):
    return replace(chassis(mass=40_000, width=3, **keys), model="rail", rail=Rail(cars=cars))


def box(center, size, **keys):
    return BoxSpec(center=center, size=size, **keys)


def png(pixels, dtype=np.uint8):
    stream = io.BytesIO()
    Image.fromarray(np.asarray(pixels).astype(dtype)).save(stream, "PNG")
    return stream.getvalue()


def obj(*faces):
    """An OBJ file of polygons, each a list of corners."""
    lines = []
    for face in faces:
        lines += [f"v {x} {y} {z}" for x, y, z in face]
        lines.append("f " + " ".join(str(index) for index in range(-len(face), 0)))
    return "\n".join(lines).encode()


def world(files=None, kinds=None, **zone):
    """One zone, "main". `kinds` is the `[surfaces]` table."""
    return SimWorld({"main": ZoneSpec(**zone)}, kinds or {}, (files or {}).__getitem__)


def hills(height_at, half=50, **zone):
    """A world with a heightmap of `height_at(x, z)`, from 0 to 100 m, sampled each metre."""
    x, z = np.meshgrid(*[np.arange(-half, half + 1.0)] * 2)
    pixels = np.round(np.broadcast_to(height_at(x, z), x.shape) * 655.35)
    spec = HeightmapSpec(file="hills.png", high=100, area=(-half, -half, half, half))
    return world({"hills.png": png(pixels, np.uint16)}, heightmap=spec, **zone)


def level_face(y, half):
    return [(-half, y, -half), (-half, y, half), (half, y, half), (half, y, -half)]


def sealed_room(made_of, half, height):
    """A world with one room around the origin, of thin "boxes" or a "mesh". Its floor is at 0."""
    if made_of == "mesh":
        floor, roof = level_face(0, half), level_face(height, half)
        walls = ([floor[i - 1], floor[i], roof[i], roof[i - 1]] for i in range(4))
        return world({"room.obj": obj(floor, roof, *walls)}, mesh="room.obj")
    thin, wide, out = 0.05, 2 * half + 0.1, half + 0.025
    boxes = [box((0, y, 0), (wide, thin, wide)) for y in (-0.025, height + 0.025)]
    boxes += [box((x, height / 2, 0), (thin, height, wide)) for x in (-out, out)]
    boxes += [box((0, height / 2, z), (wide, height, thin)) for z in (-out, out)]
    return world(boxes=tuple(boxes))


def uncompiled(kernel):
    return lambda *values: kernel(*(views(v) if isinstance(v, tuple) else v for v in values))


class Yard(Simulation):
    def __init__(self, ground=None, **settings):
        super().__init__(SimSettings(**settings), ground or world())
        self._ids = 0

    def put(self, at=(0, 0, 0), kind=CAR, *, yaw=0.0, velocity=None, zone="main", id=None, **keys):
        self._ids += 1
        pose = {"position": Vec3(*at), "rotation": from_yaw(yaw)}
        slot = self.add(id or self._ids, kind, zone=zone, **pose, **keys)
        if velocity is not None:
            self.set_velocity(slot, Vec3(*velocity))
        return slot

    def press(self, slot, steer=0.0, drive=0.0, *, handbrake=False, flags=0, tick=None):
        return self.set_input(slot, steer, drive, handbrake, flags, tick)

    def run(self, ticks):
        return [event for _ in range(ticks) for event in self.step()]

    def drive(self, slot, ticks, steer=0.0, drive=1.0, *, handbrake=False):
        events = []
        for _ in range(ticks):
            self.press(slot, steer, drive, handbrake=handbrake)
            events += self.step()
        return events
