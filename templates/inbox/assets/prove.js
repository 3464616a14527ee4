// Proving the open card. The server keeps each proof's state, which only its own card shows.
import { dialog, offers, refreshCard, seen } from "./card.js";
import { attempt, define } from "./commands.js";
import { ask, find, on, the } from "./dom.js";
import { act, redraw, request } from "./server.js";

/** @typedef {{ running: boolean, message: string, warning: boolean }} Status */

const POLL_MS = 500;

/** @param {{ repo: string, session: string }} card */
const query = ({ repo, session }) => new URLSearchParams({ repo, session });

/**
 * Keeps the notice on a card up to date until its proof ends, or the card leaves the screen.
 * @param {HTMLElement} notice
 * @param {boolean} [wasRunning]
 */
async function follow(notice, wasRunning = false) {
  if (!notice.isConnected) return;
  const card = seen();
  /** @type {Status | null} */
  const status = await (await request(`proof?${query(card)}`)).json();
  if (!notice.isConnected || !status) return;
  notice.hidden = false;
  the("p", "", notice).classList.toggle("warn", status.warning);
  the("span", "", notice).textContent = status.message;
  the("button", "", notice).hidden = !status.running;
  if (status.running) setTimeout(() => attempt(() => follow(notice, true)), POLL_MS);
  else if (wasRunning && !find("#card dialog[open], #card textarea:focus")) await showResult(card.change);
}

/**
 * Draws the card with the proof's findings, unless the agent has changed code meanwhile.
 * @param {string} change
 */
const showResult = (change) =>
  refreshCard({}, (fresh) => JSON.parse(the("article", "", fresh).dataset.seen ?? "").change === change);

async function prove() {
  const [card, form, notice] = [seen(), dialog("prove"), the("div", "#proof")];
  const input = the("input", "", form);
  input.defaultValue = (await (await request(`proof-offer?${query(card)}`)).json()) ?? "";
  const entered = form.isConnected && (await ask(form));
  if (!entered) return;
  const body = JSON.stringify({ seen: card, command: entered.get("command") });
  const look = () => attempt(() => follow(notice, true));
  // The answer comes when the proof has ended. An error is shown as its state too.
  request("prove", { method: "POST", headers: { "content-type": "application/json" }, body }).then(redraw, look);
  notice.hidden = false;
  the("span", "", notice).textContent = "Proving…";
  setTimeout(look, POLL_MS);
}

export function defineProve() {
  define({
    prove: { title: "Prove: run the tests…", key: "v", acts: true, types: true, when: offers("prove"), run: prove },
  });
  on("click", "#proof button", () => attempt(() => act("cancel-proof", seen())));
  on("arrived", "#card > article", (card, event) => {
    const notice = find("#proof", card);
    if (notice && event.target === card) attempt(() => follow(notice));
  });
}
