from math import dist

from pytest import approx

from support.driving import drive, listen

RAILWAY = """
    [[zones.main.tracks]]
    points = [[0, 0, -100], [0, 0, 0], [60, 4, 60], [160, 4, 60]]
"""
BRIDGE = """
    [zones.main]
    boxes = [
        { center = [0, -0.5, 0], size = [200, 1, 200] },
        { center = [0, 5.5, 20], size = [40, 1, 10] },
    ]
"""


def test_one_car_passes_under_a_bridge_and_another_falls_off_it(serve):
    server = serve(BRIDGE)
    under = server.vehicles.spawn("sedan", position=(-9, 0, 10))
    over = server.vehicles.spawn("sedan", position=(9, 6, 20))

    drive(server, [under, over], 1)
    assert (under.position.y, over.position.y) == (0, 6)
    drive(server, [under, over], 3)
    assert (under.position.y, over.position.y) == (0, 0) and under.position.z > 30


def test_nobody_gets_out_over_the_edge_of_a_bridge(serve):
    server = serve(BRIDGE)
    car = server.vehicles.spawn("sedan", position=(-19, 6, 20))
    ada = server.players.join("ada", position=car.position)
    server.vehicles.enter(car, ada)

    server.vehicles.exit(ada)

    assert ada.position.y == 6 and ada.position.x > -19


def test_cars_and_their_cargo_follow_the_curve_to_the_buffers(serve):
    server = serve(RAILWAY)
    hits = listen(server, "on_wall_contact")
    train = server.vehicles.spawn("train", position=(3, 0, -20))
    crate = server.vehicles.plant(train, "crate", car=len(train.cars) - 1)
    start = train.road_position
    assert abs(train.position.x) < 9 and server.vehicles.locate(train, crate).z < -30

    drive(server, [train], 40)

    places = [place for place, _ in train.cars]
    gaps = list(map(dist, places, places[1:]))
    assert gaps == approx([train.kind.rail.car_length] * len(gaps), rel=0.01)
    assert server.vehicles.locate(train, crate) == approx(places[-1])
    assert train.road_position > start + 180 and places[-1].y == approx(4, abs=0.5)
    assert hits[0].what == "buffers"


def test_a_car_hits_a_trains_last_car_and_the_event_names_the_train(serve):
    server = serve(RAILWAY)
    contacts = listen(server, "on_vehicle_contact")
    train = server.vehicles.spawn("train", position=(0, 0, -40))
    (x, _, z), stood_at = train.cars[-1][0], train.road_position
    car = server.vehicles.spawn("sedan", position=(x - 15, 0, z), yaw=1.571)

    drive(server, [car], 4)

    assert (contacts[0].vehicle, contacts[0].other) == (train, car)
    assert car.position.x < x and train.road_position == stood_at


def test_nobody_gets_out_into_a_train_car(serve):
    server = serve(RAILWAY)
    train = server.vehicles.spawn("train", position=(0, 0, -40))
    x, _, z = train.cars[-1][0]
    car = server.vehicles.spawn("sedan", position=(x + 3, 0, z))
    ada = server.players.join("ada", position=car.position)
    server.vehicles.enter(car, ada)

    server.vehicles.exit(ada)

    assert ada.position.x > car.position.x


def test_vehicles_in_two_zones_never_meet(serve):
    server = serve("[zones.main]\n[zones.arena]\nbounds = [-9, -9, 9, 9]")
    events = listen(server, "on_wall_contact", "on_vehicle_contact")
    free, caged = server.vehicles.spawn("sedan"), server.vehicles.spawn("sedan", zone="arena")

    drive(server, [free, caged], 3)

    assert [(event.vehicle, event.what) for event in events] == [(caged, "bounds")]
    assert free.position.z > 15
