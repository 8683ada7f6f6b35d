// Works the page's menus, forms and buttons through the focus, for a device that has no Tab key.

import { byId } from "../dom.js";

const MENUS = ["#help[open]", ".lobby:not([hidden])", "#dialog > *"];
const CONTROLS = ":is(button, input, select, summary):not(:disabled)";

/** The part of the page that is waiting for a choice, if any. */
export function openMenu() {
  const menu = MENUS.map((selector) => document.querySelector(selector)).find(Boolean);
  return menu ?? (document.activeElement.closest("#vehicle, #prompts") && byId("hud"));
}

function controlsOf(menu) {
  const selector = menu === byId("hud") ? `:is(#vehicle, #prompts) ${CONTROLS}` : CONTROLS;
  return [...menu.querySelectorAll(selector)].filter((control) => control.checkVisibility());
}

export function moveFocus(menu, step) {
  const controls = controlsOf(menu);
  const at = controls.indexOf(document.activeElement);
  controls.at(at < 0 ? 0 : (at + step) % controls.length)?.focus();
}

/** Starts on the vehicle's card and the prompts. */
export const enterCard = () => moveFocus(byId("hud"), 1);

export function activate(menu) {
  const focused = /** @type {HTMLElement} */ (document.activeElement);
  if (!controlsOf(menu).includes(focused)) moveFocus(menu, 1);
  else if (focused.matches("input:not([type=checkbox], [type=color]), select"))
    focused.closest("form")?.requestSubmit();
  else focused.click();
  // Getting in hands the buttons back to driving.
  if (focused.closest("#main-action, #seats, #prompts")) byId("map").focus();
}

export function back(menu) {
  if (menu === byId("help")) menu.close();
  else if (menu === byId("hud")) byId("map").focus();
  else menu.querySelector("[aria-label=Close], #just-watch")?.click();
}

/** Steps the focused number or choice. */
export function adjust(step) {
  const field = document.activeElement;
  if (field instanceof HTMLSelectElement)
    field.selectedIndex = (field.selectedIndex + step + field.length) % field.length;
  else if (field instanceof HTMLInputElement && field.type === "number")
    field.valueAsNumber = (field.valueAsNumber || 0) + step;
}
