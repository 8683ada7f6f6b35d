// Makes a model out of flat faces. Points are [x, y, z] in the vehicle's frame.

import { mix, TURN } from "../maths.js";
import { GLASS } from "./finishes.js";

export const [X, Y, Z] = [0, 1, 2];
/** What turns a joint: the distance rolled, the steering, the rotor, or a swing of limbs or ramps. */
export const [ROLL, STEER, SPIN, SWING] = [0, 1, 2, 3];
export const SIDES = [-1, 1];

const minus = (a, b) => a.map((value, axis) => value - b[axis]);
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = ([a, b, c], [x, y, z]) => [b * z - c * y, c * x - a * z, a * y - b * x];
const scaled = (a, factor) => a.map((value) => value * factor);
const unit = (a) => scaled(a, 1 / (Math.hypot(...a) || 1));
export const between = (a, b, share) => a.map((value, axis) => mix(value, b[axis], share));

/**
 * A cross-section for `loft`: a rectangle with cut corners. Its sides count from the underside (0),
 * by the right (2) and the top (4), to the left (6).
 */
export function section(z, half, bottom, top, { upper = [0.15, 0.2], lower = [0, 0] } = {}) {
  const tall = top - bottom;
  const right = [
    [half * (1 - lower[0]), bottom],
    [half, bottom + tall * lower[1]],
    [half, top - tall * upper[1]],
    [half * (1 - upper[0]), top],
  ];
  const left = right.map(([x, y]) => [-x, y]).reverse();
  return [left[3], ...right, ...left.slice(0, 3)].map(([x, y]) => [x, y, z]);
}

/** A regular polygon around `center`, square to the direction `along`. */
export function circle(center, along, radius, sides) {
  const across = unit(cross(along, Math.abs(unit(along)[Y]) > 0.9 ? [1, 0, 0] : [0, 1, 0]));
  const up = unit(cross(across, along));
  return Array.from({ length: sides }, (_, corner) => {
    const angle = (TURN * (corner + 0.5)) / sides;
    const [a, b] = [radius * Math.sin(angle), radius * Math.cos(angle)];
    return center.map((value, axis) => value + a * across[axis] + b * up[axis]);
  });
}

export class Builder {
  /** Each has `corners`, `normal`, `finish`, `joint` and `isDetail`. */
  triangles = [];
  /** Each has an `eye`, the `posture` and `size` of who sits there, and may have a train's `car`. */
  seats = [];
  /** Where smoke leaves a damaged engine, and where a tow rope is tied. */
  engine = [0, 0, 0];
  hook = [0, 0, 0];
  /** How far it leans into a turn, like a bike, or out of it on springs if negative. */
  lean = 0;
  /** From the cockpit, the player sees nothing of it above this height. */
  ceiling = Infinity;
  #joint = null;
  #isDetail = false;

  /** What `build` makes is left out at a distance. */
  detail(build) {
    const before = this.#isDetail;
    this.#isDetail = true;
    build();
    this.#isDetail = before;
  }

  /**
   * What `build` makes turns about `axis` through `pivot`, by `rate` times the value of `input`. It
   * then turns by a share of the steering angle, and rises with the wheel of this index.
   */
  joint({ pivot, axis = X, input = ROLL, rate = 0, steer = 0, wheel = -1 }, build) {
    const before = this.#joint;
    this.#joint = { pivot, axis, input, rate, steer, wheel };
    build();
    this.#joint = before;
  }

  /** A convex polygon. Both of its sides are drawn. */
  face(finish, points) {
    if (finish.frame) return this.#window(finish, points);
    for (let index = 2; index < points.length; index++) {
      const corners = [points[0], points[index - 1], points[index]];
      const area = cross(minus(corners[1], corners[0]), minus(corners[2], corners[0]));
      if (Math.hypot(...area) < 1e-9) continue;
      const normal = unit(area);
      const [joint, isDetail] = [this.#joint, this.#isDetail];
      this.triangles.push({ corners, normal, finish, joint, isDetail });
    }
  }

  /**
   * Joins rings of points, and closes both ends. `finish` may be a function of the side and of the
   * span between rings, which returns null for a gap. An end has the side -1.
   */
  loft(finish, rings) {
    const add = (side, span, points) => {
      const chosen = typeof finish === "function" ? finish(side, span) : finish;
      if (chosen) this.face(chosen, points);
    };
    rings.slice(1).forEach((to, span) => {
      const from = rings[span];
      from.forEach((_, side) => {
        const next = (side + 1) % from.length;
        add(side, span, [from[side], from[next], to[next], to[side]]);
      });
      if (span === 0) add(-1, 0, from);
      if (span === rings.length - 2) add(-1, span + 1, to);
    });
  }

  /** @param {number[]} center @param {number[]} size */
  box(finish, center, size) {
    const [[x, y, z], [a, b, c]] = [center, scaled(size, 0.5)];
    const end = (at) => [
      [x - a, y - b, at],
      [x + a, y - b, at],
      [x + a, y + b, at],
      [x - a, y + b, at],
    ];
    this.loft(finish, [end(z - c), end(z + c)]);
  }

  /** A rod, a drum or a cone. */
  rod(finish, from, to, radius, { sides = 4, endRadius = radius } = {}) {
    const along = minus(to, from);
    this.loft(finish, [circle(from, along, radius, sides), circle(to, along, endRadius, sides)]);
  }

  /** An outline of [z, y] points, as seen from the side, between two values of x. */
  slab(finish, outline, left, right) {
    const at = (x) => outline.map(([z, y]) => [x, y, z]);
    this.loft(finish, [at(left), at(right)]);
  }

  /** The height of the topmost solid face at this place, or -Infinity. */
  topAt(x, z) {
    let top = -Infinity;
    for (const { corners, finish, joint } of this.triangles) {
      if (joint || finish.alpha) continue;
      const weights = corners.map((_, index) => {
        const [a, b] = [corners[(index + 1) % 3], corners[(index + 2) % 3]];
        return (a[X] - x) * (b[Z] - z) - (b[X] - x) * (a[Z] - z);
      });
      const shares = scaled(weights, 1 / (weights[0] + weights[1] + weights[2]));
      const heights = corners.map((corner) => corner[Y]);
      if (shares.every((share) => share > -1e-6 && share < 2))
        top = Math.max(top, dot(shares, heights));
    }
    return top;
  }

  #window({ frame, border }, points) {
    const pane = points.map((point, index) => {
      const steps = [points.at(index - 1), points[(index + 1) % points.length]].map((other) => {
        const edge = minus(other, point);
        return scaled(edge, Math.min(border / (Math.hypot(...edge) || 1), 0.3));
      });
      return point.map((value, axis) => value + steps[0][axis] + steps[1][axis]);
    });
    points.forEach((point, index) => {
      const next = (index + 1) % points.length;
      this.face(frame, [point, points[next], pane[next], pane[index]]);
    });
    this.face(GLASS, pane);
  }
}
