"""Keeps the owner's passwords and keys out of recordings."""

from __future__ import annotations

import copy
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from msgspec import json

from motorpool.common.errors import FileError
from motorpool.common.secret_names import Declared, is_secret, noted_in
from motorpool.common.toml_read import TomlFile, fold_key, without_comments
from motorpool.host.loading.manifest import secrets_of
from motorpool.host.loading.sources import PluginSource
from motorpool.server_dir.files import PERMISSIONS_FILE, OwnerFiles, config_file, last_good_file
from motorpool.server_dir.settings import URL_VARIABLE

# The keys, tags and names that the server itself writes into recordings and the history.
RESERVED_WORDS = Path(__file__).with_name("reserved_words.txt").read_bytes()

_SCHEME = re.compile(r"[a-z+]{2,12}://")
_PASSWORD_IN_URL = re.compile(r"^postgres(?:ql)?://[^:/@]*:([^@]+)@|[?&]password=([^&]+)")
_WORD = re.compile(rb"[a-z_]+")
# Someone may paste an invite's link into chat or a command.
INVITE_CODE = r"(?<=#invite=)[A-Za-z0-9_-]{32}"
_INVITE = re.compile(INVITE_CODE.encode())
# A shorter password turns up in other text by chance.
_SHORTEST_WIPED = 6
_BROKEN = b"This file was not valid TOML, so it is left out."


class Redactor:
    """Replaces each secret with one stand-in everywhere, so that comparisons still hold."""

    def __init__(self) -> None:
        # Those whose copies are wiped, longest first, both as written and as JSON spells them.
        self.secrets: list[str] = []
        self._stand_ins: dict[str, str] = {}
        # Replaced, never changed, since the writer's thread reads it.
        self._wiped: tuple[tuple[bytes, bytes], ...] = ()
        self._done: dict[str, tuple[bytes, bytes]] = {}
        # By settings file. A secret stays one, even if its plugin's next version doesn't say so.
        self.declared: dict[str, Declared] = {}
        self._sources: dict[str, PluginSource] = {}
        self._note_url(os.environ.get(URL_VARIABLE, ""))
        if password := os.environ.get("PGPASSWORD"):
            self._stand_in(password)

    def follow_plugins(self, plugins: Iterable[PluginSource]) -> bool:
        """Take up the `secrets` in their manifests, and return whether any is new."""
        before, seen = dict(self.declared), self._sources
        self._sources = {source.name: source for source in plugins}
        for source in self._sources.values():
            if seen.get(source.name) is not source:
                name = config_file(source.name).casefold()
                if new := secrets_of(source) - (known := self.declared.get(name, frozenset())):
                    for file in (name, last_good_file(name)):
                        self.declared[file] = known | new
                        self._done.pop(file, None)
        return self.declared != before

    def files(self, files: OwnerFiles) -> OwnerFiles:
        for name, data in files.files.items():
            if name not in self._done or self._done[name][0] != data:
                self._done[name] = data, self._file(name, data)
        return OwnerFiles({name: self._done[name][1] for name in files.files}, files.unreadable)

    def table(self, values: dict[str, Any], file: str) -> dict[str, Any]:
        values = copy.deepcopy(values)
        self._hide(values, file)
        return values

    def choose_secrets(self, plugins: Iterable[PluginSource]) -> None:
        """Choose what `wipe` replaces: not words such as "damage", which code and keys use too."""
        known = [RESERVED_WORDS, *(redacted for _, redacted in self._done.values())]
        for source in plugins:
            known += [source.name.encode(errors="replace"), *source.files.values()]
        pairs = {
            spelt(old): spelt(new)
            for old, new in self._stand_ins.items()
            if _can_be_wiped(old.encode(), known)
            for spelt in (str.encode, _as_in_json)
            if len(spelt(old)) == len(spelt(new))
        }
        self._wiped = tuple(sorted(pairs.items(), key=lambda pair: -len(pair[0])))
        self.secrets = [secret.decode() for secret, _ in self._wiped]

    def wipe(self, encoded: bytes) -> bytes:
        """Replace copies in commands, stores and the like. Lengths stay, so encodings hold."""
        for secret, stand_in in self._wiped:
            encoded = encoded.replace(secret, stand_in)
        return _INVITE.sub(b"x" * 32, encoded) if b"#invite=" in encoded else encoded

    def _file(self, name: str, data: bytes) -> bytes:
        try:
            file = TomlFile(data, name)
        except FileError:
            return _BROKEN
        if noted := noted_in(data):
            self.declared[name] = self._declared_in(name) | noted
        # A comment may hold last month's password.
        text = without_comments(file.text)
        has_no_settings = name == PERMISSIONS_FILE or "/lang/" in name
        if has_no_settings or not any(_secrets_in(file.table, self._declared_in(name))):
            return text.encode()
        import tomlkit

        try:
            document = tomlkit.parse(text)
        except tomlkit.exceptions.TOMLKitError:
            return tomlkit.dumps(self.table(file.table, name)).encode()
        self._hide(document, name)
        return tomlkit.dumps(document).encode()

    def _declared_in(self, file: str) -> Declared:
        return self.declared.get(file.casefold(), frozenset())

    def _hide(self, table: Any, file: str) -> None:
        for holder, place in list(_secrets_in(table, self._declared_in(file))):
            secret = holder[place]
            self._note_url(str(secret))
            holder[place] = self._stand_in(str(secret)) if isinstance(secret, str) else 0

    def _note_url(self, url: str) -> None:
        """A URL's password is a secret on its own too."""
        for found in _PASSWORD_IN_URL.finditer(url):
            for password in (found[1] or found[2], unquote(found[1] or found[2])):
                self._stand_in(password)

    def _stand_in(self, secret: str) -> str:
        if secret not in self._stand_ins:
            length, name = len(secret.encode()), f"hid{len(self._stand_ins):x}"
            scheme = _SCHEME.match(secret)
            if scheme and scheme.end() + len(name) <= length:
                name = scheme[0] + name
            # With as many escapes, it is as long in a store's JSON too.
            escapes = '"' * min(len(_as_in_json(secret)) - length, length - len(name))
            self._stand_ins[secret] = (name + escapes).ljust(length, "x")
        return self._stand_ins[secret]


def _as_in_json(text: str) -> bytes:
    return json.encode(text)[1:-1]


def _can_be_wiped(secret: bytes, known: list[bytes]) -> bool:
    is_known_word = _WORD.fullmatch(secret) and any(secret in text for text in known)
    return len(secret) >= _SHORTEST_WIPED and not is_known_word


def _secrets_in(
    holder: Any, declared: Declared, keys: tuple[str, ...] = ()
) -> Iterator[tuple[Any, Any]]:
    """Yield each secret as the table or list that holds it, and its key or index there."""
    for place in holder if isinstance(holder, dict) else range(len(holder)):
        value = holder[place]
        path = (*keys, fold_key(place)) if isinstance(place, str) else keys
        if isinstance(value, dict | list):
            yield from _secrets_in(value, declared, path)
        elif is_secret(value, path, declared):
            yield holder, place
