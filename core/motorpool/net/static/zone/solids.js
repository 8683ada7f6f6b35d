// Casts rays at a zone's boxes and mesh, through a bounding volume hierarchy.

const LEAF = 6;
// A node is its bounds, then its first item and their count, or else its second child and 0.
const [FIRST, COUNT, NODE] = [6, 7, 8];

export class Solids {
  #boxes;
  #corners;
  #order;
  #nodes = [];
  #stack = [];
  #from = new Float64Array(3);
  #way = new Float64Array(3);
  #localFrom = new Float64Array(3);
  #localWay = new Float64Array(3);

  /**
   * @param {import("./boxes.js").Box[]} boxes
   * @param {Float32Array} corners Nine numbers for each triangle.
   */
  constructor(boxes, corners = new Float32Array()) {
    this.#boxes = boxes.map(({ x, y, z, yaw, width, height, length }) => ({
      x,
      y,
      z,
      sin: Math.sin(yaw),
      cos: Math.cos(yaw),
      bounds: [-width / 2, -height / 2, -length / 2, width / 2, height / 2, length / 2],
    }));
    this.#corners = corners;
    const count = boxes.length + corners.length / 9;
    this.#order = new Uint32Array(count).map((_, item) => item);
    if (count) this.#split(this.#boundsOfItems(), 0, count);
  }

  /** The share of the way from one point to another that is free. A box hides nothing inside it. */
  cast(fromX, fromY, fromZ, toX, toY, toZ) {
    const nodes = this.#nodes;
    const stack = this.#stack;
    const from = fill(this.#from, fromX, fromY, fromZ);
    const way = fill(this.#way, toX - fromX, toY - fromY, toZ - fromZ);
    let free = 1;
    let depth = nodes.length ? 1 : 0;
    stack[0] = 0;
    while (depth) {
      const node = stack[--depth];
      if (entry(nodes, node, from, way) >= free) continue;
      const first = nodes[node + FIRST];
      if (!nodes[node + COUNT]) {
        stack[depth++] = first;
        stack[depth++] = node + NODE;
      }
      for (let at = first; at < first + nodes[node + COUNT]; at++) {
        const item = this.#order[at];
        const box = this.#boxes[item];
        const share = box ? this.#hitBox(box) : this.#hitTriangle(item - this.#boxes.length);
        if (share >= 0 && share < free) free = share;
      }
    }
    return free;
  }

  #hitBox({ x, y, z, sin, cos, bounds }) {
    const way = this.#way;
    const east = this.#from[0] - x;
    const north = this.#from[2] - z;
    fill(this.#localFrom, east * cos - north * sin, this.#from[1] - y, east * sin + north * cos);
    fill(this.#localWay, way[0] * cos - way[2] * sin, way[1], way[0] * sin + way[2] * cos);
    return entry(bounds, 0, this.#localFrom, this.#localWay);
  }

  /** By the method of Möller and Trumbore. */
  #hitTriangle(triangle) {
    const c = this.#corners;
    const at = 9 * triangle;
    const way = this.#way;
    const ax = c[at + 3] - c[at];
    const ay = c[at + 4] - c[at + 1];
    const az = c[at + 5] - c[at + 2];
    const bx = c[at + 6] - c[at];
    const by = c[at + 7] - c[at + 1];
    const bz = c[at + 8] - c[at + 2];
    const sx = this.#from[0] - c[at];
    const sy = this.#from[1] - c[at + 1];
    const sz = this.#from[2] - c[at + 2];
    const px = way[1] * bz - way[2] * by;
    const py = way[2] * bx - way[0] * bz;
    const pz = way[0] * by - way[1] * bx;
    const qx = sy * az - sz * ay;
    const qy = sz * ax - sx * az;
    const qz = sx * ay - sy * ax;
    const determinant = ax * px + ay * py + az * pz;
    const u = (sx * px + sy * py + sz * pz) / determinant;
    const v = (way[0] * qx + way[1] * qy + way[2] * qz) / determinant;
    return u >= 0 && v >= 0 && u + v <= 1 ? (bx * qx + by * qy + bz * qz) / determinant : Infinity;
  }

  #boundsOfItems() {
    const [all, corners] = [new Float64Array(6 * this.#order.length), this.#corners];
    this.#boxes.forEach(({ x, y, z, sin, cos, bounds: [, , , across, up, along] }, item) => {
      const east = Math.abs(across * cos) + Math.abs(along * sin);
      const north = Math.abs(across * sin) + Math.abs(along * cos);
      all.set([x - east, y - up, z - north, x + east, y + up, z + north], 6 * item);
    });
    for (let from = 0, to = 6 * this.#boxes.length; from < corners.length; from += 9, to += 6) {
      for (let axis = 0; axis < 3; axis++) {
        const at = from + axis;
        all[to + axis] = Math.min(corners[at], corners[at + 3], corners[at + 6]);
        all[to + axis + 3] = Math.max(corners[at], corners[at + 3], corners[at + 6]);
      }
    }
    return all;
  }

  /** Adds a node for these items, and parts them at their mean along its longest side. */
  #split(bounds, first, end) {
    const [nodes, order, node] = [this.#nodes, this.#order, this.#nodes.length];
    nodes.push(Infinity, Infinity, Infinity, -Infinity, -Infinity, -Infinity, first, end - first);
    for (let at = first; at < end; at++) {
      for (let axis = 0, item = 6 * order[at]; axis < 3; axis++) {
        nodes[node + axis] = Math.min(nodes[node + axis], bounds[item + axis]);
        nodes[node + axis + 3] = Math.max(nodes[node + axis + 3], bounds[item + axis + 3]);
      }
    }
    if (end - first <= LEAF) return;
    const sides = [0, 1, 2].map((axis) => nodes[node + axis + 3] - nodes[node + axis]);
    const axis = sides.indexOf(Math.max(...sides));
    const placeOf = (at) => bounds[6 * order[at] + axis] + bounds[6 * order[at] + axis + 3];
    let [mean, middle] = [0, first];
    for (let at = first; at < end; at++) mean += placeOf(at) / (end - first);
    for (let at = first; at < end; at++) {
      if (placeOf(at) >= mean) continue;
      const item = order[at];
      order[at] = order[middle];
      order[middle++] = item;
    }
    if (middle === first || middle === end) middle = (first + end) >> 1;
    this.#split(bounds, first, middle);
    [nodes[node + FIRST], nodes[node + COUNT]] = [nodes.length, 0];
    this.#split(bounds, middle, end);
  }
}

function fill(vector, x, y, z) {
  vector[0] = x;
  vector[1] = y;
  vector[2] = z;
  return vector;
}

/** Where a ray enters the bounds that start at `at`: below 0 from inside, and Infinity for a miss. */
function entry(bounds, at, from, way) {
  let enters = -Infinity;
  let leaves = Infinity;
  for (let axis = 0; axis < 3; axis++) {
    const low = bounds[at + axis] - from[axis];
    const high = bounds[at + axis + 3] - from[axis];
    if (way[axis]) {
      enters = Math.max(enters, Math.min(low / way[axis], high / way[axis]));
      leaves = Math.min(leaves, Math.max(low / way[axis], high / way[axis]));
    } else if (low > 0 || high < 0) return Infinity;
  }
  return enters <= leaves && leaves >= 0 ? enters : Infinity;
}
