// The help, which lists the controls of each device, and opens at the one in use.

import { byId, make } from "../dom.js";
import { ACTIONS } from "./actions.js";
import { FLIGHT_CONTROLS } from "./bindings.js";
import { device } from "./device.js";
import { GAMEPAD_HELP } from "./gamepad.js";

const rowsOf = (controls) =>
  controls.filter(({ key }) => key).map(({ label, key }) => [label, key]);

const LISTS = {
  keys: [
    ["Walk or drive", "W A S D"],
    ["Handbrake", "Space"],
    ["Next camera", "C"],
    ["Look around", "Drag, or [ ]"],
    ["Zoom", "Wheel, or + -"],
    ["Take a seat", "1 to 9"],
    ...rowsOf(ACTIONS),
    ["Chat", "Enter"],
    ["Command", "/"],
    ["Mute", "M"],
    ["Back to the game", "Esc"],
  ],
  "flight-keys": rowsOf(FLIGHT_CONTROLS),
  gestures: [
    ["Walk, steer or drive", "Drag"],
    ["Throttle, brakes, flight", "Hold a button"],
    ["Look around", "Drag near the top"],
    ["Look while steering", "Second finger"],
    ["Zoom", "Pinch near the top"],
  ],
  "gamepad-buttons": GAMEPAD_HELP,
};

export class Help {
  #dialog = byId("help");

  constructor() {
    const row = ([label, key]) =>
      make("div", {}, make("dt", {}, label), make("dd", {}, make("kbd", {}, key)));
    for (const [id, rows] of Object.entries(LISTS)) byId(id).append(...rows.map(row));
    byId("show-help").onclick = () => this.toggle();
    // The browser would give the focus back to the button that opened the help.
    this.#dialog.onclose = () => {
      if (!byId("lobby").hidden) byId("lobby").elements.player.focus();
      else if (!document.activeElement.matches("#chat-input")) byId("map").focus();
    };
  }

  get isOpen() {
    return this.#dialog.open;
  }

  toggle() {
    if (this.isOpen) return this.#dialog.close();
    byId(`help-${device()}`).open = true;
    this.#dialog.showModal();
  }
}
