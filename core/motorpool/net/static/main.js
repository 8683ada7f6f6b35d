// The page's entry point: it creates the parts and runs the animation loop.

import { Actions } from "./hud/actions.js";
import { VehicleCard } from "./hud/card.js";
import { Chat } from "./hud/chat.js";
import { Controls } from "./hud/controls.js";
import { Dashboard } from "./hud/dashboard.js";
import { Gamepads } from "./hud/gamepad.js";
import { Header } from "./hud/header.js";
import { Help } from "./hud/help.js";
import { listenToKeys } from "./hud/keys.js";
import { Lobby } from "./hud/lobby.js";
import { Pad } from "./hud/pad.js";
import { PhysicsNotice } from "./hud/physics_notice.js";
import { listenToPointers } from "./hud/pointers.js";
import { Connection } from "./net/connection.js";
import { Inputs } from "./net/inputs.js";
import { Mirror } from "./net/mirror.js";
import { Panel } from "./panel/panel.js";
import { Prediction } from "./prediction/prediction.js";
import { Dialogs } from "./screen/dialogs.js";
import { Panels } from "./screen/panels.js";
import { Prompts } from "./screen/prompts.js";
import { ScreenState } from "./screen/state.js";
import { Tags } from "./screen/tags.js";
import { Waypoints } from "./screen/waypoints.js";
import { Sounds } from "./sound/sounds.js";
import { Scene } from "./view/scene.js";

const HUD_MS = 80;
const LONGEST_FRAME_SECONDS = 0.25;

const connection = new Connection();
const mirror = new Mirror(connection);
const screen = new ScreenState(connection, mirror);
const scene = new Scene(connection, mirror, screen);
const waypoints = new Waypoints(screen, mirror, scene);
const tags = new Tags(screen, mirror, scene);
const prompts = new Prompts(connection, screen);
const dialogs = new Dialogs(connection, screen);
const actions = new Actions(connection, mirror);
const controls = new Controls(mirror, scene.camera);
const inputs = new Inputs(connection, mirror, controls, scene.camera);
const prediction = new Prediction(connection, mirror, inputs);
const chat = new Chat(connection, mirror);
const hud = [
  chat,
  new Lobby(connection, mirror, scene.camera),
  new Header(connection, mirror),
  new VehicleCard(mirror, actions),
  new Dashboard(mirror, (vehicle) => scene.heightOf(vehicle)),
  new Pad(mirror, controls),
  new PhysicsNotice(mirror, prediction),
  new Panels(screen),
  waypoints,
  tags,
];
const sounds = new Sounds(connection, mirror, scene.camera, controls);
const help = new Help();
listenToKeys({ actions, controls, chat, prompts, dialogs, help, camera: scene.camera });
listenToPointers(mirror, controls, scene.camera);
const gamepads = new Gamepads({ mirror, actions, controls, help, camera: scene.camera });
// After the lobby, which keeps the key that staff sign in with.
new Panel(connection);
setInterval(() => hud.forEach((part) => part.refresh()), HUD_MS);
connection.open();

let drawnAt = 0;
requestAnimationFrame(function frame(now) {
  requestAnimationFrame(frame);
  const seconds = Math.min((now - drawnAt) / 1000, LONGEST_FRAME_SECONDS);
  drawnAt = now;
  gamepads.poll(seconds);
  inputs.update();
  mirror.advance(now);
  prediction.apply(now, seconds);
  controls.lookAround(seconds);
  scene.draw(now / 1000, seconds, actions.target);
  waypoints.draw();
  tags.draw();
  sounds.update(now / 1000);
});

// For tests and benchmarks, which import this module to look at what is drawn.
export { controls, inputs, mirror, prediction, scene };
