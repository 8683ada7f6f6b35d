// Water, wherever the ground is under the zone's water level.

import { clamp, mix } from "../maths.js";
import { DEEP_WATER, SHALLOW_WATER } from "./colors.js";
import { pictureOf, stretch } from "./pictures.js";

const [FOAM_METRES, CLEAR_METRES] = [0.12, 4];
const FOAM = [214, 236, 242];
// Water has no fine detail, so it is worked out for every second pixel.
const COARSER = 2;

/** `depthAt` takes x and z. `area` is a square, and `pixel` the size of one in metres. */
export function paintWater(ctx, area, pixel, depthAt) {
  const [minX, minZ, maxX, maxZ] = area;
  const step = COARSER * pixel;
  // One more on each side, so that smoothing leaves no seam between tiles.
  const cells = Math.round((maxX - minX) / step) + 2;
  const picture = pictureOf(cells, cells, (column, row) =>
    colorOf(depthAt(minX + (column - 0.5) * step, minZ + (row - 0.5) * step)),
  );
  stretch(ctx, picture, [minX - step, minZ - step, maxX + step, maxZ + step]);
}

const DRY = [...FOAM, 0];

function colorOf(depth) {
  if (depth <= 0) return DRY;
  const [shore, deep] = [clamp(depth / FOAM_METRES, 0, 1), clamp(depth / CLEAR_METRES, 0, 1)];
  const channel = (at) => mix(FOAM[at], mix(SHALLOW_WATER[at], DEEP_WATER[at], deep), shore);
  return [channel(0), channel(1), channel(2), mix(200, 240, deep) * clamp(shore * 4, 0, 1)];
}
