// Wrecked and destroyed vehicles, who did it, and bringing them back.

import { make } from "../../dom.js";
import { moment } from "../format.js";
import { button, line, muted, name, scroller, tag } from "../parts/controls.js";
import { openDialog } from "../parts/dialog.js";
import { Rows, row } from "../parts/rows.js";
import { session } from "../session.js";

const MOST = 100;

export class LostTab {
  label = "Wrecks";
  needs = "/lost";
  #owner = make("input", { type: "search", "aria-label": "Owner", placeholder: "Owner's name" });
  #more = muted(`These are the latest ${MOST}. Type an owner's whole name to find others.`);
  #searched = "";
  #rows;

  constructor(showTab) {
    this.#rows = lostRows(({ id }) => [
      button("History", () => showTab("History", { vehicle: id }), {
        needs: "/history",
        about: `of vehicle ${id}`,
      }),
    ]);
    this.#more.hidden = true;
    this.#owner.oninput = () => this.refresh().catch(() => {});
    const filters = make("div", { class: "row filters" }, this.#owner);
    this.element = scroller(filters, this.#rows.element, this.#more);
  }

  open() {
    this.#rows.reset();
  }

  async refresh() {
    const owner = this.#owner.value.trim();
    const losses = await session.ask("lost", { owner: owner || undefined, limit: MOST });
    if (owner !== this.#owner.value.trim()) return;
    if (this.#searched !== (this.#searched = owner)) this.#rows.reset();
    this.#rows.show(losses);
    this.#more.hidden = losses.length < MOST;
  }
}

export function lostRows(moreControls = (_loss) => []) {
  const build = (loss) => {
    const options = { needs: "vehicles restore", about: titleOf(loss) };
    return row(
      describe,
      ...moreControls(loss),
      button("Restore", () => restore(loss), options),
    );
  };
  const empty = "There is no wrecked or destroyed vehicle to restore.";
  return new Rows({ label: "Lost vehicles", empty, key: (it) => it.id, build });
}

const titleOf = ({ kind, id }) => `${kind} #${id}`;

function describe(loss) {
  const { owner_name: owner, how, by_name: by, cause, time } = loss;
  return [
    line(name(titleOf(loss)), tag(owner ? `${owner}'s` : "no owner", owner && "cool")),
    make("p", {}, `${how === "wrecked" ? "Wrecked" : "Destroyed"}${by ? ` by ${by}` : ""}`),
    muted([moment(time), cause].filter(Boolean).join(", ")),
  ];
}

function restore(loss) {
  return openDialog({
    title: `Restore ${titleOf(loss)}?`,
    text: ["It comes back near where it was lost, with its owner, its cargo and a new number."],
    verb: "Restore",
    submit: () => session.run("vehicles restore", loss.id),
  });
}
