// Drawbars and decks from above, in metres.

import { RUBBER } from "./colors.js";
import { oval, roundRect, stroke } from "./draw.js";

const STEEL = "#2a2e36";
const PLANK_METRES = 0.45;

/** `hitch` is how far the coupling is ahead of the middle. */
export function drawDrawbar(ctx, { hitch, length, width }) {
  const [x, z] = [0.3 * width, Math.min(length / 2 - 0.1, hitch)];
  stroke(ctx, new Path2D(`M${-x},${z}L0,${hitch}L${x},${z}`), STEEL, 0.16);
  oval(ctx, RUBBER, 0, hitch, 0.17);
}

/** The ramp is drawn folded while the vehicle moves or has a load. */
export function drawDeck(ctx, tone, { deck, width }, isParked) {
  const [length, middle] = [deck.front - deck.rear, (deck.front + deck.rear) / 2];
  const ramp = isParked ? deck.ramp_length : Math.min(deck.ramp_length, 0.25);
  for (const side of [-1, 1])
    roundRect(ctx, "#7d848f", side * 0.3 * width, deck.rear - ramp / 2, 0.24 * width, ramp);
  roundRect(ctx, tone(-0.4), 0, middle, width, length, 0.1);
  roundRect(ctx, tone(0.1), 0, middle, width - 0.12, length - 0.12, 0.06);
  roundRect(ctx, "#4a4038", 0, middle, 0.84 * width, length - 0.3);
  for (let z = deck.rear + 0.4; z < deck.front - 0.3; z += PLANK_METRES)
    roundRect(ctx, "#8c7358", 0, z, 0.82 * width, 0.85 * PLANK_METRES);
}
