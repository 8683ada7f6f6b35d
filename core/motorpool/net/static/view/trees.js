// Trees: the boxes that are named so, and woods outside the bounds, where nobody can drive.

import { hash, mix, TURN } from "../maths.js";
import * as THREE from "../vendor/three.js";
import { boxOf } from "../zone/boxes.js";
import { MEADOW } from "../zone/colors.js";
import { lookBeyond } from "./ground_shader.js";
import { colorOf, extend, glsl } from "./materials.js";

const [WOODS_METRES, METRES_A_TREE, MOST_OUTSIDE] = [70, 2.5, 1600];

/** @param {import("../zone/zone.js").Zone} zone */
export function treesOf(zone) {
  const trees = zone.boxes.filter(({ role }) => role === "tree");
  const isPine = ({ name, seed }) => /pine/i.test(name) || (seed * 53) % 1 < 0.4;
  const cone = (radius, height, y) => new THREE.ConeGeometry(radius, height, 6).translate(0, y, 0);
  const ball = (radius, x, y) => new THREE.IcosahedronGeometry(radius).translate(x, y, 0);
  const trunk = () => new THREE.CylinderGeometry(0.03, 0.05, 0.6, 4, 1, true).translate(0, 0.2, 0);
  const fir = new THREE.ConeGeometry(0.27, 1.1, 6, 1, true).translate(0, 0.45, 0);
  return [
    plant(trees.filter(isPine), trunk(), cone(0.27, 0.5, 0.5), cone(0.19, 0.42, 0.79)),
    plant(
      trees.filter((tree) => !isPine(tree)),
      trunk(),
      ball(0.33, -0.03, 0.7),
      ball(0.22, 0.17, 0.53),
    ),
    Object.assign(plant(woodsAround(zone), null, fir), { castShadow: false }),
  ].filter(({ count }) => count);
}

function woodsAround({ map: { bounds }, terrain, surfaces, looks }) {
  if (!bounds || lookBeyond(surfaces, looks) !== MEADOW) return [];
  const [minX, minZ, maxX, maxZ] = bounds;
  const count = Math.min((2 * (maxX - minX + maxZ - minZ)) / METRES_A_TREE, MOST_OUTSIDE);
  const trees = [];
  for (let tree = 0; tree < count; tree++) {
    const [out, along, height] = [
      7 + WOODS_METRES * hash(tree, 1) ** 2,
      hash(tree, 2),
      mix(9, 16, hash(tree, 3)),
    ];
    const [x, z] =
      tree % 2
        ? [tree & 2 ? minX - out : maxX + out, mix(minZ - out, maxZ + out, along)]
        : [mix(minX - out, maxX + out, along), tree & 2 ? minZ - out : maxZ + out];
    const ground = terrain.heightAt(x, z);
    const box = { center: [x, ground + height / 2, z], size: [1, height, 1], yaw: 0, name: "tree" };
    if (ground > terrain.waterLevel) trees.push(boxOf({ ...box, surface: null }, terrain));
  }
  return trees;
}

/** The trunk and the parts of the crown make a tree that is one unit high. */
function plant(trees, trunk, ...crown) {
  const parts = [trunk, ...crown].filter(Boolean).map((part) => {
    const leaf = new Float32Array(part.attributes.position.count).fill(Number(part !== trunk));
    part.setAttribute("leaf", new THREE.BufferAttribute(leaf, 1));
    return part.index ? part.toNonIndexed() : part;
  });
  const geometry = THREE.mergeGeometries(parts);
  const material = extend(new THREE.MeshLambertMaterial({ flatShading: true }), {
    vertex: {
      common: "attribute float leaf;",
      color_vertex: `vColor.rgb = mix(${glsl("#7a5a3e")}, vColor.rgb, leaf);`,
    },
  });
  const mesh = new THREE.InstancedMesh(geometry, material, trees.length);
  const place = new THREE.Object3D();
  trees.forEach(({ x, z, base, top, rgb, seed }, index) => {
    place.position.set(x, base, z);
    place.rotation.y = seed * 17 * TURN;
    place.scale.setScalar(Math.max(top - base, 0.01));
    place.updateMatrix();
    mesh.setMatrixAt(index, place.matrix);
    mesh.setColorAt(index, colorOf(rgb));
  });
  return Object.assign(mesh, { castShadow: true });
}
