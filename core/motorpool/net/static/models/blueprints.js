// Chooses the shape of a kind from its parts, its size and its name, and builds it once.

import { Builder } from "./builder.js";
import { blimp, helicopter, plane } from "./shapes/aircraft.js";
import { armored } from "./shapes/armored.js";
import { boat } from "./shapes/boats.js";
import { CARS, car } from "./shapes/cars.js";
import { bike, kart } from "./shapes/riders.js";
import { locomotive } from "./shapes/trains.js";
import { trailer, truck } from "./shapes/trucks.js";

// An imported kind has no size of its own, so only its name can tell a van from a coupe.
const NAMED = Object.entries({
  "fire truck": "fire ?(truck|engine)",
  "tank truck": "tanker|(tank|fuel|oil|water|gas) truck",
  "crane truck": "tow|towtruck|wrecker",
  ambulance: "ambulance|medic",
  monster: "monster",
  pickup: "pickup|pick up|ute|brat",
  bus: "bus|coach|minibus",
  van: "van|minivan|camper|swat|prison|ice cream",
  "box truck": "(box|cargo|delivery) truck|lorry|semi",
  "open truck": "truck|ural|gaz|zis|kamaz",
  tank: "tank|panzer",
  "armored car": "apc|btr",
  offroader: "off ?road(er)?|jeep|suv|4x4|humvee|rover|explorer|g ?class",
  bike: "quad|atv|(dirt|motor)?bike|motorcycle|scooter|husqvarna",
  kart: "(go)?[ck]art|buggy",
  coupe: "coupe|roadster|sports?|racer?|racecar|supercar|gt|mustang|chiron",
  hatchback: "hatch(back)?|wagon|estate",
}).map(([style, words]) => ({ style, pattern: new RegExp(`\\b(${words})\\b`) }));
const JET_SPEED = 110;

const wordsOf = ({ name, display_name }) =>
  `${name} ${display_name}`
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replaceAll("_", " ")
    .toLowerCase();

export function styleOf(kind) {
  const { engine, length, width, height, seats, wheels } = kind;
  const words = wordsOf(kind);
  const named = NAMED.find(({ pattern }) => pattern.test(words))?.style;
  if (kind.model === "rail") return "locomotive";
  if (kind.has_envelope || engine === "blimp") return "blimp";
  if (kind.has_rotor || engine === "helicopter") return "helicopter";
  if (kind.wing_span || engine === "plane")
    return /\b(jet|fighter)\b/.test(words) || kind.max_speed > JET_SPEED ? "jet" : "plane";
  if (kind.hitch) {
    if (/\b(tank|tanker|fuel)\b/.test(words)) return "tank trailer";
    return height > 0.75 * width ? "box trailer" : "open trailer";
  }
  if (!wheels.length && (kind.has_hull || engine === "boat")) return "boat";
  if (kind.is_tracked) return kind.turret_count || named === "tank" ? "tank" : "tracked";
  if (kind.deck) return "open truck";
  if (wheels.length > 1 && wheels.every(([x]) => !x)) return "bike";
  if (named) return named;
  if (length < 3 && seats < 3) return height < 1 ? "kart" : "bike";
  if (seats > 9 && length > 5.5) return "bus";
  if (length > 5.8 && height > 1.9) return height > 3 ? "box truck" : "open truck";
  if (height > 1.05 * width || seats > 5) return "van";
  if (height > 0.92 * width) return seats < 4 ? "pickup" : "offroader";
  return seats < 3 ? "coupe" : length < 4 ? "hatchback" : "sedan";
}

const SHAPES = {
  locomotive,
  blimp,
  helicopter,
  boat,
  bike,
  kart,
  plane: (b, kind) => plane(b, kind, false),
  jet: (b, kind) => plane(b, kind, true),
  tank: (b, kind) => armored(b, kind, { isTracked: true, hasGun: true }),
  tracked: (b, kind) => armored(b, kind, { isTracked: true, hasGun: false }),
  "armored car": (b, kind) => armored(b, kind, { isTracked: false, hasGun: true }),
};
for (const [name, style] of Object.entries(CARS)) SHAPES[name] = (b, kind) => car(b, kind, style);
for (const load of ["open", "box", "tank", "fire", "crane"]) {
  SHAPES[`${load} truck`] = (b, kind) => truck(b, kind, load);
  SHAPES[`${load} trailer`] = (b, kind) => trailer(b, kind, load);
}

const blueprints = new WeakMap();

export function build(shape, kind) {
  const builder = new Builder();
  shape(builder, kind);
  return builder;
}

/** The Builder that holds a kind's faces and seats. */
export function blueprintOf(kind) {
  if (!blueprints.has(kind)) blueprints.set(kind, build(SHAPES[styleOf(kind)], kind));
  return blueprints.get(kind);
}

export const replaceBlueprint = (kind, blueprint) => blueprints.set(kind, blueprint);
