// Where people sit in a vehicle.

/** A passenger's eye, in the vehicle's frame. */
export function seatOf({ width, height, length }, seat) {
  const side = seat % 2 ? 1 : -1;
  return { x: 0.22 * side * width, y: 0.85 * height, z: -0.2 * length * (seat >> 1) };
}
