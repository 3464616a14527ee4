// The open card. It changes only when the user asks, so a verdict is always on what they read.
import { attempt, define, typedDuring } from "./commands.js";
import { isOfEarlierVersion } from "./comments.js";
import { defineDiff, showDiffs } from "./diff.js";
import { all, ask, cancel, find, make, on, the, toast } from "./dom.js";
import { drafts } from "./drafts.js";
import { act, arrive, load, request } from "./server.js";
import { unsettle } from "./steady.js";

/** The query that names the card which was last asked for. */
let wanted = new URLSearchParams();
/** The query of the card that is shown. */
let shown = "";
/** Settles when the wanted card is there. */
let arriving = Promise.resolve();
/**
 * Gives the way back to the card that is selected now, for an undo to take.
 * @type {() => () => unknown}
 */
let comeBack;

const pane = () => the("section", "#card");
const article = () => the("article", "", pane());
/** The card as it is on screen, for the server to sign. */
export const seen = () => JSON.parse(article().dataset.seen ?? "");
/** @param {string} name */
export const dialog = (name) => the("dialog", `#${name}`, pane());
/** @param {string} name */
export const offers = (name) => () => isOnScreen() && find(`[data-command=${name}]`, pane());

export const isOnScreen = () => shown !== "" && shown === wanted.toString() && pane().checkVisibility();

export function closeCard() {
  wanted = new URLSearchParams();
  shown = "";
  cancel(find("dialog[open]", pane()));
  pane().replaceChildren();
}

/** @typedef {(fresh: DocumentFragment) => boolean} Takes whether a later state of the card may replace the one on screen */

/**
 * @param {string} query
 * @param {Takes} [takes]
 */
export function openCard(query, takes = () => true) {
  arriving = showCard(query, takes);
  return arriving;
}

/**
 * Whether a card has no code and no finding that the one on screen lacks.
 * @type {Takes}
 */
function holdsNothingNew(fresh) {
  const [was, is] = [seen(), JSON.parse(the("article", "", fresh).dataset.seen ?? "")];
  return is.change === was.change && is.findings.every((/** @type {string} */ key) => was.findings.includes(key));
}

/**
 * @param {string} query
 * @param {Takes} takes
 */
async function showCard(query, takes) {
  const mine = new URLSearchParams(query);
  const isSame = ["repo", "session"].every((name) => mine.get(name) === new URLSearchParams(shown).get(name));
  wanted = mine;
  const card = await load(`card?${query}`).catch((error) => make("p", { className: "nothing" }, error.message));
  if (wanted !== mine) return;
  if (isSame && card instanceof DocumentFragment && !takes(card)) {
    wanted = new URLSearchParams(shown);
    the("div", "#moved").hidden = false;
    return;
  }
  unsettle();
  const [top, view] = isSame ? [pane().scrollTop, find("[data-pane][aria-pressed=true]")?.dataset.pane] : [0];
  const hadFocus = pane().contains(document.activeElement);
  cancel(find("dialog[open]", pane()));
  pane().replaceChildren(card);
  shown = card instanceof DocumentFragment ? mine.toString() : "";
  if (!shown) return;
  drafts.open(`${mine.get("repo")} ${mine.get("session")}`);
  showPane(view ?? "changes");
  showDiffs(article());
  arrive(article());
  heights.disconnect();
  heights.observe(the("header", "", article()));
  pane().scrollTop = top;
  if (hadFocus) pane().focus({ preventScroll: true });
}

/** A file's name sticks below the card's heading, however high that is. */
const heights = new ResizeObserver(([heading]) => {
  pane().style.setProperty("--header", `${heading.borderBoxSize[0].blockSize}px`);
});

/**
 * Draws the card again. If the agent has moved on, it stays as it is and shows the notice of that.
 * @param {Record<string, string>} [changes] to its query
 * @param {Takes} [takes]
 */
export const refreshCard = (changes, takes = holdsNothingNew) =>
  openCard(new URLSearchParams({ ...Object.fromEntries(wanted), ...changes }).toString(), takes);

/** @param {string} name */
function showPane(name) {
  for (const button of all("[data-pane]")) button.ariaPressed = String(button.dataset.pane === name);
  for (const part of all(".pane")) part.hidden = part.id !== name;
}

async function noticeChange() {
  const [query, card] = [shown, find("article", pane())];
  const state = card && (await (await request(`state?${query}`)).json());
  if (card?.isConnected) the("div", "#moved").hidden = state === card.dataset.state;
}

/**
 * Acts on the card, and shows what became of it unless the user has gone on to another or is writing on it.
 * @param {string} route
 * @param {object} body
 * @param {() => unknown} [afterUndo]
 * @param {Takes} [takes]
 */
export async function change(route, body, afterUndo = comeBack(), takes = holdsNothingNew) {
  const card = article();
  card.ariaBusy = "true";
  const done = await act(route, body, afterUndo).finally(() => card.removeAttribute("aria-busy"));
  const isInUse = find("dialog[open], textarea:focus", card);
  if (card.isConnected && shown === wanted.toString() && !isInUse) await refreshCard({}, takes);
  return done;
}

/**
 * @param {() => unknown} afterUndo
 * @returns {Promise<boolean>} whether the card is dealt with
 */
export async function approve(afterUndo) {
  if (!offers("approve")()) return true;
  const [card, deliberate] = [seen(), article().dataset.level === "critical"];
  if ((drafts.note().trim() || drafts.comments().length > 0) && !(await ask(dialog("unsent")))) return false;
  if (deliberate) {
    the("form", "", dialog("critical")).reset();
    if (!(await ask(dialog("critical")))) return false;
  }
  /** @type {Takes} A card that an approval no longer covers shows only what is new. */
  const marksWhatIsNew = (fresh) =>
    holdsNothingNew(fresh) || (wanted.get("whole") !== "true" && !!find("[data-command=whole]", fresh));
  return !(await change("approve", { cards: [card], deliberate }, afterUndo, marksWhatIsNew)).warning;
}

/** @param {() => unknown} afterUndo */
async function flag(afterUndo) {
  document.body.classList.add("reading");
  const typed = isOnScreen() ? "" : await typedDuring(arriving);
  if (!isOnScreen()) return false;
  const [form, card] = [dialog("flag"), seen()];
  const note = the("textarea", "", form);
  const list = () => {
    const item = (/** @type {import("./drafts.js").Comment} */ comment) => {
      const place = `${comment.path}:${comment.line}${isOfEarlierVersion(comment) ? " (earlier version)" : ""}`;
      const onclick = () => [drafts.setComment(comment, ""), list(), note.focus()];
      const remove = make("button", { type: "button", className: "quiet", onclick }, "Remove");
      return make("li", {}, make("code", {}, place), ` ${comment.text}`, remove);
    };
    the("ul", "", form).replaceChildren(...drafts.comments().map(item));
    note.required = drafts.comments().length === 0;
  };
  list();
  drafts.setNote(drafts.note() + typed);
  note.value = drafts.note();
  note.oninput = () => drafts.setNote(note.value);
  const entered = await ask(form);
  if (!entered) return false;
  const comments = drafts.comments();
  const putAway = drafts.hold();
  const done = await act("flag", { seen: card, note: note.value, comments }, afterUndo);
  putAway(done.undo);
  if (entered.has("jira")) attempt(() => act("issue", { seen: card }));
  if (form.isConnected && done.warning) await refreshCard();
  return !done.warning;
}

/**
 * @param {(verdict: (afterUndo: () => unknown) => Promise<boolean>) => Promise<void>} andOn moves on after a verdict
 * @param {(address: string) => unknown} returnTo
 * @param {() => string} selected
 */
export function defineCard(andOn, returnTo, selected) {
  comeBack = () => returnTo.bind(null, selected());

  /** @param {HTMLElement} button */
  async function dismiss(button) {
    const [form, card] = [dialog("dismiss"), seen()];
    if (form.dataset.finding !== button.dataset.dismiss) the("form", "", form).reset();
    form.dataset.finding = button.dataset.dismiss;
    the("p", ".subject", form).textContent = button.previousElementSibling?.textContent ?? "";
    const entered = await ask(form);
    if (entered) await change("dismiss", { seen: card, finding: button.dataset.dismiss, why: entered.get("why") });
  }

  async function copy() {
    await navigator.clipboard.writeText(await (await request(`comment?${shown}`)).json());
    toast("Copied the comment, as Markdown.");
  }

  const reopen = () => change("reopen", { seen: seen() });
  const whole = () => refreshCard({ whole: String(wanted.get("whole") !== "true") });
  const files = () => refreshCard({ more: String(Number(wanted.get("more")) + 1) });
  const timeline = () => showPane(the("div", "#changes").hidden ? "changes" : "timeline");
  const scroll = () => pane().scrollBy(0, pane().clientHeight * 0.75);
  const worst = () => isOnScreen() && find("[data-dismiss]");
  define({
    approve: {
      title: "Approve",
      key: "a",
      acts: true,
      approves: true,
      when: offers("approve"),
      run: () => approve(comeBack()),
    },
    flag: { title: "Flag with a note…", key: "f", acts: true, when: selected, run: () => andOn(flag) },
    dismiss: {
      title: "Dismiss the worst finding…",
      key: "d",
      acts: true,
      when: worst,
      run: () => dismiss(the("button", "[data-dismiss]")),
    },
    copy: { title: "Copy the PR comment", key: "y", when: isOnScreen, run: copy },
    close: {
      title: "Close without approving",
      acts: true,
      when: offers("close"),
      run: () => andOn(async (afterUndo) => !(await change("close", { seen: seen() }, afterUndo)).warning),
    },
    reopen: { title: "Withdraw the verdict", acts: true, when: offers("reopen"), run: reopen },
    latest: { title: "Show the card's latest state", key: "r", when: isOnScreen, run: () => openCard(shown) },
    timeline: {
      title: "Switch between changes and timeline",
      key: "t",
      when: () => isOnScreen() && find("#timeline"),
      run: timeline,
    },
    whole: { title: "Switch between what is new and the whole change", when: offers("whole"), run: whole },
    files: { title: "Show more files", when: offers("files"), run: files },
    scroll: { title: "Scroll the card", key: " ", repeats: true, when: isOnScreen, run: scroll },
  });
  defineDiff(isOnScreen);
  on("click", "[data-pane]", (button) => showPane(button.dataset.pane ?? ""));
  on("click", "[data-dismiss]", (button) => attempt(() => dismiss(button)));
  on("click", "[data-undismiss]", ({ dataset }) =>
    attempt(() => change("undismiss", { seen: seen(), finding: dataset.undismiss })),
  );
  on("click", "body", (_, { target }) => {
    if (!(target instanceof Element && target.closest(".menu"))) find(".menu[open]")?.removeAttribute("open");
  });
  document.addEventListener("undone", () => isOnScreen() && attempt(() => refreshCard()));
  document.addEventListener("changed", () => attempt(noticeChange));
}
