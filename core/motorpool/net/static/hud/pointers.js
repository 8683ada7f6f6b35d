// Drags. A finger is a stick, or else turns the camera, as the mouse does. Two fingers pinch.

import { byId } from "../dom.js";
import { clamp } from "../maths.js";
import { IS_HANDHELD, noteDevice } from "./device.js";

const [SLOP_PIXELS, STICK_PIXELS, KNOB_PIXELS] = [8, 60, 36];
const LOOKING_SHARE = 0.3;
// A drag that starts anywhere else, even on a button, belongs to the game.
const TAKES_DRAGS =
  "#pad, #dialog, .scrolls, .lobby, dialog, select, :popover-open, input:focus, #chat-log";

export function listenToPointers(mirror, controls, camera) {
  const [stage, map, stick] = [byId("stage"), byId("map"), byId("stick")];
  const drags = new Map();
  const withRole = (role) => [...drags.values()].filter((drag) => drag.role === role);

  function roleOf({ button, clientY }, isFinger) {
    if (!mirror.me) return button ? "turn" : "pan";
    const isLow = clientY > stage.clientHeight * LOOKING_SHARE;
    return isFinger && isLow && !drags.size ? "stick" : "turn";
  }

  function moveStick({ startX, startY, x, y }) {
    const [across, ahead] = [x - startX, startY - y].map((by) => clamp(by / STICK_PIXELS, -1, 1));
    // In a seat, the middle of the stick's travel is finer.
    const steer = mirror.myVehicle ? across * Math.sqrt(Math.abs(across)) : across;
    controls.tilt("finger", { across: steer, ahead });
    stick.hidden = false;
    Object.assign(stick.style, { left: `${startX}px`, top: `${startY}px` });
    stick.firstChild.style.translate = `${across * KNOB_PIXELS}px ${ahead * -KNOB_PIXELS}px`;
  }

  stage.addEventListener("pointerdown", (event) => {
    const { pointerId, pointerType, target, clientX: x, clientY: y } = event;
    const isFinger = pointerType !== "mouse" || IS_HANDHELD;
    noteDevice(isFinger ? "touch" : "keys");
    if (isFinger ? target.closest(TAKES_DRAGS) : target !== map) return;
    if (target === map) map.setPointerCapture(pointerId);
    drags.set(pointerId, { role: roleOf(event, isFinger), startX: x, startY: y, x, y });
  });
  stage.addEventListener("pointermove", ({ pointerId, clientX: x, clientY: y }) => {
    const drag = drags.get(pointerId);
    if (!drag) return;
    drag.hasMoved ||= Math.hypot(x - drag.startX, y - drag.startY) > SLOP_PIXELS;
    if (!drag.hasMoved) return;
    if (!map.hasPointerCapture(pointerId)) map.setPointerCapture(pointerId);
    const other = withRole(drag.role).find((each) => each !== drag);
    const spread = () => Math.max(Math.hypot(drag.x - other.x, drag.y - other.y), SLOP_PIXELS);
    const [right, down, before] = [x - drag.x, y - drag.y, other && spread()];
    Object.assign(drag, { x, y });
    if (drag.role === "stick") moveStick(drag);
    else if (other) camera.zoom(Math.log(spread() / before));
    else if (drag.role === "pan") camera.pan(-right, -down);
    else camera.turn(right, down);
  });
  function release({ pointerId }) {
    drags.delete(pointerId);
    if (withRole("stick").length) return;
    controls.tilt("finger", {});
    stick.hidden = true;
  }
  addEventListener("pointerup", release);
  addEventListener("pointercancel", release);
  // A browser makes no click of a tap while another finger is down, as one is when driving.
  let isCrowded = false;
  stage.addEventListener("touchstart", ({ touches }) => (isCrowded = touches.length > 1));
  byId("hud").addEventListener("touchend", (event) => {
    const [button, { clientX, clientY }] = [
      event.target.closest("button"),
      event.changedTouches[0],
    ];
    if (!isCrowded || !event.cancelable) return;
    if (!button?.contains(document.elementFromPoint(clientX, clientY))) return;
    event.preventDefault();
    button.click();
  });
  map.oncontextmenu = (event) => event.preventDefault();
  map.addEventListener("wheel", ({ deltaY }) => camera.zoom(-clamp(deltaY / 400, -0.3, 0.3)), {
    passive: true,
  });
}
