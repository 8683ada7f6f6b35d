"""The web page in Chromium, against a real server."""

import re
import shutil
from io import BytesIO

import pytest
from PIL import Image
from playwright.sync_api import expect

from motorpool.common.files import shipped
from support.browser import chromium, visitors
from support.plugins import write, write_plugin
from support.process import RunningServer, wait_until

MARKUP = '<img src=x onerror="alert(1)">'
CARGO_COLOR = (0xB9, 0x8A, 0x52)
WORLD = f"""
[server]
name = '{MARKUP}'
[plugins]
disabled = ["licence", "spoilsport"]
[network]
view_distance = 200
[zones.main]
bounds = [-400, -400, 400, 400]
boxes = [{{ name = "hall", center = [-20, 4, 0], size = [10, 8, 10] }}]
tracks = [{{ points = [[-90, 0, -12], [90, 0, -12]] }}]
"""
HOOKS = {
    "Get in": "enter",
    "Pick lock": "lockpick",
    "Carjack": "carjack",
    "Punch": "damage",
    "Repair": "repair",
    "Siphon": "siphon",
    "Refuel": "refuel",
    "Slash tire": "tire_damage",
    "Fit tire": "tire_change",
    "Skin": "skin",
    "Spawn one": "spawn",
}
HOOKS_AT_THE_WHEEL = {
    "Lock": "lock_toggle",
    "Tow": "tow",
    "Seat 2: free": "swap",
    "Get out": "exit",
}
SPOILSPORT = "".join(
    f"@hookimpl\ndef before_{action}(event):\n    event.cancel('No {action}.')\n"
    for action in [*HOOKS.values(), *HOOKS_AT_THE_WHEEL.values(), "paint", "chat", "join"]
)
STAGEHAND = """
@hookimpl
def on_load(ctx):
    def clear():
        for vehicle in ctx.vehicles:
            ctx.vehicles.destroy(vehicle)

    def strand(id: int, owner: str):
        car = ctx.vehicles.get(id)
        ctx.vehicles.damage_tire(car, 0)
        ctx.vehicles.set_lock(car, owner=ctx.players.get(owner), locked=True)

    def kill(player: Player):
        ctx.players.kill(player)

    def load(id: int):
        ctx.vehicles.plant(ctx.vehicles.get(id), "crate")

    def send(id: int, x: float):
        ctx.vehicles.teleport(ctx.vehicles.get(id), (x, 0, 6))

    for command in (clear, strand, kill, load, send):
        ctx.command(command.__name__, command)

@hookimpl
def before_join(event):
    if event.player.name == "mallory":
        event.cancel("Hand in your car key.")

@hookimpl
def before_damage(event):
    event.amount *= 2
"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def town(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    write(folder / "motorpool.toml", WORLD)
    write(folder / "permissions.toml", '[players.eve]\ngroups = ["admin"]')
    write(folder / "vehicles/wrecker.toml", "has_hook = true")
    shutil.copytree(shipped("sample_plugins") / "licence", folder / "plugins/licence")
    write_plugin(folder, "stagehand", STAGEHAND)
    write_plugin(folder, "spoilsport", SPOILSPORT)
    write_plugin(folder, "broken", f"raise ValueError('{MARKUP}')")
    with RunningServer(folder) as running:
        yield running


@pytest.fixture
def running(town):
    yield town
    for line in ("plugins disable licence", "plugins disable spoilsport", "clear"):
        town.execute(line)


@pytest.fixture
def visit(browser):
    with visitors(browser) as visit:
        yield visit


def spawn(running, kind, position, **options):
    return running.perform("vehicles.spawn", kind=kind, position=position, **options)["id"]


def position_of(running, id):
    return next(row["position"] for row in running.perform("vehicles.list") if row["id"] == id)


def test_a_player_drives_until_the_owner_switches_on_the_licence(running, visit):
    car = spawn(running, "sedan", [0, 0, 12], health=800)
    ada = visit(running.address)
    ada.join("ada")
    expect(ada["#vehicle"]).to_be_hidden()
    expect(ada["#show-owner"]).to_be_hidden()

    with ada.holding("w"):
        expect(ada["#vehicle-name"]).to_have_text(f"Sedan #{car}")
    ada.keys.press("e")
    expect(ada["#dashboard"].get_by_role("meter", name="Health")).to_have_text("Health800")
    with ada.holding("ArrowUp"):
        wait_until(lambda: position_of(running, car)[2] > 20, 60)
        expect(ada["#speed"]).to_have_text(re.compile(r"^\d\d+$"))
        expect(ada["#gear"]).to_have_text("D")
        with ada.holding("d"):
            wait_until(lambda: position_of(running, car)[0] > 0.5, 60)
    with ada.holding("Space"):
        expect(ada["#speed"]).to_have_text("0")
    ada.keys.press("e")
    expect(ada.button("Get in")).to_be_visible()

    owner = visit(running.perform("panel.link"))
    switch = owner.page.get_by_role("switch", name="licence")
    switch.click()
    expect(switch).to_be_checked()
    ada.keys.press("e")
    expect(ada["#toasts"]).to_have_text("Refused by licenceYou have no licence to drive the sedan.")
    expect(ada["#dashboard"]).to_be_hidden()
    owner.page.get_by_role("tab", name="Actions").click()
    expect(owner["#feed .tag"].first).to_have_text("refused by licence")
    ada.keys.press("2")
    expect(ada.button("Get out")).to_be_visible()


def test_a_pilot_flies_by_key_and_by_button(running, visit):
    helicopter = spawn(running, "helicopter", [4, 0, 0], fuel=1000)
    pia = visit(running.address)
    pia.join("pia")
    expect(pia["#vehicle-name"]).to_have_text(f"Helicopter #{helicopter}")
    expect(pia["#pad"]).to_be_hidden()
    pia.keys.press("e")
    expect(pia["#rpm"]).to_have_text("m high")
    expect(pia.button("Float")).to_be_hidden()

    with pia.holding("Space"):
        expect(pia["#gear"]).to_have_text(re.compile(r"^([3-9]|\d\d+)$"))
    pia.button("Roll right").hover()
    pia.page.mouse.down()
    wait_until(lambda: position_of(running, helicopter)[0] > 5, 60)
    pia.page.mouse.up()
    expect(pia.button("Roll right")).to_have_attribute("aria-pressed", "false")
    assert position_of(running, helicopter)[1] > 2
    expect(pia["#map"]).to_be_focused()


def test_every_action_reaches_its_hook_and_shows_the_refusal(running, visit):
    car = spawn(running, "wrecker", [0, 0, 4], health=500, fuel=500)
    spawn(running, "sedan", [3.2, 0, 0])
    eve = visit(running.execute("invite eve").split()[-1])
    eve["#lobby"].get_by_role("button", name="Join").click()
    expect(eve["#chat-input"]).to_be_visible()
    eve.button("Punch").click()
    expect(eve["#toasts"]).to_contain_text("It lost 50 health.")
    running.execute(f"strand {car} local:eve")
    expect(eve["#vehicle-state"]).to_have_text("Locked by eve")

    def expect_refusal(action):
        expect(eve["#toasts"]).to_contain_text(f"Refused by spoilsportNo {action}.")

    running.execute("plugins enable spoilsport")
    for label, action in HOOKS.items():
        eve.button(label).click()
        expect_refusal(action)
    eve.page.get_by_label("Paint").fill("#ff8800")
    expect_refusal("paint")
    eve["#map"].focus()
    eve.say("Hello?")
    expect_refusal("chat")

    running.execute("plugins disable spoilsport")
    eve.keys.press("e")
    expect(eve["#dashboard"]).to_be_visible()
    eve.button("Actions").click()
    running.execute("plugins enable spoilsport")
    for label, action in HOOKS_AT_THE_WHEEL.items():
        eve.button(label).click()
        expect_refusal(action)
    running.execute("kick eve")
    eve["#lobby"].get_by_role("button", name="Join").click()
    expect(eve["#lobby-problem"]).to_have_text("Refused by spoilsport: No join.")


def test_names_chat_and_errors_stay_text(running, visit):
    page = visit(running.perform("panel.link"))
    page.join(MARKUP)
    page.say(MARKUP)
    expect(page["#chat-log li"].last).to_have_text(MARKUP * 2)
    page.page.get_by_role("tab", name="Console").click()
    page["#console-input"].fill("players")
    page.keys.press("Enter")
    for place in ("h1", "#players", "#plugins .problem:not(:empty)", "#console-log"):
        expect(page[place]).to_contain_text(MARKUP)
    expect(page["#feed"]).to_contain_text("<img src=x")
    expect(page["img"]).to_have_count(1)
    assert "token" not in page.page.url


def test_a_wrong_owners_link_shows_nothing(running, visit):
    stranger = visit(f"{running.address}/#token=guess")
    expect(stranger["#owner-problem"]).to_contain_text("wrong or old")
    expect(stranger["#plugins li"]).to_have_count(0)
    expect(stranger.page.get_by_role("tab")).to_have_count(0)


@pytest.mark.slow
def test_a_name_stays_with_its_browser_and_a_kick_is_not_undone(running, visit):
    first, second = visit(running.address), visit(running.address)
    first.join("kim")
    second.ask_to_join("KIM")
    expect(second["#lobby-problem"]).to_contain_text("belongs to someone")
    second["[name=key]"].fill(first["#own-key code"].text_content())
    second.keys.press("Enter")
    expect(first["#lobby-problem"]).to_have_text("You joined from somewhere else.")
    running.execute("kill kim")
    expect(second.button("Come back")).to_be_focused()
    second.keys.press("Enter")
    expect(second["#dead"]).to_be_hidden()
    running.execute("kick kim Go home.")
    expect(second["#lobby-problem"]).to_have_text("Go home.")
    expect(second["#status"]).to_have_text("Disconnected")


def test_a_plugins_words_do_not_make_the_page_ask_for_a_key(running, visit):
    mallory = visit(running.address)
    mallory.ask_to_join("mallory")
    expect(mallory["#lobby-problem"]).to_contain_text("Hand in your car key.")
    assert mallory["[name=key]"].is_hidden()


def test_cargo_is_drawn_on_a_vehicle_that_comes_into_view(running, visit):
    def shows_cargo():
        picture = Image.open(BytesIO(ada["#map"].screenshot())).convert("RGB")
        return CARGO_COLOR in {color for _, color in picture.getcolors(1 << 24)}

    car = spawn(running, "sedan", [0, 0, 6])
    running.execute(f"load {car}")
    ada = visit(running.address)
    ada.join("loader")
    wait_until(shows_cargo, 60)
    running.execute(f"send {car} 390")
    wait_until(lambda: not shows_cargo(), 60)
    running.execute(f"send {car} 0")
    wait_until(shows_cargo, 60)


def test_on_a_phone_everything_fits_and_a_drag_drives(running, visit):
    car = spawn(running, "coupe", [0, 0, 4])
    spawn(running, "train", [0, 0, -12])
    phone = visit(running.address, width=340, height=600, has_touch=True, is_mobile=True)
    phone.join("pat")
    phone.button("Get in").tap()
    expect(phone["#dashboard"]).to_be_visible()
    parts = (".tools", "#vehicle", "#dashboard", "#pad", "#minimap", "#chat-input")
    boxes = [phone[part].bounding_box() for part in parts]
    edges = [(b["x"], b["y"], b["x"] + b["width"], b["y"] + b["height"]) for b in boxes]
    for index, (left, top, right, bottom) in enumerate(edges):
        assert 0 <= left < right <= 340 and 0 <= top < bottom <= 600, parts[index]
        for other in edges[:index]:
            assert left >= other[2] or right <= other[0] or top >= other[3] or bottom <= other[1]
    phone.page.mouse.move(120, 330)
    phone.page.mouse.down()
    phone.page.mouse.move(120, 250)
    wait_until(lambda: position_of(running, car)[2] > 8, 60)
    expect(phone["#rpm"]).to_contain_text("rpm")


@pytest.mark.slow
def test_it_asks_for_the_password_and_comes_back_after_a_restart(tmp_path, visit):
    write(tmp_path / "motorpool.toml", '[network]\npassword = "sesame"')
    with RunningServer(tmp_path) as before:
        page = visit(before.perform("panel.link"))
        page["[name=player]"].fill("ada")
        page["[name=password]"].fill("guess")
        page.keys.press("Enter")
        expect(page["#lobby-problem"]).to_have_text("That password is wrong.")
        page["[name=password]"].fill("sesame")
        page.keys.press("Enter")
        expect(page["#show-players"]).to_have_text("1 online")
    expect(page["#status"]).to_have_text("Reconnecting")
    expect(page["#owner-problem"]).not_to_be_empty()

    with RunningServer(tmp_path, "--port", before.port) as after:
        wait_until(lambda: after.execute("players") == "ada", 60)
        expect(page["#status"]).to_have_text("Live")
        expect(page["#owner-problem"]).to_be_empty()
        expect(page["#feed"]).to_contain_text("join")
