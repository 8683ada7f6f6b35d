"""Vehicles, loads and players are thrown at sealed rooms by every action, and none gets through.

Each has a side, inside or outside. It is teleported only to set up a throw, and on its own side.
"""

import math
from random import Random

import pytest

from support.rooms import Room, Site, heading, middle

REQUESTS = {
    "lockpick": {},
    "carjack": {},
    "unhook": {},
    "charge_battery": {},
    "damage": {"amount": 5},
    "repair": {"amount": 5},
    "siphon": {"amount": 5},
    "refuel": {"amount": 5},
    "damage_tire": {"index": 0},
    "change_tire": {"index": 0},
    "paint": {"color": "#123456"},
    "set_skin": {"skin": 3},
}
STYLES = ("thin", "thick", "mesh", "gable")


def random_room(dice, style):
    half_x, half_z = dice.uniform(6, 10), dice.uniform(6, 10)
    return Room(
        half_x,
        half_z,
        height=dice.choice([1.6, 2.5, 3.0, 6.0]),
        thickness={"thin": dice.choice([0.01, 0.1]), "thick": dice.uniform(0.4, 2)}.get(style, 0),
        ridge=half_x * dice.choice([0.4, 1.3, 3]) if style == "gable" else 0.0,
        floor=dice.choice([0.0, 0.0, 0.0, 3.5]),
        yaw=dice.choice([0.0, dice.uniform(-3, 3)]),
    )


class Siege:
    def __init__(self, site, room, dice):
        self.site, self.room, self.dice, self.vehicles = site, room, dice, site.vehicles
        # Trains ignore walls.
        self.kinds = [kind for kind in site.vehicles.kinds if kind.model != "rail"]
        self.is_inside, self.doing = {}, ""
        self.players = [site.players.join(name) for name in ("ada", "bob")]

    def play(self, act):
        """Clear the site, and choose a side and a wall for the next act."""
        self.vehicles.destroy_all()
        self.is_inside.clear()
        self.wall = self.dice.choice([(1, 0), (-1, 0), (0, 1), (0, -1)])
        self.along = self.dice.choice([0.0, self.dice.uniform(-1, 1), 1.0])
        self.outward = math.atan2(*self.wall) + self.room.yaw
        inside = self.dice.random() < 0.5
        self.doing = f"{act.__name__} from {'inside' if inside else 'outside'} {self.room}"
        act(self, inside)
        self.tick(5)

    # Setting up

    def place(self, inside, gap, margin):
        """A place `gap` from the chosen wall, and inside at least `margin` from the others."""
        room, (x, z) = self.room, self.wall
        out = -gap if inside else room.thickness + gap
        at = [
            way * (half + out) if way else self.along * (half - margin * inside)
            for way, half in ((x, room.half_x), (z, room.half_z))
        ]
        return room.to_world(at[0], 0.0 if inside else -room.floor, at[1])

    def overhead(self):
        room, roll = self.room, self.dice.uniform
        y = room.height + room.ridge + room.thickness + roll(0.5, 8)
        return room.to_world(roll(-1, 1) * room.half_x, y, roll(-1, 1) * room.half_z)

    def toward(self, inside):
        return self.outward + (0 if inside else math.pi)

    def kind(self, inside, wanted=lambda kind: True):
        def fits(body):
            return body.height < self.room.height and math.hypot(body.length, body.width) < 9

        kinds = [k for k in self.kinds if wanted(k) and (not inside or fits(k.body))]
        return self.dice.choice(kinds) if kinds else None

    def park(self, inside, kind=None, *, gap=None, yaw=None, anywhere=False):
        """A vehicle near the wall. With `anywhere`, it may be over the roof or under the floor."""
        kind, dice, room = kind or self.kind(inside), self.dice, self.room
        turn = dice.choice([0, math.pi / 2, math.pi, dice.uniform(-3, 3)]) if yaw is None else yaw
        length, width = kind.body.length, kind.body.width
        extent = (abs(math.cos(turn)) * length + abs(math.sin(turn)) * width) / 2
        gap = dice.uniform(0.02, 1) if gap is None else gap
        position = self.place(inside, extent + gap, math.hypot(length, width) / 2)
        if anywhere and not inside and dice.random() < 0.4:
            is_low = kind.body.height < room.floor - room.thickness
            position = (0, 0, 0) if is_low else self.overhead()
        vehicle = self.vehicles.spawn(kind, position=position, yaw=self.toward(inside) + turn)
        self.is_inside[vehicle] = inside
        return vehicle

    def stand(self, inside, position=None, number=0):
        player = self.players[number]
        self.site.players.revive(player)
        position = position or self.place(inside, self.dice.uniform(0.05, 1), 0.05)
        self.site.players.move(player, position, yaw=self.toward(inside))
        self.is_inside[player] = inside
        return player

    def board(self, vehicle):
        player = self.stand(self.is_inside[vehicle])
        seats = range(vehicle.kind.seats)
        self.vehicles.enter(vehicle, player, force=True, seat=self.dice.choice([0, *seats]))
        return player

    # Checking

    def check(self):
        for thing, inside in self.is_inside.items():
            vehicle = getattr(thing, "vehicle", thing)
            if vehicle is None or vehicle.exists:
                point = middle(vehicle) if vehicle else thing.position + (0, 0.1, 0)  # noqa: RUF005
                assert self.room.holds(point) == inside, f"{thing} is at {point}: {self.doing}"

    def tick(self, count, each=lambda: None):
        self.check()
        for _ in range(count):
            each()
            self.site.tick()
            self.check()

    def drive(self, vehicle, ticks, drive):
        roll = self.dice.uniform
        controls = {"steer": self.dice.choice([0, roll(-1, 1)]), "drive": drive}
        if vehicle.kind.engine in ("plane", "helicopter", "blimp"):
            self.vehicles.switch(vehicle, "blimp", True)
            controls |= {axis: self.dice.choice([0, 1, -1]) for axis in ("pitch", "roll", "lift")}
        self.tick(ticks, lambda: vehicle.exists and self.vehicles.set_input(vehicle, **controls))

    def hurl(self, vehicle):
        """At the wall, the ceiling or the floor, at up to 150 m/s."""
        roll, speed = self.dice.uniform, self.dice.choice([5, 20, 60, 150])
        x, z = heading(self.toward(self.is_inside[vehicle]) + roll(-1, 1))
        rise, run = self.dice.choice([(0, 1), (0, 1), (0.7, 0.7), (1, 0), (-1, 0.1)])
        self.vehicles.set_velocity(vehicle, (x * run * speed, rise * speed, z * run * speed))
        self.vehicles.apply_impulse(vehicle, 0, 0, self.dice.choice([0, roll(-10, 10)]))

    def roam(self, player):
        for _ in range(3):
            here = player.position
            to_middle = math.atan2(-here.x, -here.z) + math.pi * self.is_inside[player]
            angle = self.dice.choice([to_middle, to_middle + self.dice.uniform(-2, 2)])
            x, z = (part * self.dice.choice([1, 1, 0.2]) for part in heading(angle))
            for _ in range(8):
                self.site.walk(player, x, z)
                self.check()


def reach_through(siege, inside):
    player, vehicle = siege.stand(inside), siege.park(not inside, anywhere=True)
    siege.vehicles.damage(vehicle, 10)
    siege.vehicles.set_fuel(vehicle, 10)
    assert not siege.vehicles.enter(vehicle, player), siege.doing
    for type, fields in REQUESTS.items():
        siege.vehicles.set_lock(vehicle, type == "lockpick")
        assert siege.site.ask(player, type, vehicle=vehicle.id, **fields), siege.doing


def hook_through(siege, inside):
    if kind := siege.kind(inside, lambda kind: kind.has_hook):
        truck = siege.park(inside, kind, yaw=math.pi, anywhere=True)
        siege.drive(truck, 10, -1)
        assert not siege.vehicles.tow(truck, siege.park(not inside, gap=0.05)), siege.doing


def ram(siege, inside):
    vehicle = siege.park(inside, anywhere=True)
    siege.board(vehicle)
    for _ in range(3):
        siege.hurl(vehicle)
        siege.drive(vehicle, 12, siege.dice.choice([1, -1]))


def shunt(siege, inside):
    victim, kind = siege.park(inside, gap=0.05), siege.kind(inside)
    room_for = 2 * min(siege.room.half_x, siege.room.half_z) - kind.body.length - 0.1
    gap = math.hypot(victim.kind.body.length, victim.kind.body.width) + 0.5
    if gap < room_for or not inside:
        rammer = siege.park(inside, kind, gap=gap, yaw=0)
        for _ in range(2):
            siege.hurl(rammer)
            siege.drive(rammer, 20, 1)


def jack(siege, inside):
    vehicle = siege.park(inside, anywhere=True)
    force = siege.dice.choice([None, None, (0, 3000, 0)])
    for _ in range(4):
        siege.vehicles.carjack(vehicle, None, force=force)
        siege.tick(siege.dice.choice([3, 10]))
    get_out(siege, inside, vehicle)


def push_a_load(siege, inside):
    kind = siege.kind(inside, lambda kind: kind.has_hook or kind.name == "trailer")
    is_trailer = siege.dice.random() < 0.3
    load = siege.kind(inside, lambda kind: kind.name == "trailer" or not is_trailer)
    room_for = 2 * min(siege.room.half_x, siege.room.half_z) - 2.5
    if kind is None or (inside and kind.body.length + load.body.length > room_for):
        return
    target = siege.park(inside, load, gap=0.5, yaw=math.pi)
    truck = siege.park(
        inside, kind, gap=load.body.length + siege.dice.choice([0.6, 2]), yaw=math.pi
    )
    siege.vehicles.tow(truck, target)
    for _ in range(3):
        if siege.dice.random() < 0.5:
            siege.hurl(truck)
        siege.drive(truck, 20, siege.dice.choice([-1, -1, 1]))
    siege.vehicles.release(truck)


def get_out(siege, inside, vehicle=None):
    site, vehicle = siege.site, vehicle or siege.park(inside, anywhere=True)
    player = siege.board(vehicle)
    if siege.dice.random() < 0.5:
        siege.hurl(vehicle)
        siege.tick(siege.dice.randrange(1, 15))
    if not vehicle.exists:
        return
    ways = [
        lambda: site.ask(player, "exit"),
        lambda: site.vehicles.eject(player),
        lambda: site.vehicles.destroy(vehicle),
        lambda: site.vehicles.damage(vehicle, 10**6, can_repair=False),
        lambda: site.players.kill(player),
        lambda: (site.players.leave(player), site.players.join(player.name)),
    ]
    siege.dice.choice(ways)()
    siege.check()
    site.players.revive(player)
    siege.roam(player)


def walk(siege, inside):
    is_on_top = not inside and siege.dice.random() < 0.5
    siege.roam(siege.stand(inside, siege.overhead() if is_on_top else None))


def spawn(siege, inside):
    player = siege.stand(inside, siege.place(inside, siege.dice.uniform(0.5, 7), 0.5))
    siege.site.ask(player, "spawn", kind=siege.kind(True).name)
    for vehicle in siege.vehicles:
        siege.is_inside[vehicle] = inside
        siege.drive(vehicle, 10, 1)


def become_a_vehicle(siege, inside):
    player = siege.stand(inside)
    vehicle = siege.vehicles.register(player, siege.kind(inside))
    siege.drive(vehicle, 15, 1)
    siege.vehicles.unregister(player)
    siege.roam(player)


ACTS = (
    reach_through,
    hook_through,
    ram,
    shunt,
    jack,
    push_a_load,
    get_out,
    walk,
    spawn,
    become_a_vehicle,
)


def besiege(folder, seed, rounds, acts=ACTS):
    dice = Random(seed)
    room = random_room(dice, STYLES[seed % len(STYLES)])
    speed = f"[network]\nwalk_speed = {dice.choice([5, 5, 20, 100])}"
    water = dice.choice(["", "", "water_level = 1.2\n", "water_level = 5.0\n"])
    with Site(folder, water + room.settings(folder), speed) as site:
        siege = Siege(site, room, dice)
        for act in acts * rounds:
            siege.play(act)


@pytest.mark.parametrize("seed", range(8))
def test_nothing_gets_in_or_out(tmp_path, seed):
    besiege(tmp_path, seed, rounds=2)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(100, 300))
def test_nothing_gets_in_or_out_of_many_rooms(tmp_path, seed):
    besiege(tmp_path, seed, rounds=5)
