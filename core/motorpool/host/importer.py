"""Imports one version of a plugin from memory, under a package name that no other load shares.

Ordinary imports trust cached bytecode whenever a file's size and time match, so they run stale
code after a quick edit; and a shared name would let a failed load damage the running one.
"""

from __future__ import annotations

import builtins
import importlib
import importlib.util
import io
import itertools
import linecache
import logging
import os
import re
import sys
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import CodeType, FrameType, ModuleType, SimpleNamespace
from typing import Any

from motorpool.common.errors import FileError
from motorpool.common.text import decode_text
from motorpool.host.parents import Parent, holds_a_plugin
from motorpool.host.sources import ENTRY, PluginSource

PACKAGE_PREFIX = "_motorpool_plugin_"

_serials = itertools.count(1)
_loggers = logging.root.manager.loggerDict


class PluginPackage:
    """The finder and loader of one load."""

    def __init__(self, source: PluginSource, required: Mapping[str, PluginPackage]) -> None:
        self.source = source
        self.name = f"{PACKAGE_PREFIX}{next(_serials)}_{re.sub(r'[^A-Za-z0-9]', '_', source.name)}"
        self._reachable: dict[str, PluginPackage] = {
            **{name: p for name, p in required.items() if not p._lies_in(name)},
            **{p.source.import_name or p.source.name: p for p in (*required.values(), self)},
        }
        self._nested = {
            name: package.name
            for name, package in self._reachable.items()
            if "." in name and name == package.source.import_name
        }
        self._builtins = {**vars(builtins), "__import__": self._import}
        self._files = {self._module_of(file): file for file in source.files if file.endswith(".py")}
        self._folders = {
            self._module_of(str(folder))
            for file in self._files.values()
            for folder in Path(file).parents[:-1]
        }
        self.texts = {file: self._decode(file) for file in self._files.values()}
        # All of it now, so that a syntax error in a module imported later fails this load.
        self._code = {file: self._compile(file) for file in self.texts}

    def run(self) -> ModuleType:
        """Import the plugin. This runs its code."""
        sys.meta_path.insert(0, self)
        self.show_lines()
        # `logging.getLogger(__name__)` would make a logger for each load, which nobody hears.
        _loggers.update(dict.fromkeys(self._files, logger_of(self.source.name)))
        return importlib.import_module(self.name)

    def modules(self) -> dict[str, ModuleType]:
        """The modules that have been imported, by file."""
        return {
            file: sys.modules[name] for name, file in self._files.items() if name in sys.modules
        }

    def owns(self, module_name: str | None) -> bool:
        return (module_name or "").partition(".")[0] == self.name

    def show(self, module_name: str) -> str:
        """A module's file, as messages show it."""
        return self.source.show(self._files.get(module_name, ENTRY))

    def show_lines(self) -> None:
        """Make tracebacks quote this version, whatever is on disk by now."""
        for file, text in self.texts.items():
            path = self.source.path_of(file)
            # With no time of modification, linecache never checks the entry against the disk.
            linecache.cache[path] = (len(text), None, text.splitlines(keepends=True), path)

    def purge(self) -> None:
        """Forget this version, so that its memory is freed."""
        if self in sys.meta_path:
            sys.meta_path.remove(self)
        for registry in (sys.modules, _loggers):
            for name in [name for name in list(registry) if name.startswith(self.name)]:
                del registry[name]
        for file in self.texts:
            linecache.cache.pop(self.source.path_of(file), None)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        file = self._files.get(name)
        if file is None and name not in self._folders:
            return None
        is_package = file is None or file.endswith(ENTRY)
        origin = self.source.path_of(file) if file else None
        spec = ModuleSpec(name, self, origin=origin, is_package=is_package)  # type: ignore[arg-type]
        spec.has_location = file is not None
        if is_package and os.path.isdir(self.source.path):
            # For `pkgutil.iter_modules`, and for compiled modules, which only load from disk.
            spec.submodule_search_locations = [self._folder_of(name)]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = self._builtins
        if file := self._files.get(module.__name__):
            exec(self._code[file], vars(module))

    def get_data(self, path: str) -> bytes:
        """Serves `pkgutil.get_data`, so that a plugin can read its own files from a zip too."""
        file = Path(os.path.relpath(path, self.source.path)).as_posix()
        return self.source.files[file] if file in self.source.files else Path(path).read_bytes()

    def get_resource_reader(self, name: str) -> object:
        """Serves `importlib.resources`, in a zip too."""
        if self.source.origin != "zip":
            return SimpleNamespace(files=lambda: Path(self._folder_of(name)))
        import zipfile

        from motorpool.host.archives import pack

        archive = io.BytesIO(pack(self.name, self.source.files))
        return SimpleNamespace(files=lambda: zipfile.Path(archive, f"{name.replace('.', '/')}/"))

    def _folder_of(self, package: str) -> str:
        root = os.path.dirname(self.source.path) if self.source.is_one_file else self.source.path
        return os.path.join(root, *package.split(".")[1:])

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        """Let `import myplugin.util` reach this load, and `import economy` a required plugin."""
        if level and self.source.import_name and globals and self.owns(globals.get("__package__")):
            # An installed plugin may be one part of a larger package, and reach into the rest.
            package_name = self.source.import_name + globals["__package__"][len(self.name) :]
            level += self.source.is_one_file and "." in package_name
            name, level = importlib.util.resolve_name("." * level + name, package_name), 0
        if level:
            return builtins.__import__(name, globals, locals, fromlist or (), level)
        # `import a.b` binds `a`, and `from a.b import c` reads from `a.b`.
        bound = name if fromlist else name.partition(".")[0]
        wanted = [part for part in fromlist or () if f"{name}.{part}" not in self._nested]
        module = builtins.__import__(self._private_name(name), globals, locals, wanted, 0)
        return Parent(bound, self._nested) if holds_a_plugin(bound, self._nested) else module

    def _private_name(self, name: str) -> str:
        """What a module is called in `sys.modules`."""
        for alias, package in self._reachable.items():
            if name == alias or name.startswith(f"{alias}."):
                real = package.name + name[len(alias) :]
                # A plugin named `email` can still import the standard library's.
                shadows = alias in sys.stdlib_module_names or alias == "motorpool"
                if not shadows or (name != alias and real in package._files):
                    return real
        return name

    def _lies_in(self, package: str) -> bool:
        return (self.source.import_name or "").startswith(f"{package}.")

    def _module_of(self, file: str) -> str:
        parts = Path(file.removesuffix(ENTRY).removesuffix(".py")).parts
        return ".".join((self.name, *parts))

    def _decode(self, file: str) -> str:
        data = self.source.files[file]
        try:
            return decode_text(data, self.source.show(file))
        except FileError as not_unicode:
            try:
                return importlib.util.decode_source(data)  # It may declare its encoding.
            except (SyntaxError, ValueError):
                raise not_unicode from None

    def _compile(self, file: str) -> CodeType:
        try:
            return compile(self.texts[file], self.source.path_of(file), "exec", dont_inherit=True)
        except SyntaxError as error:
            problem = f"{type(error).__name__}: {error.msg}"
            raise FileError(self.source.show(file), problem, error.lineno) from None
        except (ValueError, RecursionError, MemoryError) as error:
            problem = f"it can't be compiled: {error or 'it is too complex'}. Simplify it."
            raise FileError(self.source.show(file), problem) from None


def package_of(frame: FrameType) -> PluginPackage | None:
    """The load whose code runs in this frame, if any."""
    loader = frame.f_globals.get("__loader__")
    return loader if isinstance(loader, PluginPackage) else None


def logger_of(plugin: str) -> logging.Logger:
    return logging.getLogger(f"motorpool.plugins.{plugin}")


# The time budget may stop a plugin while these are on the stack: they only pass control on.
PASS_THROUGH = frozenset(
    method.__code__
    for method in (PluginPackage.run, PluginPackage.exec_module, PluginPackage._import)
)
