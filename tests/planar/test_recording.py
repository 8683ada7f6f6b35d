from support.plugins import write, write_plugin
from support.recording import SNAPSHOT_EACH_SECOND, Studio

WORLD = """
[zones.main]
bounds = [-40, -40, 40, 40]
spawn_points = [{ position = [0, 0, 30] }, { position = [0, 0, -30] }]
[zones.race]
"""
SETTINGS = {
    "bots": "[squads.a]\ncount = 20\n[squads.b]\nbehaviour = 'chase'\nzone = 'race'\nsight = 999",
    "decay": "decay_time = 1\ndecay_damage_per_second = 100",
    "respawn": "respawn_time = 1\nlevel_size = 'insane'\nclearance = 3\ndefault_table = 'kart'",
    "auto_register": "zones = { race = 'kart' }",
}
RAMP = """
    @hookimpl
    def on_load(ctx):
        ctx.add_seam("ground", lambda query: (0.1 * query.points[:, 2], (0, 1, -0.1)), zone="race")

    @hookimpl
    def on_start(ctx):
        ctx.players.join("ada", zone="race")
"""


def test_the_bundled_plugins_and_a_seam_replay_whole_and_from_the_middle(tmp_path, replay):
    for name, text in SETTINGS.items():
        write(tmp_path / "config" / f"{name}.toml", text)
    write_plugin(tmp_path, "ramp", RAMP)
    with Studio(tmp_path, SNAPSHOT_EACH_SECOND + WORLD) as studio:
        studio.tick(300)
        middle = studio.cut(8)

    for file in (studio.file, middle):
        played = replay(file)
        assert (played.differences, played.notes) == ([], [])
        assert {"damage", "explode", "destroy", "spawn"} <= {each.action for each in played.actions}
