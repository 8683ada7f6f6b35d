// Sends the player's controls to the server, as walking or as driving.

import { writeInput } from "./frames.js";

const SEND_MS = 50;

export class InputSender {
  #number = 0;
  #wasActive = false;

  /** Walking is relative to `camera.yaw`, the direction that is ahead on the screen. */
  constructor(connection, mirror, controls, camera) {
    setInterval(() => {
      const axes = controls.axes();
      const { across, ahead, ...others } = axes;
      const [me, active] = [mirror.me, Object.values(axes).some(Boolean)];
      // One more goes out after the last key comes up, to let go at once.
      const due = active || this.#wasActive;
      this.#wasActive = active;
      if (!due || !me?.alive) return;
      if (me.vehicle === null) {
        const pace = Math.min(Math.hypot(across, ahead), 1);
        const yaw = Math.atan2(across, ahead) + camera.yaw;
        const [x, z] = [Math.sin(yaw) * pace, Math.cos(yaw) * pace];
        connection.send("walk", { x, z, yaw: pace ? yaw : undefined });
      } else if (me.seat === 0) {
        connection.sendFrame(
          writeInput(++this.#number, { steer: across, drive: ahead, ...others }),
        );
      }
    }, SEND_MS);
  }
}
