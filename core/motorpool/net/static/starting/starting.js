// Shows how far a first start has come, and loads the game once the server has ticked.

import { byId, setText } from "../dom.js";

const [POLL_MS, PATIENCE_MS] = [500, 10_000];

/** Resolves to null if there is no answer, or only a proxy's. */
const askHealth = () =>
  fetch("healthz", { signal: AbortSignal.timeout(PATIENCE_MS) })
    .then((response) => response.json())
    .catch(() => null);

function show(step, figures = "", share = null) {
  setText(byId("step"), step);
  setText(byId("figures"), figures);
  if (share === null) byId("progress").removeAttribute("value");
  else byId("progress").value = share;
}

function showCompile({ step, begun, parts, seconds }) {
  if (step === "waiting") show("Another process is compiling it", `${seconds} s`);
  else show("Compiling", `${begun} of ${parts} parts, ${seconds} s`, begun / parts);
}

async function follow() {
  const health = await askHealth();
  // A reload keeps the address whole, with an invite or the owner's token in it.
  if (health?.status && health.status !== "starting") return location.reload();
  if (!health?.status) show("The server doesn't answer. Still trying.");
  else if (health.compile) showCompile(health.compile);
  else show("Loading the plugins", "", 1);
  setTimeout(follow, POLL_MS);
}

follow();
