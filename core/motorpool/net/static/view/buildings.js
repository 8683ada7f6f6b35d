// A zone's boxes: buildings with windows and roofs, striped barriers, and plain blocks.

import { offsetFrom } from "../maths.js";
import * as THREE from "../vendor/three.js";
import { colorOf, extend, glsl } from "./materials.js";

/** @import {Box} from "../zone/boxes.js" */

const ROLES = ["block", "barrier", "building", "sign"];
// A box's top is ground, so a roof is flat there, and slopes only outside the walls.
const [EAVES_METRES, ROOF_METRES] = [0.7, 1.1];
const POST_METRES = 0.2;
const STEEL = [176, 182, 190];

const VARYINGS =
  "varying vec3 vLocal, vFace; flat varying vec3 vSize; flat varying vec4 vTop; flat varying vec2 vLook;";
const WALLS = {
  vertex: {
    common: `attribute vec4 top; attribute vec2 look; ${VARYINGS}`,
    begin_vertex: `
      vSize = vec3(length(instanceMatrix[0]), length(instanceMatrix[1]), length(instanceMatrix[2]));
      vLocal = (position + 0.5) * vSize;
      vFace = normal;
      vTop = top;
      vLook = look;`,
  },
  fragment: {
    common: `${VARYINGS}
      float pane(vec2 gap, vec2 reach, vec2 blur) {
        return band(abs(gap.x), reach.x, blur.x) * band(abs(gap.y), reach.y, blur.y);
      }`,
    color_fragment: `
      bool facesX = abs(vFace.x) > 0.5;
      vec2 wall = vec2(facesX ? vLocal.z : vLocal.x, vLocal.y - vTop.a), blur = fwidth(wall);
      vec2 size = vec2(facesX ? vSize.z : vSize.x, vSize.y - vTop.a - ${ROOF_METRES} * 0.7);
      vec3 color = vFace.y > 0.5 ? vTop.rgb : diffuseColor.rgb;
      if (vLook.x == 1.0) {
        float along = vSize.x > vSize.z ? vLocal.x : vLocal.z;
        color = mod(along, 3.0) < 1.5 ? ${glsl("#dc4b41")} : ${glsl("#f2f0ea")};
      } else if (vLook.x == 2.0 && abs(vFace.y) < 0.5) {
        vec2 counts = vec2(2.0 * floor(size.x / 6.0) + 1.0, max(floor(size.y / 2.9), 1.0));
        vec2 room = size / counts, cell = floor(wall / room), gap = wall - (cell + 0.5) * room;
        vec2 reach = vec2(min(room.x * mix(0.2, 0.34, vLook.y), 1.3), min(room.y * 0.24, 0.8));
        bool isDoor = cell == vec2(floor(counts.x / 2.0), 0.0);
        if (isDoor) { gap.y = wall.y - 1.0; reach = vec2(0.8, min(1.25, size.y - 1.1)); }
        else if (cell.y == 0.0) gap.y = wall.y - min(1.7, room.y * 0.55);
        vec3 glass = mix(${glsl("#3d5a7c")}, ${glsl("#86b4d6")}, 0.45 * hash(cell) + 0.3 * step(gap.x, gap.y));
        color *= 1.0 - 0.3 * band(abs(wall.y + 50.0), 50.5, blur.y);
        if (cell.y >= 0.0 && cell.y < counts.y) {
          color = mix(color, vec3(0.9), pane(gap, reach + 0.11, blur));
          float bar = band(abs(gap.x), 0.03, blur.x);
          color = mix(color, isDoor ? vTop.rgb * 0.6 : glass, pane(gap, reach, blur) * (1.0 - bar));
        }
      }
      diffuseColor.rgb = color;`,
  },
};

/** @param {import("../zone/zone.js").Zone} zone */
export function buildingsOf({ boxes, terrain }) {
  const posts = boxes.flatMap((box) => (box.role === "sign" ? postsOf(box, terrain) : []));
  const blocks = [...boxes.filter(({ role }) => ROLES.includes(role)), ...posts];
  const buildings = blocks.filter(({ role }) => role === "building");
  return [
    ...(blocks.length ? [wallsOf(blocks)] : []),
    ...(buildings.length ? [roofsOf(buildings)] : []),
  ];
}

/** @param {Box} sign */
function postsOf(sign, terrain) {
  return [-1, 1].map((side) => {
    const [x, z] = offsetFrom(sign, (side * (sign.width + POST_METRES)) / 2, 0);
    const height = Math.max(sign.top - terrain.heightAt(x, z), sign.height);
    const place = { x, y: sign.top - height / 2, z };
    return { ...sign, ...place, width: POST_METRES, height, length: POST_METRES, rgb: STEEL };
  });
}

/** @param {Box[]} boxes */
function wallsOf(boxes) {
  const geometry = new THREE.BoxGeometry();
  const add = (name, size, valuesOf) => {
    const values = new Float32Array(boxes.flatMap(valuesOf));
    geometry.setAttribute(name, new THREE.InstancedBufferAttribute(values, size));
  };
  add("top", 4, ({ roof, base, top, height }) => [...colorOf(roof), base - (top - height)]);
  add("look", 2, ({ role, seed }) => [ROLES.indexOf(role), (seed * 101) % 1]);
  const material = extend(new THREE.MeshLambertMaterial(), WALLS);
  const [mesh, place] = [
    new THREE.InstancedMesh(geometry, material, boxes.length),
    new THREE.Object3D(),
  ];
  boxes.forEach(({ x, y, z, yaw, width, height, length, rgb }, index) => {
    place.position.set(x, y, z);
    place.rotation.y = yaw;
    place.scale.set(width, height, length);
    place.updateMatrix();
    mesh.setMatrixAt(index, place.matrix);
    mesh.setColorAt(index, colorOf(rgb));
  });
  return Object.assign(mesh, { castShadow: true, receiveShadow: true });
}

/** @param {Box[]} buildings */
function roofsOf(buildings) {
  const [positions, colors, indices] = [[], [], []];
  for (const building of buildings) {
    const { width, length, top, base } = building;
    const [first, color] = [positions.length / 3, colorOf(building.roof)];
    const drop = Math.min(ROOF_METRES, (top - base) * 0.18);
    // From the wall out under the eaves, up their edge, and up the slope.
    const rings = [
      [0, drop],
      [EAVES_METRES, drop],
      [EAVES_METRES, drop * 0.8],
      [-0.05, -0.01],
    ];
    rings.forEach(([out, down], ring) => {
      [
        [-1, -1],
        [-1, 1],
        [1, 1],
        [1, -1],
      ].forEach(([u, v], corner) => {
        const [x, z] = offsetFrom(building, u * (width / 2 + out), v * (length / 2 + out));
        positions.push(x, top - down, z);
        colors.push(color.r, color.g, color.b);
        const [a, b] = [corner, (corner + 1) % 4].map((at) => first + 4 * ring + at);
        if (ring) indices.push(a - 4, b - 4, b, a - 4, b, a);
      });
    });
  }
  const geometry = new THREE.BufferGeometry()
    .setAttribute("position", new THREE.Float32BufferAttribute(positions, 3))
    .setAttribute("color", new THREE.Float32BufferAttribute(colors, 3))
    .setIndex(indices);
  const material = new THREE.MeshLambertMaterial({ vertexColors: true, flatShading: true });
  return Object.assign(new THREE.Mesh(geometry, material), { castShadow: true });
}
