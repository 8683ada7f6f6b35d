"""How soon and how truly a distant page answers a key: `python benchmarks/steering.py`.

Chromium reaches a real server through a proxy on loopback, which adds 65 to 85 ms each way.
`frames_to_answer` is the most frames, of ten presses, from a steering key to the first in which
the wheels have turned. The peer is the same page without WebAssembly, which follows the server.
`largest_correction_m` is over a minute of random keys in a lone dynamics car, among hills.

With `--webgl` the page draws in 3D, at its lowest quality.
"""

from __future__ import annotations

import asyncio
import sys
import threading
import time
from math import dist
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from scenes import report

from support.browser import Visitor, chromium
from support.lan import FILES, TOWN
from support.process import RunningServer, wait_until
from support.relay import slow_relay

DELAY, JITTER = 0.065, 0.02
SECONDS, PRESSES = 60, 10
# Its frame runs after the page's own, so it sees what that drew.
WATCH = """async () => {
  const { mirror, prediction } = await import("./static/main.js");
  const seen = (window.seen = { answers: [], frames: 0, predicted: 0, largest: 0, path: [] });
  let press = null;
  addEventListener("keydown", ({ code, timeStamp }) => {
    if (code === "KeyD") press = { frames: 0, timeStamp, steer: mirror.myVehicle.pose.steer };
  });
  requestAnimationFrame(function look() {
    requestAnimationFrame(look);
    const { pose } = mirror.myVehicle;
    seen.frames++;
    seen.predicted += prediction.isActive;
    seen.largest = Math.max(seen.largest, prediction.correction);
    seen.path.push([pose.x, pose.z]);
    if (press && ++press.frames && pose.steer > press.steer + 0.001) {
      seen.answers.push([press.frames, performance.now() - press.timeStamp]);
      press = null;
    }
  });
}"""
IS_PREDICTING = "async () => (await import('./static/main.js')).prediction.isActive"


def far_address(port: int) -> str:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    listener = asyncio.run_coroutine_threadsafe(slow_relay(port, DELAY, JITTER), loop).result()
    return f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}"


def seated(browser: Any, server: RunningServer, link: str, *, predicts: bool) -> Visitor:
    visitor = Visitor(browser, link, 480, 320, None, webgl="--webgl" in sys.argv)
    if not predicts:
        visitor.context.add_init_script("delete globalThis.WebAssembly")
        visitor.page.reload()
    visitor.join("ada" if predicts else "bob")
    server.perform("vehicles.spawn", kind="coupe", position=[0, 2, 3])
    visitor.button("Get in").click()
    visitor["#dashboard"].wait_for()
    wait_until(lambda: visitor.page.evaluate(IS_PREDICTING) == predicts, 120)
    # The car settles on its springs, and the clocks agree.
    time.sleep(4)
    visitor.page.evaluate(WATCH)
    return visitor


def answers(visitor: Visitor) -> tuple[int, float]:
    """The most frames, and the median milliseconds."""
    random = Random(1)
    for _ in range(PRESSES):
        visitor.keys.press("d", delay=400)
        time.sleep(1.2 + random.random() / 10)
    frames, milliseconds = zip(*visitor.page.evaluate("seen.answers"), strict=True)
    assert len(frames) == PRESSES
    return max(frames), median(milliseconds)


def drive(visitor: Visitor) -> dict[str, float]:
    visitor.page.evaluate("Object.assign(seen, { frames: 0, predicted: 0, largest: 0, path: [] })")
    random, until = Random(2), time.monotonic() + SECONDS
    while time.monotonic() < until:
        keys = random.choices(["w", "wa", "wd", "s", "sa", " "], [4, 3, 3, 1, 1, 0.3])[0]
        with visitor.holding(*keys):
            time.sleep(random.uniform(0.1, 1.2))
    seen = visitor.page.evaluate("seen")
    return {
        "largest_correction_m": seen["largest"],
        "share_predicted": seen["predicted"] / seen["frames"],
        "metres_driven": sum(map(dist, seen["path"], seen["path"][1:])),
        "frames_a_second": seen["frames"] / SECONDS,
    }


def measure() -> dict[str, float]:
    with TemporaryDirectory() as scratch, chromium() as browser:
        # Damage to a tire is the server's news, and no fault of prediction.
        settings = '[plugins]\ndisabled = ["crash_damage"]\n' + TOWN
        for name, data in {**FILES, "motorpool.toml": settings}.items():
            Path(scratch, name).write_bytes(data if isinstance(data, bytes) else data.encode())
        with RunningServer(scratch) as server:
            link = f"{far_address(server.port)}/?graphics=low"
            follower = seated(browser, server, link, predicts=False)
            _, following_ms = answers(follower)
            follower.context.close()
            server.execute("destroy 1")
            driver = seated(browser, server, link, predicts=True)
            frames, milliseconds = answers(driver)
            figures = drive(driver)
            driver.context.close()
    return {
        "frames_to_answer": frames,
        "answer_ms": milliseconds,
        "answer_following_ms": following_ms,
        "answer_to_following": milliseconds / following_ms,
        **figures,
    }


if __name__ == "__main__":
    least = {"share_predicted": 1, "metres_driven": 200}
    sys.exit(
        report(measure(), least=least, most={"frames_to_answer": 2, "largest_correction_m": 0.01})
    )
