// The page's networking and prediction with no screen, on a clock that the test holds.
// Each line of input is one frame, with what arrived before it. The answer is what was drawn.

import { createInterface } from "node:readline";
import { Connection } from "./net/connection.js";
import { Inputs } from "./net/inputs.js";
import { Mirror } from "./net/mirror.js";
import { Prediction } from "./prediction/prediction.js";

const [address, abilities] = process.argv.slice(2);
const realFetch = fetch;
let outages = Number(abilities === "first-fetch-fails");
let [now, held, socket, sent] = [0, {}, null, []];
Object.assign(globalThis, {
  document: { baseURI: address },
  fetch: (path) =>
    outages-- > 0 ? Promise.reject(new Error("offline")) : realFetch(new URL(path, address)),
  WebSocket: class {
    static OPEN = 1;
    readyState = 1;
    constructor() {
      socket = this;
    }
    send(frame) {
      sent.push(Buffer.from(frame.buffer).toString("base64"));
    }
  },
});
performance.now = () => now;
const realInterval = setInterval;
globalThis.setInterval = () => {};
const connection = new Connection();
const mirror = new Mirror(connection);
const idle = { across: 0, ahead: 0, handbrake: false, pitch: 0, roll: 0, lift: 0 };
const inputs = new Inputs(connection, mirror, { axes: () => ({ ...idle, ...held }) }, { yaw: 0 });
const prediction = new Prediction(connection, mirror, inputs);
globalThis.setInterval = realInterval;
if (abilities === "no-wasm") delete globalThis.WebAssembly;
connection.open();
socket.onopen();

for await (const line of createInterface({ input: process.stdin })) {
  const frame = JSON.parse(line);
  const seconds = frame.seconds - now / 1000;
  [now, held] = [frame.seconds * 1000, frame.held];
  for (const data of frame.arrived)
    socket.onmessage({ data: new Uint8Array(Buffer.from(data, "base64")).buffer });
  if (mirror.myId) await prediction.loading;
  inputs.update();
  mirror.advance(now);
  prediction.apply(now, seconds);
  const entities = [...mirror.vehicles, ...mirror.figures];
  const { correction, isActive } = prediction;
  const poses = Object.fromEntries(entities.map(({ id, pose }) => [id, pose]));
  console.log(
    JSON.stringify({ sent, poses, correction, isActive, time: inputs.clock?.tickAt(now) }),
  );
  sent = [];
}
