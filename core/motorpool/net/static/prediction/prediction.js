// Draws your own vehicle or figure ahead of the server, so that it answers your controls at once.
// Where that can't be done, or keeps going wrong, it leaves them where the server last saw them.

import { easing, mix } from "../maths.js";
import { fromBase64 } from "../net/frames.js";
import { DrivingForecast } from "./driving.js";
import { Simulation } from "./simulation.js";
import { Smoothing } from "./smoothing.js";
import { WalkingForecast } from "./walking.js";

// With no word from the server for this long, your vehicle waits for it.
const FURTHEST_SECONDS = 2;
// A forecast is wrong while its corrections add up to this many metres a second.
const WRONG_SPEED = 0.5;
const [WRONG_RATE, GIVE_UP_SHARE, RESUME_SHARE] = [0.5, 0.7, 0.2];

export class Prediction {
  /** How far the server's latest word moved your vehicle or figure, in metres. */
  correction = 0;
  /** Settles when the physics has loaded, or has failed to. */
  loading = null;
  #mirror;
  #inputs;
  #smoothing = new Smoothing();
  #physics = null;
  #download = null;
  #joined;
  #forecast = null;
  #shown = { forecast: null, isTrusted: true };
  /** The share of recent time in which the forecast was wrong. */
  #wrongShare = 0;

  constructor(connection, mirror, inputs) {
    this.#mirror = mirror;
    this.#inputs = inputs;
    this.#joined = new Promise((resolve) => connection.on("joined", resolve));
    connection.on("welcome", () => (this.#physics = this.#forecast = this.#shown.forecast = null));
    connection.on("physics", (physics) => (this.loading = this.#load(physics)));
    connection.on("acknowledgement", (acknowledgement) => this.#acknowledge(acknowledgement));
  }

  get isLoading() {
    return Boolean(this.#download) && !this.#physics;
  }

  get isActive() {
    return Boolean(this.#shown.forecast) && this.#shown.isTrusted;
  }

  /** Call it after `mirror.advance`, whose poses it replaces. */
  apply(now, seconds) {
    const [was, forecast] = [this.#shown, this.#currentForecast()];
    this.#inputs.isStamping = Boolean(forecast);
    const poses = this.#posesBy(forecast, now);
    const before = was.forecast === forecast ? poses : this.#posesBy(was.forecast, now);
    if (was.forecast !== forecast) this.#judge(was.forecast, forecast, before, poses);
    const isTrusted = this.#wrongShare < (was.isTrusted ? GIVE_UP_SHARE : RESUME_SHARE);
    this.#shown = { forecast, isTrusted };
    const [from, to] = [was.isTrusted ? before : new Map(), isTrusted ? poses : new Map()];
    for (const entity of from === to ? [] : new Set([...from.keys(), ...to.keys()]))
      this.#smoothing.note(entity, from.get(entity) ?? entity.pose, to.get(entity) ?? entity.pose);
    for (const [entity, pose] of to) entity.pose = pose;
    this.#smoothing.apply(seconds);
  }

  async #load(message) {
    if (this.#download?.address !== message.terrain)
      this.#download = { address: message.terrain, simulation: download(message, this.#joined) };
    this.#download.message = message;
    const simulation = await this.#download.simulation;
    if (this.#download?.message !== message) return;
    if (!simulation) {
      // The network may have failed, so the next connection tries again.
      this.#download = null;
      return;
    }
    const proxies = Object.entries(message.proxies);
    const rows = new Map(proxies.map(([kind, parts]) => [kind, parts.map(fromBase64)]));
    this.#physics = { ...message, simulation, proxies: rows };
  }

  #acknowledge(acknowledgement) {
    const [mirror, last, { tick, vehicle, state }] = [
      this.#mirror,
      this.#forecast,
      acknowledgement,
    ];
    if (!state || !this.#physics || mirror.myVehicle?.id !== vehicle) {
      this.#forecast = null;
      return;
    }
    // Between batches the neighbours are older than this state, and a crash would happen twice.
    const waits = last?.body === mirror.myVehicle && !last.isAlone && tick > mirror.tick;
    if (!waits || tick - last.tick > 2 * mirror.ticksApart)
      this.#forecast = new DrivingForecast(this.#physics, mirror, acknowledgement);
  }

  #currentForecast() {
    const [mirror, last] = [this.#mirror, this.#forecast];
    const { me, myBody } = mirror;
    // No acknowledgement comes meanwhile, so the last forecast would be old by your return.
    if (!this.#physics || !me?.alive || !myBody || me.seat > 0) return (this.#forecast = null);
    if (myBody.isVehicle) return last?.body === myBody ? last : null;
    // Nothing is sent about a figure that stands still, so silence is news too.
    const tick = Math.max(mirror.tick, this.#inputs.clock.heardTick - mirror.ticksApart - 1);
    if (last?.body !== myBody || last.tick !== tick || last.start !== myBody.snapshots.latest)
      this.#forecast = new WalkingForecast(this.#physics, mirror, tick);
    return this.#forecast;
  }

  #posesBy(forecast, now) {
    if (!forecast) return new Map();
    const furthest = forecast.tick + FURTHEST_SECONDS * this.#mirror.server.tick_hz;
    const time = Math.max(Math.min(this.#inputs.clock.tickAt(now), furthest), forecast.tick);
    return forecast.posesAt(time, this.#inputs);
  }

  #judge(old, forecast, before, poses) {
    const [was, is] = [before.get(old?.body), poses.get(old?.body)];
    if (!was || !is || old.body !== forecast.body) {
      this.#wrongShare = 0;
      return;
    }
    this.correction = Math.hypot(was.x - is.x, was.y - is.y, was.z - is.z);
    const seconds = (forecast.tick - old.tick) / this.#mirror.server.tick_hz;
    // A hidden tab draws no frames, and the old forecast was never meant to last so long.
    if (seconds > FURTHEST_SECONDS) return;
    const isWrong = this.correction > WRONG_SPEED * seconds;
    this.#wrongShare = mix(this.#wrongShare, Number(isWrong), easing(WRONG_RATE, seconds));
  }
}

/** Resolves to null if the browser or the server can't provide it. */
async function download(physics, joined) {
  try {
    const [module, terrain] = await Promise.all([
      WebAssembly.compileStreaming(fetch(physics.module)),
      // It may be large, and one who only watches has no use for it.
      joined
        .then(() => fetch(physics.terrain))
        .then((response) => response.ok && response.arrayBuffer()),
    ]);
    return terrain ? await Simulation.create(physics, module, new Uint8Array(terrain)) : null;
  } catch (error) {
    console.warn("Your vehicle will follow the server, because its physics didn't load.", error);
    return null;
  }
}
