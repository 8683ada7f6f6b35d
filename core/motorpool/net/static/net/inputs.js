// Turns the player's controls into an input for each tick, sends it, and keeps it for prediction.
//
// An input goes out when its tick is over, as the average of the controls during it. Until then it
// is taken to be what they will average if they stay as they are, so a key shows in the next frame.

import { clamp } from "../maths.js";
import { AXIS_STEPS, writeInput } from "./frames.js";
import { InputClock } from "./input_clock.js";

// Frames may come slowly or not at all, and inputs must not wait for them.
const POLL_MS = 20;
const KEPT_SECONDS = 6;
const AXES = ["steer", "drive", "handbrake", "pitch", "roll", "lift", "x", "z"];

export class Inputs {
  /** Goes up whenever `at` may give something else. */
  revision = 0;
  /** Whether inputs name their ticks. Without prediction they are better applied on arrival. */
  isStamping = false;
  clock = null;
  #connection;
  #mirror;
  #read;
  #sent = new Map();
  #ticksEach = 1;
  #period = 0;
  #held = null;
  #average = null;
  #number = 0;
  #wasActive = false;

  /** Walking is relative to `camera.yaw`, the direction that is ahead on the screen. */
  constructor(connection, mirror, controls, camera) {
    this.#connection = connection;
    this.#mirror = mirror;
    this.#read = () => axesOf(controls.axes(), camera.yaw);
    connection.on("welcome", (server) => {
      this.#ticksEach = Math.ceil(server.tick_hz / server.inputs_per_second);
      this.clock = new InputClock(connection, server, this.#ticksEach, performance.now());
      this.#sent.clear();
    });
    connection.on("pong", (pong) => this.clock?.hear(pong, performance.now()));
    setInterval(() => this.update(), POLL_MS);
  }

  /** The input for a tick, if there is one. It has `isWalk`. */
  at(tick) {
    return tick === this.#firstTickOf(this.#period) ? this.#upcoming() : this.#sent.get(tick);
  }

  update() {
    if (!this.#mirror.me) return;
    const axes = this.#read();
    const now = performance.now();
    this.clock.update(now);
    const periods = this.clock.tickAt(now) / this.#ticksEach;
    const period = Math.floor(periods);
    if (period !== this.#period) {
      if (period !== this.#period + 1 || !this.#average) this.#average = axes;
      this.#send(this.#firstTickOf(period - 1));
      [this.#period, this.#average] = [period, { ...axes }];
      this.revision++;
    } else if (AXES.some((name) => axes[name] !== this.#held[name])) {
      for (const name of AXES)
        this.#average[name] += (axes[name] - this.#held[name]) * (period + 1 - periods);
      this.revision++;
    }
    this.#held = axes;
  }

  #firstTickOf(period) {
    return period * this.#ticksEach + 1;
  }

  #upcoming() {
    const { me } = this.#mirror;
    if (!me?.alive || me.seat > 0 || !this.#average) return undefined;
    const input = { isWalk: me.vehicle === null, isActive: false };
    for (const name of AXES) {
      input[name] = Math.round(clamp(this.#average[name], -1, 1) * AXIS_STEPS) / AXIS_STEPS || 0;
      input.isActive ||= input[name] !== 0;
    }
    // One more goes out after the last key comes up, to let go at once.
    if (!input.isActive && !this.#wasActive) return undefined;
    return Object.assign(input, { handbrake: this.#average.handbrake > 0.5 / AXIS_STEPS });
  }

  #send(tick) {
    const input = this.#upcoming();
    this.#wasActive = input?.isActive ?? false;
    const oldest = tick - KEPT_SECONDS * this.#mirror.server.tick_hz;
    for (const kept of this.#sent.keys())
      if (kept < oldest || kept >= tick) this.#sent.delete(kept);
    if (!input) return;
    this.#sent.set(tick, input);
    const due = this.isStamping ? tick : 0;
    if (input.isWalk) this.#connection.send("walk", { x: input.x, z: input.z, tick: due });
    else this.#connection.sendFrame(writeInput(++this.#number, input, due));
  }
}

function axesOf({ across, ahead, handbrake, pitch, roll, lift }, cameraYaw) {
  const [pace, yaw] = [Math.min(Math.hypot(across, ahead), 1), Math.atan2(across, ahead)];
  const [x, z] = [Math.sin(yaw + cameraYaw) * pace, Math.cos(yaw + cameraYaw) * pace];
  return { steer: across, drive: ahead, handbrake: Number(handbrake), pitch, roll, lift, x, z };
}
