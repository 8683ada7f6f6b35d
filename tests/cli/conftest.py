import pytest

from support.commands import CommandLine
from support.process import RunningServer


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """The command line of an empty server folder, typed from the folder above it."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "server").mkdir()
    return CommandLine(tmp_path / "server")


@pytest.fixture(scope="session")
def live(tmp_path_factory):
    """The command line of a running server, which the tests share."""
    with RunningServer(tmp_path_factory.mktemp("live")) as server:
        yield CommandLine(server.folder)


@pytest.fixture(params=["cli", "live"])
def either(request):
    return request.getfixturevalue(request.param)
