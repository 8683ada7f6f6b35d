// Lettering: the words of signs, and the names of buildings over their doors.

import { offsetFrom, TURN } from "../maths.js";
import * as THREE from "../vendor/three.js";
import { cssOf } from "../zone/colors.js";
import { paintedTexture } from "./materials.js";

/** @import {Box} from "../zone/boxes.js" */

// All lettering shares one texture, in cells.
const [COLUMNS, ROWS, CELL_WIDTH, CELL_HEIGHT] = [2, 32, 512, 64];
const [WIDTH, HEIGHT] = [COLUMNS * CELL_WIDTH, ROWS * CELL_HEIGHT];
const [BOARD_METRES, DOOR_METRES, LEAST_WALL_METRES] = [1.1, 2.6, 4.4];

/** @param {Box[]} boxes */
export function letteringOf(boxes) {
  const named = boxes.filter(({ role, name }) => role === "building" && name !== "box");
  // A name that several buildings share, such as "house", tells nobody anything.
  const landmarks = [...Map.groupBy(named, ({ name }) => name).values()].flatMap((same) =>
    same.length === 1 && same[0].top - same[0].base > LEAST_WALL_METRES ? same : [],
  );
  const signs = boxes.filter(({ role }) => role === "sign");
  const lettered = [...signs, ...landmarks].slice(0, COLUMNS * ROWS);
  if (!lettered.length) return [];
  const boards = [];
  const map = paintedTexture(WIDTH, HEIGHT, (ctx) => {
    ctx.font = `700 40px ${getComputedStyle(document.body).fontFamily}`;
    Object.assign(ctx, { textAlign: "center", textBaseline: "middle" });
    lettered.forEach((box, cell) => boards.push(...boardsOf(box, paint(ctx, box, cell))));
  });
  const material = new THREE.MeshLambertMaterial({ map });
  return [new THREE.Mesh(THREE.mergeGeometries(boards), material)];
}

/** Returns the part of the texture that holds the box's words. */
function paint(ctx, { role, name, roof }, cell) {
  const text =
    role === "sign" ? name.replace(/^sign:\s*/i, "") : name.replaceAll("_", " ").toUpperCase();
  const [left, top] = [(cell % COLUMNS) * CELL_WIDTH, Math.floor(cell / COLUMNS) * CELL_HEIGHT];
  const width = Math.min(ctx.measureText(text).width + 48, CELL_WIDTH - 8);
  const [x, y] = [left + CELL_WIDTH / 2, top + CELL_HEIGHT / 2];
  ctx.fillStyle = cssOf(roof);
  ctx.fillRect(left, top, CELL_WIDTH, CELL_HEIGHT);
  ctx.fillStyle = "#fff";
  ctx.fillText(text, x, y + 2, width - 32);
  return { x, y, width, height: CELL_HEIGHT - 6 };
}

/**
 * A building has one on each wall. A sign has one, for those who pass it in the direction of its yaw.
 * @param {Box} box
 */
function boardsOf({ role, x, y, z, yaw, width, height, length, base }, part) {
  const isSign = role === "sign";
  return (isSign ? [0] : [0, 1, 2, 3]).map((side) => {
    const [across, out] = side % 2 ? [length, width] : [width, length];
    const tall = isSign ? 0.9 * height : BOARD_METRES;
    const scale = Math.min(tall / part.height, (0.95 * across) / part.width);
    const board = new THREE.PlaneGeometry(part.width * scale, part.height * scale);
    const { uv } = board.attributes;
    for (let corner = 0; corner < uv.count; corner++) {
      const right = part.x + (0.5 - uv.getX(corner)) * part.width;
      const down = part.y + (0.5 - uv.getY(corner)) * part.height;
      uv.setXY(corner, right / WIDTH, 1 - down / HEIGHT);
    }
    const facing = { x, z, yaw: yaw + (side * TURN) / 4 };
    const [east, north] = offsetFrom(facing, 0, -out / 2 - 0.06);
    const up = isSign ? y : base + DOOR_METRES + tall / 2;
    return board.rotateY(facing.yaw + TURN / 2).translate(east, up, north);
  });
}
