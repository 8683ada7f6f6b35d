// Plugins' markers and routes, in the plain view and on the minimap. Lengths are in metres.

import { TURN } from "../maths.js";
import { readable } from "../screen/colors.js";
import { VOID } from "./colors.js";
import { lineThrough, oval, stroke } from "./draw.js";

/**
 * @import {Camera} from "./camera.js"
 * @import {PlacedMarker, Point, Route} from "../screen/state.js"
 */

const OUTLINE = "rgb(16 20 27 / 55%)";
const CHEVRON_METRES = 4;
const LEAST_CHEVRON_PIXELS = 36;
// These two are in pixels, with the marker's place at the origin.
const ARROW = new Path2D("M0 0L14 17H6V32H-6V17H-14Z");
const PILLAR_HEIGHT = 84;

/**
 * What lies on the ground, under the vehicles.
 * @param {CanvasRenderingContext2D} ctx
 * @param {Camera} camera
 * @param {PlacedMarker[]} markers
 * @param {Route[]} routes
 */
export function drawGroundMarks(ctx, camera, markers, routes) {
  const pixel = 1 / camera.scale;
  ctx.save();
  ctx.lineCap = ctx.lineJoin = "round";
  for (const { points, color } of routes) {
    stroke(ctx, lineThrough(points), "rgb(16 20 27 / 30%)", 14 * pixel);
    stroke(ctx, lineThrough(points), `${readable(color)}d0`, 11 * pixel);
    stroke(ctx, chevronsAlong(points, camera), OUTLINE, 2 * pixel);
  }
  for (const { marker, place } of markers) {
    const radius = Math.max(marker.radius, 7 * pixel);
    if (marker.shape === "arrow" || !camera.sees(place.x, place.z, radius + 4 * pixel)) continue;
    const color = readable(marker.color);
    // The glow hugs the rim, so that a large ring doesn't tint the whole view.
    const inner = Math.max(radius - 46 * pixel, 0);
    const glow = ctx.createRadialGradient(place.x, place.z, inner, place.x, place.z, radius);
    glow.addColorStop(0, `${color}14`);
    glow.addColorStop(1, `${color}70`);
    oval(ctx, glow, place.x, place.z, radius);
    stroke(ctx, circle(place, radius), OUTLINE, 7 * pixel);
    stroke(ctx, circle(place, radius), color, 4 * pixel);
  }
  ctx.restore();
}

/**
 * Pillars and arrows, which show over vehicles and roofs.
 * @param {CanvasRenderingContext2D} ctx
 * @param {Camera} camera
 * @param {PlacedMarker[]} markers
 */
export function drawUprightMarks(ctx, camera, markers) {
  for (const { marker, place } of markers) {
    if (marker.shape === "ring" || !camera.sees(place.x, place.z, 120 / camera.scale)) continue;
    const color = readable(marker.color);
    ctx.save();
    ctx.translate(place.x, place.z);
    ctx.scale(1 / camera.scale, 1 / camera.scale);
    if (marker.shape === "pillar") drawPillar(ctx, color);
    else {
      // Clear of the body that it follows, and of the name above that.
      if (marker.player !== null || marker.vehicle !== null)
        ctx.translate(0, 28 + 2.4 * camera.scale);
      ctx.lineJoin = "round";
      stroke(ctx, ARROW, VOID, 4);
      ctx.fillStyle = color;
      ctx.fill(ARROW);
    }
    ctx.restore();
  }
}

/**
 * @param {CanvasRenderingContext2D} ctx
 * @param {number} pixel The metres that one of the minimap's pixels covers.
 * @param {PlacedMarker[]} markers
 * @param {Route[]} routes
 */
export function drawMinimapMarks(ctx, pixel, markers, routes) {
  ctx.lineJoin = "round";
  for (const { points, color } of routes) {
    stroke(ctx, lineThrough(points), OUTLINE, 7 * pixel);
    stroke(ctx, lineThrough(points), readable(color), 4 * pixel);
  }
  for (const { marker, place } of markers) {
    // A goal stands out from the landmarks, of which the small ones are mere dots.
    const isDot = !marker.personal && marker.radius < 16 * pixel;
    const [least, width] = marker.personal ? [12, 6] : [0, isDot ? 7 : 3];
    const ring = circle(place, isDot ? 3 * pixel : Math.max(marker.radius, least * pixel));
    stroke(ctx, ring, VOID, (width + 3) * pixel);
    stroke(ctx, ring, readable(marker.color), width * pixel);
  }
}

/**
 * @param {CanvasRenderingContext2D} ctx
 * @param {string} color
 */
function drawPillar(ctx, color) {
  for (const [half, tint] of /** @type {const} */ ([
    [13, color],
    [4, "#ffffff"],
  ])) {
    const beam = ctx.createLinearGradient(0, 0, 0, PILLAR_HEIGHT);
    beam.addColorStop(0, `${tint}f0`);
    beam.addColorStop(1, `${tint}00`);
    ctx.fillStyle = beam;
    ctx.beginPath();
    ctx.ellipse(0, 0, half, half * 0.6, 0, TURN / 2, TURN);
    ctx.lineTo(half, PILLAR_HEIGHT);
    ctx.lineTo(-half, PILLAR_HEIGHT);
    ctx.fill();
  }
}

/**
 * @param {{x: number, z: number}} middle
 * @param {number} radius
 */
function circle({ x, z }, radius) {
  const path = new Path2D();
  path.arc(x, z, radius, 0, TURN);
  return path;
}

/**
 * Marks that show which way a route runs, on the part of it that is in view.
 * @param {Point[]} points
 * @param {Camera} camera
 */
function chevronsAlong(points, camera) {
  const path = new Path2D();
  // The spacing doubles in steps, so that the marks stay in place as the camera zooms.
  const apart =
    CHEVRON_METRES *
    2 ** Math.ceil(Math.log2(LEAST_CHEVRON_PIXELS / camera.scale / CHEVRON_METRES));
  const [reach, size] = [
    Math.hypot(camera.width, camera.height) / 2 / camera.scale,
    3 / camera.scale,
  ];
  let travelled = 0;
  for (let index = 1; index < points.length; index++) {
    const [[x, , z], [toX, , toZ]] = [points[index - 1], points[index]];
    const length = Math.hypot(toX - x, toZ - z);
    const [east, north] = [(toX - x) / length, (toZ - z) / length];
    const nearest = (camera.x - x) * east + (camera.z - z) * north;
    const first = Math.ceil((travelled + Math.max(nearest - reach, 0)) / apart) * apart - travelled;
    for (let along = first; along < Math.min(length, nearest + reach); along += apart) {
      const [tipX, tipZ] = [x + east * along, z + north * along];
      if (!camera.sees(tipX, tipZ, size)) continue;
      path.moveTo(tipX - (east + north) * size, tipZ - (north - east) * size);
      path.lineTo(tipX, tipZ);
      path.lineTo(tipX - (east - north) * size, tipZ - (north + east) * size);
    }
    travelled += length;
  }
  return path;
}
