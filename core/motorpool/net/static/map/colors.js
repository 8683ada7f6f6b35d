// The map's colours. A world names its surfaces but gives them no look, so the name picks one.

import { hashText, mix } from "../maths.js";

export const SHADOW = "rgb(14 22 40 / 27%)";
export const VOID = "#10141b";
export const ACCENT = "#ffb224";
export const GLASS = "#1d2b3d";
export const RUBBER = "#15171c";
export const SHALLOW_WATER = [84, 168, 204];
export const DEEP_WATER = [38, 102, 164];

// `patches` is how much the ground varies, from 0 to 1.
export const ROAD = { rgb: [92, 99, 114], patches: 0.25, kerb: [208, 209, 204] };
export const MEADOW = { rgb: [121, 165, 98], patches: 0.9 };
/** @type {[RegExp, {rgb: number[], patches: number, kerb?: number[]}][]} */
const LOOKS = [
  [/road|asphalt|tarmac|street/, ROAD],
  [/grass|lawn|field|meadow|turf/, MEADOW],
  [/forest|wood|foliage/, { rgb: [72, 120, 82], patches: 1 }],
  [/\bice|frozen/, { rgb: [184, 222, 238], patches: 0.6, kerb: [240, 248, 250] }],
  [/snow/, { rgb: [232, 238, 244], patches: 0.3 }],
  [/water|lake|river|sea|ocean/, { rgb: [70, 146, 194], patches: 0.5, kerb: [176, 218, 232] }],
  [/sand|beach|desert/, { rgb: [222, 200, 148], patches: 0.4 }],
  [/dirt|mud|earth|soil/, { rgb: [146, 114, 82], patches: 1 }],
  [/gravel|rock|stone|concrete|pav/, { rgb: [158, 158, 156], patches: 0.6 }],
];
const ROOFS = ["#cb7056", "#6080a4", "#d6cec0", "#5c928c", "#c49c64", "#966468"];

export function surfaceLook(name) {
  const known = LOOKS.find(([pattern]) => pattern.test(name.toLowerCase()));
  const rgb = [..."rgb"].map((channel) => 100 + 100 * hashText(name + channel));
  return known?.[1] ?? { rgb, patches: 0.6 };
}

export const roofOf = (name) => rgbOf(ROOFS[Math.floor(hashText(name) * ROOFS.length)]);
export const paintOf = ({ paint }) => paint ?? "#c9ced6";
export const shirtOf = (id) => `hsl(${Math.round(hashText(id) * 360)} 70% 62%)`;
export const rgbOf = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));

/** Toward white above 0, and toward a cool black below. */
export function lit(rgb, light) {
  const toward = light > 0 ? [255, 255, 255] : [10, 14, 30];
  return `rgb(${rgb.map((channel, i) => Math.round(mix(channel, toward[i], Math.abs(light)))).join(" ")})`;
}
