import pytest

from motorpool.server_dir.settings import URL_VARIABLE
from support.community import Community
from support.postgres import Postgres


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as running:
        yield running


@pytest.fixture
def database(postgres, monkeypatch):
    monkeypatch.delenv(URL_VARIABLE, raising=False)
    return postgres.new_database()


@pytest.fixture
def community(tmp_path, database):
    with Community(tmp_path, database) as opened:
        yield opened


@pytest.fixture(params=["sqlite", "postgres"])
def either(request, tmp_path):
    """Like `community`, but the server "town" may be a lone one. That needs no PostgreSQL."""
    if request.param == "postgres":
        yield request.getfixturevalue("community")
        return
    (tmp_path / "town").mkdir()
    (tmp_path / "town" / "motorpool.toml").touch()
    with Community(tmp_path, None) as alone:
        yield alone
