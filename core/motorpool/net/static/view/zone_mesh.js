// A zone's OBJ or glTF mesh. Where its file gives no colour, a floor has that of its surface, and a
// wall is stone.

import * as THREE from "../vendor/three.js";
import { surfaceLook } from "../zone/colors.js";
import { COLORS } from "./ground_shader.js";
import { extend, glsl } from "./materials.js";

// The upward part of the normal of the steepest ground, which rises 1.2 m in 1 m.
const STEEPEST = (1 / Math.hypot(1, 1.2)).toFixed(4);

/** @param {import("../zone/zone.js").Zone} zone */
export function zoneMesh({ mesh: { corners, colors, surface }, surfaces }, uniforms) {
  const geometry = new THREE.BufferGeometry();
  geometry.setAttribute("position", new THREE.BufferAttribute(corners, 3));
  const tints = new Uint32Array(corners.length / 3).map((_, at) => colors?.[Math.floor(at / 3)]);
  geometry.setAttribute("tint", new THREE.BufferAttribute(new Uint8Array(tints.buffer), 4, true));
  const own = surface ? surfaceLook(surface).rgb : "#9a9da6";
  const floor = surfaces && !surface ? "groundColor(vPoint, blur)" : `vec4(${glsl(own)}, 1.0)`;
  const options = { flatShading: true, side: THREE.DoubleSide };
  const material = extend(new THREE.MeshLambertMaterial(options), {
    uniforms,
    vertex: {
      common: "attribute vec4 tint; varying vec3 vPoint; varying vec4 vTint;",
      begin_vertex: "vPoint = position; vTint = vec4(pow(tint.bgr, vec3(2.2)), tint.a);",
    },
    fragment: {
      common: `${COLORS} varying vec3 vPoint; varying vec4 vTint;`,
      color_fragment: `
        vec3 across = cross(dFdx(vPoint), dFdy(vPoint));
        float blur = sqrt(length(across)), shown = 1.0 - smoothstep(0.5, 2.0, blur);
        vec4 ground = ${floor};
        // Paving is lighter than on the ground, so that a ramp shows on a road.
        vec3 floorColor = mix(ground.rgb, CHALK, 0.2 * (1.0 - ground.a));
        floorColor *= (1.0 + 0.09 * shown * (hash(floor(vPoint.xz / 4.0 + 0.01)) - 0.5));
        vec3 wallColor = ${glsl("#ddd2bf")} * (1.0 - 0.06 * shown * mod(floor(vPoint.y + 0.01), 2.0));
        bool isFloor = abs(normalize(across).y) > ${STEEPEST};
        diffuseColor.rgb = underWater(mix(isFloor ? floorColor : wallColor, vTint.rgb, vTint.a), vPoint.y);`,
    },
  });
  const mesh = new THREE.Mesh(geometry, material);
  // Its faces have no outside to lift a shadow's test toward, so the shadow is pushed back.
  const offset = { polygonOffset: true, polygonOffsetFactor: 3, polygonOffsetUnits: 64 };
  mesh.customDepthMaterial = new THREE.MeshDepthMaterial(offset);
  return Object.assign(mesh, { castShadow: true, receiveShadow: true });
}
