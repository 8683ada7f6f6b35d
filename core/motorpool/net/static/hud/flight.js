// A pilot's controls: their keys, and a button to hold for each.

import { byId, make } from "../dom.js";

/** While one flies, these take the arrows and Space from driving. A prompt can have none of them. */
export const FLIGHT_CONTROLS = [
  { label: "Roll left", axis: "roll", way: -1, key: "←", codes: ["ArrowLeft"] },
  { label: "Roll right", axis: "roll", way: 1, key: "→", codes: ["ArrowRight"] },
  { label: "Nose down", axis: "pitch", way: -1, key: "↑", codes: ["ArrowUp"] },
  { label: "Nose up", axis: "pitch", way: 1, key: "↓", codes: ["ArrowDown"] },
  { label: "Descend", axis: "lift", way: -1, key: "Shift", codes: ["ShiftLeft", "ShiftRight"] },
  { label: "Climb", axis: "lift", way: 1, key: "Space", codes: ["Space"] },
];

/** The controls that a player's seat gives them. Wings answer to lift only through the assists. */
export function flightControlsOf({ me, myVehicle, kinds }) {
  const kind = me?.seat === 0 ? kinds.get(myVehicle?.kind) : undefined;
  if (!kind?.flies) return [];
  const hasLift = kind.has_assists || kind.has_rotor || kind.has_envelope;
  return FLIGHT_CONTROLS.filter(({ axis }) => hasLift || axis !== "lift");
}

export class FlightPad {
  #mirror;
  #controls;
  #buttons;

  constructor(mirror, controls) {
    this.#mirror = mirror;
    this.#controls = controls;
    this.#buttons = new Map(FLIGHT_CONTROLS.map((control) => [control, this.#buttonFor(control)]));
    byId("flight").append(...this.#buttons.values());
  }

  refresh() {
    const offered = flightControlsOf(this.#mirror);
    byId("flight").hidden = !offered.length;
    for (const [control, button] of this.#buttons) {
      button.hidden = !offered.includes(control);
      if (button.hidden) this.#controls.hold(control, false);
      button.setAttribute("aria-pressed", this.#controls.isHeld(control));
    }
  }

  #buttonFor(control) {
    const ignore = (event) => event.preventDefault();
    const pointerdown = ({ currentTarget, pointerId }) => {
      currentTarget.setPointerCapture(pointerId);
      this.#controls.hold(control, true);
    };
    const lostpointercapture = () => this.#controls.hold(control, false);
    // It takes no focus, or its keys would go to it. A long touch opens no menu.
    const passive = { tabindex: -1, mousedown: ignore, contextmenu: ignore };
    return make(
      "button",
      { ...passive, pointerdown, lostpointercapture },
      make("span", {}, control.label),
      make("kbd", { "aria-hidden": true }, control.key),
    );
  }
}
