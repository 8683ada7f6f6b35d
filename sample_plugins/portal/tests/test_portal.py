from pathlib import Path

PLUGIN = Path(__file__).parents[1]


def drive_in(server, owner):
    """The test's server is a lone one, so every journey ends in the reason why not."""
    server.plugins.load(PLUGIN)
    ada = server.players.join("ada", position=(0, 0, 25))
    car = server.vehicles.spawn("sedan", position=(0, 0, 25), owner=owner, locked=False)
    server.vehicles.enter(car, ada)
    for _ in range(60):
        server.vehicles.set_input(car, steer=0, drive=1)
        server.tick()
    return ada


def test_a_driver_who_cannot_go_is_told_why(server):
    ada = drive_in(server, "local:ada")
    assert [item.label for item in ada.screen] == ["To race"]
    assert ada.messages == ['There is no server "race": this one is not part of a community.']
    assert ada.vehicle is not None


def test_appearing_inside_a_portal_is_no_journey(server):
    server.plugins.load(PLUGIN)
    ada = server.players.join("ada", position=(0, 0, 40))
    server.advance(1)
    assert ada.messages == [] and server.plugins["portal"].error is None
