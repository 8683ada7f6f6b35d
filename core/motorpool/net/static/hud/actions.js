// The actions that a player can request. `offered` only hides buttons: the server checks each.

import { offsetFrom } from "../maths.js";
import { toast, toastRefusal } from "./toasts.js";

const PUNCH = 25;
const SKINS = 4;

const onFoot = ({ seated }) => !seated;
const driving = ({ driving }) => driving;
const punch = ({ server }) => ({ amount: Math.min(PUNCH, server.max_amount) });
const most = ({ server }) => ({ amount: server.max_amount });

function onVehicle(type, label, key, fields = (_at) => ({}), offered = (_at) => true) {
  const request = (at) => [type, { vehicle: at.vehicle.id, ...fields(at) }];
  return { label, key, offered, request };
}

function toggle(name, label, key, fitted) {
  return {
    label,
    key,
    offered: (at) => at.driving && fitted(at.kind),
    pressed: ({ vehicle }) => vehicle[name],
    request: ({ vehicle }) => ["switch", { switch: name, on: !vehicle[name] }],
  };
}

/** `of` picks what tows from the situation. `captions` name its taking a load and letting go. */
function towing(label, key, of, captions) {
  return {
    label,
    key,
    offered: (at) => at.driving && Boolean(of(at)?.kind.has_hook || of(at)?.kind.deck),
    pressed: (at) => of(at).vehicle.towing !== null,
    caption: (at) => captions(of(at))[Number(of(at).vehicle.towing !== null)],
    request: (at) => {
      if (!of(at)) return undefined;
      const { vehicle, load } = of(at);
      const by = vehicle === at.vehicle ? undefined : vehicle.id;
      if (vehicle.towing !== null) return ["release", { by }];
      return load && ["tow", { target: load.id, by }];
    },
  };
}

function towCaptions({ kind, loadKind }) {
  if (loadKind?.hitch && kind.has_hook && !hooksBelow(kind)) return ["Hitch", "Unhitch"];
  return kind.deck ? ["Load", "Unload"] : ["Tow", "Let go"];
}

const hooksBelow = ({ has_rotor, has_envelope }) => has_rotor || has_envelope;

function entering({ vehicle, kind: { kind_hash, profile_hash, engine } }, seat) {
  return ["enter", { vehicle: vehicle.id, kind_hash, profile_hash, engine, seat }];
}

export const ENTER_OR_EXIT = {
  label: "Get in or out",
  key: "E",
  offered: () => true,
  request: (at) => (at.seated ? ["exit"] : entering(at)),
};

export const PAINT = onVehicle("paint", "Paint", undefined, ({ choice }) => ({ color: choice }));
export const SEAT = {
  request: (at) => (at.seated ? ["swap", { seat: at.choice }] : entering(at, at.choice)),
};

export const ACTIONS = [
  {
    label: "Lock",
    key: "L",
    offered: driving,
    pressed: (at) => at.vehicle.locked,
    request: () => ["toggle_lock"],
  },
  {
    label: "Horn",
    key: "H",
    offered: (at) => driving(at) && at.kind.has_horn,
    request: () => ["horn"],
  },
  toggle("headlights", "Lights", "G", (kind) => kind.has_headlights),
  toggle("sirens", "Sirens", "N", (kind) => kind.has_sirens),
  toggle("blimp", "Float", "B", (kind) => kind.has_envelope),
  towing("Tow, hitch or let go", "T", (at) => at.tower, towCaptions),
  towing("Load the trailer", undefined, (at) => at.trailer, towCaptions),
  onVehicle("unhook", "Unhook", "U", undefined, ({ vehicle }) => vehicle.towed_by !== null),
  onVehicle("lockpick", "Pick lock", "K", undefined, onFoot),
  onVehicle("carjack", "Carjack", "J", undefined, onFoot),
  onVehicle("damage", "Punch", "X", punch, onFoot),
  onVehicle("repair", "Repair", "R", most, onFoot),
  onVehicle("siphon", "Siphon", "I", most, onFoot),
  onVehicle("refuel", "Refuel", "F", most),
  onVehicle("charge_battery", "Battery", "P"),
  onVehicle("damage_tire", "Slash tire", "C", (at) => tireThatIs(true, at), onFoot),
  onVehicle("change_tire", "Fit tire", "V", (at) => tireThatIs(false, at), onFoot),
  onVehicle("set_skin", "Skin", "Y", ({ vehicle }) => ({ skin: (vehicle.skin + 1) % SKINS })),
  { label: "Spawn one", offered: onFoot, request: ({ kind }) => ["spawn", { kind: kind.name }] },
  onVehicle("destroy", "Destroy", undefined, undefined, onFoot),
];

function tireThatIs(whole, { vehicle }) {
  return { index: Math.max(vehicle.tires.indexOf(whole), 0) };
}

export class Actions {
  #connection;
  #mirror;

  constructor(connection, mirror) {
    this.#connection = connection;
    this.#mirror = mirror;
  }

  /** The vehicle that actions apply to: my own, or else the nearest in reach. */
  get target() {
    const { me, myVehicle, server } = this.#mirror;
    return me?.alive ? (myVehicle ?? this.#mirror.nearest(server.reach)) : undefined;
  }

  /** What the actions above are given, or nothing if no vehicle is in reach. */
  get situation() {
    const [mirror, vehicle] = [this.#mirror, this.target];
    if (!vehicle) return undefined;
    const seated = vehicle === mirror.myVehicle;
    const tower = this.#asTower(vehicle);
    const pullsTrailer =
      vehicle.towing !== null && tower.loadKind?.hitch && !hooksBelow(tower.kind);
    return {
      vehicle,
      seated,
      driving: seated && mirror.me.seat === 0,
      kind: mirror.kindOf(vehicle),
      tower,
      trailer: pullsTrailer ? this.#asTower(tower.load) : undefined,
      server: mirror.server,
    };
  }

  /** A vehicle with its `load`: what it tows, or else the free vehicle nearest to its hook. */
  #asTower(vehicle) {
    const [mirror, kind] = [this.#mirror, this.#mirror.kindOf(vehicle)];
    const [x, z] = offsetFrom(vehicle.pose, 0, hooksBelow(kind) ? 0 : -kind.length / 2);
    const reach = mirror.server.reach + (kind.deck?.ramp_length ?? 0);
    const isFree = (other) => other !== vehicle && other.towed_by === null;
    const load = mirror.vehicle(vehicle.towing) ?? mirror.nearest(reach, { x, z }, isFree);
    return { vehicle, kind, load, loadKind: load && mirror.kindOf(load) };
  }

  async perform(action, choice) {
    if (!this.#mirror.me) return;
    const situation = this.situation;
    const request = situation && action.request({ ...situation, choice });
    if (!request) return toastRefusal({ reason: "No vehicle is in reach. Go up to one." });
    const outcome = await this.#connection.request(...request);
    if (!outcome.ok) toastRefusal(outcome);
    else if (action.label && action !== ENTER_OR_EXIT && !action.pressed)
      report(action, request, outcome);
  }
}

/** The final amount shows what plugins made of the request. */
function report({ label }, [, fields], { event }) {
  const [asked, done] = [fields?.amount, event?.amount];
  const unlike = done === asked ? "" : `, where you asked for ${asked}`;
  toast(label, done === undefined ? "Done." : `Done: ${done}${unlike}.`, "good");
}
