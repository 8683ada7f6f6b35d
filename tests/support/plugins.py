"""Writes real plugin files into a server's folder."""

import textwrap

HEADER = "from motorpool import *\n"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
    return path


def write_plugin(folder, name, code, manifest="", files=()):
    """The code starts on line 2, under an import of the whole public API."""
    home = folder / "plugins" / name
    write(home / "__init__.py", HEADER + textwrap.dedent(code).lstrip("\n"))
    write(home / "plugin.toml", manifest)
    for file, text in dict(files).items():
        write(home / file, text)
    return home


def drop_in(server, name, code, manifest="", files=()):
    """Write a plugin, or a new version of one, and scan. Returns its info."""
    write_plugin(server.folder, name, code, manifest, files)
    server.plugins.scan()
    return server.plugins[name]


def run_plugin(server, name, code, manifest="", files=()):
    """Like `drop_in`, for a plugin that must load. Returns its ctx."""
    plugin = drop_in(server, name, code, manifest, files)
    assert (plugin.state, plugin.error) == ("running", None)
    return server.plugins.context(name)


def hit(server, amount=100, **options):
    """Damage a new sedan, and return the outcome."""
    car = server.vehicles.spawn("sedan")
    outcome = server.vehicles.damage(car, amount, **options)
    server.vehicles.destroy(car)
    return outcome


def sets_amount(amount):
    """The code of a plugin whose version shows in `hit(server).event.amount`."""
    return f"@hookimpl\ndef before_damage(event): event.amount = {amount}\n"


def listed(server, state="running"):
    """The names of the plugins in this state, without the bundled ones."""
    own = {path.stem for path in (server.folder / "plugins").glob("*")}
    return [info.name for info in server.plugins if info.state == state and info.name in own]
