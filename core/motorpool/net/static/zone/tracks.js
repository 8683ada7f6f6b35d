// Railways, and where a train's cars are on them.

import { mix } from "../maths.js";

const BOGIE_SHARE = 0.35;

export class Track {
  constructor({ name, loop, length, points }) {
    this.name = name;
    this.loop = loop;
    this.length = length;
    this.points = points;
  }

  pointAt(distance) {
    if (this.loop) distance = ((distance % this.length) + this.length) % this.length;
    let [low, high] = [0, this.points.length - 1];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (this.points[middle][0] <= distance) low = middle;
      else high = middle;
    }
    const [from, to] = [this.points[low], this.points[high]];
    const share = (distance - from[0]) / (to[0] - from[0] || 1);
    return {
      x: mix(from[1], to[1], share),
      y: mix(from[2], to[2], share),
      z: mix(from[3], to[3], share),
    };
  }

  poseAt(distance, carLength) {
    const [front, back] = [1, -1].map((way) =>
      this.pointAt(distance + way * BOGIE_SHARE * carLength),
    );
    const yaw = Math.atan2(front.x - back.x, front.z - back.z);
    return { x: (front.x + back.x) / 2, y: (front.y + back.y) / 2, z: (front.z + back.z) / 2, yaw };
  }
}
