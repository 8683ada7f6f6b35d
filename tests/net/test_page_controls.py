"""The page's HUD, its keys, touch and gamepad controls, and its sound, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from support.browser import chromium, visitors
from support.plugins import write, write_plugin
from support.process import RunningServer, wait_until

PHONE = {"width": 360, "height": 700, "has_touch": True, "is_mobile": True}
WORLD = """
[zones.main]
bounds = [-900, -900, 900, 900]
tracks = [{ points = [[-190, 0, -4], [190, 0, -4]] }]
"""
STAGEHAND = """
@hookimpl
def on_load(ctx):
    def push(id: int, speed: float):
        ctx.vehicles.set_velocity(ctx.vehicles.get(id), (0, 0, speed))

    def give(id: int, name: str):
        ctx.vehicles.set_lock(ctx.vehicles.get(id), True, owner=ctx.players.named(name))

    async def buy(player):
        ctx.tell(player, f"Bought {await ctx.ui.menu(player, 'Buy', ['Kart', 'Sedan'])}")

    def shop(player: Player):
        ctx.ui.prompt("Shop", buy, to=player)

    for command in (push, give, shop):
        ctx.command(command.__name__, command)
    for number in range(40):
        ctx.command(f"wave{number}", lambda: None, everyone=True)
"""
# Keeps the page's socket, the inputs that it sends, and an analyser on its speakers.
PROBES = """{
  const { send } = WebSocket.prototype;
  window.sent = [];
  WebSocket.prototype.send = function (frame) {
    window.socket = this;
    const bytes = new Int8Array(frame.buffer ?? frame);
    const [steer, drive, handbrake, , pitch = 0, roll = 0, lift = 0] = bytes.slice(13);
    if (bytes[0] === 3) sent.push({ steer, drive, handbrake, pitch, roll, lift });
    send.call(this, frame);
  };
  const { connect } = AudioNode.prototype;
  AudioNode.prototype.connect = function (to) {
    if (to instanceof AudioDestinationNode && to.context instanceof AudioContext)
      connect.call(this, (window.analyser = new AnalyserNode(to.context, { fftSize: 32768 })));
    return connect.call(this, to);
  };
  window.level = () => {
    if (window.analyser?.context.state !== "running") return 0;
    const samples = new Float32Array(analyser.fftSize);
    analyser.getFloatTimeDomainData(samples);
    return Math.max(...samples);
  };
  const buttons = Array.from({ length: 17 }, () => ({ value: 0, pressed: false }));
  window.gamepad = { mapping: "standard", axes: [0, 0, 0, 0], buttons, polls: 0 };
  navigator.getGamepads = () => (gamepad.polls++, [null, gamepad]);
}"""
BUTTONS = {"A": 0, "B": 1, "Y": 3, "RT": 7, "Menu": 9, "Down": 13}
# A second of each sound by itself, as its loudness, its peak, and its left side's share.
RENDER = """async () => {
  const load = (name) => import(`./static/sound/${name}.js`);
  const [{ Mixer, heardAt }, bursts, { soundOf }] = await Promise.all(
    ["mixer", "bursts", "vehicle_sound"].map(load));
  const at = (x) => heardAt({ x: 0, y: 0, z: 0, yaw: 0 }, { x, y: 0, z: 0 });
  const voice = ({ x = 0, count = 1, slide = 0, kind, pose, ...vehicle }) => (mixer) => {
    const sound = soundOf(
      { towed_by: null, passengers: [], ...vehicle,
        pose: { speed: 0, drive: 0, fuel: 9, ...pose } },
      { length: 4.5, power: "fuel", max_speed: 30, wheels: [1], has_rotor: false, ...kind },
      { slide, surface: "" });
    mixer.sustain(Array.from({ length: count }, (_, id) => [id, { ...sound, ...at(x) }]));
  };
  const [passengers, pose] = [["ada"], { speed: 20, drive: 1 }];
  const scenes = {
    parked: voice({}),
    idle: voice({ passengers }),
    driving: voice({ pose }),
    left: voice({ pose, x: -40 }),
    far: voice({ pose, x: 200 }),
    five: voice({ pose, x: 100, count: 5 }),
    crowd: voice({ pose, x: 100, count: 256 }),
    skid: voice({ slide: 9 }),
    siren: voice({ sirens: true }),
    rotor: voice({ passengers, kind: { has_rotor: true } }),
    horn: (mixer) => mixer.play(bursts.horn, { ...at(0), depth: 1 }),
    bump: (mixer) => mixer.play(bursts.crash, { ...at(0), force: 0.05 }),
    crash: (mixer) => mixer.play(bursts.crash, { ...at(0), force: 1 }),
    explosion: (mixer) => mixer.play(bursts.explosion, at(0)),
    pileup: (mixer) => {
      voice({ pose, count: 256, slide: 9 })(mixer);
      for (let count = 0; count < 256; count++) mixer.play(bursts.explosion, at(0));
    },
  };
  let seed = 1;
  Math.random = () => (seed = (seed * 16807) % 2147483647) / 2147483647;
  const levels = {};
  for (const [name, play] of Object.entries(scenes)) {
    const context = new OfflineAudioContext(2, 22050, 22050);
    play(new Mixer(context));
    const buffer = await context.startRendering();
    const sides = [0, 1].map((side) => buffer.getChannelData(side));
    const [left, right] = sides.map((side) => side.reduce((sum, each) => sum + each * each, 0));
    const peak = Math.max(...sides[0].map(Math.abs));
    levels[name] = { rms: Math.sqrt((left + right) / 44100), peak, left: left / (left + right) };
  }
  return levels;
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def town(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("controls")
    write(folder / "motorpool.toml", WORLD)
    write_plugin(folder, "stagehand", STAGEHAND)
    with RunningServer(folder) as running:
        yield running


@pytest.fixture
def visit(browser, town):
    with visitors(browser) as visit:
        yield lambda **options: visit(town.address, script=PROBES, **options)
    clear(town)


def clear(town):
    for vehicle in town.perform("vehicles.list"):
        town.perform("vehicles.destroy", id=vehicle["id"])


def spawn(town, kind, position=(0, 0, 4), **options):
    return town.perform("vehicles.spawn", kind=kind, position=list(position), **options)["id"]


def drive(player, name):
    player.join(name)
    player.button("Get in").click()
    expect(player["#dashboard"]).to_be_visible()
    return player


def until(player, condition):
    wait_until(lambda: player.page.evaluate(condition), 60)


def sends(player, **axes):
    """Wait for an input like this one, and forget those up to it."""
    until(
        player, f"sent.splice(0).some(it => Object.entries({axes}).every(([a, v]) => it[a] == v))"
    )


def test_the_card_offers_what_the_server_allows(town, visit):
    ada = visit()
    ada.join("ada")
    spawn(town, "blimp", (0, 0, 15))
    expect(ada["#vehicle-hint"]).to_have_text("To get in, go to its middle.")
    expect(ada.button("Get in")).to_be_hidden()
    clear(town)
    spawn(town, "train", (28, 0, -4))
    expect(ada["#vehicle-hint"]).to_have_text("To get in, go to its first car.")
    expect(ada.button("Punch")).to_be_visible()
    clear(town)

    boat = spawn(town, "boat")
    expect(ada.button("Get in")).to_be_visible()
    assert not re.search("tire|Spawn|Destroy|Repair", ada["#actions"].inner_text())
    ada.keys.press("v")
    expect(ada["#toasts"]).to_contain_text("This vehicle has no tires.")
    town.execute("permissions grant ada motorpool.destroy")
    expect(ada.button("Destroy")).to_be_visible()
    town.execute(f"give {boat} McAdam")
    expect(ada["#vehicle-state"]).to_have_text("Locked by McAdam")
    expect(ada.button("Get in")).to_be_hidden()
    clear(town)

    spawn(town, "sedan", health=983)
    ada.button("Repair").click()
    expect(ada["#toasts"]).to_contain_text("It gained 17 health.")
    ada.keys.press("9")
    expect(ada["#toasts"]).to_contain_text("This vehicle has 4 seats.")


@pytest.mark.slow
def test_keys_come_back_to_the_game_and_no_tap_is_lost(town, visit):
    spawn(town, "sedan")
    kim = drive(visit(), "kim")
    expect(kim["#actions"]).to_be_hidden()
    kim.button("Actions").click()
    # As the mouse leaves it when the colour picker is cancelled.
    kim.page.get_by_label("Paint").focus()
    kim.keys.press("Space")
    sends(kim, handbrake=1)
    kim["#show-help"].click()
    kim.keys.press("Escape")
    kim.keys.press("s")
    until(kim, "sent.some(({ drive }) => drive < 0)")
    expect(kim["#help"]).to_be_hidden()
    kim.keys.press("c")
    expect(kim["#toasts"]).to_contain_text("Camera")

    kim.keys.press("Tab")
    kim["#mute"].focus()
    kim.keys.press("Space")
    expect(kim["#mute"]).to_have_attribute("aria-pressed", "true")
    kim.keys.press("Escape")

    kim.say("/help")
    reply = kim["#chat-log li"].last
    expect(reply).to_contain_text("\n/wave39")
    log = kim["#chat-log"].bounding_box()
    assert abs(reply.bounding_box()["y"] - log["y"]) < 2 and log["height"] > 200


@pytest.mark.slow
def test_a_steering_key_winds_on_gently_at_speed(town, visit):
    spawn(town, "sedan")
    sam = drive(visit(), "sam")
    steer = """async () => {
      const { controls } = await import("./static/main.js");
      controls.hold("KeyD", true);
      const { across } = controls.axes();
      controls.releaseAll();
      return across;
    }"""
    assert sam.page.evaluate(steer) == 1
    with sam.holding("w"):
        expect(sam["#speed"]).to_have_text(re.compile(r"^(9\d|\d\d\d)$"))
        assert 0.25 < sam.page.evaluate(steer) < 0.6
        with sam.holding("d"):
            sends(sam, steer=127)


@pytest.mark.slow
def test_a_reload_or_a_lost_connection_keeps_the_seat_and_leaving_does_not(town, visit):
    spawn(town, "sedan")
    eve = drive(visit(), "eve")
    with eve.holding("w"):
        expect(eve["#speed"]).to_have_text(re.compile(r"^[3-9]\d$"))
        eve.page.reload()
    expect(eve["#dashboard"]).to_be_visible()
    with eve.holding("s"):
        expect(eve["#gear"]).to_have_text("R")

    eve.keys.press("Enter")
    eve.keys.insert_text("Wait for")
    eve.page.evaluate("(window.old = socket).close()")
    until(eve, "socket !== old")
    expect(eve["#dashboard"]).to_be_visible()
    eve.keys.type(" me")
    expect(eve["#chat-input"]).to_have_value("Wait for me")

    eve["#show-help"].click()
    eve.button("Leave the game").click()
    expect(eve["#status"]).to_have_text("Live")
    eve["#lobby"].get_by_role("button", name="Join").click()
    expect(eve["#chat-input"]).to_be_visible()
    expect(eve["#players"]).to_contain_text("eveon foot")


@pytest.mark.slow
def test_the_lobby_explains_a_blank_name_and_forgets_a_wrong_key(town, visit):
    visit().join("taken")
    pat = visit()
    pat.join("pat")
    pat["#show-help"].click()
    pat.button("Leave the game").click()
    expect(pat["#status"]).to_have_text("Live")

    def submit(field, text, answer):
        pat[f"[name={field}]"].fill(text)
        # The server takes two joins a second.
        pat.page.wait_for_timeout(500)
        pat.keys.press("Enter")
        expect(pat["#lobby-problem"]).to_contain_text(answer)

    submit("player", "  ", "Type a name")
    submit("player", "taken", "belongs to someone")
    submit("key", "guess", "not the key")
    submit("player", "pat", "")
    expect(pat["#lobby"]).to_be_hidden()


@pytest.mark.slow
def test_by_touch_nothing_swallows_a_drag_and_the_pedals_work(town, visit):
    def touch(type, *points):
        points = [{"id": id, "x": x, "y": y} for id, (x, y) in enumerate(points)]
        session.send("Input.dispatchTouchEvent", {"type": f"touch{type}", "touchPoints": points})

    def middle(locator):
        box = locator.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    spawn(town, "sedan")
    tom = drive(visit(**PHONE), "tom")
    session = tom.context.new_cdp_session(tom.page)
    town.execute("say Hello")
    expect(tom["#chat-log"]).to_contain_text("Hello")
    for part in ("#chat-log li >> nth=-1", "#minimap", "#dashboard"):
        x, y = middle(tom[part])
        touch("Start", (x, y))
        touch("Move", (x, y - 70))
        sends(tom, drive=127)
        touch("End")
        sends(tom, drive=0)

    for label, axes in [("Go", {"drive": 127}), ("Handbrake", {"handbrake": 1})]:
        touch("Start", (60, 400))
        touch("Move", (130, 405))
        touch("Start", (130, 405), middle(tom.button(label)))
        sends(tom, steer=127, **axes)
        touch("End")

    tom.page.evaluate("""import("./static/main.js").then(({ scene }) => {
      for (const name of ["turn", "zoom"]) scene.camera[name] = (by) => (window[name] = by);
    })""")
    x, y = middle(tom["#chat-input"])
    touch("Start", (x, y))
    touch("Move", (x + 40, y))
    until(tom, "window.turn > 0")
    touch("Start", (x + 40, y), (200, 150))
    touch("Move", (x + 40, y), (260, 170))
    until(tom, "window.zoom > 0")
    touch("End")
    expect(tom["#chat-input"]).not_to_be_focused()


@pytest.mark.slow
def test_a_gamepad_drives_flies_and_answers_menus(town, visit):
    def change(script):
        polls = gus.page.evaluate(f"{script}; gamepad.polls")
        until(gus, f"gamepad.polls > {polls}")

    def pull(name, value):
        change(f"gamepad.buttons[{BUTTONS[name]}] = {{ value: {value}, pressed: {value} > 0.1 }}")

    def press(*names):
        for name in names:
            pull(name, 1)
            pull(name, 0)

    spawn(town, "sedan", health=500)
    gus = visit(frame_ms=100)
    gus.join("gus")
    expect(gus.button("Get in")).to_be_visible()
    press("Y")
    expect(gus["#dashboard"]).to_be_visible()
    change("gamepad.axes[0] = 0.12")
    pull("RT", 0.52)
    sends(gus, steer=0, drive=64)
    change("gamepad.axes[0] = -0.575")
    pull("A", 1)
    sends(gus, steer=-45, handbrake=1)
    change("gamepad.axes[0] = 0")
    press("RT", "A")

    town.execute("shop gus")
    expect(gus.button("Shop")).to_be_visible()
    press("B")
    expect(gus["[role=menu]"]).to_be_visible()
    press("Down", "A")
    expect(gus["#chat-log li"].last).to_have_text("Bought Sedan")
    press("Down", "A")
    expect(gus["#actions"]).to_be_visible()
    press("B", "Menu")
    expect(gus["#gamepad-buttons"]).to_be_visible()
    press("B")
    expect(gus["#help"]).to_be_hidden()

    x, _, z = town.perform("vehicles.list")[0]["position"]
    clear(town)
    spawn(town, "helicopter", (x + 4, 0, z), fuel=500)
    expect(gus["#vehicle-name"]).to_contain_text("Helicopter")
    press("Y")
    pull("A", 1)
    expect(gus["#gear"]).to_have_text(re.compile(r"^([3-9]|\d\d+)$"))
    change("gamepad.axes[1] = 1")
    sends(gus, pitch=127, lift=127, drive=0)


def test_each_sound_is_audible_fades_with_distance_and_never_clips(visit):
    levels = visit().page.evaluate(RENDER)
    rms = {name: level["rms"] for name, level in levels.items()}
    assert rms.pop("parked") == rms.pop("far") == 0
    assert rms.pop("five") == pytest.approx(rms.pop("crowd"), rel=0.2)
    assert 0 < rms.pop("left") < rms["driving"] / 4 and levels["left"]["left"] > 0.8
    assert min(rms.values()) > 0.005
    assert rms["idle"] < rms["driving"] and rms["bump"] < rms["crash"] < rms["explosion"]
    assert max(level["peak"] for level in levels.values()) < 1


@pytest.mark.slow
def test_a_harmless_crash_and_an_engine_are_heard_until_muted(town, visit):
    car, _ = spawn(town, "sedan", (4, 0, 0)), spawn(town, "sedan", (4, 0, 4.8))
    liz = visit()
    liz.join("liz")
    until(liz, "window.analyser?.context.state === 'running'")
    expect(liz.button("Get in")).to_be_visible()
    assert liz.page.evaluate("level()") == 0
    liz.page.evaluate("window.peak = 0; setInterval(() => (peak = Math.max(peak, level())), 100)")
    town.execute(f"push {car} 2.5")
    until(liz, "peak > 0.08")
    assert {row["health"] for row in town.perform("vehicles.list")} == {1000}

    until(liz, "level() < 0.001")
    liz.keys.press("e")
    until(liz, "level() > 0.02")
    liz.keys.press("m")
    until(liz, "analyser.context.state === 'suspended'")
    liz.page.reload()
    expect(liz["#dashboard"]).to_be_visible()
    liz.keys.press("w")
    assert liz.page.evaluate("window.analyser") is None
    liz["#mute"].click()
    until(liz, "level() > 0.02")
    town.execute("kick liz")
    until(liz, "level() < 0.001")
