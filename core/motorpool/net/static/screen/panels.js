// Text, bars, tables, timers and banners. Each keeps its nodes for as long as it is shown.

import { arrange, byId, make, setText } from "../dom.js";
import { clamp } from "../maths.js";
import { setTone } from "./colors.js";
import { keepOnly, makeNode } from "./nodes.js";
import { tableView } from "./table.js";

/**
 * @import {Banner, Bar, Panel, ScreenState, TextPanel, Timer} from "./state.js"
 */
/**
 * @template T
 * @typedef {{node: HTMLElement, show: (element: T, now: number) => void, shown?: T}} View
 */

const LONG_BANNER = 24;
const URGENT_SECONDS = 5;
const VIEWS = {
  text: textView,
  bar: barView,
  table: tableView,
  timer: timerView,
  banner: bannerView,
};

export class Panels {
  #screen;
  #views = /** @type {Map<number, View<any>>} */ (new Map());
  #anchors = /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-anchor]"));

  /** @param {ScreenState} screen */
  constructor(screen) {
    this.#screen = screen;
    // At once, because a restarted server gives the same ids to other elements.
    screen.onChange(() => keepOnly(this.#views, this.#elements));
  }

  refresh() {
    const elements = this.#elements;
    for (const element of elements) this.#show(element);
    for (const anchor of this.#anchors) {
      const here = elements.filter((element) => anchorOf(element) === anchor.dataset.anchor);
      arrange(
        anchor,
        here.map(({ id }) => this.#views.get(id).node),
      );
    }
    // A drag on a panel drives, unless the panel needs it for scrolling.
    const boxes = [
      ...byId("hud").querySelectorAll("#vehicle, .stack, .rows, [role=menu], .fields"),
    ];
    const hidden = boxes.map((box) => box.scrollHeight - box.clientHeight);
    const below = boxes.map((box, index) => hidden[index] - box.scrollTop);
    const beside = boxes.map((box) => box.scrollWidth - box.clientWidth);
    boxes.forEach((box, index) => {
      box.classList.toggle("scrolls", Math.max(hidden[index], beside[index]) > 1);
      box.classList.toggle("more", below[index] > 1);
    });
  }

  get #elements() {
    return this.#screen.ofType("text", "bar", "table", "timer", "banner");
  }

  /** @param {Panel} element */
  #show(element) {
    const create = /** @type {(element: Panel) => View<any>} */ (VIEWS[element.type]);
    if (!this.#views.has(element.id)) this.#views.set(element.id, create(element));
    const view = this.#views.get(element.id);
    if (view.shown === element && element.type !== "timer") return;
    if ("color" in element) setTone(view.node, element.color);
    view.show(element, this.#screen.now);
    view.shown = element;
  }
}

/** @param {Panel} element */
const anchorOf = (element) => (element.type === "banner" ? "banner" : element.anchor);

/** @type {(element: TextPanel) => View<TextPanel>} */
function textView(element) {
  const node = makeNode("p", element, { class: "panel", dir: "auto" });
  return { node, show: ({ text }) => setText(node, text) };
}

/** @type {(element: Banner) => View<Banner>} */
function bannerView(element) {
  const node = makeNode("p", element, { dir: "auto" });
  return {
    node,
    show({ text }) {
      setText(node, text);
      node.classList.toggle("long", text.length > LONG_BANNER);
    },
  };
}

/** @type {(element: Bar) => View<Bar>} */
function barView(element) {
  const [name, figure, fill] = [make("span"), make("b"), make("i")];
  const node = makeNode("div", element, { class: "panel", role: "meter" }, name, figure, fill);
  return {
    node,
    show({ label, value }) {
      const percent = clamp(value, 0, 1) * 100;
      setText(name, label);
      setText(figure, `${Math.round(percent)}%`);
      fill.style.setProperty("--share", `${percent}%`);
      node.ariaLabel = label;
      node.ariaValueNow = String(Math.round(percent));
    },
  };
}

/** @type {(element: Timer) => View<Timer>} */
function timerView(element) {
  const [name, figure] = [make("span"), make("b")];
  const node = makeNode("div", element, { class: "panel", role: "timer" }, name, figure);
  return {
    node,
    show(timer, now) {
      setText(name, timer.label);
      setText(figure, readTimer(timer, now));
      node.ariaLabel = timer.label;
      node.classList.toggle("urgent", timer.until !== null && timer.until - now < URGENT_SECONDS);
    },
  };
}

/**
 * A countdown shows whole seconds and stops at zero. A stopwatch shows tenths.
 * @param {Timer} timer
 * @param {number} now
 */
export function readTimer({ until, since }, now) {
  const tenths = Math.max(
    until === null ? Math.floor((now - since) * 10) : Math.ceil(until - now) * 10,
    0,
  );
  const [hours, minutes, seconds] = [tenths / 36000, (tenths / 600) % 60, (tenths / 10) % 60].map(
    Math.floor,
  );
  const two = (/** @type {number} */ number) => String(number).padStart(2, "0");
  const clock = `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(seconds)}`;
  return until === null ? `${clock}.${tenths % 10}` : clock;
}
