// Canvas drawing helpers for the map. All lengths are in metres.

import { TURN } from "../maths.js";

/** Runs `draw` with the origin at a pose, +Y ahead of it and +X to its right. */
export function atPose(ctx, { x, z, yaw }, draw) {
  ctx.save();
  ctx.translate(x, z);
  ctx.rotate(-yaw);
  draw();
  ctx.restore();
}

/**
 * Fills a rounded rectangle, placed by its middle.
 * @param {number | DOMPointInit[]} radius
 */
export function roundRect(ctx, color, x, y, width, length, radius = 0) {
  ctx.fillStyle = color;
  ctx.beginPath();
  ctx.roundRect(x - width / 2, y - length / 2, width, length, radius);
  ctx.fill();
}

export function oval(ctx, color, x, y, across, along = across) {
  ctx.fillStyle = color;
  ctx.beginPath();
  ctx.ellipse(x, y, across, along, 0, 0, TURN);
  ctx.fill();
}

export function stroke(ctx, path, color, width) {
  Object.assign(ctx, { strokeStyle: color, lineWidth: width });
  ctx.stroke(path);
}

/** Fills what lies in `area` but outside `bounds`. */
export function drawBeyond(ctx, bounds, area, color) {
  const around = area.map((edge, at) => (at < 2 ? Math.min : Math.max)(edge, bounds[at]));
  ctx.beginPath();
  for (const [minX, minZ, maxX, maxZ] of [bounds, around])
    ctx.rect(minX, minZ, maxX - minX, maxZ - minZ);
  ctx.fillStyle = color;
  ctx.fill("evenodd");
}

/** @type {WeakMap<number[][], Path2D>} */
const lines = new WeakMap();

/** The line through points that each end in x, y and z. */
export function lineThrough(points) {
  if (!lines.has(points)) {
    const path = new Path2D();
    for (const point of points) path.lineTo(point.at(-3), point.at(-1));
    lines.set(points, path);
  }
  return lines.get(points);
}
