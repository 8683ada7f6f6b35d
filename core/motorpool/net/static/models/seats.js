// Where people sit in a vehicle.

import { blueprintOf } from "./blueprints.js";

/** A passenger's eye, in the vehicle's frame. One whose seat isn't shown looks from the last that is. */
export function seatOf(kind, seat) {
  const { seats } = blueprintOf(kind);
  const [x, y, z] = (seats[seat] ?? seats.at(-1)).eye;
  return { x, y, z };
}
