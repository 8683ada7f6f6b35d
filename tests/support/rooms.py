"""Sealed rooms, and players who act on a server as its clients do."""

import math
from dataclasses import dataclass

from motorpool import Server
from motorpool.net.game.operations import offer_client_operations
from motorpool.sim.maths.rotation import from_yaw, turned

from .plugins import write
from .yard import obj

OPEN_TO_ALL = '[groups.default]\npermissions = ["motorpool.spawn"]\n'
# They take most of a start's time, and crash damage would end a throw early.
NO_BUNDLED_PLUGINS = """[plugins]
disabled = ["admin", "auto_register", "bots", "crash_damage", "decay", "moderation", "respawn"]
"""


def box(center, size, yaw=0.0):
    return f"[[zones.main.boxes]]\ncenter = {list(center)}\nsize = {list(size)}\nyaw = {yaw}\n"


def mesh(folder, *faces):
    (folder / "map.obj").write_bytes(obj(*faces))
    return 'mesh = "map.obj"\n'


@dataclass(frozen=True)
class Room:
    """It stands around the origin. With no `thickness` it is a mesh, which may have a `ridge`."""

    half_x: float = 4.0
    half_z: float = 4.0
    height: float = 3.0
    thickness: float = 0.2
    ridge: float = 0.0
    floor: float = 0.0
    yaw: float = 0.0

    def to_world(self, x, y, z):
        x, _, z = turned(from_yaw(self.yaw), (x, 0.0, z))
        return x, y + self.floor, z

    def holds(self, point):
        """Whether a point is nearer to the inside than to the outside."""
        x, y, z = turned(from_yaw(-self.yaw), tuple(point))
        y, skin = y - self.floor, self.thickness / 2
        top = self.height + self.ridge * (1 - abs(x) / self.half_x)
        is_over = abs(x) < self.half_x + skin and abs(z) < self.half_z + skin
        return is_over and -skin < y < top + skin

    def settings(self, folder):
        """The keys of `[zones.main]` that build it."""
        x, z, h, t = self.half_x, self.half_z, self.height, self.thickness
        if t:
            wide, long = 2 * (x + t), 2 * (z + t)
            parts = [((0, y, 0), (wide, t, long)) for y in (-t / 2, h + t / 2)]
            parts += [((side * (x + t / 2), h / 2, 0), (t, h, long)) for side in (-1, 1)]
            parts += [((0, h / 2, side * (z + t / 2)), (wide, h, t)) for side in (-1, 1)]
            return "".join(box(self.to_world(*at), size, self.yaw) for at, size in parts)
        gable = [(-x, 0), (x, 0), (x, h), (0, h + self.ridge), (-x, h)]
        faces = [[(*corner, end) for corner in gable] for end in (-z, z)]
        for a, b in zip(gable, gable[1:] + gable[:1], strict=True):
            faces.append([(*a, -z), (*b, -z), (*b, z), (*a, z)])
        return mesh(folder, *([self.to_world(*corner) for corner in face] for face in faces))


ROOMS = {
    "thin": Room(thickness=0.02),
    "thick": Room(thickness=1.0),
    "mesh": Room(thickness=0.0),
    "gable": Room(thickness=0.0, ridge=8.0),
}


class Site(Server):
    """A server whose zone "main" has these keys. `before` holds other tables of the settings."""

    def __init__(self, folder, zone="", before=""):
        write(folder / "motorpool.toml", f"{NO_BUNDLED_PLUGINS}{before}\n[zones.main]\n{zone}")
        write(folder / "permissions.toml", OPEN_TO_ALL)
        super().__init__(folder, seed=1)
        offer_client_operations(engine := self._persistent.engine)
        self._perform = engine.inbox.perform

    def ask(self, player, type, **fields):
        """Send a request, and return why it was refused, or None."""
        request = {"type": type, "id": 1, **fields}
        return self._perform("client.act", player=player.id, request=request)["reason"]

    def walk(self, player, x, z, ticks=1):
        """Walk, and return each place on the way."""
        places = []
        for _ in range(ticks):
            self._perform("client.move", inputs=[], walks=[(player.id, x, z, None)])
            places.append(player.position)
        return places

    def seated(self, kind, name="ada", **options):
        player, vehicle = self.players.join(name), self.vehicles.spawn(kind, **options)
        assert self.vehicles.enter(vehicle, player, force=True)
        return player, vehicle


def middle(vehicle):
    height = vehicle.kind.body.height / 2
    return vehicle.position + turned(vehicle.rotation, (0.0, height, 0.0))


def heading(angle):
    return math.sin(angle), math.cos(angle)
