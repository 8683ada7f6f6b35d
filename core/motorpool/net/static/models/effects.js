// Decides which smoke, dust, spray and marks each vehicle makes. None of it is part of the world.

import { mix } from "../maths.js";
import { Quaternion, Vector3 } from "../vendor/three.js";
import { surfaceLook } from "../zone/colors.js";
import { packed } from "./motion.js";
import { Particles } from "./particles.js";
import { Trails } from "./trails.js";

export const EFFECT_METRES = 150;
// Each vehicle is looked at this often, whatever the frame rate.
const BEAT_SECONDS = 0.07;
const [SMOKING_HEALTH, BURNING_HEALTH] = [0.4, 0.15];
const [SLIDING_SPEED, DUSTY_SPEED, DOWNWASH_METRES] = [2.5, 5, 7];
const LOOSE_GROUND = /sand|beach|desert|dirt|mud|earth|soil|gravel|snow/i;

const FIRE = { color: 0xffb030, alpha: 0.95, size: 0.5, life: 0.7, spread: 0.7, rise: 5, glow: 1 };
const SMOKE = { color: 0xc4c6cc, alpha: 0.55, size: 0.6, life: 1.8, spread: 0.5, rise: 1.6 };
const SOOT = { ...SMOKE, color: 0x3a3a40, alpha: 0.7, size: 0.95, life: 2.4 };
const DUST = { color: 0xe6e6e8, alpha: 0.35, size: 1.05, life: 1.1, spread: 1, rise: 0.6 };
const SPRAY = { color: 0xffffff, alpha: 0.8, size: 0.3, life: 0.7, spread: 1.6, rise: -7 };
const SPARK = { color: 0xffe08a, alpha: 1, size: 0.07, life: 0.5, spread: 7, rise: -12, glow: 1 };
// For each event, the puffs that it makes, and how many of each.
const BURSTS = {
  explode: [
    { ...SOOT, size: 2, spread: 6, count: 16 },
    { ...FIRE, size: 2.2, life: 0.9, spread: 7, count: 26 },
    { ...SPARK, size: 0.14, life: 1.3, spread: 20, count: 24 },
    { ...SOOT, alpha: 1, size: 0.22, life: 1.5, spread: 18, rise: -12, count: 14 },
  ],
  drown: [{ ...SPRAY, size: 0.5, life: 1, spread: 6, count: 30 }],
  damage: [{ ...SPARK, count: 12 }],
  tire_damage: [{ ...DUST, spread: 4, count: 8 }],
  repair: [{ ...SPARK, color: 0x6ef0a0, size: 0.1, life: 0.9, spread: 3, rise: 3, count: 12 }],
  refuel: [{ ...SPARK, color: 0xffbe46, size: 0.1, life: 0.9, spread: 2, rise: 3, count: 8 }],
};
const SKID = { color: 0x14161c, alpha: 0.5, life: 12, growth: 0, drift: 0 };
const WAKE = { color: 0xffffff, alpha: 0.55, life: 3.5, growth: 0.45, drift: 0.7 };

export class Effects {
  #particles = new Particles();
  #trails = new Trails();
  #waterLevel = -Infinity;
  /** The colour of the dust of each surface that has any, by id. */
  #dust = new Map();
  #place = new Vector3();
  #velocity = new Vector3();
  #rotation = new Quaternion();

  constructor(world) {
    world.add(this.#particles.mesh, this.#trails.mesh);
  }

  enter({ water_level, surface_names }) {
    this.#waterLevel = water_level ?? -Infinity;
    const paled = (name) => packed(surfaceLook(name).rgb.map((part) => mix(part, 255, 0.5)));
    const loose = Object.entries(surface_names).filter(([, name]) => LOOSE_GROUND.test(name));
    this.#dust = new Map(loose.map(([id, name]) => [Number(id), paled(name)]));
    this.#particles.clear();
    this.#trails.clear();
  }

  advance(seconds) {
    this.#particles.advance(seconds);
    this.#trails.advance(seconds);
  }

  happen({ name }, { pose }, kind) {
    const place = this.#at(pose, 0, 0.6 * kind.height, 0);
    for (const puff of Object.hasOwn(BURSTS, name) ? BURSTS[name] : [])
      for (let made = 0; made < puff.count; made++)
        this.#particles.emit(puff, place, this.#velocity.set(0, 1, 0), sizeOf(kind));
  }

  follow(vehicle, kind, blueprint, motion, terrain, seconds) {
    motion.owed += seconds;
    if (motion.owed < BEAT_SECONDS) return;
    const pose = vehicle.pose;
    const water = this.#waterLevel;
    if (!vehicle.drowned && vehicle.health < SMOKING_HEALTH * kind.max_health)
      this.#smoke(vehicle, kind, blueprint);
    if (kind.has_rotor && motion.rotor > 0.7) this.#downwash(pose, kind, terrain);
    let isMarking = false;
    if (pose.y < water + 0.1 && pose.y + kind.height > water)
      isMarking = this.#wake(pose, kind, motion);
    else if (kind.wheels.length && vehicle.towed_by === null)
      isMarking = this.#tires(pose, kind, motion);
    if (!isMarking) motion.trail = null;
    motion.owed = 0;
  }

  #smoke({ pose, health, exploded }, kind, { engine }) {
    const place = this.#at(pose, engine[0], engine[1], engine[2]);
    const isBurning = health < BURNING_HEALTH * kind.max_health;
    this.#velocity.set(0, 1.2, 0);
    if (Math.random() < 0.7)
      this.#particles.emit(isBurning ? SOOT : SMOKE, place, this.#velocity, sizeOf(kind));
    if (exploded || !health) this.#particles.emit(FIRE, place, this.#velocity, sizeOf(kind));
  }

  #downwash(pose, kind, terrain) {
    const ground = terrain.surfaceAt(pose.x, pose.z);
    if (pose.y - ground > DOWNWASH_METRES) return;
    const angle = 7 * Math.random();
    const out = this.#velocity.set(Math.sin(angle), 0, Math.cos(angle));
    this.#place.set(pose.x, ground + 0.2, pose.z).addScaledVector(out, 0.3 * kind.length);
    this.#particles.emit(DUST, this.#place, out.multiplyScalar(9));
  }

  #wake(pose, kind, motion) {
    const speed = Math.abs(pose.speed);
    if (speed < 1) return false;
    const stern = -0.5 * Math.sign(pose.speed) * kind.length;
    for (let side = -1; side <= 1; side += 2) {
      this.#at(pose, 0.3 * side * kind.width, 0, 0.4 * stern).y = this.#waterLevel + 0.04;
      this.#mark(WAKE, motion, side, 0.3 * kind.width);
      if (speed < DUSTY_SPEED) continue;
      this.#at(pose, 0.5 * side * kind.width, 0, -0.3 * stern).y = this.#waterLevel;
      this.#velocity.set(2.5 * side, 3.5, 0.4 * pose.speed).applyQuaternion(this.#rotation);
      this.#particles.emit(SPRAY, this.#place, this.#velocity, sizeOf(kind));
    }
    return true;
  }

  #tires(pose, kind, motion) {
    const last = kind.wheels.length - 1;
    const isSliding = Math.abs(motion.slide) > SLIDING_SPEED;
    const dust =
      Math.abs(pose.speed) > DUSTY_SPEED ? this.#dust.get(pose.surfaces[last]) : undefined;
    if (!isSliding && dust === undefined) return false;
    const isOnGround = kind.suspension
      ? pose.wheels[last] > 0
      : Math.abs(motion.climb - pose.speed * Math.tan(pose.pitch)) < 1.5;
    if (!isOnGround) return false;
    const wheel = kind.wheels[last];
    for (let side = wheel[0] ? -1 : 1; side <= 1; side += 2) {
      this.#at(pose, side * Math.abs(wheel[0]), 0.03, wheel[1]);
      if (isSliding) this.#mark(SKID, motion, side, 0.75 * wheel[2]);
      this.#particles.emit(DUST, this.#place, this.#velocity.set(0, 1, 0), sizeOf(kind), dust);
    }
    return isSliding;
  }

  /** Continues the trail on one side to the place that was last worked out. */
  #mark(trail, motion, side, width) {
    motion.trail ??= [new Vector3(NaN), new Vector3(NaN)];
    const from = motion.trail[side < 0 ? 0 : 1];
    const gap = from.distanceTo(this.#place);
    if (gap > 0.01 && gap < 15)
      this.#trails.lay(trail, from, this.#place, motion.owed, width, side);
    from.copy(this.#place);
  }

  #at(pose, x, y, z) {
    this.#rotation.set(pose.qx, pose.qy, pose.qz, pose.qw);
    return this.#place.set(x, y, z).applyQuaternion(this.#rotation).add(pose);
  }
}

const sizeOf = ({ length }) => Math.sqrt(length / 4.2);
