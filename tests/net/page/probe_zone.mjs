// Builds the page's zone from a map and its scenery, and prints the ground's height at some places.
// test_scenery.py runs this beside a copy of the page's files.

import { json } from "node:stream/consumers";
import { readScenery } from "./zone/scenery.js";
import { Zone } from "./zone/zone.js";

const { map, scenery, places } = await json(process.stdin);
const zone = new Zone(map, readScenery(new Uint8Array(Buffer.from(scenery, "base64")).buffer));
const heights = places.map(([x, z]) => zone.floorUnder(x, 100, z));
console.log(JSON.stringify({ heights, ids: [...zone.surfaces.ids] }));
