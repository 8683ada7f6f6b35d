// Short notices over the map.

import { byId, make } from "../dom.js";

const [SHOWN_MS, BRIEF_MS, MOST] = [5000, 1500, 3];

export function toast(title, text, tone, { isBrief = false } = {}) {
  const toasts = byId("toasts");
  const notice = make("p", { class: "card toast", "data-tone": tone }, make("b", {}, title), text);
  for (const old of [...toasts.children]) if (old.firstChild.textContent === title) old.remove();
  toasts.append(notice);
  if (toasts.childElementCount > MOST) toasts.firstElementChild.remove();
  setTimeout(() => notice.remove(), isBrief ? BRIEF_MS : SHOWN_MS);
}

export function toastRefusal({ reason, cancelled_by = null }) {
  if (cancelled_by) toast(`Refused by ${cancelled_by}`, reason, "bad");
  else toast("Not possible", reason, "warm");
}
