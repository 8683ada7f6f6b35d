// Chat, commands, and what plugins tell me.

import { appendToLog, byId, make } from "../dom.js";
import { setTone } from "../screen/colors.js";
import { IS_HANDHELD } from "./device.js";
import { toastRefusal } from "./toasts.js";

const FRESH_MS = 20000;
const [WALKING_HINT, DRIVING_HINT] = IS_HANDHELD
  ? ["Drag to walk up to a vehicle.", "Drag to steer."]
  : [
      "Walk with W A S D, and press E at a vehicle. ? lists all keys.",
      "Drive with W A S D. C changes the camera.",
    ];

export class Chat {
  #mirror;
  #input = byId("chat-input");
  #log = byId("chat-log");
  #hint = null;

  constructor(connection, mirror) {
    this.#mirror = mirror;
    connection.on("chat", ({ name, text }) =>
      this.#add({}, make("b", {}, make("bdi", {}, name)), text),
    );
    connection.on("message", ({ text, color }) =>
      setTone(this.#add({ "data-tone": "cool" }, text), color),
    );
    connection.on("joined", ({ key }) => {
      if (key) this.#hint = this.#add({ class: "muted" }, WALKING_HINT);
    });
    this.#input.onfocus = this.#input.onblur = () => this.#showLatest();
    byId("chat-form").onsubmit = async (event) => {
      event.preventDefault();
      const text = this.#input.value.trim();
      this.#input.value = "";
      byId("map").focus();
      if (!text) return;
      const outcome = await connection.request("chat", { text });
      if (outcome.cutOff) this.#input.value ||= text;
      // A command that fails has already said why, in a message.
      if (!outcome.ok && this.#log.lastChild?.textContent !== outcome.reason) toastRefusal(outcome);
    };
  }

  begin(text) {
    this.#input.value ||= text;
    this.#input.focus();
  }

  refresh() {
    if (this.#hint && this.#mirror.me?.seat === 0)
      [this.#hint.textContent, this.#hint] = [DRIVING_HINT, null];
    byId("chat").hidden = !this.#mirror.map;
    // Hiding it while the page reconnects would take the focus from a draft.
    this.#input.hidden = !this.#mirror.me && document.activeElement !== this.#input;
  }

  #add(attributes, ...content) {
    const line = make("li", attributes, ...content);
    const isReading =
      this.#isOpen && this.#log.scrollTop < this.#log.lastChild?.offsetTop - this.#log.clientHeight;
    appendToLog(this.#log, line);
    if (!isReading) this.#showLatest();
    setTimeout(() => {
      line.classList.add("old");
      if (!this.#isOpen && line === this.#log.lastChild) this.#showLatest();
    }, FRESH_MS);
    return line;
  }

  get #isOpen() {
    return [this.#input, this.#log].includes(document.activeElement);
  }

  /** A long reply, such as the help, gets more room, and is shown from its first line. */
  #showLatest() {
    const [log, line] = [this.#log, this.#log.lastChild];
    log.classList.remove("long");
    log.classList.toggle("long", line?.offsetHeight > log.clientHeight + 1);
    log.classList.toggle("scrolls", line?.offsetHeight > log.clientHeight + 1);
    log.scrollTop = line?.offsetTop ?? 0;
  }
}
