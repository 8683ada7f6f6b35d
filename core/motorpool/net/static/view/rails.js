// Railways: a bed with sleepers, and two rails.

import * as THREE from "../vendor/three.js";
import { paintedTexture } from "./materials.js";
import { ribbon, simplified } from "./ribbons.js";

const HALF_GAUGE = 0.75;
const SLEEPER_METRES = 0.9;
// It is low, since cars drive over it as if it weren't there.
const BED = [
  [-2.2, -0.4, 0],
  [-1.6, 0.03, 0],
  [1.6, 0.03, 1],
  [2.2, -0.4, 1],
];
const railAt = (middle) =>
  [
    [-0.06, 0],
    [-0.05, 0.11],
    [0.05, 0.11],
    [0.06, 0],
  ].map(([right, up]) => [middle + right, up, 0]);

/** @param {{points: number[][]}[]} tracks */
export function railsOf(tracks) {
  if (!tracks.length) return [];
  const lines = tracks.map(({ points }) => simplified(points.map((point) => point.slice(1))));
  const map = paintedTexture(64, 32, (ctx) => {
    ctx.fillStyle = "#aaa398";
    ctx.fillRect(0, 0, 64, 32);
    ctx.fillStyle = "#6d5543";
    ctx.fillRect(8, 0, 48, 11);
  });
  map.repeat.y = 1 / SLEEPER_METRES;
  const sweep = (sections, options) => {
    const parts = lines.flatMap((line) => sections.map((section) => ribbon(line, section)));
    const material = new THREE.MeshLambertMaterial({
      flatShading: true,
      side: THREE.DoubleSide,
      ...options,
    });
    return Object.assign(new THREE.Mesh(THREE.mergeGeometries(parts), material), {
      receiveShadow: true,
    });
  };
  return [
    sweep([BED], { map }),
    sweep([-HALF_GAUGE, HALF_GAUGE].map(railAt), { color: "#c9ced6" }),
  ];
}
