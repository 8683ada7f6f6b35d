// The actions that a player can request. The server says which of them its rules would allow now.

import { offsetFrom } from "../maths.js";
import { toast, toastRefusal } from "./toasts.js";

const PUNCH = 25;
const SKINS = 4;
const NO_OFFERS = { vehicle: null, requests: [] };

const punch = ({ server }) => ({ amount: Math.min(PUNCH, server.max_amount) });
const most = ({ server }) => ({ amount: server.max_amount });
const ofType =
  (...types) =>
  (offer) =>
    types.includes(offer.type);

// An action `matches` the offers that are for it. Its `request` is made even with no offer, so
// that the server can say why not. It gives text where the page can say that better.

function onVehicle(type, label, key, fields = (_at) => ({}), done = (_event) => "Done.") {
  const request = (at) => [type, { vehicle: at.vehicle.id, ...fields(at) }];
  return { label, key, matches: ofType(type), request, done };
}

function onTire(type, label, key, isWhole) {
  const request = ({ vehicle: { id, tires } }) => {
    if (!tires.length) return "This vehicle has no tires.";
    if (!tires.includes(isWhole)) return isWhole ? "It has no tire left." : "No tire is missing.";
    return [type, { vehicle: id, index: tires.indexOf(isWhole) }];
  };
  return { ...onVehicle(type, label, key), request };
}

function toggle(name, label, key) {
  return {
    label,
    key,
    matches: (offer) => offer.switch === name,
    pressed: ({ vehicle }) => vehicle[name],
    request: ({ vehicle }) => ["switch", { switch: name, on: !vehicle[name] }],
  };
}

/** With `byTrailer`, it is the trailer behind the player's vehicle that takes the load. */
function towing(label, key, byTrailer) {
  return {
    label,
    key,
    isMain: true,
    matches: (offer) => ofType("tow", "release")(offer) && "by" in offer === byTrailer,
    caption: ({ mirror, vehicle, offer }) => {
      const tower = mirror.vehicle(offer.by) ?? vehicle;
      const load = mirror.vehicle(offer.target ?? tower.towing);
      const captions = towCaptions(mirror.kindOf(tower), load && mirror.kindOf(load));
      return captions[Number(offer.type === "release")];
    },
    request: (at) => {
      if (at.offer) return [at.offer.type, at.offer];
      if (at.vehicle.towing !== null) return byTrailer ? "Nothing is there to load." : ["release"];
      const load = nearestToHook(at);
      return load ? ["tow", { target: load.id }] : "Nothing is near the hook. Back up to it.";
    },
  };
}

function towCaptions(kind, loadKind) {
  if (loadKind?.hitch && kind.has_hook && !hooksBelow(kind)) return ["Hitch", "Unhitch"];
  return kind.deck ? ["Load", "Unload"] : ["Tow", "Let go"];
}

function nearestToHook({ mirror, vehicle, kind, server }) {
  const [x, z] = offsetFrom(vehicle.pose, 0, hooksBelow(kind) ? 0 : -kind.length / 2);
  const reach = server.reach + (kind.deck?.ramp_length ?? 0);
  return mirror.nearest(reach, { x, z }, (other) => other !== vehicle);
}

const hooksBelow = ({ has_rotor, has_envelope }) => has_rotor || has_envelope;

function entering({ vehicle, kind: { kind_hash, profile_hash, engine } }, seat) {
  return ["enter", { vehicle: vehicle.id, kind_hash, profile_hash, engine, seat }];
}

export const ENTER_OR_EXIT = {
  label: "Get in or out",
  key: "E",
  isMain: true,
  matches: ofType("enter", "exit"),
  caption: ({ seated }) => (seated ? "Get out" : "Get in"),
  request: (at) => (at.seated ? ["exit"] : entering(at)),
};

export const HORN = { label: "Horn", key: "H", matches: ofType("horn"), request: () => ["horn"] };
export const PAINT = onVehicle("paint", "Paint", undefined, ({ choice }) => ({ color: choice }));
export const SEAT = {
  matches: (offer, seat) => offer.seat === seat,
  request: (at) => {
    const { seats } = at.kind;
    if (at.choice >= seats) return `This vehicle has ${seats} ${seats === 1 ? "seat" : "seats"}.`;
    return at.seated ? ["swap", { seat: at.choice }] : entering(at, at.choice);
  },
};

/** Those that are `isMain` stay in sight when the card is folded. */
export const ACTIONS = [
  ENTER_OR_EXIT,
  {
    label: "Lock",
    key: "L",
    matches: ofType("toggle_lock"),
    pressed: (at) => at.vehicle.locked,
    request: () => ["toggle_lock"],
  },
  HORN,
  toggle("headlights", "Lights", "G"),
  toggle("sirens", "Sirens", "N"),
  { ...toggle("blimp", "Float", "B"), isMain: true },
  towing("Tow, hitch or let go", "T", false),
  towing("Load the trailer", undefined, true),
  onVehicle("unhook", "Unhook", "U"),
  onVehicle("lockpick", "Pick lock", "K"),
  onVehicle("carjack", "Carjack", "J"),
  onVehicle("damage", "Punch", "X", punch, ({ amount }) => `It lost ${amount} health.`),
  onVehicle("repair", "Repair", "R", most, ({ amount }) => `It gained ${amount} health.`),
  onVehicle("siphon", "Siphon", "I", most, ({ amount }) => `You took ${amount} fuel.`),
  onVehicle("refuel", "Refuel", "F", most, ({ amount }) => `You put in ${amount} fuel.`),
  onVehicle("charge_battery", "Battery", "P"),
  onTire("damage_tire", "Slash tire", undefined, true),
  onTire("change_tire", "Fit tire", "V", false),
  onVehicle("set_skin", "Skin", "Y", ({ vehicle }) => ({ skin: (vehicle.skin + 1) % SKINS })),
  { ...onVehicle("spawn", "Spawn one"), request: ({ kind }) => ["spawn", { kind: kind.name }] },
  onVehicle("destroy", "Destroy"),
];

export class Actions {
  #connection;
  #mirror;
  #offers = NO_OFFERS;

  constructor(connection, mirror) {
    this.#connection = connection;
    this.#mirror = mirror;
    connection.on("offers", (offers) => (this.#offers = offers));
    connection.on("state", () => (this.#offers = NO_OFFERS));
  }

  /** The vehicle that actions apply to: my own, or else the one that the server finds at hand. */
  get target() {
    const mirror = this.#mirror;
    return mirror.me?.alive ? mirror.vehicle(mirror.me.vehicle ?? this.#offers.vehicle) : undefined;
  }

  /** What the actions above are given, or nothing if no vehicle is in reach. */
  get situation() {
    const [mirror, vehicle] = [this.#mirror, this.target];
    if (!vehicle) return undefined;
    const offers = this.#offers.vehicle === vehicle.id ? this.#offers.requests : [];
    return {
      mirror,
      vehicle,
      kind: mirror.kindOf(vehicle),
      seated: vehicle.id === mirror.me.vehicle,
      server: mirror.server,
      offerFor: (action, choice) => offers.find((offer) => action.matches(offer, choice)),
    };
  }

  async perform(action, choice) {
    if (!this.#mirror.me) return;
    const at = this.situation;
    const request = at
      ? action.request({ ...at, choice, offer: at.offerFor(action, choice) })
      : "No vehicle is in reach. Go up to one.";
    if (typeof request === "string") return toastRefusal({ reason: request });
    const outcome = await this.#connection.request(...request);
    if (!outcome.ok) toastRefusal(outcome);
    else if (action.done) toast(action.label, action.done(outcome.event), "good");
  }
}
