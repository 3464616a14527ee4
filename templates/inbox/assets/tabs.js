// The counts on the tabs of waits, flows and receipts: what waits there for a person.
import { find, make } from "./dom.js";
import { request } from "./server.js";

const BEAT_MS = 3000;

async function count() {
  /** @type {Record<string, number>} */
  const counts = await (await request("attention")).json();
  for (const [page, number] of Object.entries(counts)) {
    const tab = find(`.top nav a[href=${page}]`);
    const badge = tab && (find(".attention", tab) ?? tab.appendChild(make("span", { className: "count attention" })));
    if (badge) Object.assign(badge, { hidden: number === 0, textContent: String(number), title: "Waiting for you" });
  }
}

export async function countOnTabs() {
  // The page's own beat tells when the server has gone.
  if (!document.hidden) await count().catch(() => {});
  setTimeout(countOnTabs, BEAT_MS);
}
