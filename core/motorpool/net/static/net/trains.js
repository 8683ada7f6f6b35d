// Where a train's cars are on its track. Only its locomotive is in state batches.

import { attitudeOf, mix } from "../maths.js";

/** The pose of car number `car`, counted from the locomotive at `pose`. It spans its couplings. */
export function carPose(track, pose, car, carLength) {
  const road = pose.road - car * carLength;
  const [nose, tail] = [0.5, -0.5].map((share) => pointOn(track, road + share * carLength));
  const [dx, dy, dz] = nose.map((at, axis) => at - tail[axis]);
  const [yaw, pitch] = [Math.atan2(dx, dz) / 2, Math.atan2(dy, Math.hypot(dx, dz)) / 2];
  const [sy, cy, sp, cp] = [Math.sin(yaw), Math.cos(yaw), Math.sin(pitch), Math.cos(pitch)];
  const [x, y, z] = nose.map((at, axis) => (at + tail[axis]) / 2);
  return { ...pose, x, y, z, road, ...attitudeOf(-cy * sp, sy * cp, sy * sp, cy * cp) };
}

function pointOn({ loop, length, points }, distance) {
  if (loop) distance = ((distance % length) + length) % length;
  let [low, high] = [0, points.length - 1];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (points[middle][0] <= distance) low = middle;
    else high = middle;
  }
  const [from, to] = [points[low], points[high]];
  const share = (distance - from[0]) / (to[0] - from[0] || 1);
  return [1, 2, 3].map((axis) => mix(from[axis], to[axis], share));
}
