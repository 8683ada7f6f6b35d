// The colours of the plain view and the minimap.

import { hashText } from "../maths.js";

export { ACCENT, rgbOf, surfaceLook } from "../zone/colors.js";
export const shirtOf = (id) => `hsl(${Math.round(hashText(id) * 360)} 70% 62%)`;
export const VOID = "#10141b";
export const GLASS = "#1d2b3d";
export const CARGO = "#b98a52";
export const WRECK = "#33302e";
export const STRANGER = "#62b6ff";

export const paintOf = ({ paint }) => paint ?? "#c9ced6";
