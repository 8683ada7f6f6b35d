// The whole zone at a glance. An endless zone has none.

import { byId } from "../dom.js";
import { ACCENT, lit, VOID } from "./colors.js";
import { drawBeyond, oval, polygon, stroke } from "./draw.js";
import { drawMinimapMarks } from "./markers.js";

export class Minimap {
  #canvas = byId("minimap");
  #backdrop = null;
  #square = null;

  constructor({ bounds }, terrain, buildings, tracks) {
    this.#canvas.hidden = !bounds;
    if (!bounds) return;
    const [minX, minZ, maxX, maxZ] = bounds;
    const [side, pixels] = [Math.max(maxX - minX, maxZ - minZ), this.#canvas.width];
    const [left, bottom] = [(minX + maxX - side) / 2, (minZ + maxZ - side) / 2];
    this.#square = { left, bottom, side };
    this.#backdrop = terrain.paint(left, bottom, side, pixels);
    const ctx = this.#backdrop.getContext("2d");
    ctx.scale(pixels / side, pixels / side);
    ctx.translate(-left, -bottom);
    for (const { line } of tracks) stroke(ctx, line, "#5d554e", side / 130);
    for (const { corners, roof } of buildings.all) polygon(ctx, lit(roof, 0), corners);
    drawBeyond(ctx, bounds, [left, bottom, left + side, bottom + side], VOID);
  }

  draw(camera, mirror, markers, routes) {
    if (!this.#backdrop) return;
    const { left, bottom, side } = this.#square;
    const [ctx, scale] = [this.#canvas.getContext("2d"), this.#canvas.width / side];
    ctx.setTransform(scale, 0, 0, -scale, -left * scale, (bottom + side) * scale);
    ctx.drawImage(this.#backdrop, left, bottom, side, side);
    const [minX, minZ, maxX, maxZ] = camera.area;
    Object.assign(ctx, { strokeStyle: "rgb(255 255 255 / 70%)", lineWidth: 2 / scale });
    ctx.strokeRect(minX, minZ, maxX - minX, maxZ - minZ);
    const dot = ({ pose }, color, pixels) => oval(ctx, color, pose.x, pose.z, pixels / scale);
    for (const vehicle of mirror.vehicles) dot(vehicle, "#f4f6fa", 3);
    for (const figure of mirror.figures) dot(figure, "#62b6ff", 3.5);
    drawMinimapMarks(ctx, 1 / scale, markers, routes);
    const me = mirror.myBody;
    if (!me) return;
    dot(me, VOID, 9);
    dot(me, ACCENT, 6.5);
  }
}
