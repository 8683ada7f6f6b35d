// Plugins' markers, standing in the world, and the ring round the vehicle that is within reach.

import { TURN } from "../maths.js";
import { readable } from "../screen/colors.js";
import * as THREE from "../vendor/three.js";
import { ACCENT } from "../zone/colors.js";
import { HEIGHTS } from "./ground_shader.js";
import { EYE, extend } from "./materials.js";

const MOST = 1024;
const SIDES = 64;
// A marker that is put this near the ground, or under it, is meant to lie on it.
const GROUNDED_METRES = 2.5;
// Each row of a profile is a share of the radius, metres to add to that, a height and an opacity.
const RIM = [
  [1, -0.45, 0, 0],
  [1, -0.4, 0, 1],
  [1, 0, 0, 1],
];
const PROFILES = {
  halo: [
    [1, -0.16, 0, 0],
    [1, -0.14, 0, 0.9],
    [1, 0, 0, 0.9],
    [1, 0.02, 0, 0],
  ],
  ring: [[1, -2, 0, 0], [1, -0.45, 0, 0.25], ...RIM.slice(1), [1, 0, 0.02, 0.55], [1, 0, 1.3, 0]],
  pillar: [...RIM, [1, 0, 0.02, 0.55], [1, 0, 5, 0.28], [1, 0, 45, 0]],
  arrow: [
    [0, 0, 0, 1],
    [0, 0.85, 1.1, 1],
    [0, 0.35, 1.1, 1],
    [0, 0.35, 2, 1],
    [0, 0, 2, 1],
  ],
};

const LYING = `
  transformed = spot.xyz + position * vec3(0.0, 1.0, 0.0);
  transformed.xz += position.xz * max(row.x * spot.w + row.y, 0.0);
  float ground = max(heightAt(transformed.xz), waterLevel);
  float lift = 0.06 + 0.0015 * distance(${EYE}, spot.xyz);
  transformed.y += lift + (tint.a > 0.5 ? ground - spot.y : max(ground - spot.y, 0.0));
  // A wall right before the camera would tint the whole view.
  float gap = distance(${EYE}.xz, transformed.xz);
  // So would a ring that spans it.
  float isWall = step(0.01, position.y), spans = smoothstep(10.0, 25.0, spot.w);
  vTint = vec4(tint.rgb, row.z * mix(1.0, smoothstep(2.0, 12.0, gap) * (1.0 - 0.6 * spans), isWall));`;
// An arrow bobs and spins, and grows with distance so that it can still be made out.
const FLOATING = `
  float growth = max(1.0, distance(${EYE}, spot.xyz) / 45.0);
  vec2 way = mat2(cos(time), sin(time), -sin(time), cos(time)) * position.xz;
  transformed = spot.xyz + growth * vec3(way.x * row.y, position.y + 0.15 * sin(3.0 * time), way.y * row.y);
  vTint = vec4(tint.rgb * (0.8 + 0.2 * way.x), 1.0);`;

/** All the markers of one shape. */
class Batch extends THREE.Mesh {
  #data = new THREE.InstancedInterleavedBuffer(new Float32Array(8 * MOST), 8);
  #count = 0;

  constructor(shape, uniforms) {
    const isArrow = shape === "arrow";
    const options = { transparent: !isArrow, depthWrite: isArrow, forceSinglePass: true };
    const material = new THREE.MeshBasicMaterial({
      ...options,
      side: THREE.DoubleSide,
      fog: false,
    });
    extend(material, {
      uniforms,
      vertex: {
        common: `${HEIGHTS} uniform float time, waterLevel;
          attribute vec3 row; attribute vec4 spot, tint; varying vec4 vTint;`,
        begin_vertex: isArrow ? FLOATING : LYING,
      },
      fragment: { common: "varying vec4 vTint;", color_fragment: "diffuseColor = vTint;" },
    });
    super(latheOf(PROFILES[shape], isArrow ? 4 : SIDES), material);
    this.#data.setUsage(THREE.DynamicDrawUsage);
    this.geometry.setAttribute("spot", new THREE.InterleavedBufferAttribute(this.#data, 4, 0));
    this.geometry.setAttribute("tint", new THREE.InterleavedBufferAttribute(this.#data, 4, 4));
    this.frustumCulled = false;
  }

  put(x, y, z, radius, color, isDraped) {
    if (this.#count === MOST) return;
    const { spot, tint } = this.geometry.attributes;
    spot.setXYZW(this.#count, x, y, z, radius);
    tint.setXYZW(this.#count++, color.r, color.g, color.b, Number(isDraped));
  }

  /** Shows what was put since the last call. */
  flush() {
    /** @type {any} */ (this.geometry).instanceCount = this.#count;
    this.visible = this.#data.needsUpdate = this.#count > 0;
    this.#count = 0;
  }
}

function latheOf(profile, sides) {
  const [positions, rows, indices, tall] = [[], [], [], profile.length];
  for (let side = 0; side <= sides; side++) {
    profile.forEach(([share, metres, height, opacity], row) => {
      const [at, angle] = [side * tall + row, (side * TURN) / sides];
      positions.push(Math.cos(angle), height, Math.sin(angle));
      rows.push(share, metres, opacity);
      if (side && row) indices.push(at - tall - 1, at - 1, at, at - tall - 1, at, at - tall);
    });
  }
  return new THREE.InstancedBufferGeometry()
    .setAttribute("position", new THREE.Float32BufferAttribute(positions, 3))
    .setAttribute("row", new THREE.Float32BufferAttribute(rows, 3))
    .setIndex(indices);
}

export class Markers extends THREE.Group {
  #batches;
  #mirror;
  #accent = new THREE.Color(ACCENT);
  /** By marker. An update replaces that object. */
  #colors = new WeakMap();

  constructor(mirror, uniforms) {
    super();
    this.#mirror = mirror;
    this.#batches = Object.fromEntries(
      Object.keys(PROFILES).map((shape) => [shape, new Batch(shape, uniforms)]),
    );
    this.add(...Object.values(this.#batches));
  }

  /** @param {import("./scene.js").Frame} frame */
  update({ zone, markers, target }) {
    for (const { marker, place, above } of markers) {
      if (!this.#colors.has(marker))
        this.#colors.set(marker, new THREE.Color(readable(marker.color)));
      const color = this.#colors.get(marker);
      if (marker.shape !== "arrow") this.#lay(marker.shape, zone, place, marker.radius, color);
      else {
        const y = Math.max(place.y, zone.terrain.surfaceAt(place.x, place.z)) + above + 1.2;
        this.#batches.arrow.put(place.x, y, place.z, 0, color, false);
      }
    }
    if (target) {
      const { width, length } = this.#mirror.kindOf(target);
      this.#lay("halo", zone, target.pose, Math.hypot(width, length) / 2 + 0.3, this.#accent);
    }
    for (const batch of this.children) /** @type {Batch} */ (batch).flush();
  }

  #lay(shape, zone, { x, y, z }, radius, color) {
    const floor = zone.floorUnder(x, y + GROUNDED_METRES / 2, z);
    const isGrounded = y - floor < GROUNDED_METRES;
    const isDraped = isGrounded && floor - zone.terrain.surfaceAt(x, z) < 0.01;
    this.#batches[shape].put(x, isGrounded ? floor : y, z, radius, color, isDraped);
  }
}
