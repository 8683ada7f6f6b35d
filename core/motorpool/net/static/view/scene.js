// Shows the world in 3D, or else plainly from above where the browser has no WebGL.

import { byId, make } from "../dom.js";
import { Chart } from "../map/chart.js";
import { Minimap } from "../map/minimap.js";
import { PlainView } from "../map/plain_view.js";
import { readScenery } from "../zone/scenery.js";
import { Zone } from "../zone/zone.js";

/**
 * @import {Place, PlacedMarker, Route} from "../screen/state.js"
 * @typedef {object} Frame What a view is to draw. The same object serves for every frame.
 * @property {number} now
 * @property {number} seconds Since the last frame.
 * @property {number} width Of the stage, in CSS pixels.
 * @property {number} height
 * @property {Zone} zone
 * @property {Chart} chart
 * @property {PlacedMarker[]} markers
 * @property {Route[]} routes
 * @property {any} target The vehicle that the player's actions would reach, unless they sit in it.
 * @property {number} altitude Of the player's aircraft.
 */

const BARE = {
  ...{ bounds: null, water_level: null, lowest: 0, heights: null, surfaces: null },
  ...{ boxes: [], walls: [], tracks: [], spawn_points: [], surface_names: {} },
};
// An aircraft's skids may dip this far into the roof that it stands on.
const SUNK_METRES = 0.5;
const [PATIENCE_MS, RETRY_MS] = [800, 2000];

export class Scene {
  #frame = /** @type {Frame} */ ({ width: 1, height: 1, routes: [], markers: [] });
  #mirror;
  #screen;
  #minimap;
  #plain;
  /** @type {PlainView | import("./world_view.js").WorldView} */
  #view;

  constructor(connection, mirror, screen) {
    this.#mirror = mirror;
    this.#screen = screen;
    this.#minimap = new Minimap(mirror);
    this.#view = this.#plain = new PlainView(mirror);
    this.#enter(BARE);
    connection.on("map", (map) => (map.scenery ? this.#download(map) : this.#enter(map)));
    screen.onChange(() => (this.#frame.routes = screen.ofType("route")));
    new ResizeObserver(([{ contentRect: box }]) =>
      Object.assign(this.#frame, { width: box.width || 1, height: box.height || 1 }),
    ).observe(byId("map"));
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
    this.#load3D(connection, new URLSearchParams(location.search).get("graphics"));
  }

  /** Whether heights make no difference to where things are on the screen. */
  get isFlat() {
    return this.#view.isFlat;
  }

  /** The markers of the latest frame. */
  get markers() {
    return this.#frame.markers;
  }

  /** `target` is the vehicle that the player's actions would reach. */
  draw(now, seconds, target) {
    const frame = this.#frame;
    const mine = this.#mirror.myVehicle;
    frame.now = now;
    frame.seconds = seconds;
    frame.target = target === mine ? undefined : target;
    frame.markers = this.#screen.markers;
    frame.altitude = this.heightOf(mine);
    this.#view.draw(frame);
    this.#minimap.draw(frame, this.camera);
  }

  /**
   * Where a place is on the stage, in CSS pixels. One that is out of view is put off the stage, on
   * the side to which the player would turn.
   * @param {Place} place
   * @param {number} [above] Metres to add to its height.
   * @returns {[number, number]}
   */
  project(place, above = 0) {
    return this.#view.project(place, above);
  }

  /** Whether a place is in view, and behind nothing. */
  sees(place, above = 0) {
    return this.#view.sees(place, above);
  }

  /** How high an aircraft is above the ground, the water or a roof. Anything else gives 0. */
  heightOf(vehicle) {
    if (!vehicle || !this.#mirror.kindOf(vehicle).flies) return 0;
    const { x, y, z } = vehicle.pose;
    return Math.max(y - this.#frame.zone.floorUnder(x, y + SUNK_METRES, z), 0);
  }

  #enter(map, scenery) {
    const zone = new Zone(map, scenery);
    Object.assign(this.#frame, { zone, chart: new Chart(zone) });
  }

  /** If the scenery is slow to arrive, the map's own rough copy is drawn meanwhile. */
  async #download(map) {
    const isWanted = () => this.#mirror.map === map;
    const enter = (scenery) => isWanted() && this.#enter(map, scenery);
    const patience = setTimeout(enter, PATIENCE_MS);
    for (let wait = RETRY_MS; isWanted(); wait *= 2) {
      const buffer = await fetch(map.scenery)
        .then((response) => (response.ok ? response.arrayBuffer() : null))
        .catch(() => null);
      if (buffer) {
        clearTimeout(patience);
        return enter(readScenery(buffer));
      }
      await new Promise((resolve) => setTimeout(resolve, wait));
    }
  }

  async #load3D(connection, graphics) {
    const canvas = make("canvas", { id: "world" });
    if (graphics === "plain") return;
    graphics ??= drawsInSoftware() ? "low" : null;
    const options = { antialias: graphics !== "low", powerPreference: "high-performance" };
    const context = canvas.getContext("webgl2", options);
    if (!context) return;
    const { WorldView } = await import("./world_view.js");
    if (context.isContextLost()) return;
    const world = new WorldView(context, connection, this.#mirror, graphics);
    const show = (view) => {
      Object.assign(view.camera, { x: this.camera.x, z: this.camera.z });
      this.#view = view;
      this.#plain.clear();
      canvas.hidden = view !== world;
    };
    canvas.addEventListener("webglcontextlost", () => show(this.#plain));
    canvas.addEventListener("webglcontextrestored", () => show(world));
    byId("map").before(canvas);
    show(world);
  }
}

/** By the renderer's name, as Chromium doesn't always honour `failIfMajorPerformanceCaveat`. */
function drawsInSoftware() {
  const gl = make("canvas").getContext("webgl2");
  const names = gl?.getExtension("WEBGL_debug_renderer_info");
  const name = gl?.getParameter(names?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER) ?? "";
  gl?.getExtension("WEBGL_lose_context")?.loseContext();
  return /swiftshader|llvmpipe|software|basic render/i.test(name);
}
