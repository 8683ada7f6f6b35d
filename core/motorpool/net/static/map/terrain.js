// Paints the ground: its surfaces with their kerbs, and the hills and the water over them.

import { lit, MEADOW, ROAD, surfaceLook } from "./colors.js";
import { stroke } from "./draw.js";
import { outlinesOf, pathOf } from "./outlines.js";
import { gridOf, mottling, pictureOf, stretch } from "./pictures.js";
import { Relief } from "./relief.js";
import { paintWater } from "./water.js";

const KERB_METRES = 0.5;
const LOT_METRES = 10;
const PATCHES = mottling({ 64: 0.13, 16: 0.07, 4: 0.04, 1: 0.025 });
const METRES_A_PATCH_PIXEL = 0.4;
const GRAIN = mottling({ 1: 0.045 });

export class Terrain {
  #plain;
  #low;
  #waterLevel;
  #relief = null;
  #grid = null;
  #picture = null;
  #surfaces = [];

  constructor({ heights, surfaces, surface_names, water_level, lowest }) {
    this.#waterLevel = water_level ?? -Infinity;
    this.#plain = heights && !surfaces ? MEADOW : ROAD;
    this.#low = heights?.low ?? (water_level == null ? 0 : lowest);
    if (heights?.high > heights?.low) this.#relief = new Relief(heights);
    if (!surfaces) return;
    const looks = Array.from({ length: 256 }, (_, id) =>
      id in surface_names ? surfaceLook(surface_names[id]) : ROAD,
    );
    const { cells, columns, rows } = (this.#grid = gridOf(surfaces));
    // An id without a name is plain road, as 0 is.
    const outlines = outlinesOf(this.#grid, (at) => (cells[at] in surface_names ? cells[at] : 0));
    const colorAt = (column, row) => [...looks[cells[row * columns + column]].rgb, 255];
    this.#picture = pictureOf(columns, rows, colorAt);
    this.#surfaces = [...Object.keys(surface_names), 0].map((key) => ({
      look: looks[key],
      isBackground: key === 0,
      outlines: outlines.filter(({ id }) => id === Number(key)),
    }));
  }

  heightAt(x, z) {
    return this.#relief?.heightAt(x, z) ?? this.#low;
  }

  /** The height of the ground, or of the water over it. */
  surfaceAt(x, z) {
    return Math.max(this.heightAt(x, z), this.#waterLevel);
  }

  /** A square picture whose first pixel is at `left` and `bottom`, with rows that run up z. */
  paint(left, bottom, metres, pixels) {
    const canvas = new OffscreenCanvas(pixels, pixels);
    const [ctx, pixel] = [canvas.getContext("2d"), metres / pixels];
    const [area, whole] = [[left, bottom, left + metres, bottom + metres], new Path2D()];
    whole.rect(left, bottom, metres, metres);
    ctx.save();
    ctx.scale(1 / pixel, 1 / pixel);
    ctx.translate(-left, -bottom);
    cover(ctx, whole, this.#plain);
    if (this.#grid) this.#paintSurfaces(ctx, area, whole, pixel);
    this.#relief?.paint(ctx, area, pixel);
    if (this.#waterLevel > this.#low)
      paintWater(ctx, area, pixel, (x, z) => this.#waterLevel - this.heightAt(x, z));
    if (!this.#grid && !this.#relief && pixel < 1)
      stroke(ctx, lotsIn(area), "rgb(255 255 255 / 16%)", pixel);
    ctx.restore();
    ctx.fillStyle = ctx.createPattern(GRAIN, "repeat");
    ctx.fillRect(0, 0, pixels, pixels);
    return canvas;
  }

  #paintSurfaces(ctx, area, whole, pixel) {
    const grid = this.#grid;
    // Up close this shows only in the chinks that smoothing leaves between outlines.
    stretch(ctx, this.#picture, grid.area);
    if ((grid.area[2] - grid.area[0]) / grid.columns < 2 * pixel) return;
    const paths = this.#surfaces.map(({ outlines }) => pathOf(outlines, area, 2 * KERB_METRES));
    this.#surfaces.forEach(({ look, isBackground }, index) => {
      const region = new Path2D(paths[index]);
      // Id 0 runs on without end, so its outermost outlines are holes.
      if (isBackground) region.addPath(whole);
      cover(ctx, region, look);
    });
    this.#surfaces.forEach(({ look }, index) => {
      if (!look.kerb) return;
      stroke(ctx, paths[index], "rgb(10 20 30 / 16%)", 2 * KERB_METRES);
      stroke(ctx, paths[index], lit(look.kerb, 0), KERB_METRES);
    });
  }
}

function cover(ctx, path, { rgb, patches }) {
  ctx.fillStyle = lit(rgb, 0);
  ctx.fill(path, "evenodd");
  const pattern = ctx.createPattern(PATCHES, "repeat");
  pattern.setTransform(new DOMMatrix().scale(METRES_A_PATCH_PIXEL));
  Object.assign(ctx, { fillStyle: pattern, globalAlpha: patches });
  ctx.fill(path, "evenodd");
  ctx.globalAlpha = 1;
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
