// The page's copy of the world, built from the server's messages and state batches.

import { distanceToBody } from "../maths.js";
import { applyBatch, readBatchHeader, stateOf } from "./frames.js";
import { RenderClock, SnapshotBuffer } from "./interpolation.js";
import { carPose } from "./trains.js";

export class Mirror {
  server = null;
  map = null;
  myId = null;
  acknowledgement = null;
  kinds = new Map();
  players = new Map();
  /** By slot. Each has `snapshots`, and a `pose` once it can be drawn. */
  entities = new Map();
  /** The tick of the latest batch. */
  tick = 0;
  #drawable = null;
  #rows = new Map();
  #sequence = 0;
  #clock = null;

  constructor(connection) {
    const handlers = {
      welcome: (server) => this.#begin(server),
      kinds: ({ kinds }) => (this.kinds = new Map(kinds.map((kind) => [kind.name, kind]))),
      joined: ({ player }) => (this.myId = player),
      map: (map) => (this.map = map),
      players: ({ players, left }) => {
        for (const id of left) this.players.delete(id);
        for (const player of players) this.players.set(player.id, player);
      },
      vehicles: ({ vehicles }) => vehicles.forEach((entity) => this.#describe(entity, true)),
      figures: ({ figures }) => figures.forEach((entity) => this.#describe(entity, false)),
      planted: ({ vehicle, planted }) => this.#plant(vehicle, planted),
      gone: ({ slots }) => slots.forEach((slot) => this.entities.delete(slot)),
      state: ({ state }) => state !== "live" && (this.myId = null),
    };
    for (const [type, handler] of Object.entries(handlers)) {
      connection.on(type, handler);
      connection.on(type, () => this.#noteChange());
    }
    connection.on("batch", (view) => this.#apply(view));
    connection.on("acknowledgement", (latest) => (this.acknowledgement = latest));
  }

  get me() {
    return this.players.get(this.myId);
  }

  get myVehicle() {
    return this.vehicle(this.me?.vehicle);
  }

  get myBody() {
    return this.bodyOf(this.myId);
  }

  get vehicles() {
    return this.#lists().vehicles;
  }

  get figures() {
    return this.#lists().figures;
  }

  get ticksApart() {
    return this.#clock.ticksApart;
  }

  vehicle(id) {
    return this.#lists().byId.get(id);
  }

  /** The poses of a vehicle that is at `pose`: that one, and then each car's if it is a train. */
  carsOf(vehicle, pose = vehicle.pose) {
    const track = vehicle.track && this.map.tracks.find(({ name }) => name === vehicle.track);
    if (!track) return [pose];
    const { cars, car_length } = this.kindOf(vehicle);
    return Array.from({ length: cars }, (_, car) =>
      car ? carPose(track, pose, car, car_length) : pose,
    );
  }

  /** The vehicle that a player sits in, or else their figure. */
  bodyOf(playerId) {
    const vehicle = this.vehicle(this.players.get(playerId)?.vehicle);
    return vehicle ?? this.figures.find(({ id }) => id === playerId);
  }

  kindOf(entity) {
    return this.kinds.get(entity.kind);
  }

  nameOf(playerId) {
    return this.players.get(playerId)?.name ?? playerId.replace(/^local:/, "");
  }

  /** The nearest other vehicle whose body is within `reach` of me, or of the point `from`. */
  nearest(reach, from = this.myBody?.pose, accepts = (_vehicle) => true) {
    const body = this.myBody;
    let found;
    for (const vehicle of from ? this.vehicles : []) {
      const gap = distanceToBody(from, vehicle.pose, this.kindOf(vehicle));
      if (vehicle !== body && gap <= reach && accepts(vehicle)) [found, reach] = [vehicle, gap];
    }
    return found;
  }

  /** Puts each entity where it is to be drawn at this time. */
  advance(milliseconds) {
    const tick = this.#clock?.tickAt(milliseconds);
    for (const entity of this.entities.values()) entity.pose = entity.snapshots.at(tick);
  }

  #noteChange() {
    this.#drawable = null;
  }

  /** They are asked for many times in a frame, and seldom change. */
  #lists() {
    if (!this.#drawable) {
      const posed = [...this.entities.values()].filter((entity) => entity.pose);
      const vehicles = posed.filter((entity) => this.kindOf(entity));
      const figures = posed.filter((entity) => !entity.isVehicle);
      this.#drawable = { vehicles, figures, byId: new Map(vehicles.map((one) => [one.id, one])) };
    }
    return this.#drawable;
  }

  #begin(server) {
    this.server = server;
    this.#clock = new RenderClock(server);
    this.#sequence = this.tick = 0;
    for (const known of [this.players, this.entities, this.#rows]) known.clear();
  }

  #describe(description, isVehicle) {
    const known = this.entities.get(description.slot) ?? {
      snapshots: new SnapshotBuffer(),
      planted: [],
    };
    this.entities.set(description.slot, Object.assign(known, description, { isVehicle }));
  }

  /** A vehicle that has just come into view has no pose yet, so `vehicles` lacks it. */
  #plant(id, planted) {
    for (const entity of this.entities.values())
      if (entity.isVehicle && entity.id === id) entity.planted = planted;
  }

  #apply(view) {
    const { isFar, sequence, tick, elapsed } = readBatchHeader(view);
    if (sequence <= this.#sequence) return;
    [this.#sequence, this.tick] = [sequence, tick];
    this.#clock.observe(tick);
    const apart = isFar ? elapsed : Math.min(elapsed, 3 * this.#clock.ticksApart);
    for (const slot of applyBatch(view, this.#rows)) {
      const entity = this.entities.get(slot);
      if (!entity) continue;
      entity.snapshots.add(stateOf(this.#rows.get(slot)), tick, apart, isFar);
      if (!entity.pose) [entity.pose, this.#drawable] = [entity.snapshots.latest, null];
    }
  }
}
