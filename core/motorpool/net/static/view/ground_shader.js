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
  float levelAt(vec2 place) {
    return float(texelFetch(levels, clamp(ivec2(place), ivec2(0), textureSize(levels, 0) - 1), 0).r);
  }
  float heightAtSample(vec2 place) {
    if (place == floor(place)) return heightScale.x + levelAt(place) * heightScale.y;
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

  vec4 texelAt(ivec2 cell) {
    return texelFetch(surfaces, clamp(cell, ivec2(0), textureSize(surfaces, 0) - 1), 0);
  }

  // "grid" is the place in cells, and "cells" the size of a pixel in them.
  vec4 sharpColor(vec2 grid, float cells, float cellMetres) {
    ivec2 corner = ivec2(floor(grid - 0.5));
    vec2 share = grid - 0.5 - vec2(corner);
    mat4 texels = mat4(
      texelAt(corner), texelAt(corner + ivec2(1, 0)), texelAt(corner + ivec2(0, 1)), texelAt(corner + 1)
    );
    vec4 ids = vec4(3.1, 57.0, 911.0, 0.0) * texels;
    vec4 codes = round(vec4(0.0, 0.0, 0.0, 255.0) * texels), wild = step(${WILD}.0, codes);
    vec4 lined = step(${LINED}.0, codes - ${WILD}.0 * wild);
    vec4 gaps = (codes - ${WILD}.0 * wild - ${LINED}.0 * lined) / ${FARTHEST}.0;
    if (ids == ids.xxxx && all(greaterThan(gaps, vec4(0.5)))) return vec4(texels[0].rgb, wild.x);
    vec4 weights = vec4(1.0 - share.x, share.x, 1.0 - share.x, share.x) * vec4(1.0 - share.yy, share.yy);
    weights *= gaps;
    // The point is in the surface whose texels weigh most, and as far inside as they outweigh the rest.
    vec4 totals = weights + weights.yzwx * vec4(equal(ids, ids.yzwx))
      + weights.zwxy * vec4(equal(ids, ids.zwxy)) + weights.wxyz * vec4(equal(ids, ids.wxyz));
    float most = max(max(totals.x, totals.y), max(totals.z, totals.w));
    float inside = max(2.0 * most - dot(weights, vec4(1.0)), 0.0);
    vec4 own = step(most - 1e-4, totals), other = (1.0 - own) * (weights + 1e-4) + 1e-8;
    own /= dot(own, vec4(1.0));
    other /= dot(other, vec4(1.0));
    vec4 shares = mix(other, own, min(0.5 + inside / cells, 1.0));
    float side = dot(own, lined) > 0.5 ? 1.0 : -dot(other, lined), line = min(0.11 / cellMetres, 0.12);
    float chalk = abs(side) * band(abs(sign(side) * inside - line), line, cells);
    return vec4(mix((texels * shares).rgb, CHALK, 0.85 * chalk), dot(wild, shares));
  }

  vec4 surfaceColor(vec2 place, float blur) {
    vec2 size = vec2(textureSize(surfaces, 0)), extent = surfaceArea.zw - surfaceArea.xy;
    vec2 uv = (place - surfaceArea.xy) / extent, acrossPixel = dFdx(uv), downPixel = dFdy(uv);
    float cellMetres = min(extent.x / size.x, extent.y / size.y), cells = max(blur / cellMetres, 1e-5);
    vec4 sharp = vec4(0.0), blended = vec4(0.0);
    if (cells < 1.0) sharp = sharpColor(uv * size, cells, cellMetres);
    if (cells > 0.5) blended = textureGrad(surfaces, uv, acrossPixel, downPixel);
    blended.a = smoothstep(0.5, 0.7, blended.a);
    return mix(sharp, blended, smoothstep(0.5, 1.0, cells));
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

  #anisotropy;

  constructor(anisotropy) {
    this.#anisotropy = anisotropy;
  }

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
      surfaces: surfaceTexture(surfaces, looks, this.#anisotropy),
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

function surfaceTexture(surfaces, looks, anisotropy) {
  const texels = surfaces ? surfaceTexels(surfaces, looks) : new Uint8Array(4);
  return Object.assign(new THREE.DataTexture(texels, surfaces?.columns ?? 1, surfaces?.rows ?? 1), {
    colorSpace: THREE.SRGBColorSpace,
    magFilter: THREE.LinearFilter,
    minFilter: THREE.LinearMipmapLinearFilter,
    generateMipmaps: true,
    anisotropy,
    needsUpdate: true,
  });
}
