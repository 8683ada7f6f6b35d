// The materials of the batch. Their vertex shader looks up each vertex and the thing that it is part of.

import * as THREE from "../vendor/three.js";
import { ROLES } from "./finishes.js";

/** The width of both textures, in texels of four numbers. */
export const WIDTH = 1024;
/** Where each value lies in a thing's row, which is `ROW` numbers long. */
export const AT = {
  x: 0,
  y: 1,
  z: 2,
  size: 3,
  rotation: 4,
  // These four are in the order of a joint's inputs.
  roll: 8,
  steer: 9,
  spin: 10,
  swing: 11,
  tiltRight: 12,
  tiltAhead: 13,
  turned: 14,
  stretch: 15,
  headlight: 16,
  taillight: 17,
  leftSiren: 18,
  rightSiren: 19,
  paint: 20,
  stripe: 21,
  soot: 22,
  blur: 23,
  glass: 24,
  ceiling: 25,
  wheels: 32,
};
export const ROW = 64;
/** This is added to the rise of a wheel that has lost its tire. */
export const NO_TIRE = 1024;
/** Glass is opaque from this distance on, so what lies behind it need not be drawn. */
export const DETAIL_METRES = 70;

const LOOKUP = /* glsl */ `
${Object.entries(ROLES)
  .map(([name, value]) => `#define ${name} ${value}`)
  .join("\n")}
uniform highp sampler2D shapes, things;
// The first texel of this instance's vertices, and of its thing's row.
attribute vec2 chunk;
varying vec4 vFinish;
varying vec2 vGlowAndCut;
vec3 place, facing;

vec4 texel(highp sampler2D table, int at) {
  return texelFetch(table, ivec2(at % ${WIDTH}, at / ${WIDTH}), 0);
}
vec4 thing(int at) { return texel(things, int(chunk.y) + at / 4); }
vec3 bytesOf(float bits) { return vec3((ivec3(int(bits)) >> ivec3(16, 8, 0)) & 255) / 255.0; }
vec3 colorOf(float bits) { return pow(bytesOf(bits), vec3(2.2)); }
vec3 rotated(vec4 q, vec3 v) { return v + 2.0 * cross(q.xyz, cross(q.xyz, v) + q.w * v); }
vec4 about(vec3 axis, float angle) { return vec4(axis * sin(angle / 2.0), cos(angle / 2.0)); }

// Returns whether the vertex is to be drawn.
bool lookUp() {
  int at = int(chunk.x) + 2 * int(position.x);
  vec4 first = texel(shapes, at), second = texel(shapes, at + 1);
  vec4 origin = thing(${AT.x}), tilt = thing(${AT.tiltRight}), coat = thing(${AT.paint});
  int role = int(second.y);
  bool isShown = true, isSprung = true;
  place = first.xyz;
  facing = bytesOf(second.x) * 2.0 - 1.0;
  if (second.z > 0.0) {
    vec4 pivot = texel(shapes, int(second.z)), joint = texel(shapes, int(second.z) + 1);
    vec4 inputs = thing(${AT.roll});
    // In a turn, the outer wheels roll further.
    inputs.x -= tilt.z * pivot.x;
    int axis = int(joint.x) % 3, wheel = int(joint.w);
    vec4 turn = about(vec3(axis == 0, axis == 1, axis == 2), pivot.w * inputs[int(joint.x) / 3]);
    vec4 steer = about(vec3(0.0, 1.0, 0.0), joint.z * inputs.y);
    place = pivot.xyz + rotated(steer, rotated(turn, place - pivot.xyz));
    facing = rotated(steer, rotated(turn, facing));
    if (wheel >= 0) {
      float rise = thing(${AT.wheels} + wheel)[wheel % 4];
      bool isBare = rise > ${NO_TIRE / 2}.0;
      place.y += isBare ? rise - ${NO_TIRE}.0 - 0.36 * pivot.y : rise;
      isShown = !(isBare && role == TIRE);
      isSprung = false;
    }
  }
  if (isSprung) place.y += dot(tilt.xy, place.xz);
  float height = place.y;
  vec4 rotation = thing(${AT.rotation});
  place = origin.xyz + rotated(rotation, place * origin.w * vec3(1.0, 1.0, tilt.w));
  facing = rotated(rotation, facing);
  // Either side of a face may be its outside, and the one that matters is towards the eye.
  facing = faceforward(facing, place, facing);
  if (role == STRIPE && coat.y == 0.0) isShown = false;

  #ifndef IS_SHADOW
  vec4 cockpit = thing(${AT.glass});
  vFinish = vec4(colorOf(first.w), second.w);
  vGlowAndCut = vec2(0.0, height - cockpit.y);
  if (role == PAINT) vFinish.rgb *= colorOf(coat.x);
  if (role == STRIPE) vFinish.rgb = colorOf(coat.y);
  if (role == BLUR) vFinish.a *= coat.w;
  if (role == GLASS) {
    float far = smoothstep(${DETAIL_METRES / 2}.0, ${DETAIL_METRES}.0, length(origin.xyz));
    vFinish.a = mix(vFinish.a, 1.0, far) * cockpit.x;
  }
  if (role >= HEADLIGHT && role <= RIGHT_SIREN) {
    float level = thing(${AT.headlight})[role - HEADLIGHT];
    vGlowAndCut.x = level;
    if (vFinish.a < 1.0) {
      vFinish.a *= level;
      isShown = level > 0.0;
    } else vFinish.rgb *= mix(role == HEADLIGHT ? 0.85 : 0.55, 1.0, level);
  }
  float grey = dot(vFinish.rgb, vec3(0.33));
  vFinish.rgb = mix(vFinish.rgb, vec3(0.03, 0.024, 0.022) + 0.06 * grey, coat.z);
  #endif
  return isShown;
}
`;

// Faces that are turned to the sun cast shadows too, and would otherwise be striped by their own.
const SHADOW_BIAS = /* glsl */ `
#ifdef IS_SHADOW
gl_Position = projectionMatrix * (mvPosition - vec4(0.0, 0.0, 0.1, 0.0));
#endif`;

function withLookup(material, uniforms, fragment = (source) => source) {
  material.onBeforeCompile = (shader) => {
    Object.assign(shader.uniforms, uniforms);
    shader.vertexShader = shader.vertexShader
      .replace("void main() {", `${LOOKUP}\nvoid main() {\nif (!lookUp()) place = vec3(0.0);`)
      .replace("#include <beginnormal_vertex>", "vec3 objectNormal = facing;")
      .replace("#include <begin_vertex>", "vec3 transformed = place;")
      .replace("#include <project_vertex>", `$&${SHADOW_BIAS}`);
    shader.fragmentShader = fragment(shader.fragmentShader);
  };
  return material;
}

/** `uniforms` has the two textures. Both sides are drawn, so that a cockpit has walls. */
export function batchMaterial(uniforms, isClear) {
  const material = new THREE.MeshLambertMaterial({ flatShading: true, side: THREE.DoubleSide });
  Object.assign(material, { transparent: isClear, depthWrite: !isClear, forceSinglePass: true });
  return withLookup(material, uniforms, (source) =>
    source
      .replace("void main() {", "varying vec4 vFinish;\nvarying vec2 vGlowAndCut;\nvoid main() {")
      .replace(
        "#include <color_fragment>",
        "if (vGlowAndCut.y > 0.0) discard;\ndiffuseColor = vFinish;",
      )
      .replace(
        "#include <opaque_fragment>",
        "outgoingLight = mix(outgoingLight, 1.6 * vFinish.rgb, vGlowAndCut.x);\n$&",
      ),
  );
}

export const shadowMaterial = (uniforms) =>
  withLookup(
    Object.assign(new THREE.MeshDepthMaterial(), { defines: { IS_SHADOW: "" } }),
    uniforms,
  );
