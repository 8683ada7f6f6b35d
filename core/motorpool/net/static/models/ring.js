// Short-lived copies of one geometry, in a buffer of fixed size. A new one replaces the oldest.

import * as THREE from "../vendor/three.js";

export class Ring {
  #clock = { value: 0 };
  #buffer;
  #capacity;
  #made = 0;
  #at = 0;
  #lastEnd = 0;

  /**
   * Each copy has a vec4 for each of `names`. `vertex` is GLSL that sets `transformed`, the colour
   * `vTint`, and `vGlow`, the share of that colour which needs no light.
   */
  constructor(shape, capacity, names, vertex) {
    const numbers = new Float32Array(4 * names.length * capacity);
    this.#buffer = new THREE.InstancedInterleavedBuffer(numbers, 4 * names.length);
    this.#buffer.setUsage(THREE.DynamicDrawUsage);
    this.#capacity = capacity;
    const geometry = new THREE.InstancedBufferGeometry().setIndex(shape.index);
    geometry.setAttribute("position", shape.attributes.position);
    names.forEach((name, index) =>
      geometry.setAttribute(name, new THREE.InterleavedBufferAttribute(this.#buffer, 4, 4 * index)),
    );
    const material = new THREE.MeshLambertMaterial({
      flatShading: true,
      transparent: true,
      depthWrite: false,
    });
    const varyings = "varying vec4 vTint;\nvarying float vGlow;\n";
    material.customProgramCacheKey = () => vertex;
    material.onBeforeCompile = (shader) => {
      shader.uniforms.now = this.#clock;
      shader.vertexShader = shader.vertexShader
        .replace("void main() {", `uniform float now;\nattribute vec4 ${names};\n${varyings}$&`)
        .replace("#include <begin_vertex>", vertex);
      shader.fragmentShader = shader.fragmentShader
        .replace("void main() {", `${varyings}$&`)
        .replace("#include <color_fragment>", "diffuseColor = vTint;")
        .replace(
          "#include <opaque_fragment>",
          "outgoingLight = mix(outgoingLight, vTint.rgb, vGlow);\n$&",
        );
    };
    this.mesh = new THREE.Mesh(geometry, material);
    this.mesh.frustumCulled = false;
    this.clear();
  }

  get now() {
    return this.#clock.value;
  }

  /** Call this before a frame's new copies. */
  advance(seconds) {
    this.#clock.value += seconds;
    if (this.now > this.#lastEnd) this.clear();
  }

  /** The clock starts again too, which keeps it precise. */
  clear() {
    this.#clock.value = this.#made = this.#lastEnd = this.mesh.geometry.instanceCount = 0;
    this.mesh.visible = false;
  }

  /** Starts a copy that lasts this long. `put` then gives its values, in the order of their names. */
  next(life) {
    const capacity = this.#capacity;
    this.#at = (this.#made++ % capacity) * this.#buffer.stride;
    this.#lastEnd = Math.max(this.#lastEnd, this.now + life);
    this.mesh.geometry.instanceCount = Math.min(this.#made, capacity);
    this.mesh.visible = this.#buffer.needsUpdate = true;
  }

  put(x, y, z, w) {
    const numbers = this.#buffer.array;
    numbers[this.#at++] = x;
    numbers[this.#at++] = y;
    numbers[this.#at++] = z;
    numbers[this.#at++] = w;
  }
}
