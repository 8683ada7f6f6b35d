// All that moves in the 3D view.

import * as THREE from "../vendor/three.js";

const MOST = 1024;
const FIGURE = { width: 0.5, height: 1.8, length: 0.3 };

export class Fleet {
  #mirror;
  #boxes = new THREE.InstancedMesh(
    new THREE.BoxGeometry().translate(0, 0.5, 0),
    new THREE.MeshLambertMaterial(),
    MOST,
  );

  constructor(world, _connection, mirror) {
    this.#mirror = mirror;
    this.#boxes.frustumCulled = false;
    this.#boxes.castShadow = true;
    this.#boxes.setColorAt(0, new THREE.Color());
    world.add(this.#boxes);
  }

  update({ now: _now, seconds: _seconds, eye: _eye, zone: _zone, inside }) {
    const [mirror, boxes, place] = [this.#mirror, this.#boxes, new THREE.Object3D()];
    boxes.count = 0;
    for (const entity of [...mirror.vehicles, ...mirror.figures].slice(0, MOST)) {
      if (entity === inside) continue;
      const [{ pose }, size] = [entity, mirror.kindOf(entity) ?? FIGURE];
      place.position.set(pose.x, pose.y, pose.z);
      place.quaternion.set(pose.qx, pose.qy, pose.qz, pose.qw);
      place.scale.set(size.width, size.height, size.length);
      place.updateMatrix();
      boxes.setColorAt(boxes.count, new THREE.Color(entity.paint ?? "#c9ced6"));
      boxes.setMatrixAt(boxes.count++, place.matrix);
    }
    boxes.instanceMatrix.needsUpdate = boxes.instanceColor.needsUpdate = true;
  }
}
