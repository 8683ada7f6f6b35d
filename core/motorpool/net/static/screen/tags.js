// Small labels that stand in the world: other players' names, and the keys of prompts.

import { byId, make, setText } from "../dom.js";
import { FIGURE_METRES } from "./state.js";

const MOST_NAMES = 16;
const NAMED_METRES = 120;

export class Tags {
  #layer = byId("tags");
  #mirror;
  #screen;
  #scene;
  /** Each has a `node`, and the `body` or the `prompt` that it follows. */
  #tags = [];

  /**
   * @param {import("./state.js").ScreenState} screen
   * @param {import("../view/scene.js").Scene} scene
   */
  constructor(screen, mirror, scene) {
    this.#screen = screen;
    this.#mirror = mirror;
    this.#scene = scene;
  }

  /** Chooses what to label, which is too slow to do in every frame. */
  refresh() {
    const wanted = [...this.#prompts(), ...this.#names()];
    const nodes = this.#layer.children;
    while (nodes.length > wanted.length) this.#layer.lastChild.remove();
    this.#tags = wanted.map((tag, index) => {
      const node = nodes[index] ?? this.#layer.appendChild(make("span", { dir: "auto" }));
      setText(node, tag.text);
      if (node.className !== tag.role) node.className = tag.role;
      return { ...tag, node };
    });
    this.draw();
  }

  draw() {
    for (const { node, body, prompt, above } of this.#tags) {
      const place = prompt ? this.#screen.locate(prompt).place : body.pose;
      if (!place) continue;
      const [left, top] = this.#scene.project(place, above);
      const clear = this.#scene.isFlat ? 14 : 0;
      node.style.translate = `${left.toFixed(1)}px ${(top - clear).toFixed(1)}px`;
    }
  }

  #names() {
    const [mirror, { camera }] = [this.#mirror, this.#scene];
    const [names, mine] = [[], mirror.myBody];
    for (const body of [...mirror.figures, ...mirror.vehicles]) {
      const gap = Math.hypot(body.pose.x - camera.x, body.pose.z - camera.z);
      if (body === mine || gap > NAMED_METRES) continue;
      const riders = body.isVehicle ? body.passengers.filter(Boolean) : [body.id];
      if (riders.length) names.push({ body, gap, riders });
    }
    return names
      .sort((a, b) => a.gap - b.gap)
      .slice(0, MOST_NAMES)
      .map(({ body, riders }) => ({
        text: body.isVehicle
          ? mirror.nameOf(riders[0]) + (riders.length > 1 ? ` +${riders.length - 1}` : "")
          : body.name,
        role: "name",
        body,
        above: (mirror.kindOf(body)?.height ?? FIGURE_METRES) + 0.3,
      }))
      .filter(({ body, above }) => this.#scene.sees(body.pose, above));
  }

  #prompts() {
    return this.#screen.ofType("prompt").flatMap((prompt) => {
      const { place, above } = this.#screen.locate(prompt);
      const key = byId("prompts").querySelector(`[data-element="${prompt.id}"]`)?.ariaKeyShortcuts;
      return place && key ? [{ text: key, role: "key", prompt, above: above + 1 }] : [];
    });
  }
}
