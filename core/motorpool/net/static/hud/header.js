// The server's name, the state of the connection, and who is online.

import { byId, make, setText } from "../dom.js";

const STATES = {
  connecting: "Connecting",
  live: "Live",
  reconnecting: "Reconnecting",
  closed: "Disconnected",
};

export class Header {
  #mirror;
  #listed = "";

  constructor(connection, mirror) {
    this.#mirror = mirror;
    connection.on("welcome", ({ name }) => setText(byId("server-name"), (document.title = name)));
    connection.on("state", ({ state }) => {
      byId("status").dataset.state = state;
      setText(byId("status"), STATES[state]);
    });
  }

  refresh() {
    const players = [...this.#mirror.players.values()];
    setText(byId("show-players").firstChild, players.length);
    const rows = players.map((player) => [player.name, doing(player)]).sort();
    if (this.#listed === (this.#listed = JSON.stringify(rows))) return;
    const items = rows.map(([name, what]) =>
      make("li", {}, make("bdi", {}, name), make("span", { class: "muted" }, what)),
    );
    byId("players").replaceChildren(...items);
  }
}

function doing({ alive, vehicle, seat }) {
  if (!alive) return "dead";
  return vehicle === null ? "on foot" : `${seat ? "riding" : "driving"} #${vehicle}`;
}
