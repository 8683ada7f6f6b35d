// Unit tests of the page's frames, interpolation and mirror.
// test_mirror.py runs them beside a copy of the page's files.

import assert from "node:assert/strict";
import { EventEmitter } from "node:events";
import { test } from "node:test";
import { AcknowledgementReader, applyBatch, BATCH, stateOf, writeInput } from "./net/frames.js";
import { SnapshotBuffer } from "./net/interpolation.js";
import { Mirror } from "./net/mirror.js";

const viewOf = (bytes) => new DataView(new Uint8Array(bytes).buffer);
const unsigned = (value) => {
  const bits = (value + 1).toString(2);
  return "0".repeat(bits.length - 1) + bits;
};
const signed = (value) => unsigned(value < 0 ? -2 * value - 1 : 2 * value);

/** A batch with one entry, for slot 0, as docs/protocol.md lays it out. */
function batch(sequence, changes, { isNew = false, elapsed = 1, before = 1 } = {}) {
  const head = Buffer.alloc(21);
  head.writeUInt8(BATCH, 0);
  head.writeUInt32LE(sequence, 1);
  head.writeBigUInt64LE(BigInt(sequence), 5);
  head.writeUInt16LE(elapsed, 13);
  head.writeUInt16LE(before, 15);
  head.writeUInt32LE(1, 17);
  const start = [unsigned(0), unsigned(isNew ? 2 : 0), signed(isNew ? changes.length : 0)];
  const bytes = [...start, ...changes.map(signed)].join("").match(/.{1,8}/g);
  return viewOf([...head, ...bytes.map((bits) => Number.parseInt(bits.padEnd(8, "0"), 2))]);
}

function mirrorOfOneCar() {
  const connection = new EventEmitter();
  const mirror = new Mirror(connection);
  connection.emit("welcome", { tick_hz: 50, send_hz: 10 });
  connection.emit("kinds", { kinds: [{ name: "sedan" }] });
  connection.emit("vehicles", { vehicles: [{ slot: 0, id: 7, kind: "sedan" }] });
  return { connection, mirror };
}

const pose = (x, yaw = 0) =>
  stateOf({ values: [x * 256, 0, 0, 0, Math.sin(yaw / 2), 0, Math.cos(yaw / 2)], size: 7 });

test("a batch continues each trend, scaled to its ticks and rounded down", () => {
  const rows = new Map();
  applyBatch(batch(1, [5, -5], { isNew: true }), rows);
  applyBatch(batch(2, [1, 0], { elapsed: 1, before: 2 }), rows);
  assert.deepEqual(rows.get(0).values.slice(0, 2), [5 + 2 + 1, -5 - 3]);
});

test("a batch that is cut short throws", () => {
  const cut = new DataView(batch(1, [900, 900], { isNew: true }).buffer, 0, 23);
  assert.throws(() => applyBatch(cut, new Map()), RangeError);
});

// The bytes in these two tests are what protocol/frames.py packs.
test("an acknowledgement is read", () => {
  const hex = "020900000000000000010000000001000003000000000020c00080bb44ff040005000600";
  const expected = { tick: 9, vehicle: 2 ** 40 + 1, speed: -2.5, rpm: 1500, gear: -1, state: null };
  assert.deepEqual(new AcknowledgementReader().read(viewOf(Buffer.from(hex, "hex"))), expected);
});

test("an input is written", () => {
  const { buffer } = writeInput(7, { steer: -1, drive: 0.5, handbrake: true });
  assert.equal(Buffer.from(buffer).toString("hex"), "0307000000000000000000000081400100");
});

test("an input grows by the axes of flight only while one is in use", () => {
  const { buffer } = writeInput(7, { steer: 0, drive: 0, pitch: 1, roll: 0, lift: -1 });
  assert.equal(Buffer.from(buffer).toString("hex"), "03070000000000000000000000000000007f0081");
});

test("pitch and bank are read from a rotation, and interpolated", () => {
  const [sin, cos] = [2048 * Math.sin(0.2), 2048 * Math.cos(0.2)];
  const turned = (x, z) => stateOf({ values: [0, 0, 0, x, 0, z, cos], size: 7 });
  const buffer = new SnapshotBuffer();
  buffer.add(turned(-sin, 0), 10, 4);
  buffer.add(turned(0, -sin), 14, 4);
  const angles = (tick) =>
    ["pitch", "bank"].map((name) => Math.abs(buffer.at(tick)[name]).toFixed(2));
  assert.ok(buffer.at(11).pitch > 0 && buffer.at(11).bank > 0);
  assert.deepEqual([10, 11, 14].flatMap(angles), ["0.40", "0.00", "0.30", "0.10", "0.00", "0.40"]);
});

test("a pose is interpolated, turns the short way, and stops at the latest state", () => {
  const buffer = new SnapshotBuffer();
  buffer.add(pose(0, 3), 10, 4);
  buffer.add(pose(8, -3), 14, 4);
  assert.equal(buffer.at(11).x, 2);
  assert.ok(Math.abs(Math.abs(buffer.at(12).yaw) - Math.PI) < 1e-9);
  assert.deepEqual([buffer.at(0).x, buffer.at(99).x], [0, 8]);
});

test("a parked vehicle doesn't glide, and a teleported one jumps", () => {
  const buffer = new SnapshotBuffer();
  buffer.add(pose(0), 10, 4);
  buffer.add(pose(8), 100, 4);
  buffer.add(pose(500), 104, 4);
  assert.deepEqual([buffer.at(95).x, buffer.at(98).x, buffer.at(101).x], [0, 4, 500]);
});

test("a vehicle shows from its first batch until it is gone, with cargo that came earlier", () => {
  const { connection, mirror } = mirrorOfOneCar();
  connection.emit("planted", { vehicle: 7, planted: [{ id: 1 }] });
  assert.equal(mirror.vehicle(7), undefined);
  connection.emit("batch", batch(1, [512], { isNew: true }));
  assert.equal(mirror.vehicle(7).pose.x, 2);
  assert.deepEqual(mirror.vehicle(7).planted, [{ id: 1 }]);
  connection.emit("gone", { slots: [0] });
  assert.deepEqual(mirror.vehicles, []);
});

test("a stale batch is dropped, and a new connection counts from the start", () => {
  const { connection, mirror } = mirrorOfOneCar();
  connection.emit("batch", batch(5, [512], { isNew: true }));
  connection.emit("batch", batch(5, [256]));
  assert.equal(mirror.vehicle(7).snapshots.latest.x, 2);
  connection.emit("welcome", { tick_hz: 50, send_hz: 10 });
  assert.deepEqual(mirror.vehicles, []);
  connection.emit("vehicles", { vehicles: [{ slot: 0, id: 8, kind: "sedan" }] });
  connection.emit("batch", batch(1, [256], { isNew: true }));
  assert.equal(mirror.vehicle(8).pose.x, 1);
});

test("a far vehicle is carried on until its next batch is due, and a near one is not", () => {
  const [far, near] = [new SnapshotBuffer(), new SnapshotBuffer()];
  for (const tick of [0, 5]) {
    far.add({ ...pose(2 * tick), speed: 40 }, tick, 5, true);
    near.add(pose(2 * tick), tick, 5);
  }
  const placesOf = (buffer) => [4, 8, 10, 99].map((tick) => buffer.at(tick).x);
  assert.deepEqual(placesOf(far), [8, 16, 20, 20]);
  assert.deepEqual(placesOf(near), [8, 10, 10, 10]);
  // Back among the near ones, it has not stood still since its last far batch.
  far.add(pose(18), 9, 2);
  assert.deepEqual(placesOf(far), [8, 16, 18, 18]);
  // A teleport leaves it at rest.
  far.add({ ...pose(48), speed: 0 }, 14, 5, true);
  assert.equal(far.at(99).x, 48);
});
