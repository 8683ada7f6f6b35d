// Smooth motion from states that come a few times a second: the page draws the recent past.

import { mix, mixPoses, TELEPORT_METRES } from "../maths.js";

const JITTER_SECONDS = 0.04;
const KEPT_STATES = 8;
// In m/s. A far vehicle that is slower may have been teleported, and is not carried on.
const CRAWL = 2;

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
  /** Written again in each frame, as there may be hundreds of these. */
  #between = null;
  /** For how many ticks past its latest state it is carried on. A far vehicle's next comes late. */
  #ticksAhead = 0;

  get latest() {
    return this.#states.at(-1);
  }

  add(state, tick, ticksApart, isFar = false) {
    // What was parked has been sent nothing, and must not glide from the time that it stopped.
    const last = this.latest;
    if (last && last.tick < tick - ticksApart && !this.#ticksAhead)
      this.#states.push({ ...last, tick: tick - ticksApart });
    this.#ticksAhead = isFar ? ticksApart : 0;
    state.tick = tick;
    this.#states.push(state);
    while (this.#states.length > KEPT_STATES) this.#states.shift();
  }

  at(tick) {
    const states = this.#states;
    let next = states.length;
    while (next > 0 && states[next - 1].tick > tick) next--;
    const goesOn = this.#ticksAhead && next > 1 && Math.abs(this.latest.speed) >= CRAWL;
    if (goesOn && next === states.length)
      tick = Math.min(tick, states[--next].tick + this.#ticksAhead);
    const from = states[next - 1];
    const to = states[next];
    if (!from || !to || isTeleport(from, to)) return to ?? from;
    if (this.#between?.tick !== to.tick) this.#between = { ...to };
    return mixPoses(from, to, (tick - from.tick) / (to.tick - from.tick), this.#between);
  }

  /** Its x, y and z in metres a tick, as of the batch of `tick`. */
  motionAt(tick) {
    const [from, to] = this.#states.slice(-2);
    if (!to || to.tick < tick || isTeleport(from, to)) return [0, 0, 0];
    return ["x", "y", "z"].map((axis) => (to[axis] - from[axis]) / (to.tick - from.tick));
  }
}

const isTeleport = (from, to) => (to.x - from.x) ** 2 + (to.z - from.z) ** 2 > TELEPORT_METRES ** 2;
