"""The page follows its player to another server, in a real browser."""

from playwright.sync_api import expect

from motorpool.server_dir.owner_token import owner_token
from support.browser import chromium, visitors
from support.plugins import write, write_plugin

CAR = """
@hookimpl
def after_join(event, ctx):
    car = ctx.vehicles.spawn("sedan", owner=event.player, position=(0, 0, 25))
    ctx.vehicles.enter(car, event.player, force=True)
"""


def test_a_driver_goes_through_a_portal_with_no_second_login(community, tmp_path):
    write_plugin(community.folder("town"), "valet", CAR)
    write(community.folder("race") / "permissions.toml", "")
    town, race = community.run("town", "portal"), community.run("race", "economy")
    with chromium() as browser, visitors(browser) as visit:
        zoe = visit(town.address)
        zoe._home = "http://127.0.0.1:"
        zoe.join("Zoë & co")
        key = zoe["#own-key code"].text_content()
        zoe.keys.down("w")
        expect(zoe.page).to_have_url(f"{race.address}/")
        zoe.keys.up("w")
        expect(zoe["#own-key code"]).to_have_text(key)
        expect(zoe["#lobby"]).to_be_hidden()
        (car,) = race.perform("vehicles.list")
        assert car["owner"] == "local:zoë & co" and town.perform("vehicles.list") == []
        zoe.page.reload()
        zoe["#chat-input"].wait_for()
        expect(zoe["#map"]).to_be_visible()
        zoe.page.screenshot(path=tmp_path / "arrived.png")

        owner = visit(f"{town.address}/#token={owner_token(town.folder / 'data')}", width=1200)
        owner.page.get_by_role("tab", name="Servers").click()
        rows = owner.page.get_by_role("list", name="Servers").get_by_role("listitem")
        expect(rows).to_contain_text(["Zoë & co", "this one"])
        owner.page.screenshot(path=tmp_path / "servers.png")
