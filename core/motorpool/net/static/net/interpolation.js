// Smooth motion from states that come a few times a second: the page draws the recent past.

import { mix, mixAttitudes } from "../maths.js";

const JITTER_SECONDS = 0.04;
const TELEPORT_METRES = 40;
const KEPT_STATES = 8;

/** Works out which of the server's ticks to draw. */
export class RenderClock {
  #offset = null;
  #shown = null;

  constructor({ tick_hz, send_hz }) {
    this.hz = tick_hz;
    this.ticksApart = Math.ceil(tick_hz / send_hz);
  }

  observe(tick) {
    const offset = tick / this.hz - performance.now() / 1000;
    // Delay only ever makes a batch late, so an early one says more about the clock.
    if (this.#offset === null || Math.abs(offset - this.#offset) > 1)
      this.#shown = this.#offset = offset;
    else this.#offset = mix(this.#offset, offset, offset > this.#offset ? 0.5 : 0.05);
  }

  tickAt(milliseconds) {
    this.#shown = mix(this.#shown, this.#offset, 0.05);
    return (milliseconds / 1000 + this.#shown - JITTER_SECONDS) * this.hz - this.ticksApart;
  }
}

/** Keeps an entity's latest states, and interpolates between them. */
export class SnapshotBuffer {
  #states = [];

  get latest() {
    return this.#states.at(-1);
  }

  add(state, tick, ticksApart) {
    // What was parked has been sent nothing, and must not glide from the time that it stopped.
    const last = this.latest;
    if (last && last.tick < tick - ticksApart)
      this.#states.push({ ...last, tick: tick - ticksApart });
    this.#states = [...this.#states.slice(-KEPT_STATES), { ...state, tick }];
  }

  at(tick) {
    const next = this.#states.findIndex((state) => state.tick > tick);
    if (next <= 0) return this.#states.at(next);
    const [from, to] = [this.#states[next - 1], this.#states[next]];
    if (Math.hypot(to.x - from.x, to.z - from.z) > TELEPORT_METRES) return to;
    const share = (tick - from.tick) / (to.tick - from.tick);
    const state = { ...to, ...mixAttitudes(from, to, share) };
    for (const name of ["x", "y", "z", "steer"]) state[name] = mix(from[name], to[name], share);
    // A loop's distance starts again at zero.
    if (Math.abs(to.road - from.road) < TELEPORT_METRES)
      state.road = mix(from.road, to.road, share);
    return state;
  }
}
