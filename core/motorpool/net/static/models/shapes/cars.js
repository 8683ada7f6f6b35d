// Cars, vans, pickups and buses: a body with a cabin on it.

import { mix } from "../../maths.js";
import { SIDES } from "../builder.js";
import * as F from "../finishes.js";
import * as fit from "./fittings.js";

// Heights are shares of the height, and places along it of the length. Imported kinds all have a
// sedan's box, so `tall` and `wheel` are the least height and wheel radius, as shares of the width.
const SEDAN = {
  tall: 0,
  belt: 0.62,
  nose: 0.53,
  tail: 0.6,
  wheel: 0,
  lift: 0,
  taper: 0.84,
  front: 0.21,
  rear: -0.34,
  rakeFront: 0.13,
  rakeRear: 0.1,
  panes: 2,
};
const OFFROADER = {
  ...SEDAN,
  tall: 1.02,
  belt: 0.62,
  nose: 0.58,
  tail: 0.62,
  wheel: 0.22,
  taper: 0.92,
  front: 0.2,
  rear: -0.48,
  rakeFront: 0.05,
  rakeRear: 0.02,
  panes: 3,
  hasSpare: true,
};
const PICKUP = { ...OFFROADER, tall: 0.95, rear: -0.1, panes: 1, hasSpare: false, hasBed: true };
const VAN = {
  ...SEDAN,
  tall: 1.15,
  belt: 0.56,
  nose: 0.46,
  tail: 0.56,
  wheel: 0.19,
  taper: 0.93,
  front: 0.34,
  rear: -0.495,
  rakeFront: 0.11,
  rakeRear: 0.01,
  panes: 3,
};
export const CARS = {
  sedan: SEDAN,
  coupe: {
    ...SEDAN,
    belt: 0.63,
    nose: 0.45,
    tail: 0.64,
    taper: 0.78,
    hasSpoiler: true,
    front: 0.2,
    rear: -0.4,
    rakeFront: 0.16,
    rakeRear: 0.21,
    panes: 1,
  },
  hatchback: { ...SEDAN, tall: 0.82, belt: 0.6, nose: 0.5, rear: -0.485, front: 0.23 },
  offroader: OFFROADER,
  pickup: PICKUP,
  monster: { ...PICKUP, tall: 0.85, wheel: 0.37, lift: 1.15, proud: 0.2 },
  van: VAN,
  ambulance: { ...VAN, tall: 1.25, belt: 0.52, tail: 0.52, isMedical: true },
  bus: {
    ...VAN,
    tall: 1.1,
    belt: 0.52,
    nose: 0.52,
    tail: 0.52,
    taper: 0.96,
    isBus: true,
    front: 0.495,
    rakeFront: 0.025,
    rakeRear: 0.005,
  },
};

export function car(b, kind, style) {
  const { length, width } = kind;
  const [size, half, end] = [fit.scaleOf(kind), width / 2, length / 2];
  const arches = fit.roadWheels(b, kind, { least: style.wheel * width, proud: style.proud });
  const radius = Math.max(0.2 * size, ...arches.map(([, each]) => each));
  const [height, lift] = [Math.max(kind.height, style.tall * width), style.lift * radius];
  const up = (share) => lift + share * height;
  const [belt, nose, tail] = [style.belt, style.nose, style.tail].map(up);
  const floor = lift + Math.min(0.68 * radius, 0.2 * height);
  const [front, rear, corner] = [style.front * length, style.rear * length, 0.22 * size];
  const [blunt, chin] = [style.isBus ? 0.98 : 0.88, floor + 0.06 * size];
  const stations = [
    [
      -end,
      (style.rear < -0.45 ? 0.97 : blunt) * half,
      chin,
      tail - (rear > corner - end ? 0.05 * size : 0),
    ],
    [corner - end, half, floor, tail],
    [Math.max(rear, 1.1 * corner - end), half, floor, belt],
    [Math.min(front, end - 1.1 * corner), half, floor, belt],
    [end - corner, half, floor, mix(nose, belt, 0.25)],
    [end, blunt * half, chin, style.isBus ? nose : nose - 0.06 * size],
  ];
  const bevels = { upper: [0.07, 0.14], lower: [0.04, 0.16] };
  fit.shell(
    b,
    (side) => (side === 1 || side === 7 ? F.DARK_PAINT : null),
    stations,
    lift ? [] : arches,
    bevels,
  );
  b.box(
    F.BLACK,
    [0, mix(floor, nose, 0.3) - lift / 2, 0],
    [1.3 * half, 0.62 * (nose - floor), 0.86 * length],
  );

  const isPolice = kind.has_sirens && !style.isMedical;
  const panes = style.isBus ? Math.max(Math.round(length / 1.3), 2) : style.panes;
  const isClosed = style.tall > 1.1 && (kind.seats < 5 || kind.has_sirens);
  const spec = {
    front,
    rear,
    base: belt,
    top: up(1),
    half: 0.93 * half,
    taper: style.taper,
    panes,
    rakeFront: style.rakeFront * length,
    rakeRear: style.rakeRear * length,
    ...{
      glazedPanes: isClosed ? 1 : panes,
      hasBack: !isClosed,
      roof: style.isBus ? F.WHITE : F.PAINT,
    },
  };
  fit.cabin(b, spec);
  fit.interior(b, kind, spec);
  fit.mirrors(b, kind, spec);
  const roof = [rear + spec.rakeRear + 0.2 * size, front - spec.rakeFront - 0.2 * size];
  fit.stripes(b, half, roof);
  fit.stripes(
    b,
    half,
    [front + 0.02, end - corner, end - 0.01].filter((z) => z > front),
  );
  ends(b, kind, { floor, nose: stations[5][3], tail: stations[0][3], half: blunt * half });
  fit.sirens(b, kind, spec.top, roof[1] - 0.2 * size, 0.6 * half);
  fit.towBall(b, kind);
  b.engine = [0, nose, mix(front, end, 0.5)];
  b.lean = -1;

  const [axles, band] = [arches.map(([z]) => z), mix(floor, belt, 0.55)];
  const doors = [Math.min(...axles, 0) + 1.35 * radius, Math.max(...axles, 0) - 1.35 * radius];
  const flank = (finish, y, tall, from, to) =>
    b.box(finish, [0, y, (from + to) / 2], [width + 0.012, tall, Math.abs(to - from)]);
  if (isPolice) flank(F.plain(0x22407c), band, 0.5 * (belt - floor), doors[0], doors[1]);
  if (style.isBus)
    flank(F.WHITE, mix(floor, belt, 0.76), 0.1 * (belt - floor), corner - end, end - corner);
  if (style.isMedical) redCross(b, kind, spec, flank);
  if (style.hasBed) bed(b, half, belt, 0.1 * size - end, rear - 0.05 * size, size);
  if (style.hasSpare) {
    const spare = (z) => [0, mix(floor, belt, 0.8), z - end];
    b.rod(F.BLACK, spare(0), spare(-0.2 * size), 0.85 * radius, { sides: 10 });
    b.rod(F.SHADED, spare(0), spare(-0.22 * size), 0.5 * radius, { sides: 10 });
    for (const side of SIDES)
      b.box(
        F.TRIM,
        [0.62 * side * half, spec.top + 0.04, mix(...roof, 0.5)],
        [0.06, 0.06, roof[1] - roof[0]],
      );
  }
  if (style.hasSpoiler) {
    const z = 0.2 * size - end;
    b.box(F.TRIM, [0, tail + 0.15 * size, z], [1.8 * half, 0.035 * size, 0.28 * size]);
    for (const side of SIDES)
      b.box(
        F.TRIM,
        [0.6 * side * half, tail + 0.05 * size, z],
        [0.05 * size, 0.2 * size, 0.14 * size],
      );
  }
  if (/taxi|\bcab\b/i.test(kind.display_name))
    b.box(
      F.WHITE,
      [0, spec.top + 0.07 * size, mix(...roof, 0.6)],
      [0.5 * size, 0.15 * size, 0.18 * size],
    );
  if (kind.turret_count && !style.isBus) {
    const z = style.hasBed ? (rear - end) / 2 : mix(...roof, 0.4);
    const y = spec.top;
    b.rod(F.TRIM, [0, belt, z], [0, y, z], style.hasBed ? 0.1 * size : 0.01);
    fit.turret(b, [0, y, z], 0.45 * size, 1.4 * size);
  }
}

/** Bumpers, lamps, a grille and number plates. `nose` and `tail` are the heights of the two ends. */
function ends(b, kind, { floor, nose, tail, half }) {
  const [size, end] = [fit.scaleOf(kind), kind.length / 2];
  const [ahead, behind] = [nose, tail].map((top) => Math.min(top - 0.15 * size, floor + 0.6));
  for (const way of SIDES) {
    b.box(
      F.TRIM,
      [0, floor + 0.1 * size, way * (end - 0.06 * size)],
      [2.14 * half, 0.18 * size, 0.24 * size],
    );
    b.detail(() =>
      b.box(
        F.WHITE,
        [0, floor + 0.11 * size, way * (end + 0.06 * size)],
        [0.4 * size, 0.1 * size, 0.02],
      ),
    );
  }
  b.box(F.BLACK, [0, ahead, end], [0.85 * half, 0.14 * size, 0.04 * size]);
  fit.lamps(b, kind, [half, ahead, end - 0.02 * size], [half, behind, 0.01 * size - end]);
}

function bed(b, half, floor, rear, front, size) {
  const [middle, length, wall] = [(front + rear) / 2, front - rear, 0.09 * size];
  b.box(F.TRIM, [0, floor, middle], [1.7 * half, 0.02, length]);
  b.box(F.PAINT, [0, floor + wall, rear], [1.84 * half, 2 * wall, wall]);
  for (const side of SIDES)
    b.box(
      F.PAINT,
      [side * (0.93 * half - wall / 2), floor + wall, middle],
      [wall, 2 * wall, length],
    );
}

function redCross(b, { length }, { base, top, half, rear }, flank) {
  const [arm, z] = [0.5 * (top - base), rear + 0.27 * length];
  flank(F.RED, 0.82 * base, 0.12 * base, -0.44 * length, 0.3 * length);
  for (const side of SIDES) {
    const center = [0.97 * side * half, mix(base, top, 0.45), z];
    b.box(F.RED, center, [0.06 * half, arm, arm / 3]);
    b.box(F.RED, center, [0.06 * half, arm / 3, arm]);
  }
}
