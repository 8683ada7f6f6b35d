// Joining, watching and leaving, and taking up the same role again after a lost connection.

import { byId, make, setText } from "../dom.js";
import { takeFromLink } from "../link.js";
import { localStore, sessionStore } from "../storage.js";
import { inviteFor, keepInvite, keepKey, keyOf } from "./identity.js";
import { toastRefusal } from "./toasts.js";

const LOOK_MS = 500;
const KEY_CODES = ["key_needed", "wrong_key"];
const PASSWORD_CODES = ["password_needed", "wrong_password", "too_many_tries"];
const GREETINGS = {
  anyone: ["Take a car for a spin", "Pick a name. This browser keeps its key, so it stays yours."],
  invited: [
    "You are invited",
    "The invite works once, and this browser then keeps the name's key.",
  ],
};

export class Lobby {
  #connection;
  #mirror;
  #camera;
  #form = byId("lobby");
  #fields = this.#form.elements;
  #lookedFrom = "";

  constructor(connection, mirror, camera) {
    this.#connection = connection;
    this.#mirror = mirror;
    this.#camera = camera;
    connection.password = sessionStore.get("password");
    this.#fields.player.value = sessionStore.get("playing") || localStore.get("name");
    connection.on("welcome", (server) => this.#arrive(server));
    connection.on("joined", (joined) => this.#remember(joined));
    connection.on("travel", (journey) => this.#travel(journey));
    connection.on("map", ({ zone }) => (byId("zone").value = zone));
    connection.on("state", (change) => change.state === "closed" && this.#sentAway(change));
    this.#form.onsubmit = (event) => {
      event.preventDefault();
      const name = this.#fields.player.value.trim();
      if (name) this.#choose(name);
      else this.#show("Type a name to join, or press Just watch.");
    };
    // A key that was typed for one name must not be sent for the next.
    this.#fields.player.oninput = () => this.#forgetTypedKey();
    byId("just-watch").onclick = () => this.#choose("");
    byId("play").onclick = () => this.#show("");
    byId("zone").onchange = () => {
      this.#watch({ zone: byId("zone").value });
      byId("map").focus();
    };
    byId("leave").onclick = () => {
      this.#leave();
      this.#show("");
    };
    byId("revive").onclick = async () => {
      const outcome = await connection.request("revive");
      if (!outcome.ok) toastRefusal(outcome);
    };
    setInterval(() => this.#followCamera(), LOOK_MS);
    takeFromLink("invite", (code, query) => this.#takeInvite(code, query.get("name") ?? ""));
    takeFromLink("ticket", (code, query) => this.#takeTicket(code, query.get("name") ?? ""));
    if (sessionStore.get("invite")) this.#fields.player.value = sessionStore.get("invited");
    if (!sessionStore.get("playing")) this.#show("");
  }

  refresh() {
    const { me, server } = this.#mirror;
    const watching = !me && !sessionStore.get("playing");
    byId("play").hidden = !watching || !this.#form.hidden;
    byId("zone").hidden = !watching || !(server?.zones.length > 1);
    byId("leave").hidden = byId("own-key").hidden = !me;
    const wasHidden = byId("dead").hidden;
    byId("dead").hidden = me?.alive !== false;
    const isInPanel = document.activeElement.closest("#owner");
    if (wasHidden && !byId("dead").hidden && !isInPanel) byId("revive").focus();
  }

  #takeInvite(code, name) {
    keepInvite(code, name);
    this.#leave();
    this.#fields.player.value = name;
    this.#forgetTypedKey();
    this.#show("");
  }

  /** The other server's page can't read this one's key, and gets it in exchange for the ticket. */
  #travel({ address, name, ticket }) {
    sessionStore.set("playing", "");
    if (!/^https?:/.test(address)) return;
    location.assign(`${address}/?name=${encodeURIComponent(name)}#ticket=${ticket}`);
  }

  #takeTicket(code, name) {
    sessionStore.set("ticket", code);
    sessionStore.set("playing", name);
    this.#fields.player.value = name;
  }

  /** Someone who means to leave gives up their seat at once. */
  #leave() {
    sessionStore.set("playing", "");
    if (!this.#mirror.myId) return;
    this.#connection.send("options", { keep_seat: false });
    this.#connection.open();
  }

  #forgetTypedKey() {
    this.#fields.key.value = "";
    this.#fields.key.parentElement.hidden = true;
  }

  /** With no name, only watch. */
  #choose(name) {
    sessionStore.set("playing", name);
    setText(byId("lobby-problem"), "");
    if (this.#fields.password.value) this.#connection.password = this.#fields.password.value;
    if (!name) this.#hide();
    if (this.#connection.state === "closed") this.#connection.open();
    else if (name && this.#connection.state === "live") this.#join(name);
  }

  #arrive({ zones }) {
    sessionStore.set("password", this.#connection.password);
    this.#fields.password.parentElement.hidden = true;
    byId("zone").replaceChildren(...zones.map((zone) => make("option", { value: zone }, zone)));
    this.#lookedFrom = "";
    this.#connection.send("options", { keep_seat: true, offers: true, crashes: true });
    if (sessionStore.get("playing")) this.#join(sessionStore.get("playing"));
    else this.#watch({});
  }

  async #join(name) {
    const key = this.#fields.key.value.trim() || keyOf(name) || undefined;
    const invite = inviteFor(name) || undefined;
    const outcome = await this.#connection.request("join", {
      name,
      key,
      invite,
      ticket: sessionStore.get("ticket") || undefined,
      language: navigator.language,
    });
    if (outcome.cutOff) return;
    if (outcome.code !== "unavailable") sessionStore.set("ticket", "");
    // An invite whose link names nobody may only have been tried with a misspelt name.
    const isDead = outcome.code === "wrong_invite" && sessionStore.get("invited");
    if (outcome.ok || isDead) keepInvite("", "");
    if (outcome.ok || this.#mirror.myId) return this.#hide();
    sessionStore.set("playing", "");
    // One who is told to wait still has a key to correct.
    if (outcome.code !== "too_many_tries" && outcome.code !== "too_fast")
      this.#fields.key.parentElement.hidden = !KEY_CODES.includes(outcome.code);
    const refuser = outcome.cancelled_by ? `Refused by ${outcome.cancelled_by}: ` : "";
    this.#show(refuser + outcome.reason);
    this.#watch({});
  }

  #remember({ name, key }) {
    key ??= this.#fields.key.value.trim() || keyOf(name);
    keepKey(name, key);
    localStore.set("name", name);
    this.#forgetTypedKey();
    setText(byId("own-key").querySelector("code"), key);
  }

  async #watch(place) {
    const outcome = await this.#connection.request("watch", place);
    if (!outcome.ok && !outcome.cutOff && !this.#mirror.map) this.#show(outcome.reason);
  }

  /** The server sends only what is near, so it has to know where a watcher looks. */
  #followCamera() {
    const { myId, map } = this.#mirror;
    if (myId || !map || sessionStore.get("playing") || map.zone !== byId("zone").value) return;
    const place = { zone: map.zone, x: Math.round(this.#camera.x), z: Math.round(this.#camera.z) };
    if (this.#lookedFrom !== (this.#lookedFrom = JSON.stringify(place))) this.#watch(place);
  }

  #sentAway({ code, reason, welcomed }) {
    const wasAsked = !this.#fields.password.parentElement.hidden;
    if (welcomed) sessionStore.set("playing", "");
    if (PASSWORD_CODES.includes(code)) this.#fields.password.parentElement.hidden = false;
    if (code === "password_needed" && !wasAsked) this.#show("This server has a password.");
    else this.#show(reason === "kicked" ? "You were kicked." : reason);
  }

  #show(problem) {
    const [title, hint] = GREETINGS[sessionStore.get("invite") ? "invited" : "anyone"];
    setText(byId("lobby-title"), title);
    setText(byId("lobby-hint"), hint);
    setText(byId("lobby-problem"), problem);
    if (this.#form.hidden) {
      this.#form.hidden = false;
      this.#fields.player.focus();
    }
  }

  #hide() {
    if (this.#form.hidden) return;
    this.#form.hidden = true;
    byId("map").focus();
  }
}
