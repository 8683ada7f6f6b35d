// Draws a frame of the map, layer by layer.

import { byId } from "../dom.js";
import { Buildings, drawBuildings, drawShadows } from "./buildings.js";
import { Camera } from "./camera.js";
import { ACCENT, SHADOW } from "./colors.js";
import { atPose, drawBeyond, stroke } from "./draw.js";
import { Effects } from "./effects.js";
import { drawFigure } from "./figures.js";
import { Ground } from "./ground.js";
import { drawLabels } from "./labels.js";
import { drawGroundMarks, drawUprightMarks } from "./markers.js";
import { Minimap } from "./minimap.js";
import { Terrain } from "./terrain.js";
import { Track } from "./tracks.js";
import { drawVehicle } from "./vehicles.js";

const MOST_DENSITY = 2;
const ALOFT_METRES = 2;
const [SETTLE_SECONDS, RESTING_FRAME_SECONDS] = [0.5, 1];
const BARE = {
  bounds: null,
  boxes: [],
  walls: [],
  tracks: [],
  spawn_points: [],
  surface_names: {},
};

export class PlainView {
  camera = new Camera();
  #canvas = byId("map");
  #ctx = this.#canvas.getContext("2d");
  #mirror;
  #screen;
  #zone;
  #effects;
  #view = "";
  #stirredAt = 0;
  #drawnAt = 0;

  constructor(connection, mirror, screen) {
    this.#mirror = mirror;
    this.#screen = screen;
    this.#enter(BARE);
    connection.on("map", (map) => this.#enter(map));
    connection.on("events", ({ events }) => {
      for (const event of document.hidden ? [] : events) {
        const vehicle = mirror.vehicle(event.vehicle);
        if (vehicle) this.#effects.happen(event, vehicle.pose);
      }
    });
  }

  get zone() {
    return this.#zone;
  }

  /** It stays on top of `canvas`, blank, and takes the keys and drags. */
  hide(canvas) {
    this.#canvas.width = this.#canvas.height = 1;
    this.#canvas.before(canvas);
  }

  /** `target` is the vehicle that the player's actions would reach. */
  draw(now, seconds, target) {
    const [ctx, camera, mirror, zone] = [this.#ctx, this.camera, this.#mirror, this.#zone];
    const density = this.#fit();
    camera.follow(mirror.myBody, this.heightOf(mirror.myVehicle), seconds);
    if (!this.#isDue(now, target)) return;
    zone.ground.draw(ctx, camera, density);
    ctx.setTransform(density, 0, 0, density, 0, 0);
    ctx.save();
    camera.applyTo(ctx);
    const buildings = zone.buildings.inView(camera);
    const isAloft = ({ pose }) => pose.y > zone.terrain.surfaceAt(pose.x, pose.z) + ALOFT_METRES;
    // The lowest first, so that a load lies on its deck and an aircraft passes over both.
    const vehicles = mirror.vehicles.toSorted((a, b) => a.pose.y - b.pose.y);
    const entities = [...vehicles, ...mirror.figures];
    drawBuildings(
      ctx,
      camera,
      buildings.filter(({ isLow }) => isLow),
    );
    this.#drawMarkings(seconds);
    const [markers, routes] = [this.#screen.markers, this.#screen.ofType("route")];
    drawGroundMarks(ctx, camera, markers, routes);
    if (target && target !== mirror.myVehicle) this.#drawHalo(target);
    for (const entity of entities) if (!isAloft(entity)) this.#drawEntity(entity, now, seconds);
    drawShadows(ctx, buildings);
    drawBuildings(
      ctx,
      camera,
      buildings.filter(({ isLow }) => !isLow),
    );
    for (const entity of entities) if (isAloft(entity)) this.#drawEntity(entity, now, seconds);
    this.#effects.drawPuffs(ctx, seconds);
    drawUprightMarks(ctx, camera, markers);
    ctx.restore();
    drawLabels(ctx, camera, mirror, buildings);
    zone.minimap.draw(camera, mirror, markers, routes);
  }

  /** How high an aircraft is above the ground, the water or a roof. Anything else gives 0. */
  heightOf(vehicle) {
    if (!vehicle || !this.#mirror.kindOf(vehicle).flies) return 0;
    const [{ terrain, buildings }, { pose }] = [this.#zone, vehicle];
    const below = Math.max(terrain.surfaceAt(pose.x, pose.z), buildings.roofUnder(pose));
    return Math.max(pose.y - below, 0);
  }

  /** A picture in which nothing moves is rarely drawn again, which spares a battery. */
  #isDue(now, target) {
    const { x, z, scale, width, height } = this.camera;
    const place = [x, z, scale].map((value) => value.toFixed(2));
    const revisions = [this.#mirror.revision, this.#screen.worldRevision];
    const view = [place, width, height, devicePixelRatio, revisions, target?.id].join();
    const isAnimated = this.#effects.isBusy || this.#zone.ground.isRough;
    if (view !== this.#view || isAnimated) [this.#view, this.#stirredAt] = [view, now];
    if (now - this.#stirredAt > SETTLE_SECONDS && now - this.#drawnAt < RESTING_FRAME_SECONDS)
      return false;
    this.#drawnAt = now;
    return true;
  }

  #enter(map) {
    const terrain = new Terrain(map);
    const [buildings, tracks] = [
      new Buildings(map.boxes, terrain),
      map.tracks.map((track) => new Track(track)),
    ];
    const walls = new Path2D(
      map.walls.map(([x1, z1, x2, z2]) => `M${x1} ${z1}L${x2} ${z2}`).join(""),
    );
    const minimap = new Minimap(map, terrain, buildings, tracks);
    this.#zone = { map, terrain, buildings, tracks, walls, minimap, ground: new Ground(terrain) };
    this.#effects = new Effects();
    this.camera.enter(map);
  }

  #fit() {
    const [canvas, density] = [this.#canvas, Math.min(devicePixelRatio, MOST_DENSITY)];
    Object.assign(this.camera, {
      width: canvas.clientWidth || 1,
      height: canvas.clientHeight || 1,
    });
    for (const side of ["width", "height"]) {
      const pixels = Math.round(this.camera[side] * density);
      if (canvas[side] !== pixels) canvas[side] = pixels;
    }
    return density;
  }

  #drawMarkings(seconds) {
    const [ctx, camera, { map, tracks, walls }] = [this.#ctx, this.camera, this.#zone];
    const bay = new Path2D("M-2 3.4V-3.4H2V3.4");
    for (const {
      position: [x, , z],
      yaw,
    } of camera.scale > 3 ? map.spawn_points : []) {
      if (camera.sees(x, z, 5))
        atPose(ctx, { x, z, yaw }, () => stroke(ctx, bay, "rgb(255 255 255 / 45%)", 0.14));
    }
    for (const track of tracks) track.draw(ctx, camera);
    this.#effects.drawMarks(ctx, seconds);
    stroke(ctx, walls, SHADOW, Math.max(0.9, 3 / camera.scale));
    stroke(ctx, walls, "#dcd8d0", Math.max(0.35, 1.5 / camera.scale));
    if (!map.bounds) return;
    const [minX, minZ, maxX, maxZ] = map.bounds;
    drawBeyond(ctx, map.bounds, camera.area, "rgb(16 20 27 / 72%)");
    stroke(ctx, new Path2D(`M${minX} ${minZ}H${maxX}V${maxZ}H${minX}Z`), ACCENT, 2 / camera.scale);
  }

  #drawHalo(vehicle) {
    const { width, length } = this.#mirror.kindOf(vehicle);
    const halo = new Path2D();
    halo.roundRect(-width / 2 - 0.5, -length / 2 - 0.5, width + 1, length + 1, 0.9);
    atPose(this.#ctx, vehicle.pose, () => stroke(this.#ctx, halo, ACCENT, 2 / this.camera.scale));
  }

  #drawEntity(entity, now, seconds) {
    const [ctx, camera, mirror] = [this.#ctx, this.camera, this.#mirror];
    if (!entity.isVehicle) {
      const isDead = mirror.players.get(entity.id)?.alive === false;
      return drawFigure(ctx, camera, entity, { isMe: entity.id === mirror.myId, isDead });
    }
    const [kind, { x, y, z, road }] = [mirror.kindOf(entity), entity.pose];
    const track = this.#zone.tracks.find(({ name }) => name === entity.track);
    const behind = (_, car) => track.poseAt(road - (car + 1) * kind.car_length, kind.car_length);
    const cars = track ? Array.from({ length: kind.cars - 1 }, behind) : [];
    const isNear = camera.sees(x, z, kind.length + 20);
    const { terrain } = this.#zone;
    const isAfloat = kind.has_hull && terrain.surfaceAt(x, z) > Math.max(terrain.heightAt(x, z), y);
    if (camera.sees(x, z, 10)) this.#effects.follow(entity, kind, isAfloat, seconds);
    const height = isNear ? this.heightOf(entity) : 0;
    drawVehicle(ctx, camera, entity, kind, { cars, height, seconds: now });
  }
}
