// Planes, helicopters and blimps.

import { mix, TURN } from "../../maths.js";
import { circle, SIDES, SPIN, section, X, Y, Z } from "../builder.js";
import * as F from "../finishes.js";
import * as fit from "./fittings.js";

const ROUND = { upper: [0.4, 0.25], lower: [0.4, 0.25] };
const TIP_SHARE = 0.86;

/** Blades that turn about `axis`, and the disc that they make at speed. */
export function rotor(b, hub, axis, radius, blades, rate) {
  const [first, second] = [X, Y, Z].filter((each) => each !== axis);
  const chord = 0.035 * radius + 0.04 * Math.min(radius, 1);
  b.joint({ pivot: hub, axis, input: SPIN, rate }, () => {
    for (let blade = 0; blade < blades; blade++) {
      const [sin, cos] = [Math.sin, Math.cos].map((of) => of((TURN * blade) / blades + 0.6));
      const ring = (out) =>
        [
          [-1, 0],
          [0.4, 0.25],
          [1, 0],
          [0.4, -0.25],
        ].map(([across, up]) => {
          const point = [...hub];
          point[first] += out * radius * cos - across * chord * sin;
          point[second] += out * radius * sin + across * chord * cos;
          point[axis] += up * chord;
          return point;
        });
      b.loft((_, span) => (span ? F.YELLOW : F.TRIM), [0, TIP_SHARE, 1].map(ring));
    }
  });
  const along = [X, Y, Z].map((each) => Number(each === axis));
  b.face(F.BLUR, circle(hub, along, radius, 16));
}

/** A wing or a fin from `root` to `tip`. Each is [x, y, z of the leading edge, chord]. */
function aerofoil(b, root, tip, finish = F.PAINT, tipFinish = F.RED) {
  const isUpright = Math.abs(tip[Y] - root[Y]) > Math.abs(tip[X] - root[X]);
  const ring = (share) => {
    const [x, y, z, chord] = root.map((value, at) => mix(value, tip[at], share));
    return [
      [0, 0],
      [0.28, 0.07],
      [1, 0],
      [0.28, -0.04],
    ].map(([back, up]) =>
      isUpright ? [x + up * chord, y, z - back * chord] : [x, y + up * chord, z - back * chord],
    );
  };
  b.loft((_, span) => (span ? tipFinish : finish), [0, TIP_SHARE, 1].map(ring));
}

function wings(b, [x, y, z, chord], tip, finish) {
  for (const side of SIDES)
    aerofoil(b, [side * x, y, z, chord], [side * tip[X], ...tip.slice(1)], finish);
}

/** Wheels on struts from the belly, and floats if the kind has a hull. */
function undercarriage(b, kind, belly, half) {
  kind.wheels.forEach(([x, z, radius], index) => {
    fit.wheel(b, kind, index, [x, radius, z], radius, 0.65 * radius);
    b.rod(F.STEEL, [x, radius, z], [Math.sign(x) * 0.6 * half, 1.3 * belly, z], 0.2 * radius);
  });
  for (const side of kind.has_hull ? SIDES : []) {
    const [x, end] = [0.45 * side * kind.width, kind.length / 2];
    const ring = (z, size) =>
      circle([x, mix(0.7, 0.4, size) * belly, z * end], [0, 0, 1], 0.5 * size * belly, 6);
    b.loft(F.CHROME, [ring(-0.6, 0.2), ring(-0.1, 1), ring(0.55, 1), ring(0.85, 0.2)]);
    for (const z of [0, 0.45 * end]) b.rod(F.STEEL, [x, 0.6 * belly, z], [0, 1.4 * belly, z], 0.05);
  }
}

export function plane(b, kind, isJet) {
  const { length, height } = kind;
  const [end, half] = [length / 2, Math.min(0.26 * kind.width, 0.1 * length)];
  // A wing that the server sized for a slow, heavy plane would be far longer than any real one.
  const span = Math.min(kind.wing_span ?? Infinity, (isJet ? 1 : 1.9) * length) / 2;
  const [belly, belt] = [0.24 * height, (isJet ? 0.56 : 0.58) * height];
  const ring = (z, wide, low, high) =>
    section(z * end, wide * half, mix(belly, belt, low), mix(belly, belt, high), {
      ...ROUND,
      upper: [0.14, 0.2],
    });
  const spec = isJet
    ? { front: 0.62 * end, rear: -0.05 * end, top: 0.8 * height, half: 0.62 * half, taper: 0.55 }
    : { front: 0.5 * end, rear: -0.3 * end, top: 0.85 * height, half: 0.86 * half, taper: 0.9 };
  Object.assign(spec, { base: belt, rakeFront: 0.18 * end, rakeRear: (isJet ? 0.2 : 0.28) * end });
  Object.assign(spec, { panes: isJet ? 1 : Math.max(Math.round(length / 4), 2) });
  if (isJet) {
    const rings = [ring(-1, 0.6, 0.25, 0.85), ring(-0.88, 0.8, 0.1, 1), ring(0, 1, 0, 1)];
    rings.push(
      ring(0.62, 0.75, 0.1, 1),
      ring(0.85, 0.42, 0.25, 0.75),
      ring(1.08, 0.02, 0.42, 0.44),
    );
    b.loft((_, at) => (at === 0 || at > 3 ? F.TRIM : F.PAINT), rings);
    const y = mix(belly, belt, 0.55);
    wings(b, [0.8 * half, y, 0.3 * end, 0.95 * end], [span, y, -0.45 * end, 0.22 * end]);
    wings(b, [0.5 * half, y, -0.66 * end, 0.32 * end], [0.45 * span, y, -0.92 * end, 0.14 * end]);
    aerofoil(b, [0, belt, -0.42 * end, 0.5 * end], [0, 1.1 * height, -0.85 * end, 0.17 * end]);
    for (const side of SIDES) {
      const at = (z) => [side * half, mix(belly, belt, 0.4), z * end];
      b.rod((at) => (at < 0 ? F.BLACK : F.SHADED), at(-0.4), at(0.35), 0.45 * half, { sides: 6 });
    }
  } else {
    const rings = [ring(-1, 0.12, 0.75, 1.08), ring(-0.3, 0.92, 0.1, 1), ring(0.1, 1, 0, 1)];
    rings.push(ring(0.5, 1, 0, 1), ring(0.82, 0.85, 0.1, 0.9), ring(0.92, 0.55, 0.3, 0.78));
    b.loft((side, at) => (at > 3 ? F.RED : side === 3 || side === 5 ? F.RED : F.PAINT), rings);
    const y = spec.top;
    wings(b, [0, y, 0.3 * end, 0.42 * end], [span, y + 0.03 * span, 0.26 * end, 0.3 * end]);
    wings(b, [0, belt, -0.72 * end, 0.27 * end], [0.32 * span, belt, -0.82 * end, 0.17 * end]);
    aerofoil(b, [0, belt, -0.6 * end, 0.38 * end], [0, 1.1 * height, -0.86 * end, 0.18 * end]);
    for (const side of SIDES)
      b.rod(
        F.CHROME,
        [side * half, 1.3 * belly, 0.1 * end],
        [0.42 * side * span, y, 0.14 * end],
        0.005 * length,
      );
    const hub = (z) => [0, mix(belly, belt, 0.55), z * end];
    b.rod(F.CHROME, hub(0.92), hub(1.03), 0.3 * half, { sides: 8, endRadius: 0.02 });
    rotor(b, hub(0.96), Z, 0.85 * hub(0)[Y], 2, 2.3);
  }
  fit.cabin(b, { ...spec, roof: isJet ? F.GLASS : F.PAINT });
  fit.interior(b, kind, spec, { hasWheel: !isJet });
  undercarriage(b, kind, belly, half);
  fit.headlight(b, kind, [0, 1.15 * belly, 0.75 * end], 0.3 * half, 0.2 * half);
  fit.sirens(b, kind, spec.top + 0.03 * end, 0.1 * end, 0.6 * half);
  b.engine = [0, belt, (isJet ? -0.9 : 0.7) * end];
  b.hook = [0, belt, -end];
}

export function helicopter(b, kind) {
  const { length, height } = kind;
  const [size, end, half] = [fit.scaleOf(kind), length / 2, 0.38 * kind.width];
  const [belly, roof] = [0.14 * height, 0.72 * height];
  const up = (share) => mix(belly, roof, share);
  const bevels = { upper: [0.3, 0.55], lower: [0.35, 0.22] };
  const ring = (z, wide, low, high) => section(z * end, wide * half, up(low), up(high), bevels);
  const rings = [ring(-1, 0.1, 0.72, 0.86), ring(-0.3, 0.26, 0.56, 0.9), ring(-0.1, 0.9, 0.08, 1)];
  rings.push(
    ring(0.16, 1, 0, 1),
    ring(0.44, 1, 0, 1),
    ring(0.68, 0.8, 0.04, 0.55),
    ring(0.8, 0.36, 0.14, 0.36),
  );
  const window = F.glazed(F.PAINT, 0.05 * size);
  b.loft((side, span) => {
    if (side === 3 || side === 5) return span > 1 ? window : F.PAINT;
    if (side === 4 && span > 3) return window;
    return side === 2 || side === 6 ? F.WHITE : side === 4 || side < 0 ? F.PAINT : F.SHADED;
  }, rings);
  const eye = up(0.72);
  fit.seatRows(b, kind, { front: 0.36 * end, rear: 0, eye, half: 0.72 * half });
  b.box(F.CABIN, [0, up(0.24), 0.27 * end], [1.7 * half, 0.04, 0.7 * end]);
  b.detail(() =>
    b.box(F.TRIM, [0, up(0.36), 0.58 * end], [0.6 * half, 0.24 * (roof - belly), 0.06 * end]),
  );
  const cowl = (z, wide, high) =>
    section(z * end, wide * half, up(0.88), roof + high * height, ROUND);
  b.loft(F.SHADED, [
    cowl(-0.3, 0.25, 0.02),
    cowl(-0.1, 0.55, 0.12),
    cowl(0.2, 0.55, 0.12),
    cowl(0.34, 0.4, 0),
  ]);
  const hub = [0, 0.95 * height, 0.08 * end];
  b.rod(F.STEEL, [0, roof, hub[Z]], [0, 0.98 * height, hub[Z]], 0.14 * half, { sides: 6 });
  rotor(b, hub, Y, end, 4, 1);
  aerofoil(b, [0, up(0.75), -0.84 * end, 0.17 * end], [0, 0.92 * height, -0.96 * end, 0.1 * end]);
  wings(b, [0, up(0.76), -0.62 * end, 0.11 * end], [0.9 * half, up(0.76), -0.64 * end, 0.08 * end]);
  rotor(b, [0.2 * half, up(0.9), -0.95 * end], X, 0.17 * end, 2, 2.3);
  if (kind.wing_span)
    wings(
      b,
      [half, up(0.3), 0.2 * end, 0.25 * end],
      [kind.wing_span / 2, up(0.3), 0.15 * end, 0.18 * end],
    );
  if (kind.wheels.length || kind.has_hull) undercarriage(b, kind, belly + 0.1, half);
  else skids(b, 1.15 * half, belly, end);
  fit.headlight(b, kind, [0, up(0.22), 0.8 * end], 0.3 * size, 0.14 * size);
  b.box(F.TAILLIGHT, [0, up(0.79), -end], [0.12 * size, 0.12 * size, 0.12 * size]);
  fit.sirens(b, kind, roof, 0.39 * end, 0.5 * half);
  b.engine = [0, roof, -0.25 * end];
  b.hook = [0, belly, 0];
}

function skids(b, out, belly, end) {
  const radius = 0.014 * end;
  for (const side of SIDES) {
    const at = (z, y = radius) => [side * out, y, z * end];
    b.rod(F.TRIM, at(-0.15), at(0.58), radius);
    b.rod(F.TRIM, at(0.58), at(0.68, 0.5 * belly), radius);
    for (const z of [0.02, 0.42])
      b.rod(F.TRIM, at(z), [0.6 * side * out, 1.4 * belly, z * end], radius);
  }
}

export function blimp(b, kind) {
  const { length, width, height } = kind;
  const [end, radius] = [length / 2, Math.min(width / 2, 0.38 * height)];
  const [axis, keel] = [height - radius, height - 2 * radius];
  const outline = [
    [-1, 0.03],
    [-0.8, 0.4],
    [-0.5, 0.76],
    [-0.15, 0.97],
    [0.2, 1],
    [0.55, 0.9],
    [0.8, 0.64],
    [0.94, 0.34],
    [1, 0.06],
  ];
  const rings = outline.map(([z, size]) =>
    circle([0, 0, z * end], [0, 0, 1], size, 14).map(([x, y, at]) => [
      (x * width) / 2,
      axis + y * radius,
      at,
    ]),
  );
  const band = F.plain(0x2f66b0);
  b.loft(
    (side, span) => (span > 6 ? F.RED : [2, 3, 9, 10].includes(side) && span > 0 ? band : F.PAINT),
    rings,
  );
  wings(
    b,
    [0.25 * width, axis, -0.55 * end, 0.36 * end],
    [0.56 * width, axis, -0.76 * end, 0.2 * end],
    F.RED,
  );
  for (const way of SIDES)
    aerofoil(
      b,
      [0, axis + 0.5 * way * radius, -0.55 * end, 0.36 * end],
      [0, axis + 1.1 * way * radius, -0.76 * end, 0.2 * end],
      F.RED,
    );
  const [half, top] = [0.17 * width, keel + 0.12 * radius];
  const spec = { front: 0.36 * end, rear: -0.14 * end, base: 0.45 * top, top, half, panes: 4 };
  Object.assign(spec, { taper: 1, rakeFront: 0.02 * end, frame: F.WHITE });
  const hull = (z, wide, low) =>
    section(z * end, wide * half, low * top, spec.base, { upper: [0, 0], lower: [0.35, 0.5] });
  b.loft(band, [
    hull(-0.2, 0.5, 0.25),
    hull(-0.14, 1, 0),
    hull(0.36, 1, 0),
    hull(0.41, 0.55, 0.22),
  ]);
  fit.cabin(b, spec);
  fit.interior(b, kind, spec);
  for (const side of SIDES) {
    const at = (z, out = 2) => [out * side * half, 0.5 * top, z * end];
    b.rod(F.STEEL, at(-0.1, 1), at(-0.1), 0.06 * half);
    b.rod(F.CHROME, at(-0.04), at(-0.16), 0.3 * half, { sides: 8, endRadius: 0.18 * half });
    rotor(b, at(-0.165), Z, 0.75 * half, 3, 1.6 * side);
  }
  fit.headlight(b, kind, [0, 0.33 * top, 0.41 * end], 0.4 * half, 0.2 * half);
  b.engine = [2 * half, 0.5 * top, -0.15 * end];
}
