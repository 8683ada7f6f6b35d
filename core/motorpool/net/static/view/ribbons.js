// Strips that run along a line, for railways and routes.

import * as THREE from "../vendor/three.js";

const STRAIGHT_METRES = 0.015;
const MOST_SKIPPED = 16;

/** Leaves out the points of a line that lie nearly straight between those that it keeps. */
export function simplified(points) {
  const [chord, point, nearest] = [new THREE.Line3(), new THREE.Vector3(), new THREE.Vector3()];
  const strays = (place) =>
    chord.closestPointToPoint(point.fromArray(place), true, nearest).distanceTo(point) >
    STRAIGHT_METRES;
  const bends = (from, to) => {
    chord.start.fromArray(points[from]);
    chord.end.fromArray(points[to]);
    return points.slice(from + 1, to).some(strays);
  };
  const isCorner = (at) => at > 0 && at < points.length - 1 && bends(at - 1, at + 1);
  let kept = 0;
  return points.filter((_, at) => {
    const isEnd = !at || at === points.length - 1;
    // A corner keeps its neighbours, or a ribbon would narrow all the way to it.
    const isKept =
      isEnd ||
      at - kept > MOST_SKIPPED ||
      isCorner(at + 1) ||
      isCorner(at - 1) ||
      bends(kept, at + 1);
    if (isKept) kept = at;
    return isKept;
  });
}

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
