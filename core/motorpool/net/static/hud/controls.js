// Turns held keys and drags into walking, driving, flying or, for a watcher, looking around.

import { byId } from "../dom.js";
import { clamp } from "../maths.js";
import { flightControlsOf } from "./flight.js";

const STICK_PIXELS = 56;
const PAN_PIXELS_A_SECOND = 600;

// By their place on the keyboard, whatever its layout prints on them.
export const HELD_KEYS = {
  KeyW: "up",
  ArrowUp: "up",
  KeyS: "down",
  ArrowDown: "down",
  KeyA: "left",
  ArrowLeft: "left",
  KeyD: "right",
  ArrowRight: "right",
  Space: "handbrake",
};

export class Controls {
  #mirror;
  #camera;
  #held = new Set();
  #drag = null;

  constructor(mirror, camera) {
    this.#mirror = mirror;
    this.#camera = camera;
    this.#listenToDrags(byId("map"));
    addEventListener("blur", () => this.releaseAll());
    // A browser makes no click of a tap while another finger is down, as one is when driving.
    byId("hud").addEventListener("touchend", (event) => {
      const button = event.target.closest("button");
      if (!button || !this.#drag || !event.cancelable) return;
      event.preventDefault();
      button.click();
    });
  }

  /** `code` is a key's, or else one of the flight controls, whose button is pressed. */
  hold(code, isDown) {
    this.#held[isDown ? "add" : "delete"](code);
  }

  isHeld(control) {
    return [control, ...control.codes].some((code) => this.#held.has(code));
  }

  /** Whether this key does anything while it is held. */
  uses(code) {
    const flight = flightControlsOf(this.#mirror);
    return code in HELD_KEYS || flight.some(({ codes }) => codes.includes(code));
  }

  releaseAll() {
    this.#held.clear();
  }

  lookAround(seconds) {
    const { across, ahead } = this.axes();
    const pixels = PAN_PIXELS_A_SECOND * seconds;
    if (!this.#mirror.me && (across || ahead)) this.#camera.pan(across * pixels, -ahead * pixels);
  }

  /** What the player asks for now. Each is from −1 to 1, but for the handbrake. */
  axes() {
    const [pilot, flight] = [flightControlsOf(this.#mirror), { pitch: 0, roll: 0, lift: 0 }];
    for (const control of pilot) if (this.isHeld(control)) flight[control.axis] += control.way;
    const taken = pilot.flatMap(({ codes }) => codes);
    const codes = [...this.#held].filter((code) => !taken.includes(code));
    const held = new Set(codes.map((code) => HELD_KEYS[code]));
    const axis = (less, more) => Number(held.has(more)) - Number(held.has(less));
    const [across, ahead] = this.#drag?.stick ?? [0, 0];
    return {
      across: clamp(across + axis("left", "right"), -1, 1),
      ahead: clamp(ahead + axis("down", "up"), -1, 1),
      handbrake: held.has("handbrake"),
      ...flight,
    };
  }

  #listenToDrags(map) {
    const stick = byId("stick");
    map.onpointerdown = ({ pointerId, offsetX: x, offsetY: y, button }) => {
      if (this.#drag || button) return;
      map.setPointerCapture(pointerId);
      this.#drag = { pointerId, x, y };
    };
    map.onpointermove = ({ pointerId, offsetX: x, offsetY: y }) => {
      const drag = this.#drag;
      if (drag?.pointerId !== pointerId) return;
      if (!this.#mirror.me) {
        this.#camera.pan(drag.x - x, drag.y - y);
        return Object.assign(drag, { x, y });
      }
      drag.stick = [x - drag.x, drag.y - y].map((pixels) => clamp(pixels / STICK_PIXELS, -1, 1));
      stick.hidden = false;
      Object.assign(stick.style, { left: `${drag.x}px`, top: `${drag.y}px` });
      stick.firstChild.style.translate = `${drag.stick[0] * 36}px ${drag.stick[1] * -36}px`;
    };
    map.onlostpointercapture = ({ pointerId }) => {
      if (this.#drag?.pointerId === pointerId) [this.#drag, stick.hidden] = [null, true];
    };
    map.addEventListener(
      "wheel",
      ({ deltaY }) => this.#camera.zoom(-clamp(deltaY / 400, -0.3, 0.3)),
      { passive: true },
    );
  }
}
