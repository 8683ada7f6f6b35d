// The ground's height, worked out as the server does it, and the water over it.

import { clamp, mix } from "../maths.js";

export class Terrain {
  /**
   * @param {{water_level: number | null, lowest: number}} map
   * @param {import("./scenery.js").Heights | null} heights
   */
  constructor({ water_level, lowest }, heights) {
    this.waterLevel = water_level ?? -Infinity;
    this.heights = heights ?? {
      area: [0, 0, 1e4, 1e4],
      columns: 2,
      rows: 2,
      levels: new Uint16Array(4),
      low: lowest,
      metres_per_level: 0,
    };
    const { area, columns, rows } = this.heights;
    /** The metres from one sample to the next. */
    this.stepX = (area[2] - area[0]) / (columns - 1);
    this.stepZ = (area[3] - area[1]) / (rows - 1);
  }

  heightAt(x, z) {
    const { area } = this.heights;
    return this.heightAtSample((x - area[0]) / this.stepX, (z - area[1]) / this.stepZ);
  }

  /** By column and row, which need not be whole. Beyond the grid, its edges run on level. */
  heightAtSample(u, v) {
    const { levels, columns, rows, low, metres_per_level } = this.heights;
    u = clamp(u, 0, columns - 1);
    v = clamp(v, 0, rows - 1);
    const column = Math.min(Math.floor(u), columns - 2);
    const row = Math.min(Math.floor(v), rows - 2);
    const at = row * columns + column;
    const near = mix(levels[at], levels[at + 1], u - column);
    const far = mix(levels[at + columns], levels[at + columns + 1], u - column);
    return low + mix(near, far, v - row) * metres_per_level;
  }

  /** The height of the ground, or of the water over it. */
  surfaceAt(x, z) {
    return Math.max(this.heightAt(x, z), this.waterLevel);
  }
}
