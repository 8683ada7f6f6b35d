// The shader code that gives the ground its shape and colours, and the data that it reads.

import * as THREE from "../vendor/three.js";
import { ACCENT, DEEP_WATER, MEADOW, SHALLOW_WATER } from "../zone/colors.js";
import { colorOf, glsl } from "./materials.js";
import { FARTHEST, LINED, surfaceTexels, WILD } from "./surface_texels.js";

const NOWHERE = 1e9;
const SAMPLED_EVERY = 97;

/** `heightAt` is `Terrain.heightAt`. */
export const HEIGHTS = `
  uniform highp usampler2D levels;
  uniform vec4 heightGrid;
  uniform vec2 heightScale;
  float heightAtSample(vec2 place) {
    ivec2 last = textureSize(levels, 0) - 1;
    place = clamp(place, vec2(0.0), vec2(last));
    ivec2 cell = min(ivec2(place), last - 1);
    vec2 share = place - vec2(cell);
    vec2 left = vec2(texelFetch(levels, cell, 0).r, texelFetch(levels, cell + ivec2(0, 1), 0).r);
    vec2 right = vec2(texelFetch(levels, cell + ivec2(1, 0), 0).r, texelFetch(levels, cell + 1, 0).r);
    vec2 edges = mix(left, right, share.x);
    return heightScale.x + mix(edges.x, edges.y, share.y) * heightScale.y;
  }
  float heightAt(vec2 place) {
    return heightAtSample((place - heightGrid.xy) / heightGrid.zw);
  }
`;

/** `groundColor` gives a point's colour, and in its fourth part whether it is wild or paved. */
export const COLORS = `
  uniform sampler2D surfaces;
  uniform vec4 surfaceArea, bounds, plain, beyond;
  uniform float waterLevel;
  const vec3 CHALK = ${glsl("#ecece6")};

  bool isWithin(vec2 place, vec4 area) {
    return place == clamp(place, area.xy, area.zw);
  }

  vec4 surfaceColor(vec2 place, float blur) {
    vec2 size = vec2(textureSize(surfaces, 0)), metres = (surfaceArea.zw - surfaceArea.xy) / size;
    vec2 grid = (place - surfaceArea.xy) / metres;
    vec4 blended = texture(surfaces, grid / size);
    blended.a = smoothstep(0.5, 0.9, blended.a);
    float cellMetres = min(metres.x, metres.y), cells = blur / cellMetres;
    if (cells > 1.0) return blended;
    vec2 corner = floor(grid - 0.5), share = grid - 0.5 - corner;
    vec4 texels[4];
    vec4 weights = vec4(1.0 - share.x, share.x, 1.0 - share.x, share.x);
    weights *= vec4(1.0 - share.yy, share.yy);
    for (int i = 0; i < 4; i++) {
      texels[i] = texelFetch(surfaces, ivec2(clamp(corner + vec2(i & 1, i >> 1), vec2(0), size - 1.0)), 0);
      texels[i].a = round(texels[i].a * 255.0);
      weights[i] *= mod(texels[i].a, ${LINED}.0) / ${FARTHEST}.0;
    }
    // The point is in the surface whose texels weigh most, and as far inside as they outweigh the rest.
    vec4 own = texels[0], other = texels[0];
    float most = -1.0, next = -1.0;
    for (int i = 0; i < 4; i++) {
      float weight = 0.0;
      for (int j = 0; j < 4; j++) weight += texels[j].rgb == texels[i].rgb ? weights[j] : 0.0;
      if (weight > most) { other = own; next = most; own = texels[i]; most = weight; }
      else if (weight > next && texels[i].rgb != own.rgb) { other = texels[i]; next = weight; }
    }
    float inside = 2.0 * most - dot(weights, vec4(1.0));
    vec4 flags = vec4(own.a, other.a, mod(own.a, ${WILD}.0), mod(other.a, ${WILD}.0));
    flags = step(vec4(${WILD}, ${WILD}, ${LINED}, ${LINED}), flags);
    vec4 color = mix(vec4(other.rgb, flags.y), vec4(own.rgb, flags.x), min(0.5 + inside / cells, 1.0));
    float line = min(0.11 / cellMetres, 0.15);
    float side = flags.z - flags.w;
    if (side != 0.0) color.rgb = mix(color.rgb, CHALK, 0.85 * band(abs(side * inside - line), line, cells));
    return mix(color, blended, smoothstep(0.5, 1.0, cells));
  }

  vec4 groundColor(vec3 point, float blur) {
    vec2 place = point.xz;
    vec4 color = surfaceColor(place, blur);
    vec2 lot = abs(fract(place / 10.0 + 0.5) - 0.5) * 10.0, pixel = fwidth(place);
    if (!isWithin(place, bounds)) color = beyond;
    else if (!isWithin(place, surfaceArea)) {
      // Bare paving is ruled, or nothing would show that one moves.
      float line = max(band(lot.x, 0.06, pixel.x), band(lot.y, 0.06, pixel.y));
      color = vec4(mix(plain.rgb, CHALK, 0.4 * line * (1.0 - plain.a)), plain.a);
    }
    vec2 past = max(bounds.xy - place, place - bounds.zw);
    float edge = band(abs(max(past.x, past.y) - 0.4), 0.4, blur);
    vec3 stripe = fract((place.x + place.y) / 3.0) < 0.5 ? ${glsl(ACCENT)} : vec3(0.03);
    return vec4(mix(color.rgb, stripe, edge), color.a);
  }

  vec3 underWater(vec3 color, float height) {
    float depth = waterLevel - height;
    if (depth <= 0.0) return color;
    vec3 water = mix(${glsl(SHALLOW_WATER)}, ${glsl(DEEP_WATER)}, 1.0 - exp(-0.55 * depth));
    color = mix(color, water, 1.0 - 0.55 * exp(-2.5 * depth));
    return mix(CHALK, color, smoothstep(0.05, 0.09, depth));
  }
`;

/** The uniforms that the code above reads. Materials share them, and `enter` fills them. */
export class GroundData {
  uniforms = Object.fromEntries(
    "levels heightGrid heightScale surfaces surfaceArea bounds plain beyond waterLevel"
      .split(" ")
      .map((name) => [name, { value: null }]),
  );

  /** @param {import("../zone/zone.js").Zone} zone */
  enter({ terrain, surfaces, looks, plain, map }) {
    const { uniforms } = this;
    const { levels, columns, rows, area, low, metres_per_level } = terrain.heights;
    const lookOf = ({ rgb, isWild = false }) => [...colorOf(rgb), Number(isWild)];
    for (const name of ["levels", "surfaces"]) uniforms[name].value?.dispose();
    const values = {
      levels: heightTexture(levels, columns, rows),
      heightGrid: [area[0], area[1], terrain.stepX, terrain.stepZ],
      heightScale: [low, metres_per_level],
      surfaces: surfaceTexture(surfaces, looks),
      surfaceArea: surfaces?.area ?? [NOWHERE, NOWHERE, 2 * NOWHERE, 2 * NOWHERE],
      bounds: map.bounds ?? [-NOWHERE, -NOWHERE, NOWHERE, NOWHERE],
      plain: lookOf(plain),
      beyond: lookOf(lookBeyond(surfaces, looks)),
      waterLevel: Math.max(terrain.waterLevel, -NOWHERE),
    };
    for (const [name, value] of Object.entries(values)) uniforms[name].value = value;
  }
}

/** Outside the bounds, the land goes on with the commonest wild look inside them. */
export function lookBeyond(surfaces, looks) {
  const counts = new Map([[MEADOW, 0]]);
  for (let at = 0; at < surfaces?.ids.length; at += SAMPLED_EVERY) {
    const look = looks[surfaces.ids[at]];
    if (look.isWild) counts.set(look, (counts.get(look) ?? 0) + 1);
  }
  return [...counts].sort((a, b) => b[1] - a[1])[0][0];
}

function heightTexture(levels, columns, rows) {
  const { RedIntegerFormat, UnsignedShortType } = THREE;
  const texture = new THREE.DataTexture(levels, columns, rows, RedIntegerFormat, UnsignedShortType);
  texture.needsUpdate = true;
  return texture;
}

function surfaceTexture(surfaces, looks) {
  const texels = surfaces ? surfaceTexels(surfaces, looks) : new Uint8Array(4);
  return Object.assign(new THREE.DataTexture(texels, surfaces?.columns ?? 1, surfaces?.rows ?? 1), {
    colorSpace: THREE.SRGBColorSpace,
    magFilter: THREE.LinearFilter,
    minFilter: THREE.LinearMipmapLinearFilter,
    generateMipmaps: true,
    anisotropy: 4,
    needsUpdate: true,
  });
}
