// The 3D view.

import { Fleet } from "../models/fleet.js";
import * as THREE from "../vendor/three.js";

export class WorldView {
  camera = { x: 0, z: 0, yaw: 0, zoom() {}, pan() {}, turn() {}, next: () => "chase" };
  #scene = new THREE.Scene();
  #lens = new THREE.PerspectiveCamera(60, 1, 0.2, 2000);
  #sun = new THREE.DirectionalLight("#fff2dc", 2.1);
  #renderer;
  #mirror;
  #fleet;

  constructor(canvas, context, connection, mirror) {
    this.#mirror = mirror;
    this.#renderer = new THREE.WebGLRenderer({ canvas, context });
    this.#renderer.shadowMap.enabled = this.#sun.castShadow = true;
    Object.assign(this.#sun.shadow.camera, { left: -30, right: 30, top: 30, bottom: -30 });
    this.#sun.shadow.mapSize.set(1024, 1024);
    this.#sun.shadow.normalBias = 0.08;
    const world = new THREE.Group();
    world.scale.x = -1;
    const ground = new THREE.Mesh(
      new THREE.PlaneGeometry(2000, 2000, 20, 20).rotateX(-Math.PI / 2),
      new THREE.MeshLambertMaterial({ color: "#7c8494" }),
    );
    ground.receiveShadow = true;
    world.add(ground, this.#sun, this.#sun.target);
    this.#scene.background = new THREE.Color("#bfe0f5");
    this.#scene.add(world, new THREE.HemisphereLight("#d6e8ff", "#9a9480", 1.6));
    this.#fleet = new Fleet(world, connection, mirror);
  }

  draw(now, seconds, _target, zone) {
    const [{ camera }, body] = [this, this.#mirror.myBody];
    const { x, y, z, yaw } = body?.pose ?? { x: 0, y: 0, z: 0, yaw: 0 };
    Object.assign(camera, { x, z, yaw: body?.isVehicle ? yaw : camera.yaw });
    const eye = { x: x - 9 * Math.sin(camera.yaw), y: y + 4, z: z - 9 * Math.cos(camera.yaw) };
    const { clientWidth, clientHeight, width, height } = this.#renderer.domElement;
    if (width !== clientWidth || height !== clientHeight)
      this.#renderer.setSize(clientWidth, clientHeight, false);
    this.#lens.aspect = clientWidth / clientHeight;
    this.#lens.updateProjectionMatrix();
    this.#lens.position.set(-eye.x, eye.y, eye.z);
    this.#lens.lookAt(-x, y + 1.5, z);
    this.#sun.position.set(x - 50, y + 75, z - 40);
    this.#sun.target.position.set(x, y, z);
    this.#fleet.update({ now, seconds, eye, zone, inside: undefined });
    this.#renderer.render(this.#scene, this.#lens);
  }
}
