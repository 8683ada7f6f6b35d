export const TURN = 2 * Math.PI;
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const mix = (from, to, share) => from + (to - from) * share;

export function mixAngles(from, to, share) {
  return from + Math.atan2(Math.sin(to - from), Math.cos(to - from)) * share;
}

/** The x and z of a point that lies `right` and `ahead` of a pose. */
export function offsetFrom({ x, z, yaw }, right, ahead) {
  const [sin, cos] = [Math.sin(yaw), Math.cos(yaw)];
  return [x + right * cos + ahead * sin, z + ahead * cos - right * sin];
}

/** From a point to the footprint of a body at a pose. */
export function distanceToBody(point, { x, z, yaw }, { length, width }) {
  const [dx, dz, sin, cos] = [point.x - x, point.z - z, Math.sin(yaw), Math.cos(yaw)];
  const ahead = Math.max(Math.abs(dx * sin + dz * cos) - length / 2, 0);
  return Math.hypot(ahead, Math.max(Math.abs(dx * cos - dz * sin) - width / 2, 0));
}

/** The share of a gap to close in this frame, so that easing doesn't depend on the frame rate. */
export const easing = (rate, seconds) => 1 - Math.exp(-rate * seconds);

/** A number from 0 to 1 that is always the same for the same two whole numbers. */
export function hash(a, b) {
  let bits = Math.imul(a, 374761393) + Math.imul(b, 668265263);
  bits = Math.imul(bits ^ (bits >>> 13), 1274126177);
  return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
}

export const hashText = (text) => [...text].reduce((n, c) => hash(n * 1e9, c.codePointAt(0)), 0);
