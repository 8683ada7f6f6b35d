// The servers of the community, and who is on each.

import { make } from "../../dom.js";
import { line, muted, name, scroller, tag } from "../parts/controls.js";
import { Rows, row } from "../parts/rows.js";
import { session } from "../session.js";

export class ServersTab {
  label = "Servers";
  needs = "/servers";
  #rows = new Rows({
    label: "Servers",
    empty: "This server is not part of a community.",
    key: (server) => server.name,
    build: () => row(describe),
  });
  element = scroller(this.#rows.element);

  open() {
    this.#rows.reset();
  }

  async refresh() {
    this.#rows.show(await session.ask("servers"));
  }
}

function describe(server) {
  const { players, running, address } = server;
  const state = running ? tag(`${players.length} online`, "cool") : tag("down");
  return [
    line(name(server.name), state, server.this && tag("this one")),
    players.length > 0 && make("p", {}, players.join(", ")),
    running && muted([server.title, address].filter(Boolean).join(", ")),
  ];
}
