// The page's WebSocket. It reconnects by itself, and pairs requests with their outcomes.

import {
  ACKNOWLEDGEMENT,
  AcknowledgementReader,
  BATCH,
  FAR_BATCH,
  MESSAGE,
  REVISION,
  VERSION,
} from "./frames.js";

const [FIRST_RETRY_MS, LONGEST_RETRY_MS] = [400, 5000];
const [PING_MS, MAX_UNANSWERED_PINGS] = [3000, 5];
const CUT_OFF = { ok: false, cutOff: true, reason: "You are not connected.", cancelled_by: null };

/** Emits each message by its type, and also "batch", "acknowledgement" and "state". */
export class Connection {
  /** "connecting", "live", "reconnecting", or "closed" once the server has sent us away. */
  state = "connecting";
  password = "";
  #listeners = new Map();
  #awaited = new Map();
  #socket = null;
  #acknowledgements = null;
  #lastId = 0;
  #failures = 0;
  #unanswered = 0;
  #bye = null;
  #retry = 0;

  constructor() {
    this.on("outcome", (outcome) => {
      this.#awaited.get(outcome.id)?.(outcome);
      this.#awaited.delete(outcome.id);
    });
    this.on("bye", (bye) => (this.#bye = bye.stopping ? null : bye));
    this.on("welcome", () => {
      this.#failures = 0;
      this.#enter("live");
    });
    // A network that vanishes closes no socket.
    setInterval(() => {
      if (!this.#socket) return;
      if (++this.#unanswered > MAX_UNANSWERED_PINGS) this.#lost(null);
      else if (this.state === "live") this.send("ping", { id: 0 });
    }, PING_MS);
  }

  on(type, listener) {
    this.#listeners.set(type, [...(this.#listeners.get(type) ?? []), listener]);
  }

  open() {
    this.#drop();
    if (this.state !== "reconnecting") this.#enter("connecting");
    const address = new URL("play", document.baseURI);
    address.protocol = address.protocol.replace("http", "ws");
    const socket = (this.#socket = new WebSocket(address));
    socket.binaryType = "arraybuffer";
    this.#acknowledgements = new AcknowledgementReader();
    const hello = { version: VERSION, revision: REVISION, wasm: "WebAssembly" in globalThis };
    socket.onopen = () => this.send("hello", { ...hello, password: this.password });
    socket.onmessage = ({ data }) => this.#receive(new DataView(data));
    socket.onclose = () => this.#lost(this.#bye);
  }

  sendFrame(frame) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(frame);
  }

  send(type, fields) {
    const wellFormed = (_, value) => value?.toWellFormed?.() ?? value;
    this.sendFrame(new TextEncoder().encode(JSON.stringify({ type, ...fields }, wellFormed)));
  }

  /** Resolves to the outcome, and never rejects. */
  request(type, fields = {}) {
    if (this.state !== "live") return Promise.resolve(CUT_OFF);
    const id = ++this.#lastId;
    this.send(type, { ...fields, id });
    return new Promise((resolve) => this.#awaited.set(id, resolve));
  }

  #receive(view) {
    this.#unanswered = 0;
    const first = view.getUint8(0);
    if (first === BATCH || first === FAR_BATCH) this.#emit("batch", view);
    if (first === ACKNOWLEDGEMENT) this.#emit("acknowledgement", this.#acknowledgements.read(view));
    if (first === MESSAGE) {
      const message = JSON.parse(new TextDecoder().decode(view));
      this.#emit(message.type, message);
    }
  }

  /** One who was sent away with a reason stays away: coming back would undo a kick. */
  #lost(bye) {
    const welcomed = this.state === "live";
    this.#drop();
    if (bye) return this.#enter("closed", { code: bye.code, reason: bye.reason, welcomed });
    const wait = Math.min(FIRST_RETRY_MS * 2 ** this.#failures++, LONGEST_RETRY_MS);
    this.#retry = setTimeout(() => this.open(), wait * (0.5 + Math.random() / 2));
    this.#enter("reconnecting");
  }

  #drop() {
    clearTimeout(this.#retry);
    if (this.#socket) {
      this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
      this.#socket.close();
    }
    this.#socket = this.#bye = null;
    this.#unanswered = 0;
    for (const resolve of this.#awaited.values()) resolve(CUT_OFF);
    this.#awaited.clear();
  }

  #enter(state, details) {
    this.state = state;
    this.#emit("state", { state, ...details });
  }

  #emit(type, value) {
    for (const listener of this.#listeners.get(type) ?? []) listener(value);
  }
}
