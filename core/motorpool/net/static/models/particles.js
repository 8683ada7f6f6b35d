// Smoke, fire, dust and spray. The script only starts a puff, and the vertex shader moves it.

import * as THREE from "../vendor/three.js";
import { Ring } from "./ring.js";

const MOST_PUFFS = 768;

const VERTEX = /* glsl */ `
  float age = (now - start.w) / motion.w;
  float seconds = now - start.w;
  float size = age < 1.0 ? look.x * (0.3 + 0.7 * sqrt(age)) * smoothstep(1.0, 0.7, age) : 0.0;
  // Each is turned differently, or all would catch the light alike.
  float angle = 40.0 * motion.x + 30.0 * motion.z + seconds;
  vec3 transformed = position * size;
  transformed.xy = mat2(cos(angle), sin(angle), -sin(angle), cos(angle)) * transformed.xy;
  transformed += start.xyz + motion.xyz * (1.0 - exp(-2.0 * seconds)) / 2.0;
  transformed.y += look.y * seconds * seconds / 2.0;
  vTint = vec4(tint.rgb, tint.a * (1.0 - age * age));
  vGlow = look.z * max(1.0 - 1.3 * age, 0.0);
  vTint.rgb *= look.z > 0.0 ? mix(vec3(0.25, 0.08, 0.05), vec3(1.0), vGlow) : vec3(1.0);
  // With the full shading of a solid, a puff would look like a rock.
  vGlow = max(vGlow, 0.7);
`;

export class Particles extends Ring {
  #color = new THREE.Color();

  constructor() {
    super(new THREE.IcosahedronGeometry(), MOST_PUFFS, ["start", "motion", "look", "tint"], VERTEX);
    this.mesh.renderOrder = 4;
  }

  /**
   * A puff at `place`, which drifts with `velocity`. A `puff` has its `color`, `alpha`, last `size`,
   * `life` in seconds and random `spread` of speed. It may `rise` with an acceleration, and `glow`.
   */
  emit(puff, place, velocity, scale = 1, color = puff.color) {
    const life = puff.life * (0.7 + 0.6 * Math.random());
    const spread = 2 * puff.spread * scale;
    const tint = this.#color.setHex(color);
    this.next(life);
    this.put(place.x, place.y, place.z, this.now);
    this.put(
      velocity.x + spread * (Math.random() - 0.5),
      velocity.y + spread * (Math.random() - 0.2) * 0.6,
      velocity.z + spread * (Math.random() - 0.5),
      life,
    );
    this.put(puff.size * scale * (0.6 + 0.6 * Math.random()), puff.rise ?? 0, puff.glow ?? 0, 0);
    this.put(tint.r, tint.g, tint.b, puff.alpha);
  }
}
