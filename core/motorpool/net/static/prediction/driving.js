// Runs your vehicle and its load ahead of one acknowledged state, among the vehicles around it.

import { clamp, mixPoses } from "../maths.js";

const NEIGHBOUR_METRES = 50;
// Others are drawn in the past. Within this they are drawn at your time, or you would hit thin air.
const ABREAST_METRES = 30;
const LEAST_UPRIGHT = 0.7;
const SPEED_ROUNDING = 1 / 8;

export class DrivingForecast {
  #simulation;
  #mirror;
  #state;
  #neighbours;
  #ran = { key: "", from: [], to: [] };

  /** `physics` has the loaded `simulation`, and `proxies` by kind. */
  constructor(physics, mirror, { tick, state }) {
    this.tick = tick;
    this.body = mirror.myVehicle;
    this.#simulation = physics.simulation;
    this.#mirror = mirror;
    this.#state = state;
    this.#neighbours = neighboursOf(this.body, mirror, physics, tick);
  }

  get isAlone() {
    return this.#neighbours.length === 0;
  }

  /** A Map from entities to their poses at a time, in ticks. */
  posesAt(time, inputs) {
    const [whole, mirror, poses] = [Math.floor(time), this.#mirror, new Map()];
    const key = `${whole} ${inputs.revision}`;
    if (key !== this.#ran.key) this.#ran = { key, ...this.#runTo(whole, inputs) };
    const { from, to } = this.#ran;
    const members = to.length - this.#neighbours.length;
    to.forEach((next, slot) => {
      const neighbour = this.#neighbours[slot - members];
      const entity = neighbour ? neighbour.drawn : mirror.vehicle(next.id);
      // One that stands untouched keeps the pose that the server gave it.
      if (!entity || (neighbour && next.x === neighbour.pose.x && next.z === neighbour.pose.z))
        return;
      const pose = mixPoses(from[slot], next, time - whole, { ...entity.pose });
      if (next.wheels.length) pose.wheels = next.wheels.map((wheel) => clamp(wheel, 0, 1));
      pose.drive = neighbour ? entity.pose.drive : next.drive;
      poses.set(entity, neighbour ? mixPoses(entity.pose, pose, neighbour.nearness, pose) : pose);
    });
    return poses;
  }

  /** Every body at a tick and at the next. Going back each time costs less than keeping copies. */
  #runTo(last, inputs) {
    const simulation = this.#simulation;
    const count = simulation.restore(this.#state) + this.#neighbours.length;
    for (const { rows, pose, velocity } of this.#neighbours)
      simulation.addNeighbour(rows, pose, velocity);
    const read = () => Array.from({ length: count }, (_, slot) => simulation.readBody(slot));
    const step = (tick) => {
      const input = inputs.at(tick);
      if (input && !input.isWalk) simulation.holdInput(0, input);
      simulation.step();
    };
    for (let tick = this.tick + 1; tick <= last; tick++) step(tick);
    const from = read();
    step(last + 1);
    return { from, to: read() };
  }
}

/** The nearest vehicles and cars of trains, as they were at `tick`. */
function neighboursOf(own, mirror, { proxies, most_neighbours }, tick) {
  const [here, found, load] = [own.snapshots.latest, [], new Set()];
  for (let one = own; one && !load.has(one); one = mirror.vehicle(one.towing)) load.add(one);
  const distanceTo = ({ x, y, z }) =>
    Math.sqrt((x - here.x) ** 2 + (y - here.y) ** 2 + (z - here.z) ** 2);
  for (const vehicle of mirror.vehicles) {
    const { latest } = vehicle.snapshots;
    if (vehicle.track === null && distanceTo(latest) > NEIGHBOUR_METRES) continue;
    if (load.has(vehicle) || !proxies.has(vehicle.kind)) continue;
    for (const car of mirror.carsOf(vehicle, latest)) {
      const distance = distanceTo(car);
      if (distance <= NEIGHBOUR_METRES) found.push({ vehicle, car, distance });
    }
  }
  found.sort((a, b) => a.distance - b.distance);
  return found.slice(0, most_neighbours).map(({ vehicle, car, distance }) => {
    const { tick_hz } = mirror.server;
    const motion = vehicle.track === null ? vehicle.snapshots.motionAt(mirror.tick) : [0, 0, 0];
    const velocity = velocityOf(
      car,
      motion.map((metres) => metres * tick_hz),
    );
    const ahead = (tick - mirror.tick) / tick_hz;
    const [x, y, z] = [car.x, car.y, car.z].map((at, axis) => at + velocity[axis] * ahead);
    return {
      rows: proxies.get(vehicle.kind),
      pose: { ...car, x, y, z },
      velocity,
      drawn: movesAsItsProxy(vehicle, mirror.kindOf(vehicle)) ? vehicle : null,
      nearness: clamp((NEIGHBOUR_METRES - distance) / (NEIGHBOUR_METRES - ABREAST_METRES), 0, 1),
    };
  });
}

/** The `mean` since the last batch is finer than the pose's speed, but a crash outdates it. */
function velocityOf({ yaw, speed }, mean) {
  const heading = [Math.sin(yaw), 0, Math.cos(yaw)];
  const forward = mean[0] * heading[0] + mean[2] * heading[2];
  const error = clamp(forward, speed - SPEED_ROUNDING, speed + SPEED_ROUNDING) - forward;
  return mean.map((part, axis) => part + heading[axis] * error);
}

function movesAsItsProxy({ track, towing, towed_by, pose }, { flies, has_hull }) {
  const isUpright = Math.cos(pose.pitch) * Math.cos(pose.bank) > LEAST_UPRIGHT;
  return isUpright && !flies && !has_hull && [track, towing, towed_by].every((tie) => tie === null);
}
