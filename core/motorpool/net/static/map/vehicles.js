// Vehicles from above. A kind has no picture, so its look follows from its size and its parts.

import { mix } from "../maths.js";
import { HELICOPTER, PLANE } from "./aircraft.js";
import { DEEP_WATER, GLASS, lit, paintOf, RUBBER, rgbOf, SHADOW } from "./colors.js";
import { atPose, oval, roundRect, shadowOf, shape } from "./draw.js";
import { drawDeck, drawDrawbar } from "./trailers.js";

const BURNT = [52, 48, 48];
const LEAST_PIXELS = 11;
// Above this height a shadow moves off ever more slowly, so that it stays on the screen.
const SHADOW_METRES = 10;

/** `cars` holds the poses of a train's cars behind it, and `height` is above what it flies over. */
export function drawVehicle(ctx, camera, vehicle, kind, { cars, height, seconds }) {
  const length = cars.length ? kind.car_length - 0.6 : kind.length;
  const [body, rgb] = [bodyOf(kind), colorOf(vehicle)];
  const growth = Math.max(LEAST_PIXELS / (length * camera.scale), 1);
  const aloft = SHADOW_METRES * Math.log1p(height / SHADOW_METRES);
  [vehicle.pose, ...cars].forEach((pose, index) => {
    if (!camera.sees(pose.x, pose.z, length + 20)) return;
    const [x, z] = shadowOf(pose.x, pose.z, kind.height * 0.55 + aloft);
    if (!vehicle.drowned)
      atPose(ctx, { x, z, yaw: pose.yaw }, () => drawShadow(ctx, pose, kind, body, length));
    atPose(ctx, pose, () => {
      ctx.scale(growth, growth);
      if (vehicle.drowned) ctx.globalAlpha = 0.55;
      if (kind.flies) foreshorten(ctx, pose);
      if (camera.scale < 3 && !body.outlines)
        return roundRect(ctx, lit(rgb, 0.1), 0, 0, kind.width, length, kind.width / 4);
      const tone = (light) => lit(rgb, light);
      if (index) inUnitSquare(ctx, kind.width, length, () => wagon(ctx, tone));
      else drawBody(ctx, tone, vehicle, kind, body, length, seconds);
      for (const { car, offset } of vehicle.planted)
        if (car === index) roundRect(ctx, "#b98a52", offset[0], offset[2], 0.6, 0.6, 0.08);
    });
  });
}

/** Whether its propeller or rotor is drawn turning. */
export const isRunning = ({ passengers, exploded, drowned, pose }, { flies, power }) =>
  flies && Boolean(passengers[0]) && !exploded && !drowned && (power !== "fuel" || pose.fuel > 0);

function colorOf(vehicle) {
  const rgb = vehicle.exploded ? BURNT : rgbOf(paintOf(vehicle));
  return vehicle.drowned ? rgb.map((channel, at) => mix(channel, DEEP_WATER[at], 0.55)) : rgb;
}

/** @returns {{draw?: Function, drawInMetres?: Function, outlines?: Function, round?: number, wheels?: boolean, lamps?: boolean}} */
function bodyOf(kind) {
  const { engine, model, seats, length } = kind;
  if (model === "rail") return { draw: locomotive, round: 0.1 };
  if (kind.has_envelope || engine === "blimp") return { draw: blimp, round: 0.5 };
  if (kind.has_rotor || engine === "helicopter") return HELICOPTER;
  if (kind.wing_span) return PLANE;
  if (engine === "boat") return { draw: boat, round: 0.45 };
  if (kind.hitch) return { draw: boxTrailer, wheels: true, round: 0.05 };
  if (seats === 1 && length < 3) return { draw: kart, wheels: true };
  return { draw: length > 5.5 || kind.deck ? truck : car, wheels: true, lamps: true };
}

/** What banks looks narrower from above, and what pitches looks shorter. */
function foreshorten(ctx, { bank, pitch }) {
  ctx.scale(...[bank, pitch].map((angle) => Math.max(Math.abs(Math.cos(angle)), 0.25)));
}

function inUnitSquare(ctx, width, length, draw) {
  ctx.save();
  ctx.scale(width / 2, length / 2);
  draw();
  ctx.restore();
}

function drawShadow(ctx, pose, kind, body, length) {
  const { outlines, round = 0.25 } = body;
  if (kind.flies) foreshorten(ctx, pose);
  // One path, so that overlaps get no darker.
  if (outlines) shape(ctx, SHADOW, outlines(kind).join(""));
  else roundRect(ctx, SHADOW, 0, 0, kind.width + 0.2, length + 0.1, kind.width * round);
}

function drawBody(ctx, tone, vehicle, kind, body, length, seconds) {
  const { pose } = vehicle;
  if (vehicle.headlights) drawBeams(ctx, kind.width, length);
  if (body.drawInMetres) {
    ctx.save();
    body.drawInMetres(ctx, tone, kind, { pose, seconds, isRunning: isRunning(vehicle, kind) });
    return ctx.restore();
  }
  if (kind.hitch) drawDrawbar(ctx, kind);
  if (body.wheels) drawWheels(ctx, vehicle, kind);
  inUnitSquare(ctx, kind.width, length, () => {
    body.draw(ctx, tone, vehicle);
    if (!vehicle.exploded) drawFittings(ctx, vehicle, kind, body, seconds);
  });
  if (kind.deck) drawDeck(ctx, tone, kind, vehicle.towing === null && !pose.speed);
}

function drawWheels(ctx, { pose, tires }, { wheels, width }) {
  const foremost = Math.max(...wheels.map(([, z]) => z));
  wheels.forEach(([x, z, radius], index) => {
    const outside = Math.sign(x) * Math.max(Math.abs(x), width / 2 - 0.08);
    const place = { x: outside, z, yaw: z === foremost ? pose.steer : 0 };
    const color = tires[index] === false ? "#b9542f" : RUBBER;
    atPose(ctx, place, () => roundRect(ctx, color, 0, 0, 0.32, radius * 2.2, 0.08));
  });
}

function drawBeams(ctx, width, length) {
  const [nose, reach] = [length / 2, length / 2 + 16];
  const glow = ctx.createLinearGradient(0, nose, 0, reach);
  glow.addColorStop(0, "rgb(255 244 200 / 42%)");
  glow.addColorStop(1, "rgb(255 244 200 / 0%)");
  for (const x of [-0.32 * width, 0.32 * width])
    shape(ctx, glow, `M${x - 0.2},${nose - 0.2} h0.4 L${x + 3.4},${reach} h-6.8`);
}

function drawFittings(ctx, { pose, taillights, sirens, skin }, kind, { lamps = false }, seconds) {
  if (skin)
    for (const x of [-0.18, 0.18])
      roundRect(ctx, `hsl(${(skin * 107) % 360} 85% 70%)`, x, 0.72, 0.2, 0.46);
  const braking = taillights || pose.drive * pose.speed < 0;
  const [red, depth] = braking ? ["#ff4b3e", 0.11] : ["#96201f", 0.06];
  for (const side of lamps ? [-1, 1] : []) {
    roundRect(ctx, "#fff6d6", side * 0.6, 0.92, 0.4, 0.08, 0.04);
    roundRect(ctx, red, side * 0.6, -0.955, 0.44, depth, 0.03);
  }
  for (const side of kind.has_sirens ? [-1, 1] : []) {
    const color = side < 0 ? "255 64 56" : "56 132 255";
    if (sirens && Math.sin(seconds * 8) * side > 0)
      oval(ctx, `rgb(${color} / 28%)`, side * 0.6, -0.05, 3, (3 * kind.width) / kind.length);
    roundRect(ctx, `rgb(${color})`, side * 0.32, -0.05, 0.6, 0.14, 0.04);
  }
}

const corners = (across, along) => [{ x: across, y: along }];

function car(ctx, tone) {
  roundRect(ctx, tone(-0.5), 0, 0, 2.06, 2.03, corners(0.6, 0.26));
  roundRect(ctx, tone(0), 0, 0, 1.88, 1.96, corners(0.55, 0.23));
  roundRect(ctx, tone(0.12), 0, 0.68, 1.1, 0.46, corners(0.2, 0.1));
  roundRect(ctx, tone(-0.3), 0, 0.3, 2.34, 0.08, 0.04);
  roundRect(ctx, GLASS, 0, -0.11, 1.62, 1.16, corners(0.5, 0.17));
  shape(ctx, "rgb(170 210 255 / 30%)", "M-0.62,0.38 L0.05,0.45 L-0.15,0.2 L-0.55,0.18");
  roundRect(ctx, tone(0.2), 0, -0.15, 1.34, 0.66, corners(0.22, 0.08));
}

function truck(ctx, tone) {
  roundRect(ctx, tone(-0.5), 0, 0, 2.04, 2.02, corners(0.3, 0.1));
  roundRect(ctx, tone(0), 0, 0.62, 1.88, 0.72, corners(0.3, 0.1));
  roundRect(ctx, GLASS, 0, 0.58, 1.66, 0.36, corners(0.2, 0.06));
  roundRect(ctx, tone(0.2), 0, 0.46, 1.54, 0.32, corners(0.12, 0.04));
  roundRect(ctx, tone(0), 0, -0.38, 1.92, 1.18, 0.02);
  roundRect(ctx, "#4a4038", 0, -0.38, 1.6, 1.06);
  for (const x of [-0.6, -0.2, 0.2, 0.6]) roundRect(ctx, "#8c7358", x, -0.38, 0.33, 1.02);
}

function boxTrailer(ctx, tone) {
  roundRect(ctx, tone(-0.45), 0, 0, 2, 2, corners(0.1, 0.04));
  roundRect(ctx, tone(0.1), 0, 0, 1.84, 1.93, corners(0.08, 0.03));
  for (const rib of [-0.6, -0.2, 0.2, 0.6]) roundRect(ctx, tone(-0.12), 0, rib, 1.84, 0.03);
}

function kart(ctx, tone, { passengers }) {
  roundRect(ctx, RUBBER, 0, 0, 1.2, 1.9, 0.2);
  shape(ctx, tone(0), "M-0.35,1 H0.35 L0.8,-0.1 L0.65,-0.75 H-0.65 L-0.8,-0.1");
  roundRect(ctx, tone(0.25), 0, -0.9, 1.9, 0.24, 0.05);
  oval(ctx, passengers[0] ? "#f4f4f4" : GLASS, 0, -0.2, 0.4, 0.28);
}

function boat(ctx, tone) {
  const hull = (color, size) => {
    ctx.save();
    ctx.scale(size, size);
    shape(ctx, color, "M-0.85,-1 C-1.15,0 -0.9,0.6 0,1 C0.9,0.6 1.15,0 0.85,-1");
    ctx.restore();
  };
  hull(tone(-0.5), 1.04);
  hull(tone(0.1), 0.96);
  hull("#b98d5c", 0.7);
  roundRect(ctx, GLASS, 0, 0.12, 1.25, 0.18, 0.08);
  roundRect(ctx, tone(0.3), 0, -0.4, 1.2, 0.18, 0.04);
  roundRect(ctx, RUBBER, 0, -1, 0.4, 0.22, 0.06);
}

function blimp(ctx, tone) {
  shape(ctx, "#c2483c", "M0,-0.3 L0.95,-0.85 V-1 H-0.95 V-0.85");
  [-0.35, -0.1, 0.15, 0.45].forEach((light, ring) =>
    oval(ctx, tone(light), ring * -0.05, 0, 1 - ring * 0.23, 1 - ring * 0.04),
  );
  roundRect(ctx, "#c2483c", 0, -0.78, 0.1, 0.44);
}

function wagon(ctx, tone) {
  roundRect(ctx, RUBBER, 0, 1, 0.5, 0.3);
  roundRect(ctx, tone(-0.45), 0, 0, 2, 2, corners(0.2, 0.05));
  roundRect(ctx, tone(0.05), 0, 0, 1.7, 1.93, corners(0.15, 0.04));
  for (let rib = -0.75; rib < 0.8; rib += 0.25) roundRect(ctx, tone(-0.15), 0, rib, 1.7, 0.03);
  roundRect(ctx, tone(0.25), 0, 0, 0.36, 1.8);
}

function locomotive(ctx, tone) {
  roundRect(ctx, tone(-0.45), 0, 0, 2, 2, corners(0.5, 0.12));
  roundRect(ctx, "#f0c040", 0, 0.84, 1.7, 0.26, corners(0.45, 0.1));
  roundRect(ctx, GLASS, 0, 0.7, 1.7, 0.22, corners(0.3, 0.06));
  roundRect(ctx, tone(0.12), 0, -0.14, 1.7, 1.62, corners(0.2, 0.04));
  for (const y of [0.2, -0.15, -0.5]) oval(ctx, "#33373f", 0, y, 0.45, 0.12);
}
