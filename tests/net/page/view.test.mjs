// Unit tests of the 3D view's cameras, levels of detail, borders and quality.
// test_mirror.py runs them beside a copy of the page's files.

import assert from "node:assert/strict";
import { test } from "node:test";
import { attitudeOf, hash } from "./maths.js";
import { Cameras } from "./view/cameras.js";
import { CELLS, Patches } from "./view/patches.js";
import { Quality } from "./view/quality.js";
import { FARTHEST, surfaceTexels } from "./view/surface_texels.js";
import { Solids } from "./zone/solids.js";
import { Terrain } from "./zone/terrain.js";
import { Zone } from "./zone/zone.js";

const FRAME = 1 / 60;
const MAP = { bounds: null, water_level: null, lowest: 0, boxes: [], surface_names: {} };
const CAR = { length: 4.2, width: 1.8, height: 1.4, wing_span: null, cars: 1 };

function heightsOf(side, metres, heightAt) {
  const levels = new Uint16Array(side * side).map(
    (_, at) => 1000 * heightAt(at % side, Math.floor(at / side)),
  );
  const area = [0, 0, metres, metres];
  return { area, columns: side, rows: side, levels, low: 0, metres_per_level: 0.001 };
}

function rig({ boxes = [], heights = null, corners, isVehicle = true, calm = false } = {}) {
  const map = { ...MAP, boxes: boxes.map((box) => ({ name: "box", yaw: 0, ...box })) };
  const mesh = corners && { corners: new Float32Array(corners), surface: null };
  const zone = new Zone(map, { heights, surfaces: null, mesh });
  const [body, trailer] = [{ isVehicle }, {}];
  const vehicle = (id) => (id ? trailer : undefined);
  const mirror = { myId: "ada", myBody: body, kindOf: () => CAR, vehicle };
  const camera = new Cameras(mirror, { matches: calm });
  const put = ({ x = 0, z = 0, yaw = 0, speed = 0 }, frames = 1, seconds = FRAME) => {
    const attitude = attitudeOf(0, Math.sin(yaw / 2), 0, Math.cos(yaw / 2));
    body.pose = { x, y: zone.terrain.heightAt(x, z), z, speed, ...attitude };
    for (let frame = 0; frame < frames; frame++) camera.update(zone, seconds);
  };
  return { zone, body, camera, put };
}

test("in no frame does the camera get behind a wall or over a ceiling", () => {
  const { camera, put } = rig({
    boxes: [
      { center: [0, 10, -3.1], size: [200, 20, 0.2] },
      { center: [0, 3, 0], size: [200, 0.4, 200] },
    ],
    corners: [3, -50, -200, 3, -50, 200, 3, 200, 0],
  });
  for (const name of ["Chase", "Orbit", "Overhead"]) {
    if (name === "Orbit") camera.next();
    if (name !== "Chase") assert.equal(camera.next(), name);
    for (let frame = 0; frame < 600; frame++) {
      camera.turn(9, 14 * Math.sin(frame / 20));
      put({ yaw: frame / 40 });
      const { x, y, z } = camera.eye;
      assert.ok(x < 2.9 && y < 2.7 && y > 0.3 && z > -2.9, `${name}: ${[x, y, z]}`);
    }
  }
});

test("the camera sees over the hill that its vehicle comes down", () => {
  const heights = heightsOf(65, 64, (_, v) => Math.max(30 - v, 0));
  const { zone, body, camera, put } = rig({ heights });
  for (let z = 5; z < 45; z += 0.2) {
    put({ x: 30, z });
    assert.ok(zone.isClear(camera.eye, 30, body.pose.y + 1, z), `at ${z}`);
    assert.ok(camera.distance > 6);
  }
});

test("a vehicle keeps its place before the camera, however uneven the frames are", () => {
  const { camera, put } = rig({ heights: heightsOf(2, 1000, (_, v) => 50 * v) });
  const gaps = [];
  for (let [frame, z] = [0, 10]; frame < 400; frame++) {
    const seconds = 0.005 + 0.04 * hash(frame, 1);
    put({ x: 9, z: (z += 30 * seconds), speed: 30 }, 1, seconds);
    gaps.push([z - camera.eye.z, camera.eye.y - z / 20]);
  }
  for (const [back, up] of gaps.slice(300))
    assert.ok(Math.hypot(back - gaps[300][0], up - gaps[300][1]) < 1e-4);
});

test("the camera swings behind a vehicle, but only the player turns it round a walker", () => {
  for (const isVehicle of [true, false]) {
    const { camera, put } = rig({ isVehicle });
    put({});
    put({ yaw: 2 }, 200);
    assert.ok(Math.abs(camera.yaw - (isVehicle ? 2 : 0)) < 0.01);
    camera.turn(100, 0);
    put({ yaw: 2, speed: 5 }, 400);
    assert.ok(Math.abs(camera.yaw - (isVehicle ? 2 : 0.6)) < 0.01);
  }
});

test("the camera stands behind a trailer too", () => {
  const { body, camera, put } = rig();
  body.towing = 2;
  put({}, 200);
  assert.ok(camera.eye.z < -2 * CAR.length - 2);
});

test("speed widens the view, unless the player has asked for less motion", () => {
  const [lively, calm] = [false, true].map((calm) => {
    const { camera, put } = rig({ calm });
    put({ speed: 40 }, 200);
    return camera.fov;
  });
  assert.ok(lively > 60 && calm === 55);
});

test("a ray among many solids hits what it would hit among each alone", () => {
  const random = (item, part, metres) => (hash(item, part) - 0.5) * metres;
  const boxes = Array.from({ length: 60 }, (_, item) => ({
    ...{ x: random(item, 1, 80), y: random(item, 2, 10), z: random(item, 3, 80) },
    ...{ yaw: item, width: 9, height: 3, length: 1 },
  }));
  const corners = new Float32Array(9 * 200).map(
    (_, at) => random(Math.floor(at / 9), 4 + (at % 3), at % 3 === 1 ? 10 : 80) + random(at, 7, 9),
  );
  const each = boxes.map((box) => new Solids([box]));
  for (let at = 0; at < corners.length; at += 9)
    each.push(new Solids([], corners.slice(at, at + 9)));
  const [all, shares] = [new Solids(boxes, corners), []];
  for (let ray = 0; ray < 200; ray++) {
    const ends = [40, 9, 40, 40, 9, 40].map((metres, part) => random(ray, 10 + part, metres));
    shares.push(all.cast(...ends));
    assert.equal(shares.at(-1), Math.min(...each.map((one) => one.cast(...ends))));
  }
  assert.ok(shares.includes(1) && shares.some((share) => share < 1));
  const turned = new Solids([
    { x: 0, y: 0, z: 0, yaw: Math.PI / 4, width: 1, height: 2, length: 20 },
  ]);
  assert.deepEqual([turned.cast(5, 3, 5, 5, -1, 5), turned.cast(-5, 3, 5, -5, -1, 5)], [0.5, 1]);
});

for (const [name, heights] of Object.entries({
  "a large heightmap with thin ridges": heightsOf(
    1025,
    1024,
    (u, v) => (u % 100 === 37 ? 1 : 0) + 10 + 9 * Math.sin(u / 40) * Math.cos(v / 30),
  ),
  "a saddle of four pixels": heightsOf(2, 1024, (u, v) => (u === v ? 60 : 0)),
})) {
  test(`the ground is drawn where it is, on ${name}`, () => {
    const terrain = new Terrain(MAP, heights);
    const patches = new Patches(terrain, 2048);
    const eye = { x: 535, y: terrain.heightAt(535, 500) + 3, z: 500 };
    patches.choose(eye, 1700, 0.004, () => true);
    assert.ok(patches.count < 1500);
    let covered = 0;
    for (let patch = 0; patch < patches.count; patch++) {
      const [left, bottom, step] = patches.chosen.slice(4 * patch);
      covered += (CELLS * step) ** 2;
      for (let probe = 0; probe < 40; probe++) {
        const [u, v] = [1, 2].map((axis) => CELLS * hash(patch * 40 + probe, axis));
        const at = (u, v) => terrain.heightAtSample(left + u * step, bottom + v * step);
        const isFar = Number((u % 1) + (v % 1) > 1);
        const [cornerU, cornerV, way] = [
          Math.floor(u) + isFar,
          Math.floor(v) + isFar,
          1 - 2 * isFar,
        ];
        const corner = at(cornerU, cornerV);
        const drawn =
          corner +
          (at(cornerU + way, cornerV) - corner) * Math.abs(u - cornerU) +
          (at(cornerU, cornerV + way) - corner) * Math.abs(v - cornerV);
        const [x, z] = [(left + u * step) * terrain.stepX, (bottom + v * step) * terrain.stepZ];
        const metres = Math.max(Math.hypot(x - eye.x, drawn - eye.y, z - eye.z), 4);
        assert.ok(Math.abs(drawn - at(u, v)) <= 0.004 * metres, `at ${x}, ${z}`);
      }
    }
    assert.ok(Number.isInteger(Math.sqrt(covered)) && covered * terrain.stepX ** 2 > 3400 ** 2);
  });
}

test("a border that the grid gives as stairs is found to be straight", () => {
  const [side, lineAt] = [64, (column) => 10 + (column + 0.5) / 8];
  const ids = new Uint8Array(side * side).map(
    (_, at) => Math.floor(at / side) + 0.5 > lineAt(at % side),
  );
  const texels = surfaceTexels({ ids, columns: side, rows: side }, [
    { rgb: [1, 1, 1] },
    { rgb: [2, 2, 2] },
  ]);
  for (let column = 8; column < 56; column++) {
    const row = Math.floor(lineAt(column) - 0.5);
    const found = row + 0.5 + texels[4 * (row * side + column) + 3] / FARTHEST;
    assert.ok(Math.abs(found - lineAt(column)) < 0.03);
  }
});

/** The levels' pixels over some minutes, on a machine whose frames take `secondsAt(level)`. */
function levelsOn(secondsAt, choice = null) {
  const [quality, seen] = [new Quality(choice), []];
  for (let time = 0; time < 300; time += secondsAt(quality.level, time)) {
    quality.observe(secondsAt(quality.level, time));
    if (seen.at(-1) !== quality.level.pixels) seen.push(quality.level.pixels);
  }
  return seen;
}

test("the resolution falls only while that makes slow frames faster", () => {
  const slow = ({ pixels }) => Math.max(0.06 * pixels ** 2, FRAME);
  assert.deepEqual(levelsOn(slow), [1, 0.75, 0.6]);
  assert.deepEqual(levelsOn(slow, "high"), [1]);
  assert.deepEqual(
    levelsOn((_, time) => (time % 5 < FRAME ? 0.5 : FRAME)),
    [1],
  );
  assert.deepEqual(
    levelsOn(() => 1 / 30),
    [1, 0.75, 0.6, 0.5, 1],
  );
  assert.deepEqual(
    levelsOn((level, time) => (time < 9 ? slow(level) : FRAME)),
    [1, 0.75, 0.6, 0.75, 1],
  );
});
