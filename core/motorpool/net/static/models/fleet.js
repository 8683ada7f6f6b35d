// All that moves in the 3D view: vehicles, what they carry, and people on foot.
//
// What runs for each vehicle in each frame allocates nothing, so it avoids closures and array literals.

import { TURN } from "../maths.js";
import { Color, Quaternion, Vector3 } from "../vendor/three.js";
import { ACCENT, shirtOf } from "../zone/colors.js";
import { Batch } from "./batch.js";
import { blueprintOf, build } from "./blueprints.js";
import { EFFECT_METRES, Effects } from "./effects.js";
import { Meshes } from "./meshes.js";
import { Motion } from "./motion.js";
import { AT, DETAIL_METRES } from "./shader.js";
import { crate, POSTURES, rope, walker } from "./shapes/people.js";
import { WAGONS } from "./shapes/trains.js";

const [WALKER, CRATE, ROPE] = [walker, crate, rope].map((shape) => build(shape));
const SITTERS = { seated: build(POSTURES.seated), astride: build(POSTURES.astride) };
const [UP, AHEAD, RIGHT] = [new Vector3(0, 1, 0), new Vector3(0, 0, 1), new Vector3(1, 0, 0)];
const STRIDE_METRES = 2.6;
const GLASS_FROM_INSIDE = 0.15;
// From the cockpit, the player sees their own arms, but nothing of themselves above this.
const OWN_SHOULDERS = -0.28;
// A figure this near to the camera is the one that it looks out of.
const OWN_HEAD_METRES = 0.4;

export class Fleet {
  #mirror;
  #batch = new Batch();
  #effects;
  #meshes = new Meshes(() => this.#batch.forgetShapes());
  #map = null;
  #kinds = null;
  // By entity, by kind and by planted thing, so that each entry goes when its key does.
  #motions = new WeakMap();
  #walks = new WeakMap();
  #wagons = new WeakMap();
  #shirts = new WeakMap();
  #restingHeights = new WeakMap();
  /** The frame of the vehicle or the train's car that is being drawn. */
  #origin = new Vector3();
  #rotation = new Quaternion();
  #place = new Vector3();
  #other = new Vector3();
  #turn = new Quaternion();

  constructor(world, connection, mirror) {
    this.#mirror = mirror;
    this.#effects = new Effects(world);
    world.add(this.#batch.group);
    connection.on("events", ({ events }) => {
      for (const event of document.hidden ? [] : events) {
        const vehicle = mirror.vehicle(event.vehicle);
        if (vehicle) this.#effects.happen(event, vehicle, mirror.kindOf(vehicle));
      }
    });
  }

  /** `inside` is the vehicle whose cockpit the camera is in, if any. */
  update(frame) {
    const mirror = this.#mirror;
    if (mirror.map && mirror.map !== this.#map) this.#effects.enter((this.#map = mirror.map));
    if (mirror.kinds !== this.#kinds) {
      this.#kinds = mirror.kinds;
      this.#meshes.keepOnly([...mirror.kinds.values()]);
      this.#batch.forgetShapes();
    }
    this.#effects.advance(frame.seconds);
    this.#batch.begin(frame.eye);
    for (const vehicle of mirror.vehicles) this.#drawVehicle(vehicle, frame);
    for (const figure of mirror.figures) this.#drawFigure(figure, frame);
    this.#batch.finish();
  }

  #drawVehicle(vehicle, { now, seconds, eye, zone, inside }) {
    const pose = vehicle.pose;
    const kind = this.#mirror.kindOf(vehicle);
    if (kind.mesh) this.#meshes.ask(kind);
    const blueprint = blueprintOf(kind);
    let motion = this.#motions.get(vehicle);
    if (!motion) this.#motions.set(vehicle, (motion = new Motion()));
    motion.follow(vehicle, kind, now);
    const distance = this.#frameAt(pose, eye);
    const isNear = distance < DETAIL_METRES;
    if (blueprint.lean > 0 && vehicle !== inside)
      this.#rotation.multiply(this.#turn.setFromAxisAngle(AHEAD, -motion.banking));
    if (vehicle.exploded && kind.wheels.length) this.#origin.y -= 0.1 * kind.wheels[0][2];
    const row = this.#add(blueprint, isNear, this.#origin, this.#rotation);
    const rows = this.#batch.rows;
    motion.write(rows, row, vehicle, kind, blueprint, now);
    if (vehicle === inside) {
      rows[row + AT.glass] *= GLASS_FROM_INSIDE;
      rows[row + AT.ceiling] = Math.min(blueprint.ceiling, rows[row + AT.ceiling]);
    }
    if (distance < EFFECT_METRES) {
      this.#drawPassengers(vehicle, blueprint, vehicle === inside);
      this.#effects.follow(vehicle, kind, blueprint, motion, zone.terrain, seconds);
    }
    if (vehicle.planted.length) this.#drawCargo(vehicle, 0, blueprint);
    if (vehicle.towing !== null) this.#drawRope(vehicle, kind, blueprint);
    if (kind.cars > 1) this.#drawWagons(vehicle, kind, motion, eye, now);
  }

  #drawPassengers({ passengers }, { seats }, isInside) {
    const lookedFrom = isInside ? Math.min(this.#mirror.me.seat, seats.length - 1) : -1;
    for (let index = 0; index < passengers.length && index < seats.length; index++) {
      const id = passengers[index];
      const seat = seats[index];
      if (id === null || !seat.posture) continue;
      const row = this.#add(SITTERS[seat.posture], true, this.#inFrame(seat.eye), this.#rotation);
      this.#batch.rows[row + AT.size] = seat.size;
      if (index === lookedFrom) this.#batch.rows[row + AT.ceiling] = OWN_SHOULDERS;
      this.#batch.rows[row + AT.paint] = this.#shirtOf(
        id,
        this.#mirror.players.get(id) ?? passengers,
      );
    }
  }

  /** The server knows no shapes, so a thing that would be hidden inside is set on top. */
  #drawCargo({ planted }, car, blueprint) {
    for (const thing of planted) {
      if (thing.car !== car) continue;
      const offset = thing.offset;
      let resting = this.#restingHeights.get(thing);
      if (resting?.blueprint !== blueprint) {
        const top = offset[1] < 0 ? -Infinity : blueprint.topAt(offset[0], offset[2]);
        resting = { blueprint, place: [offset[0], Math.max(offset[1], top), offset[2]] };
        this.#restingHeights.set(thing, resting);
      }
      this.#add(CRATE, true, this.#inFrame(resting.place), this.#rotation);
    }
  }

  #drawRope(vehicle, kind, { hook }) {
    const load = this.#mirror.vehicle(vehicle.towing);
    if (!load) return;
    const { pose } = load;
    const { hitch, length, height } = this.#mirror.kindOf(load);
    const from = this.#inFrame(hook);
    const isBelow = kind.has_rotor || kind.has_envelope;
    const to = this.#other.set(0, (isBelow ? 0.8 : 0.3) * height, isBelow ? 0 : length / 2);
    to.applyQuaternion(this.#turn.set(pose.qx, pose.qy, pose.qz, pose.qw))
      .add(pose)
      .sub(from);
    const isOnDeck =
      kind.deck && this.#origin.distanceTo(pose) < kind.length / 2 + kind.deck.height;
    if (isOnDeck || (hitch && !isBelow && kind.model !== "rail")) return;
    const reach = to.length();
    const row = this.#add(ROPE, true, from, this.#turn.setFromUnitVectors(AHEAD, to.normalize()));
    this.#batch.rows[row + AT.stretch] = reach;
  }

  #drawWagons(vehicle, kind, motion, eye, now) {
    if (!this.#wagons.has(kind))
      this.#wagons.set(
        kind,
        WAGONS.map((shape) => build(shape, kind)),
      );
    const [wagons, poses] = [this.#wagons.get(kind), this.#mirror.carsOf(vehicle)];
    for (let car = 1; car < poses.length; car++) {
      const wagon = wagons[(car - 1) % wagons.length];
      const isNear = this.#frameAt(poses[car], eye) < DETAIL_METRES;
      const row = this.#add(wagon, isNear, this.#origin, this.#rotation);
      motion.write(this.#batch.rows, row, vehicle, kind, wagon, now);
      this.#drawCargo(vehicle, car, wagon);
    }
  }

  /** Returns the distance from the eye. */
  #frameAt(pose, eye) {
    this.#rotation.set(pose.qx, pose.qy, pose.qz, pose.qw);
    return this.#origin.copy(pose).distanceTo(eye);
  }

  #drawFigure(figure, { seconds, eye }) {
    const { pose, id } = figure;
    let walk = this.#walks.get(figure);
    if (!walk) this.#walks.set(figure, (walk = { x: pose.x, z: pose.z, phase: 0, stride: 0 }));
    const step = Math.min(Math.hypot(pose.x - walk.x, pose.z - walk.z), STRIDE_METRES / 4);
    walk.x = pose.x;
    walk.z = pose.z;
    walk.phase = (walk.phase + (TURN * step) / STRIDE_METRES) % TURN;
    if (seconds > 0)
      walk.stride += (Math.min(step / seconds / 5, 0.8) - walk.stride) * Math.min(10 * seconds, 1);
    const place = this.#place.copy(pose);
    if (Math.hypot(eye.x - pose.x, eye.z - pose.z) < OWN_HEAD_METRES && eye.y < pose.y + 2) return;
    const rotation = this.#rotation.setFromAxisAngle(UP, pose.yaw);
    if (this.#mirror.players.get(id)?.alive === false) {
      rotation.multiply(this.#turn.setFromAxisAngle(RIGHT, -TURN / 4));
      place.y += 0.2;
    } else place.y += 0.06 * walk.stride * Math.abs(Math.cos(walk.phase));
    const row = this.#add(WALKER, true, place, rotation);
    this.#batch.rows[row + AT.swing] = walk.stride * Math.sin(walk.phase);
    this.#batch.rows[row + AT.paint] = this.#shirtOf(id, figure);
  }

  /** The colour is worked out once for each `wearer`. */
  #shirtOf(id, wearer) {
    if (!this.#shirts.has(wearer)) {
      // three.js reads only the older form of hsl(), which has commas.
      const style = id === this.#mirror.myId ? ACCENT : shirtOf(String(id)).replaceAll(" ", ",");
      this.#shirts.set(wearer, new Color(style).getHex());
    }
    return this.#shirts.get(wearer);
  }

  #inFrame(point) {
    return this.#place.fromArray(point).applyQuaternion(this.#rotation).add(this.#origin);
  }

  #add(blueprint, isNear, place, rotation) {
    const row = this.#batch.add(blueprint, isNear, place.x, place.y, place.z);
    rotation.toArray(this.#batch.rows, row + AT.rotation);
    return row;
  }
}
