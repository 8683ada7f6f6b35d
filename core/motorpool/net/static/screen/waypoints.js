// Markers' labels, and pointers to the markers that are out of sight. Both keep clear of the HUD
// and of the player.

import { byId, make, setText } from "../dom.js";
import { clamp, TURN } from "../maths.js";
import { setTone } from "./colors.js";
import { keepOnly, makeNode } from "./nodes.js";

/**
 * @import {Marker, Place, PlacedMarker, ScreenState} from "./state.js"
 * @typedef {[number, number]} Pixel
 * @typedef {{left: number, top: number, right: number, bottom: number}} Box
 * @typedef {PlacedMarker & {distance: number, pixel: Pixel, pixelRadius: number}} Target
 * @typedef {{node: HTMLElement, content?: string, size?: Pixel}} View
 */

const [MOST_POINTERS, MOST_LABELS] = [6, 24];
// In 3D, most of what is near is off the screen, and pointers to it all would hide the road.
const [FLAT_LANDMARKS, UPRIGHT_LANDMARKS] = [5, 2];
const NEARBY_METRES = 60;
const MY_BODY_PIXELS = /** @type {Pixel} */ ([32, 32]);
const MY_BODY_SHARE = 0.26;
const ARROW_GAPS = [26, -50];
const UPRIGHT_GAPS = [-14, -42, 14];
const [LABEL_METRES, ARROW_LABEL_METRES, SIGHT_METRES] = [2.4, 3.6, 100];
const [MARGIN, STEP] = [6, 4];
const [LEAST_POINTER_PIXELS, LARGE_RING_PIXELS] = [44, 110];
// Where the HUD is in its way, the pointer to a goal steps aside rather than vanish.
const GOAL_TURNS = Array.from({ length: 24 }, (_, i) => (Math.ceil(i / 2) * (-1) ** i * TURN) / 24);
const HUD_BOXES = ".card, .stack > *, #chat-log li, #chat-input, #pad";

export class Waypoints {
  #screen;
  #mirror;
  #scene;
  #layer = /** @type {HTMLElement} */ (byId("waypoints"));
  #views = /** @type {Map<number, View>} */ (new Map());
  #hudBoxes = /** @type {Box[]} */ ([]);
  #stage = new DOMRect();

  /**
   * @param {ScreenState} screen
   * @param {import("../net/mirror.js").Mirror} mirror
   * @param {import("../view/scene.js").Scene} scene
   */
  constructor(screen, mirror, scene) {
    this.#screen = screen;
    this.#mirror = mirror;
    this.#scene = scene;
    screen.onChange(() => keepOnly(this.#views, screen.ofType("marker")));
  }

  /** Measures the HUD, which is too slow to do in every frame. */
  refresh() {
    if (!this.#screen.ofType("marker").length) return;
    this.#stage = this.#layer.getBoundingClientRect();
    this.#hudBoxes = [...byId("hud").querySelectorAll(HUD_BOXES)]
      .map(visibleBox)
      .filter(({ left, top, right, bottom }) => left < right && top < bottom);
  }

  draw() {
    const me = this.#mirror.myBody?.pose;
    const targets = me ? this.#scene.markers.map((placed) => this.#aim(me, placed)) : [];
    targets.sort((a, b) => a.distance - b.distance);
    const { seen = [], unseen = [] } = Object.groupBy(targets, (target) =>
      this.#isInSight(me, target) ? "seen" : "unseen",
    );
    const goalColors = targets.flatMap(({ marker }) => (marker.personal ? [marker.color] : []));
    const most = this.#scene.isFlat ? FLAT_LANDMARKS : UPRIGHT_LANDMARKS;
    const pointed = choosePointed(unseen, goalColors, most);
    const labelled = seen.filter(({ marker }) => marker.label).slice(0, MOST_LABELS);
    keepOnly(
      this.#views,
      [...pointed, ...labelled].map(({ marker }) => marker),
    );
    if (!targets.length) return;
    const { width, height } = this.#stage;
    const side = MY_BODY_SHARE * Math.min(width, height);
    /** @type {[Pixel, Pixel]} */
    const [from, size] = this.#scene.isFlat
      ? [this.#scene.project(me), MY_BODY_PIXELS]
      : [
          [width / 2, height / 2 + side / 2],
          [side, side],
        ];
    const taken = [...this.#hudBoxes, boxAround(from, size)];
    for (const target of pointed) this.#point(from, target, taken);
    for (const target of labelled) this.#label(target, taken);
  }

  /**
   * @param {Place} me
   * @param {PlacedMarker} placed
   * @returns {Target}
   */
  #aim(me, placed) {
    const { place, marker } = placed;
    const scene = this.#scene;
    const above = placed.above + (marker.shape === "arrow" ? ARROW_LABEL_METRES : LABEL_METRES);
    const pixel = scene.project(place, above);
    const rim = scene.isFlat ? scene.project({ ...place, x: place.x + marker.radius }) : pixel;
    return {
      ...placed,
      above,
      pixel,
      distance: Math.hypot(place.x - me.x, place.z - me.z),
      pixelRadius: rim[0] - pixel[0],
    };
  }

  /**
   * A marker is in sight if its middle is, or the near side of a large ring that is no goal. In
   * 3D, one that is far off or behind something is not.
   * @param {Place} me
   * @param {Target} target
   */
  #isInSight(me, { marker, place, above, distance, pixel, pixelRadius }) {
    if (distance <= marker.radius) return true;
    const scene = this.#scene;
    if (!scene.isFlat && (distance > SIGHT_METRES || !scene.sees(place, above))) return false;
    const isLandmark = pixelRadius > LARGE_RING_PIXELS && !marker.personal;
    const share = isLandmark ? marker.radius / distance : 0;
    const [x, y] = scene.project(me).map((mine, i) => pixel[i] + (mine - pixel[i]) * share);
    return this.#isFree(boxAround([x, y], [0, 0]), this.#hudBoxes);
  }

  /**
   * Puts the pointer as far toward its marker as there is room.
   * @param {Pixel} from
   * @param {Target} target
   * @param {Box[]} taken
   */
  #point(from, target, taken) {
    const view = this.#fill(target, "pointer");
    const [right, down] = [target.pixel[0] - from[0], target.pixel[1] - from[1]];
    const angle = Math.atan2(right, -down);
    view.node.style.setProperty("--angle", `${angle}rad`);
    const turns = target.marker.personal ? GOAL_TURNS : [0];
    this.#place(
      view,
      this.#spotsToward(from, angle, Math.hypot(right, down), turns, view.size),
      taken,
    );
  }

  /**
   * Spots from the screen's edge inward, along the angle plus each of the turns.
   * @param {Pixel} from
   * @param {number} angle
   * @param {number} length
   * @param {number[]} turns
   * @param {Pixel} size
   * @returns {Iterable<Pixel>}
   */
  *#spotsToward(from, angle, length, turns, size) {
    for (const turn of turns) {
      const step = [Math.sin(angle + turn), -Math.cos(angle + turn)];
      const toEdge = [this.#stage.width, this.#stage.height].map((side, i) => {
        const half = size[i] / 2 + MARGIN + 1;
        return step[i] ? ((step[i] > 0 ? side - half : half) - from[i]) / step[i] : Infinity;
      });
      for (let out = Math.min(length, ...toEdge); out > LEAST_POINTER_PIXELS; out -= STEP)
        yield [from[0] + step[0] * out, from[1] + step[1] * out];
    }
  }

  /**
   * In the plain view, below the marker by choice, as a player's name is above their head.
   * @param {Target} target
   * @param {Box[]} taken
   */
  #label(target, taken) {
    const { marker, pixel, pixelRadius } = target;
    const view = this.#fill(target, "label");
    const isFixedArrow = marker.shape === "arrow" && (marker.vehicle ?? marker.player) === null;
    const gap =
      pixelRadius > LARGE_RING_PIXELS ? 44 : clamp(pixelRadius, 14, LARGE_RING_PIXELS) + 18;
    const flatGaps = isFixedArrow ? ARROW_GAPS : [gap, -gap];
    const spots = (this.#scene.isFlat ? flatGaps : UPRIGHT_GAPS).map(
      (down) => /** @type {Pixel} */ ([pixel[0], pixel[1] + down]),
    );
    this.#place(view, spots, taken);
  }

  /**
   * @param {Target} target
   * @param {"pointer" | "label"} role
   */
  #fill({ marker, distance }, role) {
    if (!this.#views.has(marker.id)) {
      const parts = [make("i"), make("span", { dir: "auto" }), make("b")];
      this.#views.set(marker.id, {
        node: this.#layer.appendChild(makeNode("div", marker, {}, ...parts)),
      });
    }
    const view = this.#views.get(marker.id);
    const { node } = view;
    const far = role === "pointer" ? formatDistance(distance) : "";
    setText(node.children[2], far);
    // Digits all have one width, so only a change in their number needs measuring.
    const content = JSON.stringify([
      role,
      this.#stage.width,
      marker.label,
      marker.color,
      far.replace(/\d/g, "0"),
    ]);
    if (view.content !== content) {
      node.className = role;
      node.classList.toggle("personal", marker.personal === true);
      setText(node.children[1], marker.label ?? "");
      setTone(node, marker.color);
      Object.assign(view, { content, size: [node.offsetWidth, node.offsetHeight] });
    }
    return view;
  }

  /**
   * Takes the first spot that is free, and hides the node if there is none.
   * @param {View} view
   * @param {Iterable<Pixel>} spots
   * @param {Box[]} taken
   */
  #place({ node, size }, spots, taken) {
    for (const spot of spots) {
      const box = boxAround(spot, size);
      if (!this.#isFree(box, taken)) continue;
      taken.push(box);
      node.style.visibility = "";
      node.style.translate = `${Math.round(box.left)}px ${Math.round(box.top)}px`;
      return;
    }
    node.style.visibility = "hidden";
  }

  /**
   * @param {Box} box
   * @param {Box[]} taken
   */
  #isFree({ left, top, right, bottom }, taken) {
    const { width, height } = this.#stage;
    if (Math.min(left, top, width - right, height - bottom) < MARGIN) return false;
    return taken.every(
      (other) =>
        Math.max(other.left - right, left - other.right, other.top - bottom, top - other.bottom) >=
        MARGIN,
    );
  }
}

/**
 * A player's own markers are their goals, so those come before landmarks. Of the landmarks that are
 * not nearby, one shows a player without a goal the way back.
 * @param {Target[]} nearestFirst
 * @param {string[]} goalColors
 * @param {number} mostLandmarks
 */
function choosePointed(nearestFirst, goalColors, mostLandmarks) {
  const goals = nearestFirst.filter(({ marker }) => marker.personal);
  const landmarks = nearestFirst
    .filter(({ marker }) => !marker.personal && marker.label)
    // One in a goal's own colour would be taken for the goal.
    .filter(({ marker }) => !(marker.color && goalColors.includes(marker.color)))
    .filter(({ distance }, rank) => (rank === 0 && !goalColors.length) || distance < NEARBY_METRES);
  return [...goals, ...landmarks.slice(0, mostLandmarks)].slice(0, MOST_POINTERS);
}

/** @param {number} metres */
function formatDistance(metres) {
  return metres < 999.5 ? `${Math.round(metres)} m` : `${(metres / 1000).toFixed(1)} km`;
}

/**
 * @param {Pixel} middle
 * @param {Pixel} size
 * @returns {Box}
 */
function boxAround([x, y], [width, height]) {
  return { left: x - width / 2, top: y - height / 2, right: x + width / 2, bottom: y + height / 2 };
}

/**
 * The node's box, without what is scrolled out of its list.
 * @param {Element} node
 * @returns {Box}
 */
function visibleBox(node) {
  const { left, top, right, bottom } = node.getBoundingClientRect();
  const list = (node.closest(".stack, #chat-log") ?? node).getBoundingClientRect();
  return { left, right, top: Math.max(top, list.top), bottom: Math.min(bottom, list.bottom) };
}
