"""Keeps the owner's secrets out of what people read and pass on: the history and the log."""

from __future__ import annotations

import re
import threading

from msgspec import json

from motorpool.common.secret_names import HIDDEN, Declared
from motorpool.engine.engine import Engine
from motorpool.history.redaction import INVITE_CODE, Redactor
from motorpool.server_dir.files import OwnerFiles

_JSON_TEXT = re.compile(rb'"(?:[^"\\]|\\.)*"')


class SecretFilter:
    """Replaces current and former secrets with "[hidden]". Any thread may use it."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._redactor = engine, Redactor()
        self._files: OwnerFiles | None = None
        self._sources: object = None
        # A signal's handler may log while its own thread holds this.
        self._lock = threading.RLock()
        self._secrets()

    def text(self, text: str) -> str:
        return re.sub(INVITE_CODE, HIDDEN, self.settings(text))

    def settings(self, text: str) -> str:
        """Hide secret settings, and leave invites."""
        for secret in self._secrets():
            text = text.replace(secret, HIDDEN)
        return text

    def json_lines(self, lines: list[bytes]) -> list[bytes]:
        """Filter the strings in lines of JSON. A secret's digits may be part of a number."""
        text, secrets = b"\n".join(lines), map(str.encode, ("#invite=", *self._secrets()))
        if not (found := [secret for secret in secrets if secret in text]):
            return lines
        return [self._json(line) if any(map(line.__contains__, found)) else line for line in lines]

    def declared(self) -> Declared:
        """The settings that any plugin calls secret."""
        with self._lock:
            self._secrets()
            return frozenset().union(*self._redactor.declared.values())

    def _json(self, line: bytes) -> bytes:
        return _JSON_TEXT.sub(lambda found: json.encode(self.text(json.decode(found[0]))), line)

    def _secrets(self) -> list[str]:
        with self._lock:
            files, sources = self._engine.services.owner_files, self._engine.sources
            if files is not self._files or sources is not self._sources:
                self._files, self._sources = files, sources
                self._redactor.follow_plugins(plugins := list(sources.values()))
                self._redactor.files(files)
                self._redactor.choose_secrets(plugins)
            return self._redactor.secrets
