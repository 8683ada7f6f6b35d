// Kinds' own meshes. The server has read each glTF file, and sends only its triangles.

import { blueprintOf, build, replaceBlueprint } from "./blueprints.js";
import { SPIN, X, Y, Z } from "./builder.js";
import * as F from "./finishes.js";
import { wheelJoint } from "./shapes/fittings.js";

const FINISHES = {
  paint: F.PAINT,
  glass: F.GLASS,
  tire: F.TIRE,
  headlight: F.HEADLIGHT,
  taillight: F.TAILLIGHT,
};
const SPINS = {
  rotor: { axis: Y, rate: 1 },
  tail_rotor: { axis: X, rate: 2.3 },
  propeller: { axis: Z, rate: 2.3 },
};
const BELOW_EYE = 0.15;

/** Fetches the mesh of each kind that is drawn. Until it arrives, the kind has its built shape. */
export class Meshes {
  #downloads = new Map();
  #asked = new WeakSet();
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
  }

  keepOnly(kinds) {
    const wanted = new Set(kinds.map(({ mesh }) => mesh));
    for (const address of this.#downloads.keys())
      if (!wanted.has(address)) this.#downloads.delete(address);
  }

  ask(kind) {
    if (this.#asked.has(kind)) return;
    this.#asked.add(kind);
    if (!this.#downloads.has(kind.mesh))
      this.#downloads.set(kind.mesh, { arrival: download(kind.mesh) });
    const known = this.#downloads.get(kind.mesh);
    if (known.mesh) return replaceBlueprint(kind, fromMesh(kind, known.mesh));
    known.arrival.then((mesh) => {
      if (!mesh) return this.#downloads.delete(kind.mesh);
      known.mesh = mesh;
      replaceBlueprint(kind, fromMesh(kind, mesh));
      this.#onChange();
    });
  }
}

/** Resolves to null if the server has gone, or has replaced the mesh meanwhile. */
const download = (address) =>
  fetch(address)
    .then((response) => (response.ok ? response.json() : null))
    .catch(() => null);

export function fromMesh(kind, { parts, seats }) {
  const built = blueprintOf(kind);
  // The mesh comes one unit long, around its middle. A trailer's includes its drawbar.
  const [tail, nose] = [-kind.length / 2, Math.max(kind.length / 2, kind.hitch ?? 0)];
  const scale = nose - tail;
  const placed = ([x, y, z]) => [x * scale, y * scale, z * scale + (nose + tail) / 2];
  return build((b) => {
    for (const part of parts) {
      const add = () => {
        for (const group of part.groups) addFaces(b, group, placed);
      };
      const pivot = placed(part.pivot);
      if (part.moves === "wheel")
        b.joint(wheelJoint(kind, nearestWheel(kind, pivot), pivot, part.radius * scale), add);
      else if (part.moves) b.joint({ pivot, input: SPIN, ...SPINS[part.moves] }, add);
      else add();
    }
    const { size, posture } = built.seats[0];
    // A seat that is only guessed may be outside the mesh, or behind a wall.
    if (seats.length) b.seats = seats.map((eye) => ({ eye: placed(eye), posture, size }));
    else b.seats = built.seats.map(({ eye }) => ({ eye, posture: null, size }));
    const hasGlass = b.triangles.some(({ finish }) => finish.role === F.ROLES.GLASS);
    if (!seats.length || !hasGlass) b.ceiling = b.seats[0].eye[Y] - BELOW_EYE * size;
    Object.assign(b, { engine: built.engine, hook: built.hook, lean: built.lean });
  });
}

function addFaces(b, { material, colors, corners }, placed) {
  colors.forEach((color, index) => {
    const points = [0, 3, 6].map((at) => placed(corners.slice(9 * index + at, 9 * index + at + 3)));
    const siren = points[0][X] + points[1][X] + points[2][X] < 0 ? F.LEFT_SIREN : F.RIGHT_SIREN;
    const finish = material === "siren" ? siren : (FINISHES[material] ?? F.plain(color));
    b.face(material === "tire" ? { ...finish, color } : finish, points);
  });
}

/** The index of the kind's wheel that is nearest to a place, or -1 if it has none. */
function nearestWheel({ wheels }, place) {
  const gaps = wheels.map(([x, z]) => Math.hypot(x - place[X], z - place[Z]));
  return gaps.indexOf(Math.min(...gaps));
}
