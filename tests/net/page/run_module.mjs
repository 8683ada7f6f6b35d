// Steps the server's WebAssembly module from one state, and prints its tables now and then.
// test_page_physics.py runs this beside a copy of the page's files.

import { json } from "node:stream/consumers";
import { fromBase64 } from "./net/frames.js";
import { Simulation } from "./prediction/simulation.js";

const { address, physics, state, ticks, every, tables } = await json(process.stdin);
const module = await WebAssembly.compileStreaming(fetch(`${address}/${physics.module}`));
const terrain = await (await fetch(`${address}/${physics.terrain}`)).arrayBuffer();
const simulation = await Simulation.create(physics, module, new Uint8Array(terrain));
simulation.restore(fromBase64(state));
const seen = [];
for (const [tick, inputs] of ticks.entries()) {
  for (const [slot, input] of inputs) simulation.holdInput(slot, input);
  simulation.step();
  if ((tick + 1) % every === 0)
    seen.push(tables.map((name) => Buffer.from(simulation.bytesOf(name)).toString("base64")));
}
console.log(JSON.stringify(seen));
