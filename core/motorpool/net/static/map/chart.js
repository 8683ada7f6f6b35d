// Draws what stands still in a zone from above, for the plain view and the minimap.

import { clamp, mix } from "../maths.js";
import { ACCENT, cssOf, DEEP_WATER, SHALLOW_WATER } from "../zone/colors.js";
import { atPose, drawBeyond, lineThrough, oval, roundRect, stroke } from "./draw.js";

const [MOST_SURFACE_PIXELS, RELIEF_PIXELS] = [2048, 512];
const LOT_METRES = 10;
const CLEAR_METRES = 4;

export class Chart {
  #zone;
  #walls;
  #surfaces;
  #relief;

  /** @param {import("../zone/zone.js").Zone} zone */
  constructor(zone) {
    const { map, surfaces, relief } = (this.#zone = zone);
    this.#walls = new Path2D(map.walls.map((ends) => `M${ends.join(" ")}`).join(""));
    this.#surfaces = surfaces && pictureOfSurfaces(zone);
    if (map.heights || map.water_level !== null) this.#relief = pictureOfRelief(relief);
  }

  /**
   * `ctx` takes metres.
   * @param {number[]} area
   * @param {number} pixel The metres that one pixel covers.
   */
  draw(ctx, area, pixel) {
    const [{ map, plain, boxes }, [minX, minZ, maxX, maxZ]] = [this.#zone, area];
    ctx.fillStyle = cssOf(plain.rgb);
    ctx.fillRect(minX, minZ, maxX - minX, maxZ - minZ);
    for (const layer of [this.#surfaces, this.#relief]) {
      if (!layer) continue;
      const [left, bottom, right, top] = layer.area;
      ctx.drawImage(layer.canvas, left, bottom, right - left, top - bottom);
      if (layer.beyond) drawBeyond(ctx, layer.area, area, layer.beyond);
    }
    if (!this.#surfaces && pixel < 1) stroke(ctx, lotsIn(area), "rgb(255 255 255 / 16%)", pixel);
    for (const { points } of map.tracks)
      stroke(ctx, lineThrough(points), "#6f665e", Math.max(2.6, 2 * pixel));
    stroke(ctx, this.#walls, "#dcd8d0", Math.max(0.35, 1.5 * pixel));
    for (const box of boxes) {
      const { x, z, width, length } = box;
      if (Math.max(minX - x, x - maxX, minZ - z, z - maxZ) > width + length + 2) continue;
      if (box.top < box.base) continue;
      const [across, along] = [Math.max(width, 2 * pixel), Math.max(length, 2 * pixel)];
      if (box.role === "tree") oval(ctx, cssOf(box.roof), x, z, Math.max(across / 2, 1.5));
      else atPose(ctx, box, () => roundRect(ctx, cssOf(box.roof), 0, 0, across, along));
    }
    if (!map.bounds) return;
    const [left, bottom, right, top] = map.bounds;
    drawBeyond(ctx, map.bounds, area, "rgb(16 20 27 / 72%)");
    stroke(ctx, new Path2D(`M${left} ${bottom}H${right}V${top}H${left}Z`), ACCENT, 2 * pixel);
  }
}

/** `paint` gets the bytes, where a pixel starts in them, and its place as two shares. */
function pictureOf(columns, rows, paint) {
  const [image, canvas] = [new ImageData(columns, rows), new OffscreenCanvas(columns, rows)];
  for (let row = 0, at = 0; row < rows; row++)
    for (let column = 0; column < columns; column++, at += 4)
      paint(image.data, at, (column + 0.5) / columns, (row + 0.5) / rows);
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function pictureOfSurfaces({ surfaces: { area, columns, rows, ids }, looks }) {
  const [wide, deep] = [columns, rows].map((cells) => Math.min(cells, MOST_SURFACE_PIXELS));
  const canvas = pictureOf(wide, deep, (bytes, at, u, v) => {
    const { rgb } = looks[ids[Math.floor(v * rows) * columns + Math.floor(u * columns)]];
    for (let channel = 0; channel < 4; channel++) bytes[at + channel] = rgb[channel] ?? 255;
  });
  return { canvas, area, beyond: null };
}

/** Water, and the light and shade of hills, to lay over the surfaces. */
function pictureOfRelief(terrain) {
  const { area } = terrain.heights;
  const [minX, minZ, maxX, maxZ] = area;
  const step = Math.max(maxX - minX, maxZ - minZ) / RELIEF_PIXELS;
  const colorAt = (x, z) => {
    const height = terrain.heightAt(x, z);
    if (height < terrain.waterLevel) {
      const deep = Math.min((terrain.waterLevel - height) / CLEAR_METRES, 1);
      return [...SHALLOW_WATER.map((shallow, i) => mix(shallow, DEEP_WATER[i], deep)), 255];
    }
    const light = clamp(((terrain.heightAt(x + step, z + step) - height) / step) * 0.6, -0.5, 0.25);
    return light > 0 ? [255, 246, 196, light * 255] : [8, 30, 44, -light * 255];
  };
  const canvas = pictureOf(RELIEF_PIXELS, RELIEF_PIXELS, (bytes, at, u, v) =>
    bytes.set(colorAt(mix(minX, maxX, u), mix(minZ, maxZ, v)), at),
  );
  const isIsland = terrain.heightAt(minX, minZ) < terrain.waterLevel;
  return { canvas, area, beyond: isIsland ? cssOf(colorAt(minX, minZ).slice(0, 3)) : null };
}

/**
 * A bare world gets a grid, or nothing would show that one moves.
 * @param {number[]} area
 */
function lotsIn([minX, minZ, maxX, maxZ]) {
  const first = (edge) => Math.floor(edge / LOT_METRES) * LOT_METRES;
  let lines = "";
  for (let x = first(minX); x <= maxX; x += LOT_METRES) lines += `M${x} ${minZ}V${maxZ}`;
  for (let z = first(minZ); z <= maxZ; z += LOT_METRES) lines += `M${minX} ${z}H${maxX}`;
  return new Path2D(lines);
}
