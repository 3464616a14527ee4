// The queue: which card is open, searching, and approving many at once. Its state is the page's address.
import { approve, closeCard, defineCard, isOnScreen, openCard, refreshCard } from "./card.js";
import { attempt, define } from "./commands.js";
import { all, ask, find, on, picked, the } from "./dom.js";
import { act, load, redraw } from "./server.js";
import { isSteady, unsettle } from "./steady.js";

const TYPING_MS = 120;

/** The address of the selected card, as its row has it. */
let selected = "";
/** Where that row last stood, for moving on after it has left the list. */
let place = 0;

const rows = () => all(".row");
/** @param {HTMLElement | undefined} row */
const addressOf = (row) => row?.getAttribute("href") ?? "";
const isHidden = () => selected && !the("section", "#card").checkVisibility();
const asked = () => new URLSearchParams(location.search);

/** @param {Record<string, string | null>} changes */
function remember(changes) {
  const query = asked();
  for (const [name, value] of Object.entries(changes)) {
    if (value) query.set(name, value);
    else query.delete(name);
  }
  history.replaceState(history.state, "", query.size ? `?${query}` : location.pathname);
}

/** Makes what is on screen the place that Back returns to. */
const leaveAMark = () => history.pushState(history.state, "", location.href);

function markSelected() {
  for (const [index, row] of rows().entries()) {
    row.ariaCurrent = addressOf(row) === selected ? "true" : null;
    if (row.ariaCurrent) place = index;
  }
}

/** @param {string} address "" for none */
async function select(address) {
  selected = address;
  const card = new URLSearchParams(address.split("?")[1]);
  remember({ repo: card.get("repo"), session: card.get("session") });
  markSelected();
  find(".row[aria-current]")?.scrollIntoView({ block: "nearest" });
  if (address) return openCard(card.toString());
  setReading(false);
  closeCard();
}

/** Enter then means this card, and not the button that was last clicked. */
function focusSelected() {
  const row = find(".row[aria-current]");
  (row?.checkVisibility() ? row : the("section", "#card")).focus({ preventScroll: true });
}

/**
 * Leads back to the card on which something was undone.
 * @param {string} address
 */
async function returnTo(address) {
  const opened = address === selected && isOnScreen() ? refreshCard() : select(address);
  focusSelected();
  await opened;
}

/** @param {1 | -1} step */
async function move(step) {
  const isListed = find(".row[aria-current]");
  const index = isListed || step < 0 ? place + step : place;
  if (index >= rows().length - 1 && find("#more")) await more();
  const row = rows()[Math.max(0, Math.min(index, rows().length - 1))];
  if (!row || addressOf(row) === selected) return;
  const opened = select(addressOf(row));
  focusSelected();
  await opened;
}

/**
 * Gives a verdict, and then opens the card that followed.
 * @param {(afterUndo: () => unknown) => Promise<boolean>} verdict says whether the card is dealt with
 */
async function andOn(verdict) {
  const [was, list] = [selected, rows().map(addressOf)];
  const following = list.slice(list.includes(was) ? place + 1 : place);
  if (!(await verdict(() => returnTo(was))) || selected !== was) return;
  const left = rows()
    .map(addressOf)
    .filter((address) => address !== was);
  const opened = select(following.find((address) => left.includes(address)) ?? left[0] ?? "");
  focusSelected();
  await opened;
}

/** @param {boolean} reading whether a narrow window shows the card, and not the queue */
function setReading(reading) {
  document.body.classList.toggle("reading", reading);
  history.replaceState({ reading }, "");
}

function read() {
  setReading(true);
  focusSelected();
}

function back() {
  setReading(false);
  focusSelected();
}

/** Shows the card that the address names, or else the first. */
function followAddress() {
  const [repo, session] = [asked().get("repo"), asked().get("session")];
  setReading(history.state?.reading ?? Boolean(repo && session));
  return select(repo && session ? `inbox?${new URLSearchParams({ repo, session })}` : addressOf(rows()[0]));
}

/** @param {Record<string, string>} changes */
async function filter(changes) {
  remember({ ...changes, pages: null });
  await redraw();
  the("div", "#rows").scrollTop = 0;
  if (!find(".row[aria-current]")) await select(addressOf(rows()[0]));
}

function more() {
  remember({ pages: String(Number(asked().get("pages") ?? 1) + 1) });
  return redraw();
}

async function approveLowRisk() {
  const dialog = the("dialog", "#bulk");
  dialog.replaceChildren(await load(`bulk?${asked()}`));
  unsettle();
  dialog.onkeydown = (event) => event.key !== "Enter" || isSteady();
  if (!(await ask(dialog)) || picked(dialog).length === 0) return;
  await act("approve", { cards: picked(dialog).map((seen) => JSON.parse(seen)) }, () => returnTo(selected));
  await returnTo(find(".row[aria-current]") ? selected : addressOf(rows()[0]));
}

export function startQueue() {
  const search = the("input", "#search");
  /** @type {number | undefined} */
  let typing;
  let isNewSearch = true;
  search.onfocus = () => {
    isNewSearch = true;
  };
  const searchNow = () => {
    clearTimeout(typing);
    if (isNewSearch && search.value !== (asked().get("q") ?? "")) {
      leaveAMark();
      isNewSearch = false;
    }
    return attempt(() => filter({ q: search.value }));
  };
  search.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(searchNow, TYPING_MS);
  };
  search.onkeydown = (event) => {
    if (!["Enter", "Escape", "ArrowDown"].includes(event.key) || event.isComposing) return;
    event.preventDefault();
    searchNow().then(focusSelected);
  };
  on("click", "[data-tab]", (tab) => {
    if (tab.ariaPressed !== "true") leaveAMark();
    attempt(() => filter({ tab: tab.dataset.tab ?? "" }).then(focusSelected));
  });
  on("click", ".row, .branches a, #card a[href^='inbox?repo']", (row, event) => {
    if (event instanceof MouseEvent && (event.ctrlKey || event.metaKey || event.shiftKey)) return;
    event.preventDefault();
    if (addressOf(row) !== selected || isHidden()) leaveAMark();
    attempt(() => select(addressOf(row)));
    read();
  });
  addEventListener("popstate", () => {
    search.value = asked().get("q") ?? "";
    isNewSearch = true;
    attempt(() => redraw().then(followAddress));
  });
  document.addEventListener("redrawn", markSelected);
  document.addEventListener("changed", () => selected || attempt(() => select(addressOf(rows()[0]))));

  define({
    next: { title: "Next card", key: "j", repeats: true, run: () => move(1) },
    previous: { title: "Previous card", key: "k", repeats: true, run: () => move(-1) },
    onward: {
      title: "Approve and move on",
      key: "Enter",
      acts: true,
      approves: true,
      when: isOnScreen,
      run: () => andOn(approve),
    },
    read: {
      title: "Open the card, in a narrow window",
      key: "Enter",
      when: isHidden,
      run: () => [leaveAMark(), read()],
    },
    back: { title: "Back to the queue", key: "Escape", when: () => !search.checkVisibility(), run: back },
  });
  defineCard(andOn, returnTo, () => selected);
  define({
    search: { title: "Search", key: "/", run: () => [back(), search.focus(), search.select()] },
    bulk: {
      title: "Approve all low-risk cards…",
      key: "b",
      acts: true,
      when: () => find("#bulk-bar"),
      run: approveLowRisk,
    },
    more: { title: "Show more cards", when: () => find("#more"), run: more },
  });

  attempt(followAddress);
}
