"""Circles, protection, and what prompts offer and answer."""

import shutil

import pytest

from motorpool import MotorpoolError, Server
from motorpool.common.files import shipped
from support.plugins import drop_in, run_plugin, write

PLACES = """
[config]
slots = 3
places = [
    { name = "each", zone = "", x = 10.0, z = 0.0, radius = 2.0 },
    { name = "typo", zone = "iland", x = 0.0, z = 0.0, radius = 2.0 },
]
"""


def test_circles_are_in_one_zone_each_and_a_missing_zone_is_named_once(tmp_path, caplog):
    write(tmp_path / "motorpool.toml", "[zones.town]\n[zones.island]")
    with Server(tmp_path) as server:
        ctx = run_plugin(server, "game", "", PLACES)
        ada = server.players.join("ada", position=(12, 50, 0), zone="island")
        town, island = ctx.circles("places")
        assert ada in island and ada not in town
        assert ctx.circles("places") == [town, island]
        ctx.circles("places").clear()
        assert ctx.circles("places") == [town, island]
        assert caplog.text.count('Did you mean "island"?') == 1

        ctx.ui.marker(town).update(position=island)
        assert [(item.position, item.radius) for item in ada.screen] == [((10, 0, 0), 2)]
        with pytest.raises(MotorpoolError, match="slots must be a list of tables"):
            ctx.circles("slots")


RULE = """
@hookimpl
def on_load(ctx):
    ctx.protect(rule, {actions})

def rule(harm):
    {body}
"""


@pytest.mark.parametrize("body", ["1 / 0", "return True", "while True: pass"])
def test_a_broken_rule_is_its_plugins_failure(server, body):
    run_plugin(server, "game", RULE.format(actions=["damage"], body=body), 'guards = ["damage"]')
    assert not server.vehicles.damage(server.vehicles.spawn("sedan"), 1)
    assert "game" in server.plugins["game"].error


def test_protect_takes_only_harmful_actions(server):
    plugin = drop_in(server, "game", RULE.format(actions=["repair"], body="pass"))
    assert "one of damage, tire_damage" in plugin.error


def test_a_prompt_may_be_for_drivers_or_for_walkers(server):
    ctx, car = run_plugin(server, "game", ""), server.vehicles.spawn("sedan")
    players = [server.players.join(name) for name in ("driver", "passenger", "walker")]
    for player in players[:2]:
        server.vehicles.enter(car, player)
    for when in ("driving", "on_foot"):
        ctx.ui.prompt(when.capitalize().replace("_", " "), print, vehicle=car, when=when)

    labels = [[item.label for item in player.screen] for player in players]
    assert labels == [["Driving"], [], ["On foot"]]
    assert "when" not in players[0].screen[0]
    with pytest.raises(MotorpoolError, match="when needs a position"):
        ctx.ui.prompt("Go", print, when="driving")


def test_clear_removes_one_audiences_elements(server):
    ctx, ada = run_plugin(server, "game", ""), server.players.join("ada")
    run_plugin(server, "other", "").ui.text("Theirs")
    ctx.ui.text("All")
    ctx.ui.text("Mine", to=ada)
    ctx.ui.clear()
    assert [item.text for item in ada.screen] == ["Theirs", "Mine"]
    ctx.ui.clear(ada)
    assert [item.text for item in ada.screen] == ["Theirs"]


STARTS = """
@hookimpl
def on_load(ctx):
    ctx.command("go", go, everyone=True)

def go(ctx, caller: Player, fine: bool):
    ctx.ui.start(caller, (lambda player: "Done.") if fine else refuse)

def refuse(player, ctx):
    raise ctx.error(player, "No, {player}.", player=player)
"""


def test_start_tells_the_player_the_reply_or_the_refusal(server):
    run_plugin(server, "game", STARTS)
    ada = server.players.join("ada")
    server.execute("go on", ada)
    server.execute("go off", ada)
    assert (ada.messages, server.plugins["game"].error) == (["Done.", "No, ada."], None)


QUIZ = """
@hookimpl
def on_start(ctx):
    for seconds in (0.5, 1.5, 2.5):
        ctx.after(seconds, quiz)

async def quiz(ctx):
    if await {question}:
        {reaction}
"""


@pytest.mark.parametrize("reaction", ["1 / 0", "await ctx.sleep(0); 1 / 0", "while True: pass"])
@pytest.mark.parametrize("nested", [False, True])
def test_an_answer_to_the_servers_own_task_gets_no_plugin_quarantined(tmp_path, reaction, nested):
    write(tmp_path / "motorpool.toml", "[plugins]\nfailures_in_a_row = 2\nfailures_a_minute = 2")
    question = "ctx.ui.menu(ctx.players.find('ada'), 'Ready?', ['Yes'])"
    if nested:
        question = f"ctx.task({question})"
    with Server(tmp_path) as server:
        ada = server.players.join("ada")
        run_plugin(server, "quiz", QUIZ.format(question=question, reaction=reaction))
        for _ in range(3):
            server.advance(1)
            assert server.ui.choose(ada, "Yes")
        server.tick()
        assert server.plugins["quiz"].error is not None
        assert server.plugins["quiz"].state == "running"


def test_with_every_sample_a_player_who_stands_apart_has_an_empty_hud(tmp_path):
    shutil.copytree(shipped("sample_plugins"), tmp_path / "plugins")
    with Server(tmp_path) as server:
        ada = server.players.join("ada", position=(900, 0, 900))
        car = server.vehicles.spawn("kart", position=ada.position, owner=ada)
        assert server.vehicles.enter(car, ada)
        server.advance(1)
        assert {item.type for item in ada.screen} <= {"marker", "route"}
