// What the page may import from static/vendor/three.js, which the build makes from this file.

export * from "three";
export { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";
