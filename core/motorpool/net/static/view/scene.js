// Shows the world in 3D, or else plainly from above where the browser has no WebGL.

import { PlainView } from "../map/plain_view.js";

export class Scene {
  #plain;
  #view;

  constructor(connection, mirror, screen) {
    this.#view = this.#plain = new PlainView(connection, mirror, screen);
    const current = () => this.#view.camera;
    /** It stays the same object when the view changes. */
    this.camera = {
      get x() {
        return current().x;
      },
      get z() {
        return current().z;
      },
      get yaw() {
        return current().yaw;
      },
      zoom: (step) => current().zoom(step),
      pan: (right, down) => current().pan(right, down),
      turn: (right, down) => current().turn(right, down),
      next: () => current().next(),
    };
    this.#load(connection, mirror);
  }

  /** `target` is the vehicle that the player's actions would reach. */
  draw(now, seconds, target) {
    this.#view.draw(now, seconds, target, this.#plain.zone);
  }

  /** Where a place is on the stage, or off it, in CSS pixels. */
  project(place) {
    return this.#plain.camera.toScreen(place.x, place.z);
  }

  heightOf(vehicle) {
    return this.#plain.heightOf(vehicle);
  }

  async #load(connection, mirror) {
    const canvas = Object.assign(document.createElement("canvas"), { id: "world" });
    const context = canvas.getContext("webgl2");
    if (!context) return;
    const { WorldView } = await import("./world_view.js");
    this.#view = new WorldView(canvas, context, connection, mirror);
    this.#plain.hide(canvas);
  }
}
