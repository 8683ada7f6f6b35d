// What the player last played with: "keys", "touch" or "gamepad". The HUD shows hints to suit.

const { dataset } = document.documentElement;

export const device = () => dataset.device;

export function noteDevice(name) {
  if (dataset.device !== name) dataset.device = name;
}

export const IS_HANDHELD = matchMedia("(pointer: coarse)").matches;

noteDevice(IS_HANDHELD ? "touch" : "keys");
