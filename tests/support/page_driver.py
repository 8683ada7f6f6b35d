"""Someone who plays through the page alone, and asks the server only where they have got to."""

import json
import os
import time
from math import atan2, remainder, tau
from pathlib import Path
from types import SimpleNamespace

PATIENCE_SECONDS = 120
SCREENSHOTS = os.environ.get("SCREENSHOTS")
# The server must run this plugin. It starts each player where their name is listed.
OBSERVER = """
import json
from motorpool import hookimpl

STARTS = %r

@hookimpl
def before_join(event):
    event.position = STARTS.get(event.player.name, event.position)

@hookimpl
def on_start(ctx):
    ctx.command("where", where)
    ctx.every(0.05, note_heights)

def note_heights(ctx):
    for player in ctx.players:
        x, y, z = player.position
        height = y - (ctx.world.ground_height(x, z, below=y + 1) or 0)
        ctx.state[player.id] = max(ctx.state.get(player.id, 0), height)

def where(name: str, ctx):
    player = ctx.players.find(name)
    body, seen = player.vehicle or player, {"highest": ctx.state.get(player.id), "kind": None}
    rings = [item for item in player.screen if item.type == "marker" and item.label == "Checkpoint"]
    if car := player.vehicle:
        seen |= {"kind": car.kind.name, "speed": car.forward_speed, "yaw_rate": car.yaw_rate}
        seen |= {"id": car.id, "health": car.health, "load": car.towing and car.towing.position}
    seen |= {"yaw": body.yaw, "ring": rings[0].position if rings else None}
    return json.dumps(body.position._asdict() | seen)
"""
# The middle of the first such element that has these words, if a finger there would reach it.
FIND = """[...document.querySelectorAll(%s)].flatMap((node) => {
  const { x, y, width, height } = node.getBoundingClientRect();
  const middle = [x + width / 2, y + height / 2];
  const isOnTop = width && node.contains(document.elementFromPoint(...middle));
  return isOnTop && `${node.textContent} ${node.ariaLabel}`.includes(%s) ? [middle] : [];
})[0] ?? null"""
TWO_FRAMES = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
# Without a graphics card, a full-size picture takes seconds. So when pictures are wanted, WebGL
# draws only the frame that is photographed, and the page then stands still until `resume()`.
CAMERA = """(() => {
  let isDrawing = false, stop = null, paused = [];
  const gl = WebGL2RenderingContext.prototype;
  for (const name of Object.keys(gl).filter((key) => /^(clear$|drawArr|drawEle)/.test(key))) {
    const draw = gl[name];
    gl[name] = function (...values) { if (isDrawing) draw.apply(this, values); };
  }
  const request = requestAnimationFrame;
  window.requestAnimationFrame = (draw) => request((now) => {
    if (isDrawing) return paused.push(draw);
    isDrawing = Boolean(stop);
    draw(now);
    stop?.();
  });
  window.pause = () => new Promise((done) => (stop = done));
  window.resume = () => {
    [isDrawing, stop] = [false, null];
    for (const draw of paused.splice(0)) requestAnimationFrame(draw);
  };
})()"""
# Roughly how long a turn goes on after its key is let go.
STEERING_LAG_SECONDS = 0.4


class PageDriver:
    """A subclass has the hands: `press`, `move`, `hold` and `_submit`."""

    def __init__(self, window, server, label):
        self.window, self.server, self._label = window, server, label
        self._moved_at = None
        if SCREENSHOTS:
            window.evaluate(CAMERA)

    def join(self, name):
        self.name = name
        self.wait_for(lambda: self.window.evaluate("document.activeElement.name === 'player'"))
        for letter in name:
            self._type(letter)
        self._submit()
        self.wait_for(lambda: self.sees("#chat-input") and self.sees("#map:focus"))

    def wait_for_3d(self):
        """Its shaders are compiled in its first frames, which stall the page."""
        self.wait_for(lambda: self.sees("#world"))
        self.window.evaluate(TWO_FRAMES)

    def get_in(self):
        self.press("Get in")
        self.wait_for(lambda: self.sees("#dashboard"))
        return self.where()

    def where(self):
        return SimpleNamespace(**json.loads(self.server.execute(f"where {self.name}")))

    def text(self, selector):
        """Of the elements that are shown."""
        nodes = f"[...document.querySelectorAll({json.dumps(selector)})]"
        texts = ".filter((node) => node.checkVisibility()).map((node) => node.textContent)"
        return self.window.evaluate(nodes + texts)

    def sees(self, selector, words=""):
        return any(words in text for text in self.text(selector))

    def wait_for(self, condition, seconds=PATIENCE_SECONDS):
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            if time.monotonic() > deadline:
                self.photograph("stuck")
                shown = self.window.evaluate("document.body.innerText").split("\n")
                raise AssertionError(f"It never happened. The page says: {shown}")
            time.sleep(0.05)
        return value

    def until(self, condition):
        """Keep the controls as they are, until the condition holds for `where`."""
        return self.wait_for(lambda: condition(me := self.where()) and me)

    def steer_toward(self, x, z):
        """Look once, and set the controls."""
        me, now = self.where(), time.monotonic()
        if not me.kind:
            return
        bearing = remainder(atan2(x - me.x, z - me.z) - me.yaw, tau)
        error = bearing - STEERING_LAG_SECONDS * me.yaw_rate
        self.move(across=max(-1, min(2 * error, 1)), ahead=1)
        if abs(me.speed) > 0.5 or self._moved_at is None:
            self._moved_at = now
        elif now - self._moved_at > 10:
            self.move(across=-1 if bearing > 0 else 1, ahead=-1)
            time.sleep(3)
            self._moved_at = None

    def photograph(self, moment):
        if SCREENSHOTS:
            Path(SCREENSHOTS).mkdir(parents=True, exist_ok=True)
            self.window.evaluate("window.pause?.()")
            Path(SCREENSHOTS, f"{moment}-{self._label}.png").write_bytes(self.window.screenshot())
            self.window.evaluate("window.resume?.()")

    def _find(self, selector, words=""):
        return self.window.evaluate(FIND % (json.dumps(selector), json.dumps(words)))

    def _type(self, key):
        self.window.key(key, True)
        self.window.key(key, False)


class AtKeyboard(PageDriver):
    _KEYS = (("Climb", "Space"), ("Handbrake", "Space"), ("Descend", "Shift"))
    _moving = frozenset()

    def press(self, words):
        """Press the key that is shown on a button, be the button folded away or not."""
        buttons = "[...document.querySelectorAll('#hud button:not([hidden])')]"
        button = f"{buttons}.find((node) => node.textContent.includes({json.dumps(words)}))"
        key = f"{button}?.querySelector('kbd').textContent ?? null"
        self._type(self.wait_for(lambda: self.window.evaluate(key)).lower())

    def move(self, across=0, ahead=0):
        ways = {"a": -across, "d": across, "w": ahead, "s": -ahead}
        wanted = {key for key, amount in ways.items() if amount > 0.3}
        for key in wanted ^ self._moving:
            self.window.key(key, key in wanted)
        self._moving = wanted

    def hold(self, control, is_down=True):
        self.window.key(dict(self._KEYS)[control], is_down)

    def _submit(self):
        self._type("Enter")


class ByTouch(PageDriver):
    _STICK, _OTHER_FINGER, _STICK_PIXELS = 0, 1, 70
    _stick_at = None

    def press(self, words):
        self.window.tap(self._settled("button", words))

    def move(self, across=0, ahead=0):
        if not (across or ahead):
            if self._stick_at:
                self.window.finger(self._STICK, None)
            self._stick_at = None
            return
        if not self._stick_at:
            self._stick_at = self.window.evaluate("[0.3 * innerWidth, 0.58 * innerHeight]")
            self.window.finger(self._STICK, self._stick_at)
        (x, y), pixels = self._stick_at, self._STICK_PIXELS
        self.window.finger(self._STICK, (x + across * pixels, y - ahead * pixels))

    def hold(self, control, is_down=True):
        place = is_down and self._settled("#pad button", control)
        self.window.finger(self._OTHER_FINGER, place)

    def _submit(self):
        self.window.tap(self._settled("#lobby button", "Join"))

    def _settled(self, selector, words):
        """Where a button is, once the page has stopped moving it."""

        def place():
            before = self._find(selector, words)
            self.window.evaluate(TWO_FRAMES)
            return before == self._find(selector, words) and before

        return self.wait_for(place)
