// Sends each key press to whatever it is for, and lists the keys in the help.

import { byId, make } from "../dom.js";
import { ACTIONS, ENTER_OR_EXIT, SEAT } from "./actions.js";
import { HELD_KEYS } from "./controls.js";
import { FLIGHT_CONTROLS } from "./flight.js";

const ZOOM_STEP = 0.3;
const KEYED = [ENTER_OR_EXIT, ...ACTIONS.filter(({ key }) => key)];

export function listenToKeys({ actions, controls, chat, prompts, dialogs, camera }) {
  const [map, help] = [byId("map"), byId("help")];
  const commands = Object.fromEntries([
    ...KEYED.map((action) => [action.key, () => actions.perform(action)]),
    ...[..."123456789"].map((digit) => [digit, () => actions.perform(SEAT, Number(digit) - 1)]),
    ["ENTER", () => chat.begin("")],
    ["/", () => chat.begin("/")],
    ["+", () => camera.zoom(ZOOM_STEP)],
    ["=", () => camera.zoom(ZOOM_STEP)],
    ["-", () => camera.zoom(-ZOOM_STEP)],
    ["?", () => help.showModal()],
  ]);
  prompts.reserve(...Object.keys(commands), ..."WASD");
  const commandFor = (key) =>
    commands[key] ?? (dialogs.isOpen ? undefined : prompts.commandFor(key));

  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return controls.releaseAll();
    if (event.isComposing || dialogs.takeKey(event)) return;
    if (event.key === "Escape" && !help.open) return map.focus();
    // On some layouts the driving keys print other letters, such as Z and Q.
    if (event.code in HELD_KEYS) prompts.reserve(event.key.toUpperCase());
    if (belongsToFocus(event)) return;
    // By its letter, or else by its place, for layouts that have other scripts.
    const command =
      commandFor(event.key.toUpperCase()) ?? commandFor(event.code.replace(/^(Key|Digit)/, ""));
    if (controls.uses(event.code)) controls.hold(event.code, true);
    else if (!command) return;
    else if (!event.repeat) command();
    event.preventDefault();
  });
  addEventListener("keyup", ({ code }) => controls.hold(code, false));
  // After a click with the mouse, Space is the handbrake again, and not the same button once more.
  addEventListener("click", ({ target, detail }) => {
    const button = /** @type {Element} */ (target).closest("button");
    if (detail && button === document.activeElement && !button.closest("dialog, #dialog, #owner"))
      map.focus();
  });
  // The browser would give the focus back to the button that opened the help.
  help.onclose = () => (byId("lobby").hidden ? map : byId("lobby").elements.player).focus();
  byId("show-help").onclick = () => help.showModal();
  listKeys();
}

function belongsToFocus({ target, key }) {
  if (target.closest("input:not([type=color]), select, dialog, #lobby")) return true;
  // Under a menu, Space is still the handbrake.
  if (target.closest("#dialog")) return false;
  const navigates = key === "Enter" || key === " " || key.startsWith("Arrow");
  return navigates && Boolean(target.closest("button, input, summary, ol"));
}

function listKeys() {
  const rows = [
    ["Walk or drive", "W A S D"],
    ["Handbrake", "Space"],
    ["Take a seat", "1 to 9"],
    ...KEYED.map(({ label, key }) => [label, key]),
    ["Chat", "Enter"],
    ["Command", "/"],
    ["Zoom", "+ -"],
    ["Back to the map", "Esc"],
  ];
  const row = (label, key) =>
    make("div", {}, make("dt", {}, label), make("dd", {}, make("kbd", {}, key)));
  byId("keys").append(...rows.map(([label, key]) => row(label, key)));
  byId("flight-keys").append(...FLIGHT_CONTROLS.map(({ label, key }) => row(label, key)));
}
