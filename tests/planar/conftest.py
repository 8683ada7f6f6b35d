from contextlib import ExitStack

import pytest

from motorpool import Server
from support.plugins import write


@pytest.fixture
def serve(tmp_path):
    """Starts a server with this motorpool.toml, and these other files."""
    with ExitStack() as servers:

        def start(settings="", files=()):
            write(tmp_path / "motorpool.toml", settings)
            for name, text in dict(files).items():
                write(tmp_path / name, text)
            return servers.enter_context(Server(tmp_path, seed=0))

        yield start
