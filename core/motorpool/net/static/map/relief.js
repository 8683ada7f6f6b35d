// Hills: their height, their light and shade, and their contours.

import { clamp, mix } from "../maths.js";
import { drawBeyond, stroke } from "./draw.js";
import { outlinesOf, pathOf } from "./outlines.js";
import { gridOf, pictureOf, stretch, veil } from "./pictures.js";

const CONTOURS = 8;
const lightOfHeight = (level) => (level / 255) * 0.22;

export class Relief {
  #grid;
  #spacing;
  #shade;
  #contours = [];

  constructor(heights) {
    const { columns, rows } = heights;
    const [minX, minZ, maxX, maxZ] = heights.area;
    const [width, depth] = [(maxX - minX) / (columns - 1), (maxZ - minZ) / (rows - 1)];
    this.#spacing = [width, depth];
    // Heights are samples at corners. As cells, they reach half a spacing further.
    const area = [minX - width / 2, minZ - depth / 2, maxX + width / 2, maxZ + depth / 2];
    const grid = (this.#grid = { ...gridOf(heights), area });
    this.#shade = pictureOf(columns, rows, (column, row) => {
      const [x, z] = [minX + column * width, minZ + row * depth];
      const riseX = (this.heightAt(x + width, z) - this.heightAt(x - width, z)) / (2 * width);
      const riseZ = (this.heightAt(x, z + depth) - this.heightAt(x, z - depth)) / (2 * depth);
      const sunlight = clamp((riseX - riseZ) * 0.6, -0.55, 0.25);
      return veil(sunlight + lightOfHeight(grid.cells[row * columns + column]));
    });
    for (let contour = 0.5; contour < CONTOURS; contour++) {
      const level = (contour * 255) / CONTOURS;
      // Beyond the grid lies id 0. Its corner gets that too, or its edge would be a contour.
      const isHigh = (at) => grid.cells[at] > level;
      const outlines = outlinesOf(grid, (at) => Number(isHigh(at) !== isHigh(0)));
      this.#contours = this.#contours.concat(outlines.filter(({ id }) => id));
    }
  }

  heightAt(x, z) {
    const { cells, columns, rows, area, low, high } = this.#grid;
    const u = clamp((x - area[0]) / this.#spacing[0] - 0.5, 0, columns - 1.001);
    const v = clamp((z - area[1]) / this.#spacing[1] - 0.5, 0, rows - 1.001);
    const along = (row) =>
      mix(cells[row * columns + Math.floor(u)], cells[row * columns + Math.floor(u) + 1], u % 1);
    return mix(low, high, mix(along(Math.floor(v)), along(Math.floor(v) + 1), v % 1) / 255);
  }

  paint(ctx, area, pixel) {
    stretch(ctx, this.#shade, this.#grid.area);
    // The land goes on beyond the grid, in the light of its corner.
    const [red, green, blue, opacity] = veil(lightOfHeight(this.#grid.cells[0]));
    const around = area.map((edge, at) =>
      (at < 2 ? Math.min : Math.max)(edge, this.#grid.area[at]),
    );
    drawBeyond(ctx, this.#grid.area, around, `rgb(${red} ${green} ${blue} / ${opacity / 255})`);
    if (pixel < this.#spacing[0] / 3)
      stroke(ctx, pathOf(this.#contours, area, pixel), "rgb(20 50 40 / 14%)", pixel);
  }
}
