"""What plugins show, on the web page in Chromium, against a real server."""

import re
from base64 import b64decode
from io import BytesIO
from itertools import combinations
from math import dist

import pytest
from PIL import Image
from playwright.sync_api import expect

from support.browser import chromium, visitors
from support.plugins import write, write_plugin
from support.process import RunningServer, wait_until

MARKUP = '<img src=x onerror="alert(1)">'
TOUCH = {"has_touch": True, "is_mobile": True}
GREEN, PINK = (0x20, 0xE0, 0x70), (0xFF, 0x80, 0xFF)
RACE = """
@hookimpl
def on_load(ctx):
    def crowd(player: Player):
        rows = [[place, f"Driver {place}", f"0:{place + 20}.50"] for place in range(1, 31)]
        columns = ["#", "Driver", "Time"]
        ctx.ui.table("Best laps", rows, columns=columns, highlight=24, anchor="right", to=player)
        ctx.ui.text("Lap 1 of 2", anchor="top", to=player)
        ctx.ui.timer("Lap", since=ctx.now, anchor="top", to=player)
        ctx.ui.banner("Final lap!", seconds=600, to=player)
        ctx.ui.marker((200, 0, 200), radius=8, label="Checkpoint", to=player)
        ctx.ui.prompt("Give up", lambda player: None, position=(0, 0, 0), radius=50, to=player)

    def course(player: Player):
        ctx.ui.marker((300, 0, 0), to=player)
        ctx.ui.marker((-55, 0, 0), label="Shop")
        ctx.ui.marker((0, 0, -300))
        ctx.ui.marker((8, 0, 0), radius=3, color="#20e070", label="Fuel")
        ctx.ui.route([(-9, 0, -9), (-9, 0, 9)], color="#ff80ff")

    def chase(id: int):
        ctx.ui.marker(ctx.vehicles.get(id), shape="arrow", label="Thief")

    def send(id: int, x: float):
        ctx.vehicles.teleport(ctx.vehicles.get(id), (x, 0, 0))

    def count():
        table = ctx.ui.table("Ticks", [[0]])
        bar = ctx.ui.bar("Filling", 0.0)
        ctx.ui.timer("Start", until=ctx.now + 3600)

        async def run():
            for tick in range(1, 10**6):
                await ctx.sleep(0.02)
                table.update(rows=[[tick]])
                bar.update(value=min(tick / 10, 1))

        ctx.task(run())

    for command in (crowd, course, chase, send, count):
        ctx.command(command.__name__, command)
"""
SHOP = f"""
from motorpool.common.setting import Setting

MARKUP = {MARKUP!r}

@hookimpl
def on_load(ctx):
    async def buy(player):
        choice = await ctx.ui.menu(player, "Buy", ["Kart", "Sedan", "Truck"])
        ctx.tell(player, f"Bought {{choice}}", color="#20e070")

    async def register(player):
        fields = {{
            "team": "",
            "laps": Setting(2, min=1, max=9),
            "bots": True,
            "kind": Setting("kart", choices=["kart", "sedan"]),
        }}
        values = await ctx.ui.form(player, "Register", fields)
        ctx.tell(player, f"Got {{values and list(values.values())}}")

    def shop():
        ctx.ui.prompt("Shop", buy, position=(0, 0, 0), radius=300, key="w")
        ctx.ui.prompt("Sign up", register, position=(0, 0, 0), radius=300, key="m")

    def clutter():
        for anchor in ("top_left", "top_right", "left", "bottom_left", "bottom_right"):
            ctx.ui.text(anchor, anchor=anchor)
        ctx.ui.bar("Filling", 0.6, anchor="bottom")

    def markup(player: Player):
        ctx.ui.text(MARKUP)
        ctx.ui.bar(MARKUP, 0.5)
        ctx.ui.timer(MARKUP, since=0)
        ctx.ui.table(MARKUP, [[MARKUP]], columns=[MARKUP])
        ctx.ui.banner(MARKUP, seconds=600)
        ctx.ui.marker((200, 0, 0), label=MARKUP)
        ctx.ui.prompt(MARKUP, ask, position=(0, 0, 0), radius=50)

    async def ask(player):
        await ctx.ui.menu(player, MARKUP, [MARKUP])
        await ctx.ui.form(player, MARKUP, {{"name": Setting(MARKUP, description=MARKUP)}})

    def offer(player: Player):
        ctx.task(buy(player))

    def where(player: Player):
        return repr(tuple(player.position))

    for command in (shop, clutter, markup, offer, where):
        ctx.command(command.__name__, command)
"""
# The part of each box that its list hasn't scrolled away.
VISIBLE_BOXES = """() => [...document.querySelectorAll(
  "#hud .card, .stack > *, #chat-input, #waypoints > *"
)].filter((node) => node.checkVisibility({ visibilityProperty: true })).map((node) => {
  const [box, list] = [node, node.closest(".stack") ?? node].map((n) => n.getBoundingClientRect());
  const [top, bottom] = [Math.max(box.top, list.top), Math.min(box.bottom, list.bottom)];
  return [node.id || node.textContent, box.left, top, box.right, bottom];
})"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def town(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("screens")
    write(folder / "motorpool.toml", "[zones.main]\nbounds = [-400, -400, 400, 400]")
    write_plugin(folder, "race", RACE)
    write_plugin(folder, "shop", SHOP)
    with RunningServer(folder) as running:
        yield running


@pytest.fixture
def running(town):
    yield town
    for plugin in ("race", "shop"):
        town.execute(f"plugins reload {plugin}")
    for vehicle in town.perform("vehicles.list"):
        town.perform("vehicles.destroy", id=vehicle["id"])


@pytest.fixture
def join(browser, running):
    with visitors(browser) as visit:

        def join(name, **options):
            visitor = visit(running.address, **options)
            visitor.join(name)
            return visitor

        yield join


def layout_faults(visitor):
    boxes, size = visitor.page.evaluate(VISIBLE_BOXES), visitor.page.viewport_size
    outside = [
        name
        for name, left, top, right, bottom in boxes
        if not (0 <= left < right <= size["width"] and 0 <= top < bottom <= size["height"])
    ]
    return outside + [
        (a[0], b[0])
        for a, b in combinations(boxes, 2)
        if min(a[3], b[3]) > max(a[1], b[1]) and min(a[4], b[4]) > max(a[2], b[2])
    ]


def expect_sound_layout(visitor):
    """Pointers move aside one frame after the panels change."""
    try:
        wait_until(lambda: not layout_faults(visitor))
    finally:
        assert layout_faults(visitor) == []


def last_message(visitor):
    return visitor["#chat-log li"].last


@pytest.mark.parametrize(
    ("width", "height", "options"), [(1280, 720, {}), (360, 700, TOUCH), (740, 360, TOUCH)]
)
@pytest.mark.slow
def test_nothing_overlaps_and_a_long_table_can_be_read_whole(running, join, width, height, options):
    name = f"p{width}"
    running.perform("vehicles.spawn", kind="sedan", position=[0, 0, 4])
    player = join(name, width=width, height=height, **options)
    player.button("Get in").click()
    for line in (f"crowd {name}", "clutter", "shop"):
        running.execute(line)
    for part in ("#dashboard", ".pointer", "[data-type=bar]", "[data-type=banner]"):
        expect(player[part]).to_be_in_viewport()
    expect(player.button("Sign up")).to_be_in_viewport(ratio=1)
    expect(player["tr[aria-current]"]).to_contain_text("Driver 25")
    expect(player["tr[aria-current]"]).to_be_in_viewport(ratio=0.9)
    expect(player.button("Show all 30")).to_be_visible()
    expect_sound_layout(player)

    player.button("Show all 30").click()
    player["tbody tr"].last.scroll_into_view_if_needed()
    expect(player["tbody tr"].last).to_be_in_viewport(ratio=0.9)
    player.button("Close").click()

    player.button("Sign up").click()
    expect(player.button("OK")).to_be_in_viewport(ratio=1)
    expect_sound_layout(player)
    player.button("OK").click()
    expect(last_message(player)).to_have_text("Got ['', 2, True, 'kart']")


def test_prompts_and_menus_by_keyboard_leave_the_driving_keys_alone(running, join):
    ada = join("ada")
    running.execute("shop")
    expect(ada["#prompts button"]).to_have_text(["QShop", "MSign up"])
    start = running.execute("where ada")
    with ada.holding("w"):
        wait_until(lambda: running.execute("where ada") != start, 60)
    expect(ada["[role=dialog]"]).to_have_count(0)

    for keys, bought in [(["ArrowDown", "Enter"], "Sedan"), (["3"], "Truck"), (["Escape"], "None")]:
        ada.keys.press("q")
        expect(ada["[role=menuitem]"].first).to_be_focused()
        for key in keys:
            ada.keys.press(key)
        expect(last_message(ada)).to_have_text(f"Bought {bought}")
        expect(ada["#map"]).to_be_focused()
    expect(last_message(ada)).to_have_css("color", f"rgb{GREEN}")

    ada.keys.press("Enter")
    running.execute("offer ada")
    expect(ada["[role=menu]"]).to_be_visible()
    ada.keys.type("2 karts")
    expect(ada["#chat-input"]).to_have_value("2 karts")
    ada.page.get_by_role("menuitem", name="Kart").click()
    expect(last_message(ada)).to_have_text("Bought Kart")


def test_a_form_keeps_its_text_through_updates_and_a_refusal(running, join):
    kim = join("kim")
    running.execute("shop")
    running.execute("count")
    expect(kim.button("Sign up")).to_be_visible()
    start = running.execute("where kim")
    kim.keys.press("m")
    team, laps = kim["[data-field=team]"], kim["[data-field=laps]"]
    expect(team).to_be_focused()
    kim.keys.type("wasd e/q", delay=40)
    cell = kim["td"].element_handle()
    expect(kim["td"]).not_to_have_text(cell.text_content())
    assert cell.evaluate("(node) => node.isConnected")
    expect(kim["[data-type=bar]"]).to_have_text("Filling100%")
    expect(kim["[role=timer]"]).to_have_text(re.compile(r"Start5\d:\d\d"))
    expect(team).to_be_focused()

    laps.fill("12")
    kim.keys.press("Enter")
    expect(kim["#dialog .problem"]).to_contain_text("9")
    laps.fill("3")
    kim["[data-field=bots]"].uncheck()
    kim["[data-field=kind]"].select_option("sedan")
    kim.keys.press("Enter")
    expect(last_message(kim)).to_have_text("Got ['wasd e/q', 3, False, 'sedan']")
    assert running.execute("where kim") == start

    expect(kim["#map"]).to_be_focused()
    kim.keys.press("m")
    expect(team).to_be_focused()
    kim.keys.press("Escape")
    expect(last_message(kim)).to_have_text("Got None")


@pytest.mark.slow
def test_markers_are_drawn_and_pointed_to(running, join):
    def shows(wanted, canvas="#map"):
        address = eve[canvas].evaluate("(canvas) => canvas.toDataURL()")
        picture = Image.open(BytesIO(b64decode(address.partition(",")[2]))).convert("RGB")
        return any(dist(color, wanted) < 50 for _, color in picture.getcolors(1 << 24))

    eve = join("eve")
    running.execute("course eve")
    expect(eve[".label"]).to_have_text("Fuel")
    expect(eve[".pointer"]).to_have_text(["300 m", "Shop55 m"])
    goal, shop = (pointer.bounding_box() for pointer in eve[".pointer"].all())
    assert shop["x"] < 100 and goal["x"] > 700
    wait_until(lambda: shows(GREEN) and shows(PINK) and shows(GREEN, "#minimap"), 60)

    running.execute("plugins reload race")
    expect(eve["#waypoints > *"]).to_have_count(0)
    wait_until(lambda: not shows(GREEN) and not shows(PINK), 60)

    car = running.perform("vehicles.spawn", kind="sedan", position=[10, 0, 0])["id"]
    running.execute(f"chase {car}")
    expect(eve[".label"]).to_have_text("Thief")
    running.execute(f"send {car} 90")
    expect(eve[".pointer"]).to_have_text("Thief90 m")
    running.execute(f"send {car} 390")
    expect(eve[".pointer"]).to_have_text("Thief390 m")


def test_a_second_finger_presses_a_prompt_while_the_first_one_steers(running, join):
    sam = join("sam", width=360, height=700, **TOUCH)
    running.execute("shop")
    box = sam.button("Shop").bounding_box()
    thumb, finger = {"id": 0, "x": 180, "y": 300}, {"id": 1, "x": box["x"] + 9, "y": box["y"] + 9}
    session = sam.context.new_cdp_session(sam.page)
    for type, points in [("Start", [thumb]), ("Start", [thumb, finger]), ("End", [finger])]:
        session.send("Input.dispatchTouchEvent", {"type": f"touch{type}", "touchPoints": points})
    expect(sam["[role=menu]"]).to_be_visible()
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    sam.page.get_by_role("menuitem", name="Truck").tap()
    expect(last_message(sam)).to_have_text("Bought Truck")


def test_plugins_text_stays_text(running, join):
    pat = join("pat")
    running.execute("markup pat")
    for type in ("text", "bar", "timer", "table", "banner", "marker", "prompt"):
        expect(pat[f"[data-type={type}]"]).to_contain_text(MARKUP)
    expect(pat["img"]).to_have_count(1)
    pat["[data-type=prompt]"].click()
    expect(pat["[role=menuitem] span"]).to_have_text(MARKUP)
    pat["[role=menuitem]"].click()
    expect(pat["[data-field=name]"]).to_have_value(MARKUP)
    expect(pat["img"]).to_have_count(1)


@pytest.mark.slow
def test_a_restart_replaces_the_screen(tmp_path, browser):
    code = "@hookimpl\ndef on_load(ctx):\n    ctx.ui.{}\n"
    write_plugin(tmp_path, "sign", code.format("text('Before')"))
    with visitors(browser) as visit:
        with RunningServer(tmp_path) as before:
            ada = visit(before.address)
            ada.join("ada")
            expect(ada[".panel"]).to_have_text("Before")
        expect(ada[".panel"]).to_have_count(0)
        write_plugin(tmp_path, "sign", code.format("bar('After', 0.5)"))
        with RunningServer(tmp_path, "--port", before.port):
            expect(ada[".panel"]).to_have_text("After50%")
