from pathlib import Path

import pytest

from motorpool import CommandError

PLUGIN = Path(__file__).parents[1]


@pytest.fixture
def ada(server):
    server.plugins.load(PLUGIN.parent / "economy")
    server.plugins.load(PLUGIN)
    return server.players.join("ada")


def test_a_player_buys_what_they_can_afford(server, ada):
    assert "sedan: 800 credits" in server.execute("shop", ada)
    assert server.execute("shop buy Sedan", ada) == "The sedan is yours, for 800 credits."
    with pytest.raises(CommandError, match="takes 800 credits, and you have 200"):
        server.execute("shop buy sedan", ada)
    with pytest.raises(CommandError, match="boat is not for sale"):
        server.execute("shop buy boat", ada)

    (car,) = server.vehicles
    assert car.owner is ada


def test_a_refused_spawn_costs_nothing(server, ada, tmp_path):
    (tmp_path / "ban.py").write_text(
        "from motorpool import hookimpl\n@hookimpl\ndef before_spawn(event): event.cancel('No.')"
    )
    server.plugins.load(tmp_path / "ban.py")

    assert server.players.chat(ada, "/shop buy kart").reason == "No."
    assert server.execute("balance", ada) == "You have 1,000 credits."


def test_the_shop_follows_the_economy(server, ada):
    server.plugins.disable("economy")
    assert server.plugins["shop"].state == "disabled"

    server.plugins.enable("economy")
    assert server.execute("shop buy kart", ada)
