// What plugins show this player, built from the server's "screen" messages. It draws nothing.

/**
 * @typedef {[number, number, number]} Point
 * @typedef {{id: number, plugin: string}} Owned
 * @typedef {{color: string | null}} Colored
 * @typedef {Owned & {anchor: string}} Anchored
 * @typedef {Owned & Colored & {type: "marker", position: Point | null, vehicle: number | null,
 *   player: string | null, radius: number, shape: "ring" | "pillar" | "arrow",
 *   label: string | null, personal: boolean}} Marker
 * @typedef {Owned & Colored & {type: "route", points: Point[]}} Route
 * @typedef {Anchored & Colored & {type: "text", text: string}} TextPanel
 * @typedef {Anchored & Colored & {type: "bar", label: string, value: number}} Bar
 * @typedef {Anchored & {type: "table", title: string, columns: string[] | null,
 *   rows: string[][], highlight: number | null}} Table
 * @typedef {Anchored & {type: "timer", label: string, until: number | null,
 *   since: number | null}} Timer
 * @typedef {Owned & Colored & {type: "banner", text: string}} Banner
 * @typedef {Owned & {type: "prompt", label: string, key: string | null,
 *   position: Point | null, vehicle: number | null, player: string | null}} Prompt
 * @typedef {Owned & {type: "menu", title: string, choices: string[]}} Menu
 * @typedef {boolean | number | string} Value
 * @typedef {{name: string, label: string, type: "bool" | "int" | "float" | "str", default: Value,
 *   min: number | null, max: number | null, choices: Value[] | null,
 *   description: string | null}} Field
 * @typedef {Owned & {type: "form", title: string, fields: Field[]}} Form
 * @typedef {TextPanel | Bar | Table | Timer | Banner} Panel
 * @typedef {Marker | Route | Panel | Prompt | Menu | Form} ScreenElement
 * @typedef {{now: number, reset?: boolean, add?: ScreenElement[], update?: {id: number}[],
 *   remove?: number[]}} ScreenMessage
 * @typedef {{x: number, y: number, z: number}} Place
 * @typedef {{marker: Marker, place: Place, above: number}} PlacedMarker
 */

const JITTER_SECONDS = 0.25;
export const FIGURE_METRES = 1.8;

export class ScreenState {
  /** An update replaces the object, so a view can tell by identity that it is out of date. */
  #elements = /** @type {Map<number, ScreenElement>} */ (new Map());
  #listeners = /** @type {(() => void)[]} */ ([]);
  #clockOffset = 0;
  #mirror;

  /**
   * @param {import("../net/connection.js").Connection} connection
   * @param {import("../net/mirror.js").Mirror} mirror
   */
  constructor(connection, mirror) {
    this.#mirror = mirror;
    connection.on("screen", (message) => this.#apply(message));
    connection.on("state", () => this.#apply({ now: this.now, reset: true }));
  }

  /** The server's clock, in seconds, as plugins read it. */
  get now() {
    return performance.now() / 1000 + this.#clockOffset;
  }

  /**
   * The markers whose place is known. What one follows may be out of view.
   * @returns {PlacedMarker[]}
   */
  get markers() {
    return this.ofType("marker")
      .map((marker) => ({ marker, ...this.locate(marker) }))
      .filter(({ place }) => place);
  }

  /**
   * Where an element is, and the height of the body that it follows.
   * @param {Marker | Prompt} element
   * @returns {{place: Place | undefined, above: number}}
   */
  locate({ position, vehicle, player }) {
    const mirror = this.#mirror;
    const body = player ? mirror.bodyOf(player) : mirror.vehicle(vehicle);
    if (body) return { place: body.pose, above: mirror.kindOf(body)?.height ?? FIGURE_METRES };
    const [x, y, z] = position ?? [];
    return { place: position ? { x, y, z } : undefined, above: 0 };
  }

  /**
   * The elements of these types, oldest first.
   * @template {ScreenElement["type"]} T
   * @param {T[]} types
   */
  ofType(...types) {
    const found = [...this.#elements.values()].filter(({ type }) => types.some((t) => t === type));
    return /** @type {Extract<ScreenElement, {type: T}>[]} */ (found.sort((a, b) => a.id - b.id));
  }

  /** @param {() => void} listener */
  onChange(listener) {
    this.#listeners.push(listener);
  }

  /** @param {ScreenMessage} message */
  #apply({ now, reset, add = [], update = [], remove = [] }) {
    // A message that is a little late must not turn a stopwatch back.
    const late = this.now - now;
    if (reset || late < 0 || late > JITTER_SECONDS) this.#clockOffset -= late;
    for (const id of reset ? [...this.#elements.keys()] : remove) this.#elements.delete(id);
    for (const fields of [...add, ...update.filter(({ id }) => this.#elements.has(id))])
      this.#elements.set(fields.id, { ...this.#elements.get(fields.id), ...fields });
    for (const listener of this.#listeners) listener();
  }
}
