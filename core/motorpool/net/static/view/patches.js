// Chooses the squares in which the ground is drawn: small where it is near or rough, else large.

/** The cells along a patch's side. At level 0 they are the heightmap's, and each level doubles. */
export const CELLS = 16;
// Between its samples the ground is curved, which a coarse heightmap needs finer cells to show.
const FINEST_LEVEL = -5;
const FINEST_METRES = 0.25;
const NEAR_METRES = 4;
// A larger triangle loses too much precision under the camera.
const LARGEST_CELL_SHARE = 8;

export class Patches {
  /** For each patch: its first column and row, the size of its cells, and the depth of its skirt. */
  chosen;
  count = 0;
  #terrain;
  /** By level: each patch's greatest error, its lowest and its highest point. */
  #levels = [];
  #cellMetres;
  #tolerance = 0;
  #eye;
  #isSeen;

  /** @param {import("../zone/terrain.js").Terrain} terrain */
  constructor(terrain, most) {
    this.#terrain = terrain;
    this.#cellMetres = Math.max(terrain.stepX, terrain.stepZ);
    this.chosen = new Float32Array(4 * most);
    do this.#levels.push(this.#measure(this.#levels.length));
    while (this.#levels.at(-1).errors.length > 1);
  }

  /** An area that holds all ground under this height, or null. It may be endless. */
  areaBelow(height) {
    const [{ lows, columns, rows }, { heights, stepX, stepZ }] = [this.#levels[0], this.#terrain];
    const xOf = (u) =>
      u % columns ? heights.area[0] + u * CELLS * stepX : u ? Infinity : -Infinity;
    const zOf = (v) => (v % rows ? heights.area[1] + v * CELLS * stepZ : v ? Infinity : -Infinity);
    let [left, bottom, right, top] = [columns, rows, 0, 0];
    lows.forEach((low, at) => {
      if (low >= height) return;
      const [u, v] = [at % columns, Math.floor(at / columns)];
      [left, bottom] = [Math.min(left, u), Math.min(bottom, v)];
      [right, top] = [Math.max(right, u + 1), Math.max(top, v + 1)];
    });
    return right ? [xOf(left), zOf(bottom), xOf(right), zOf(top)] : null;
  }

  /**
   * `tolerance` is the error allowed for each metre from the eye. `isSeen` takes a box's least and
   * greatest x, y and z, and says whether any of it is in view.
   */
  choose(eye, far, tolerance, isSeen) {
    const { heights, stepX, stepZ } = this.#terrain;
    this.#eye = eye;
    this.#isSeen = isSeen;
    const level = Math.ceil(Math.log2(far / Math.min(stepX, stepZ) / CELLS));
    const column = Math.floor((eye.x - heights.area[0]) / stepX / CELLS / 2 ** level);
    const row = Math.floor((eye.z - heights.area[1]) / stepZ / CELLS / 2 ** level);
    // Ground that is too rough for the patches to hand is drawn less exactly, and not in part.
    this.#tolerance = Math.max(this.#tolerance * 0.999, tolerance);
    for (; ; this.#tolerance *= 1.5) {
      this.count = 0;
      for (let at = 0; at < 9; at++)
        this.#visit(level, column + (at % 3) - 1, row + Math.floor(at / 3) - 1);
      if (4 * this.count < this.chosen.length || this.#tolerance > 1) break;
    }
  }

  #visit(level, column, row) {
    if (4 * this.count === this.chosen.length) return;
    const { heights, stepX, stepZ } = this.#terrain;
    const eye = this.#eye;
    const step = 2 ** level;
    const size = CELLS * step;
    const known = Math.min(Math.max(level, 0), this.#levels.length - 1);
    const { errors, lows, highs, columns, rows } = this.#levels[known];
    const u = Math.floor(column * 2 ** (level - known));
    const v = Math.floor(row * 2 ** (level - known));
    const at = Math.min(Math.max(v, 0), rows - 1) * columns + Math.min(Math.max(u, 0), columns - 1);
    const minX = heights.area[0] + column * size * stepX;
    const minZ = heights.area[1] + row * size * stepZ;
    const maxX = minX + size * stepX;
    const maxZ = minZ + size * stepZ;
    if (!this.#isSeen(minX, lows[at], minZ, maxX, highs[at], maxZ)) return;
    let error = level > known ? highs[at] - lows[at] : errors[at] * 4 ** (level - known);
    // Off the heightmap's corners, the ground is level.
    if ((u < 0 || u >= columns) && (v < 0 || v >= rows)) error = 0;
    const east = Math.max(minX - eye.x, eye.x - maxX, 0);
    const up = Math.max(lows[at] - eye.y, eye.y - highs[at], 0);
    const north = Math.max(minZ - eye.z, eye.z - maxZ, 0);
    const distance = Math.max(Math.sqrt(east * east + up * up + north * north), NEAR_METRES);
    const metres = step * this.#cellMetres;
    const mayShrink = level > 0 || (level > FINEST_LEVEL && metres > FINEST_METRES);
    const isRough = mayShrink && error > distance * this.#tolerance;
    if (isRough || metres > distance * LARGEST_CELL_SHARE) {
      // The nearest first, so that the GPU can skip what it hides.
      const nearest = Number(2 * eye.x > minX + maxX) + 2 * Number(2 * eye.z > minZ + maxZ);
      for (let turn = 0; turn < 4; turn++)
        this.#visit(
          level - 1,
          2 * column + ((turn ^ nearest) & 1),
          2 * row + ((turn ^ nearest) >> 1),
        );
      return;
    }
    const to = 4 * this.count++;
    this.chosen[to] = column * size;
    this.chosen[to + 1] = row * size;
    this.chosen[to + 2] = step;
    this.chosen[to + 3] = error + 2 * (distance + CELLS * metres) * this.#tolerance;
  }

  /** A level's error is what it loses of the level below, added to the error of that one. */
  #measure(level) {
    const { levels, columns: wide, rows: deep, low, metres_per_level } = this.#terrain.heights;
    const [step, finer] = [2 ** level, this.#levels[level - 1]];
    const [columns, rows] = [wide, deep].map((count) => Math.ceil((count - 1) / CELLS / step));
    const [errors, lows, highs] = [0, Infinity, -Infinity].map((start) =>
      new Float32Array(columns * rows).fill(start),
    );
    const sample = (u, v) => levels[Math.min(v, deep - 1) * wide + Math.min(u, wide - 1)];
    const half = step / 2;
    for (let v = 0; v < deep - 1; v += step) {
      for (let u = 0; u < wide - 1; u += step) {
        const at = Math.floor(v / step / CELLS) * columns + Math.floor(u / step / CELLS);
        const a = sample(u, v);
        const b = sample(u + step, v);
        const c = sample(u, v + step);
        const d = sample(u + step, v + step);
        let error = Math.abs(a + d - b - c) / 4;
        if (finer) {
          error = Math.max(
            Math.abs(sample(u + half, v) - (a + b) / 2),
            Math.abs(sample(u, v + half) - (a + c) / 2),
            Math.abs(sample(u + step, v + half) - (b + d) / 2),
            Math.abs(sample(u + half, v + step) - (c + d) / 2),
            Math.abs(sample(u + half, v + half) - (b + c) / 2),
          );
        }
        error *= Math.abs(metres_per_level);
        let least = low + Math.min(a, b, c, d) * metres_per_level;
        let most = low + Math.max(a, b, c, d) * metres_per_level;
        if (finer) {
          const child = Math.floor(v / half / CELLS) * finer.columns + Math.floor(u / half / CELLS);
          error += finer.errors[child];
          least = finer.lows[child];
          most = finer.highs[child];
        }
        errors[at] = Math.max(errors[at], error);
        lows[at] = Math.min(lows[at], least, most);
        highs[at] = Math.max(highs[at], least, most);
      }
    }
    return { errors, lows, highs, columns, rows };
  }
}
