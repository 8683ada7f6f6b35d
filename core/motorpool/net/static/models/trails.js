// Skid marks and wakes: strips that lie where they were made, and fade.

import * as THREE from "../vendor/three.js";
import { Ring } from "./ring.js";

const MOST_STRIPS = 1024;

const VERTEX = /* glsl */ `
  vec4 end = position.y < 0.0 ? tail : head;
  float seconds = now - end.w;
  vec3 across = normalize(vec3(head.z - tail.z, 0.0, tail.x - head.x));
  float width = now - head.w < look.z ? look.x + look.y * seconds : 0.0;
  vec3 transformed = end.xyz + across * (position.x * width + look.w * seconds);
  vTint = vec4(tint.rgb, tint.a * clamp(1.0 - seconds / look.z, 0.0, 1.0));
  vGlow = 1.0;
`;

export class Trails extends Ring {
  #color = new THREE.Color();

  constructor() {
    super(new THREE.PlaneGeometry(), MOST_STRIPS, ["tail", "head", "look", "tint"], VERTEX);
    const lying = { polygonOffset: true, polygonOffsetFactor: -2, polygonOffsetUnits: -4 };
    Object.assign(this.mesh.material, lying, { side: THREE.DoubleSide, forceSinglePass: true });
    this.mesh.renderOrder = 2;
  }

  /**
   * A strip that took `seconds` to make. A `trail` has its `color`, `alpha` and `life`. It widens by
   * `growth`, and moves to the `side` by `drift`, in metres a second.
   */
  lay(trail, from, to, seconds, width, side) {
    const tint = this.#color.setHex(trail.color);
    this.next(trail.life);
    this.put(from.x, from.y, from.z, this.now - seconds);
    this.put(to.x, to.y, to.z, this.now);
    this.put(width, trail.growth, trail.life, side * trail.drift);
    this.put(tint.r, tint.g, tint.b, trail.alpha);
  }
}
