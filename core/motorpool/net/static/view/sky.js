// The sky with its clouds and far hills, the haze, and the sun with its shadows.

import { hash, mix } from "../maths.js";
import * as THREE from "../vendor/three.js";
import { EYE, extend, glsl } from "./materials.js";

const HAZE = "#cfe6f2";
const TO_SUN = new THREE.Vector3(-0.52, 0.68, -0.52).normalize();
const [LEAST_SHADOW_METRES, MOST_SHADOW_METRES, SUN_METRES] = [64, 512, 500];
const [CLOUDS, PUFFS, CLOUD_FIELD_METRES, WIND] = [36, 4, 3600, 3];

// Shadows fade toward the edge of their map, where three.js would cut them off.
THREE.ShaderChunk.shadowmap_pars_fragment = THREE.ShaderChunk.shadowmap_pars_fragment.replace(
  "return mix( 1.0, shadow, shadowIntensity );",
  `vec2 offMiddle = abs(2.0 * shadowCoord.xy - 1.0);
  return mix(1.0, shadow, shadowIntensity * (1.0 - smoothstep(0.8, 1.0, max(offMiddle.x, offMiddle.y))));`,
);

const DOME = {
  vertex: {
    common: "varying vec3 vWay;",
    project_vertex: "vWay = position; gl_Position.z = gl_Position.w * 0.999999;",
  },
  fragment: {
    common: `varying vec3 vWay;
      float ridge(float around, float peaks) {
        float place = around * peaks, peak = floor(place);
        return mix(hash(vec2(mod(peak, peaks), peaks)), hash(vec2(mod(peak + 1.0, peaks), peaks)), place - peak);
      }`,
    color_fragment: `
      vec3 way = normalize(vWay), haze = ${glsl(HAZE)};
      float up = max(way.y, 0.0), sun = max(dot(way, vec3(${TO_SUN.toArray()})), 0.0);
      vec3 sky = mix(${glsl("#4a98e6")}, haze, exp(-5.5 * up));
      sky = mix(sky, ${glsl("#fff6dc")}, 0.5 * pow(sun, 60.0) + 0.5 * smoothstep(0.9988, 0.999, sun));
      float around = atan(way.x, way.z) / PI2 + 0.5, blur = fwidth(way.y);
      float far = 0.012 + 0.05 * ridge(around, 23.0) + 0.016 * ridge(around, 71.0);
      float near = 0.004 + 0.028 * ridge(around, 31.0) + 0.008 * ridge(around, 97.0);
      sky = mix(sky, mix(haze, ${glsl("#9dbfe0")}, min(up * 22.0, 1.0)), smoothstep(blur, -blur, up - far));
      sky = mix(sky, mix(haze, ${glsl("#8fb8c4")}, min(up * 40.0, 1.0)), smoothstep(blur, -blur, up - near));
      diffuseColor.rgb = sky;`,
  },
};

export class Sky extends THREE.Group {
  fog = new THREE.Fog(HAZE);
  #sun = new THREE.DirectionalLight("#fff2dc", 2.1);
  #dome = new THREE.Mesh(
    new THREE.BoxGeometry(20, 20, 20),
    extend(
      new THREE.MeshBasicMaterial({ side: THREE.BackSide, fog: false, depthWrite: false }),
      DOME,
    ),
  );
  #clouds;
  #middle = new THREE.Vector3();
  #toSun = new THREE.Quaternion().setFromRotationMatrix(
    new THREE.Matrix4().lookAt(TO_SUN, new THREE.Vector3(), THREE.Object3D.DEFAULT_UP),
  );
  #fromSun = this.#toSun.clone().invert();

  constructor(time) {
    super();
    this.#clouds = cloudsOf(time);
    // Last of all that is solid, so that it is worked out only where it shows.
    this.#dome.renderOrder = 2;
    this.#sun.shadow.camera.far = 2 * SUN_METRES;
    this.#sun.shadow.radius = 1.3;
    const ambient = new THREE.HemisphereLight("#dcebff", "#d8cfb8", 1.85);
    this.add(ambient, this.#sun, this.#sun.target, this.#dome, this.#clouds);
  }

  /** The side of the shadow map in pixels, or 0 for no shadows. */
  set shadows(pixels) {
    const { shadow } = this.#sun;
    this.#sun.castShadow = pixels > 0;
    shadow.dispose();
    shadow.map = null;
    shadow.mapSize.setScalar(pixels || 1);
  }

  /** `place` is the middle of what the camera looks at, and `metres` how far that reaches. */
  update(eye, far, place, yaw, metres) {
    this.#dome.position.copy(eye);
    this.fog.near = far * 0.04;
    this.fog.far = far;
    const { shadow, position, target } = this.#sun;
    // The map grows in steps, and moves by whole texels, or the edges of shadows would crawl.
    const doublings = Math.max(Math.ceil(Math.log2(metres / LEAST_SHADOW_METRES)), 0);
    const half = Math.min(LEAST_SHADOW_METRES * 2 ** doublings, MOST_SHADOW_METRES);
    const texel = (2 * half) / shadow.mapSize.x;
    const middle = this.#middle.set(Math.sin(yaw), 0, Math.cos(yaw)).multiplyScalar(half * 0.45);
    middle.add(place).applyQuaternion(this.#fromSun).divideScalar(texel).round();
    target.position.copy(middle.multiplyScalar(texel).applyQuaternion(this.#toSun));
    position.copy(target.position).addScaledVector(TO_SUN, SUN_METRES);
    shadow.normalBias = texel;
    if (shadow.camera.top === half) return;
    Object.assign(shadow.camera, { left: -half, right: half, top: half, bottom: -half });
    shadow.camera.updateProjectionMatrix();
  }
}

/** They drift over a field that wraps round the camera, and shrink away toward its edge. */
function cloudsOf(time) {
  const puffs = [];
  for (let cloud = 0; cloud < CLOUDS; cloud++) {
    const home = [hash(cloud, 1), hash(cloud, 2)].map((share) => share * CLOUD_FIELD_METRES);
    const size = mix(26, 52, hash(cloud, 3));
    for (let puff = 0; puff < PUFFS; puff++) {
      const along = puff - (PUFFS - 1) / 2;
      const radius = size * (1.25 - 0.35 * Math.abs(along)) * mix(0.8, 1.2, hash(cloud, puff + 9));
      const shape = new THREE.IcosahedronGeometry(radius).rotateY(cloud + puff).rotateX(puff);
      shape
        .scale(1.2, 0.5, 1)
        .translate(along * size, radius * 0.2, size * (hash(puff, cloud) - 0.5));
      const place = [home[0], mix(260, 380, hash(cloud, 4)), home[1]];
      const places = Array.from({ length: shape.attributes.position.count }, () => place).flat();
      puffs.push(shape.setAttribute("home", new THREE.Float32BufferAttribute(places, 3)));
    }
  }
  const material = extend(new THREE.MeshBasicMaterial({ fog: false }), {
    uniforms: { time },
    vertex: {
      common: "uniform float time; attribute vec3 home; varying vec3 vShade;",
      begin_vertex: `
        vec2 eye = ${EYE}.xz;
        vec2 away = fract((home.xz + vec2(${WIND}.0 * time, 0.0) - eye) / ${CLOUD_FIELD_METRES}.0) - 0.5;
        transformed *= 1.0 - smoothstep(0.33, 0.42, length(away));
        transformed.xz += eye + away * ${CLOUD_FIELD_METRES}.0;
        transformed.y += home.y;
        vShade = mix(${glsl("#d3e2f2")}, vec3(1.0), smoothstep(-0.9, 0.3, dot(normal, vec3(${TO_SUN.toArray()}))));`,
    },
    fragment: { common: "varying vec3 vShade;", color_fragment: "diffuseColor.rgb = vShade;" },
  });
  return Object.assign(new THREE.Mesh(THREE.mergeGeometries(puffs), material), {
    frustumCulled: false,
  });
}
