// Helps to add shader code to three.js's materials, and to free what the GPU holds.

import * as THREE from "../vendor/three.js";

/** @param {number[]} rgb */
export const colorOf = ([red, green, blue]) =>
  new THREE.Color().setRGB(red / 255, green / 255, blue / 255, THREE.SRGBColorSpace);

/** A colour as shader code. */
export function glsl(color) {
  const { r, g, b } = Array.isArray(color) ? colorOf(color) : new THREE.Color(color);
  return `vec3(${[r, g, b].map((channel) => channel.toFixed(4))})`;
}

/** Shader code for a vertex and for the camera, in the server's coordinates. */
export const PLACED = "((modelMatrix * vec4(position, 1.0)).xyz * vec3(-1.0, 1.0, 1.0))";
export const EYE = "(cameraPosition * vec3(-1.0, 1.0, 1.0))";

const HELPERS = `
  float hash(vec2 p) {
    vec3 q = fract(p.xyx * vec3(0.1379, 0.2113, 0.1733));
    q += dot(q, q.yzx + 27.31);
    return fract((q.x + q.y) * q.z);
  }
  // How much of a pixel that is "blur" wide lies within "reach" of a line that is "gap" away.
  float band(float gap, float reach, float blur) {
    blur = max(blur, 1e-5);
    return max(min(gap + blur / 2.0, reach) - max(gap - blur / 2.0, -reach), 0.0) / blur;
  }
`;

/**
 * Adds code to a material. Each of `vertex` and `fragment` maps the name of one of three.js's chunks
 * to the code that is to follow it, and "common" is the place for declarations.
 * @template {THREE.Material} M
 * @param {M} material
 */
export function extend(material, { uniforms = {}, vertex = {}, fragment = {} }) {
  const insert = (source, parts) =>
    Object.entries(parts).reduce(
      (text, [chunk, code]) =>
        text.replace(`#include <${chunk}>`, `$&\n${chunk === "common" ? HELPERS : ""}${code}\n`),
      source,
    );
  material.onBeforeCompile = (shader) => {
    Object.assign(shader.uniforms, uniforms);
    shader.vertexShader = insert(shader.vertexShader, vertex);
    shader.fragmentShader = insert(shader.fragmentShader, fragment);
  };
  const key = JSON.stringify([vertex, fragment]);
  material.customProgramCacheKey = () => key;
  return material;
}

/** Takes an object out of the scene, and frees all that it and its children hold. */
export function dispose(object) {
  object.removeFromParent();
  object.traverse((part) => {
    for (const held of [part.geometry, part.material, part.material?.map, part.customDepthMaterial])
      held?.dispose();
    if (part.isInstancedMesh) part.dispose();
  });
}

/** A texture that repeats, painted by `paint(ctx)`. */
export function paintedTexture(width, height, paint) {
  const canvas = new OffscreenCanvas(width, height);
  paint(canvas.getContext("2d"));
  const texture = new THREE.CanvasTexture(canvas);
  texture.colorSpace = THREE.SRGBColorSpace;
  texture.wrapT = THREE.RepeatWrapping;
  texture.anisotropy = 8;
  return texture;
}
