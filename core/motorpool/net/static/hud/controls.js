// Adds up keys, buttons and sticks into walking, driving, flying or, for a watcher, moving the view.

import { clamp, mix } from "../maths.js";
import { controlsFor, drivenKind } from "./bindings.js";

const PIXELS_A_SECOND = 600;
const SHORTEST_TAP_MS = 50;
// At FAST m/s and above, a steering key starts at a share of full lock, and winds on the rest.
const [FAST, FIRST_SHARE, WIND_ON_MS] = [25, 0.3, 450];

export class Controls {
  #mirror;
  #camera;
  /** By a key's code, or by the control whose button it is. */
  #presses = new Map();
  #sticks = new Map();

  constructor(mirror, camera) {
    this.#mirror = mirror;
    this.#camera = camera;
    addEventListener("blur", () => this.releaseAll());
  }

  /** `source` is a key's code, or else a control whose button is pressed. */
  hold(source, isDown) {
    let press = this.#presses.get(source);
    if (isDown && !press?.isDown) {
      this.#presses.set(source, (press = { since: performance.now(), isFresh: true }));
      // A timer, because the one that samples inputs falls due first, however late both run.
      setTimeout(() => {
        press.isFresh = false;
        if (!press.isDown && this.#presses.get(source) === press) this.#presses.delete(source);
      }, SHORTEST_TAP_MS);
    }
    if (press) press.isDown = isDown;
    if (!isDown && !press?.isFresh) this.#presses.delete(source);
  }

  /** Sets what an analogue device asks for, as some of the axes. */
  tilt(device, axes) {
    this.#sticks.set(device, axes);
  }

  isHeld(control) {
    return [...this.#presses.keys()].some((source) => this.#controlOf(source) === control);
  }

  /** Whether this key does anything while it is held. */
  uses(code) {
    return Boolean(this.#controlOf(code));
  }

  releaseAll() {
    this.#presses.clear();
  }

  lookAround(seconds) {
    const { across, ahead, look } = this.#sum();
    const pixels = PIXELS_A_SECOND * seconds;
    if (look) this.#camera.turn(look * pixels, 0);
    if (!this.#mirror.me && (across || ahead)) this.#camera.pan(across * pixels, -ahead * pixels);
  }

  /** What the player asks for now. Each is from −1 to 1, but for the handbrake. */
  axes() {
    const { look: _, handbrake, ...axes } = this.#sum();
    return { ...axes, handbrake: handbrake > 0 };
  }

  #sum() {
    const sum = { across: 0, ahead: 0, handbrake: 0, pitch: 0, roll: 0, lift: 0, look: 0 };
    const counted = new Set();
    for (const [source, { since }] of this.#presses) {
      const control = this.#controlOf(source);
      if (!control || counted.has(control)) continue;
      counted.add(control);
      sum[control.axis] += control.way * (control.axis === "across" ? this.#lock(since) : 1);
    }
    // A pedal overrules the thumb that steers, which never moves quite level.
    for (const stick of this.#sticks.values())
      for (const axis in stick) sum[axis] ||= Number(stick[axis]);
    for (const axis in sum) sum[axis] = clamp(sum[axis], -1, 1);
    return sum;
  }

  /** How much of full lock a key gives, so that at speed a tap changes lane and doesn't spin. */
  #lock(since) {
    const kind = drivenKind(this.#mirror);
    if (!kind || kind.flies) return 1;
    const wound = Math.min((performance.now() - since) / WIND_ON_MS, 1);
    const pace = Math.min(Math.abs(this.#mirror.myVehicle.pose.speed) / FAST, 1);
    return mix(1, mix(FIRST_SHARE, 1, wound), pace);
  }

  #controlOf(source) {
    const controls = controlsFor(drivenKind(this.#mirror));
    return controls.find((control) => control === source || control.codes.includes(source));
  }
}
