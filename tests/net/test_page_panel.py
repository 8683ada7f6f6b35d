"""The panel in Chromium: a community is run from the page, on a desktop and on a phone."""

import re

import pytest
from playwright.sync_api import expect

from support.browser import chromium, visitors
from support.plugins import write, write_plugin
from support.process import RunningServer, wait_until

SCREENS = {
    "desktop": {"width": 1000, "height": 700, "frame_ms": 3000},
    "phone": {"width": 360, "height": 640, "has_touch": True, "is_mobile": True, "frame_ms": 3000},
}
MARKUP = "<img src=x onerror=alert(1)>"
GREETER_SETTINGS = """
[settings]
greeting = { default = "Hello", description = "What /greet says." }
times = { default = 1, min = 1, max = 3 }
loud = { default = false }
ending = { default = ".", choices = [".", "!"] }
names = { default = ["you"] }
api_token = { default = "" }
"""
GREETER = """
@hookimpl
def on_load(ctx):
    def greet():
        config = ctx.config
        text = " ".join([config["greeting"]] * config["times"] + list(config["names"]))
        return (text.upper() if config["loud"] else text) + config["ending"]

    def dent(times: int):
        car = ctx.vehicles.spawn("kart", position=(300, 0, 300))
        for _ in range(times):
            ctx.vehicles.damage(car, 1)
        ctx.vehicles.destroy(car)

    ctx.command("greet", greet)
    ctx.command("dent", dent)
"""
# One punch wrecks a car.
GLASS = """
@hookimpl
def before_damage(event):
    if event.player:
        event.amount = 60000
"""
SWEEPER = """
import time

@hookimpl
def on_load(ctx):
    def sweep():
        time.sleep(0.041)

    ctx.command("sweep", sweep)
"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def running(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("panel")
    write(folder / "config/greeter.toml", '# Be kind.\napi_token = "hunter2-hunter2"\n')
    write_plugin(folder, "greeter", GREETER, GREETER_SETTINGS)
    write_plugin(folder, "glass", GLASS)
    write_plugin(folder, "sweeper", SWEEPER)
    write_plugin(folder, "bank", "")
    write_plugin(folder, "store", "", 'requires = ["bank"]')
    write_plugin(folder, "zany", "raise ValueError('Oops.')")
    with RunningServer(folder) as running:
        yield running


@pytest.fixture
def visit(browser):
    with visitors(browser) as visit:
        yield visit


class Staff:
    """Someone at the panel, who finds things by their labels."""

    def __init__(self, visitor):
        self.visitor, self.page = visitor, visitor.page
        self.panel, self.notice = visitor["#owner"], visitor["#notice"]
        self.dialog = self.panel.get_by_role("dialog")
        self.shown = self.panel.get_by_role("tabpanel")
        expect(visitor["#show-owner"]).to_be_visible()
        if self.panel.is_hidden():
            visitor.button("Panel").click()

    def open(self, tab):
        self.panel.get_by_role("tab", name=tab).click()
        return self

    def press(self, name):
        self.shown.get_by_role("button", name=name, exact=True).click()

    def answer(self, verb, **fields):
        for label, value in fields.items():
            field = self.dialog.get_by_label(label, exact=True)
            if isinstance(value, bool):
                field.set_checked(value)
            elif field.evaluate("field => field.tagName") == "SELECT":
                field.select_option(label=value)
            else:
                field.fill(value)
        self.dialog.get_by_role("button", name=verb, exact=True).click()

    def invite(self, name, group):
        self.open("Players").press("Invite…")
        self.answer("Make the link", Name=name, Group=group)
        link = self.dialog.get_by_label("Invite link").input_value()
        self.answer("Copy")
        expect(self.dialog).to_contain_text("Copied.")
        self.answer("Close")
        return link

    def look_at(self, player):
        self.open("Players").shown.get_by_role("button", name=player).click()
        expect(self.shown.get_by_role("heading", name=player)).to_be_focused()

    def type(self, line):
        self.open("Console")
        self.page.keyboard.type(f"{line}\n")
        return self.visitor["#console-log li"].last


@pytest.fixture
def owner(running, visit):
    return Staff(visit(running.perform("panel.link"), **SCREENS["desktop"]))


@pytest.mark.parametrize("screen", SCREENS)
@pytest.mark.slow
def test_an_owner_runs_a_community_from_the_page(running, visit, screen):
    boss, mod, griefer = (f"{name}-{screen}" for name in ("Olga", "Mia", "Gus"))
    size = SCREENS[screen]

    # The owner takes a name of their own, and invites a moderator.
    owner = Staff(visit(running.perform("panel.link"), **size))
    owner.page.goto(owner.invite(boss, "admin"))
    owner.visitor["#lobby"].get_by_role("button", name="Join").click()
    expect(owner.visitor["#chat-input"]).to_be_visible()
    owner = Staff(owner.visitor)
    link = owner.invite(mod, "moderator")
    page = visit(link, **size)
    expect(page["[name=player]"]).to_have_value(mod)
    assert page.page.url == f"{running.address}/"
    page["#lobby"].get_by_role("button", name="Join").click()
    mia = Staff(page)
    expect(mia.panel.get_by_role("tab")).to_have_text(
        ["Players", "Bans", "Servers", "Actions", "History", "Wrecks", "Audit", "Console"]
    )

    # A griefer, who finds the link used up, wrecks the owner's car.
    gus = visit(link, width=360)
    gus.keys.press("Enter")
    expect(gus["#lobby-problem"]).to_contain_text("invite has been used")
    gus["[name=player]"].fill("")
    gus.join(griefer)
    car = running.perform("vehicles.spawn", kind="sedan", position=[0, 0, 4], owner=boss)["id"]
    expect(gus["#vehicle-name"]).to_have_text(f"Sedan #{car}")
    gus.keys.press("x")
    assert gus["#show-owner"].is_hidden()

    # The moderator finds who did it, and restores it.
    mia.open("Wrecks")
    expect(mia.shown).to_contain_text(re.compile(f"sedan #{car}.*Wrecked by {griefer}", re.I))
    mia.press(f"History of vehicle {car}")
    expect(mia.shown).to_contain_text(re.compile(f"damaged by {griefer}", re.I))
    mia.open("Wrecks").press(f"Restore sedan #{car}")
    mia.answer("Restore")
    expect(mia.notice).to_contain_text(f"Restored sedan {car}")

    # She bans the griefer for an hour, and can't ban the owner.
    mia.look_at(griefer)
    mia.press("Ban…")
    mia.answer("Ban", For="1 hour", Reason=f"Wrecking {MARKUP}")
    expect(mia.shown).to_contain_text("Banned until")
    told = re.compile(rf"banned until .*UTC.*Wrecking {re.escape(MARKUP)}")
    expect(gus["#lobby-problem"]).to_contain_text(told)
    gus.keys.press("Enter")
    expect(gus["#lobby-problem"]).to_contain_text("Refused by moderation")
    expect(gus["#lobby-problem"]).to_contain_text(told)
    mia.look_at(boss)
    expect(mia.shown.get_by_role("button", name="Ban…")).to_be_disabled()
    expect(mia.shown.get_by_role("list", name="Vehicles", exact=True)).to_contain_text(
        "Health 1000"
    )
    mia.open("Bans").press("Ban…")
    mia.answer("Ban", Name=boss)
    expect(mia.dialog).to_contain_text(f"{boss} outranks you.")
    mia.answer("Cancel")
    expect(mia.shown.get_by_role("list", name="Banned")).to_contain_text(MARKUP)

    # The owner changes a setting, sees it act, and schedules a backup.
    owner.open("Plugins").press("Settings greeter")
    owner.answer("Save", greeting=f"Ahoy {screen}")
    expect(owner.notice).to_contain_text("Saved greeting")
    expect(owner.type("greet")).to_contain_text(f"Ahoy {screen}")
    hour = 3 + len(screen) % 3
    owner.open("Upkeep").press("Schedule…")
    owner.answer("Add", Time=f"0{hour}:15")
    expect(owner.shown).to_contain_text(f"Every day at 0{hour}:15")

    rows = owner.open("Audit").shown.get_by_role("listitem")
    for pattern in (
        f"^owner.*permissions add {mod} moderator",
        f"^{mod}.*vehicles restore {car}",
        f"^{mod}.*ban .*{griefer} 1h",
        f"^{mod}.*ban {boss}.*refused.*outranks you",
        f"^owner.*greeting set to .Ahoy {screen}",
        f"^owner.*schedule add .?15 {hour} .* backup",
    ):
        expect(rows.filter(has_text=re.compile(pattern, re.I)).first).to_be_visible()
    assert link.partition("#invite=")[2] not in owner.panel.text_content()
    assert owner.shown.locator(".scroll").evaluate("it => it.scrollWidth <= it.clientWidth")
    expect(owner.visitor["img"]).to_have_count(1)

    # Her panel goes when her group does.
    owner.open("Groups").press(f"Remove in moderator from {mod.lower()}")
    owner.answer("Remove")
    expect(mia.panel.get_by_role("tab")).to_have_count(0)
    for vehicle in running.perform("vehicles.list"):
        running.perform("vehicles.destroy", id=vehicle["id"])


@pytest.mark.slow
def test_rows_stay_put_and_a_switch_says_what_it_would_stop(running, owner):
    def switch(name):
        return owner.shown.get_by_role("switch", name=name, exact=True)

    # A broken plugin is listed first, and stays there when its error goes.
    expect(owner.shown.get_by_role("switch").first).to_have_accessible_name("zany")
    box = switch("zany").bounding_box()
    for is_on in (False, True):
        owner.page.mouse.click(box["x"] + 9, box["y"] + 9)
        expect(switch("zany")).to_be_checked(checked=is_on)
        expect(switch("zany")).to_be_focused()
    expect(switch("admin")).to_be_checked()

    switch("bank").dblclick()
    expect(owner.dialog).to_contain_text("This also stops store")
    owner.page.keyboard.press("Escape")
    expect(switch("bank")).to_be_focused()
    expect(switch("bank")).to_be_checked()

    write_plugin(running.folder, "store", "def (")
    expect(
        owner.shown.get_by_role("listitem").filter(has=owner.page.get_by_label("store", exact=True))
    ).to_contain_text("old version")
    switch("store").click()
    expect(owner.dialog).to_contain_text("This discards that version")
    owner.answer("Switch off")
    expect(switch("store")).not_to_be_checked()


@pytest.mark.slow
def test_the_settings_form_checks_values_and_keeps_comments_and_secrets(running, owner):
    owner.press("Settings greeter")
    expect(owner.dialog.get_by_label("api_token", exact=True)).to_have_value("")
    assert "hunter2" not in owner.page.content()
    owner.answer("Save", names="[oops")
    expect(owner.dialog).to_contain_text("That is not JSON.")
    owner.answer("Save", names='["all"]', times="9")
    expect(owner.dialog.get_by_label("times", exact=True)).to_have_attribute("aria-invalid", "true")
    owner.answer("Save", greeting="Hi", times="2", loud=True, ending="!")
    expect(owner.type("greet")).to_have_text("HI HI ALL!")

    owner.open("Plugins").press("Settings greeter")
    for key in ("greeting", "times", "loud"):
        owner.answer(f"Reset {key}")
    owner.answer("Save")
    expect(owner.type("greet")).to_have_text("Hello all!")
    saved = (running.folder / "config/greeter.toml").read_text()
    assert "# Be kind." in saved and "hunter2-hunter2" in saved


def test_typing_in_the_panel_never_drives(running, visit):
    car = running.perform("vehicles.spawn", kind="sedan", position=[0, 0, 4])["id"]
    page = visit(
        running.perform("panel.link"),
    )
    page.join("typist")
    expect(page.button("Get in")).to_be_visible()
    owner = Staff(page)
    owner.open("Speed")
    page.keys.type("help")
    expect(owner.type("help")).to_contain_text("plugins")
    page.keys.press("Escape")
    page.keys.press("x")
    done = wait_until(lambda: running.perform("history", player="typist", vehicle=car))
    assert done[0]["action"] == "damage"
    running.perform("vehicles.destroy", id=car)


@pytest.mark.slow
def test_the_feed_shows_a_gap_and_the_log_and_the_spikes_are_live(running, owner):
    owner.type("dent 1")
    owner.open("Actions")
    expect(owner.shown).to_contain_text("destroy")
    owner.visitor.button("Close the panel").click()
    running.execute("dent 150")
    owner.visitor.button("Panel").click()
    gap = owner.shown.get_by_role("listitem").filter(has_text=re.compile(r"\d+ actions not shown"))
    gap.get_by_role("button").click()
    expect(gap).to_have_count(0)
    numbers = owner.visitor["#feed [data-number]"].evaluate_all(
        "rows => rows.map(row => +row.dataset.number)"
    )
    assert len(numbers) > 150 and numbers == list(range(numbers[0], numbers[-1] - 1, -1))

    running.execute("sweep")
    sweeper = owner.open("Speed").shown.get_by_role("listitem").filter(has_text="sweeper")
    expect(sweeper).to_contain_text(re.compile(r"Spike of .* in command sweep"))
    owner.open("Log")
    running.execute("mute chatterbox")
    expect(owner.shown).to_contain_text("chatterbox was muted")


@pytest.mark.slow
def test_permissions_and_the_whitelist_are_edited(running, owner):
    owner.open("Groups").press("Add a rule…")
    rule = {"Change": "Grant a permission", "Permission": "greeter.greet"}
    owner.answer("Save", For="A group, which may be new", Name="default", **rule)
    expect(owner.shown).to_contain_text("greeter.greet")
    owner.press("Check…")
    owner.answer("Check", Player="ada", Permission="greeter.greet")
    expect(owner.notice).to_contain_text("ada has greeter.greet.")

    owner.open("Bans").press("Add…")
    owner.answer("Whitelist", Name="Ada", For="Another length…", Length="90m")
    expect(owner.shown.get_by_role("list", name="On the whitelist")).to_contain_text("Adauntil")
    owner.press("Unlist Ada")
    owner.answer("Unlist")
    expect(owner.shown.get_by_role("button", name="Unlist Ada")).to_be_disabled()
    assert "Nobody" in running.execute("whitelist list")


def test_on_a_phone_an_error_is_in_view(running, visit):
    owner = Staff(visit(running.perform("panel.link"), **SCREENS["phone"]))
    owner.open("Upkeep").press("Call off")
    expect(owner.notice).to_contain_text("No restart is under way.")
    expect(owner.notice).to_be_in_viewport(ratio=1)
    # A tap fails if anything is drawn over its target.
    owner.notice.get_by_role("button", name="Dismiss").tap()
    expect(owner.notice).to_be_empty()


@pytest.mark.slow
def test_a_plugin_is_installed_and_removed_and_the_page_outlasts_a_restart(running, owner):
    owner.press("Install…")
    code = b"from motorpool import hookimpl\n"
    upload = {"name": "gift.py", "mimeType": "text/x-python", "buffer": code}
    owner.dialog.get_by_label("A .zip or .py file").set_input_files(upload)
    owner.answer("Install")
    expect(owner.notice).to_contain_text("Installed gift")
    owner.shown.get_by_text("gift", exact=True).click()
    owner.press("Remove gift")
    owner.answer("Remove")
    expect(owner.shown.get_by_role("switch", name="gift")).to_be_disabled()

    owner.open("Upkeep").press("Back up now")
    expect(owner.shown.get_by_role("list", name="Backups")).to_contain_text(".zip")
    owner.press("Restart…")
    owner.answer("Restart", When="Now")
    expect(owner.visitor["#status"]).to_have_text("Reconnecting")
    expect(owner.visitor["#status"]).to_have_text("Live")
    expect(owner.open("Audit").shown).to_contain_text("restart 0")
    expect(owner.visitor["#owner-problem"]).to_be_empty()
