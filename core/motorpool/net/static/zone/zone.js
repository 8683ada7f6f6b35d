// All that stands still in a zone, as both views and the cameras need it.

import { boxOf } from "./boxes.js";
import { MEADOW, ROAD, surfaceLook } from "./colors.js";
import { roughScenery } from "./scenery.js";
import { Solids } from "./solids.js";
import { Terrain } from "./terrain.js";

// A camera that dodged every post and trunk would never be still.
const POST_METRES = 1.2;
const SIGHT_SAMPLES = 12;

export class Zone {
  /** @param {import("./scenery.js").Scenery} [scenery] Without it, the map's rough copy serves. */
  constructor(map, scenery) {
    const rough = roughScenery(map);
    const { heights, surfaces, mesh } = scenery ?? rough;
    this.map = map;
    this.surfaces = surfaces;
    this.mesh = mesh;
    this.terrain = new Terrain(map, heights);
    /** The ground as seen from above, which is the mesh where there is no heightmap. */
    this.relief = mesh && !heights ? new Terrain(map, rough.heights) : this.terrain;
    this.boxes = map.boxes.map((box) => boxOf(box, this.terrain));
    const isWide = ({ role, width, length }) =>
      role !== "tree" && Math.max(width, length) > POST_METRES;
    this.solids = new Solids(this.boxes.filter(isWide), mesh?.corners);
    /** The look of the ground that has no surface. */
    this.plain = heights && !surfaces ? MEADOW : ROAD;
    /** By surface id. */
    this.looks = Array.from({ length: 256 }, (_, id) =>
      id in map.surface_names ? surfaceLook(map.surface_names[id]) : ROAD,
    );
  }

  /** The height of the highest ground, water, roof or floor under a point. */
  floorUnder(x, y, z) {
    const ground = this.terrain.surfaceAt(x, z);
    return y > ground ? y + (ground - y) * this.solids.cast(x, y, z, x, ground, z) : ground;
  }

  /** Whether neither a solid nor a hill lies between two points. */
  isClear(from, x, y, z) {
    for (let step = 1; step < SIGHT_SAMPLES; step++) {
      const share = step / SIGHT_SAMPLES;
      const ground = this.terrain.heightAt(x + (from.x - x) * share, z + (from.z - z) * share);
      if (ground > y + (from.y - y) * share) return false;
    }
    return this.solids.cast(from.x, from.y, from.z, x, y, z) === 1;
  }
}
