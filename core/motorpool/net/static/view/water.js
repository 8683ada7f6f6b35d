// The water's surface. It is see-through, and the ground under it has the colour of its depth.

import * as THREE from "../vendor/three.js";
import { HEIGHTS } from "./ground_shader.js";
import { extend, glsl, PLACED } from "./materials.js";

const VERTEX = { common: "varying vec3 vPoint;", begin_vertex: `vPoint = ${PLACED};` };
const FRAGMENT = {
  common: `${HEIGHTS} uniform float time; varying vec3 vPoint;`,
  color_fragment: `
    vec2 grid = mat2(0.34, 0.0, 0.2, 0.39) * vPoint.xz, facet = floor(grid);
    float phase = hash(facet + 0.37 * step(1.0, dot(grid - facet, vec2(1.0))));
    float shown = 1.0 - smoothstep(0.2, 0.9, length(fwidth(grid)));
    float ripple = shown * sin(time * (0.7 + phase) + 40.0 * phase);
    float glancing = pow(1.0 - abs(dot(normalize(vViewPosition), normalize(vNormal))), 4.0);
    diffuseColor.rgb = mix(${glsl("#2f94c8")}, ${glsl("#9fd2ee")}, 0.1 + 0.4 * glancing + 0.06 * ripple);
    diffuseColor.a = 0.35 + 0.5 * glancing + 0.03 * ripple;
    // Far off, depth alone can't tell it from land that is just above it.
    diffuseColor.a *= smoothstep(0.0, 0.15, vPoint.y - heightAt(vPoint.xz));`,
};

export class Water extends THREE.Mesh {
  #area;

  /** `area` holds all the water, and may be endless. */
  constructor(area, uniforms) {
    const material = new THREE.MeshLambertMaterial({ transparent: true, depthWrite: false });
    extend(material, { uniforms, vertex: VERTEX, fragment: FRAGMENT });
    super(
      new THREE.PlaneGeometry(1, 1, 24, 24).rotateX(-Math.PI / 2).translate(0.5, 0, 0.5),
      material,
    );
    this.#area = area;
    this.position.y = uniforms.waterLevel.value;
    // Before the other see-through things, such as spray and markers, which are above it.
    Object.assign(this, { receiveShadow: true, renderOrder: -1 });
  }

  update({ x, z }, far) {
    const { position, scale } = this;
    const reach = 1.5 * far;
    position.x = Math.max(this.#area[0], x - reach);
    position.z = Math.max(this.#area[1], z - reach);
    scale.x = Math.min(this.#area[2], x + reach) - position.x;
    scale.z = Math.min(this.#area[3], z + reach) - position.z;
    this.visible = scale.x > 0 && scale.z > 0;
  }
}
