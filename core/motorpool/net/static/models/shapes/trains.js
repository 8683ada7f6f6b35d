// A locomotive, and the cars behind it.

import { mix } from "../../maths.js";
import { SIDES, section } from "../builder.js";
import * as F from "../finishes.js";
import * as fit from "./fittings.js";
import { boxBody, openBed, tankBody } from "./trucks.js";

const BOGIE_SHARE = 0.35;
const HALF_GAUGE = 0.75;
const COUPLING_SHARE = 0.07;

export const WAGONS = [(b, bay) => boxBody(b, bay, F.SHADED), tankBody, openBed].map(
  (load) => (b, kind) => load(b, underframe(b, kind)),
);

export function locomotive(b, kind) {
  const { front: end, half, floor, top, size } = underframe(b, kind);
  const belt = mix(floor, top, 0.6);
  const hood = (z, wide, high) =>
    section(z * end, wide * half, floor, high, { upper: [0.25, 0.12] });
  const roof = mix(floor, top, 0.82);
  b.loft(F.PAINT, [hood(-0.94, 0.66, roof - 0.1), hood(-0.88, 0.72, roof), hood(0.25, 0.72, roof)]);
  b.loft(
    (_, span) => (span ? F.YELLOW : F.PAINT),
    [
      hood(0.68, 0.8, belt),
      hood(0.86, 0.76, belt - 0.15 * size),
      hood(0.95, 0.55, belt - 0.45 * size),
    ],
  );
  b.box(F.PAINT, [0, (floor + belt) / 2, 0.465 * end], [1.96 * half, belt - floor, 0.43 * end]);
  b.box(F.YELLOW, [0, mix(floor, belt, 0.4), 0.465 * end], [1.98 * half, 0.25 * size, 0.435 * end]);
  b.box(F.YELLOW, [0, mix(floor, belt, 0.4), -0.3 * end], [1.46 * half, 0.25 * size, 1.15 * end]);
  const spec = { front: 0.68 * end, rear: 0.25 * end, base: belt, top, half: 0.98 * half };
  Object.assign(spec, { rakeFront: 0.25 * size, roof: F.STEEL, border: 0.11 * size });
  fit.cabin(b, spec);
  fit.interior(b, kind, spec, { hasWheel: false });
  for (const z of [-0.7, -0.45, -0.2]) {
    b.rod(F.TRIM, [0, roof, z * end], [0, roof + 0.12 * size, z * end], 0.36 * half, { sides: 8 });
    b.box(
      F.TRIM,
      [0, mix(floor, roof, 0.66), z * end],
      [1.46 * half, 0.25 * (roof - floor), 0.18 * end],
    );
  }
  b.engine = [0, top, 0.08 * end];
  b.rod(F.BLACK, [0, roof, 0.08 * end], b.engine, 0.18 * size, { sides: 6 });
  for (const side of SIDES) {
    const at = (z, up) => [0.95 * side * half, floor + up * size, z * end];
    b.detail(() => {
      b.rod(F.WHITE, at(-0.95, 0.8), at(0.25, 0.8), 0.03 * size);
      for (const z of [-0.95, -0.55, -0.15]) b.rod(F.WHITE, at(z, 0), at(z, 0.8), 0.03 * size);
    });
  }
  const plough = [
    [0.9 * end, floor],
    [end, floor],
    [1.07 * end, 0.2 * floor],
    [0.9 * end, 0.2 * floor],
  ];
  b.slab(F.RED, plough, -0.85 * half, 0.85 * half);
  const lamp = mix(floor, belt, 0.4);
  fit.lamps(b, kind, [0.52 * half, lamp, 0.95 * end], [0.6 * half, lamp, -0.94 * end]);
  fit.sirens(b, kind, top, 0.5 * end, 0.5 * half);
  if (kind.turret_count) fit.turret(b, [0, roof, -0.45 * end], 0.65 * half, 0.5 * end);
  b.hook = [0, floor, -end];
}

/** A floor on two bogies. Returns the room above it. */
function underframe(b, kind) {
  const length = kind.cars > 1 ? (1 - COUPLING_SHARE) * kind.car_length : kind.length;
  const [size, half, floor] = [fit.scaleOf(kind), kind.width / 2, 0.3 * kind.height];
  const [radius, gauge] = [Math.min(0.38 * floor, 0.06 * length), Math.min(HALF_GAUGE, 0.8 * half)];
  b.box(F.TRIM, [0, 0.86 * floor, 0], [2 * half, 0.24 * floor, length]);
  b.box(F.BLACK, [0, 0.75 * floor, 0], [0.25 * half, 0.2 * floor, length / (1 - COUPLING_SHARE)]);
  b.box(F.BLACK, [0, 0.55 * floor, 0], [1.4 * half, 0.45 * floor, 0.3 * length]);
  for (const way of SIDES) {
    const z = way * BOGIE_SHARE * length;
    b.box(F.TRIM, [0, 1.25 * radius, z], [2 * gauge + 0.34 * size, 0.5 * radius, 3.4 * radius]);
    for (const side of SIDES)
      for (const axle of SIDES)
        fit.wheel(
          b,
          kind,
          -1,
          [side * gauge, radius, z + 1.3 * axle * radius],
          radius,
          0.18 * size,
          F.STEEL,
        );
  }
  return { front: length / 2, rear: -length / 2, half, floor, top: kind.height, size };
}
