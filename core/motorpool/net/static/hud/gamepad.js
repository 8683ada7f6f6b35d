// Gamepads with the standard mapping. Buttons have the names that an Xbox pad prints on them.

import { byId } from "../dom.js";
import { ENTER_OR_EXIT, HORN } from "./actions.js";
import { drivenKind } from "./bindings.js";
import { noteDevice } from "./device.js";
import { activate, adjust, back, enterCard, moveFocus, openMenu } from "./focus.js";

const BUTTONS = "A B X Y LB RB LT RT View Menu LS RS Up Down Left Right".split(" ");
const [STICK_DEAD_ZONE, TRIGGER_DEAD_ZONE] = [0.15, 0.04];
const [PIXELS_A_SECOND, ZOOM_A_SECOND] = [700, 1.5];

export const GAMEPAD_HELP = [
  ["Walk or steer", "Left stick"],
  ["Throttle, brake", "RT, LT"],
  ["Handbrake", "A"],
  ["Horn", "X"],
  ["Get in or out", "Y"],
  ["Press a prompt", "B"],
  ["Actions and menus", "D-pad ↑ ↓"],
  ["Choose, go back", "A, B"],
  ["Look around", "Right stick"],
  ["Next camera", "View"],
  ["Zoom", "D-pad ← →"],
  ["This help", "Menu"],
  ["Climb, descend", "A, X"],
  ["Nose down, up", "Left stick ↑ ↓"],
  ["Roll", "LB, RB"],
];

const beyond = (deadZone, value) => Math.min(Math.max(value - deadZone, 0) / (1 - deadZone), 1);

/** The dead zone is round, so that it doesn't pull a diagonal toward an axis. */
function stickOf(x = 0, y = 0) {
  const length = Math.hypot(x, y);
  const scale = length && beyond(STICK_DEAD_ZONE, length) / length;
  return [x * scale, y * scale];
}

export class Gamepads {
  #parts;
  #down = new Set();
  /** Buttons that went down in a menu. Choosing with A must not pull the handbrake too. */
  #spent = new Set();

  constructor(parts) {
    this.#parts = parts;
    addEventListener("blur", () => parts.controls.tilt("gamepad", {}));
  }

  poll(seconds) {
    const { controls, camera } = this.#parts;
    const pads = (navigator.getGamepads?.() ?? []).filter((pad) => pad?.mapping === "standard");
    const pad = pads.find(isInUse);
    const was = this.#down;
    this.#down = new Set(pad && BUTTONS.filter((_, index) => pad.buttons[index]?.pressed));
    for (const name of this.#spent) if (!this.#down.has(name)) this.#spent.delete(name);
    if (!pad || !document.hasFocus()) return controls.tilt("gamepad", {});
    noteDevice("gamepad");
    for (const name of this.#down) if (!was.has(name)) this.#press(name);
    controls.tilt("gamepad", this.#axesOf(pad));
    const [right, down] = stickOf(pad.axes[2], pad.axes[3]);
    const pixels = PIXELS_A_SECOND * seconds;
    if (right || down) camera.turn(right * pixels, down * pixels);
    const zoom = this.#held("Right") - this.#held("Left");
    if (zoom) camera.zoom(zoom * ZOOM_A_SECOND * seconds);
  }

  #held(name) {
    return Number(this.#down.has(name) && !this.#spent.has(name));
  }

  #axesOf({ axes, buttons }) {
    const kind = drivenKind(this.#parts.mirror);
    const [x, y] = stickOf(axes[0], axes[1]);
    if (!kind) return { across: x, ahead: -y };
    const pull = (name) => beyond(TRIGGER_DEAD_ZONE, buttons[BUTTONS.indexOf(name)]?.value ?? 0);
    const [ahead, steer] = [pull("RT") - pull("LT"), x * Math.sqrt(Math.abs(x))];
    if (!kind.flies) return { across: steer, ahead, handbrake: this.#held("A") };
    const bumpers = this.#held("RB") - this.#held("LB");
    // With no assists, an aircraft is turned by banking it, so that gets the stick.
    const [across, roll] = kind.has_assists ? [steer, bumpers] : [bumpers, steer];
    return { across, ahead, roll, pitch: y * Math.abs(y), lift: this.#held("A") - this.#held("X") };
  }

  #press(name) {
    const { mirror, actions, help } = this.#parts;
    const menu = openMenu();
    const inMenu = {
      A: () => activate(menu),
      B: () => back(menu),
      Up: () => moveFocus(menu, -1),
      Down: () => moveFocus(menu, 1),
      Left: () => adjust(-1),
      Right: () => adjust(1),
    };
    if (menu && name in inMenu) {
      this.#spent.add(name);
      return inMenu[name]();
    }
    const inGame = {
      B: () => byId("prompts").firstChild?.click(),
      X: () => drivenKind(mirror)?.flies === false && actions.perform(HORN),
      Y: () => actions.perform(ENTER_OR_EXIT),
      Up: enterCard,
      Down: enterCard,
      View: () => byId("next-camera").click(),
      Menu: () => help.toggle(),
    };
    inGame[name]?.();
  }
}

function isInUse({ buttons, axes }) {
  const isTilted = (first) => Math.hypot(axes[first], axes[first + 1]) > STICK_DEAD_ZONE;
  return isTilted(0) || isTilted(2) || buttons.some(({ value }) => value > TRIGGER_DEAD_ZONE);
}
