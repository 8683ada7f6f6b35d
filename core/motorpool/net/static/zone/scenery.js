// A zone's heights, surfaces and mesh: roughly from the map message, or whole from its download.

import { fromBase64 } from "../net/frames.js";

/**
 * @typedef {{area: number[], columns: number, rows: number}} Placing
 * @typedef {Placing & {levels: Uint16Array, low: number, metres_per_level: number}} Heights
 * @typedef {Placing & {ids: Uint8Array}} Surfaces
 * @typedef {{corners: Float32Array, colors?: Uint32Array, surface: string | null}} Mesh
 * @typedef {{heights: Heights | null, surfaces: Surfaces | null, mesh: Mesh | null}} Scenery
 */

/**
 * Its heights include the top of the zone's mesh.
 * @returns {Scenery}
 */
export function roughScenery({ heights, surfaces }) {
  return {
    heights: heights && {
      ...heights,
      levels: new Uint16Array(fromBase64(heights.data)),
      metres_per_level: (heights.high - heights.low) / 255,
    },
    surfaces: surfaces && { ...surfaces, ids: fromBase64(surfaces.data) },
    mesh: null,
  };
}

/**
 * @param {ArrayBuffer} buffer
 * @returns {Scenery}
 */
export function readScenery(buffer) {
  const length = new DataView(buffer).getUint32(0, true);
  const text = new TextDecoder().decode(new Uint8Array(buffer, 4, length));
  const { heights, surfaces, mesh, colors } = JSON.parse(text);
  const view = (Type, { offset }, count) => new Type(buffer, 4 + length + offset, count);
  if (heights) {
    const levels = (heights.levels = view(Uint16Array, heights, heights.columns * heights.rows));
    for (let at = 1; at < levels.length; at++) levels[at] += levels[at - 1];
  }
  if (surfaces) surfaces.ids = view(Uint8Array, surfaces, surfaces.columns * surfaces.rows);
  if (mesh) mesh.corners = view(Float32Array, mesh, 9 * mesh.triangles);
  if (colors) mesh.colors = view(Uint32Array, colors, mesh.triangles);
  return { heights, surfaces, mesh };
}
