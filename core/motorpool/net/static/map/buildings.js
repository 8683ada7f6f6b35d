// Boxes, as buildings that lean away from the middle of the view and cast shadows.

import { clamp, distanceToBody, hash, mix, offsetFrom } from "../maths.js";
import { lit, roofOf, SHADOW, surfaceLook } from "./colors.js";
import { atPose, polygon, roundRect, shadowOf } from "./draw.js";

const LOW_METRES = 1.6;
const STOREY_METRES = 3;
const MOST_METRES = 40;
const DETAILED = 400;
const PLASTER = [226, 219, 206];
const CONCRETE = [196, 198, 202];

export class Buildings {
  constructor(boxes, terrain) {
    this.all = boxes.map((box) => buildingOf(box, terrain)).filter(({ height }) => height >= 0);
  }

  /** The highest roof under a point, or -Infinity. */
  roofUnder(point) {
    let highest = -Infinity;
    for (const building of this.all)
      if (building.top > highest && building.top < point.y + LOW_METRES && covers(building, point))
        highest = building.top;
    return highest;
  }

  /** Those on screen, outermost first, since the nearer hide their walls. */
  inView(camera) {
    const gap = ({ x, z }) => Math.hypot(x - camera.x, z - camera.z);
    return this.all
      .filter(({ x, z, radius }) => camera.sees(x, z, radius))
      .sort((a, b) => gap(b) - gap(a));
  }
}

const covers = (building, point) =>
  Math.abs(point.x - building.x) < building.radius && !distanceToBody(point, building, building);

function buildingOf({ center, size, yaw, name, surface }, terrain) {
  const [[x, y, z], [width, tall, length]] = [center, size];
  const top = y + tall / 2;
  const height = Math.min(top - terrain.surfaceAt(x, z) + 0.01, MOST_METRES);
  const corner = (u, v) => offsetFrom({ x, z, yaw }, (u * width) / 2, (v * length) / 2);
  const corners = [corner(-1, -1), corner(1, -1), corner(1, 1), corner(-1, 1)];
  const isLow = height < LOW_METRES;
  const isHouse = !surface && height > 2.4 && Math.min(width, length) > 3;
  const roof = surface ? surfaceLook(surface).rgb : isHouse ? roofOf(name) : CONCRETE;
  const radius = Math.hypot(width, length) / 2 + height;
  return { x, z, yaw, width, length, height, top, name, corners, roof, radius, isHouse, isLow };
}

export function drawShadows(ctx, buildings) {
  if (buildings.length > DETAILED) return;
  // One path whose parts all wind the same way, so that overlaps get no darker.
  ctx.beginPath();
  for (const { corners, height } of buildings) {
    for (const [a, b] of sidesOf(corners)) {
      const [farA, farB] = [shadowOf(...a, height), shadowOf(...b, height)];
      if (faces(a, b, farA) <= 0) continue;
      ctx.moveTo(...a);
      for (const point of [farA, farB, b]) ctx.lineTo(...point);
    }
  }
  ctx.fillStyle = SHADOW;
  ctx.fill();
}

export function drawBuildings(ctx, camera, buildings) {
  for (const building of buildings) {
    if (buildings.length > DETAILED) {
      polygon(ctx, lit(building.roof, 0), building.corners);
      continue;
    }
    for (const [a, b] of sidesOf(building.corners)) {
      if (faces(a, b, [camera.x, camera.z]) > 0) drawWall(ctx, camera, building, a, b);
    }
    drawRoof(ctx, camera, building);
  }
}

/** Where a point this high is drawn, as if seen from above the middle of the screen. */
export function raised(camera, [x, z], height) {
  const lean = leanOf(camera, height);
  return [mix(camera.x, x, lean), mix(camera.z, z, lean)];
}

const leanOf = (camera, height) =>
  1 + height / Math.max(Math.max(camera.width, camera.height) / camera.scale, 100);
const sidesOf = (corners) => corners.map((corner, index) => [corner, corners[(index + 1) % 4]]);
/** Positive if the side from `a` to `b` has the point in front of it. */
const faces = (a, b, [x, z]) => (b[1] - a[1]) * (x - a[0]) - (b[0] - a[0]) * (z - a[1]);

function drawWall(ctx, camera, { height, isHouse }, a, b) {
  const run = Math.hypot(b[0] - a[0], b[1] - a[1]);
  const sun = (a[1] - b[1] + a[0] - b[0]) / run;
  const at = (share, up) => raised(camera, [mix(a[0], b[0], share), mix(a[1], b[1], share)], up);
  const patch = (color, from, to, low, high) =>
    polygon(ctx, color, [at(from, low), at(to, low), at(to, high), at(from, high)]);
  patch(lit(isHouse ? PLASTER : CONCRETE, sun * 0.17 - 0.24), 0, 1, 0, height);
  const bays = Math.floor(run / 2.8);
  if (!isHouse || camera.scale < 4 || bays > 60) return;
  for (let floor = 0; floor + STOREY_METRES <= height + 0.1; floor += STOREY_METRES) {
    for (let bay = 0; bay < bays; bay++)
      patch("#3f5068", (bay + 0.25) / bays, (bay + 0.75) / bays, floor + 0.9, floor + 2.3);
  }
}

function drawRoof(ctx, camera, { x, z, yaw, width, length, height, roof, isHouse }) {
  const [[topX, topZ], lean] = [raised(camera, [x, z], height), leanOf(camera, height)];
  atPose(ctx, { x: topX, z: topZ, yaw }, () => {
    ctx.scale(lean, lean);
    const visible = (metres) => Math.max(metres, 2 / camera.scale);
    roundRect(ctx, lit(roof, isHouse ? 0.28 : 0), 0, 0, visible(width), visible(length));
    if (!isHouse) return;
    roundRect(ctx, lit(roof, -0.25), 0, 0, width - 0.8, length - 0.8);
    roundRect(ctx, lit(roof, 0), 0.15, -0.15, width - 1.1, length - 1.1);
    if (camera.scale < 3) return;
    for (let seam = 2 - width / 2; seam < Math.min(width / 2 - 1, 100); seam += 1.6)
      roundRect(ctx, lit(roof, -0.07), seam, -0.15, 0.1, length - 1.1);
    for (let vent = 0; vent < clamp((width * length) / 120, 0, 3); vent++) {
      const u = (hash(x + vent, z) - 0.5) * (width - 4);
      const v = (vent % 2 ? -1 : 1) * (0.3 + hash(z, x + vent) * 0.2) * (length - 4);
      roundRect(ctx, SHADOW, u + 0.3, v - 0.25, 1.7, 1.3, 0.15);
      roundRect(ctx, "#d9dce1", u, v, 1.7, 1.3, 0.15);
      roundRect(ctx, "#8d95a3", u + 0.25, v, 0.8, 0.8, 0.4);
    }
  });
}
