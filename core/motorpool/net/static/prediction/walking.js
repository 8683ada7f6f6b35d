// Walks your figure ahead of the server's latest word. The server's rule is Python and has more
// cases, such as low ceilings, so this is an estimate, and the server's answer corrects it.

import { attitudeOf, distanceToBody, mixPoses } from "../maths.js";

const NEAR_METRES = 5;
// A walk is sent again and again, so an older one than this has been replaced.
const LOOK_BACK_SECONDS = 2;
const UNDER_ALL = -1e9;
const [KNEE, HEAD] = [0.35, 1.5];

export class WalkingForecast {
  #physics;
  #mirror;
  #obstacles;

  /** The figure's latest state still held at `tick`. */
  constructor(physics, mirror, tick) {
    this.tick = tick;
    this.body = mirror.myBody;
    this.#physics = physics;
    this.#mirror = mirror;
    this.start = this.body.snapshots.latest;
    this.#obstacles = mirror.vehicles.flatMap((vehicle) => {
      const kind = mirror.kindOf(vehicle);
      const isInTheWay = (pose) =>
        distanceToBody(this.start, pose, kind) < NEAR_METRES &&
        pose.y < this.start.y + HEAD &&
        pose.y + kind.height > this.start.y + KNEE;
      const cars = mirror.carsOf(vehicle, vehicle.snapshots.latest);
      return cars.filter(isInTheWay).map((pose) => ({ pose, kind }));
    });
  }

  /** A Map from the figure to its pose at a time, in ticks. */
  posesAt(time, inputs) {
    const [whole, { input_stale_ticks }] = [Math.floor(time), this.#physics];
    let [from, to, walk, until] = [this.start, this.start, null, 0];
    const back = Math.min(input_stale_ticks, LOOK_BACK_SECONDS * this.#mirror.server.tick_hz);
    for (let tick = this.tick - back; tick <= whole + 1; tick++) {
      const input = inputs.at(tick);
      if (input?.isWalk) [walk, until] = [input, tick + input_stale_ticks];
      from = to;
      if (tick > this.tick && tick < until && (walk.x || walk.z)) to = this.#stride(from, walk);
    }
    return new Map([[this.body, mixPoses(from, to, time - whole, { ...this.body.pose })]]);
  }

  #stride(from, { x, z }) {
    const { walk_speed, tick_hz } = this.#mirror.server;
    const stride = walk_speed / tick_hz / Math.max(Math.hypot(x, z), 1);
    const half = Math.atan2(x, z) / 2;
    const facing = { ...from, ...attitudeOf(0, Math.sin(half), 0, Math.cos(half)) };
    // Against a wall, whichever axis is still free slides along it.
    const end = this.#step(from, x * stride, z * stride) ?? this.#step(from, x * stride, 0);
    return { ...facing, ...(end ?? this.#step(from, 0, z * stride)) };
  }

  #step(from, dx, dz) {
    const [{ simulation, walker }, { server, map }] = [this.#physics, this.#mirror];
    const [zone, x, z] = [server.zones.indexOf(map.zone), from.x + dx, from.z + dz];
    const bumps = ({ pose, kind }) => {
      const gap = distanceToBody({ x, z }, pose, kind);
      return gap < walker.radius && gap < distanceToBody(from, pose, kind);
    };
    if (!(dx || dz) || this.#obstacles.some(bumps)) return null;
    const ground = simulation.groundUnder(zone, [x, from.y + walker.kerb, z]);
    // A kerb may be stepped onto, but not a hillside that rises as fast.
    const isSteep = ground - from.y > walker.steepest * Math.hypot(dx, dz);
    if (isSteep && simulation.groundUnder(zone, [x, UNDER_ALL, z]) === ground) return null;
    const waist = walker.kerb + walker.radius;
    const ends = [
      [from.x, from.y + waist, from.z],
      [x, Math.max(from.y, ground) + waist, z],
    ];
    if (!simulation.isClear(zone, ...ends, walker.radius)) return null;
    const floor = ground > -Infinity ? ground : Math.min(from.y, 0);
    return { x, y: Math.max(floor, map.water_level ?? -Infinity), z };
  }
}
