// What a face is made of. A `role` tells the shader to colour, light or hide it by a vehicle's state.

export const ROLES = {
  PLAIN: 0,
  PAINT: 1,
  STRIPE: 2,
  TIRE: 3,
  GLASS: 4,
  HEADLIGHT: 5,
  TAILLIGHT: 6,
  LEFT_SIREN: 7,
  RIGHT_SIREN: 8,
  BLUR: 9,
};

export const plain = (color) => ({ color, role: ROLES.PLAIN });
/** The vehicle's paint is multiplied by this grey. */
const painted = (color) => ({ color, role: ROLES.PAINT });
/** A pane with a frame of this width around it. */
export const glazed = (frame, border) => ({ frame, border });
/** A lamp's light in the air. `alpha` is a number, or a function of the place. */
export const glowOf = (lamp, alpha) => ({ ...lamp, alpha });

export const [PAINT, SHADED, DARK_PAINT] = [0xffffff, 0xd0d0d0, 0x969696].map(painted);
export const TRIM = plain(0x343942);
export const BLACK = plain(0x1f2228);
export const STEEL = plain(0x7d8692);
export const CHROME = plain(0xd3d9e0);
export const WHITE = plain(0xf3f2ec);
export const RED = plain(0xd8382e);
export const YELLOW = plain(0xf5bd2e);
export const WOOD = plain(0xc2935c);
export const DARK_WOOD = plain(0x8f6740);
export const CABIN = plain(0x474b55);
export const SEAT = plain(0xa9825e);
export const STRIPE = { color: 0xffffff, role: ROLES.STRIPE };
export const TIRE = { color: 0x272a30, role: ROLES.TIRE };
export const GLASS = { color: 0x4d7ba0, role: ROLES.GLASS, alpha: 0.5 };
export const HEADLIGHT = { color: 0xfff3cf, role: ROLES.HEADLIGHT };
export const TAILLIGHT = { color: 0xff2a1e, role: ROLES.TAILLIGHT };
export const LEFT_SIREN = { color: 0xff3028, role: ROLES.LEFT_SIREN };
export const RIGHT_SIREN = { color: 0x2f7bff, role: ROLES.RIGHT_SIREN };
export const BLUR = { color: 0x30343c, role: ROLES.BLUR, alpha: 0.14 };
