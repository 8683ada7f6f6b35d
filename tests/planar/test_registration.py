import pytest

from motorpool import SpawnRefused
from support.driving import drive, listen


def test_a_player_becomes_a_vehicle_changes_kind_and_walks_again(server):
    registered, unregistered = listen(server, "on_register"), listen(server, "on_unregister")
    ada = server.players.join("ada", position=(5, 0, 5))

    body = server.vehicles.register(ada, "kart")
    assert server.vehicles.set_input(body, steer=0, drive=1, player=ada)
    drive(server, [body], 2)
    assert server.vehicles.register(ada, "truck") is body
    stopped_at = body.position
    assert (body.kind.name, body.speed, ada.position) == ("truck", 0, stopped_at)
    assert server.vehicles.unregister(ada) and not server.vehicles.unregister(ada)

    assert stopped_at.z > 10 and ada.position == stopped_at
    assert [event.kind.name for event in registered] == ["kart", "truck"]
    assert ([event.entity for event in unregistered], len(server.vehicles)) == ([ada], 0)


def test_the_sim_has_authority_until_a_move_is_a_teleport(server):
    drone = server.entities.spawn("drone")
    body = server.vehicles.register(drone, "sedan")
    server.vehicles.set_velocity(body, (0, 0, 9))

    server.entities.move(drone, (1.5, 0, 0))
    assert (drone.position, body.speed) == ((0, 0, 0), 9)
    server.entities.move(drone, (50, 0, 0))
    assert (body.position, body.speed) == ((50, 0, 0), 0)


def test_a_registration_ends_with_its_entity(server):
    unregistered = listen(server, "on_unregister")
    ada, drone = server.players.join("ada"), server.entities.spawn("drone", position=(9, 0, 0))
    for entity in (ada, drone):
        server.vehicles.register(entity, "kart")

    server.players.leave(ada)
    server.entities.despawn(drone)

    assert ([event.entity for event in unregistered], len(server.vehicles)) == ([ada, drone], 0)


def test_a_registration_is_not_saved(serve):
    server = serve()
    server.vehicles.register(server.entities.spawn("drone"), "kart")
    server.advance(2)
    server.close()

    assert len(serve().vehicles) == 0


def test_the_vehicle_cap_refuses_a_registration(serve):
    server = serve("[sim]\nmax_vehicles = 1")
    server.vehicles.spawn("sedan")

    with pytest.raises(SpawnRefused, match="max_vehicles"):
        server.vehicles.register(server.players.join("ada"), "kart")
