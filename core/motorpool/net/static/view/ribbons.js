// Strips that run along a line, for railways and routes.

import * as THREE from "../vendor/three.js";

/**
 * Sweeps a cross-section along points. A texture's u goes across it, and its v counts metres.
 * @param {number[][]} points Each is x, y and z.
 * @param {number[][]} section From left to right, each is an offset to the right, a height and a u.
 */
export function ribbon(points, section) {
  const [positions, uvs, indices, wide] = [[], [], [], section.length];
  let metres = 0;
  points.forEach(([x, y, z], index) => {
    const [before, after] = [points[index - 1] ?? points[0], points[index + 1] ?? points[index]];
    const yaw = Math.atan2(after[0] - before[0], after[2] - before[2]);
    metres += Math.hypot(x - before[0], y - before[1], z - before[2]);
    section.forEach(([right, up, u], part) => {
      const at = index * wide + part;
      positions.push(x + right * Math.cos(yaw), y + up, z - right * Math.sin(yaw));
      uvs.push(u, metres);
      if (index && part) indices.push(at - wide - 1, at - 1, at, at - wide - 1, at, at - wide);
    });
  });
  return new THREE.BufferGeometry()
    .setAttribute("position", new THREE.Float32BufferAttribute(positions, 3))
    .setAttribute("uv", new THREE.Float32BufferAttribute(uvs, 2))
    .setIndex(indices);
}
