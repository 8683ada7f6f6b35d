// The plain view's camera. +X is right and +Z is up, so positive steer turns right.

import { clamp, easing, mix } from "../maths.js";

const [LEAST_SCALE, MOST_SCALE] = [0.2, 48];
const [WATCHING_METRES, WALKING_METRES, DRIVING_METRES] = [150, 60, 60];
const [METRES_PER_SPEED, METRES_PER_HEIGHT] = [1.4, 0.6];
const LEAD_SECONDS = 0.6;
const CALM = matchMedia("(prefers-reduced-motion: reduce)");

export class Camera {
  x = 0;
  z = 0;
  /** The direction that is up on the screen. */
  yaw = 0;
  /** CSS pixels to a metre. */
  scale = 5;
  width = 1;
  height = 1;
  bounds = null;
  #zoom = 0;

  zoom(step) {
    const wanted = this.scale * Math.exp(step);
    if (step > 0 ? wanted < MOST_SCALE : wanted > LEAST_SCALE)
      this.#zoom = clamp(this.#zoom + step, -4, 2);
  }

  /** North is always up. */
  turn() {}

  next() {
    return "Overhead";
  }

  pan(right, down) {
    const [minX, minZ, maxX, maxZ] = this.bounds ?? [-1e6, -1e6, 1e6, 1e6];
    this.x = clamp(this.x + right / this.scale, minX, maxX);
    this.z = clamp(this.z - down / this.scale, minZ, maxZ);
  }

  /** At speed it pulls back and looks ahead. It also pulls back with `height`. */
  follow(body, height, seconds) {
    const speed = body?.isVehicle && !CALM.matches ? body.pose.speed : 0;
    const atRest = body ? (body.isVehicle ? DRIVING_METRES : WALKING_METRES) : WATCHING_METRES;
    const climbed = CALM.matches ? 0 : Math.min(height, 100) * METRES_PER_HEIGHT;
    const metres = atRest + Math.min(Math.abs(speed), 50) * METRES_PER_SPEED + climbed;
    const pixels = clamp(Math.sqrt(this.width * this.height), 620, 1400);
    const scale = clamp((pixels / metres) * Math.exp(this.#zoom), LEAST_SCALE, MOST_SCALE);
    this.scale = mix(this.scale, scale, easing(3, seconds));
    if (!body) return this.pan(0, 0);
    const { x, z, yaw } = body.pose;
    const room = Math.min(this.width, this.height) / this.scale;
    const lead = clamp(speed * LEAD_SECONDS, -room / 3, room / 3);
    const share = Math.hypot(x - this.x, z - this.z) > 2 * room ? 1 : easing(4, seconds);
    this.x = mix(this.x, x + Math.sin(yaw) * lead, share);
    this.z = mix(this.z, z + Math.cos(yaw) * lead, share);
  }

  /** What is on screen, as [min x, min z, max x, max z]. */
  get area() {
    const [across, up] = [this.width / 2 / this.scale, this.height / 2 / this.scale];
    return [this.x - across, this.z - up, this.x + across, this.z + up];
  }

  sees(x, z, radius) {
    const within = (gap, pixels) => Math.abs(gap) < pixels / 2 / this.scale + radius;
    return within(x - this.x, this.width) && within(z - this.z, this.height);
  }

  /** @returns {[number, number]} */
  toScreen(x, z) {
    return [
      this.width / 2 + (x - this.x) * this.scale,
      this.height / 2 - (z - this.z) * this.scale,
    ];
  }

  /** From here on, `ctx` takes metres. */
  applyTo(ctx) {
    ctx.transform(this.scale, 0, 0, -this.scale, ...this.toScreen(0, 0));
  }
}
