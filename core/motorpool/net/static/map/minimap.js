// The whole zone at a glance. An endless zone has none.

import { byId } from "../dom.js";
import { ACCENT, VOID, lit } from "./colors.js";
import { oval, polygon, stroke } from "./pen.js";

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
    const pen = this.#backdrop.getContext("2d");
    pen.scale(pixels / side, pixels / side);
    pen.translate(-left, -bottom);
    for (const { line } of tracks) stroke(pen, line, "#5d554e", side / 130);
    for (const { corners, roof } of buildings.all) polygon(pen, lit(roof, 0), corners);
    drawBeyond(pen, bounds, [left, bottom, left + side, bottom + side], VOID);
  }

  draw(camera, mirror) {
    if (!this.#backdrop) return;
    const { left, bottom, side } = this.#square;
    const [pen, scale] = [this.#canvas.getContext("2d"), this.#canvas.width / side];
    pen.setTransform(scale, 0, 0, -scale, -left * scale, (bottom + side) * scale);
    pen.drawImage(this.#backdrop, left, bottom, side, side);
    const [minX, minZ, maxX, maxZ] = camera.area;
    Object.assign(pen, { strokeStyle: "rgb(255 255 255 / 70%)", lineWidth: 2 / scale });
    pen.strokeRect(minX, minZ, maxX - minX, maxZ - minZ);
    const dot = ({ pose }, color, pixels) => oval(pen, color, pose.x, pose.z, pixels / scale);
    for (const vehicle of mirror.vehicles) dot(vehicle, "#f4f6fa", 3);
    for (const figure of mirror.figures) dot(figure, "#62b6ff", 3.5);
    const me = mirror.myBody;
    if (!me) return;
    dot(me, VOID, 9);
    dot(me, ACCENT, 6.5);
  }
}

/** Fills what lies in `area` but outside `bounds`. */
export function drawBeyond(pen, bounds, area, color) {
  pen.beginPath();
  for (const [minX, minZ, maxX, maxZ] of [bounds, area])
    pen.rect(minX, minZ, maxX - minX, maxZ - minZ);
  pen.fillStyle = color;
  pen.fill("evenodd");
}
