// Decides what is heard: the nearest vehicles, and crashes, horns and explosions. It has the mute.

import { byId } from "../dom.js";
import { localStore } from "../storage.js";
import { crash, explosion, horn } from "./bursts.js";
import { EARSHOT, heardAt, Mixer, MOST_VOICES } from "./mixer.js";
import { depthOf, isRunning, soundOf } from "./vehicle_sound.js";

const UPDATE_SECONDS = 0.05;
const [HARDEST_CRASH, CRASHES_APART_MS] = [20, 150];
// Faster than these, in m/s, it was teleported, or it is in the air.
const [FASTEST_SLIDE, FASTEST_CLIMB] = [60, 4];
// A vehicle that has a voice keeps it against one that is only a little nearer.
const KEEPS_VOICE = 0.8;

export class Sounds {
  #mirror;
  #connection;
  #camera;
  #controls;
  #context = null;
  #mixer = null;
  #isMuted = localStore.get("muted") === "yes";
  #updatedAt = 0;
  /** Where each vehicle with a voice was at the last update. */
  #places = new Map();
  #crashedAt = new WeakMap();

  constructor(connection, mirror, camera, controls) {
    this.#mirror = mirror;
    this.#connection = connection;
    this.#camera = camera;
    this.#controls = controls;
    connection.on("crashes", ({ crashes }) => crashes.forEach((each) => this.#crash(each)));
    connection.on("events", ({ events }) => events.forEach((event) => this.#hear(event)));
    byId("mute").setAttribute("aria-pressed", this.#isMuted);
    byId("mute").onclick = () => {
      this.#isMuted = !this.#isMuted;
      localStore.set("muted", this.#isMuted ? "yes" : "");
      byId("mute").setAttribute("aria-pressed", this.#isMuted);
      this.#startOrStop();
    };
    // A browser lets a page make sound only once someone has pressed something.
    for (const type of ["keydown", "pointerup", "gamepadconnected"])
      addEventListener(type, () => this.#startOrStop());
    document.addEventListener("visibilitychange", () => this.#context && this.#startOrStop());
  }

  /** Call it each frame, once the poses are set. */
  update(now) {
    const seconds = now - this.#updatedAt;
    if (!this.#isOn || seconds < UPDATE_SECONDS) return;
    const [ear, places] = [this.#ear, new Map()];
    // With no connection the world stands still, and its engines would drone on.
    const audible = this.#connection.state === "live" ? this.#nearestAudible(ear) : [];
    const sounds = audible.map((vehicle) => {
      const { x, y, z, surfaces } = vehicle.pose;
      places.set(vehicle.id, { x, y, z });
      const surface = this.#mirror.map?.surface_names[surfaces?.[0]] ?? "";
      const grip = { slide: this.#slideOf(vehicle, seconds), surface };
      const sound = soundOf(vehicle, this.#mirror.kindOf(vehicle), grip);
      return [vehicle.id, { ...sound, ...heardAt(ear, vehicle.pose) }];
    });
    this.#mixer.sustain(sounds);
    [this.#places, this.#updatedAt] = [places, now];
  }

  get #isOn() {
    return this.#context?.state === "running";
  }

  /** A watcher's ear has no height. */
  get #ear() {
    const { x, y, z } = this.#mirror.myBody?.pose ?? { x: this.#camera.x, z: this.#camera.z };
    return { x, y, z, yaw: this.#camera.yaw };
  }

  #startOrStop() {
    if (this.#isMuted || document.hidden) return this.#context?.suspend();
    if (!window.AudioContext) return;
    this.#context ??= new AudioContext();
    this.#mixer ??= new Mixer(this.#context);
    if (!this.#isOn) this.#context.resume();
  }

  #nearestAudible(ear) {
    const [mirror, found] = [this.#mirror, []];
    for (const vehicle of mirror.vehicles) {
      const { x, z, speed } = vehicle.pose;
      const squared = (x - ear.x) ** 2 + (z - ear.z) ** 2;
      if (squared > EARSHOT ** 2) continue;
      if (Math.abs(speed) > 1 || vehicle.sirens || isRunning(vehicle, mirror.kindOf(vehicle)))
        found.push({ vehicle, rank: squared * (this.#places.has(vehicle.id) ? KEEPS_VOICE : 1) });
    }
    found.sort((one, other) => one.rank - other.rank);
    return found.slice(0, MOST_VOICES).map(({ vehicle }) => vehicle);
  }

  /** Its speed sideways, or all of its speed if my handbrake has locked its wheels. */
  #slideOf({ id, pose }, seconds) {
    const was = this.#places.get(id);
    if (!was || Math.abs(pose.y - was.y) > FASTEST_CLIMB * seconds) return 0;
    const { me } = this.#mirror;
    if (me?.vehicle === id && me.seat === 0 && this.#controls.axes().handbrake)
      return Math.abs(pose.speed);
    const [dx, dz] = [pose.x - was.x, pose.z - was.z];
    const sideways = Math.abs(dx * Math.cos(pose.yaw) - dz * Math.sin(pose.yaw)) / seconds;
    return sideways < FASTEST_SLIDE ? sideways : 0;
  }

  #crash({ vehicle: id, speed }) {
    const [vehicle, now] = [this.#mirror.vehicle(id), performance.now()];
    if (!vehicle || now - this.#crashedAt.get(vehicle) < CRASHES_APART_MS) return;
    this.#crashedAt.set(vehicle, now);
    this.#play(crash, vehicle, 1.5, { force: Math.min(speed / HARDEST_CRASH, 1) });
  }

  #hear({ name, vehicle: id }) {
    const vehicle = ["horn", "explode"].includes(name) && this.#mirror.vehicle(id);
    if (!vehicle) return;
    if (name === "explode") this.#play(explosion, vehicle, 5);
    else this.#play(horn, vehicle, 2, { depth: depthOf(this.#mirror.kindOf(vehicle)) });
  }

  #play(burst, { pose }, carries, options) {
    if (this.#isOn) this.#mixer.play(burst, { ...heardAt(this.#ear, pose, carries), ...options });
  }
}
