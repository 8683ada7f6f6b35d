// What is inside the panel. Only staff load it.

import { byId, setText } from "../dom.js";
import { duration } from "./format.js";
import { applyNeeds } from "./parts/controls.js";
import { session } from "./session.js";
import { TabBar } from "./tab_bar.js";
import { AuditTab } from "./tabs/audit.js";
import { BansTab } from "./tabs/bans.js";
import { ConsoleTab } from "./tabs/console.js";
import { FeedTab } from "./tabs/feed.js";
import { GroupsTab } from "./tabs/groups.js";
import { HistoryTab } from "./tabs/history.js";
import { LogTab } from "./tabs/log.js";
import { LostTab } from "./tabs/lost.js";
import { PlayersTab } from "./tabs/players.js";
import { PluginsTab } from "./tabs/plugins.js";
import { ServersTab } from "./tabs/servers.js";
import { SpeedTab, tickTimes } from "./tabs/speed.js";
import { UpkeepTab } from "./tabs/upkeep.js";

const PROBLEMS = {
  not_saving: "The world can't be saved. The server's log says why.",
  no_database: "The database is away. Play goes on, but nothing is saved and nobody can join.",
};

export class Contents {
  #feed = new FeedTab();
  #tabs;
  #bar;

  constructor(onChange) {
    const showTab = (label, query) => this.#bar.show(label, query);
    this.#tabs = [
      new PluginsTab(),
      new SpeedTab(),
      new PlayersTab(showTab),
      new BansTab(),
      new GroupsTab(),
      new ServersTab(),
      new UpkeepTab(),
      this.#feed,
      new HistoryTab(),
      new LostTab(showTab),
      new AuditTab(),
      new LogTab(),
      new ConsoleTab(),
    ];
    this.#bar = new TabBar(this.#tabs, onChange);
  }

  get input() {
    return this.#bar.current?.input;
  }

  showRights() {
    for (const element of byId("owner").querySelectorAll("[data-needs]")) applyNeeds(element);
    this.#bar.settle();
  }

  /** The open tab's own data is read only if `isDue`. */
  async update(isDue) {
    const state = await session.ask("state", { after: this.#feed.latest });
    const { mean, worst, budget } = tickTimes(state);
    const figures = `Tick ${duration(mean)} of ${+budget.toFixed(1)} ms, worst ${duration(worst)}`;
    setText(byId("tick-figures"), figures);
    for (const tab of this.#tabs) tab.follow?.(state);
    if (!isDue) return;
    await this.#bar.current?.refresh?.();
    setText(byId("owner-problem"), PROBLEMS[state.trouble] ?? "");
  }
}
