"""The 3D view in Chromium, judged by the colours that it draws."""

from colorsys import rgb_to_hsv
from io import BytesIO

import pytest
from PIL import Image
from playwright.sync_api import expect

from support.browser import chromium, visitors
from support.gltf import Gltf, block
from support.plugins import write, write_plugin
from support.process import RunningServer, wait_until

WORLD = """
[zones.main]
mesh = "floor.glb"
boxes = [
    { name = "wall", center = [0, 15, -2], size = [60, 30, 0.5] },
    { name = "wall", center = [8, 3, 40], size = [6, 6, 0.5] },
]
[zones.bare]
"""
STAGEHAND = """
@hookimpl
def on_load(ctx):
    def mark():
        ctx.ui.marker((0, 0, 30), shape="pillar", color="#00ff00", label="Ahead")
        ctx.ui.marker((0, 0, -12), label="Behind")
        ctx.ui.route([(2, 0, 0), (2, 0, 30)], color="#ff00ff")
        ctx.ui.prompt("Use", lambda player: None, position=(-1, 0, 11), key="q")
        ctx.players.join("near", position=(3, 0, 18))
        ctx.players.join("hidden", position=(8, 0, 42))

    def travel(player: Player, zone: str, z: float = 0):
        ctx.players.move(player, (0, 0, z), zone=zone)

    ctx.command("mark", mark)
    ctx.command("travel", travel)
"""
RED, GREEN, MAGENTA = 0, 1 / 3, 5 / 6
LOSE = """(canvas) => {
  window.loser = canvas.getContext("webgl2").getExtension("WEBGL_lose_context");
  loser.loseContext();
}"""
WATCH_WIDTH = """(canvas) => {
  const note = () => (window.narrowest = Math.min(window.narrowest ?? Infinity, canvas.width));
  new MutationObserver(note).observe(canvas, { attributes: true });
  note();
}"""
COUNT_ALLOCATIONS = """() => {
  window.held = new Set();
  const gl = WebGL2RenderingContext.prototype;
  for (const what of ["Buffer", "Texture", "Program", "VertexArray"]) {
    const [create, remove] = [gl[`create${what}`], gl[`delete${what}`]];
    gl[`create${what}`] = function () {
      const made = create.call(this);
      return held.add(made), made;
    };
    gl[`delete${what}`] = function (made) { held.delete(made); remove.call(this, made); };
  }
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("view")
    write(folder / "motorpool.toml", WORLD)
    floor = Gltf()
    floor["materials"] = [{"pbrMetallicRoughness": {"baseColorFactor": [0.8, 0.02, 0.02, 1]}}]
    floor.mesh(floor.accessor(block((0, -0.5, 4), (18, 1, 10))), material=0)
    (folder / "floor.glb").write_bytes(floor.glb())
    write_plugin(folder, "stagehand", STAGEHAND)
    with RunningServer(folder) as running:
        yield running


@pytest.fixture
def join(browser, running):
    def join(name, graphics="low"):
        query = "?" if graphics is None else f"?graphics={graphics}"
        visitor = visit(running.address + query, webgl=True, width=640, height=400)
        visitor.join(name)
        return visitor

    with visitors(browser) as visit:
        yield join


def share_of(visitor, hue):
    """How much of the middle of the screen has this hue, strongly."""
    middle = {"x": 220, "y": 40, "width": 200, "height": 260}
    picture = Image.open(BytesIO(visitor.page.screenshot(clip=middle))).convert("RGB")
    found = 0
    for count, color in picture.getcolors(1 << 24):
        seen, saturation, _ = rgb_to_hsv(*color)
        found += count * (abs((seen - hue + 0.5) % 1 - 0.5) < 0.03 and saturation > 0.4)
    return found / picture.width / picture.height


def test_a_mesh_is_seen_from_before_the_wall_behind_you_even_after_losing_webgl(join):
    ada = join("ada", None)
    wait_until(lambda: share_of(ada, RED) > 0.2, 90)
    # With no graphics card it starts at the lowest quality, the only one that isn't antialiased.
    context = "(canvas) => canvas.getContext('webgl2').getContextAttributes()"
    assert ada["#world"].evaluate(context)["antialias"] is False

    ada["#world"].evaluate(LOSE)
    expect(ada["#world"]).to_be_hidden()
    wait_until(lambda: ada["#map"].evaluate("(canvas) => canvas.width") == 640, 60)
    ada.page.evaluate("loser.restoreContext()")
    expect(ada["#world"]).to_be_visible()
    wait_until(lambda: share_of(ada, RED) > 0.2, 90)


@pytest.mark.slow
def test_the_plain_view_loads_no_3d(join):
    bob = join("bob", "plain")
    expect(bob["#minimap"]).to_be_visible()
    loaded = bob.page.evaluate("performance.getEntriesByType('resource').map(({name}) => name)")
    assert any("plain_view" in name for name in loaded)
    assert not any("three" in name for name in loaded) and not bob["#world"].count()


@pytest.mark.slow
def test_slow_frames_lower_the_resolution_and_drop_the_shadows_without_a_fault(join):
    sam = join("sam", "")
    sam.page.on(
        "console", lambda message: "GL_INVALID" in message.text and sam.faults.append(message.text)
    )
    sam["#world"].evaluate(WATCH_WIDTH)
    wait_until(lambda: sam.page.evaluate("narrowest") == 320, 120)
    wait_until(lambda: share_of(sam, RED) > 0.2, 90)


@pytest.mark.slow
def test_changing_zones_leaves_nothing_on_the_gpu(running, join):
    def held_after_a_round_trip():
        running.execute("travel kim bare")
        wait_until(lambda: share_of(kim, RED) < 0.05, 90)
        running.execute("travel kim main")
        wait_until(lambda: share_of(kim, RED) > 0.2, 90)
        return kim.page.evaluate("held.size")

    kim = join("kim")
    wait_until(lambda: share_of(kim, RED) > 0.2, 90)
    kim.page.evaluate(COUNT_ALLOCATIONS)
    assert 0 < held_after_a_round_trip() == held_after_a_round_trip()


@pytest.mark.slow
def test_markers_routes_prompts_and_names_stand_in_the_world(running, join):
    eve = join("eve")
    running.execute("travel eve main 8")
    running.execute("mark")
    expect(eve["#world"]).to_be_visible()
    expect(eve[".label"]).to_have_text("Ahead")
    expect(eve["#tags > *"]).to_have_text(["Q", "near"])
    wait_until(lambda: share_of(eve, GREEN) > 0.02 and share_of(eve, MAGENTA) > 0.002, 90)
    assert eve[".pointer"].inner_text().split() == ["Behind", "20", "m"]
    assert eve[".pointer"].bounding_box()["y"] > 300
