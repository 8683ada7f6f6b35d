// The 3D view. All but its lens is placed in the server's left-handed coordinates, under one mirror.

import { clamp } from "../maths.js";
import { Fleet } from "../models/fleet.js";
import * as THREE from "../vendor/three.js";
import { Zone } from "../zone/zone.js";
import { buildingsOf } from "./buildings.js";
import { Cameras } from "./cameras.js";
import { Edge } from "./edge.js";
import { Ground } from "./ground.js";
import { GroundData } from "./ground_shader.js";
import { Markers } from "./markers.js";
import { dispose } from "./materials.js";
import { Quality } from "./quality.js";
import { railsOf } from "./rails.js";
import { Routes } from "./routes.js";
import { letteringOf } from "./signs.js";
import { Sky } from "./sky.js";
import { treesOf } from "./trees.js";
import { Water } from "./water.js";
import { zoneMesh } from "./zone_mesh.js";

/** @import {Frame} from "./scene.js" */

const MOST_DENSITY = 2;
const FAR_METRES = 1700;
const MOST_FOV = 92;
const CALM = matchMedia("(prefers-reduced-motion: reduce)");
const { degToRad, radToDeg } = THREE.MathUtils;

export class WorldView {
  isFlat = false;
  #scene = new THREE.Scene();
  #world = new THREE.Group();
  #lens = new THREE.PerspectiveCamera();
  /** From the server's coordinates to the screen's. */
  #toScreen = new THREE.Matrix4();
  #frustum = new THREE.Frustum();
  #point = new THREE.Vector3();
  /** The clock of all that is animated for show. */
  #time = { value: 0 };
  #groundData;
  #sky = new Sky(this.#time);
  #routes = new Routes(this.#time);
  #shown = { width: 0, height: 0, density: 0, level: null, zone: null, now: 0 };
  #fleetFrame = { now: 0, seconds: 0, eye: null, zone: null, inside: undefined };
  #scenery = new THREE.Group();
  #ground;
  #water;
  #edge;
  #markers;
  #fleet;
  #renderer;
  #quality;

  /** @param {WebGL2RenderingContext} context */
  constructor(context, connection, mirror, graphics) {
    this.camera = new Cameras(mirror, CALM);
    this.#quality = new Quality(graphics);
    this.#groundData = new GroundData(graphics === "low" ? 1 : 4);
    this.#renderer = new THREE.WebGLRenderer({ canvas: context.canvas, context });
    this.#renderer.shadowMap.enabled = true;
    this.#markers = new Markers(mirror, { ...this.#groundData.uniforms, time: this.#time });
    this.#world.scale.x = -1;
    this.#world.add(this.#sky, this.#markers, this.#routes);
    this.#scene.add(this.#world);
    this.#scene.fog = this.#sky.fog;
    this.#fleet = new Fleet(this.#world, connection, mirror);
  }

  /** @param {Frame} frame */
  draw(frame) {
    const { now, seconds, zone } = frame;
    const { camera } = this;
    this.#quality.observe(now - this.#shown.now);
    this.#shown.now = now;
    this.#fit(frame);
    if (zone !== this.#shown.zone) this.#enter(zone);
    if (!CALM.matches) this.#time.value += seconds;
    camera.update(zone, seconds);
    const { eye } = camera;
    const height = Math.max(eye.y - zone.terrain.surfaceAt(eye.x, eye.z), 0);
    const far = FAR_METRES + 4 * height;
    this.#aim(frame, far);
    this.#ground.update(eye, far, this.#quality.level.tolerance);
    this.#water?.update(eye, far);
    const place = this.#point.set(camera.x, eye.y, camera.z);
    this.#edge?.update(place);
    place.y = Math.max(eye.y - height, eye.y - 60);
    this.#sky.update(eye, far, place, camera.yaw, Math.max(1.6 * camera.distance, 3 * height));
    this.#markers.update(frame);
    this.#routes.update(frame);
    const fleetFrame = this.#fleetFrame;
    fleetFrame.now = now;
    fleetFrame.seconds = seconds;
    fleetFrame.eye = eye;
    fleetFrame.zone = zone;
    fleetFrame.inside = camera.inside;
    this.#fleet.update(fleetFrame);
    this.#renderer.render(this.#scene, this.#lens);
  }

  /** @returns {[number, number]} */
  project(place, above) {
    const { width, height } = this.#shown;
    const point = this.#onScreen(place, above);
    if (point) return [((1 + point.x) * width) / 2, ((1 - point.y) * height) / 2];
    // Ahead is up and behind is down, as on the minimap.
    const { x, z, yaw } = this.camera;
    const [bearing, out] = [Math.atan2(place.x - x, place.z - z) - yaw, 10 * (width + height)];
    return [width / 2 + out * Math.sin(bearing), height / 2 - out * Math.cos(bearing)];
  }

  sees(place, above) {
    const { x, y, z } = this.#lifted(place, above);
    return (
      Boolean(this.#onScreen(place, above)) && this.#shown.zone.isClear(this.camera.eye, x, y, z)
    );
  }

  #lifted({ x, y, z }, above) {
    return this.#point.set(x, Math.max(y, this.#shown.zone?.terrain.surfaceAt(x, z)) + above, z);
  }

  /** From −1 to 1 across the screen and up it, or null. */
  #onScreen(place, above) {
    const point = this.#lifted(place, above).applyMatrix4(this.#toScreen);
    return Math.max(Math.abs(point.x), Math.abs(point.y), Math.abs(point.z)) <= 1 ? point : null;
  }

  #fit({ width, height }) {
    const shown = this.#shown;
    const { level } = this.#quality;
    const density = Math.min(devicePixelRatio, MOST_DENSITY) * level.pixels;
    if (level.shadows !== shown.level?.shadows) this.#sky.shadows = level.shadows;
    if (width === shown.width && height === shown.height && density === shown.density) return;
    Object.assign(shown, { width, height, density, level });
    this.#renderer.setDrawingBufferSize(width, height, density);
  }

  #aim({ width, height }, far) {
    const { eye, rotation, fov, distance, inside } = this.camera;
    const lens = this.#lens;
    const upright = Math.tan(degToRad(fov / 2)) * Math.max(height / width, 1);
    lens.fov = Math.min(2 * radToDeg(Math.atan(upright)), MOST_FOV);
    lens.aspect = width / height;
    // The further out the near plane is, the better depth tells far things apart.
    lens.near = inside ? 0.1 : clamp(distance * 0.02, 0.1, distance > 40 ? 4 : 0.25);
    lens.far = far;
    lens.updateProjectionMatrix();
    lens.position.set(-eye.x, eye.y, eye.z);
    // Mirrored, and turned about, because a lens looks along its −Z.
    lens.quaternion.set(rotation.x, -rotation.y, -rotation.z, rotation.w);
    lens.rotateY(Math.PI).updateMatrixWorld();
    this.#toScreen.multiplyMatrices(lens.projectionMatrix, lens.matrixWorldInverse);
    this.#frustum.setFromProjectionMatrix(this.#toScreen.scale(this.#world.scale));
  }

  /** @param {Zone} zone */
  #enter(zone) {
    this.#shown.zone = zone;
    const { maxTextureSize } = this.#renderer.capabilities;
    const fits = (grid) => !grid || Math.max(grid.columns, grid.rows) <= maxTextureSize;
    const drawn = fits(zone.terrain.heights) && fits(zone.surfaces) ? zone : new Zone(zone.map);
    const [{ terrain }, { uniforms }] = [drawn, this.#groundData];
    this.#groundData.enter(drawn);
    this.#ground = new Ground(terrain, uniforms, this.#frustum);
    const wet = this.#ground.areaBelow(terrain.waterLevel);
    this.#water = wet && new Water(wet, { ...uniforms, time: this.#time });
    this.#edge = zone.map.bounds && new Edge(zone.map.bounds);
    const parts = [
      ...[this.#ground, this.#water, this.#edge, zone.mesh && zoneMesh(zone, uniforms)],
      ...[
        ...buildingsOf(zone),
        ...letteringOf(zone.boxes),
        ...treesOf(zone),
        ...railsOf(zone.map.tracks),
      ],
    ];
    const old = this.#scenery;
    this.#world.add((this.#scenery = new THREE.Group().add(...parts.filter(Boolean))));
    // After this frame, so that the new materials take over the old ones' compiled shaders.
    queueMicrotask(() => dispose(old));
  }
}
