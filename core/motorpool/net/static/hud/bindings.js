// The controls that are held down, by a key or by a button on the screen.

// Keys go by their place on the keyboard, whatever its layout prints on them.
const control = (label, axis, way, key, ...codes) => ({ label, axis, way, key, codes });

const [GO, BRAKE, HANDBRAKE] = [
  control("Go", "ahead", 1, "W", "KeyW", "ArrowUp"),
  control("Brake", "ahead", -1, "S", "KeyS", "ArrowDown"),
  control("Handbrake", "handbrake", 1, "Space", "Space"),
];

/** While one flies, these take the arrows and Space from driving. */
export const FLIGHT_CONTROLS = [
  control("Roll left", "roll", -1, "←", "ArrowLeft"),
  control("Roll right", "roll", 1, "→", "ArrowRight"),
  control("Nose down", "pitch", -1, "↑", "ArrowUp"),
  control("Nose up", "pitch", 1, "↓", "ArrowDown"),
  control("Descend", "lift", -1, "Shift", "ShiftLeft", "ShiftRight"),
  control("Climb", "lift", 1, "Space", "Space"),
];
export const PEDALS = [HANDBRAKE, BRAKE, GO];

const MOVING = [
  GO,
  BRAKE,
  control("Left", "across", -1, "A", "KeyA", "ArrowLeft"),
  control("Right", "across", 1, "D", "KeyD", "ArrowRight"),
  control("Look left", "look", -1, "[", "BracketLeft"),
  control("Look right", "look", 1, "]", "BracketRight"),
];
const ON_THE_GROUND = [...MOVING, HANDBRAKE];
const IN_THE_AIR = [...FLIGHT_CONTROLS, ...MOVING];
const WITHOUT_LIFT = [...IN_THE_AIR.filter(({ axis }) => axis !== "lift"), HANDBRAKE];

/** The kind of vehicle that the player is driving, if any. */
export const drivenKind = ({ me, myVehicle, kinds }) =>
  me?.seat === 0 ? kinds.get(myVehicle?.kind) : undefined;

/** A key belongs to the first control that lists it. Wings answer to lift only through assists. */
export function controlsFor(kind) {
  if (!kind?.flies) return ON_THE_GROUND;
  return kind.has_assists || kind.has_rotor || kind.has_envelope ? IN_THE_AIR : WITHOUT_LIFT;
}
