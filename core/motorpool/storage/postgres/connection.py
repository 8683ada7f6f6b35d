"""Connects to PostgreSQL, and says what went wrong without ever showing the password."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from motorpool.common.errors import FileError, MotorpoolError
from motorpool.storage.rows import LeaseLost, Unreachable

Connection = psycopg.Connection[tuple[Any, ...]]

MIGRATIONS = (Path(__file__).with_name("1.sql"),)

_OLDEST_VERSION = 13
_LEASE_LOST = "MP001"
# Without these, a network that drops everything holds a connection for a quarter of an hour.
_DEFAULTS = {
    "application_name": "motorpool",
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "1",
    "tcp_user_timeout": "10000",
}
_SESSION = """
    SET search_path = motorpool;
    SET default_transaction_isolation = 'read committed';
    SET idle_in_transaction_session_timeout = '5min';
    SET jit = off
"""
_BAD_URL = (
    "The database's URL can't be read. Write it like postgresql://USER:PASSWORD@HOST/DATABASE, "
    "with %40 for an @ in the password, %2F for a / and %25 for a %."
)


class Address:
    """A database's URL. As text, it is the host and the database alone."""

    def __init__(self, url: str) -> None:
        try:
            given = conninfo_to_dict(url)
        except (psycopg.Error, ValueError):
            # Its message quotes the URL.
            raise MotorpoolError(_BAD_URL) from None
        host, port, name = (str(given.get(key) or "") for key in ("host", "port", "dbname"))
        # There, it is a piece of the password, which libpq's errors would quote.
        if "@" in host + name or not re.fullmatch(r"[\d,]*", port):
            raise MotorpoolError(_BAD_URL)
        self._options: dict[str, Any] = {**_DEFAULTS, **given, "client_encoding": "utf8"}
        self.has_password = "password" in given
        self._shown = f"postgresql://{host}{':' * bool(port)}{port}/{name}"

    def __str__(self) -> str:
        return self._shown

    def connect(self) -> Connection:
        db = psycopg.connect(**self._options, autocommit=True)
        try:
            db.execute(_SESSION)
        except BaseException:
            db.close()
            raise
        return db

    @contextmanager
    def opened(self, *, create: bool = False) -> Iterator[Connection]:
        """A connection to a database in today's format. Its errors become FileErrors."""
        with self.errors(), self.connect() as db:
            self._check(db)
            if (version := self.format_of(db)) or create:
                self._migrate(db, version)
            yield db

    @contextmanager
    def errors(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            if error.sqlstate == _LEASE_LOST:
                raise LeaseLost(
                    str(self),
                    "this server was out of touch for too long, and another has taken over its "
                    "world or its players. What happened here since its last save is dropped.",
                ) from None
            cause = (error.diag.message_primary or str(error)).strip().partition("\n")[0]
            fix = "Check that PostgreSQL is running, and the URL and the user's rights."
            kind = Unreachable if isinstance(error, psycopg.OperationalError) else FileError
            raise kind(str(self), f"{cause.rstrip('.')}. {fix}") from None

    def format_of(self, db: Connection) -> int:
        """0 for a database that motorpool has never used."""
        if value_of(db, "SELECT to_regclass('motorpool.format')") is None:
            return 0
        if (version := int(value_of(db, "SELECT version FROM format"))) > len(MIGRATIONS):
            raise FileError(
                str(self),
                f"a newer motorpool uses it, in format {version}; this one reads up to "
                f"{len(MIGRATIONS)}. It is left as it is. Upgrade motorpool.",
            )
        return version

    def _check(self, db: Connection) -> None:
        if db.info.server_version < _OLDEST_VERSION * 10_000:
            raise FileError(str(self), f"it is too old. Use PostgreSQL {_OLDEST_VERSION} or later.")
        if db.info.parameter_status("server_encoding") not in ("UTF8", "SQL_ASCII"):
            fix = "Make one with `createdb --encoding UTF8 --template template0`."
            raise FileError(str(self), f"its encoding can't hold every name. {fix}")

    def _migrate(self, db: Connection, version: int) -> None:
        if version < len(MIGRATIONS):
            with db.transaction():
                # Servers that start together take turns.
                db.execute("SELECT pg_advisory_xact_lock(hashtext('motorpool'))")
                if value_of(db, "SELECT to_regnamespace('motorpool')") is None:
                    db.execute("CREATE SCHEMA motorpool")
                for migration in MIGRATIONS[self.format_of(db) :]:
                    db.execute(migration.read_bytes())


def value_of(db: Connection, query: str, *parameters: Any) -> Any:
    """The first column of the first row, or None."""
    row = db.execute(query.encode(), parameters or None).fetchone()
    return row and row[0]


def escaped(text: str) -> str:
    """A plugin's name or key as PostgreSQL holds it, whose text can have no NUL."""
    return text.replace("\\", "\\\\").replace("\0", "\\0")


def unescaped(text: str) -> str:
    if "\\" not in text:
        return text
    return re.sub(r"\\(.)", lambda found: "\0" if found[1] == "0" else found[1], text)
