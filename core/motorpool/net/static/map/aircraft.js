// Planes and helicopters from above. Their outlines are in metres, since wings outreach the body.

import { TURN } from "../maths.js";
import { GLASS, RUBBER } from "./colors.js";
import { oval, roundRect, shape, stroke } from "./draw.js";

const BLUR = "rgb(225 232 240 / 20%)";
const ROTOR_SHARE = 0.55;

/** One side's points, which run from the nose to the tail, and their mirror image. */
function mirrored(points) {
  const other = points.map(([x, z]) => [-x, z]).reverse();
  return `M${[...points, ...other].join("L")}Z`;
}

/** A rounded cabin that tapers to a tail. `waist` is where it has thinned, from the middle. */
function fuselage(half, nose, waist) {
  const [tail, widest, boom] = [-nose, 0.35 * nose, 0.22 * half];
  const bend = (widest + waist) / 2;
  return (
    `M0,${nose}Q${half},${nose} ${half},${widest}Q${half},${bend} ${boom},${waist}V${tail}` +
    `H${-boom}V${waist}Q${-half},${bend} ${-half},${widest}Q${-half},${nose} 0,${nose}Z`
  );
}

function wing(span, middle, chord) {
  const [front, back] = [middle + chord / 2, middle - chord / 2];
  return mirrored([
    [0, front],
    [0.48 * span, front - 0.12 * chord],
    [0.5 * span, middle],
    [0.49 * span, back + 0.22 * chord],
    [0, back],
  ]);
}

const wingOf = ({ wing_span, length }) => wing(wing_span, 0.1 * length, 0.25 * length);

function planeParts(kind) {
  const { length, width, wing_span } = kind;
  const tail = wing(Math.max(0.34 * wing_span, 0.6 * width), -0.43 * length, 0.14 * length);
  return [tail, fuselage(0.3 * width, length / 2, -0.45 * length), wingOf(kind)];
}

function helicopterParts({ length, width }) {
  const tail = wing(0.8 * width, -0.42 * length, 0.07 * length);
  return [tail, fuselage(0.42 * width, length / 2, -0.16 * length)];
}

function drawPlane(ctx, tone, kind, { pose, isRunning }) {
  const { length, width, wing_span } = kind;
  const [tail, body, wings] = planeParts(kind);
  const part = (outline, light) => {
    stroke(ctx, new Path2D(outline), tone(-0.55), 0.02 * length);
    shape(ctx, tone(light), outline);
  };
  part(tail, -0.08);
  part(body, 0);
  oval(ctx, GLASS, 0, 0.23 * length, 0.25 * width, 0.1 * length);
  part(wings, 0.1);
  for (const side of [-1, 1]) {
    // The wing that is down lies in shade.
    const light = -0.3 - 0.4 * side * Math.sin(pose.bank);
    roundRect(
      ctx,
      tone(light),
      side * 0.4 * wing_span,
      0.11 * length,
      0.05 * wing_span,
      0.17 * length,
    );
  }
  roundRect(ctx, tone(-0.35), 0, -0.4 * length, 0.05 * width, 0.22 * length);
  const blade = isRunning ? "rgb(225 232 240 / 55%)" : RUBBER;
  oval(ctx, blade, 0, 0.51 * length, 0.13 * length, 0.012 * length);
}

function drawHelicopter(ctx, tone, kind, { isRunning, seconds }) {
  const { length, width } = kind;
  const [tail, body] = helicopterParts(kind);
  const [hub, radius] = [0.12 * length, ROTOR_SHARE * length];
  if (isRunning) oval(ctx, BLUR, 0, hub, radius);
  for (const side of [-1, 1])
    roundRect(ctx, RUBBER, side * 0.5 * width, 0.16 * length, 0.06 * width, 0.46 * length, 0.05);
  shape(ctx, tone(-0.2), tail);
  stroke(ctx, new Path2D(body), tone(-0.55), 0.02 * length);
  shape(ctx, tone(0.05), body);
  oval(ctx, GLASS, 0, 0.35 * length, 0.31 * width, 0.115 * length);
  roundRect(ctx, tone(0.25), 0, 0.16 * length, 0.55 * width, 0.26 * length, 0.2 * width);
  roundRect(ctx, RUBBER, 0.14 * width, -0.48 * length, 0.04 * width, 0.16 * length);
  ctx.translate(0, hub);
  ctx.rotate(TURN / 8 + (isRunning ? seconds * 9 : 0));
  const blade = isRunning ? "rgb(21 23 28 / 45%)" : RUBBER;
  roundRect(ctx, blade, 0, 0, 2 * radius, 0.03 * length, 0.05);
  roundRect(ctx, blade, 0, 0, 0.03 * length, 2 * radius, 0.05);
  oval(ctx, "#8b929e", 0, 0, 0.035 * length);
}

export const PLANE = { drawInMetres: drawPlane, outlines: planeParts };
export const HELICOPTER = { drawInMetres: drawHelicopter, outlines: helicopterParts };
