// The server's own kernels as WebAssembly, and the tables that they work on.
// sim/wasm/linking.py says how they are called, and sim/wasm/kernels.py what each does.

import { fromBase64 } from "../net/frames.js";

const PAGE_BYTES = 65536;
// The module's constants lie at the start of memory, and its stack grows down toward them.
const STACK_TOP = 16 * PAGE_BYTES;
const [RESULT, ERROR, FIRST_FREE] = [STACK_TOP, STACK_TOP + 8, STACK_TOP + 16];
const [MOST_READ_NUMBERS, ALL_STAGES] = [128, 15n];

/** The parts of `bytes`, each of which follows its length. */
function* partsOf(bytes) {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  for (let at = 4; at <= bytes.length; at += view.getUint32(at - 4, true) + 4)
    yield bytes.subarray(at, at + view.getUint32(at - 4, true));
}

/**
 * Stores a product of 128 bits. A loop that was vectorised for the server's processor, as with
 * AVX-512, needs one to check its addresses for overflow.
 */
function multiplyWide(memory, address, ...halves) {
  const [lowA, highA, lowB, highB] = halves.map((half) => BigInt.asUintN(64, half));
  const product = ((highA << 64n) | lowA) * ((highB << 64n) | lowB);
  new BigUint64Array(memory.buffer, address, 2).set([product, product >> 64n]);
}

export class Simulation {
  #memory = new WebAssembly.Memory({ initial: STACK_TOP / PAGE_BYTES + 1 });
  #free = FIRST_FREE;
  /** By name. Each has its `address`, `rowBytes` and `rows`. */
  #tables = new Map();
  #arguments = new Map();
  #exports;
  #physics;
  #changing;
  #slots = 0;

  /**
   * `physics` is the message of that name, and the others are what it says to download.
   * @param {WebAssembly.Module} module
   */
  static async create(physics, module, terrain) {
    const simulation = new Simulation(physics);
    const env = {
      __linear_memory: simulation.#memory,
      __stack_pointer: new WebAssembly.Global({ value: "i32", mutable: true }, STACK_TOP),
      __indirect_function_table: new WebAssembly.Table({ initial: 0, element: "anyfunc" }),
      fmod: (a, b) => a % b,
      __multi3: multiplyWide.bind(null, simulation.#memory),
    };
    simulation.#exports = (await WebAssembly.instantiate(module, { env })).exports;
    simulation.#fill(simulation.#namesIn("terrain"), terrain);
    simulation.#put("arrays.tuning", fromBase64(physics.tuning));
    return simulation;
  }

  constructor(physics) {
    this.#physics = physics;
    const own = { slots: [8, 0], numbers: [8, MOST_READ_NUMBERS] };
    for (const [name, [rowBytes, rows]] of Object.entries({ ...physics.tables, ...own }))
      this.#tables.set(name, { address: this.#allocate(rowBytes * rows), rowBytes, rows });
    const names = [...this.#namesIn("arrays"), ...this.#namesIn("dynamics")];
    this.#changing = names.filter((name) => name !== "arrays.tuning");
  }

  /** Leaves only the bodies of an acknowledgement's state, and returns how many they are. */
  restore(state) {
    for (const name of this.#changing) this.bytesOf(name).fill(0);
    this.#fill(this.#physics.state_tables, state);
    const { address } = this.#tables.get("slots");
    this.#slots = partsOf(state).next().value.length / 8;
    this.#call("adopt_bodies", ["arrays", "dynamics"], ...arrayOf(address, 8, this.#slots));
    return this.#slots;
  }

  /** `rows` is a kind's entry in `proxies`. Returns the slot. */
  addNeighbour(rows, { x, y, z, qx, qy, qz, qw, steer, drive }, velocity) {
    const slot = this.#slots++;
    const [body] = ["arrays.bodies", "arrays.params"].map((name, index) => {
      const { address, rowBytes } = this.#tables.get(name);
      this.bytesOf(name).set(rows[index], slot * rowBytes);
      return address + slot * rowBytes;
    });
    // A body starts with its pose.
    new Float64Array(this.#memory.buffer, body).set([x, y, z, qx, qy, qz, qw, ...velocity]);
    this.#call("adopt_neighbour", ["arrays"], BigInt(slot), steer, drive);
    return slot;
  }

  holdInput(slot, { steer, drive, handbrake, pitch, roll, lift }) {
    const controls = [steer, drive, Number(handbrake), pitch, roll, lift];
    this.#call("hold_input", ["arrays", "dynamics"], BigInt(slot), ...controls);
  }

  /** Runs one tick. */
  step() {
    const result = this.#call("begin_tick", ["arrays", "dynamics"], this.#physics.substeps_a_tick);
    const substeps = result.getBigInt64(0, true);
    this.#call("advance", ["arrays", "terrain", "dynamics"], substeps, ALL_STAGES);
  }

  /** A train's car has the `id` 0. */
  readBody(slot) {
    const { address, rows } = this.#tables.get("numbers");
    const out = arrayOf(address, 8, rows);
    const count = this.#call("read_body", ["arrays", "dynamics"], BigInt(slot), ...out);
    const numbers = new Float64Array(this.#memory.buffer, address, count.getUint32(0, true));
    const [id, x, y, z, qx, qy, qz, qw, road, speed, steer, drive, ...wheels] = numbers;
    return { id, x, y, z, qx, qy, qz, qw, road, speed, steer, drive, wheels };
  }

  /** The height of the ground under a point, or minus infinity. `zone` is an index. */
  groundUnder(zone, point) {
    return this.#call("ground_under", ["terrain"], BigInt(zone), ...point).getFloat64(0, true);
  }

  /** Whether a ball gets from one point to another. */
  isClear(zone, from, to, radius) {
    const result = this.#call("path_is_clear", ["terrain"], BigInt(zone), ...from, ...to, radius);
    return Boolean(result.getUint8(0));
  }

  bytesOf(name) {
    const { address, rowBytes, rows } = this.#tables.get(name);
    return new Uint8Array(this.#memory.buffer, address, rowBytes * rows);
  }

  #call(kernel, groups, ...others) {
    const tables = this.#argumentsFor(kernel, groups);
    // numba's statuses for a value and for None.
    if (![0, -2].includes(this.#exports[kernel](RESULT, ERROR, ...tables, ...others)))
      throw new Error(`The simulation failed in ${kernel}.`);
    return new DataView(this.#memory.buffer, RESULT, 8);
  }

  #argumentsFor(kernel, groups) {
    if (!this.#arguments.has(kernel)) {
      const tables = groups.flatMap((group) => this.#namesIn(group));
      const arrays = tables.map((name) => this.#tables.get(name));
      const flat = arrays.flatMap(({ address, rowBytes, rows }) =>
        arrayOf(address, rowBytes, rows),
      );
      this.#arguments.set(kernel, flat);
    }
    return this.#arguments.get(kernel);
  }

  #namesIn(group) {
    return [...this.#tables.keys()].filter((name) => name.startsWith(`${group}.`));
  }

  #fill(names, bytes) {
    [...partsOf(bytes)].forEach((part, index) => this.#put(names[index], part));
  }

  /** Writes a table's first rows. One that is too short moves to twice the room that it needs. */
  #put(name, bytes) {
    const table = this.#tables.get(name);
    if (bytes.length > table.rows * table.rowBytes) {
      table.address = this.#allocate(2 * bytes.length);
      table.rows = (2 * bytes.length) / table.rowBytes;
      this.#arguments.clear();
    }
    this.bytesOf(name).set(bytes);
  }

  #allocate(bytes) {
    const address = this.#free;
    this.#free += Math.ceil(bytes / 16) * 16;
    const lacking = this.#free - this.#memory.buffer.byteLength;
    if (lacking > 0) this.#memory.grow(Math.ceil(lacking / PAGE_BYTES));
    return address;
  }
}

function arrayOf(address, rowBytes, rows) {
  const shape = [BigInt(rows), BigInt(rowBytes)];
  return [0, 0, ...shape, address, ...shape];
}
