// The colours of the plain view and the minimap.

export const VOID = "#10141b";
export const GLASS = "#1d2b3d";
export const CARGO = "#b98a52";
export const WRECK = "#33302e";
export const STRANGER = "#62b6ff";

export const paintOf = ({ paint }) => paint ?? "#c9ced6";
