export const TURN = 2 * Math.PI;
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const mix = (from, to, share) => from + (to - from) * share;

/** The shorter turn from one angle to another. */
export const turnBetween = (from, to) => to - from - TURN * Math.round((to - from) / TURN);

/** A rotation as a unit quaternion and as angles. Positive pitch is nose up, and bank right down. */
export function attitudeOf(x, y, z, w, into = /** @type {any} */ ({})) {
  const size = Math.sqrt(x * x + y * y + z * z + w * w) || 1;
  const qx = (into.qx = x / size);
  const qy = (into.qy = y / size);
  const qz = (into.qz = z / size);
  const qw = (into.qw = w / size);
  into.yaw = Math.atan2(2 * (qx * qz + qw * qy), qw * qw + qz * qz - qx * qx - qy * qy);
  into.pitch = Math.asin(clamp(2 * (qy * qz - qw * qx), -1, 1));
  into.bank = Math.atan2(-2 * (qx * qy + qw * qz), qw * qw + qy * qy - qx * qx - qz * qz);
  return into;
}

/** Further than this between two states, it was put there, or has come round a loop of track. */
export const TELEPORT_METRES = 40;

/** Writes the motion that lies `share` of the way from one pose to another. */
export function mixPoses(from, to, share, into) {
  into.x = mix(from.x, to.x, share);
  into.y = mix(from.y, to.y, share);
  into.z = mix(from.z, to.z, share);
  into.speed = mix(from.speed, to.speed, share);
  into.steer = mix(from.steer, to.steer, share);
  const wraps = Math.abs(to.road - from.road) > TELEPORT_METRES;
  into.road = wraps ? to.road : mix(from.road, to.road, share);
  // By the shorter turn.
  const dot = from.qx * to.qx + from.qy * to.qy + from.qz * to.qz + from.qw * to.qw;
  const kept = 1 - share;
  const taken = dot < 0 ? -share : share;
  return attitudeOf(
    from.qx * kept + to.qx * taken,
    from.qy * kept + to.qy * taken,
    from.qz * kept + to.qz * taken,
    from.qw * kept + to.qw * taken,
    into,
  );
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
