// Tire marks, wakes, smoke and the flashes that events make. None of it is part of the world.

import { mix, offsetFrom, TURN } from "../maths.js";
import { oval } from "./draw.js";
import { isRunning } from "./vehicles.js";

const [MOST_PUFFS, MOST_MARKS] = [300, 700];
const MARK_SECONDS = 10;
const SLIDING = 2.5;
const SMOKING_HEALTH = 0.25;
const FOAM = "235 246 250";
// For each event: how many puffs, their colour, their speed and their last radius.
const BURSTS = {
  explode: [40, "255 150 40", 9, 2.4],
  drown: [24, FOAM, 4, 1.2],
  damage: [7, "255 220 120", 6, 0.15],
  tire_damage: [6, "220 220 220", 3, 0.5],
  repair: [10, "110 240 160", 3, 0.25],
  refuel: [8, "255 190 70", 2, 0.25],
};

export class Effects {
  #puffs = [];
  #marks = [];
  #flashing = false;
  #last = new WeakMap();

  get isBusy() {
    return this.#puffs.length + this.#marks.length > 0 || this.#flashing;
  }

  happen({ name }, { x, z }) {
    if (name === "horn")
      this.#puffs.push({ x, z, dx: 0, dz: 0, age: 0, life: 0.6, rgb: "255 255 255", radius: 9 });
    if (!Object.hasOwn(BURSTS, name)) return;
    const [count, rgb, speed, radius] = BURSTS[name];
    for (let puff = 0; puff < count; puff++) this.#puff(x, z, rgb, speed, radius, 0.8);
    this.#puffs = this.#puffs.slice(-MOST_PUFFS);
  }

  follow(vehicle, kind, isAfloat, seconds) {
    const { x, z, yaw } = vehicle.pose;
    const [sin, cos, last] = [Math.sin(yaw), Math.cos(yaw), this.#last.get(vehicle)];
    const rear = -0.3 * kind.length;
    const tires = [-0.4, 0.4].map((side) => offsetFrom(vehicle.pose, side * kind.width, rear));
    this.#last.set(vehicle, { x, z, tires });
    this.#flashing ||= vehicle.sirens || (kind.has_rotor && isRunning(vehicle, kind));
    if (isAfloat && Math.random() < seconds * 2 * Math.abs(vehicle.pose.speed))
      this.#puff(...offsetFrom(vehicle.pose, 0, -0.6 * kind.length), FOAM, 0.5, 1.8, 1.5);
    if (vehicle.drowned) return;
    const isHurt = vehicle.health < kind.max_health * SMOKING_HEALTH;
    if (isHurt && (!this.#puffs.length || Math.random() < seconds * 9))
      this.#puff(x + sin, z + cos, vehicle.exploded ? "30 30 34" : "190 190 196", 1, 1.8, 2);
    const grips = kind.engine === "car" && !kind.flies && !isAfloat && vehicle.towed_by === null;
    if (!last || !grips || Math.hypot(x - last.x, z - last.z) > 6) return;
    if (Math.abs((x - last.x) * cos - (z - last.z) * sin) < SLIDING * seconds) return;
    tires.forEach((to, side) => this.#marks.push({ from: last.tires[side], to, age: 0 }));
  }

  /** This begins a frame. */
  drawMarks(ctx, seconds) {
    this.#flashing = false;
    this.#marks = this.#marks
      .filter((mark) => (mark.age += seconds) < MARK_SECONDS)
      .slice(-MOST_MARKS);
    ctx.lineWidth = 0.28;
    for (const { from, to, age } of this.#marks) {
      ctx.strokeStyle = `rgb(14 16 22 / ${0.35 * (1 - age / MARK_SECONDS)})`;
      ctx.beginPath();
      ctx.moveTo(...from);
      ctx.lineTo(...to);
      ctx.stroke();
    }
  }

  drawPuffs(ctx, seconds) {
    this.#puffs = this.#puffs
      .filter((puff) => (puff.age += seconds) < puff.life)
      .slice(-MOST_PUFFS);
    for (const { x, z, dx, dz, age, life, rgb, radius } of this.#puffs) {
      const share = age / life;
      const color = `rgb(${rgb} / ${(radius > 1 ? 0.45 : 1) * (1 - share)})`;
      oval(ctx, color, x + dx * age, z + dz * age, mix(0.2, radius, share));
    }
  }

  #puff(x, z, rgb, speed, radius, life) {
    const pace = speed * (0.3 + Math.random());
    const [dx, dz] = offsetFrom({ x: 0, z: 0, yaw: Math.random() * TURN }, 0, pace);
    this.#puffs.push({ x, z, dx, dz, age: 0, life, rgb, radius });
  }
}
