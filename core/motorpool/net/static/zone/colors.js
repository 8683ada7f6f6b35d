// The world's colours. A world names its surfaces but gives them no look, so the name picks one.

import { hashText } from "../maths.js";

/** @typedef {{rgb: number[], isWild?: boolean, hasLine?: boolean}} Look A road has an edge line. */

export const rgbOf = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
export const cssOf = (rgb) => `rgb(${rgb.join(" ")})`;
export const shirtOf = (id) => `hsl(${Math.round(hashText(id) * 360)} 70% 62%)`;

export const ACCENT = "#ffb224";
export const SHALLOW_WATER = rgbOf("#58c4cf");
export const DEEP_WATER = rgbOf("#1f6fae");
/** @type {Look} */
export const ROAD = { rgb: rgbOf("#666c79"), hasLine: true };
/** @type {Look} */
export const MEADOW = { rgb: rgbOf("#82b656"), isWild: true };
/** @type {[RegExp, Look][]} */
const LOOKS = [
  [/marking|paint|\bline/, { rgb: rgbOf("#eeeee8") }],
  [/kerb|curb/, { rgb: rgbOf("#d8524a") }],
  [/road|asphalt|tarmac|street|runway|circuit/, ROAD],
  [/grass|lawn|field|meadow|turf/, MEADOW],
  [/forest|wood|foliage/, { rgb: rgbOf("#5c9a50"), isWild: true }],
  [/\bice|frozen/, { rgb: rgbOf("#bfe4f2"), isWild: true }],
  [/snow/, { rgb: rgbOf("#eef3f8"), isWild: true }],
  [/water|lake|river|sea|ocean/, { rgb: rgbOf("#4a9fd0"), isWild: true }],
  [/sand|beach|desert/, { rgb: rgbOf("#e6d29c"), isWild: true }],
  [/dirt|mud|earth|soil/, { rgb: rgbOf("#a67f57"), isWild: true }],
  [/gravel|rock|stone/, { rgb: rgbOf("#a5a29b"), isWild: true }],
  [/concrete|pav/, { rgb: rgbOf("#b9b7b2") }],
];

/** @returns {Look} */
export function surfaceLook(name) {
  const known = LOOKS.find(([pattern]) => pattern.test(name.toLowerCase().replaceAll("_", " ")));
  const rgb = [..."rgb"].map((channel) => Math.round(100 + 100 * hashText(name + channel)));
  return known?.[1] ?? { rgb };
}
