import pytest

from motorpool import JoinRefused, MotorpoolError


def test_a_player_is_the_same_on_every_visit(start):
    server = start()
    ada = server.players.join("Ada", position=(1, 0, 2), group="red", language="pt_BR")
    with pytest.raises(JoinRefused, match="online already"):
        server.players.join("ADA")
    server.players.leave(ada)
    assert server.players.get("local:ada") is server.players.get("aDa") is ada
    assert (ada.online, len(server.players)) == (False, 0)
    back = start().players.join("ada")
    assert (back.position, back.group, back.language) == ((1, 0, 2), "red", "pt-br")


def test_a_stranger_who_is_turned_away_is_not_remembered(server, puppet):
    puppet.on("before_join", lambda event: event.cancel("Members only."))
    with pytest.raises(JoinRefused, match="Members only"):
        server.players.join("eve")
    assert server.players.known == []


@pytest.mark.parametrize("name", ["", "  ", "a\nb", "\x1b[2J", "x" * 65, None])
def test_a_name_is_one_visible_line(server, name):
    with pytest.raises(MotorpoolError, match="A name must be"):
        server.players.join(name)


def test_a_player_dies_once(server, ada, puppet):
    server.players.kill(ada, cause="fall")
    server.players.kill(ada)
    assert [event.cause for event in puppet.events("on_death")] == ["fall"]


def test_only_the_dead_are_reported_as_revived(server, ada, puppet):
    server.players.revive(ada)
    server.players.kill(ada)
    server.players.revive(ada)
    server.players.revive(ada)
    assert [event.player for event in puppet.events("on_revive")] == [ada]


def test_linking_hands_over_dormant_vehicles_too(server, define, ada):
    define("van", "seats = 2")
    for kind in ("van", "sedan"):
        server.vehicles.spawn(kind, owner="steam:5")
    define("van", None)
    assert server.players.link(server.players.get("steam:5"), ada) == 2
    define("van", "seats = 2")
    assert [vehicle.kind.name for vehicle in server.vehicles.owned_by(ada)] == ["van", "sedan"]


def test_passengers_change_zone_with_their_vehicle(start):
    server = start("[zones.main]\n[zones.moon]")
    ada, car = server.players.join("ada"), server.vehicles.spawn("sedan", zone="moon")
    assert "too far" in server.vehicles.enter(car, ada).reason
    server.vehicles.enter(car, ada, force=True)
    assert ada.zone == "moon"
    server.vehicles.teleport(car, (5, 0, 5), zone="main")
    assert (ada.zone, ada.position) == ("main", (5, 0, 5))


def test_a_registered_entity_is_moved_by_the_sim_until_it_is_handed_back(server):
    horse = server.entities.spawn("horse", position=(4, 0, 0))
    body = server.vehicles.register(horse, "kart")
    server.entities.move(horse, (5, 0, 0))
    assert horse.position == (4, 0, 0)
    server.entities.move(horse, (50, 0, 0))
    server.vehicles.set_input(body, steer=0, drive=1)
    server.tick(8)
    assert server.vehicles.register(horse, "sedan") is body and body.speed == 0
    assert server.vehicles.unregister(horse) and not body.exists
    assert horse.position.x == 50 and horse.position.z > 0


def test_a_player_who_is_a_vehicle_cannot_leave_it_and_it_is_not_saved(start):
    server = start()
    ada = server.players.join("ada")
    body = server.vehicles.register(ada, "kart")
    assert body.driver is ada and not server.vehicles.exit(ada) and not server.vehicles.eject(ada)
    assert len(start().vehicles) == 0


def test_a_local_id_matches_in_any_letter_case_as_a_name_does(server):
    ada = server.players.join("Ada")
    assert server.players.get("local:Ada") is server.players.get("ADA") is ada
