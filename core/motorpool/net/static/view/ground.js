// The terrain, in one draw call: copies of one square of cells, which the GPU lifts to its heights.

import * as THREE from "../vendor/three.js";
import { COLORS, HEIGHTS } from "./ground_shader.js";
import { extend, glsl } from "./materials.js";
import { CELLS, Patches } from "./patches.js";

const MOST_PATCHES = 768;
const FACET_METRES = 4;

const VERTEX = {
  common: `${HEIGHTS} attribute vec4 square; varying vec3 vPoint;`,
  beginnormal_vertex: `
    vec2 place = square.xy + position.xz * square.z, apart = vec2(max(square.z, 1.0), 0.0);
    vec2 rise = vec2(
      heightAtSample(place + apart) - heightAtSample(place - apart),
      heightAtSample(place + apart.yx) - heightAtSample(place - apart.yx)
    ) / (2.0 * apart.x * heightGrid.zw);
    objectNormal = normalize(vec3(-rise.x, 1.0, -rise.y));`,
  begin_vertex: `
    transformed.xz = heightGrid.xy + place * heightGrid.zw;
    transformed.y = heightAtSample(place);
    vPoint = transformed;
    transformed.y += position.y * square.w;`,
};

// Wild ground is lit as triangles that are fixed to the world, so they stay as the patches change.
const FRAGMENT = {
  common: `${HEIGHTS} ${COLORS} uniform mat3 normalMatrix; varying vec3 vPoint;`,
  normal_fragment_begin: `
    vec2 pixel = vec2(length(dFdx(vPoint.xz)), length(dFdy(vPoint.xz)));
    float blur = max(sqrt(pixel.x * pixel.y), 0.35 * max(pixel.x, pixel.y));
    vec4 ground = groundColor(vPoint, blur);
    vec2 cells = max(round(${FACET_METRES}.0 / heightGrid.zw), 1.0);
    bool isCoarse = max(heightGrid.z, heightGrid.w) > 2.0 * ${FACET_METRES}.0;
    vec2 grid = (vPoint.xz - heightGrid.xy) / (isCoarse ? vec2(${FACET_METRES}) : cells * heightGrid.zw);
    vec2 facet = floor(grid);
    float isFar = step(1.0, dot(grid - facet, vec2(1.0))), shown = 1.0 - smoothstep(0.8, 3.0, blur);
    if (!isCoarse && ground.a * shown > 0.0) {
      vec2 corner = (facet + isFar) * cells, side = (1.0 - 2.0 * isFar) * cells;
      vec2 rise = vec2(levelAt(corner + vec2(side.x, 0.0)), levelAt(corner + vec2(0.0, side.y)));
      rise = (rise - levelAt(corner)) * heightScale.y / (side * heightGrid.zw);
      vec3 faceted = normalize(normalMatrix * vec3(-rise.x, 1.0, -rise.y));
      normal = normalize(mix(normal, faceted, ground.a * shown));
    }
    float speckle = hash(facet + 0.37 * isFar * ground.a) - 0.5;
    vec2 wave = sin(vPoint.xz / 31.0 + 1.7 * sin(vPoint.zx / 47.0));
    ground.rgb *= 1.0 + speckle * shown * mix(0.045, 0.11, ground.a);
    ground.rgb *= 1.0 + ground.a * wave.x * wave.y * vec3(0.16, 0.08, 0.0);
    float level = dot(normal, normalize(normalMatrix[1]));
    ground.rgb = mix(${glsl("#a0968a")}, ground.rgb, smoothstep(0.62, 0.72, level));
    diffuseColor.rgb = underWater(ground.rgb, vPoint.y);`,
};

export class Ground extends THREE.Mesh {
  #patches;
  #squares;
  #box = new THREE.Box3();
  #frustum;

  /** @param {THREE.Frustum} frustum What is in view, in the server's coordinates. */
  constructor(terrain, uniforms, frustum) {
    // Pushed back, so that a floor which lies exactly on the ground is the one that shows.
    const offset = { polygonOffset: true, polygonOffsetFactor: 1, polygonOffsetUnits: 2 };
    const shader = { uniforms, vertex: VERTEX, fragment: FRAGMENT };
    super(patchGeometry(), extend(new THREE.MeshLambertMaterial(offset), shader));
    this.#frustum = frustum;
    this.#patches = new Patches(terrain, MOST_PATCHES);
    this.#squares = new THREE.InstancedBufferAttribute(this.#patches.chosen, 4);
    this.geometry.setAttribute("square", this.#squares.setUsage(THREE.DynamicDrawUsage));
    // After what stands on it, which spares shading the ground that is hidden.
    Object.assign(this, { frustumCulled: false, receiveShadow: true, renderOrder: 1 });
  }

  areaBelow(height) {
    return this.#patches.areaBelow(height);
  }

  update(eye, far, tolerance) {
    this.#patches.choose(eye, far, tolerance, this.#isSeen);
    /** @type {any} */ (this.geometry).instanceCount = this.#patches.count;
    this.#squares.needsUpdate = true;
  }

  #isSeen = (minX, minY, minZ, maxX, maxY, maxZ) => {
    this.#box.min.set(minX, minY, minZ);
    this.#box.max.set(maxX, maxY, maxZ);
    return this.#frustum.intersectsBox(this.#box);
  };
}

/** A square of cells. Its skirt, at a y of −1, hides the cracks beside a patch of another size. */
function patchGeometry() {
  const [side, positions, indices] = [CELLS + 3, [], []];
  const inside = (line) => Math.min(Math.max(line - 1, 0), CELLS);
  for (let row = 0; row < side; row++) {
    for (let column = 0; column < side; column++) {
      const [at, isSkirt] = [row * side + column, !(row % (side - 1) && column % (side - 1))];
      positions.push(inside(column), -Number(isSkirt), inside(row));
      if (row && column) indices.push(at - side - 1, at - 1, at - side, at - side, at - 1, at);
    }
  }
  const corners = new THREE.Float32BufferAttribute(positions, 3);
  // Without normals, three.js would shade it flat. The shader replaces them.
  return new THREE.InstancedBufferGeometry()
    .setAttribute("position", corners)
    .setAttribute("normal", corners)
    .setIndex(indices);
}
