// The world from straight above, on a 2D canvas, for a browser that has no WebGL.

import { byId } from "../dom.js";
import { ACCENT } from "../zone/colors.js";
import { drawFigure, drawVehicle } from "./bodies.js";
import { Camera } from "./camera.js";
import { atPose, stroke } from "./draw.js";
import { drawGroundMarks, drawUprightMarks } from "./markers.js";

const MOST_DENSITY = 2;

/** @import {Frame} from "../view/scene.js" */

export class PlainView {
  camera = new Camera();
  isFlat = true;
  #canvas = byId("map");
  #ctx = this.#canvas.getContext("2d");
  #mirror;

  constructor(mirror) {
    this.#mirror = mirror;
  }

  /** The canvas stays over the 3D view, blank, and takes the keys and drags. */
  clear() {
    this.#canvas.width = this.#canvas.height = 1;
  }

  /** @param {Frame} frame */
  draw({ seconds, width, height, zone, chart, markers, routes, target, altitude }) {
    const [canvas, ctx, camera, mirror] = [this.#canvas, this.#ctx, this.camera, this.#mirror];
    const density = Math.min(devicePixelRatio, MOST_DENSITY);
    Object.assign(camera, { width, height, bounds: zone.map.bounds });
    for (const side of ["width", "height"]) {
      const pixels = Math.round(camera[side] * density);
      if (canvas[side] !== pixels) canvas[side] = pixels;
    }
    camera.follow(mirror.myBody, altitude, seconds);
    ctx.setTransform(density, 0, 0, density, 0, 0);
    camera.applyTo(ctx);
    chart.draw(ctx, camera.area, 1 / camera.scale);
    drawGroundMarks(ctx, camera, markers, routes);
    if (target) this.#drawHalo(target);
    // The lowest first, so that a load lies on its deck and an aircraft passes over both.
    for (const vehicle of mirror.vehicles.toSorted((a, b) => a.pose.y - b.pose.y)) {
      const kind = mirror.kindOf(vehicle);
      const cars = mirror.carsOf(vehicle);
      if (cars.some(({ x, z }) => camera.sees(x, z, kind.length + kind.wing_span)))
        drawVehicle(ctx, vehicle, kind, cars);
    }
    for (const figure of mirror.figures) drawFigure(ctx, camera, figure, figure.id === mirror.myId);
    drawUprightMarks(ctx, camera, markers);
  }

  project({ x, z }, _above) {
    return this.camera.toScreen(x, z);
  }

  sees({ x, z }, _above) {
    return this.camera.sees(x, z, 0);
  }

  #drawHalo(vehicle) {
    const { width, length } = this.#mirror.kindOf(vehicle);
    const halo = new Path2D();
    halo.roundRect(-width / 2 - 0.5, -length / 2 - 0.5, width + 1, length + 1, 0.9);
    atPose(this.#ctx, vehicle.pose, () => stroke(this.#ctx, halo, ACCENT, 2 / this.camera.scale));
  }
}
