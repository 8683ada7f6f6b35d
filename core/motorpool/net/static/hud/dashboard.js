// Speed, gear or height, fuel, health and charge of the vehicle that I sit in.

import { byId, setText } from "../dom.js";
import { addLevel } from "./levels.js";

const KMH = 3.6;
const FULL_BATTERY = 10000;
const CRAWL = 0.3;

export class Dashboard {
  #mirror;
  #heightOf;
  #health = addLevel(byId("gauges"), "Health", "good");
  #fuel = addLevel(byId("gauges"), "Fuel", "warm");
  #battery = addLevel(byId("gauges"), "Battery", "cool");

  constructor(mirror, heightOf) {
    this.#heightOf = heightOf;
    this.#mirror = mirror;
  }

  refresh() {
    const { myVehicle: vehicle, me, acknowledgement } = this.#mirror;
    byId("dashboard").hidden = !vehicle;
    if (!vehicle) return;
    const [kind, state] = [this.#mirror.kindOf(vehicle), vehicle.pose];
    const { speed, gear } = state;
    // Only the driver is acknowledged.
    const rpm = me.seat === 0 && acknowledgement?.vehicle === vehicle.id && acknowledgement.rpm;
    setText(byId("speed"), Math.round(Math.abs(speed) * KMH));
    const pace = Math.min(Math.abs(speed) / kind.max_speed || 0, 1);
    byId("needle").style.setProperty("--share", pace * 100);
    const engine = rpm ? `${Math.round(rpm / 100) * 100} rpm` : "gear";
    setText(byId("gear"), kind.flies ? Math.round(this.#heightOf(vehicle)) : gearName(gear, speed));
    setText(byId("rpm"), vehicle.drowned ? "Drowned" : kind.flies ? "m high" : engine);
    byId("rpm").classList.toggle("problem", vehicle.drowned);
    this.#health(vehicle.health, kind.max_health);
    this.#fuel(state.fuel, kind.max_fuel);
    const percent = Math.round((state.battery / FULL_BATTERY) * 100);
    this.#battery(state.battery, FULL_BATTERY, `${percent}%`);
  }
}

/** A kind with no gearbox is always in gear 0, and shows the way that it moves. */
function gearName(gear, speed) {
  if (gear) return gear < 0 ? "R" : gear;
  if (Math.abs(speed) < CRAWL) return "N";
  return speed < 0 ? "R" : "D";
}
