from pathlib import Path

PLUGIN = Path(__file__).parents[1]


def test_a_theft_is_on_record(server):
    server.plugins.load(PLUGIN)
    ada, bob = server.players.join("ada"), server.players.join("bob")
    car = server.vehicles.spawn("sedan", owner=ada)

    server.vehicles.damage(car, 30, player=bob, origin="punch")
    server.vehicles.carjack(car, bob)
    server.vehicles.lockpick(car, bob)
    server.vehicles.siphon(car, bob, 50)
    server.vehicles.enter(car, bob)
    server.vehicles.toggle_lock(bob)
    server.vehicles.destroy(car)
    server.advance(3)

    assert server.execute("audit").replace("3 s ago: ", "").splitlines() == [
        "bob dealt 30 punch damage to ada's sedan #1.",
        "bob carjacked ada's sedan #1.",
        "bob picked the lock of sedan #1.",
        "bob siphoned 50 fuel from sedan #1.",
        "bob locked bob's sedan #1.",
        "The server removed (requested) bob's sedan #1.",
    ]
    assert len(server.execute("audit ada").splitlines()) == 2


def test_refusals_by_plugins_are_kept_and_old_entries_go(server, tmp_path):
    (tmp_path / "ban.py").write_text(
        "from motorpool import hookimpl\n@hookimpl\ndef before_enter(event): event.cancel()"
    )
    server.plugins.load(PLUGIN, {"keep": 1})
    server.plugins.load(tmp_path / "ban.py")
    bob, car = server.players.join("bob"), server.vehicles.spawn("sedan")

    server.vehicles.siphon(car, bob, 5)
    server.vehicles.enter(car, bob)
    assert server.execute("audit") == "0 s ago: bob was refused enter by ban on sedan #1."
