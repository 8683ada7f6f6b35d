// Karts, quads and bikes, whose riders sit in the open.

import { mix } from "../../maths.js";
import { circle, SIDES, section } from "../builder.js";
import * as F from "../finishes.js";
import * as fit from "./fittings.js";

export function kart(b, kind) {
  const { length, width } = kind;
  const [size, half, end] = [Math.min(1, length / 1.9, width / 1.1), width / 2, length / 2];
  kind.wheels.forEach(([x, z, radius], index) =>
    fit.wheel(b, kind, index, [x, radius, z], radius, 1.4 * radius, F.YELLOW),
  );
  const up = (metres) => metres * size;
  b.box(F.TRIM, [0, up(0.09), 0], [1.1 * half, up(0.06), 0.9 * length]);
  b.loft(F.PAINT, [
    section(0.2 * end, 0.22 * half, up(0.1), up(0.48)),
    section(0.72 * end, 0.36 * half, up(0.08), up(0.26)),
    section(0.8 * end, 0.8 * half, up(0.07), up(0.22)),
    section(end, 0.66 * half, up(0.07), up(0.13)),
  ]);
  fit.stripes(b, half / 2, [0.21 * end, 0.72 * end, 0.8 * end, 0.99 * end]);
  for (const side of SIDES) {
    const pod = [-0.32, 0.42].map((z) => [z * end, up(0.07)]);
    pod.push([0.3 * end, up(0.22)], [-0.32 * end, up(0.28)]);
    b.slab(F.PAINT, pod, 0.52 * side * half, 0.95 * side * half);
    b.box(F.TRIM, [0.35 * side * half, up(0.36), -0.88 * end], [up(0.04), up(0.5), up(0.1)]);
  }
  b.box(F.PAINT, [0, up(0.62), -0.9 * end], [1.5 * half, up(0.04), up(0.28)]);
  b.box(F.TRIM, [0, up(0.16), -0.96 * end], [1.8 * half, up(0.1), up(0.08)]);
  b.box(F.TAILLIGHT, [0, up(0.24), -0.96 * end], [up(0.2), up(0.08), up(0.06)]);
  b.engine = [0, up(0.3), -0.72 * end];
  b.box(F.STEEL, [0, up(0.24), -0.72 * end], [0.7 * half, up(0.26), up(0.26)]);
  const front = -0.2 * end;
  fit.seatRows(b, kind, { front, rear: front, eye: up(0.84), half: 0.8 * half, size });
  fit.steeringWheel(b);
  fit.headlight(b, kind, [0, up(0.2), 0.9 * end], up(0.3), up(0.1));
  fit.sirens(b, kind, up(0.64), -0.9 * end, 0.4 * half);
  b.hook = [0, up(0.2), -end];
}

/** A bike, or with more than two wheels a quad. */
export function bike(b, kind) {
  const isQuad = kind.wheels.some(([x]) => x);
  const [size, isPedalled] = [Math.min(1.15, kind.length / 2.1), kind.power === "stamina"];
  const places = kind.wheels.map(([, z]) => z);
  // An imported quad has a car's box, and is drawn no longer than its rider can reach.
  const reach = Math.max(Math.min(Math.max(...places), 0.75 * size), 0.3 * size);
  const squeeze = reach / Math.max(...places.map(Math.abs), reach);
  const radius = Math.min(kind.wheels[0]?.[2] ?? 0.3, 0.45 * size);
  const at = (y, z, x = 0) => [x * size, y * size, z * reach];
  const tire = size * (isQuad ? 0.3 : isPedalled ? 0.05 : 0.15);
  kind.wheels.forEach(([x, z], index) => {
    const center = [Math.sign(x) * Math.min(Math.abs(x), 0.5 * size), radius, z * squeeze];
    fit.wheel(b, kind, index, center, radius, tire);
    if (isQuad || (!isPedalled && z < 0)) fit.mudguard(b, center, radius, 1.2 * tire, F.PAINT);
  });
  const [head, hub] = [at(0.95, 0.62), [0, radius, reach]];
  b.joint({ pivot: isQuad ? head : at(0, 0.85), steer: 1 }, () => {
    for (const side of SIDES) {
      if (!isQuad)
        b.rod(
          F.CHROME,
          at(0.98, 0.62, 0.08 * side),
          [0.09 * side * size, hub[1], hub[2]],
          0.028 * size,
        );
      b.rod(F.BLACK, at(1, 0.6), at(1.08, 0.5, 0.36 * side), 0.025 * size);
    }
    if (!isPedalled) {
      const [low, high] = [
        [1, 0.8, 0.16],
        [1.28, 0.66, 0.12],
      ].map(([y, z, x]) => SIDES.map((side) => at(y, z, side * x)));
      b.face(F.glazed(F.PAINT, 0.02 * size), [...low, ...high.reverse()]);
    }
    if (!isQuad && !isPedalled) fit.mudguard(b, hub, 0.9 * radius, 1.1 * tire, F.PAINT);
  });
  if (isPedalled) {
    const [crank, saddle, rear] = [at(0.3, -0.15), at(0.86, -0.4), [0, radius, -reach]];
    const tubes = [crank, head, saddle, crank, rear, saddle];
    tubes.slice(1).forEach((to, index) => b.rod(F.PAINT, tubes[index], to, 0.03 * size));
    b.box(F.BLACK, at(0.9, -0.42), [0.15 * size, 0.06 * size, 0.28 * size]);
    b.face(F.STEEL, circle(crank, [1, 0, 0], 0.11 * size, 8));
  } else {
    const wide = isQuad ? 1.8 : 1;
    const ring = (z, half, bottom, top) =>
      section(z * reach, half * size * wide, bottom * size, top * size, { upper: [0.4, 0.3] });
    b.loft(
      (side, span) => (span === 1 && side > 2 && side < 6 ? F.BLACK : F.PAINT),
      [
        ring(-1.4, 0.07, 0.84, 0.92),
        ring(-1.05, 0.14, 0.72, 0.88),
        ring(-0.15, 0.14, 0.6, 0.8),
        ring(0.15, 0.2, 0.6, 0.98),
        ring(0.7, 0.15, 0.68, 0.96),
        ring(isQuad ? 1.3 : 0.9, 0.1, 0.72, 0.88),
      ],
    );
    b.box(F.STEEL, at(0.44, 0), [0.28 * size * wide, 0.36 * size, 0.75 * reach]);
    b.rod(F.CHROME, at(0.3, 0, 0.17), at(0.5, -1.25, 0.19), 0.04 * size, {
      sides: 6,
      endRadius: 0.06 * size,
    });
    b.box(F.TAILLIGHT, at(0.87, -1.42), [0.14 * size, 0.07 * size, 0.05 * size]);
    fit.sirens(b, kind, 0.92 * size, -1.3 * reach, 0.2 * size);
  }
  const lamp = (isPedalled ? 0.07 : 0.16) * size;
  fit.headlight(b, kind, at(0.82, isQuad ? 1.3 : isPedalled ? 0.78 : 0.92), lamp, lamp);
  for (let seat = 0; seat < Math.min(kind.seats, 2); seat++) {
    const eye = at(1.46 + 0.07 * seat, mix(-0.25, -0.85, seat));
    b.seats.push({ eye, posture: "astride", size: Math.min(size, 1) });
  }
  b.engine = at(0.6, 0);
  b.hook = at(0.5, -1.4);
  b.lean = isQuad ? -1 : 1;
}
