// Works out what a vehicle sounds like from its kind and its motion, as a voice's parameters.

import { clamp, mix } from "../maths.js";

const [CAR_METRES, CAR_IDLE_HZ, CAR_TOP_HZ] = [4.5, 22, 100];
// A kind with no gearbox still sounds as if it changed up, at these shares of its top speed.
const GEAR_TOPS = [0.22, 0.45, 0.72, 1.05];
const [SLIDE_FROM, SLIDE_FULL] = [2, 7];
const LOOSE = /grass|forest|snow|ice|water|sand|dirt|gravel|mud/i;

/** Above 1 for a vehicle that is larger than a car, and so sounds deeper. */
export const depthOf = ({ length }) => clamp(Math.sqrt(length / CAR_METRES), 0.65, 1.6);

export function isRunning({ exploded, drowned, towed_by, passengers, pose }, kind) {
  if (exploded || drowned || towed_by !== null || kind.hitch || kind.power === "stamina")
    return false;
  const hasEnergy = kind.power === "fuel" ? pose.fuel > 0 || !kind.max_fuel : pose.battery > 1;
  // A bot's vehicle has nobody in it.
  return hasEnergy && Boolean(passengers[0] || pose.drive);
}

function revsOf({ revs, gear, drive }, kind, pace) {
  if (revs || gear) return revs;
  if (kind.flies || kind.has_hull || kind.model === "rail")
    return 0.6 * Math.abs(drive) + 0.4 * pace;
  return (pace / GEAR_TOPS.find((top) => pace < top)) * 0.85 + 0.12 * Math.abs(drive);
}

/** `slide` is how fast its tires move over the ground without rolling, in m/s. */
export function soundOf(vehicle, kind, { slide, surface }) {
  const { pose } = vehicle;
  const [speed, load] = [Math.abs(pose.speed), Math.abs(pose.drive)];
  const pace = Math.min(speed / kind.max_speed || 0, 1);
  const [revs, running] = [revsOf(pose, kind, pace), Number(isRunning(vehicle, kind))];
  const [isElectric, hasRotor] = [Number(kind.power !== "fuel"), Number(kind.has_rotor)];
  const isLoose = kind.has_hull || LOOSE.test(surface);
  const hasTires = kind.wheels.length > 0 && kind.model !== "rail" && !kind.flies;
  const skid = hasTires ? clamp((slide - SLIDE_FROM) / (SLIDE_FULL - SLIDE_FROM), 0, 1) : 0;
  const effort = 0.5 + 0.3 * load + 0.2 * revs;
  return {
    engine: running * (1 - isElectric) * (hasRotor ? 0.06 : 0.22) * effort,
    crankHz: mix(CAR_IDLE_HZ, CAR_TOP_HZ, revs) / depthOf(kind),
    mufflerHz: 350 + 900 * revs + 900 * load,
    motor: running * Math.max(isElectric * 0.1 * (0.2 + pace) * effort, hasRotor * 0.012),
    motorHz: hasRotor ? 1900 + 300 * pace : 160 + 900 * pace,
    rotor: running * hasRotor * 0.35,
    bladeHz: 13 + 3 * pace,
    squeal: isLoose ? 0 : 0.3 * skid,
    rush: Math.min(speed / 35, 1) * (isLoose ? 0.45 : 0.22) + (isLoose ? 0.35 * skid : 0),
    rushHz: (isLoose ? 700 : 250) + 14 * Math.min(speed, 60),
    siren: vehicle.sirens ? 0.11 : 0,
  };
}
