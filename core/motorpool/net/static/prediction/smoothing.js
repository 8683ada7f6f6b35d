// Spreads each correction over the next frames, so that nothing is seen to jump.

import { attitudeOf, easing } from "../maths.js";

const FADE_RATE = 7;
const GONE = 1e-4;
// Further than this, and than it moves in this time, it was teleported.
const [JUMP_METRES, JUMP_SECONDS] = [5, 0.6];
const PLACES = ["x", "y", "z", "road"];

export class Smoothing {
  /** By entity: what to add to its place, and the turn to put before its own. */
  #offsets = new Map();

  /** The entity was about to be drawn at `was`, and is now known to be at `is`. */
  note(entity, was, is) {
    const offset = this.#offsets.get(entity) ?? { x: 0, y: 0, z: 0, road: 0, turn: [0, 0, 0, 1] };
    for (const name of PLACES) offset[name] += was[name] - is[name];
    const limit = JUMP_METRES + Math.abs(is.speed) * JUMP_SECONDS;
    // A loop's distance starts again at zero.
    if (!(Math.abs(offset.road) < limit)) offset.road = 0;
    const back = multiply(turnOf(was), [-is.qx, -is.qy, -is.qz, is.qw]);
    offset.turn = multiply(offset.turn, back);
    if (offset.turn[3] < 0) offset.turn = offset.turn.map((part) => -part);
    if (Math.hypot(offset.x, offset.y, offset.z) < limit) this.#offsets.set(entity, offset);
    else this.#offsets.delete(entity);
  }

  /** Replaces each corrected entity's pose with the one to draw. */
  apply(seconds) {
    const kept = 1 - easing(FADE_RATE, seconds);
    for (const [entity, offset] of this.#offsets) {
      const pose = { ...entity.pose };
      for (const name of PLACES) pose[name] += offset[name] *= kept;
      const [x, y, z, w] = offset.turn;
      offset.turn = turnOf(attitudeOf(x * kept, y * kept, z * kept, 1 - (1 - w) * kept));
      entity.pose = Object.assign(pose, attitudeOf(...multiply(offset.turn, turnOf(pose))));
      if (Math.hypot(offset.x, offset.y, offset.z, x, y, z) < GONE) this.#offsets.delete(entity);
    }
  }
}

const turnOf = ({ qx, qy, qz, qw }) => [qx, qy, qz, qw];

/** @returns {[number, number, number, number]} */
function multiply(a, b) {
  const [[ax, ay, az, aw], [bx, by, bz, bw]] = [a, b];
  return [
    aw * bx + ax * bw + ay * bz - az * by,
    aw * by - ax * bz + ay * bw + az * bx,
    aw * bz + ax * by - ay * bx + az * bw,
    aw * bw - ax * bx - ay * by - az * bz,
  ];
}
