"""A name that is worth something is claimed with an invite, and with nothing else."""

import asyncio
import re
import time

import pytest

from motorpool import CommandError
from motorpool.client import Disconnected, connect
from support.commands import CommandLine
from support.lan import Lan, played
from support.process import RunningServer

STAFF = """
[groups.host]
groups = ["moderator"]
permissions = ["motorpool.invite", "motorpool.keys.reset"]
[players.hal]
groups = ["host"]
[players.olga]
groups = ["admin"]
[players.vic]
permissions = ["admin.spawn"]
"""


def code_in(reply):
    return re.search(r"#invite=([\w-]+)$", reply.strip())[1]


async def attempt(lan, name, **proof):
    return (await (await lan.connect()).join(name, **proof)).code


@played
async def test_a_grant_reserves_the_name_for_its_link_which_works_once(tmp_path):
    async with Lan(tmp_path) as lan:
        reply = lan.server.execute("permissions add Dora admin")
        code = code_in(reply)
        assert reply.endswith(f"/?name=Dora#invite={code}")
        assert await attempt(lan, "DORA") == await attempt(lan, "dora", key="x") == "invite_needed"
        assert await attempt(lan, "dora", invite="guess") == "wrong_invite"
        assert await attempt(lan, "eve", invite=code) == "wrong_invite"

        dora = await lan.join("dora", invite=code)
        assert await attempt(lan, "dora", invite=code) == "wrong_invite"
        await lan.join("dora", key=dora.key, invite=code)
        assert lan.server.execute("permissions grant dora admin.spawn") == "Done."
        with pytest.raises(CommandError, match="has a key already"):
            lan.server.execute("invite dora")


@played
async def test_rights_from_a_hand_edit_reserve_a_name_and_denials_do_not(tmp_path):
    rules = """
        groups.default.permissions = ["admin.list"]
        groups.quiet.permissions = ["-motorpool.horn"]
        players.ada.groups = ["admin"]
        players.bob.permissions = ["admin.spawn"]
        players.cy.limits = { slots = 3 }
        players.di = { groups = ["quiet", "default"], permissions = ["-admin.list"] }
    """
    async with Lan(tmp_path, files={"permissions.toml": rules}) as lan:
        codes = [await attempt(lan, name) for name in ("ada", "bob", "cy", "di", "eve")]
        assert codes == ["invite_needed"] * 3 + [None] * 2


@played
async def test_an_invite_outlasts_a_restart_as_a_hash_and_expires(tmp_path, monkeypatch):
    async with Lan(tmp_path) as lan:
        await lan.join("bob")
        codes = [code_in(lan.server.execute(line)) for line in ("invite ada", "keys reset bob")]
    stored = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert not any(code.encode() in stored for code in codes)

    async with Lan(tmp_path) as lan:
        assert await attempt(lan, "ada") == "invite_needed"
        await lan.join("ada", invite=codes[0])
        later = time.time() + 49 * 3600
        monkeypatch.setattr(time, "time", lambda: later)
        assert await attempt(lan, "bob", invite=codes[1]) == "wrong_invite"
        assert await attempt(lan, "bob") == "invite_needed"


@played
async def test_a_further_grant_keeps_earlier_links_and_invite_ends_them(tmp_path):
    async with Lan(tmp_path) as lan:
        first = {}
        for name in ("ada", "bob"):
            first[name] = code_in(lan.server.execute(f"permissions add {name} moderator"))
            lan.server.execute(f"permissions grant {name} admin.spawn")
        lan.server.execute("invite bob")
        assert await attempt(lan, "ada", invite=first["ada"]) is None
        assert await attempt(lan, "bob", invite=first["bob"]) == "wrong_invite"


@played
async def test_a_reset_takes_a_name_back_from_whoever_is_online(tmp_path):
    async with Lan(tmp_path) as lan:
        thief = await lan.join("ada")
        await lan.join("ada", invite=code_in(lan.server.execute("keys reset ada")))
        with pytest.raises(Disconnected):
            await thief.until(lambda: False)
        assert await attempt(lan, "ada", key=thief.key) == "wrong_key"


@played
async def test_staff_get_no_link_to_a_name_that_is_worth_more_than_theirs(tmp_path):
    async with Lan(tmp_path, files={"permissions.toml": STAFF}) as lan:
        hal = lan.players.join("hal")
        for name, why in (("olga", "outranks you"), ("vic", "admin.spawn, which you lack")):
            with pytest.raises(CommandError, match=why):
                lan.server.execute(f"invite {name}", hal)
            owner = await lan.join(name, invite=code_in(lan.server.execute(f"invite {name}")))
            with pytest.raises(CommandError, match=why):
                lan.server.execute(f"keys reset {name}", hal)
            await lan.join(name, key=owner.key)

        kept, used = (code_in(lan.server.execute(f"invite {name}", hal)) for name in ("di", "ed"))
        lan.server.execute("permissions add di admin")
        assert await attempt(lan, "di", invite=kept) == "wrong_invite"
        assert await attempt(lan, "ed", invite=used) is None


@played
async def test_guessing_invites_is_slowed(tmp_path):
    async with Lan(tmp_path) as lan:
        lan.server.execute("invite ada")
        codes = [await attempt(lan, "ada", invite="guess") for _ in range(6)]
        assert codes == ["wrong_invite"] * 5 + ["too_many_tries"]


@played
async def test_a_link_uses_the_public_address(tmp_path):
    async with Lan(tmp_path, '[network]\npublic_url = "https://cars.example.org/"') as lan:
        link = lan.server.execute('invite "Zoë #1"').splitlines()[-1]
        assert link.startswith("https://cars.example.org/?name=Zo%C3%AB%20%231#invite=")
        assert lan.server.execute("permissions add steam:7 admin") == "Done."
        assert lan.server.execute("permissions grant group:vip admin.list") == "Done."


@pytest.mark.slow
def test_the_command_line_prints_links_and_no_file_holds_one(tmp_path):
    async def claim(address, name, code, pasted):
        async with connect(address) as client:
            assert await client.join(name, invite=code)
            assert await client.request("chat", text=f"See #invite={pasted}")

    cli = CommandLine(tmp_path)
    stopped = cli("permissions", "add", "ada", "admin").stdout
    assert "http://127.0.0.1:8640/?name=ada#invite=" in stopped
    with RunningServer(tmp_path) as server:
        running = cli("permissions", "add", "bob", "moderator").stdout
        assert f"{server.address}/?name=bob#invite=" in running
        codes = code_in(stopped), code_in(running)
        asyncio.run(claim(server.address, "ada", *codes))
        asyncio.run(claim(server.address, "bob", *codes[::-1]))
        cli("record", "save", tmp_path / "visit.rec")
    written = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert not any(code.encode() in written for code in codes)
    cli("replay", tmp_path / "visit.rec")
