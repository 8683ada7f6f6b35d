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

export function polygon(ctx, color, points) {
  ctx.fillStyle = color;
  ctx.beginPath();
  for (const point of points) ctx.lineTo(...point);
  ctx.fill();
}

/** Fills an outline that is given as SVG path data. */
export function shape(ctx, color, outline) {
  ctx.fillStyle = color;
  ctx.fill(new Path2D(outline));
}

export function stroke(ctx, path, color, width, dashes = []) {
  Object.assign(ctx, { strokeStyle: color, lineWidth: width });
  ctx.setLineDash(dashes);
  ctx.stroke(path);
  ctx.setLineDash([]);
}

/** Fills what lies in `area` but outside `bounds`. */
export function drawBeyond(ctx, bounds, area, color) {
  ctx.beginPath();
  for (const [minX, minZ, maxX, maxZ] of [bounds, area])
    ctx.rect(minX, minZ, maxX - minX, maxZ - minZ);
  ctx.fillStyle = color;
  ctx.fill("evenodd");
}

/**
 * Where the shadow of a point this high falls. The sun is at the top left.
 * @returns {[number, number]}
 */
export const shadowOf = (x, z, height) => [x + height * 0.42, z - height * 0.36];
