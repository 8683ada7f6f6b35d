// Trucks and trailers: a frame, and on it a cab or a drawbar, and whatever carries the load.

import { clamp, mix } from "../../maths.js";
import { SIDES, section } from "../builder.js";
import * as F from "../finishes.js";
import * as fit from "./fittings.js";

// Each builds the part behind the cab, within a `bay`.
const LOADS = { open: openBed, box: boxBody, tank: tankBody, fire: fireBody, crane: towCrane };

export function truck(b, kind, load) {
  const { length, width } = kind;
  const [size, half, end] = [fit.scaleOf(kind), width / 2, length / 2];
  const top = Math.max(kind.height, 1.05 * width);
  const arches = fit.roadWheels(b, kind, { least: 0.19 * width, rim: F.WHITE });
  const radius = Math.max(0.2 * size, ...arches.map(([, each]) => each));
  const back = Math.min(kind.deck?.front ?? end - clamp(0.38 * length, 0, 2.7), end - 1.2 * size);
  const [floor, belt] = [Math.min(0.9 * radius, 0.25 * top), 0.62 * top];
  const bonnet = Math.max(end - back - 1.65 * size, 0.06 * size);
  const stations = [
    [back, half, floor, belt],
    [end - bonnet, half, floor, belt],
    [end, 0.9 * half, floor, belt - 0.16 * bonnet],
  ];
  fit.shell(b, () => null, stations, arches, { upper: [0.06, 0.08] });
  const spec = { front: end - bonnet, rear: back, base: belt, top, half: 0.94 * half, panes: 1 };
  Object.assign(spec, { rakeFront: 0.25 * size, taper: 0.92 });
  fit.cabin(b, spec);
  fit.interior(b, kind, spec);
  fit.mirrors(b, kind, spec);
  fit.stripes(b, half, [back + 0.25 * size, spec.front - 0.5 * size]);
  fit.sirens(b, kind, top, mix(back, spec.front, 0.55), 0.7 * half);
  const grille = mix(floor, stations[2][3], 0.56);
  b.box(F.CHROME, [0, grille, end], [0.95 * half, 0.56 * (belt - floor), 0.06 * size]);
  for (const bar of [-1, 0, 1])
    b.box(
      F.BLACK,
      [0, grille + 0.16 * bar * (belt - floor), end],
      [0.82 * half, 0.09 * (belt - floor), 0.09 * size],
    );
  b.box(
    F.TRIM,
    [0, floor + 0.06 * size, end - 0.05 * size],
    [2.02 * half, 0.26 * size, 0.3 * size],
  );
  const bed = kind.deck?.height ?? Math.min(2.3 * radius, 0.5 * top);
  const frame = Math.min(1.3 * radius, 0.6 * bed);
  b.box(F.BLACK, [0, frame, -0.05 * size], [1.1 * half, 0.7 * frame, length - 0.2 * size]);
  b.box(F.TRIM, [0, frame, 0.1 * size - end], [1.9 * half, 0.22 * size, 0.14 * size]);
  fit.lamps(
    b,
    kind,
    [0.9 * half, mix(floor, belt, 0.4), end - 0.02],
    [0.95 * half, frame, 0.04 * size - end],
  );
  for (const side of SIDES) {
    const at = (z) => [0.74 * side * half, frame, z];
    b.detail(() =>
      b.rod(F.CHROME, at(back - 0.2), at(back - 0.17 * length), 0.4 * frame, { sides: 8 }),
    );
  }
  const bay = { front: back - 0.12 * size, rear: -end, half, floor: bed, top, size };
  if (kind.deck) fit.deck(b, kind, []);
  else LOADS[load](b, bay);
  if (kind.turret_count)
    fit.turret(b, [0, top, mix(back, spec.front, 0.4)], 0.45 * size, 1.4 * size);
  fit.towBall(b, kind);
  b.engine = [0, belt, end - bonnet / 2];
  b.lean = -1;
}

export function trailer(b, kind, load) {
  const { length, height, hitch } = kind;
  const [size, half, end] = [Math.min(1, kind.width / 1.6), kind.width / 2, length / 2];
  const arches = fit.roadWheels(b, kind, { proud: 0.04, rim: F.WHITE });
  const radius = Math.max(0.1 * size, ...arches.map(([, each]) => each));
  const floor = kind.deck?.height ?? Math.min(2.3 * radius, 0.8 * height);
  const frame = Math.max(floor - 0.2 * size, floor / 2);
  if (kind.deck) fit.deck(b, kind, arches);
  else {
    const top = Math.max(height, floor + 0.3 * size);
    LOADS[load](b, { front: end, rear: -end, half, floor, top, size });
  }
  const coupling = [0, Math.min(0.5, floor), hitch];
  for (const side of SIDES) {
    const corner = [0.6 * side * half, frame, Math.min(end, hitch) - 0.2 * size];
    b.rod(F.TRIM, corner, coupling, 0.07 * size);
    b.rod(F.TRIM, corner, [corner[0], frame, -end], 0.07 * size);
  }
  b.box(F.CHROME, coupling, [0.16 * size, 0.14 * size, 0.3 * size]);
  b.box(F.TRIM, [0, frame, 0.06 * size - end], [2 * half, 0.2 * size, 0.1 * size]);
  fit.lamps(b, { ...kind, height: 2 }, null, [half, frame, -end]);
  fit.towBall(b, kind);
  const eye = [0, floor + 0.8 * size, end - 0.6 * size];
  const isOpen = kind.deck || load === "open";
  b.seats.push({ eye: isOpen ? eye : [0, height + 0.8 * size, 0], posture: "seated", size });
  b.engine = [0, floor, 0];
}

function platform(b, { front, rear, half, floor, size }, finish) {
  b.box(
    finish,
    [0, floor - 0.05 * size, (front + rear) / 2],
    [1.98 * half, 0.12 * size, front - rear],
  );
}

export function openBed(b, bay) {
  const { front, rear, half, floor, top, size } = bay;
  const [wall, middle] = [clamp(0.36 * (top - floor), 0.3 * size, 0.9), (front + rear) / 2];
  const [y, thick] = [floor + wall / 2, 0.08 * size];
  platform(b, bay, F.WOOD);
  for (const z of [front - thick / 2, rear + thick / 2])
    b.box(F.PAINT, [0, y, z], [2 * half - 2 * thick, wall, thick]);
  const posts = clamp(Math.round((front - rear) / 1.1), 1, 12);
  for (const side of SIDES) {
    b.box(
      F.PAINT,
      [side * (half - thick / 2), y - thick / 2, middle],
      [thick, wall + thick, front - rear],
    );
    for (let post = 0; post <= posts; post++) {
      const z = mix(rear + thick, front - thick, post / posts);
      b.detail(() =>
        b.box(
          F.DARK_PAINT,
          [side * half, y - thick / 2, z],
          [thick, wall + 1.2 * thick, 1.2 * thick],
        ),
      );
    }
  }
}

export function boxBody(b, bay, finish = F.WHITE) {
  const { front, rear, half, floor, top } = bay;
  const bevels = { upper: [0.06, 0.04] };
  const ends = [rear, front].map((z) => section(z, half, floor - 0.1, top + 0.05, bevels));
  const tall = top - floor;
  b.loft(finish, ends);
  const band = finish === F.WHITE ? F.PAINT : F.DARK_PAINT;
  b.box(
    band,
    [0, floor + 0.3 * tall, (front + rear) / 2],
    [2.02 * half, 0.2 * tall, 0.99 * (front - rear)],
  );
  for (const side of SIDES)
    b.box(F.STEEL, [0.12 * side * half, floor + tall / 2, rear], [0.04, 0.9 * tall, 0.06]);
}

export function tankBody(b, bay) {
  const { front, rear, half, floor, top } = bay;
  const radius = Math.min(half, 0.56 * (top - floor));
  const at = (share) => [0, floor + 0.95 * radius, mix(rear, front, share)];
  const drum = (finish, from, to, start, end = start) =>
    b.rod(finish, at(from), at(to), start * radius, { sides: 10, endRadius: end * radius });
  platform(b, bay, F.TRIM);
  drum(F.CHROME, 0.06, 0.94, 1);
  drum(F.CHROME, 0.06, 0, 1, 0.6);
  drum(F.CHROME, 0.94, 1, 1, 0.6);
  for (const share of [0.2, 0.72]) drum(F.PAINT, share, share + 0.08, 1.03);
  b.rod(F.TRIM, at(0.5), [0, floor + 2.1 * radius, at(0.5)[2]], 0.3 * radius, { sides: 8 });
}

function fireBody(b, bay) {
  const { front, rear, half, floor, size } = bay;
  const [top, length] = [mix(floor, bay.top, 0.72), front - rear];
  b.loft(
    F.PAINT,
    [rear, front].map((z) => section(z, half, floor - 0.1, top, { upper: [0.08, 0.08] })),
  );
  for (const share of [0.18, 0.5, 0.82]) {
    const locker = [2.02 * half, 0.66 * (top - floor), 0.26 * length];
    b.box(F.CHROME, [0, mix(floor, top, 0.46), mix(rear, front, share)], locker);
  }
  const rung = (x, share) => [
    x,
    mix(top + 0.25 * size, bay.top + 0.3 * size, share),
    rear + 1.05 * length * share,
  ];
  b.box(
    F.TRIM,
    [0, top + 0.1 * size, rear + 0.12 * length],
    [0.8 * half, 0.3 * size, 0.16 * length],
  );
  for (const side of SIDES)
    b.rod(F.WHITE, rung(0.3 * side * half, 0), rung(0.3 * side * half, 1), 0.07 * size);
  for (let share = 0.05; share < 1; share += 0.1)
    b.detail(() => b.rod(F.WHITE, rung(-0.3 * half, share), rung(0.3 * half, share), 0.04 * size));
}

function towCrane(b, bay) {
  const { front, rear, half, floor, top, size } = bay;
  openBed(b, { ...bay, top: floor });
  const tip = [0, top, rear + 0.1 * size];
  for (const side of SIDES)
    b.rod(F.YELLOW, [0.5 * side * half, floor, mix(rear, front, 0.8)], tip, 0.1 * size);
  b.rod(F.STEEL, [0, floor, mix(rear, front, 0.3)], tip, 0.06 * size);
  b.rod(F.BLACK, tip, [0, mix(floor, top, 0.5), tip[2]], 0.02 * size);
  b.box(F.RED, [0, mix(floor, top, 0.5), tip[2]], [0.12 * size, 0.2 * size, 0.12 * size]);
}
