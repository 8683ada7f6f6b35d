"""What was saved on one map, and loads on another."""

import numpy as np
import pytest

from support.plugins import write, write_plugin
from support.recording import Studio
from support.rooms import ROOMS, Site, box, mesh
from support.yard import png

LISTENER = """
heard = []

@hookimpl
def on_load(ctx):
    ctx.provide("heard", heard)

@hookimpl
def before_teleport(event):
    heard.append((event.vehicle.id, event.cause, event.position.y))
    if event.vehicle.locked:
        event.cancel("It stays.")
"""


def heightmap(folder, rise=0.0):
    """Ground that is 20 m high at the origin, and rises along z."""
    (folder / "hills.png").write_bytes(png([[0, 0], [255, 255]]))
    heights = f"low = {20 - 50 * rise}, high = {20.001 + 50 * rise}"
    return f'heightmap = {{ file = "hills.png", area = [-50, -50, 50, 50], {heights} }}\n'


def mesh_hill(folder):
    rim = [(-40, 0, -40), (40, 0, -40), (40, 0, 40), (-40, 0, 40)]
    return mesh(folder, *([rim[side - 1], rim[side], (0, 20, 0)] for side in range(4)))


def mesh_terrain(folder):
    sheet = [(-50, 15, -50), (50, 15, -50), (50, 25, 50), (-50, 25, 50)]
    return "bounds = [-50, -50, 50, 50]\n" + mesh(folder, sheet)


def tunnel(folder):
    rim = [(-40, 0, -40), (40, 0, -40), (40, 0, 40), (-40, 0, 40)]
    walls = ([(x, 0, -40), (x, 3, -34), (x, 3, 34), (x, 0, 40)] for x in (-3, 3))
    return mesh(folder, *walls, *([rim[side - 1], rim[side], (0, 20, 0)] for side in range(4)))


BURYING = {
    "heightmap": heightmap,
    "box": lambda folder: box((0, 10, 0), (30, 20, 30)),
    "two boxes": lambda folder: box((0, 5, 0), (30, 10, 30)) + box((0, 15, 0), (20, 10, 20)),
    "mesh hill": mesh_hill,
    "mesh terrain": mesh_terrain,
    "hill under a bridge": lambda folder: heightmap(folder) + box((0, 26, 0), (8, 1, 90)),
}
HARMLESS = {
    "the same map": lambda folder: "",
    "bridge": lambda folder: box((0, 5, 0), (8, 1, 90)),
    "mesh bridge": lambda folder: mesh(folder, [(-4, 0, -40), (4, 0, -40), (4, 9, 9), (-4, 9, 9)]),
    "ceiling": lambda folder: "bounds = [-9, -9, 9, 9]\n" + box((0, 3, 0), (20, 1, 20)),
    "tunnel": tunnel,
    **{f"{name} garage": room.settings for name, room in ROOMS.items()},
}


def park(folder, *kinds, **options):
    with Site(folder) as site:
        site.players.join("ada", position=(0, 0, 0.001))
        return [site.vehicles.spawn(kind, **options).id for kind in kinds]


def notes(caplog):
    return [record.message for record in caplog.records if "buried" in record.message]


@pytest.mark.parametrize("zone", BURYING.values(), ids=BURYING)
def test_a_buried_car_and_its_owner_come_up_and_stay_there(tmp_path, caplog, zone):
    park(tmp_path, "sedan", "coupe")
    for _ in range(2):
        with Site(tmp_path, zone(tmp_path)) as site:
            places = [car.position for car in site.vehicles]
            assert places == [pytest.approx((0, 20, 0), abs=0.01)] * 2
            assert site.players.join("ada").position.y == pytest.approx(20, abs=0.01)
    assert notes(caplog) == ["Put 2 buried vehicles on the new ground: 1, 2."]


@pytest.mark.parametrize("zone", HARMLESS.values(), ids=HARMLESS)
def test_what_has_room_under_a_roof_stays(tmp_path, caplog, zone):
    ids = park(tmp_path, "sedan", "coupe", "kart")
    with Site(tmp_path, zone(tmp_path)) as site:
        for car in map(site.vehicles.get, ids):
            assert (car.position, car.asleep) == ((0, 0, 0), True)
        assert site.players.join("ada").position.y == 0
    assert not notes(caplog)


def test_cars_that_were_driven_over_hills_load_where_they_were(tmp_path, caplog):
    bumps = np.random.default_rng(1).integers(0, 256, (20, 20))
    (tmp_path / "bumps.png").write_bytes(png(bumps))
    zone = 'bounds = [-50, -50, 50, 50]\nheightmap = { file = "bumps.png", high = 3 }'
    with Site(tmp_path, zone) as site:
        for number, kind in enumerate(["sedan", "coupe", "kart", "truck"] * 4):
            site.vehicles.spawn(kind, position=(6 * number - 45, 3, 0))
        site.vehicles.tow(site.vehicles.get(4), site.vehicles.spawn("kart", position=(-27, 3, -5)))
        for _ in range(60):
            site.vehicles.set_inputs(list(site.vehicles), steer=0.1, drive=0.5)
            site.tick()
        places = [car.position for car in site.vehicles]
    with Site(tmp_path, zone) as site:
        assert [car.position for car in site.vehicles] == places


@pytest.mark.parametrize("kind", ["sedan", "trailer"])
@pytest.mark.parametrize("rise", [0, 0.3, -0.3])
def test_a_load_comes_up_on_its_hook(tmp_path, caplog, rise, kind):
    with Site(tmp_path) as site:
        truck = site.vehicles.spawn("truck")
        assert site.vehicles.tow(truck, site.vehicles.spawn(kind, position=(0, 0, -7.5)))
    with Site(tmp_path, heightmap(tmp_path, rise)) as site:
        truck, load = site.vehicles
        for _ in range(2):
            assert truck.towing is load
            assert load.position.y == pytest.approx(20 + rise * load.position.z, abs=0.15)
            site.tick(20)
    assert notes(caplog) == ["Put 2 buried vehicles on the new ground: 1, 2."]


def test_a_load_that_is_buried_alone_stays_on_its_hook(tmp_path):
    with Site(tmp_path) as site:
        truck = site.vehicles.spawn("truck")
        assert site.vehicles.tow(truck, site.vehicles.spawn("sedan", position=(0, 0, -6)))
    with Site(tmp_path, box((0, 1, -7), (6, 2, 6.5))) as site:
        truck, load = site.vehicles
        assert (truck.position.y, load.position.y, truck.towing) == (0, 2, load)


def test_plugins_hear_of_the_move_and_may_refuse_it(tmp_path):
    (free,), (locked,) = park(tmp_path, "sedan"), park(tmp_path, "sedan", locked=True)
    write_plugin(tmp_path, "listener", LISTENER)
    with Site(tmp_path, box((0, 10, 0), (30, 20, 30))) as site:
        heard = site.plugins.context("listener").use("heard")
        assert heard == [(free, "buried", 20), (locked, "buried", 20)]
        assert [car.position.y for car in site.vehicles] == [20, 0]


def test_a_dormant_vehicle_comes_up_when_it_wakes_and_all_replays_alike(tmp_path, replay):
    van = tmp_path / "vehicles" / "van.toml"
    write(van, "")
    ids = park(tmp_path, "sedan", "van") + park(tmp_path, "sedan", locked=True)
    van.unlink()
    write_plugin(tmp_path, "listener", LISTENER)
    settings = "[recorder]\nsnapshot_seconds = 1\n[zones.main]\n" + box((0, 10, 0), (30, 20, 30))
    with Studio(tmp_path, settings) as studio:
        studio.tick(70)
        write(van, "")
        studio.perform("scan")
        assert [studio.engine.manager.vehicles.get(id).position.y for id in ids] == [20, 20, 0]
        studio.tick(5)
        cut = studio.cut(1)
    for file, moves in ((studio.file, 3), (cut, 1)):
        played = replay(file)
        assert played.differences == []
        assert sum(action.action == "teleport" for action in played.actions) == moves
