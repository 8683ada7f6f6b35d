"""An owner gets a towed, dead car going again, from a browser."""

import asyncio

import pytest
from playwright.sync_api import expect

from support.browser import Visitor, chromium
from support.commands import CommandLine
from support.lan import Lan, played
from support.plugins import write_plugin
from support.process import RunningServer

IMPOUND = """
@hookimpl
def on_start(ctx):
    car = ctx.vehicles.spawn("sedan", position=(0, 0, 4), owner="local:ada", battery=0)
    ctx.vehicles.tow(ctx.vehicles.spawn("truck", position=(0, 0, 11)), car)
"""


@played
async def test_only_an_owner_within_reach_unhooks(tmp_path):
    write_plugin(tmp_path, "impound", IMPOUND)
    async with Lan(tmp_path) as lan:
        ada, bob = await lan.join("ada", at=(90, 0, 0)), await lan.join("bob", at=(2, 0, 4))
        car, _ = lan.vehicles

        for request in ("unhook", "charge_battery"):
            assert "too far away" in (await ada.request(request, vehicle=car.id)).reason
        assert "Only its owner" in (await bob.request("unhook", vehicle=car.id)).reason
        lan.players.move(lan.players.find("ada"), (2, 0, 4))
        await asyncio.sleep(0.5)
        assert await ada.request("unhook", vehicle=car.id)
        assert ada.world.vehicles[car.id].towed_by is None


@pytest.mark.slow
def test_the_page_unhooks_and_fits_a_battery_and_that_replays(tmp_path):
    write_plugin(tmp_path, "impound", IMPOUND)
    file = tmp_path / "run.rec"
    with chromium() as browser, RunningServer(tmp_path, "--record", file) as running:
        ada = Visitor(browser, running.address)
        ada.join("ada")
        expect(ada["#vehicle-state"]).to_have_text("On a tow hook")
        ada.button("Unhook").click()
        expect(ada["#vehicle-state"]).to_have_text("No battery")
        expect(ada.button("Unhook")).to_be_hidden()

        ada.keys.press("e")
        battery = ada["#dashboard"].get_by_role("meter", name="Battery")
        expect(battery).to_have_text("Battery0%")
        ada.keys.press("p")
        expect(battery).to_have_text("Battery100%")
        expect(ada["#vehicle-state"]).to_have_text("Locked by ada")
        assert ada.faults == []

    command = CommandLine(tmp_path)
    told = command("why", "--player", "ada").stdout
    assert "unhook (vehicle 1, ada)" in told and "battery_change (vehicle 1, ada)" in told
    command("replay", file)
