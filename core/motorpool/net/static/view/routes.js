// Plugins' routes, as bands that lie on the ground, with arrows that run the way they lead.

import { mix } from "../maths.js";
import { readable } from "../screen/colors.js";
import * as THREE from "../vendor/three.js";
import { EYE, extend } from "./materials.js";
import { ribbon, simplified } from "./ribbons.js";

const SECTION = [
  [-0.6, 0, -1],
  [0.6, 0, 1],
];
const [STEP_METRES, MOST_STEPS] = [1.5, 4000];
// A point this near the ground, or under it, is meant to lie on it.
const GROUNDED_METRES = 2.5;

export class Routes extends THREE.Mesh {
  #zone;
  #routes = [];
  #shapes = new WeakMap();

  constructor(time) {
    const options = { vertexColors: true, transparent: true, depthWrite: false };
    const material = new THREE.MeshBasicMaterial({
      ...options,
      side: THREE.DoubleSide,
      forceSinglePass: true,
    });
    extend(material, {
      uniforms: { time },
      vertex: {
        common: "varying vec2 vBand;",
        // The further off, the less exactly the ground is drawn.
        begin_vertex: `vBand = uv;
          transformed.y += 0.06 + 0.002 * distance(${EYE}, position);`,
      },
      fragment: {
        common: "uniform float time; varying vec2 vBand;",
        color_fragment: `
          float along = (vBand.y + 0.6 * abs(vBand.x)) / 3.0 - 0.6 * time, blur = fwidth(along);
          float arrow = mix(band(abs(fract(along) - 0.5), 0.13, blur), 0.7, smoothstep(0.1, 0.6, blur));
          diffuseColor.a = mix(0.28, 0.95, arrow);`,
      },
    });
    super(new THREE.BufferGeometry(), material);
    Object.assign(this, { visible: false, frustumCulled: false });
  }

  /** @param {import("./scene.js").Frame} frame */
  update({ zone, routes }) {
    if (zone !== this.#zone) this.#shapes = new WeakMap();
    else if (routes === this.#routes) return;
    const was = this.#routes;
    const isSame = routes.length === was.length && routes.every((route, at) => route === was[at]);
    this.#routes = routes;
    if (isSame && zone === this.#zone) return;
    this.#zone = zone;
    this.geometry.dispose();
    this.visible = routes.length > 0;
    if (this.visible)
      this.geometry = THREE.mergeGeometries(routes.map((one) => this.#shapeOf(one)));
  }

  #shapeOf(route) {
    if (!this.#shapes.has(route)) {
      const shape = ribbon(simplified(draped(route.points, this.#zone)), SECTION);
      const color = new THREE.Color(readable(route.color)).toArray();
      const colors = new Float32Array(3 * shape.attributes.uv.count).map((_, at) => color[at % 3]);
      this.#shapes.set(route, shape.setAttribute("color", new THREE.BufferAttribute(colors, 3)));
    }
    return this.#shapes.get(route);
  }
}

/** The line in short steps. Between two points on the ground, it follows the ground. */
function draped(points, zone) {
  const floorAt = ([x, y, z]) => zone.floorUnder(x, y + GROUNDED_METRES / 2, z);
  const isGrounded = (point) => point[1] - floorAt(point) < GROUNDED_METRES;
  const legs = points.slice(1).map((to, at) => {
    const from = points[at];
    return { from, to, metres: Math.hypot(to[0] - from[0], to[2] - from[2]) };
  });
  const step = Math.max(STEP_METRES, legs.reduce((sum, leg) => sum + leg.metres, 0) / MOST_STEPS);
  return legs.flatMap(({ from, to, metres }, at) => {
    const [count, lies] = [Math.ceil(metres / step) || 1, isGrounded(from) && isGrounded(to)];
    return Array.from({ length: count + Number(at === legs.length - 1) }, (_, index) => {
      const [x, y, z] = from.map((start, axis) => mix(start, to[axis], index / count));
      const floor = floorAt([x, y, z]);
      return [x, lies ? floor : Math.max(y, floor), z];
    });
  });
}
