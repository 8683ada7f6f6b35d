// Unit tests of the page's copy of what plugins show.
// test_mirror.py runs them beside a copy of the page's files.

import assert from "node:assert/strict";
import { EventEmitter } from "node:events";
import { test } from "node:test";
import { Mirror } from "./net/mirror.js";
import { readable } from "./screen/colors.js";
import { readTimer } from "./screen/panels.js";
import { ScreenState } from "./screen/state.js";

const text = (id, words) => ({ id, type: "text", text: words, anchor: "top" });
const marker = (id, fields) => ({ id, type: "marker", vehicle: null, player: null, ...fields });

function emptyScreen() {
  const connection = new EventEmitter();
  const mirror = new Mirror(connection);
  const screen = new ScreenState(connection, mirror);
  const send = (message) => connection.emit("screen", { now: 0, ...message });
  return { connection, mirror, screen, send };
}

test("elements are added, patched and removed, and are listed oldest first", () => {
  const { screen, send } = emptyScreen();
  send({ add: [text(3, "c"), text(1, "a"), text(2, "b")] });
  const [untouched] = screen.ofType("text");
  send({ update: [{ id: 3, text: "C" }], remove: [2] });
  assert.deepEqual(screen.ofType("text"), [text(1, "a"), text(3, "C")]);
  assert.equal(screen.ofType("text")[0], untouched);
});

test("unknown ids and types, as a newer server might send, change nothing", () => {
  const { screen, send } = emptyScreen();
  send({ add: [text(1, "a"), { id: 2, type: "hologram" }] });
  send({ update: [text(8, "ghost")], remove: [9] });
  assert.deepEqual(screen.ofType("text", "marker"), [text(1, "a")]);
});

test("a reset replaces everything, and a lost connection clears it", () => {
  const { connection, screen, send } = emptyScreen();
  const counts = [];
  screen.onChange(() => counts.push(screen.ofType("text").length));
  send({ add: [{ ...text(1, "a"), color: "#ff0000" }, text(2, "b")] });
  send({ reset: true, add: [text(1, "new")] });
  assert.deepEqual(screen.ofType("text"), [text(1, "new")]);
  connection.emit("state", { state: "reconnecting" });
  assert.deepEqual(counts, [2, 1, 0]);
});

test("a marker follows a vehicle or its rider, and falls back on its position", () => {
  const { connection, mirror, screen, send } = emptyScreen();
  connection.emit("kinds", { kinds: [{ name: "sedan" }] });
  connection.emit("vehicles", { vehicles: [{ slot: 0, id: 7, kind: "sedan" }] });
  connection.emit("players", { players: [{ id: "local:ada", vehicle: 7 }], left: [] });
  const pose = { x: 5, y: 0, z: 6 };
  mirror.entities.get(0).pose = pose;
  const position = [1, 2, 3];
  send({ add: [marker(1, { vehicle: 7, position }), marker(2, { player: "local:ada" })] });
  const places = () => screen.markers.map(({ place }) => place);
  assert.deepEqual(places(), [pose, pose]);
  connection.emit("gone", { slots: [0] });
  assert.deepEqual(places(), [{ x: 1, y: 2, z: 3 }]);
});

test("the clock runs between messages, ignores jitter and follows a server that fell behind", (t) => {
  let milliseconds = 0;
  t.mock.method(performance, "now", () => milliseconds);
  const { screen, send } = emptyScreen();
  send({ now: 100, reset: true });
  milliseconds = 2000;
  assert.equal(screen.now, 102);
  send({ now: 101.875 });
  assert.equal(screen.now, 102);
  send({ now: 101 });
  assert.equal(screen.now, 101);
  send({ now: 101.125 });
  assert.equal(screen.now, 101.125);
});

test("a countdown rounds up and stops at zero, and a stopwatch shows tenths", () => {
  const left = (now) => readTimer({ until: 3600, since: null }, now);
  assert.deepEqual([0, 3540.5, 3599.9, 4000].map(left), ["1:00:00", "1:00", "0:01", "0:00"]);
  const gone = (now) => readTimer({ until: null, since: 10 }, now);
  assert.deepEqual([5, 69.99, 71.25].map(gone), ["0:00.0", "0:59.9", "1:01.2"]);
});

test("a bright colour is kept, and a dark one is lightened", () => {
  assert.equal(readable("#4cd08a"), "#4cd08a");
  assert.match(readable("#0000ff"), /^#([6-9].)\1ff$/);
  assert.match(readable("#000000"), /^#([89].)\1\1$/);
});
