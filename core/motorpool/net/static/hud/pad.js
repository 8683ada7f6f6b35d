// Buttons to hold: a pilot's controls, and on a touch screen also the pedals and the handbrake.

import { byId, make } from "../dom.js";
import { controlsFor, drivenKind, FLIGHT_CONTROLS, PEDALS } from "./bindings.js";
import { device } from "./device.js";

export class Pad {
  #mirror;
  #controls;
  #buttons;

  constructor(mirror, controls) {
    this.#mirror = mirror;
    this.#controls = controls;
    const all = [...FLIGHT_CONTROLS, ...PEDALS];
    this.#buttons = new Map(all.map((control) => [control, this.#buttonFor(control)]));
    byId("pad").append(...this.#buttons.values());
  }

  refresh() {
    const kind = drivenKind(this.#mirror);
    const isShown = kind && (device() === "touch" || (kind.flies && device() === "keys"));
    const offered = isShown ? controlsFor(kind) : [];
    byId("pad").hidden = !isShown;
    byId("pad").classList.toggle("flying", Boolean(kind?.flies));
    for (const [control, button] of this.#buttons) {
      button.hidden = !offered.includes(control);
      if (button.hidden) this.#controls.hold(control, false);
      else button.setAttribute("aria-pressed", this.#controls.isHeld(control));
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
      { ...passive, "data-control": control.label, pointerdown, lostpointercapture },
      make("span", {}, control.label),
      make("kbd", { "aria-hidden": true }, control.key),
    );
  }
}
