"""Whatever state the engine gains must reach its snapshots. Random play finds what doesn't."""

import pytest

from motorpool.recording.extract import cut
from support.plugins import write, write_plugin
from support.recording import SNAPSHOT_EACH_SECOND, Studio

WORLD = """
[vehicles]
enter_reach = 100
tow_reach = 100
[zones.main]
bounds = [-40, -40, 40, 40]
[[zones.main.tracks]]
points = [[-39, 0, 30], [39, 0, 30]]
[zones.cellar]
"""
MONKEY = """
from contextlib import suppress

KINDS = ["sedan", "truck", "coupe", "kart", "train", "boat", "blimp", "van"]

@hookimpl
def on_tick(ctx):
    v, players, r = ctx.vehicles, ctx.players, ctx.random
    place = lambda: (r.uniform(-30, 30), 0, r.uniform(-30, 30))
    car = lambda: r.choice(list(v))
    who = lambda: r.choice(players.known)
    deeds = [
        *[lambda: v.spawn(r.choice(KINDS), position=place(), fuel="random")] * 3,
        *[lambda: v.enter(car(), who())] * 2,
        *[lambda: v.tow(car(), car())] * 3,
        lambda: players.join(r.choice("abcde"), group=r.choice([None, 1, "red"])),
        lambda: r.choice([players.leave, players.kill, players.revive])(who()),
        lambda: r.choice([v.exit, v.toggle_lock])(who()),
        lambda: v.swap(who(), r.randrange(3)),
        lambda: v.damage(car(), r.choice([50, 5000]), player=who()),
        lambda: r.choice([v.destroy, v.release])(car()),
        lambda: v.damage_tire(car(), 0),
        lambda: v.carjack(car(), who()),
        lambda: v.siphon(car(), who(), 900),
        lambda: v.set_battery(car(), r.choice([0, 3, 9000])),
        lambda: v.switch(car(), "headlights", True),
        lambda: v.plant(car(), {"at": ctx.now}),
        lambda: v.teleport(car(), place(), zone=r.choice(ctx.world.zones)),
        lambda: v.set_multipliers(car(), grip=r.random()),
        lambda: v.notify_contact(car(), car(), 5),
        lambda: v.register(r.choice([who(), ctx.entities.spawn("cow")]), r.choice(KINDS)),
        lambda: ctx.entities.despawn(r.choice(list(ctx.entities))),
        lambda: ctx.data(car()).update(seen=ctx.now),
    ]
    for deed in r.choices(deeds, k=3):
        with suppress(MotorpoolError, IndexError):
            deed()
    v.set_inputs(v, steer=[r.uniform(-1, 1) for _ in v], drive=1)
"""


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.slow
def test_random_play_continues_from_any_snapshot(tmp_path, replay, seed):
    write_plugin(tmp_path, f"monkey{seed}", MONKEY)
    van = write(tmp_path / "vehicles/van.toml", 'name = "van"')
    with Studio(tmp_path, SNAPSHOT_EACH_SECOND + WORLD) as studio:
        for second in range(10):
            van.unlink() if second % 2 else write(van, 'name = "van"')
            studio.perform("scan")
            studio.tick(20)
        assert studio.engine.host.plugins[f"monkey{seed}"].error is None
    for seconds in (1, 2, 5):
        cut(tmp_path / "data", tmp_path / "cut.rec", seconds)
        played = replay(tmp_path / "cut.rec")
        assert (played.differences, played.notes) == ([], [])
