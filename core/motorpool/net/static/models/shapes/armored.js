// Tanks, other tracked vehicles, and armoured cars.

import { mix } from "../../maths.js";
import { SIDES, section } from "../builder.js";
import * as F from "../finishes.js";
import * as fit from "./fittings.js";

const ROAD_WHEELS = 5;

export function armored(b, kind, { isTracked, hasGun }) {
  const { length, width } = kind;
  const [size, half, end] = [fit.scaleOf(kind), width / 2, length / 2];
  const height = Math.max(kind.height, (isTracked ? 0.75 : 0.95) * width);
  const roof = (isTracked && hasGun ? 0.62 : 0.86) * height;
  const sill = isTracked ? tracks(b, kind, 0.42 * height) : 0.48 * height;
  if (!isTracked) fit.roadWheels(b, kind, { least: 0.23 * width, proud: 0.03, rim: F.DARK_PAINT });
  const slope = { upper: [0.22, 0.75] };
  b.loft(F.PAINT, [
    section(-end, 0.96 * half, sill, mix(sill, roof, 0.6), slope),
    section(-0.85 * end, half, sill, roof, slope),
    section(0.5 * end, half, sill, roof, slope),
    section(end, 0.94 * half, sill, mix(sill, roof, 0.15), slope),
  ]);
  const belly = [
    [-end, sill],
    [end, sill],
    [0.72 * end, 0.35 * sill],
    [-0.85 * end, 0.35 * sill],
  ];
  b.slab(F.DARK_PAINT, belly, -0.58 * half, 0.58 * half);
  fit.stripes(b, half, [0.5 * end, 0.99 * end]);
  for (const z of [-0.78, -0.7, -0.62])
    b.detail(() => b.box(F.TRIM, [0, roof, z * end], [half, 0.05 * size, 0.045 * end]));
  const radius = Math.min((isTracked ? 0.66 : 0.42) * half, 0.45 * end);
  const top = hasGun
    ? fit.turret(
        b,
        [isTracked ? 0 : 0.15 * half, roof, isTracked ? 0 : -0.3 * end],
        radius,
        (isTracked ? 1.3 : 0.7) * end,
      )
    : roof;
  const hatch =
    isTracked && hasGun ? [-0.2 * radius, top, -0.2 * radius] : [-0.35 * half, roof, 0.08 * end];
  const [x, y, z] = hatch;
  b.rod(F.SHADED, hatch, [x, y + 0.1 * size, z], Math.min(0.34 * size, 0.5 * radius), { sides: 8 });
  b.seats.push({ eye: [x, y + 0.48 * size, z], posture: "seated", size: 0.9 * size });
  const aerial = (y) => [0.65 * half, y, -0.6 * end];
  b.detail(() => b.rod(F.BLACK, aerial(roof - 0.1), aerial(top + 1.1 * size), 0.015 * size));
  if (!isTracked || !hasGun)
    for (const side of SIDES)
      b.box(
        F.BLACK,
        [0.35 * side * half, mix(sill, roof, 0.86), 0.56 * end],
        [0.5 * half, 0.12 * size, 0.12 * end],
      );
  const lamp = mix(sill, roof, 0.06);
  fit.lamps(b, kind, [0.72 * half, lamp, end - 0.03], [0.8 * half, lamp + 0.05, -end]);
  fit.sirens(b, kind, roof, -0.55 * end, 0.5 * half);
  fit.towBall(b, kind);
  b.engine = [0, roof, -0.7 * end];
  b.lean = -0.5;
}

/** Returns the height of the tracks' top. */
function tracks(b, kind, height) {
  const [half, end] = [kind.width / 2, kind.length / 2];
  const outline = [
    [-0.72 * end, 0],
    [0.68 * end, 0],
    [0.96 * end, 0.55 * height],
    [0.9 * end, 0.96 * height],
    [-0.9 * end, 0.96 * height],
    [-0.96 * end, 0.55 * height],
  ];
  const radius = Math.min(0.36 * height, (0.66 * end) / (ROAD_WHEELS - 1));
  for (const side of SIDES) {
    b.slab(F.BLACK, outline, 0.6 * side * half, 0.97 * side * half);
    const roller = (z, y, size) =>
      fit.wheel(b, kind, -1, [0.92 * side * half, y, z], size, 0.14 * half, F.SHADED);
    for (let index = 0; index < ROAD_WHEELS; index++)
      roller(mix(-0.62, 0.58, index / (ROAD_WHEELS - 1)) * end, 1.12 * radius, 0.9 * radius);
    for (const way of SIDES) roller(0.82 * way * end, 0.64 * height, 0.65 * radius);
    outline.forEach(([z, y], index) => {
      const [nextZ, nextY] = outline[(index + 1) % outline.length];
      for (const share of index % 3 ? [0.25, 0.75] : []) {
        const link = [0.785 * side * half, mix(y, nextY, share), mix(z, nextZ, share)];
        b.detail(() => b.box(F.STEEL, link, [0.36 * half, 0.06 * height, 0.06 * height]));
      }
    });
  }
  return height;
}
