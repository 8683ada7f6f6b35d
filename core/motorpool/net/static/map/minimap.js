// The player's surroundings from above, turned so that what the camera faces is up.

import { byId } from "../dom.js";
import { clamp, easing, mix } from "../maths.js";
import { ACCENT } from "../zone/colors.js";
import { STRANGER, VOID } from "./colors.js";
import { atPose, oval, stroke } from "./draw.js";
import { drawMinimapMarks } from "./markers.js";

const [LEAST_METRES, MOST_METRES, METRES_PER_SPEED] = [200, 480, 7];
// The chart is drawn once for a square this large, and again when the view nears its edge.
const [BACKDROP_METRES, BACKDROP_PIXELS] = [1024, 1024];
const SPARE_METRES = (BACKDROP_METRES - MOST_METRES * Math.SQRT2) / 2;
const ME = new Path2D("M0 15L11 -12L0 -6L-11 -12Z");

export class Minimap {
  #canvas = byId("minimap");
  #ctx = this.#canvas.getContext("2d");
  #backdrop = new OffscreenCanvas(BACKDROP_PIXELS, BACKDROP_PIXELS);
  #drawn = { chart: null, x: 0, z: 0 };
  #metres = LEAST_METRES;
  #mirror;

  constructor(mirror) {
    this.#mirror = mirror;
  }

  draw({ zone, chart, markers, routes, seconds }, camera) {
    const [ctx, mirror, { width }] = [this.#ctx, this.#mirror, this.#canvas];
    if (this.#canvas.hidden !== !mirror.map) this.#canvas.hidden = !mirror.map;
    const me = mirror.myBody;
    const { x, z } = me?.pose ?? camera;
    const wanted = LEAST_METRES + Math.abs(me?.pose.speed ?? 0) * METRES_PER_SPEED;
    this.#metres = mix(this.#metres, clamp(wanted, 0, MOST_METRES), easing(0.7, seconds));
    const { bounds } = zone.map;
    const side = bounds ? Math.max(bounds[2] - bounds[0], bounds[3] - bounds[1]) : Infinity;
    const pixel = Math.min(this.#metres, side) / width;
    ctx.setTransform(1 / pixel, 0, 0, -1 / pixel, width / 2, width / 2);
    ctx.rotate(camera.yaw);
    ctx.translate(-x, -z);
    this.#drawBackdrop(chart, x, z);
    this.#drawDots(mirror.vehicles, "#f4f6fa", 6 * pixel);
    this.#drawDots(mirror.figures, STRANGER, 7 * pixel);
    drawMinimapMarks(ctx, pixel, markers, routes);
    if (!me) return oval(ctx, VOID, x, z, 4 * pixel);
    atPose(ctx, me.pose, () => {
      ctx.scale(pixel, pixel);
      stroke(ctx, ME, VOID, 6);
      ctx.fillStyle = ACCENT;
      ctx.fill(ME);
    });
  }

  #drawBackdrop(chart, x, z) {
    const [drawn, half] = [this.#drawn, BACKDROP_METRES / 2];
    if (chart !== drawn.chart || Math.hypot(x - drawn.x, z - drawn.z) > SPARE_METRES) {
      Object.assign(drawn, { chart, x: Math.round(x), z: Math.round(z) });
      const [ctx, scale] = [this.#backdrop.getContext("2d"), BACKDROP_PIXELS / BACKDROP_METRES];
      ctx.setTransform(scale, 0, 0, scale, (half - drawn.x) * scale, (half - drawn.z) * scale);
      chart.draw(ctx, [drawn.x - half, drawn.z - half, drawn.x + half, drawn.z + half], 1 / scale);
    }
    this.#ctx.drawImage(this.#backdrop, drawn.x - half, drawn.z - half, 2 * half, 2 * half);
  }

  #drawDots(entities, color, size) {
    const ctx = this.#ctx;
    ctx.fillStyle = color;
    for (const { pose } of entities) ctx.fillRect(pose.x - size / 2, pose.z - size / 2, size, size);
  }
}
