// Sends each key press to whatever it is for.

import { byId } from "../dom.js";
import { ACTIONS, SEAT } from "./actions.js";
import { noteDevice } from "./device.js";
import { toast } from "./toasts.js";

const ZOOM_STEP = 0.3;
const KEYED = ACTIONS.filter(({ key }) => key);
// These keep the keyboard for as long as they have the focus.
const TAKES_KEYS = "input:not([type=color]), select, dialog[open], .lobby";

export function listenToKeys({ actions, controls, chat, prompts, dialogs, help, camera }) {
  const map = byId("map");
  const commands = Object.fromEntries([
    ...KEYED.map((action) => [action.key, () => actions.perform(action)]),
    ...[..."123456789"].map((digit) => [digit, () => actions.perform(SEAT, Number(digit) - 1)]),
    ["ENTER", () => chat.begin("")],
    ["/", () => chat.begin("/")],
    ["C", () => byId("next-camera").click()],
    ["+", () => camera.zoom(ZOOM_STEP)],
    ["=", () => camera.zoom(ZOOM_STEP)],
    ["-", () => camera.zoom(-ZOOM_STEP)],
    ["?", () => help.toggle()],
  ]);
  // A prompt may take this key, as few are left for prompts.
  const spare = { M: () => byId("mute").click() };
  prompts.reserve(...Object.keys(commands), ..."WASD");
  const commandFor = (key) =>
    commands[key] ?? (dialogs.isOpen ? undefined : (prompts.commandFor(key) ?? spare[key]));
  // A button has Space, Enter and the arrows only for someone who went to it with Tab.
  let isTabbing = false;

  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return controls.releaseAll();
    isTabbing ||= event.key === "Tab";
    if (event.isComposing || dialogs.takeKey(event)) return;
    if (event.key === "Escape" && !help.isOpen) return map.focus();
    // On some layouts the driving keys print other letters, such as Z and Q.
    if (controls.uses(event.code)) prompts.reserve(event.key.toUpperCase());
    if (belongsToFocus(event, isTabbing)) return;
    // By its letter, or else by its place, for layouts that have other scripts.
    const command =
      commandFor(event.key.toUpperCase()) ?? commandFor(event.code.replace(/^(Key|Digit)/, ""));
    // Some layouts have + or / where others have a bracket.
    const isHeld = controls.uses(event.code) && !(command && event.code.startsWith("Bracket"));
    if (!isHeld && !command) return;
    event.preventDefault();
    // Shift may be the start of Shift+Tab.
    if (event.key !== "Shift" && !document.activeElement.closest("#dialog")) map.focus();
    if (isHeld) noteDevice("keys");
    if (isHeld) controls.hold(event.code, true);
    else if (!event.repeat) command();
  });
  addEventListener("keyup", ({ code }) => controls.hold(code, false));
  addEventListener("pointerdown", () => (isTabbing = false));
  map.addEventListener("focus", () => (isTabbing = false));
  // After a click with the mouse, the button doesn't keep the focus.
  addEventListener("click", ({ target, detail }) => {
    const button = /** @type {Element} */ (target).closest("button");
    if (detail && button === document.activeElement && !button.closest("dialog, #dialog, #owner"))
      map.focus();
  });
  byId("next-camera").onclick = () => toast("Camera", camera.next(), "cool", { isBrief: true });
}

function belongsToFocus({ target, key }, isTabbing) {
  if (target.closest(TAKES_KEYS)) return true;
  // Under a menu, Space is still the handbrake.
  if (target.closest("#dialog") || !isTabbing) return false;
  const navigates = key === "Enter" || key === " " || key.startsWith("Arrow");
  return navigates && Boolean(target.closest("button, input, summary, ol"));
}
