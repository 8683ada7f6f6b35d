// The parts that many shapes share. `b` is always a Builder.

import { clamp, mix, TURN } from "../../maths.js";
import { between, circle, SIDES, STEER, SWING, section, X, Y, Z } from "../builder.js";
import * as F from "../finishes.js";

const MOST_PANES = 12;

/** How large its lamps, seats and people are: 1 for anything as large as a car. */
export const scaleOf = ({ length, width, height }) =>
  Math.min(1, length / 3, width / 1.3, height / 1.2);

/** The joint of the kind's wheel with this index. A wheel that is only for show has -1. */
export function wheelJoint(kind, index, pivot, radius) {
  return { pivot, rate: 1 / radius, steer: kind.wheel_steering[index] ?? 0, wheel: index };
}

export function wheel(b, kind, index, center, radius, width, rim = F.CHROME) {
  const ring = (out, size, sides) =>
    circle([center[X] + (out * width) / 2, center[Y], center[Z]], [1, 0, 0], size * radius, sides);
  b.joint(wheelJoint(kind, index, center, radius), () => {
    b.loft(F.TIRE, [ring(-1, 1.02, 12), ring(1, 1.02, 12)]);
    b.loft(rim, [ring(-1.06, 0.62, 8), ring(1.06, 0.62, 8)]);
    b.detail(() => {
      for (const side of SIDES) {
        const [inner, outer] = [ring(1.12 * side, 0.24, 10), ring(1.12 * side, 0.52, 10)];
        for (let gap = 0; gap < 10; gap += 2)
          b.face(F.TRIM, [inner[gap], outer[gap], outer[gap + 1], inner[gap + 1]]);
      }
    });
  });
}

/**
 * The kind's wheels, flush with its sides, and of at least the radius `least`. Returns the
 * [z, radius] of each axle that needs arches.
 */
export function roadWheels(b, kind, { least = 0, proud = 0.015, rim = F.CHROME } = {}) {
  const arches = new Map();
  kind.wheels.forEach(([x, z, given], index) => {
    const radius = Math.max(given, least);
    const width = Math.min(0.8 * radius, 0.22 * kind.width);
    const out = Math.max(Math.abs(x), (0.5 + proud) * kind.width - width / 2);
    wheel(b, kind, index, [Math.sign(x) * out, radius, z], radius, width, rim);
    if (x) arches.set(z, radius);
  });
  return [...arches];
}

/** A body through `stations` of [z, half width, bottom, top], from the tail, cut out over `arches`. */
export function shell(b, finish, stations, arches, bevels) {
  const [first, last] = [stations[0][0], stations.at(-1)[0]];
  const cuts = arches.flatMap(([z, radius]) => [-1.3, -0.7, 0.7, 1.3].map((at) => z + at * radius));
  const places = [...stations.map(([z]) => z), ...cuts.filter((z) => z > first && z < last)];
  const rings = [...new Set(places)]
    .sort((one, other) => one - other)
    .map((z) => {
      const next = stations.findIndex((station, index) => index && station[0] >= z);
      const [from, to] = [stations[next - 1], stations[next]];
      const [, half, floor, top] = between(from, to, (z - from[0]) / (to[0] - from[0] || 1));
      const over = ([at, radius]) => {
        const share = clamp((1.3 - Math.abs(z - at) / radius) / 0.6, 0, 1);
        return mix(floor, Math.min(2.2 * radius, mix(floor, top, 0.85)), share);
      };
      const ring = section(z, half, floor, top, bevels);
      const bottom = Math.max(floor, ...arches.map(over));
      return ring.map(([x, y]) => [x, Math.max(y, bottom), z]);
    });
  b.loft((side, span) => (side === 0 ? F.BLACK : (finish(side, span) ?? F.PAINT)), rings);
}

/** Windows under a roof. The rakes are how far the roof's ends lie within the base's. */
export function cabin(b, spec) {
  const { front, rear, base, top, half, rakeFront = 0, rakeRear = 0, taper = 0.88 } = spec;
  const { frame = F.PAINT, roof = frame, panes = 2, glazedPanes = panes, hasBack = true } = spec;
  const border = spec.border ?? 0.085 * Math.min(top - base, 0.7);
  const eaves = mix(base, top, 0.9);
  const [ahead, behind, count] = [front - rakeFront, rear + rakeRear, Math.min(panes, MOST_PANES)];
  const window = F.glazed(frame, border);
  const pillar = (side, index) => {
    const z = mix(ahead, behind, index / count);
    const foot = index === 0 ? front : index === count ? rear : z;
    return [
      [side * half, base, foot],
      [side * half * taper, eaves, z],
    ];
  };
  const wall = (finish, one, other) => b.face(finish, [...one, ...other.reverse()]);
  wall(window, pillar(-1, 0), pillar(1, 0));
  wall(hasBack ? window : frame, pillar(-1, count), pillar(1, count));
  for (const side of SIDES)
    for (let pane = 0; pane < count; pane++)
      wall(pane < glazedPanes ? window : frame, pillar(side, pane), pillar(side, pane + 1));
  const edge = (y, inset) => [
    [inset - half * taper, y, ahead - 1.5 * inset],
    [half * taper - inset, y, ahead - 1.5 * inset],
    [half * taper - inset, y, behind + 1.5 * inset],
    [inset - half * taper, y, behind + 1.5 * inset],
  ];
  const inset = Math.min(1.6 * (top - eaves), 0.2 * half, 0.2 * (ahead - behind));
  b.loft((side, span) => (side < 0 && !span ? null : roof), [edge(eaves, 0), edge(top, inset)]);
  // The lining stops short of the roof's edge, where it would glint through.
  if (!roof.alpha) b.detail(() => b.face(F.CHROME, edge(eaves, 0.3 * inset)));
}

/** Fills rows from `front` back to `rear` with the kind's seats. Those left over are not shown. */
export function seatRows(b, kind, { front, rear, eye, half, size = scaleOf(kind), backs = true }) {
  const rows = Math.max(Math.floor((front - rear) / (0.62 * size)) + 1, 1);
  const fits = clamp(Math.floor((2 * half) / (0.5 * size)), 1, 4);
  const abreast = Math.min(Math.max(Math.ceil(kind.seats / rows), 2), fits, kind.seats);
  const used = Math.min(Math.ceil(kind.seats / abreast), rows);
  const pitch = Math.min((front - rear) / Math.max(used - 1, 1), 0.95 * size);
  for (let seat = 0; seat < Math.min(kind.seats, used * abreast); seat++) {
    const x = half * ((2 * (seat % abreast) + 1) / abreast - 1);
    const z = front - Math.max(pitch, 0) * Math.floor(seat / abreast);
    b.seats.push({ eye: [x, eye, z], posture: "seated", size });
    if (!backs) continue;
    b.detail(() => {
      const back = [0.44 * size, 0.56 * size, 0.1 * size];
      b.box(F.SEAT, [x, eye - 0.44 * size, z - 0.27 * size], back);
    });
  }
}

/** A steering wheel at arm's length from the driver. */
export function steeringWheel(b) {
  const [{ eye, size }] = b.seats;
  const hub = [eye[X], eye[Y] - 0.31 * size, eye[Z] + 0.48 * size];
  const ring = (radius, ahead) =>
    circle([hub[X], hub[Y], hub[Z] + ahead * size], [0, 0, 1], radius * size, 10);
  b.detail(() =>
    b.joint({ pivot: hub, axis: Z, input: STEER, rate: -3 }, () => {
      const rings = [ring(0.135, 0), ring(0.16, -0.015), ring(0.165, 0.02), ring(0.135, 0)];
      b.loft((side) => (side < 0 ? null : F.BLACK), rings);
      b.box(F.STEEL, hub, [0.28 * size, 0.04 * size, 0.02 * size]);
    }),
  );
}

/** The floor, the dashboard and the seats of a `cabin` with the same `spec`. */
export function interior(b, kind, spec, { hasWheel = true, floor = F.CABIN } = {}) {
  const { front, rear, base, top, half, rakeFront = 0, rakeRear = 0 } = spec;
  const size = scaleOf(kind);
  const eye = base + Math.min(0.56 * (top - base), 0.4 * size);
  const first = front - Math.max(rakeFront + 0.4 * size, 0.85 * size);
  const last = Math.min(rear + 0.6 * rakeRear + 0.35 * size, first);
  seatRows(b, kind, { front: first, rear: last, eye, half: 0.86 * half });
  b.box(floor, [0, base, (front + rear) / 2], [1.96 * half, 0.02 * size, front - rear]);
  const [near, [driver]] = [first + 0.56 * size, b.seats[0].eye];
  b.detail(() => {
    const outline = [
      [near, base],
      [near + 0.05 * size, eye - 0.22 * size],
      [front - 0.15 * size, base + 0.04 * size],
      [front - 0.02 * size, base],
    ];
    b.slab(F.TRIM, outline, -0.92 * half, 0.92 * half);
    for (const side of SIDES) {
      const dial = [driver + 0.055 * side * size, eye - 0.255 * size, near - 0.002 * size];
      b.face(F.WHITE, circle(dial, [0, 0, 1], 0.028 * size, 8));
    }
  });
  if (hasWheel) steeringWheel(b);
}

export function headlight(b, kind, center, width, height) {
  if (!kind.has_headlights) return;
  const [[x, y, z], size] = [center, scaleOf(kind)];
  const reach = 7 * size;
  b.box(F.HEADLIGHT, center, [width, height, 0.1 * size]);
  const beam = F.glowOf(F.HEADLIGHT, (point) => 0.22 * (1 - (point[Z] - z) / reach));
  const far = { sides: 6, endRadius: 0.8 * size };
  b.rod((side) => (side < 0 ? null : beam), center, [x, 0.6 * y, z + reach], height / 2, far);
}

/** Pairs of lamps on a nose and a tail, each given as [half width, y, z]. */
export function lamps(b, kind, nose, tail) {
  const size = scaleOf(kind);
  for (const side of SIDES) {
    const at = ([half, y, z]) => [side * (half - 0.2 * size), y, z];
    if (nose) headlight(b, kind, at(nose), 0.34 * size, 0.14 * size);
    if (!tail) continue;
    b.box(F.TAILLIGHT, at(tail), [0.34 * size, 0.12 * size, 0.09 * size]);
    b.detail(() => b.box(F.BLACK, at(tail), [0.39 * size, 0.17 * size, 0.06 * size]));
  }
}

/** A bar of flashing lights that stands at this height. */
export function sirens(b, kind, y, z, half) {
  if (!kind.has_sirens) return;
  const size = Math.min(scaleOf(kind), 2 * half);
  b.box(F.TRIM, [0, y + 0.02 * size, z], [2.05 * half, 0.07 * size, 0.26 * size]);
  [F.LEFT_SIREN, F.RIGHT_SIREN].forEach((lamp, index) => {
    const center = [0.54 * half * SIDES[index], y + 0.11 * size, z];
    b.box(lamp, center, [0.9 * half, 0.12 * size, 0.22 * size]);
    const reach = 1.3 * half + 0.15 * size;
    const fading = (point) => (point === center ? 0.9 : 0);
    for (const along of [X, Y, Z].map((axis) => [X, Y, Z].map((each) => Number(each === axis)))) {
      const rim = circle(center, along, reach, 8);
      rim.forEach((point, at) => b.face(F.glowOf(lamp, fading), [center, point, rim.at(at - 1)]));
    }
  });
}

export function mirrors(b, kind, { half, base, front }) {
  const size = scaleOf(kind);
  b.detail(() => {
    for (const side of SIDES) {
      const center = [side * (half + 0.11 * size), base + 0.06 * size, front - 0.25 * size];
      b.box(F.SHADED, center, [0.22 * size, 0.11 * size, 0.07 * size]);
    }
  });
}

/** Two lines along the top, which show only while the vehicle has a skin. */
export function stripes(b, half, places) {
  const points = places.map((z) => [z, b.topAt(0.2 * half, z) + 0.006]);
  points.slice(1).forEach(([z, y], index) => {
    const [before, low] = points[index];
    for (const side of Number.isFinite(y + low) ? SIDES : []) {
      const across = (height, at) => [0.06, 0.3].map((out) => [out * side * half, height, at]);
      b.face(F.STRIPE, [...across(low, before), ...across(y, z).reverse()]);
    }
  });
}

export function towBall(b, kind) {
  const [size, z] = [scaleOf(kind), -kind.length / 2];
  b.hook = [0, 0.5 * size, z];
  if (kind.has_hook) b.rod(F.CHROME, [0, 0.4 * size, z + 0.4], b.hook, 0.07 * size, { sides: 6 });
}

/** The kind's deck, with ramps that fold onto it while it moves or has a load. */
export function deck(b, kind, arches) {
  const { height, front, rear, ramp_length } = kind.deck;
  const [half, length, thick] = [kind.width / 2, front - rear, Math.min(0.14, height / 2)];
  const middle = (front + rear) / 2;
  b.box(F.DARK_WOOD, [0, height - 0.6 * thick, middle], [1.9 * half, thick, length - 0.02]);
  const planks = clamp(Math.round(length / 0.4), 1, 40);
  for (let plank = 0; plank < planks; plank++) {
    const z = rear + (length * (plank + 0.5)) / planks;
    const size = [1.84 * half, 0.2 * thick, (0.88 * length) / planks];
    b.detail(() => b.box(F.WOOD, [0, height - 0.1 * thick, z], size));
  }
  b.box(F.PAINT, [0, height + thick, front - 0.04], [2 * half, 4 * thick, 0.08]);
  const slope = Math.atan2(height, ramp_length);
  const reach = Math.min(Math.hypot(height, ramp_length), length);
  for (const side of SIDES) {
    b.box(
      F.PAINT,
      [side * 0.96 * half, height - 0.4 * thick, middle],
      [0.1 * half, 1.4 * thick, length],
    );
    for (const [z, radius] of arches.filter(([at]) => at < front))
      mudguard(b, [side * (half - 0.3 * radius), radius, z], radius, radius);
    const [x, pivot] = [0.62 * side * half, [0, height, rear]];
    const ramp = () => {
      const [z, y] = [rear - reach * Math.cos(slope), height - reach * Math.sin(slope)];
      const outline = [
        [rear, height],
        [z, y],
        [z, y - 0.3 * thick],
        [rear, height - 0.3 * thick],
      ];
      b.slab(F.STEEL, outline, x - 0.24 * half, x + 0.24 * half);
    };
    if (!ramp_length) continue;
    b.joint({ pivot, input: SWING, rate: TURN / 2 + slope }, ramp);
  }
}

export function mudguard(b, center, radius, width, finish = F.SHADED) {
  const [x, y, z] = center;
  const edge = (angle) =>
    SIDES.map((side) => [
      x + (side * width) / 2,
      y + 1.3 * radius * Math.cos(angle),
      z + 1.3 * radius * Math.sin(angle),
    ]);
  const angles = [-1.3, -0.45, 0.45, 1.3];
  for (let index = 1; index < angles.length; index++)
    b.face(finish, [...edge(angles[index - 1]), ...edge(angles[index]).reverse()]);
}

/** A turret with a gun, which stands on the point `base`. Returns its roof's height. */
export function turret(b, base, radius, barrel) {
  const [x, y, z] = base;
  const ring = (up, size, ahead) =>
    circle([x, y + up * radius, z + ahead * radius], [0, 1, 0], size * radius, 8);
  b.loft(F.PAINT, [ring(0, 0.85, 0), ring(0.2, 1.05, -0.05), ring(0.7, 0.78, -0.12)]);
  const along = (reach) => [x, y + 0.38 * radius, z + reach];
  b.box(F.SHADED, along(0.9 * radius), [0.55 * radius, 0.4 * radius, 0.5 * radius]);
  b.rod(F.DARK_PAINT, along(0), along(barrel), 0.1 * radius, { sides: 6 });
  b.rod(F.TRIM, along(0.88 * barrel), along(1.01 * barrel), 0.14 * radius, { sides: 6 });
  return y + 0.7 * radius;
}
