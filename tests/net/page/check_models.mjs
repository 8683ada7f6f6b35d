// Builds each kind on stdin, and prints what its model is like.
// test_models.py runs this beside a copy of the page's files.

import { json } from "node:stream/consumers";
import { blueprintOf, styleOf } from "./models/blueprints.js";
import { Fleet } from "./models/fleet.js";
import { seatOf } from "./models/seats.js";
import * as THREE from "./vendor/three.js";

const vectorsOf = ({ corners }) => corners.map((corner) => new THREE.Vector3(...corner));

/** The share of these directions, as angles right and up, in which the driver sees the vehicle. */
function blocked(kind, rights, ups) {
  const solid = blueprintOf(kind).triangles.filter(({ finish }) => !finish.alpha);
  const faces = solid.map(vectorsOf);
  const eye = new THREE.Vector3().copy(seatOf(kind, 0));
  const rays = rights.flatMap((x) =>
    ups.map((y) => new THREE.Ray(eye, new THREE.Vector3(x, y, 1))),
  );
  const hits = (ray) =>
    faces.some((face) => ray.intersectTriangle(...face, false, new THREE.Vector3()));
  return rays.filter(hits).length / rays.length;
}

function describe(kind) {
  const { triangles } = blueprintOf(kind);
  const box = new THREE.Box3().setFromPoints(
    triangles.filter(({ finish }) => !finish.alpha).flatMap(vectorsOf),
  );
  const wheels = triangles.map(({ joint }) => joint?.wheel).filter((index) => index >= 0);
  return {
    style: styleOf(kind),
    isFinite: triangles.every(({ corners, normal }) =>
      [...corners.flat(), ...normal].every(Number.isFinite),
    ),
    triangles: triangles.length,
    length: box.max.z - box.min.z,
    bottom: box.min.y,
    wheels: new Set(wheels).size,
    blockedAhead: blocked(kind, [-0.1, 0, 0.1], [-0.03, 0.05]),
    blockedBelow: blocked(kind, [-0.3, 0, 0.3], [-0.6, -0.45, -0.3]),
  };
}

/** How many meshes it takes to draw one vehicle of every kind. */
function drawCalls(kinds) {
  const pose = { x: 0, y: 0, z: 0, qx: 0, qy: 0, qz: 0, qw: 1, speed: 0, wheels: [], surfaces: [] };
  const parts = { pose, passengers: [], tires: [], planted: [], towing: null, towed_by: null };
  const vehicles = kinds.map((kind) => ({ ...parts, kind }));
  const mirror = {
    vehicles,
    figures: [],
    kinds: new Map(),
    kindOf: ({ kind }) => kind,
    carsOf: () => [pose, pose],
  };
  const world = new THREE.Group();
  new Fleet(world, { on() {} }, mirror).update({ now: 0, seconds: 0, eye: pose, zone: {} });
  let calls = 0;
  world.traverseVisible(({ geometry }) => (calls += geometry?.instanceCount > 0));
  return calls;
}

const kinds = await json(process.stdin);
const models = Object.fromEntries(kinds.map((kind) => [kind.name, describe(kind)]));
console.log(JSON.stringify({ models, drawCalls: drawCalls(kinds) }));
