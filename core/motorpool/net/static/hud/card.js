// The vehicle at hand: its state, its seats, and a button for each action.

import { arrange, byId, make, setText } from "../dom.js";
import { paintOf } from "../map/colors.js";
import { ACTIONS, ENTER_OR_EXIT, PAINT, SEAT } from "./actions.js";
import { addLevel } from "./levels.js";

const FLAT_BATTERY = 1;

export class VehicleCard {
  #mirror;
  #actions;
  #buttons;
  #mainButton;
  #color;
  #paint;
  #seats = [];
  #health = addLevel(byId("vehicle-levels"), "Health", "good");
  #fuel = addLevel(byId("vehicle-levels"), "Fuel", "warm");

  constructor(mirror, actions) {
    this.#mirror = mirror;
    this.#actions = actions;
    this.#buttons = new Map(ACTIONS.map((action) => [action, this.#buttonFor(action)]));
    this.#mainButton = this.#buttonFor(ENTER_OR_EXIT, "primary");
    byId("main-action").append(this.#mainButton);
    this.#color = make("input", {
      type: "color",
      change: () => {
        actions.perform(PAINT, this.#color.value);
        byId("map").focus();
      },
    });
    this.#paint = make("label", {}, "Paint", this.#color);
    const fold = byId("vehicle-fold");
    fold.setAttribute("aria-expanded", Math.min(innerWidth, innerHeight) > 560);
    fold.onclick = () =>
      fold.setAttribute("aria-expanded", fold.getAttribute("aria-expanded") !== "true");
  }

  refresh() {
    const at = this.#actions.situation;
    byId("vehicle").hidden = !at;
    if (!at) return;
    const { vehicle, kind, seated } = at;
    byId("vehicle-paint").style.background = paintOf(vehicle);
    setText(byId("vehicle-name"), `${kind.display_name} #${vehicle.id}`);
    setText(byId("vehicle-state"), this.#stateOf(vehicle, kind));
    byId("vehicle-levels").hidden = seated;
    this.#health(vehicle.health, kind.max_health);
    this.#fuel(vehicle.pose.fuel, kind.max_fuel);
    this.#showSeats(vehicle);
    setText(this.#mainButton.firstChild, seated ? "Get out" : "Get in");
    if (document.activeElement !== this.#color) this.#color.value = paintOf(vehicle);
    const offered = [...this.#buttons].filter(([action]) => action.offered(at));
    for (const [{ pressed, caption }, button] of offered) {
      if (pressed) button.setAttribute("aria-pressed", pressed(at));
      if (caption) setText(button.firstChild, caption(at));
    }
    arrange(byId("actions"), [
      ...offered.map(([, button]) => button),
      ...(kind.paintable ? [this.#paint] : []),
    ]);
  }

  #buttonFor(action, look) {
    const hint = action.key && make("kbd", { "aria-hidden": true }, action.key);
    const click = () => this.#actions.perform(action);
    return make(
      "button",
      { class: look, "aria-keyshortcuts": action.key, click },
      make("span", {}, action.label),
      hint,
    );
  }

  /** Whatever keeps the vehicle from being driven off comes first. */
  #stateOf({ exploded, drowned, locked, owner, tires, towed_by, snapshots }, { power, hitch }) {
    if (exploded) return "Wreck";
    if (towed_by !== null) return this.#howTowed(towed_by, hitch);
    if (drowned) return "Drowned";
    const { battery } = snapshots.latest;
    if (power !== "stamina" && !hitch && battery <= FLAT_BATTERY)
      return battery ? "Flat battery" : "No battery";
    if (locked) return owner ? `Locked by ${this.#mirror.nameOf(owner)}` : "Locked";
    return tires.includes(false) ? "Flat tire" : "";
  }

  #howTowed(id, hitch) {
    const tower = this.#mirror.vehicle(id);
    if (hitch) return "Hitched";
    return tower && this.#mirror.kindOf(tower).deck ? "On a deck" : "On a tow hook";
  }

  #showSeats({ passengers }) {
    const buttons = passengers.map((rider, seat) => {
      const button = (this.#seats[seat] ??= make("button", {
        click: () => this.#actions.perform(SEAT, seat),
      }));
      const [name, seatName] = [
        rider && this.#mirror.nameOf(rider),
        seat ? `Seat ${seat + 1}` : "Driver",
      ];
      setText(button, name ?? (seat ? seat + 1 : seatName));
      button.setAttribute("aria-label", `${seatName}: ${name ?? "free"}`);
      button.setAttribute("aria-pressed", rider === this.#mirror.myId);
      return button;
    });
    arrange(byId("seats"), buttons);
  }
}
