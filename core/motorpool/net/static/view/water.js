// The water's surface. It is see-through, and the ground under it has the colour of its depth.

import * as THREE from "../vendor/three.js";
import { extend, glsl } from "./materials.js";

const FRAGMENT = {
  common: "uniform float time; varying vec3 vPoint;",
  color_fragment: `
    vec2 grid = mat2(0.34, 0.0, 0.2, 0.39) * vPoint.xz, facet = floor(grid);
    float phase = hash(facet + 0.37 * step(1.0, dot(grid - facet, vec2(1.0))));
    float shown = 1.0 - smoothstep(0.2, 0.9, length(fwidth(grid)));
    float ripple = shown * sin(time * (0.7 + phase) + 40.0 * phase);
    float glancing = pow(1.0 - abs(dot(normalize(vViewPosition), normalize(vNormal))), 4.0);
    diffuseColor.rgb = mix(${glsl("#2f94c8")}, ${glsl("#9fd2ee")}, 0.1 + 0.4 * glancing + 0.06 * ripple);
    diffuseColor.a = 0.35 + 0.5 * glancing + 0.03 * ripple;`,
};

export class Water extends THREE.Mesh {
  constructor(level, time) {
    const material = extend(
      new THREE.MeshLambertMaterial({ transparent: true, depthWrite: false }),
      {
        uniforms: { time },
        vertex: {
          common: "varying vec3 vPoint;",
          begin_vertex: "vPoint = (modelMatrix * vec4(position, 1.0)).xyz;",
        },
        fragment: FRAGMENT,
      },
    );
    super(new THREE.PlaneGeometry(2, 2, 24, 24).rotateX(-Math.PI / 2), material);
    this.position.y = level;
    // Before the other see-through things, such as spray and markers, which are above it.
    Object.assign(this, { receiveShadow: true, renderOrder: -1 });
  }

  update(eye, far) {
    this.position.set(eye.x, this.position.y, eye.z);
    this.scale.setScalar(1.5 * far);
  }
}
