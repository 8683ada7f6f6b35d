"""Pins what programs, plugins and scripts are written against, so that a break shows in review.

To accept a change: `python tests/test_public_surface.py > tests/public_surface.txt`. After a
release, a line of that file may gain optional arguments, but it may never go.
"""

import inspect
import tempfile
import typing
from contextlib import ExitStack
from pathlib import Path

import click
import msgspec

import motorpool
import motorpool.client
from motorpool.serve import run
from motorpool.server_dir.settings import Settings
from motorpool.testing import fixtures
from motorpool_cli.app import main
from motorpool_hookspecs import hooks

PINNED = Path(__file__).with_name("public_surface.txt")
PROTOCOLS = {"__init__", "__iter__", "__len__", "__getitem__", "__contains__", "__enter__"}


def parameters_of(function):
    """Without annotations, whose text differs between Pythons."""
    signature, parameters = inspect.signature(function), []
    for each in signature.parameters.values():
        if typing.get_origin(hint := unpacked(function, each)) is typing.Unpack:
            options = typing.get_args(hint)[0].__annotations__
            parameters += [inspect.Parameter(n, each.KEYWORD_ONLY, default=...) for n in options]
        elif each.name != "self":
            is_plain = each.default is each.empty or " at 0x" not in repr(each.default)
            default = each.default if is_plain else ...
            parameters.append(each.replace(annotation=each.empty, default=default))
    return str(inspect.Signature(parameters)).replace("Ellipsis", "...")


def unpacked(function, parameter):
    if str(parameter.annotation).startswith("Unpack["):
        return eval(parameter.annotation, inspect.unwrap(function).__globals__)
    return None


def members_of(name, cls, instance=None):
    ours = [base for base in cls.__mro__ if base.__module__.startswith("motorpool")]
    names = {n for base in ours for n in (*vars(base), *inspect.get_annotations(base))}
    for member in sorted(names | set(getattr(instance, "__dict__", ()))):
        found = inspect.getattr_static(cls, member, None)
        if member.startswith("_") and not (member in PROTOCOLS and inspect.isfunction(found)):
            continue
        # Only these are constructed by their users.
        if member != "__init__" or name in ("Server", "Block", "VehicleBase"):
            yield f"{name}.{member}{parameters_of(found) if inspect.isfunction(found) else ''}"


def python_names(folder):
    (folder / "plugins").mkdir()
    (folder / "plugins/empty.py").write_text(
        "from motorpool import hookimpl\n@hookimpl\ndef on_load(): pass\n"
    )
    with motorpool.Server(folder) as server:
        coupe = server.vehicles.spawn("coupe")
        parts = {f"server.{n}": part for n, part in vars(server).items() if n[0] != "_"}
        del parts["server.plugin_manager"]  # Its surface is pluggy's.
        ctx = server.plugins.context("empty")
        parts |= {"vehicle.dynamics": coupe.dynamics, "ctx.shared": ctx.shared, "ctx.ui": ctx.ui}
        instances = {type(each): each for each in (server, ctx, coupe)}
        for module, prefix in ((motorpool, ""), (motorpool.client, "client.")):
            for name in module.__all__:
                found = getattr(module, name)
                yield prefix + name + (parameters_of(found) if inspect.isfunction(found) else "")
                if inspect.isclass(found):
                    yield from members_of(prefix + name, found, instances.get(found))
        for name, part in parts.items():
            yield from members_of(name, type(part), part if name != "server.folder" else None)


def hooks_and_fixtures():
    for name, found in vars(hooks).items():
        if hasattr(found, "motorpool_spec"):
            yield f"hook {name}{parameters_of(found)}"
    for name, found in vars(fixtures).items():
        if "fixture" in type(found).__name__.lower() or hasattr(found, "_pytestfixturefunction"):
            yield f"fixture {name}"


def commands(command=main, words="motorpool"):
    yield words
    for each in command.params:
        names = each.opts + each.secondary_opts
        yield f"{words} {'|'.join(names) if isinstance(each, click.Option) else names[0].upper()}"
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), f"{words} {name}")


def routes(folder):
    with ExitStack() as exits:
        persistent = exits.enter_context(run.PersistentEngine(folder, run_plugins=False))
        web = run.WebServer(persistent.engine.inbox)
        exits.callback(web.close)
        run.attach(persistent, web, run.Stop(), exits, None)
        for route in web.app.router.routes():
            path = route.resource.canonical
            # The page's own scripts and styles may come and go, and messages name downloads.
            if route.method != "HEAD" and "." not in path and not path.startswith("/download/"):
                yield f"{route.method} {path}"


def keys(shape, path):
    if isinstance(shape, msgspec.inspect.StructType):
        for field in shape.fields:
            yield f"{path}{field.encode_name}"
            yield from keys(field.type, f"{path}{field.encode_name}.")
    for inner in (getattr(shape, name, None) for name in ("type", "value_type", "item_type")):
        if inner is not None:
            yield from keys(inner, path)
    for inner in getattr(shape, "types", ()):
        yield from keys(inner, path)


def surface():
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        return [
            *python_names(Path(first)),
            *hooks_and_fixtures(),
            *commands(),
            *routes(Path(second)),
            *keys(msgspec.inspect.type_info(Settings), "motorpool.toml "),
        ]


def test_the_public_surface_is_as_pinned():
    assert surface() == PINNED.read_text(encoding="utf-8").splitlines()


if __name__ == "__main__":
    print(*surface(), sep="\n")
