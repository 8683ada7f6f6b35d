// The zone's bounds, as a net that shows only where the player comes near it.

import * as THREE from "../vendor/three.js";
import { ACCENT } from "../zone/colors.js";
import { extend, PLACED } from "./materials.js";

const SHOWN_METRES = 36;

export class Edge extends THREE.Mesh {
  #bounds;
  #near;

  constructor(bounds) {
    const near = { value: new THREE.Vector3() };
    const options = { color: ACCENT, transparent: true, depthWrite: false, side: THREE.DoubleSide };
    const material = extend(new THREE.MeshBasicMaterial({ ...options, forceSinglePass: true }), {
      uniforms: { near },
      vertex: {
        common: "varying vec3 vPoint;",
        begin_vertex: `vPoint = ${PLACED};`,
      },
      fragment: {
        common: "uniform vec3 near; varying vec3 vPoint;",
        color_fragment: `
          vec2 net = (vPoint.x + vPoint.z + vec2(vPoint.y, -vPoint.y)) / 2.5, blur = fwidth(net);
          vec2 gap = abs(fract(net) - 0.5);
          float line = max(band(gap.x, 0.02, blur.x), band(gap.y, 0.02, blur.y));
          float fade = 1.0 - smoothstep(4.0, ${SHOWN_METRES}.0, distance(vPoint, near));
          diffuseColor.a = fade * fade * (0.08 + 0.7 * line);`,
      },
    });
    // A box without a top or a bottom.
    const sides = new THREE.CylinderGeometry(
      Math.SQRT1_2,
      Math.SQRT1_2,
      1,
      4,
      1,
      true,
      Math.PI / 4,
    );
    super(sides, material);
    const [minX, minZ, maxX, maxZ] = (this.#bounds = bounds);
    this.#near = near.value;
    this.position.set((minX + maxX) / 2, 0, (minZ + maxZ) / 2);
    this.scale.set(maxX - minX, 2 * SHOWN_METRES, maxZ - minZ);
  }

  update(place) {
    const { x, y, z } = this.#near.copy(place);
    const bounds = this.#bounds;
    this.position.y = y;
    this.visible =
      Math.min(x - bounds[0], z - bounds[1], bounds[2] - x, bounds[3] - z) < SHOWN_METRES;
  }
}
