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
