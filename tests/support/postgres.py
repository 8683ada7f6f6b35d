"""A real PostgreSQL of a test's own on loopback, and a proxy that breaks the way to it."""

import itertools
import os
import queue
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import psycopg

from support.process import wait_until
from support.programs import find_program

PASSWORD = "Tr0ub4dor-and-3"


def _programs():
    """Those on the PATH, or else Debian's, which it keeps off the PATH."""
    on_debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if on_debian and not shutil.which("initdb"):
        return on_debian[-1].parent
    return Path(find_program("postgresql", "initdb")).resolve().parent


class Postgres:
    """`with Postgres() as postgres:` runs an empty cluster. Without `durable`, it never syncs."""

    def __init__(self, durable=False):
        self._programs, self._durable = _programs(), durable
        self._home = Path(tempfile.mkdtemp(prefix="motorpool-postgres-"))
        # It refuses to run as root.
        self._as = {"user": "nobody", "cwd": self._home} if os.geteuid() == 0 else {}
        if self._as:
            shutil.chown(self._home, "nobody")
        self._names = itertools.count()
        (self._home / "password").write_text(PASSWORD)
        options = "-U", "admin", "-A", "password", "--pwfile", self._home / "password"
        initdb = self._programs / "initdb", "-D", self._home / "data", "-E", "UTF8", "--no-sync"
        subprocess.run(
            [*initdb, "--no-locale", *options], check=True, capture_output=True, **self._as
        )
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.start()
        with self.connect() as db:
            # Quicker to check than the default, which takes 4,096 rounds of hashing.
            db.execute("SET password_encryption = 'md5'")
            db.execute(f"CREATE ROLE motorpool LOGIN PASSWORD '{PASSWORD}'")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop(crash=True)
        shutil.rmtree(self._home, ignore_errors=True)

    def start(self):
        settings = {
            "port": self.port,
            "listen_addresses": "127.0.0.1",
            "unix_socket_directories": "",
        }
        settings["fsync"] = "on" if self._durable else "off"
        command = [self._programs / "postgres", "-D", self._home / "data"]
        command += [f"--{name}={value}" for name, value in settings.items()]
        with (self._home / "log").open("a") as log:
            self._process = subprocess.Popen(command, stdout=log, stderr=log, **self._as)
        wait_until(self._answers, 60)

    def stop(self, crash=False):
        self._process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
        self._process.wait(60)

    def connect(self, name="postgres"):
        address = {"host": "127.0.0.1", "port": self.port, "user": "admin", "password": PASSWORD}
        return psycopg.connect(
            **address, dbname=name, autocommit=True, options="-c search_path=motorpool"
        )

    def new_database(self, name=None):
        """It belongs to a user with no other rights, as the manual has it."""
        name = name or f"test{next(self._names)}"
        with self.connect() as db:
            db.execute(f"CREATE DATABASE {name} OWNER motorpool")
        return Database(self, name)

    def _answers(self):
        assert self._process.poll() is None, (self._home / "log").read_text()
        with suppress(psycopg.OperationalError), self.connect():
            return True


class Database:
    def __init__(self, postgres, name):
        self.postgres, self.name = postgres, name
        self.url = self.url_at(postgres.port)

    def url_at(self, port):
        return f"postgresql://motorpool:{PASSWORD}@127.0.0.1:{port}/{self.name}?sslmode=disable"

    def dump_into(self, other):
        """As an owner carries the data to a new version of PostgreSQL."""
        programs = self.postgres._programs
        dump = subprocess.check_output([programs / "pg_dump", self.url])
        subprocess.check_output([programs / "psql", "-v", "ON_ERROR_STOP=1", other.url], input=dump)

    def query(self, sql, *parameters):
        with self.postgres.connect(self.name) as db:
            cursor = db.execute(sql, parameters or None)
            return cursor.fetchall() if cursor.description else None

    def shorten_leases(self, seconds):
        self.query(
            "CREATE OR REPLACE FUNCTION has_expired(renewed timestamptz) RETURNS boolean LANGUAGE"
            f" sql AS $$ SELECT renewed < clock_timestamp() - interval '{seconds} seconds' $$"
        )

    def remove_fencing(self):
        self.query(
            "CREATE OR REPLACE FUNCTION renew_lease(me text, my_epoch bigint) RETURNS void LANGUAGE"
            " sql AS $$ UPDATE servers SET renewed = clock_timestamp() WHERE name = me $$"
        )


class Proxy:
    """Carries connections to a port, each way `delay` seconds late."""

    def __init__(self, port, delay=0.0):
        self.target, self._delay = port, delay
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._sockets, self._is_blocked = set(), False
        # The next request that holds these bytes is carried out, and its answer is lost.
        self.lose_answer_to = None
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        for each in list(self._sockets):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def block(self):
        self._is_blocked = True
        self.cut()

    def unblock(self):
        self._is_blocked = False

    def close(self):
        self.block()
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=[near], daemon=True).start()

    def _serve(self, near):
        with near, suppress(OSError), socket.create_connection(("127.0.0.1", self.target)) as far:
            self._sockets |= {near, far}
            if not self._is_blocked:
                doomed = threading.Event()
                back = threading.Thread(
                    target=self._carry, args=[far, near, doomed, False], daemon=True
                )
                back.start()
                self._carry(near, far, doomed, True)
                back.join()
            self._sockets -= {near, far}

    def _carry(self, source, target, doomed, is_request):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        waiting = queue.Queue()
        sender = threading.Thread(target=self._send, args=[waiting, target], daemon=True)
        sender.start()
        with suppress(OSError):
            while (data := source.recv(1 << 20)) and (is_request or not doomed.is_set()):
                if is_request and self.lose_answer_to and self.lose_answer_to in data:
                    self.lose_answer_to = None
                    doomed.set()
                waiting.put((time.monotonic() + self._delay, data))
        waiting.put(None)
        sender.join()

    def _send(self, waiting, target):
        with suppress(OSError):
            for due, data in iter(waiting.get, None):
                time.sleep(max(due - time.monotonic(), 0))
                target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)
