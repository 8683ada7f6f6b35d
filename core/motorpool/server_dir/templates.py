"""The files that `motorpool init` and `motorpool plugins new` write."""

from __future__ import annotations

import re
from pathlib import Path

from motorpool.common.errors import FileError, MotorpoolError
from motorpool.common.files import writing
from motorpool.host.loading.manifest import is_plain_name
from motorpool.host.loading.sources import PACKAGES_FOLDER
from motorpool.server_dir.files import PERMISSIONS_FILE, Folder
from motorpool.server_dir.plugin_files import add, checked_name, copies_of
from motorpool.server_dir.settings import SETTINGS_FILE

_SETTINGS = """\
# Every key is optional, and the values shown are the defaults.
# Plugin toggles, schedules and [backups] apply when you save this file. All else needs a restart.

[server]
# name = "motorpool"
# host = "127.0.0.1"        # "0.0.0.0" lets other machines in
# port = 8640
# language = "en"           # for plugins' messages
# save_seconds = 1.0
# threads = 0               # for the physics of a large world; 0 suits the machine

[network]
# password = ""             # what players must give to get in; with none, anyone may
# max_players = 64

# [database]                # to share players with other servers: `motorpool database move URL`

[rcon]
# password = ""             # with none, RCON is off
# port = 27015

[plugins]
# disabled = []             # `motorpool plugins disable NAME` edits this
# sandboxed = []            # `motorpool plugins sandbox NAME` and `trust NAME` edit this
# call_budget_ms = 250      # a plugin's call that takes longer is stopped; 0 turns that off
# load_budget_ms = 5000
# time_share_percent = 80   # of 5 s of server time; a plugin that takes more in all is stopped
# hang_seconds = 30         # a hang that can't be stopped ends the process after this long
# failures_in_a_row = 20    # a plugin that fails this often is quarantined
# failures_a_minute = 200

[vehicles]
# armor_multiplier = 1.0    # scales all damage
# enter_reach = 10.0        # metres

[recorder]                  # a size of 0 turns that part off
# history_mb = 16           # for `motorpool why`
# player_history_days = 30  # `why` keeps what players did for this long,
# player_history_mb = 256   # within this size
# rolling_mb = 256          # for `motorpool record save`

[backups]
# keep = 14                 # of those that the console command `backup` makes; 0 keeps them all

[sharing]
# catalogues = []           # URLs or paths, in which `motorpool plugins install NAME` looks first

# A schedule runs a console command at local times. This one makes a backup at 04:00 each day:
#
#   [[schedule]]
#   cron = "0 4 * * *"
#   run = "backup"

# Without a zone, the world is flat and endless. This one has a boundary and a wall:
#
#   [zones.main]
#   bounds = [-500, -500, 500, 500]   # min x, min z, max x, max z
#
#   [[zones.main.boxes]]
#   center = [0, 1, 50]
#   size = [40, 2, 0.5]
"""

_PERMISSIONS = """\
# Who may do what. It applies when you save it, and `motorpool permissions` edits it.
# Everyone is in the group "default". The group "admin" may do everything.
#
#   [groups.vip]
#   permissions = ["garage.*", "-garage.sell"]
#   limits = { "garage.slots" = 5 }
#
#   [players.ada]
#   groups = ["vip"]
"""

_CODE = '''\
"""Locked vehicles take less damage. Save an edit, and the running server picks it up."""

from dataclasses import dataclass

from motorpool import Context, DamageEvent, hookimpl


@dataclass
class Settings:
    factor: float


@hookimpl
def before_damage(event: DamageEvent, ctx: Context) -> None:
    if event.vehicle.locked:
        event.amount = round(event.amount * ctx.settings(Settings).factor)
'''

_MANIFEST = """\
{name_line}version = "0.1.0"
description = "Locked vehicles take less damage."
author = ""
api = 1
requires = []   # other plugins, such as "economy>=1.0"
packages = []   # Python packages, such as "requests>=2"
needs = []      # "network", to have that in the sandbox
secrets = []    # settings to keep out of logs and recordings

# A server's owner overrides the default in config/{name}.toml.
[settings.factor]
default = 0.5
min = 0
description = "The share of the damage that a locked vehicle takes."
"""

_TEST = '''\
"""Run `pytest` here, or in the server folder. `server` is a real server with an empty world."""

from pathlib import Path

from motorpool import Server

PLUGIN = Path(__file__).parents[1]


def test_a_locked_vehicle_takes_half_the_damage(server: Server) -> None:
    server.plugins.load(PLUGIN)
    ada = server.players.join("ada")
    car = server.vehicles.spawn("sedan", health=500, owner=ada)

    server.vehicles.damage(car, 100)
    assert car.health == 450
'''

_README = """\
# {name}

A plugin for motorpool. Locked vehicles take less damage.

## Install

```sh
motorpool plugins install git+URL   # with this repository's URL
```

## Settings

Change one with `motorpool plugins config {name} KEY VALUE`.

| Key | Default | Meaning |
|---|---|---|
| `factor` | 0.5 | The share of the damage that a locked vehicle takes. |

## Test and publish

```sh
pytest             # runs the tests on a real server
pytest --sandbox   # runs the plugin in the sandbox, as those who download it will
```

For each release, raise `version` in `plugin.toml`. Then push this folder as a git repository, or
share the zip that `motorpool plugins pack {name}` writes.
"""


def write_server_folder(folder: Folder) -> list[str]:
    """Add what is missing, touch nothing that is there, and return what was added."""
    added = []
    for name, text in ((SETTINGS_FILE, _SETTINGS), (PERMISSIONS_FILE, _PERMISSIONS)):
        if not folder.locate(name).exists():
            folder.write(name, text.encode())
            added.append(name)
    for name in ("plugins", "config", "vehicles"):
        if not (path := folder.locate(name)).is_dir():
            with writing(path):
                path.mkdir()
            added.append(f"{name}/")
    return added


def write_new_plugin(folder: Folder, name: str) -> Path:
    if not re.fullmatch(r"[\w-]+", checked_name(name)):
        raise MotorpoolError(f'"{name}" is no name for a plugin. Use letters, digits, _ and -.')
    for path in copies_of(folder, name):
        raise FileError(path, "this plugin exists already. Choose another name.")
    files = {
        "__init__.py": _CODE,
        "plugin.toml": _MANIFEST.format(
            name=name, name_line=f'name = "{name}"\n' * is_plain_name(name)
        ),
        ".gitignore": f"__pycache__/\n{PACKAGES_FOLDER}/\n",
        "README.md": _README.format(name=name),
        f"tests/test_{name.replace('-', '_')}.py": _TEST,
    }
    add(folder, name, {file: text.encode() for file, text in files.items()})
    return folder.locate("plugins") / name
