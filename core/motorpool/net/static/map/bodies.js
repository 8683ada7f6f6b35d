// Vehicles and figures in the plain view.

import { ACCENT } from "../zone/colors.js";
import { CARGO, GLASS, paintOf, STRANGER, VOID, WRECK } from "./colors.js";
import { atPose, oval, roundRect } from "./draw.js";

const LEAST_FIGURE_PIXELS = 6;
const OUTLINE_METRES = 0.2;

export function drawFigure(ctx, camera, { pose }, isMe) {
  const radius = Math.max(0.45, LEAST_FIGURE_PIXELS / camera.scale);
  atPose(ctx, pose, () => {
    oval(ctx, VOID, 0, 0, radius * 1.2);
    oval(ctx, isMe ? ACCENT : STRANGER, 0, 0, radius);
    oval(ctx, VOID, 0, radius / 2, radius / 3);
  });
}

/** `cars` are the poses of a train's cars, or else the one pose of the vehicle. */
export function drawVehicle(ctx, vehicle, kind, cars) {
  const { width, car_length } = kind;
  const paint = vehicle.exploded ? WRECK : paintOf(vehicle);
  const part = (ahead, across, along) => {
    roundRect(ctx, VOID, 0, ahead, across + OUTLINE_METRES, along + OUTLINE_METRES, 0.4);
    roundRect(ctx, paint, 0, ahead, across, along, 0.3);
  };
  const length = cars.length > 1 ? Math.min(kind.length, car_length * 0.95) : kind.length;
  ctx.globalAlpha = vehicle.drowned ? 0.4 : 1;
  for (const [car, pose] of cars.entries()) {
    atPose(ctx, pose, () => {
      if (kind.wing_span) part(length * 0.1, kind.wing_span, length * 0.2);
      if (kind.hitch) part(kind.hitch / 2, 0.15, kind.hitch);
      part(0, width, length);
      if (kind.seats && !car) roundRect(ctx, GLASS, 0, length * 0.18, width * 0.8, length * 0.16);
      if (kind.has_rotor) oval(ctx, "rgb(16 20 27 / 25%)", 0, 0, length * 0.6);
      for (const { car: on, offset } of vehicle.planted)
        if (on === car) roundRect(ctx, CARGO, offset[0], offset[2], 0.6, 0.6, 0.08);
    });
  }
  ctx.globalAlpha = 1;
}
