"""`database move`, backups and the offline commands."""

import shutil
import zipfile
from pathlib import Path

import pytest

from motorpool import MotorpoolError, Server
from motorpool.admin.community_backup import whole_tables
from motorpool.server_dir.settings import URL_VARIABLE
from motorpool.storage.schema import FORMAT_VERSION
from support.commands import CommandLine
from support.community import with_guests
from support.plugins import run_plugin, write
from support.postgres import PASSWORD
from support.process import RunningServer

FORMATS = Path(__file__).parents[1] / "storage" / "formats"
ADAS_KEY = "owvS7uG_3xYN-DeS1vl2Gr-8tC-NPyJX"


def contents(folder):
    return whole_tables(folder / "data" / "motorpool.db")


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_format_comes_back_row_for_row(tmp_path, database, version):
    settings = write(tmp_path / "motorpool.toml", "# Ours\n[server]\nname = 'x'\n")
    (tmp_path / "data").mkdir()
    shutil.copy(FORMATS / f"{version}.db", tmp_path / "data" / "motorpool.db")
    before, cli = contents(tmp_path), CommandLine(tmp_path)
    said = cli("database", "move", database.url).output
    assert "checked every row" in said and PASSWORD not in said
    assert not (tmp_path / "data" / "motorpool.db").exists()
    cli("database", "move", "sqlite")
    assert contents(tmp_path) == before and before["vehicles"]
    assert settings.read_text().strip() == "# Ours\n[server]\nname = 'x'"
    assert database.query("SELECT name FROM servers UNION SELECT name FROM directory") == []
    assert PASSWORD not in cli("audit").output


def test_the_first_releases_folder_moves_there_is_played_and_comes_back(tmp_path, database):
    with zipfile.ZipFile(FORMATS / "1-folder.zip") as archive:
        archive.extractall(tmp_path)
    cli, permissions = CommandLine(tmp_path), (tmp_path / "permissions.toml").read_bytes()
    listings = lambda: [cli.rows(sort, "list") for sort in ("players", "vehicles")]  # noqa: E731
    before, secrets = listings(), contents(tmp_path)["secrets"]
    cli("database", "move", database.url, "--server", "town")
    assert listings() == before

    async def scenario(ada):
        assert (await ada.join(running.address))["code"] == "key_needed"
        assert (await ada.join(running.address, key=ADAS_KEY))["ok"]

    with RunningServer(tmp_path) as running:
        with_guests(scenario, "Ada")
        assert "Stop it first" in cli.error("database", "move", "sqlite")
    assert cli("check").exit_code == 0
    cli("database", "move", "data/motorpool.db")
    assert listings() == before and set(secrets) <= set(contents(tmp_path)["secrets"])
    assert (tmp_path / "permissions.toml").read_bytes() == permissions
    with Server(tmp_path) as server:
        server.execute("garage take", bob := server.players.join("bob"))
        assert bob.vehicle is not None


def lone_server(folder, **balances):
    with Server(folder) as server:
        ctx = run_plugin(server, "notes", "")
        server.vehicles.spawn("kart")
        for name, balance in balances.items():
            ctx.data(server.players.join(name))["balance"] = balance
    return CommandLine(folder)


def test_a_second_server_with_the_same_players_needs_the_owners_word(tmp_path, database):
    lone_server(tmp_path / "town", ada=200)("database", "move", database.url)
    cli = lone_server(tmp_path / "race", ada=1000, bob=7)
    assert "local:ada. To keep" in cli.error("database", "move", database.url)
    assert "already" in cli.error("database", "move", database.url, "--server", "town")
    assert database.query("SELECT name FROM servers") == [("town",)]
    assert "old file is kept" in cli("database", "move", database.url, "--keep-existing").output
    assert database.query("SELECT value FROM player_data ORDER BY player") == [("200",), ("7",)]


def test_a_world_left_in_its_file_is_not_taken_for_empty(tmp_path, database, monkeypatch):
    cli = lone_server(tmp_path, ada=1)
    settings = write(tmp_path / "motorpool.toml", '[database]\nserver = "town"')
    assert URL_VARIABLE in cli.error("vehicles", "list")
    monkeypatch.setenv(URL_VARIABLE, database.url)
    assert "database move" in cli.error("vehicles", "list")
    assert "database move" in cli("check", status=1).output
    cli("database", "move", database.url)
    assert len(cli.rows("vehicles", "list")) == 1 and "url" not in settings.read_text()


@pytest.mark.parametrize(
    ("url", "problem"),
    [
        ("postgresql://motorpool:hunter2secret@{place}", "password authentication failed"),
        ("postgresql://motorpool:hunter2/secret@{place}", "%2F"),
        ("postgresql://motorpool:hunter2@secret@{place}", "%40"),
        ("postgresql://motorpool:hunter2%secret@{place}", "%25"),
        ("mysql://motorpool:hunter2secret@{place}", "postgresql://"),
    ],
)
def test_a_wrong_url_is_explained_without_its_password(tmp_path, database, url, problem):
    url = url.format(place=f"127.0.0.1:{database.postgres.port}/{database.name}")
    cli = lone_server(tmp_path)
    said = cli.error("database", "move", url)
    assert len(cli.rows("vehicles", "list")) == 1
    write(tmp_path / "motorpool.toml", f'[database]\nurl = "{url}"\nserver = "town"')
    for text in (said, cli.error("vehicles", "list"), cli("check", status=1).output):
        assert problem in text and "hunter2" not in text and "secret" not in text


@pytest.mark.parametrize("words", ["", "run", "database", "database move sqlite"])
@pytest.mark.parametrize("url", ["postgresql://ada:hunter2@db/x", "postgres://db?password=hunter2"])
def test_a_url_in_the_wrong_place_is_refused_without_its_password(tmp_path, words, url):
    said = lone_server(tmp_path)(*words.split(), url, status=2).output
    assert "[hidden]" in said and "hunter2" not in said


def test_a_backup_holds_the_whole_community_as_of_one_moment(community):
    town, race = community.open("town", "economy"), community.open("race", "economy")
    ada = town.players.join("ada")
    town.execute("economy grant ada 5")
    for server in (town, race):
        server.vehicles.spawn("kart")
        server.save()
    cli = CommandLine(town.folder)
    cli("backup", backup := community.home / "night.zip")
    town.execute("economy grant ada 5")
    race.vehicles.spawn("sedan", position=(9, 0, 0))
    town.close()
    assert "--all-servers" in cli.error("restore", backup)
    assert "stop race first" in cli.error("restore", backup, "--all-servers")
    race.close()
    cli("restore", backup, "--all-servers")

    assert not (town.folder / "data" / "motorpool.db").exists()
    (kept,) = (town.folder / "data" / ".replaced").rglob("race.db")
    assert len(whole_tables(kept)["vehicles"]) == 2
    town, race = community.open("town"), community.open("race")
    assert (len(town.vehicles), len(race.vehicles)) == (1, 1)
    assert race.execute("balance", race.players.join(ada.name)) == "You have 1,005 credits."


def test_a_backup_fills_an_empty_database(community, monkeypatch):
    with Server(folder := community.folder("town")) as town:
        town.vehicles.spawn("kart")
    CommandLine(folder)("exec", "backup")
    (backup,) = (folder / "data" / "backups").glob("*.zip")
    monkeypatch.setenv(URL_VARIABLE, community.database.postgres.new_database().url)
    (new := community.home / "new").mkdir()
    CommandLine(new)("restore", backup)
    assert len(CommandLine(new).rows("vehicles", "list")) == 1


def test_a_damaged_row_costs_no_other(community, caplog):
    with Server(folder := community.folder("town")) as town:
        for x in (0, 9):
            town.vehicles.spawn("kart", position=(x, 0, 0))
    community.database.query("UPDATE vehicles SET record = '{' WHERE id = 1")
    assert "vehicle 1 is damaged" in CommandLine(folder)("check", status=1).output
    assert [car.id for car in community.open("town").vehicles] == [2]
    assert "set aside" in caplog.text and list((folder / "data" / "damaged").glob("vehicle-1-*"))
    assert community.database.query("SELECT id FROM vehicles") == [(2,)]


def test_a_newer_format_is_left_alone(community):
    community.open("town").close()
    community.database.query("UPDATE format SET version = 99")
    with pytest.raises(MotorpoolError, match="Upgrade motorpool"):
        community.open("town")


def test_the_same_play_is_saved_alike_on_both(community, tmp_path):
    def play(folder):
        for round in range(3):
            with Server(folder, seed=1) as server:
                ctx, ada = run_plugin(server, "notes", ""), server.players.join("Zoë", group="a\0")
                cars = [
                    server.vehicles.spawn("coupe", position=(9 * n, 0, 9 * round)) for n in range(4)
                ]
                for store in (ctx.store, ctx.data(ada), *map(ctx.data, cars)):
                    for key in (f"z{round}", "a\0\\0", "long" * 2000 + str(round), "gone"):
                        store[key] = ["\0 ✓", round]
                server.advance(1)
                server.vehicles.destroy(cars[0], stored=True)
                del ctx.store["gone"], ctx.data(ada)["gone"]
                for _ in range(50):
                    server.vehicles.set_input(cars[1], steer=0.3, drive=1)
                    server.tick()

    play(tmp_path / "lone")
    play(folder := community.folder("town"))
    CommandLine(folder)("database", "move", "sqlite")
    ours, theirs = contents(folder), contents(tmp_path / "lone")
    for name in ("meta", "players", "vehicles", "motion", "player_data"):
        assert ours[name] == theirs[name] != []
    notes = lambda tables: [row for row in tables["plugin_data"] if row[1] == "notes"]  # noqa: E731
    assert notes(ours) == notes(theirs)


def test_what_a_player_has_used_up_does_not_come_back_with_a_server(community):
    town = community.open("town")
    ctx, ada = run_plugin(town, "notes", ""), town.players.join("ada")
    ctx.data(ada)["car"] = "sedan"
    town.save()
    community.open("race").close()
    (cli := CommandLine(community.folder("race")))("database", "move", "sqlite")
    del ctx.data(ada)["car"]
    town.save()
    assert "local:ada" in cli.error("database", "move", community.database.url)
    cli("database", "move", community.database.url, "--keep-existing")
    assert community.database.query("SELECT * FROM player_data") == []


def test_moving_from_one_database_to_another(community, monkeypatch):
    with Server(folder := community.folder("town")) as town:
        town.vehicles.spawn("kart")
    cli, other = CommandLine(folder), community.database.postgres.new_database()
    # Its settings name the same database, through a proxy.
    assert "there already" in cli.error("database", "move", community.database.url)
    monkeypatch.setenv(URL_VARIABLE, other.url)
    assert "Vehicles: 1." in cli("database", "move", other.url).output
    assert len(cli.rows("vehicles", "list")) == 1
    assert community.database.query("SELECT * FROM vehicles") == []
    monkeypatch.setenv(URL_VARIABLE, community.database.url)
    assert 'no server "town" to move' in cli.error("database", "move", community.database.url)


def test_a_restore_that_the_database_fails_leaves_the_files(community):
    community.open("town").close()
    (cli := CommandLine(folder := community.folder("town")))("backup", community.home / "old.zip")
    permissions = write(folder / "permissions.toml", "# Today's")
    community.database.query(
        "CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'full'; END $$;"
        " CREATE CONSTRAINT TRIGGER fail AFTER INSERT ON servers INITIALLY DEFERRED"
        " FOR EACH ROW EXECUTE FUNCTION fail()"
    )
    assert "full" in cli.error("restore", community.home / "old.zip")
    assert permissions.read_text() == "# Today's"


@pytest.mark.parametrize("mistake", ["url", "name", "no table"])
def test_a_world_that_is_elsewhere_is_not_taken_for_empty(tmp_path, database, mistake):
    (cli := lone_server(tmp_path))("database", "move", database.url, "--server", "town")
    right = (settings := tmp_path / "motorpool.toml").read_text()
    assert settings.stat().st_mode & 0o077 == 0
    wrong = {
        "url": right.replace(database.url, database.postgres.new_database().url),
        "name": right.replace('"town"', '"city"'),
        "no table": "",
    }
    write(settings, wrong[mistake])
    for command in (("vehicles", "list"), ("backup",), ("exec", "backup")):
        assert 'was in a community, as "town"' in cli.error(*command)
    assert "was in a community" in cli("check", status=1).output
    write(settings, right)
    assert len(cli.rows("vehicles", "list")) == 1
    write(settings, wrong[mistake])
    (tmp_path / "data" / "community.json").unlink()
    assert cli.rows("vehicles", "list") == []


def test_a_copy_of_a_folder_cannot_take_its_world_away(tmp_path, database):
    (cli := lone_server(tmp_path / "town"))("database", "move", database.url)
    copy = CommandLine(shutil.copytree(tmp_path / "town", tmp_path / "copy"))
    assert "unzip a backup" in copy.error("database", "move", "sqlite")
    cli("backup", tmp_path / "town.zip")
    shutil.unpack_archive(tmp_path / "town.zip", tmp_path / "test")
    write(tmp_path / "test" / "motorpool.toml", "")
    for each in (cli, CommandLine(tmp_path / "test")):
        assert len(each.rows("vehicles", "list")) == 1


def test_a_stranger_with_an_admins_name_gets_none_of_their_rights(tmp_path, database):
    for name in ("town", "race"):
        with Server(tmp_path / name) as server:
            server.players.join("Sam")
            server._persistent.secrets.set("key:local:sam", f"his key on {name}")
    text = "[players.Sam]\ngroups = ['admin']\n[players.ada]\ngroups = ['admin']\n"
    write(tmp_path / "race" / "permissions.toml", text)
    CommandLine(tmp_path / "town")("database", "move", database.url)
    said = CommandLine(tmp_path / "race")("database", "move", database.url, "--keep-existing")
    assert "removed from permissions.toml: Sam." in said.output
    with Server(tmp_path / "race") as race:
        assert [race.permissions.allowed(name, "any") for name in ("sam", "ada")] == [False, True]


def test_a_restore_names_the_later_servers_that_it_removes_and_can_be_undone(community):
    community.open("town").close()
    town, race = (CommandLine(community.folder(name)) for name in ("town", "race"))
    town("backup", backup := community.home / "early.zip")
    race("vehicles", "spawn", "truck")
    assert 'no server "race"' in town.error("restore", backup)
    assert 'no server "race"' in town("restore", backup, "--all-servers").output
    assert "was in a community" in race.error("vehicles", "list")
    (kept,) = (community.folder("town") / "data" / ".replaced").iterdir()
    town("restore", shutil.make_archive(community.home / "back", "zip", kept))
    assert len(race.rows("vehicles", "list")) == 1


def test_a_backup_from_before_the_move_takes_the_folder_out(tmp_path, database):
    (cli := lone_server(tmp_path / "town"))("backup", backup := tmp_path / "lone.zip")
    cli("database", "move", database.url)
    assert "has left its community" in cli("restore", backup).output
    assert len(cli.rows("vehicles", "list")) == 1 == len(database.query("SELECT * FROM vehicles"))


def test_the_manuals_plugins_install_over_the_first_releases(tmp_path, database):
    with zipfile.ZipFile(FORMATS / "1-folder.zip") as archive:
        archive.extractall(tmp_path)
    (cli := CommandLine(tmp_path))("database", "move", database.url, "--server", "town")
    for plugin in ("economy", "garage", "portal"):
        cli("plugins", "install", "--trust", plugin)
    with Server(tmp_path) as town:
        town.execute("garage take", bob := town.players.join("bob"))
        assert bob.vehicle is not None
