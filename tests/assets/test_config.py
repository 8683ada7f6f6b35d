import json

import pytest

from motorpool.assets.unturned.config import DEFAULTS, find_config, read_config
from motorpool.common.errors import FileError
from support.corpus import CORPUS, needs_corpus


@needs_corpus
@pytest.mark.parametrize("difficulty", DEFAULTS)
@pytest.mark.parametrize("server", ["chances-above-one", "custom", "defaults-crlf", "oldest-keys"])
def test_real_json_configs(server, difficulty):
    path = find_config(CORPUS / "config" / server)
    config = read_config(path.read_bytes(), path.name, difficulty)
    stated = json.loads(path.read_bytes())[difficulty.title()]["Vehicles"]
    assert {key: getattr(config.settings, key.lower()) for key in stated} == stated
    assert not config.problems
    assert (config.settings == DEFAULTS[difficulty]) or server in ("chances-above-one", "custom")


@needs_corpus
def test_real_text_configs():
    def read(server):
        return read_config(
            (CORPUS / "config" / server / "Config.txt").read_bytes(), "c.txt", "hard"
        )

    assert (read("txt-defaults").settings, read("txt-defaults").problems) == (DEFAULTS["hard"], ())
    custom = read("txt-custom")
    assert [getattr(custom.settings, name) for name in custom.stated] == [3, 2.5, 2]


def test_an_unreadable_or_unknown_key_is_reported_and_gives_the_default():
    config = read_config(b"Vehicles\n{\nMax_Instances_Tiny -1\nWings 2\n}", "Config.txt")
    assert config.settings == DEFAULTS["normal"]
    assert [problem.line for problem in config.problems] == [3, 4]


@pytest.mark.parametrize(
    ("data", "words"),
    [(b'{\n"Easy": }', ":2: not valid JSON"), (b"[1]", "no Vehicles"), (b"[" * 10**5, "nested")],
    ids=["syntax", "foreign", "deep"],
)
def test_a_broken_config_is_refused(data, words):
    with pytest.raises(FileError, match=words):
        read_config(data, "Config.json")


def test_comments_and_last_commas_are_passed_over_but_not_inside_text():
    data = b"""// mine
    {"Icon": "http://a/*b\\",}", /* was "Easy",
    */ "Normal": {"Vehicles": {"Respawn_Time": 20, // seconds
    },},}"""
    assert read_config(data, "Config.json").settings.respawn_time == 20
    with pytest.raises(FileError, match=":4: not valid JSON"):
        read_config(data + b"}", "Config.json")


def test_the_text_config_wins(tmp_path):
    assert find_config(tmp_path) is None
    for name in ("Config.json", "config.TXT"):
        (tmp_path / name).touch()
        assert find_config(tmp_path).name == name
