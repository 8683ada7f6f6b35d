"""A page in Chromium or in Firefox, reduced to what a player has: keys, fingers and eyes.

Playwright drives only its own build of Firefox, so this speaks WebDriver BiDi to the system's.
"""

import base64
import json
import os
import re
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

from websockets.sync.client import connect

from support.browser import FEW_FRAMES
from support.process import wait_until
from support.programs import find_program

# A busy machine with no graphics card has taken over a minute for its first picture.
PATIENCE_SECONDS = 300
# Without a graphics card, Firefox would turn WebGL off.
FIREFOX_PREFERENCES = {"webgl.force-enabled": True}
# 1 is a coarse pointer that can't hover.
FIREFOX_AS_A_PHONE = {
    "dom.w3c_touch_events.enabled": 1,
    "ui.primaryPointerCapabilities": 1,
    "ui.allPointerCapabilities": 1,
}
WEBDRIVER_KEYS = {"Enter": "\ue006", "Shift": "\ue008", "Space": " "}


class ChromiumWindow:
    def __init__(self, visitor):
        self._page, self.faults = visitor.page, visitor.faults
        self._devtools = visitor.context.new_cdp_session(visitor.page)
        self._fingers = {}

    def evaluate(self, expression):
        return self._page.evaluate(expression)

    def key(self, key, is_down):
        (self._page.keyboard.down if is_down else self._page.keyboard.up)(key)

    def finger(self, id, place):
        """Put a finger down or move it. With no place, lift it."""
        if place:
            event = "touchMove" if id in self._fingers else "touchStart"
            self._fingers[id] = {"id": id, "x": place[0], "y": place[1]}
            points = list(self._fingers.values())
        else:
            event, points = "touchEnd", [self._fingers.pop(id)]
        self._devtools.send("Input.dispatchTouchEvent", {"type": event, "touchPoints": points})

    def tap(self, place):
        self._page.touchscreen.tap(*place)

    def screenshot(self):
        return self._page.screenshot()


class FirefoxWindow:
    def __init__(self, socket, link, width, height, scale, frame_ms):
        self._socket, self._ids, self._fingers, self.faults = socket, count(), set(), []
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._context = context = self._send("browsingContext.create", type="tab")["context"]
        size = {"viewport": {"width": width, "height": height}, "devicePixelRatio": scale}
        self._send("browsingContext.setViewport", context=context, **size)
        script = f"() => {{ {FEW_FRAMES % frame_ms} }}"
        self._send("script.addPreloadScript", functionDeclaration=script)
        self._send("browsingContext.navigate", context=context, url=link, wait="complete")

    def evaluate(self, expression):
        answer = self._send(
            "script.evaluate",
            expression=f"(async () => JSON.stringify((await ({expression})) ?? null))()",
            target={"context": self._context},
            awaitPromise=True,
        )
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def key(self, key, is_down):
        action = {"type": "keyDown" if is_down else "keyUp", "value": WEBDRIVER_KEYS.get(key, key)}
        self._perform(type="key", id="keyboard", actions=[action])

    def finger(self, id, place):
        """Put a finger down or move it. With no place, lift it."""
        if place:
            self._touch(id, place, *([] if id in self._fingers else ["pointerDown"]))
            self._fingers.add(id)
        else:
            self._touch(id, None, "pointerUp")
            self._fingers.remove(id)

    def tap(self, place):
        self._touch("tapping", place, "pointerDown", "pointerUp")

    def screenshot(self):
        answer = self._send("browsingContext.captureScreenshot", context=self._context)
        return base64.b64decode(answer["data"])

    def _touch(self, id, place, *presses):
        moves = [{"type": "pointerMove", "x": int(place[0]), "y": int(place[1])}] if place else []
        actions = moves + [{"type": press, "button": 0} for press in presses]
        finger = {"id": f"finger {id}", "parameters": {"pointerType": "touch"}}
        self._perform(type="pointer", actions=actions, **finger)

    def _perform(self, **source):
        self._send("input.performActions", context=self._context, actions=[source])

    def _send(self, method, **params):
        id = next(self._ids)
        self._socket.send(json.dumps({"id": id, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(PATIENCE_SECONDS))).get("id") != id:
            if message["params"]["level"] == "error":
                self.faults.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]


@contextmanager
def firefox_window(link, *, is_phone, **looks):
    """At the end, the page may have had no fault."""
    firefox = find_program("firefox-esr", "firefox")
    with ExitStack() as stack:
        profile = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        preferences = FIREFOX_PREFERENCES | (FIREFOX_AS_A_PHONE if is_phone else {})
        lines = [f"user_pref({json.dumps(pair)[1:-1]});\n" for pair in preferences.items()]
        (profile / "user.js").write_text("".join(lines))
        # Headless, it has no WebGL.
        display = {**os.environ, "DISPLAY": stack.enter_context(_virtual_display())}
        command = [firefox, "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
        log = profile / "stderr.log"
        stderr = stack.enter_context(log.open("w"))
        stack.enter_context(_running(command, env=display, stdout=stderr, stderr=stderr))
        found = wait_until(lambda: re.search(r"ws://\S+(?=\n)", log.read_text()), PATIENCE_SECONDS)
        options = {"max_size": None, "ping_interval": None, "proxy": None}
        socket = stack.enter_context(connect(f"{found[0]}/session", **options))
        window = FirefoxWindow(socket, link, **looks)
        yield window
        window.evaluate("null")  # This fetches the last of its messages.
        assert window.faults == []


@contextmanager
def _virtual_display():
    command = [find_program("xvfb", "Xvfb"), "-displayfd", "1", "-screen", "0", "1400x1000x24"]
    with _running(command, stdout=subprocess.PIPE, text=True) as process:
        yield f":{process.stdout.readline().strip()}"


@contextmanager
def _running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
