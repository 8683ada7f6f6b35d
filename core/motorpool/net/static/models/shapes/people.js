// People, crates and rope. A person's shirt is the paint.

import { SIDES, SWING, section } from "../builder.js";
import * as F from "../finishes.js";

const [SKIN, HAIR, TROUSERS] = [0xf0c29c, 0x54382a, 0x35466b].map(F.plain);
const EYE_HEIGHT = 1.64;
const BEVELS = { upper: [0.3, 0.2], lower: [0.3, 0.15] };

/** From the hips up, with the eyes at the height `y`. */
function trunk(b, y) {
  const level = (down, half, deep) =>
    section(0, half, -deep, deep, BEVELS).map(([x, z]) => [x, y - down, z - 0.08]);
  b.loft(F.PAINT, [level(0.72, 0.17, 0.11), level(0.26, 0.21, 0.12), level(0.17, 0.13, 0.08)]);
  b.loft(SKIN, [level(0.17, 0.07, 0.07), level(0.1, 0.105, 0.11), level(-0.06, 0.11, 0.115)]);
  b.loft(HAIR, [level(-0.05, 0.122, 0.127), level(-0.11, 0.118, 0.122), level(-0.15, 0.07, 0.08)]);
  b.box(HAIR, [0, y, -0.17], [0.21, 0.14, 0.08]);
  for (const side of SIDES)
    b.detail(() => b.box(F.BLACK, [0.045 * side, y, 0.034], [0.028, 0.035, 0.01]));
}

function arm(b, shoulder, elbow, hand) {
  b.rod(F.PAINT, shoulder, elbow, 0.07);
  b.rod(SKIN, elbow, hand, 0.055);
}

function leg(b, hip, knee, foot) {
  const [x, y, z] = foot;
  b.rod(TROUSERS, hip, knee, 0.11, { endRadius: 0.09 });
  b.rod(TROUSERS, knee, foot, 0.09, { endRadius: 0.075 });
  b.box(F.BLACK, [x, y - 0.03, z + 0.05], [0.13, 0.1, 0.26]);
}

/** The origin is between the feet. */
export function walker(b) {
  trunk(b, EYE_HEIGHT);
  b.box(TROUSERS, [0, 0.86, -0.08], [0.32, 0.16, 0.19]);
  for (const side of SIDES) {
    const [hip, shoulder] = [
      [0.095 * side, 0.95, -0.08],
      [0.25 * side, 1.41, -0.08],
    ];
    b.joint({ pivot: hip, input: SWING, rate: side }, () =>
      leg(b, hip, [0.1 * side, 0.5, -0.05], [0.1 * side, 0.08, -0.09]),
    );
    b.joint({ pivot: shoulder, input: SWING, rate: -side }, () =>
      arm(b, shoulder, [0.28 * side, 1.13, -0.1], [0.27 * side, 0.87, 0]),
    );
  }
}

/** The origin of one who sits is at the eyes. */
function sitter(b, { hand, knee, foot }) {
  trunk(b, 0);
  for (const side of SIDES) {
    const at = ([x, y, z]) => [side * x, y, z];
    arm(b, at([0.22, -0.25, -0.08]), at([0.24, -0.42, 0.15]), at(hand));
    leg(b, at([0.09, -0.64, -0.05]), at(knee), at(foot));
  }
}

export const POSTURES = {
  seated: (b) =>
    sitter(b, { hand: [0.14, -0.33, 0.45], knee: [0.12, -0.56, 0.35], foot: [0.12, -0.64, 0.68] }),
  astride: (b) =>
    sitter(b, { hand: [0.32, -0.38, 0.48], knee: [0.23, -0.75, 0.3], foot: [0.23, -1.12, 0.12] }),
};

/** The origin is the middle of its base. */
export function crate(b) {
  b.box(F.WOOD, [0, 0.3, 0], [0.56, 0.58, 0.56]);
  for (const y of [0.04, 0.56]) b.box(F.DARK_WOOD, [0, y, 0], [0.6, 0.08, 0.6]);
  for (const x of SIDES)
    for (const z of SIDES) b.box(F.DARK_WOOD, [0.26 * x, 0.3, 0.26 * z], [0.08, 0.44, 0.08]);
}

/** One metre along z. */
export function rope(b) {
  b.rod(F.YELLOW, [0, 0, 0], [0, 0, 1], 0.04);
}
