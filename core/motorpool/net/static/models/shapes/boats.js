// Boats: open ones, rowing boats, and ships with a wheelhouse.

import { mix } from "../../maths.js";
import { SIDES, SWING, Y } from "../builder.js";
import * as F from "../finishes.js";
import * as fit from "./fittings.js";

const SHIP_METRES = 8;
// Along the hull: the place, the beam, the keel's rise and the gunwale's.
const LINES = [
  [-1, 0.88, 0, 1],
  [-0.4, 1, 0, 1],
  [0.3, 0.94, 0, 1.05],
  [0.72, 0.56, 0.14, 1.14],
  [1, 0.02, 0.85, 1.22],
];

export function boat(b, kind) {
  const [size, half, end] = [fit.scaleOf(kind), kind.width / 2, kind.length / 2];
  const [isRowed, isShip] = [kind.power === "stamina", kind.length >= SHIP_METRES];
  const side = (isShip ? 0.4 : isRowed ? 0.45 : 0.58) * kind.height;
  const sole = (isShip ? 0.85 : 0.5) * side;
  const [outer, inner, band] = isRowed
    ? [F.WOOD, F.DARK_WOOD, F.DARK_WOOD]
    : [F.PAINT, F.WHITE, F.plain(0x24528c)];
  const rings = LINES.map(([z, beam, keel, sheer], index) => {
    const [top, isDecked] = [sheer * side, index > 2 && !isRowed];
    const floor = isDecked ? 1.04 * top : Math.max(sole, mix(keel * side, top, 0.5));
    const right = [
      [0.72, mix(keel * side, top, 0.2)],
      [0.96, mix(keel * side, top, 0.7)],
      [1, mix(keel * side, top, 0.88)],
      [1, top],
      [0.84, top],
      [0.76, floor],
    ];
    const points = [[0, keel * side], ...right, ...right.map(([x, y]) => [-x, y]).reverse()];
    return points.map(([x, y]) => [x * beam * half, y, z * end]);
  });
  const strakes = [F.DARK_PAINT, outer, band, outer, outer, inner, F.WOOD];
  b.loft((at, span) => {
    if (at < 0) return null;
    const strake = Math.min(at, 12 - at);
    return span > 1 && strake > 4 && !isRowed ? F.PAINT : strakes[strake];
  }, rings);
  const stern = rings[0].filter((_, at) => at < 5 || at > 8);
  b.loft(outer, [stern, stern.map(([x, y, z]) => [x, y, z + 0.12 * size])]);
  b.hook = [0, side, -end];
  b.engine = [0, side + 0.3 * size, -end];
  if (isShip) return wheelhouse(b, kind, sole);
  const eye = sole + (isRowed ? 0.82 : 1) * size;
  fit.seatRows(b, kind, {
    front: -0.05 * end,
    rear: -0.7 * end,
    eye,
    half: 0.72 * half,
    backs: !isRowed,
  });
  if (isRowed) return oars(b, kind, side);
  const corner = (x, z, up) => [x * half, 1.04 * side + up * size, z * end - 0.7 * up * size];
  const posts = [
    [-0.9, 0.1],
    [-0.62, 0.4],
    [0.62, 0.4],
    [0.9, 0.1],
  ];
  posts.slice(1).forEach((to, index) => {
    const from = posts[index];
    const pane = [corner(...from, 0), corner(...to, 0), corner(...to, 0.32), corner(...from, 0.32)];
    b.face(F.glazed(F.CHROME, 0.025 * size), pane);
  });
  b.box(F.PAINT, [0, mix(sole, side, 0.6), 0.42 * end], [1.2 * half, side - sole, 0.42 * end]);
  fit.steeringWheel(b);
  fit.stripes(b, half / 2, [0.42 * end, 0.6 * end]);
  b.joint({ pivot: [0, 0, -end], steer: -1 }, () => {
    const at = (y) => [0, y, -end - 0.16 * size];
    b.box(F.TRIM, at(side + 0.16 * size), [0.36 * size, 0.4 * size, 0.5 * size]);
    b.box(F.CHROME, at(side + 0.1 * size), [0.37 * size, 0.07 * size, 0.51 * size]);
    b.box(F.STEEL, at(side / 2), [0.1 * size, side, 0.2 * size]);
  });
  fit.headlight(b, kind, [0, 1.25 * side, 0.8 * end], 0.18 * size, 0.1 * size);
  if (!kind.has_sirens) return;
  const arch = (x, y) => [x * half, y, -0.8 * end];
  for (const way of SIDES)
    b.rod(F.CHROME, arch(0.85 * way, side), arch(0.5 * way, eye + 0.4), 0.04);
  fit.sirens(b, kind, eye + 0.4, -0.8 * end, 0.5 * half);
}

function oars(b, { width, length }, side) {
  for (const z of [-0.7, -0.15, 0.4])
    b.box(F.WOOD, [0, 0.8 * side, (z * length) / 2], [0.8 * width, 0.05, 0.07 * length]);
  for (const way of SIDES) {
    const at = (out, up) => [way * out * width, up * side, 0.05 * length];
    b.joint({ pivot: at(0.48, 1), axis: Y, input: SWING, rate: 0.7 * way }, () => {
      b.rod(F.WOOD, at(0.15, 1.5), at(0.95, 0.45), 0.015 * width);
      b.box(F.WOOD, at(1, 0.4), [0.2 * width, 0.3 * side, 0.015 * width]);
    });
  }
}

function wheelhouse(b, kind, sole) {
  const [half, end, top] = [0.3 * kind.width, kind.length / 2, Math.max(kind.height, sole + 2)];
  const base = top - 0.95;
  const spec = { front: 0.3 * end, rear: -0.25 * end, base, top, half, rakeFront: 0.25 };
  Object.assign(spec, { taper: 0.95, panes: 3, frame: F.WHITE, roof: F.PAINT });
  b.box(F.WHITE, [0, (sole + base) / 2, 0.045 * end], [2 * half, base - sole, 0.59 * end]);
  fit.cabin(b, spec);
  fit.interior(b, kind, spec);
  b.engine = [0, top + 0.2, -0.38 * end];
  b.rod(F.RED, [0, sole, -0.38 * end], [0, top - 0.1, -0.38 * end], 0.35 * half, { sides: 8 });
  b.rod(F.BLACK, [0, top - 0.1, -0.38 * end], b.engine, 0.35 * half, { sides: 8 });
  b.rod(F.CHROME, [0, top, 0], [0, top + 1.4, 0], 0.05);
  fit.headlight(b, kind, [0, top + 0.1, 0.2 * end], 0.3, 0.2);
  fit.sirens(b, kind, top, 0.1 * end, 0.6 * half);
  if (kind.turret_count) fit.turret(b, [0, 0.46 * kind.height, 0.6 * end], 0.6, 1.8);
}
