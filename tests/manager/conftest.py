from contextlib import ExitStack

import pytest

from motorpool import Server
from support.puppet import Puppet


@pytest.fixture
def puppet(server):
    puppet = Puppet(server)
    puppet.take()
    return puppet


@pytest.fixture
def ada(server):
    return server.players.join("ada", position=(3, 0, 0))


@pytest.fixture
def bob(server):
    return server.players.join("bob", position=(-3, 0, 0))


@pytest.fixture
def car(server):
    return server.vehicles.spawn("sedan")


@pytest.fixture
def define(server):
    """Save a kind's file, or delete it, and let the server see that."""

    def define(name, text):
        path = server.folder / "vehicles" / f"{name}.toml"
        path.parent.mkdir(exist_ok=True)
        path.unlink() if text is None else path.write_text(text)
        server.plugins.scan()

    return define


@pytest.fixture
def start(tmp_path):
    """Start a server with these settings. A second call restarts it."""
    with ExitStack() as running:

        def start(settings=""):
            running.close()
            (tmp_path / "motorpool.toml").write_text(settings)
            return running.enter_context(Server(tmp_path, seed=1))

        yield start
