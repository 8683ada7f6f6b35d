// Turns a grid of surface ids into texels from which a shader draws smooth, sharp borders.
//
// A texel has its surface's colour. Its alpha holds two flags, and how far its middle is from the
// nearest border. That border is the slanted line that the grid's stairs stand for, which is found
// as morphological antialiasing finds it.

export const [WILD, LINED, FARTHEST] = [128, 64, 63];

/**
 * @param {import("../zone/scenery.js").Surfaces} surfaces
 * @param {import("../zone/colors.js").Look[]} looks
 */
export function surfaceTexels({ ids, columns, rows }, looks) {
  // Ids that look alike have no border between them.
  const firsts = looks.map((look) => looks.indexOf(look));
  const cells = ids.map((id) => firsts[id]);
  const gaps = new Uint8Array(cells.length).fill(FARTHEST);
  measureBorders(cells, gaps, { length: columns, lines: rows, along: 1, across: columns });
  measureBorders(cells, gaps, { length: rows, lines: columns, along: columns, across: 1 });
  const texels = new Uint8Array(4 * cells.length);
  for (let at = 0; at < cells.length; at++) {
    const { rgb, isWild, hasLine } = looks[cells[at]];
    for (let channel = 0; channel < 3; channel++) texels[4 * at + channel] = rgb[channel];
    texels[4 * at + 3] = gaps[at] + (isWild ? WILD : 0) + (hasLine ? LINED : 0);
  }
  return texels;
}

/** Follows each straight run of border between one line of cells and the next. */
function measureBorders(cells, gaps, { length, lines, along, across }) {
  for (let line = 0; line < lines - 1; line++) {
    const near = (place) => line * across + place * along;
    for (let first = 0, end = 1; first < length; first = end++) {
      const low = cells[near(first)];
      const high = cells[near(first) + across];
      if (low === high) continue;
      const isBorder = (place, by) =>
        cells[near(place) + by * across] === low && cells[near(place) + (by + 1) * across] === high;
      while (end < length && isBorder(end, 0)) end++;
      // Where the border goes on in the next line, it crosses that step's middle. Else it turns.
      const shiftAt = (place) => {
        if (place < 0 || place >= length) return 0;
        if (line + 2 < lines && isBorder(place, 1)) return 0.5;
        return line > 0 && isBorder(place, -1) ? -0.5 : 0;
      };
      const [from, to, run] = [shiftAt(first - 1), shiftAt(end), end - first];
      // A single cell is the riser of a stair, whose treads are measured in the other direction.
      if (run === 1 && from * to >= 0) continue;
      const slant = FARTHEST / Math.hypot(1, (to - from) / run);
      for (let place = first; place < end; place++) {
        const share = (place + 0.5 - first) / run;
        // A run that steps the same way at both ends is the crest of a curve.
        const shift = from === to ? from * (2 * share - 1) ** 2 : from + (to - from) * share;
        const at = near(place);
        gaps[at] = Math.min(gaps[at], Math.ceil((0.5 + shift) * slant));
        gaps[at + across] = Math.min(gaps[at + across], Math.ceil((0.5 - shift) * slant));
      }
    }
  }
}
