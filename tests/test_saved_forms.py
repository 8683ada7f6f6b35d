"""A server folder gives the same result however an editor saved its files."""

import pytest

from motorpool import MotorpoolError, Server

FILES = {
    "motorpool.toml": '# Café\n[server]\nname = "Café"\n[zones."Côte"]\nbounds = [-9, -9, 9, 9]\n',
    "plugins/toll/plugin.toml": 'description = "Péage"\n[config]\nsign = ""\nfee = 1\n',
    "config/toll.toml": '# Café\nsign = "Arrêt"\nfee = 7\n',
    "vehicles/my cars/deux chevaux.toml": 'name = "Citroën"\nseats = 3\n',
    "vehicles/my cars/Škoda/Škoda.dat": "Type Vehicle\nID 900\n// Café\nHealth 640\nFuel 77\n",
    "vehicles/my cars/Škoda/English.dat": "Name Škoda coupé\n",
}
FORMS = {
    "plain": lambda text: text.encode(),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "Notepad": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 BE": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "UTF-16 with no BOM": lambda text: text.encode("utf-16-le"),
    "no last newline": lambda text: text.rstrip().encode(),
    "trailing spaces": lambda text: text.replace("\n", " \t\n").encode(),
}


def folder_saved_with(encode, tmp_path):
    folder = tmp_path / "Zoë's server (new)"
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(encode(name, text))
    (folder / "plugins/toll/__init__.py").write_text(
        "from motorpool import hookimpl\n@hookimpl\ndef on_load(): pass\n"
    )
    return folder


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_alike(form, tmp_path):
    with Server(folder_saved_with(lambda _, text: FORMS[form](text), tmp_path)) as server:
        toll = server.plugins["toll"]
        assert (toll.state, toll.error, toll.description) == ("running", None, "Péage")
        assert dict(server.plugins.context("toll").config) == {"sign": "Arrêt", "fee": 7}
        citroen = server.vehicles.spawn("CITROËN")
        assert (citroen.zone, len(citroen.passengers)) == ("Côte", 3)
        skoda = server.vehicles.spawn("Škoda coupé", position=(5, 0, 0))
        assert (skoda.kind.name, skoda.health, skoda.fuel) == ("Škoda", 640, 77)


@pytest.mark.parametrize("file", [name for name in FILES if name.endswith(".toml")])
def test_a_legacy_code_page_is_named_as_the_cause(file, tmp_path, caplog):
    def encode(name, text):
        return text.encode("cp1252" if name == file else "utf-8")

    try:
        Server(folder_saved_with(encode, tmp_path)).close()
        said = caplog.text
    except MotorpoolError as error:
        said = str(error)
    assert f"{file}:1: byte 0x" in said
    assert "Save the file as UTF-8." in said
