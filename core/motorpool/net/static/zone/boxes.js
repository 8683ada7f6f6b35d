// What each of a zone's boxes is taken for. A box has no look, so its name and size pick one.

import { hash, hashText } from "../maths.js";
import { rgbOf, surfaceLook } from "./colors.js";

/**
 * @typedef {"building" | "tree" | "barrier" | "sign" | "block"} Role
 * @typedef {{name: string, x: number, y: number, z: number, yaw: number, width: number,
 *   height: number, length: number, base: number, top: number, role: Role, rgb: number[],
 *   roof: number[], seed: number}} Box `base` is where it leaves the ground, and `seed` is 0 to 1.
 */

const [LEAST_STOREY, LEAST_ROOM] = [2.4, 3];
const WALLS = ["#f3e6cf", "#e9c79a", "#dfe5ea", "#e2a98c", "#cfdcc6", "#f0d98f"].map(rgbOf);
const ROOFS = ["#c4573f", "#4f6f96", "#4c8780", "#7a5a55", "#59616f"].map(rgbOf);
const LEAVES = ["#4d9a4a", "#3c8550", "#6aa843", "#2f7549"].map(rgbOf);
const [CONCRETE, WOOD, SIGN] = ["#c9c8c4", "#b5854f", "#2a63b0"].map(rgbOf);
const NO_BUILDING = /\b(wall|bridge|ramp|deck|pier|jetty|platform|rock|fence|crate|step)s?\b/;

/**
 * @param {any} box As the map message gives it.
 * @param {import("./terrain.js").Terrain} terrain
 * @returns {Box}
 */
export function boxOf({ center: [x, y, z], size, yaw, name, surface }, terrain) {
  const [[width, height, length], words] = [size, name.toLowerCase().replaceAll("_", " ")];
  const [top, base] = [y + height / 2, Math.max(y - height / 2, terrain.heightAt(x, z))];
  const seed = hash(x * 7 + hashText(name) * 1e6, z * 7);
  const pick = (colors, turn = 1) => colors[Math.floor(((seed * turn) % 1) * colors.length)];
  const as = (/** @type {Role} */ role, rgb, roof = rgb) => ({
    ...{ name, x, y, z, yaw, width, height, length, base, top },
    ...{ role, rgb, roof, seed },
  });
  if (words.startsWith("sign:")) return as("sign", SIGN);
  if (surface) return as("block", CONCRETE, surfaceLook(surface).rgb);
  if (/\b(tree|pine)s?\b/.test(words)) return as("tree", pick(LEAVES));
  if (/\b(barrier|kerb|curb|bollard)s?\b/.test(words)) return as("barrier", CONCRETE);
  const hasRooms = top - base > LEAST_STOREY && Math.min(width, length) > LEAST_ROOM;
  if (hasRooms && !NO_BUILDING.test(words)) return as("building", pick(WALLS), pick(ROOFS, 37));
  return as("block", /\b(fence|crate|pier|jetty)s?\b/.test(words) ? WOOD : CONCRETE);
}
