import pytest

from motorpool import Server

RULES = '[zones]\n"race*" = "kart"\n"race_heavy*" = "truck"\nrace_pits = ""\n'


@pytest.fixture
def server(tmp_path):
    zones = ("lobby", "race_1", "race_heavy_1", "race_pits")
    (tmp_path / "motorpool.toml").write_text("".join(f"[zones.{zone}]\n" for zone in zones))
    (tmp_path / "config").mkdir()
    (tmp_path / "config" / "auto_register.toml").write_text(RULES)
    with Server(tmp_path) as server:
        yield server
        assert server.plugins["auto_register"].error is None


def kind_of(entity):
    return entity.vehicle.kind.name if entity.registered else None


def test_a_player_is_what_each_zone_makes_them(server):
    ada, kinds = server.players.join("ada"), []
    for zone in ("race_1", "race_heavy_1", "race_pits", "race_1", "lobby"):
        server.players.move(ada, (0, 0, 0), zone=zone)
        kinds.append(kind_of(ada))

    assert (kinds, len(server.vehicles)) == (["kart", "truck", None, "kart", None], 0)


def test_entities_can_be_chosen_by_name(server):
    server.plugins.configure("auto_register", {"entity_prefix": "racer", "players": False})
    racer, cone = (server.entities.spawn(name, zone="race_1") for name in ("racer 1", "cone"))
    ada = server.players.join("ada", zone="race_1")

    assert [kind_of(entity) for entity in (racer, cone, ada)] == ["kart", None, None]


def test_a_reload_keeps_racers_and_a_disable_frees_only_its_own(server):
    ada, bob = server.players.join("ada", zone="race_1"), server.players.join("bob")
    kart = ada.vehicle
    server.vehicles.register(bob, "sedan")

    server.plugins.reload("auto_register")
    assert ada.vehicle is kart
    server.plugins.disable("auto_register")
    assert (kind_of(ada), kind_of(bob)) == (None, "sedan")
    server.plugins.enable("auto_register")
    assert kind_of(ada) == "kart"


def test_someone_who_arrives_in_a_car_stays_in_it(server):
    ada, car = server.players.join("ada"), server.vehicles.spawn("sedan")
    server.vehicles.enter(car, ada)
    server.vehicles.teleport(car, (0, 0, 0), zone="race_1")

    assert (ada.vehicle, ada.registered) == (car, False)


def test_a_racer_who_blows_up_races_again_once_revived(server):
    ada = server.players.join("ada", zone="race_1")
    server.vehicles.damage(ada.vehicle, 5000, can_repair=False)
    server.advance(2)
    assert (ada.alive, kind_of(ada)) == (False, None)

    server.players.revive(ada)
    assert kind_of(ada) == "kart"


def test_slips_in_the_rules_are_reported(server, caplog):
    ada = server.players.join("ada")
    server.plugins.configure("auto_register", {"zones.lobby": "krat", "zones.moon": "kart"})
    server.advance(5)

    assert kind_of(ada) is None
    assert caplog.text.count('Did you mean "kart"?') == caplog.text.count('"moon" is no zone') == 1
