// Draws any number of things, of any number of shapes, in one call for solids and one for glass.
//
// Instancing alone would take a call for each shape. So the shapes lie in a texture, cut into chunks
// of equal length, and an instance is one chunk of one thing. A second texture has a row for each thing.

import * as THREE from "../vendor/three.js";
import { AT, batchMaterial, ROW, shadowMaterial, WIDTH } from "./shader.js";

const [SOLID_CHUNK, CLEAR_CHUNK] = [96, 16];
const TEXELS_A_TRIANGLE = 6;
const BLANK = new Float32Array(AT.wheels);
for (const at of [AT.size, AT.rotation + 3, AT.stretch, AT.glass]) BLANK[at] = 1;
BLANK[AT.ceiling] = 1e6;

/** Numbers in a texture that grows. */
class Table {
  used = 0;
  uniform = { value: null };
  numbers = new Float32Array(0);

  constructor() {
    this.clear();
  }

  /** Returns where the new room starts. This may replace `numbers`. */
  take(count) {
    this.used += count;
    if (this.used > this.numbers.length) this.#resize(Math.ceil((1.5 * this.used) / (4 * WIDTH)));
    return this.used - count;
  }

  clear() {
    this.used = 0;
    this.#resize(1);
  }

  #resize(lines) {
    const numbers = new Float32Array(4 * WIDTH * lines);
    numbers.set(this.numbers.subarray(0, this.used));
    this.numbers = numbers;
    this.uniform.value?.dispose();
    this.uniform.value = new THREE.DataTexture(
      numbers,
      WIDTH,
      lines,
      THREE.RGBAFormat,
      THREE.FloatType,
    );
    this.uniform.value.needsUpdate = true;
  }
}

/** The chunks that one call draws. */
class Layer {
  count = 0;
  #chunks = new Float32Array(0);

  constructor(triangles, material) {
    this.triangles = triangles;
    this.mesh = new THREE.Mesh(new THREE.InstancedBufferGeometry(), material);
    this.mesh.frustumCulled = false;
    this.#grow(256);
  }

  add(first, chunks, row) {
    if (2 * (this.count + chunks) > this.#chunks.length) this.#grow(2 * (this.count + chunks));
    const [list, step] = [this.#chunks, this.triangles * TEXELS_A_TRIANGLE];
    for (let chunk = 0; chunk < chunks; chunk++, this.count++) {
      list[2 * this.count] = first + chunk * step;
      list[2 * this.count + 1] = row / 4;
    }
  }

  finish() {
    this.mesh.geometry.instanceCount = this.count;
    this.mesh.geometry.attributes.chunk.needsUpdate = true;
    this.mesh.visible = this.count > 0;
  }

  #grow(capacity) {
    const chunks = new Float32Array(2 * capacity);
    chunks.set(this.#chunks);
    this.#chunks = chunks;
    const numbered = new Float32Array(9 * this.triangles).map((_, at) => Math.floor(at / 3));
    const corners = new THREE.BufferAttribute(numbered, 3);
    const list = new THREE.InstancedBufferAttribute(chunks, 2).setUsage(THREE.DynamicDrawUsage);
    this.mesh.geometry.dispose();
    // three.js offsets shadows along normals only for a geometry that has some.
    this.mesh.geometry = new THREE.InstancedBufferGeometry()
      .setAttribute("position", corners)
      .setAttribute("normal", corners)
      .setAttribute("chunk", list);
  }
}

export class Batch {
  group = new THREE.Group();
  #shapes = new Table();
  #things = new Table();
  #stored = new Map();
  #solid;
  #clear;

  constructor() {
    const uniforms = { shapes: this.#shapes.uniform, things: this.#things.uniform };
    this.#solid = new Layer(SOLID_CHUNK, batchMaterial(uniforms, false));
    this.#clear = new Layer(CLEAR_CHUNK, batchMaterial(uniforms, true));
    const { mesh } = this.#solid;
    mesh.castShadow = mesh.receiveShadow = true;
    mesh.customDepthMaterial = shadowMaterial(uniforms);
    // After the water, which would otherwise be drawn over a windscreen.
    this.#clear.mesh.renderOrder = 3;
    this.group.add(mesh, this.#clear.mesh);
  }

  /** The things' rows. `add` may replace the array. */
  get rows() {
    return this.#things.numbers;
  }

  /** Frees the room of every shape. Those still in use are stored again as they are drawn. */
  forgetShapes() {
    this.#stored.clear();
    this.#shapes.clear();
  }

  /** Places are kept relative to the eye, so that they stay exact far from the origin. */
  begin(eye) {
    this.group.position.set(eye.x, eye.y, eye.z);
    this.#things.used = this.#solid.count = this.#clear.count = 0;
  }

  /** Draws a blueprint at a place, and returns where its row starts in `rows`. */
  add(blueprint, isNear, x, y, z) {
    const shape = this.#stored.get(blueprint) ?? this.#store(blueprint);
    const row = this.#things.take(ROW);
    const rows = this.#things.numbers;
    const eye = this.group.position;
    rows.set(BLANK, row);
    rows[row + AT.x] = x - eye.x;
    rows[row + AT.y] = y - eye.y;
    rows[row + AT.z] = z - eye.z;
    this.#solid.add(shape.solid, isNear ? shape.nearChunks : shape.farChunks, row);
    this.#clear.add(shape.clear, shape.clearChunks, row);
    return row;
  }

  finish() {
    this.#things.uniform.value.needsUpdate = true;
    this.#solid.finish();
    this.#clear.finish();
  }

  #store(blueprint) {
    const solid = blueprint.triangles.filter(({ finish }) => !finish.alpha);
    const clear = blueprint.triangles.filter(({ finish }) => finish.alpha);
    const body = solid.filter(({ isDetail }) => !isDetail);
    const shape = {
      solid: this.#write([...body, ...solid.filter(({ isDetail }) => isDetail)], SOLID_CHUNK),
      clear: this.#write(clear, CLEAR_CHUNK),
      farChunks: Math.ceil(body.length / SOLID_CHUNK),
      nearChunks: Math.ceil(solid.length / SOLID_CHUNK),
      clearChunks: Math.ceil(clear.length / CLEAR_CHUNK),
    };
    this.#stored.set(blueprint, shape);
    this.#shapes.uniform.value.needsUpdate = true;
    return shape;
  }

  /** Returns the first texel. The joints follow the vertices, so none is at texel 0, which means no joint. */
  #write(triangles, chunk) {
    const table = this.#shapes;
    const start = table.take(4 * TEXELS_A_TRIANGLE * chunk * Math.ceil(triangles.length / chunk));
    const joints = new Map([[null, 0]]);
    let at = start;
    for (const { corners, normal, finish, joint } of triangles) {
      if (!joints.has(joint)) {
        const { pivot, rate, axis, input, steer, wheel } = joint;
        const place = table.take(8);
        table.numbers.set([...pivot, rate, axis + 3 * input, 0, steer, wheel], place);
        joints.set(joint, place / 4);
      }
      const facing = normal.reduce((bits, part) => 256 * bits + Math.round(127.5 * (part + 1)), 0);
      for (const corner of corners) {
        const alpha =
          typeof finish.alpha === "function" ? finish.alpha(corner) : (finish.alpha ?? 1);
        table.numbers.set(
          [...corner, finish.color, facing, finish.role, joints.get(joint), alpha],
          at,
        );
        at += 8;
      }
    }
    return start / 4;
  }
}
