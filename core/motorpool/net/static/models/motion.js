// What the page works out about one vehicle from frame to frame: wheels, rotors, lean and lights.

import { clamp, hash, TURN, turnBetween } from "../maths.js";
import { Color } from "../vendor/three.js";
import { rgbOf } from "../zone/colors.js";
import { AT, NO_TIRE } from "./shader.js";

// An imported kind that can't be painted has its colour only in its name.
const NAMED_PAINTS = Object.entries({
  black: 0x33363c,
  white: 0xe8e8e4,
  red: 0xc23a30,
  orange: 0xe58834,
  yellow: 0xe8c232,
  green: 0x43744a,
  blue: 0x2f5d9e,
  purple: 0x6a4a9c,
  brown: 0x7c5c3c,
  desert: 0xc2ab7a,
  "tank|apc|military|armored|army|forest|olive": 0x667548,
}).map(([words, color]) => ({ pattern: new RegExp(`(?<![a-z])(${words})(?![a-z])`, "i"), color }));
const BARE_METAL = 0xc9ced6;
const MOST_WHEELS = 32;
const JUMP_METRES = 20;
// Distances start again here, before single precision would make a wheel stutter.
const WRAP_METRES = 4096;
const ROTOR_SPEED = 21;
const SIREN_HZ = 2.5;
const GRAVITY = 9.81;

export class Motion {
  /** How fast it slides sideways and climbs, and how fast its rotor turns, from 0 to 1. */
  slide = 0;
  climb = 0;
  rotor = 0;
  /** What the effects keep between frames. */
  owed = 0;
  trail = null;
  #now = 0;
  #x = NaN;
  #y = 0;
  #z = 0;
  #yaw = 0;
  #speed = 0;
  #rolled = 0;
  #turned = 0;
  #spin = 0;
  #swing = 0;
  #cornering = 0;
  #surge = 0;
  #paint = "";
  #color = 0;
  #skin = 0;
  #stripe = 0;

  follow(vehicle, kind, now) {
    const pose = vehicle.pose;
    // A frame's own `seconds` has a limit, so after a slow one it would overstate every speed.
    const seconds = now - this.#now;
    this.#now = now;
    const dx = pose.x - this.#x;
    const dz = pose.z - this.#z;
    const ease = Math.min(6 * seconds, 1);
    const isCarried = vehicle.towed_by !== null && !kind.hitch;
    if (seconds > 0 && dx * dx + dz * dz < JUMP_METRES * JUMP_METRES) {
      const turn = turnBetween(this.#yaw, pose.yaw);
      const rightX = 1 - 2 * (pose.qy * pose.qy + pose.qz * pose.qz);
      const rightZ = 2 * (pose.qx * pose.qz - pose.qw * pose.qy);
      this.slide = (dx * rightX + dz * rightZ) / seconds;
      this.climb = (pose.y - this.#y) / seconds;
      this.#cornering += (clamp((turn / seconds) * pose.speed, -9, 9) - this.#cornering) * ease;
      this.#surge += (clamp((pose.speed - this.#speed) / seconds, -9, 9) - this.#surge) * ease;
      if (!isCarried) {
        this.#rolled = (this.#rolled + pose.speed * seconds) % WRAP_METRES;
        this.#turned = (this.#turned + turn) % WRAP_METRES;
      }
    }
    this.#x = pose.x;
    this.#y = pose.y;
    this.#z = pose.z;
    this.#yaw = pose.yaw;
    this.#speed = pose.speed;
    if (kind.flies || kind.mesh || kind.engine !== "car") {
      const isPowered =
        !vehicle.exploded && !vehicle.drowned && (kind.power !== "fuel" || pose.fuel > 0);
      const isFlown =
        vehicle.passengers[0] || pose.drive || (!isCarried && (this.climb || pose.speed));
      this.rotor += ((isPowered && isFlown ? 1 : 0) - this.rotor) * 0.25 * ease;
      this.#spin = (this.#spin + ROTOR_SPEED * this.rotor * seconds) % (10 * TURN);
    }
    if (kind.deck)
      this.#swing += ((pose.speed || vehicle.towing !== null ? 1 : 0) - this.#swing) * 0.5 * ease;
    else if (kind.power === "stamina") this.#swing = Math.sin(this.#rolled);
  }

  /** How far a bike leans to the right, in radians. */
  get banking() {
    return 0.8 * Math.atan(this.#cornering / GRAVITY);
  }

  /** Fills in the vehicle's row of the batch, but for its place and rotation. */
  write(rows, row, vehicle, kind, blueprint, now) {
    const pose = vehicle.pose;
    if (vehicle.paint !== this.#paint || vehicle.skin !== this.#skin) this.#repaint(vehicle, kind);
    rows[row + AT.roll] = this.#rolled;
    rows[row + AT.turned] = this.#turned;
    rows[row + AT.steer] = pose.steer;
    rows[row + AT.spin] = this.#spin;
    rows[row + AT.swing] = this.#swing;
    rows[row + AT.blur] = this.rotor;
    rows[row + AT.paint] = this.#color;
    rows[row + AT.stripe] = this.#stripe;
    if (vehicle.exploded) {
      rows[row + AT.soot] = 1;
      rows[row + AT.glass] = 0;
    } else {
      const isBraking = vehicle.taillights || pose.drive * pose.speed < 0;
      rows[row + AT.headlight] = vehicle.headlights ? 1 : 0;
      rows[row + AT.taillight] = isBraking ? 1 : vehicle.headlights ? 0.35 : 0;
      if (vehicle.sirens)
        rows[row + ((now * SIREN_HZ) % 1 < 0.5 ? AT.leftSiren : AT.rightSiren)] = 1;
      // The dynamics model tilts the body itself, and the planar model has no springs.
      const sway = kind.suspension || vehicle.towed_by !== null ? 0 : Math.max(-blueprint.lean, 0);
      rows[row + AT.tiltRight] = 0.005 * sway * this.#cornering;
      rows[row + AT.tiltAhead] = (0.01 * sway * this.#surge) / kind.length;
    }
    this.#writeWheels(rows, row, vehicle, kind);
  }

  #writeWheels(rows, row, vehicle, { wheels, suspension, width, length }) {
    const compressions = vehicle.pose.wheels;
    // Beyond the server's `detail_distance` there are no compressions, and a load's are not simulated.
    const isSprung = suspension && compressions.length > 0;
    for (let index = 0; index < wheels.length && index < MOST_WHEELS; index++) {
      let rise = isSprung ? compressions[index] * suspension.travel - suspension.sag : 0;
      if (vehicle.exploded || vehicle.tires[index] === false) {
        const wheel = wheels[index];
        rise += NO_TIRE;
        rows[row + AT.tiltRight] -= (0.3 * wheel[2] * wheel[0]) / (width * width);
        rows[row + AT.tiltAhead] -= (0.5 * wheel[2] * wheel[1]) / (length * length);
      }
      rows[row + AT.wheels + index] = rise;
    }
  }

  #repaint({ paint, skin }, { name, display_name }) {
    [this.#paint, this.#skin] = [paint, skin];
    const named = NAMED_PAINTS.find(({ pattern }) => pattern.test(`${name} ${display_name}`));
    this.#color = paint ? packed(rgbOf(paint)) : (named?.color ?? BARE_METAL);
    this.#stripe = skin ? new Color().setHSL(hash(skin, 1), 0.9, 0.55).getHex() : 0;
  }
}

export const packed = (rgb) => (rgb[0] << 16) | (rgb[1] << 8) | rgb[2];
