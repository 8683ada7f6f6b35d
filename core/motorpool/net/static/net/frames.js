// Reads and writes the binary frames of docs/protocol.md.

import { attitudeOf } from "../maths.js";

export const VERSION = 1;
export const [BATCH, ACKNOWLEDGEMENT, INPUT, MESSAGE] = [1, 2, 3, "{".charCodeAt(0)];

const [TRENDED, WIDTH, IS_NEW] = [8, 48, 2];

export function readBatchHeader(view) {
  return {
    sequence: view.getUint32(1, true),
    tick: Number(view.getBigUint64(5, true)),
    elapsed: view.getUint16(13, true),
    before: view.getUint16(15, true),
    entries: view.getUint32(17, true),
  };
}

/** Brings `rows`, a Map by slot, up to date. Returns the slots that changed. */
export function applyBatch(view, rows) {
  const { elapsed, before, entries } = readBatchHeader(view);
  const { unsigned, signed } = codesFrom(view, 21);
  const slots = [];
  for (let slot = -1; slots.length < entries; slots.push(slot)) {
    slot += unsigned() + 1;
    const start = unsigned();
    if (start === IS_NEW) rows.set(slot, { size: 0, values: Array(WIDTH).fill(0) });
    const row = rows.get(slot);
    if (start > 0) row.trend = Array(TRENDED).fill(0);
    row.size += signed();
    for (let column = 0; column < row.size; column++) {
      let change = signed();
      if (column < TRENDED) {
        change += Math.floor((row.trend[column] * elapsed) / before);
        row.trend[column] = change;
      }
      row.values[column] += change;
    }
  }
  return slots;
}

function codesFrom(view, firstByte) {
  let at = firstByte * 8;
  const bit = () => (view.getUint8(at >> 3) >> (7 - (at++ & 7))) & 1;
  const unsigned = () => {
    let [zeros, value] = [0, 1];
    while (!bit()) zeros++;
    while (zeros--) value = value * 2 + bit();
    return value - 1;
  };
  const signed = () => {
    const code = unsigned();
    return code % 2 ? -(code + 1) / 2 : code / 2;
  };
  return { unsigned, signed };
}

/** Beyond the server's `detail_distance`, `gear` and `revs` are 0, and `wheels` is empty. */
export function stateOf({ values, size }) {
  const [x, y, z, qx, qy, qz, qw, road, , forwardSpeed, steer, drive, fuel, battery, gear] = values;
  const wheels = values.slice(16, size);
  return {
    x: x / 256,
    y: y / 256,
    z: z / 256,
    ...attitudeOf(qx, qy, qz, qw),
    road: road / 256,
    speed: forwardSpeed / 4,
    steer: steer / 64,
    drive: drive / 8,
    fuel,
    battery,
    gear: size > 14 ? gear : 0,
    revs: size > 15 ? values[15] / 127 : 0,
    /** Each suspension's compression, from 0 to 1. */
    wheels: wheels.map((wheel) => (wheel & 15) / 15),
    surfaces: wheels.map((wheel) => wheel >> 4),
  };
}

export function readAcknowledgement(view) {
  return {
    vehicle: Number(view.getBigUint64(9, true)),
    speed: view.getFloat32(21, true),
    rpm: view.getFloat32(25, true),
    gear: view.getInt8(29),
  };
}

export function writeInput(number, { steer, drive, handbrake, pitch = 0, roll = 0, lift = 0 }) {
  const flight = pitch || roll || lift ? [pitch, roll, lift] : [];
  const view = new DataView(new ArrayBuffer(17 + flight.length));
  view.setUint8(0, INPUT);
  view.setUint32(1, number, true);
  view.setInt8(13, Math.round(steer * 127));
  view.setInt8(14, Math.round(drive * 127));
  view.setUint8(15, handbrake ? 1 : 0);
  for (const [at, axis] of flight.entries()) view.setInt8(17 + at, Math.round(axis * 127));
  return view;
}
