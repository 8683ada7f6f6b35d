// Where the 3D view looks from, in the server's coordinates: chase, cockpit, orbit and overhead.

import { clamp, easing, mix, TURN, turnBetween } from "../maths.js";
import { seatOf } from "../models/seats.js";
import { Euler, Quaternion, Vector3 } from "../vendor/three.js";

/** @import {Zone} from "../zone/zone.js" */

const [CHASE, COCKPIT, ORBIT, OVERHEAD] = ["Chase", "Cockpit", "Orbit", "Overhead"];
const MODES = [CHASE, COCKPIT, ORBIT, OVERHEAD];
const RADIANS_A_PIXEL = 0.006;
// A tilt is how far the camera looks down.
const [LEAST_TILT, MOST_TILT] = [-0.5, TURN / 4 - 0.02];
const [WALKING, WATCHING] = [
  { height: 1.6, distance: 6.5, tilt: 0.22 },
  { height: 2, distance: 60, tilt: 0.36 },
];
const OVERHEAD_METRES = 45;
// The camera keeps this far from walls and the ground, so that its near plane cuts neither.
const CLEARANCE = 0.4;
const GROUND_SAMPLES = 8;
const LOOK_BACK_SECONDS = 1.5;
const [BUMP_RATE, BUMP_METRES] = [10, 0.35];
const MOST_TOWED = 8;
const JUMP_METRES = 30;
const SKY = 1e5;

export class Cameras {
  /** The place that is looked at. A watcher moves it. */
  x = 0;
  z = 0;
  /** The direction that is ahead on the screen. */
  yaw = 0;
  eye = new Vector3();
  /** The camera looks along its own +Z, as a vehicle does. */
  rotation = new Quaternion();
  /** The angle across the screen's shorter side, in degrees. */
  fov = 55;
  /** From the eye to what it looks at. */
  distance = WATCHING.distance;
  /** The vehicle whose cockpit the camera is in. */
  inside = undefined;
  #mirror;
  #calm;
  #mode = CHASE;
  #body = null;
  #bounds = null;
  #focus = new Vector3();
  /** What is left of the jump from one body to the next. */
  #glide = new Vector3();
  #framing = { ...WATCHING };
  #wanted = { ...WATCHING };
  #heading = 0;
  #tilt = WATCHING.tilt;
  #lookRight = 0;
  #lookDown = 0;
  #idleSeconds = 0;
  #zoom = 0;
  #sag = 0;
  #lastY = 0;
  #lift = 0;
  #freeShare = 1;
  #angles = new Euler(0, 0, 0, "YXZ");
  #head = new Quaternion();

  /** @param {{matches: boolean}} calm Whether the player has asked for less motion. */
  constructor(mirror, calm) {
    this.#mirror = mirror;
    this.#calm = calm;
  }

  zoom(step) {
    this.#zoom = clamp(this.#zoom - step, this.#body ? -0.6 : -2, 2.4);
  }

  pan(right, down) {
    const [minX, minZ, maxX, maxZ] = this.#bounds ?? [-1e6, -1e6, 1e6, 1e6];
    const [sin, cos, metres] = [Math.sin(this.yaw), Math.cos(this.yaw), this.distance / 500];
    this.x = clamp(this.x + (right * cos - down * sin) * metres, minX, maxX);
    this.z = clamp(this.z - (right * sin + down * cos) * metres, minZ, maxZ);
  }

  turn(right, down) {
    if (this.#modeNow === OVERHEAD || !(right || down)) return;
    const tilt = this.#modeNow === COCKPIT ? 0 : this.#framing.tilt;
    const lookDown = this.#lookDown + down * RADIANS_A_PIXEL;
    this.#lookRight = turnBetween(0, this.#lookRight + right * RADIANS_A_PIXEL);
    this.#lookDown = clamp(lookDown, LEAST_TILT - tilt, MOST_TILT - tilt);
    this.#idleSeconds = 0;
  }

  /** Goes to the next camera, and returns its name. Outside a vehicle there are only two. */
  next() {
    if (this.#body?.isVehicle) this.#mode = MODES[(MODES.indexOf(this.#mode) + 1) % MODES.length];
    else this.#mode = this.#mode === OVERHEAD ? CHASE : OVERHEAD;
    this.#lookRight = this.#lookDown = this.#zoom = 0;
    return this.#modeNow;
  }

  /** A walker goes where the camera faces, so a camera that chased them would go in circles. */
  get #modeNow() {
    return this.#body?.isVehicle || this.#mode === OVERHEAD ? this.#mode : ORBIT;
  }

  /** @param {Zone} zone */
  update(zone, seconds) {
    const body = this.#mirror.myBody;
    // A player who changes seats or zones has no body for a moment.
    if (!body && this.#body && this.#mirror.myId) return;
    const isNew = (body ?? null) !== this.#body;
    const hadBody = Boolean(this.#body);
    this.#body = body ?? null;
    this.#bounds = zone.map.bounds;
    if (isNew) this.#begin(body, hadBody);
    const mode = this.#modeNow;
    const speed = body?.isVehicle && !this.#calm.matches ? Math.abs(body.pose.speed) : 0;
    this.#frame(body, isNew && !hadBody ? 1 : easing(3, seconds));
    this.#aim(zone, body, isNew, seconds);
    this.#steer(body, mode, seconds);
    const fov = mode === COCKPIT ? 66 : 55 + (mode === CHASE ? Math.min(speed, 50) * 0.22 : 0);
    this.fov = this.#calm.matches ? fov : mix(this.fov, fov, easing(4, seconds));
    this.inside = mode === COCKPIT ? body : undefined;
    if (mode === COCKPIT) return this.#sitIn(body);
    const back = this.#framing.distance;
    const above = body ? OVERHEAD_METRES + back + Math.min(speed, 50) : 2 * back;
    this.#swing(zone, (mode === OVERHEAD ? above : back) * Math.exp(this.#zoom), seconds);
  }

  /** The view keeps its direction, and from there swings round behind a vehicle. */
  #begin(body, hadBody) {
    this.#heading = hadBody || !body ? this.yaw : body.pose.yaw;
    this.#lookRight = this.#lookDown = 0;
    if (hadBody && body) return;
    this.#zoom = 0;
    this.#tilt = (body ? WALKING : WATCHING).tilt;
  }

  /** Far and high enough to see over the vehicle and all that it tows. */
  #frame(body, share) {
    const mirror = this.#mirror;
    let wanted = body ? WALKING : WATCHING;
    if (body?.isVehicle) {
      const { length, width, height, wing_span, cars } = mirror.kindOf(body);
      let behind = 0;
      let towed = mirror.vehicle(body.towing);
      for (let count = 0; towed && count < MOST_TOWED; count++) {
        behind += mirror.kindOf(towed).length + 1;
        towed = mirror.vehicle(towed.towing);
      }
      wanted = this.#wanted;
      wanted.height = 0.3 + 0.8 * height;
      wanted.distance = 2.2 + 0.8 * length + 0.5 * Math.max(width, wing_span) + 1.2 * height;
      wanted.distance += 1.4 * behind;
      wanted.tilt = behind || cars > 1 ? 0.32 : 0.22;
    }
    const framing = this.#framing;
    framing.height = mix(framing.height, wanted.height, share);
    framing.distance = mix(framing.distance, wanted.distance, share);
    framing.tilt = mix(framing.tilt, wanted.tilt, share);
  }

  /** The focus is fixed to the body, which so stands still on the screen at any frame rate. */
  #aim(zone, body, isNew, seconds) {
    const focus = this.#focus;
    if (!body) {
      this.pan(0, 0);
      const y = zone.floorUnder(this.x, SKY, this.z) + this.#framing.height;
      return focus.set(this.x, Math.max(mix(focus.y, y, easing(4, seconds)), y - 1), this.z);
    }
    const { x, y, z } = body.pose;
    const top = y + this.#framing.height;
    const glide = this.#glide;
    if (isNew) glide.set(focus.x - x, focus.y - top, focus.z - z);
    glide.multiplyScalar(glide.length() > JUMP_METRES ? 0 : 1 - easing(8, seconds));
    if (this.#calm.matches) glide.set(0, 0, 0);
    // Bumps and kerbs move the vehicle on the screen, and not the whole world. In this form, the lag
    // on a steady slope is the same however long each frame is.
    const kept = Math.exp(-BUMP_RATE * seconds);
    const rise = isNew || !seconds ? 0 : ((y - this.#lastY) * (1 - kept)) / (BUMP_RATE * seconds);
    this.#sag = clamp(this.#sag * kept + rise, -BUMP_METRES, BUMP_METRES);
    this.#lastY = y;
    // From inside the body, so that a low ceiling keeps the focus under it.
    const low = y + CLEARANCE;
    focus.set(x, top - this.#sag + CLEARANCE, z).add(glide);
    const free = zone.solids.cast(x, low, z, focus.x, focus.y, focus.z);
    const across = free < 1 ? free / 2 : 1;
    focus.set(x + glide.x * across, mix(low, focus.y, free) - CLEARANCE, z + glide.z * across);
    this.x = x;
    this.z = z;
  }

  #steer(body, mode, seconds) {
    const pose = body?.pose;
    const follows = mode === CHASE || mode === COCKPIT;
    this.#idleSeconds += seconds;
    if (follows && this.#idleSeconds > LOOK_BACK_SECONDS && Math.abs(pose.speed) > 1) {
      this.#lookRight *= 1 - easing(3, seconds);
      this.#lookDown *= 1 - easing(3, seconds);
    }
    let tilt = this.#framing.tilt;
    if (mode === OVERHEAD) this.#heading = 0;
    else if (mode === COCKPIT) this.#heading = pose.yaw;
    else if (mode === CHASE) {
      // A nose that points straight up or down has no heading to follow.
      const rate = 5 * Math.cos(pose.pitch) ** 2;
      this.#heading += turnBetween(this.#heading, pose.yaw) * easing(rate, seconds);
      if (!this.#calm.matches) tilt -= 0.6 * clamp(pose.pitch, -0.9, 0.9);
    }
    this.#tilt = mix(this.#tilt, tilt, easing(3, seconds));
    this.yaw = turnBetween(0, this.#heading + this.#lookRight);
  }

  #sitIn(vehicle) {
    const { x, y, z, qx, qy, qz, qw, yaw } = vehicle.pose;
    const seat = seatOf(this.#mirror.kindOf(vehicle), this.#mirror.me.seat);
    this.eye.copy(seat).applyQuaternion(this.rotation.set(qx, qy, qz, qw));
    this.eye.set(x + this.eye.x, y + this.eye.y, z + this.eye.z);
    if (this.#calm.matches) this.rotation.setFromEuler(this.#angles.set(0, yaw, 0));
    this.#head.setFromEuler(this.#angles.set(0.06 + this.#lookDown, this.#lookRight, 0));
    this.rotation.multiply(this.#head);
    this.distance = 0;
  }

  /** Puts the eye on a boom behind the focus. The boom rises over the ground, and ends at walls. */
  #swing(zone, length, seconds) {
    let tilt = clamp(this.#tilt + this.#lookDown, LEAST_TILT, MOST_TILT);
    tilt = this.#modeNow === OVERHEAD ? MOST_TILT : this.#overGround(zone, tilt, length);
    // With its back to a wall, it would end up inside the vehicle, so it looks down from above.
    const level = this.#freeAlong(zone, tilt, length);
    const steep = Math.min(tilt + 1.1 * (1 - level), MOST_TILT);
    const helps = level < 0.8 && this.#freeAlong(zone, steep, length) > level;
    this.#lift = mix(this.#lift, helps ? steep - tilt : 0, easing(3, seconds));
    tilt = Math.min(tilt + this.#lift, MOST_TILT);
    const free = this.#freeAlong(zone, tilt, length);
    this.#freeShare = Math.min(free, mix(this.#freeShare, free, easing(3, seconds)));
    this.distance = length * this.#freeShare;
    this.rotation.setFromEuler(this.#angles.set(tilt, this.yaw, 0));
    const eye = this.eye.set(0, 0, -this.distance).applyQuaternion(this.rotation).add(this.#focus);
    eye.y = Math.max(eye.y, zone.terrain.surfaceAt(eye.x, eye.z) + CLEARANCE);
  }

  /** The tilt, made as much steeper as the boom needs to clear the ground and the water. */
  #overGround({ terrain }, tilt, length) {
    const { x, y, z } = this.#focus;
    const reach = length * Math.cos(tilt);
    for (let step = 2; step <= GROUND_SAMPLES; step++) {
      const out = (reach * step) / GROUND_SAMPLES;
      const ground = terrain.surfaceAt(x - Math.sin(this.yaw) * out, z - Math.cos(this.yaw) * out);
      tilt = Math.max(tilt, Math.atan2(ground + (2 * CLEARANCE * step) / GROUND_SAMPLES - y, out));
    }
    return Math.min(tilt, MOST_TILT);
  }

  /** The share of the boom that no solid is near: along its middle, or to any side of its end. */
  #freeAlong({ solids }, tilt, length) {
    const { x, y, z } = this.#focus;
    const sin = Math.sin(this.yaw);
    const cos = Math.cos(this.yaw);
    const reach = length + CLEARANCE;
    let free = 1;
    for (let ray = 0; ray < 5; ray++) {
      const right = ray && CLEARANCE * Math.cos((ray * TURN) / 4);
      const up = ray && CLEARANCE * Math.sin((ray * TURN) / 4);
      const back = reach * Math.cos(tilt) - up * Math.sin(tilt);
      const toY = y + reach * Math.sin(tilt) + up * Math.cos(tilt);
      const toX = x - sin * back + cos * right;
      free = Math.min(free, solids.cast(x, y, z, toX, toY, z - cos * back - sin * right));
    }
    return Math.max(free * reach - CLEARANCE, 0) / length;
  }
}
