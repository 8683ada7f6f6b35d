// Estimates which of the server's ticks an input that is sent now is in good time for.

import { clamp } from "../maths.js";

const [PING_MS, WINDOW_MS] = [250, 3000];
// An input is sent this long before the slowest recent ping would have had to be.
const SAFETY_SECONDS = 0.1;
// Time runs fast or slow until it has caught up, so that nothing is seen to jump.
const [GENTLE_SLEW, FIRM_SLEW, FIRM_SECONDS, JUMP_SECONDS] = [0.1, 0.5, 0.25, 2];

export class InputClock {
  /** The latest tick that the server has said it reached. */
  heardTick = 0;
  #connection;
  #hz;
  #margin;
  #sent = new Map();
  #readings = [];
  #offset;
  #readAt;
  #pingedAt = -Infinity;
  #lastId = 0;

  /** `ticksEarly` is how long before it is sent an input starts to count. */
  constructor(connection, { tick, tick_hz }, ticksEarly, now) {
    this.#connection = connection;
    this.#hz = tick_hz;
    this.#margin = ticksEarly + SAFETY_SECONDS * tick_hz;
    this.#offset = tick - (now / 1000) * tick_hz + this.#margin;
    this.#readAt = now;
  }

  hear({ id, tick }, now) {
    this.heardTick = tick;
    if (!this.#sent.has(id)) return;
    const offset = tick - (this.#sent.get(id) / 1000) * this.#hz + this.#margin;
    this.#sent.delete(id);
    const recent = this.#readings.filter(({ at }) => at > now - WINDOW_MS);
    this.#readings = [...recent, { at: now, offset }];
  }

  /** It is ahead of the server by the trip there, and a margin. */
  tickAt(now) {
    return (now / 1000) * this.#hz + this.#offset;
  }

  /** Pings the server if that is due, and moves the estimate toward the answers. */
  update(now) {
    if (now - this.#pingedAt >= PING_MS) {
      this.#sent.set(++this.#lastId, (this.#pingedAt = now));
      this.#connection.send("ping", { id: this.#lastId });
    }
    const offsets = this.#readings.map(({ offset }) => offset);
    const gap = offsets.length ? (Math.max(...offsets) - this.#offset) / this.#hz : 0;
    const most = ((now - this.#readAt) / 1000) * (gap < -FIRM_SECONDS ? FIRM_SLEW : GENTLE_SLEW);
    // To be behind makes every input late, so that is put right at once.
    const jumps = gap > SAFETY_SECONDS || gap < -JUMP_SECONDS;
    this.#offset += (jumps ? gap : clamp(gap, -most, most)) * this.#hz;
    this.#readAt = now;
  }
}
