// Reads and writes the binary frames of docs/protocol.md.

import { attitudeOf } from "../maths.js";
import { unzlibSync } from "../vendor/fflate.js";

export const [VERSION, REVISION] = [1, 3];
export const AXIS_STEPS = 127;
export const [BATCH, ACKNOWLEDGEMENT, INPUT, FAR_BATCH] = [1, 2, 3, 4];
export const MESSAGE = "{".charCodeAt(0);

const [TRENDED, WIDTH, IS_NEW] = [8, 48, 2];
const FAR_STEPS = [...Array(TRENDED).fill(32), 4, 4, 4];

export const fromBase64 = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));

export function readBatchHeader(view) {
  return {
    isFar: view.getUint8(0) === FAR_BATCH,
    sequence: view.getUint32(1, true),
    tick: Number(view.getBigUint64(5, true)),
    elapsed: view.getUint16(13, true),
    before: view.getUint16(15, true),
    entries: view.getUint32(17, true),
  };
}

/** Brings `rows`, a Map by slot, up to date. Returns the slots that changed. */
export function applyBatch(view, rows) {
  const { isFar, elapsed, before, entries } = readBatchHeader(view);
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
      row.values[column] += change * ((isFar && FAR_STEPS[column]) || 1);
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
  const state = {
    x: values[0] / 256,
    y: values[1] / 256,
    z: values[2] / 256,
    road: values[7] / 256,
    speed: values[9] / 4,
    steer: values[10] / 64,
    drive: values[11] / 8,
    fuel: values[12],
    battery: values[13],
    gear: size > 14 ? values[14] : 0,
    revs: size > 15 ? values[15] / 127 : 0,
    /** Each suspension's compression, from 0 to 1. */
    wheels: [],
    surfaces: [],
  };
  for (let column = 16; column < size; column++) {
    state.wheels.push((values[column] & 15) / 15);
    state.surfaces.push(values[column] >> 4);
  }
  return attitudeOf(values[3], values[4], values[5], values[6], state);
}

/** Reads one connection's acknowledgements, in order, as each exact state builds on the last. */
export class AcknowledgementReader {
  #last = new Uint8Array();

  read(view) {
    const packed = new Uint8Array(view.buffer, view.byteOffset, view.byteLength).subarray(36);
    const state = packed.length ? unzlibSync(packed) : null;
    for (let at = 0; at < Math.min(state?.length, this.#last.length); at++)
      state[at] ^= this.#last[at];
    this.#last = state ?? this.#last;
    return {
      tick: Number(view.getBigUint64(1, true)),
      vehicle: Number(view.getBigUint64(9, true)),
      speed: view.getFloat32(21, true),
      rpm: view.getFloat32(25, true),
      gear: view.getInt8(29),
      state,
    };
  }
}

export function writeInput(number, input, tick = 0) {
  const { steer, drive, handbrake, pitch = 0, roll = 0, lift = 0 } = input;
  const flight = pitch || roll || lift ? [pitch, roll, lift] : [];
  const view = new DataView(new ArrayBuffer(17 + flight.length));
  view.setUint8(0, INPUT);
  view.setUint32(1, number, true);
  view.setBigUint64(5, BigInt(tick), true);
  view.setInt8(13, Math.round(steer * AXIS_STEPS));
  view.setInt8(14, Math.round(drive * AXIS_STEPS));
  view.setUint8(15, handbrake ? 1 : 0);
  for (const [at, axis] of flight.entries()) view.setInt8(17 + at, Math.round(axis * AXIS_STEPS));
  return view;
}
