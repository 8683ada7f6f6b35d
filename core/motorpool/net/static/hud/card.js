// The vehicle at hand: its state, its seats, and a button for each action.

import { arrange, byId, make, setText } from "../dom.js";
import { paintOf } from "../map/colors.js";
import { ACTIONS, ENTER_OR_EXIT, PAINT, SEAT } from "./actions.js";
import { addLevel } from "./levels.js";

const FLAT_BATTERY = 1;
const SMALL_SCREEN = 560;
const STEADY_MS = 2000;

export class VehicleCard {
  #mirror;
  #actions;
  #controls;
  #color;
  #seats = [];
  #health = addLevel(byId("vehicle-levels"), "Health", "good");
  #fuel = addLevel(byId("vehicle-levels"), "Fuel", "warm");
  /** A driver needs to see the road, so it starts folded in a seat, and on a small screen. */
  #isOpen = { seated: false, onFoot: Math.min(innerWidth, innerHeight) > SMALL_SCREEN };
  #steadyUntil = 0;
  #subject = "";

  constructor(mirror, actions) {
    this.#mirror = mirror;
    this.#actions = actions;
    this.#color = make("input", {
      type: "color",
      change: () => {
        actions.perform(PAINT, this.#color.value);
        byId("map").focus();
      },
    });
    this.#controls = new Map(ACTIONS.map((action) => [action, this.#buttonFor(action)]));
    this.#controls.set(PAINT, make("label", {}, "Paint", this.#color));
    byId("vehicle-fold").onclick = () => {
      this.#isOpen[this.#posture] = !this.#isOpen[this.#posture];
      this.refresh();
    };
    byId("actions").onclick = () => (this.#steadyUntil = performance.now() + STEADY_MS);
  }

  refresh() {
    const at = this.#actions.situation;
    byId("vehicle").hidden = !at;
    if (!at) return;
    const { vehicle, kind, seated } = at;
    if (this.#subject !== (this.#subject = `${vehicle.id} ${seated}`)) this.#steadyUntil = 0;
    byId("vehicle").classList.toggle("seated", seated);
    byId("vehicle-fold").setAttribute("aria-expanded", this.#isOpen[this.#posture]);
    byId("vehicle-paint").style.background = paintOf(vehicle);
    setText(byId("vehicle-name"), `${kind.display_name} #${vehicle.id}`);
    setText(byId("vehicle-state"), this.#stateOf(vehicle, kind));
    setText(byId("vehicle-hint"), this.#hintFor(at));
    byId("vehicle-levels").hidden = seated;
    this.#health(vehicle.health, kind.max_health);
    this.#fuel(vehicle.pose.fuel, kind.max_fuel);
    if (document.activeElement !== this.#color) this.#color.value = paintOf(vehicle);
    this.#showSeats(at);
    this.#showActions(at);
  }

  get #posture() {
    return this.#mirror.myVehicle ? "seated" : "onFoot";
  }

  #showActions(at) {
    // Just after a press, none moves: a second Repair must not land on Destroy.
    const kept = performance.now() < this.#steadyUntil ? [...byId("actions").children] : [];
    const [main, others] = [[], new Set(kept)];
    for (const [action, control] of this.#controls) {
      const offer = at.offerFor(action);
      control.disabled = !offer;
      if (!offer) continue;
      if (action.pressed) control.setAttribute("aria-pressed", action.pressed(at));
      if (action.caption) setText(control.firstChild, action.caption({ ...at, offer }));
      if (action.isMain) main.push(control);
      else others.add(control);
    }
    arrange(byId("main-action"), main);
    arrange(byId("actions"), [...others]);
  }

  #buttonFor(action) {
    const hint = action.key && make("kbd", { "aria-hidden": true }, action.key);
    const click = () => this.#actions.perform(action);
    const look = action === ENTER_OR_EXIT ? "primary" : undefined;
    return make(
      "button",
      { class: look, "aria-keyshortcuts": action.key, click },
      make("span", {}, action.label),
      hint,
    );
  }

  /** A blimp or a train is in reach long before its door is. */
  #hintFor({ vehicle, kind, server, offerFor }) {
    const [me, { x, y, z }] = [this.#mirror.myBody?.pose, vehicle.pose];
    const isFar = me && Math.hypot(me.x - x, me.y - y, me.z - z) > server.enter_reach;
    if (!isFar || vehicle.exploded || offerFor(ENTER_OR_EXIT)) return "";
    return `To get in, go to its ${kind.cars > 1 ? "first car" : "middle"}.`;
  }

  /** Whatever keeps the vehicle from being driven off comes first. */
  #stateOf(
    { exploded, drowned, locked, owner, owner_name, tires, towed_by, pose },
    { power, hitch },
  ) {
    if (exploded) return "Wreck";
    if (towed_by !== null) return this.#howTowed(towed_by, hitch);
    if (drowned) return "Drowned";
    const { battery } = pose;
    if (power !== "stamina" && !hitch && battery <= FLAT_BATTERY)
      return battery ? "Flat battery" : "No battery";
    const keeper = this.#mirror.players.get(owner)?.name ?? owner_name;
    if (locked) return keeper ? `Locked by ${keeper}` : "Locked";
    return tires.includes(false) ? "Flat tire" : "";
  }

  #howTowed(id, hitch) {
    const tower = this.#mirror.vehicle(id);
    if (hitch) return "Hitched";
    return tower && this.#mirror.kindOf(tower).deck ? "On a deck" : "On a tow hook";
  }

  #showSeats({ vehicle: { passengers }, offerFor }) {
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
      button.disabled = !offerFor(SEAT, seat);
      return button;
    });
    arrange(byId("seats"), buttons);
  }
}
