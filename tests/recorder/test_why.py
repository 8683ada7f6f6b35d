import json
import signal
import subprocess

import pytest
from click.testing import CliRunner

from motorpool import Server
from motorpool_cli import main
from support.plugins import write, write_plugin
from support.process import COMMAND, RunningServer, motorpool, wait_until

ARMOUR = """
@hookimpl
def before_damage(event):
    event.amount //= 2
"""
BOUNCER = """
@hookimpl
def before_enter(event):
    if event.player.name == "Bob":
        event.cancel("Not you.\\x1b[2J")
"""
MEDIC = """
@hookimpl
def after_damage(event, ctx):
    ctx.vehicles.repair(event.vehicle, 5)

@hookimpl
def before_repair(event):
    event.amount = 1 // 0
"""


def why(folder, *arguments, status=0):
    result = CliRunner().invoke(main, ["-C", str(folder), "why", *map(str, arguments)])
    assert result.exit_code == status, result.output
    return result.output


def rows(folder, *arguments):
    return json.loads(why(folder, *arguments, "--json"))


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    folder = tmp_path_factory.mktemp("played")
    for name, code in {"armour": ARMOUR, "bouncer": BOUNCER, "medic": MEDIC}.items():
        write_plugin(folder, name, code)
    with Server(folder) as server:
        ada, bob = server.players.join("Ada"), server.players.join("Bob")
        car = server.vehicles.spawn("sedan")
        other = server.vehicles.spawn("sedan", position=(500, 0, 0))
        server.vehicles.enter(car, bob)
        server.vehicles.enter(other, ada)
        server.vehicles.damage(car, 100, player=ada, origin="punch")
    return folder


def test_it_shows_what_went_in_who_changed_it_and_the_result(played):
    [row] = rows(played, "--plugin", "Armour")
    assert (row["action"], row["vehicle"], row["player"]) == ("damage", 1, "local:ada")
    assert (row["values"]["amount"], row["result"]) == (100, {"amount": 50})
    assert "armour changed amount: 100 -> 50" in why(played, "--vehicle", 1)


def test_it_tells_a_plugins_refusal_from_that_of_the_rules(played):
    assert "refused by bouncer: Not you.\\x1b[2J" in why(played, "--player", "BOB")
    assert "refused by the rules: The vehicle is too far away." in why(played, "--vehicle", 2)


def test_a_nested_action_shows_its_cause_and_a_failure(played):
    text = why(played, "--hook", "before_repair")
    assert "after damage (vehicle 1, ada) amount=50" in text
    assert "asked by medic, in after_damage" in text
    assert "medic failed: plugins/medic/__init__.py:8: ZeroDivisionError" in text


def test_filters_combine_and_the_limit_keeps_the_latest(played):
    found = rows(played, "--player", "ada", "--vehicle", 2)
    assert [row["action"] for row in found] == ["enter"]
    assert [row["action"] for row in rows(played, "-n", 2)] == ["damage", "repair"]


def test_a_slip_gets_a_hint(played, tmp_path):
    assert 'Did you mean "armour"?' in why(played, "--plugin", "armor")
    assert 'Did you mean "bob"?' in why(played, "--player", "bobb")
    assert 'Did you mean "before_damage"?' in why(played, "--hook", "before_damge", status=2)
    assert rows(tmp_path) == []


def test_the_history_is_bounded_and_outlasts_restarts_and_a_torn_line(tmp_path):
    write(tmp_path / "motorpool.toml", "[recorder]\nhistory_mb = 0.2")
    for _ in range(2):
        with Server(tmp_path) as server:
            car = server.vehicles.spawn("sedan")
            for _ in range(1000):
                server.vehicles.damage(car, 1)
                server.vehicles.repair(car, 1)
        files = sorted((tmp_path / "data/history").iterdir())
        with files[-1].open("a") as file:
            file.write('{"number": 9')
    assert sum(file.stat().st_size for file in files) < 0.3 * 2**20
    assert [row["number"] for row in rows(tmp_path, "-n", 300)] == list(range(3703, 4003))


def test_a_history_that_cannot_be_written_stops_nothing(tmp_path, caplog):
    write(tmp_path / "data/history", "a file in the folder's place")
    with Server(tmp_path) as server:
        assert server.vehicles.damage(server.vehicles.spawn("sedan"), 1)
    assert caplog.text.count("`why` will have a gap") == 1


@pytest.mark.slow
def test_a_live_server_can_be_followed_and_feeds_from_a_cursor(tmp_path):
    code = """
    @hookimpl
    def on_load(ctx):
        ctx.command("make", lambda: ctx.vehicles.spawn("sedan").id)
    """
    write_plugin(tmp_path, "maker", code)
    shown = tmp_path / "shown"
    command = [*COMMAND, "-C", tmp_path, "why", "--follow", "--hook", "spawn"]
    with (
        RunningServer(tmp_path) as server,
        shown.open("w") as output,
        subprocess.Popen(command, stdout=output) as follower,
    ):
        try:
            for id in (1, 2):
                server.execute("make")
                wait_until(lambda id=id: f"spawn (vehicle {id})" in shown.read_text(), 60)
        finally:
            follower.send_signal(signal.SIGINT)
        first, second = server.perform("history")
        assert server.perform("history", after=first["number"]) == [second]
        assert "asked by maker, in command make" in second["details"]
    assert follower.returncode == 0
    assert shown.read_text().count("spawn (") == 2


def test_the_history_and_the_log_hide_the_owners_secrets(tmp_path):
    code = """
    @hookimpl
    def on_start(ctx):
        ctx.players.chat(ctx.players.join("ada"), "Is it " + ctx.config["password"] + "?")
        ctx.log.info("I use %s.", ctx.config["password"])
        ctx.vehicles.damage(ctx.vehicles.spawn("sedan"), 1, times=0.123456)

    @hookimpl
    def before_chat(event, ctx):
        raise ValueError(ctx.config["password"])
    """
    write_plugin(tmp_path, "leaky", code, '[config]\npassword = ""')
    write(tmp_path / "config/leaky.toml", """password = 'sword"fish'""")
    write(tmp_path / "motorpool.toml", '[network]\npassword = "123456"')

    stderr = motorpool(tmp_path, "run", "--port", 0, "--ticks", 1).stderr

    told, log = why(tmp_path), (tmp_path / "data/logs/server.log").read_text()
    assert "Is it [hidden]?" in told and "I use [hidden]." in log
    assert "fish" not in told + log + stderr
    assert rows(tmp_path, "--hook", "damage")[0]["values"]["times"] == 0.123456


def test_an_entry_holds_what_was_so_when_its_action_ended(tmp_path):
    code = """
        @hookimpl
        def before_damage(event, ctx):
            event.amount = 7
            ctx.vehicles.paint(event.vehicle, "#ff0000")
            event.amount = 9

        @hookimpl
        def before_trunk_change(event):
            event.items = [{"id": 6}]
    """
    write_plugin(tmp_path, "fickle", code)
    with Server(tmp_path) as server:
        car = server.vehicles.spawn("sedan")
        outcome = server.vehicles.damage(car, 100)
        outcome.trace[0].changes.clear()
        server.vehicles.set_trunk(car, [{"id": 5}])
        feed = server._history.after()
    found = {row["action"]: row for row in rows(tmp_path, "--vehicle", car.id)}
    assert {row["action"]: row for row in feed} == found
    assert found["paint"]["causes"][0]["values"]["amount"] == 7
    assert found["damage"]["trace"][0]["changes"] == {"amount": [100, 9]}
    assert found["damage"]["result"] == {"amount": 9}
    assert "fickle changed items: ({" in found["trunk_change"]["details"][0]
