// Says why steering lags while the page waits for its physics, which a new server has to build.

import { byId } from "../dom.js";

// A download from the server's cache is over before a player could wonder.
const PATIENCE_MS = 1500;

export class PhysicsNotice {
  #mirror;
  #prediction;
  #showAt = Infinity;

  constructor(mirror, prediction) {
    this.#mirror = mirror;
    this.#prediction = prediction;
  }

  refresh() {
    const [now, isWaiting] = [performance.now(), this.#mirror.me && this.#prediction.isLoading];
    this.#showAt = isWaiting ? Math.min(this.#showAt, now + PATIENCE_MS) : Infinity;
    byId("physics-notice").hidden = now < this.#showAt;
  }
}
