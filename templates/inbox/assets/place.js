// Where the reader was in each card, and what they had folded. It lasts as long as the tab.
//
// A `<details data-folds="KEY">` stays as it was left. The reader's place is measured from the elements with a
// `data-place` that are at the top of the screen, as the heights of all others change while they load.
import { all, find, on, the } from "./dom.js";

/** @typedef {{ key: string, offset: number }[]} Place the anchors at the top of the screen, innermost first */
/** @typedef {{ state?: string, pane: string, places: Record<string, Place>, open: Record<string, boolean> }} Memory */

const scroller = () => the("section", "#card");
const pane = () => find("#card .pane:not([hidden])");

/** Where the part of the card begins that its heading does not cover. */
export const top = () => the("header", "", the("article")).getBoundingClientRect().bottom;

function storageKey() {
  const { repo, card } = find(".changes")?.dataset ?? {};
  return `place ${repo} ${card}`;
}

/** @returns {Memory} */
const recall = () => ({ pane: "changes", places: {}, open: {}, ...JSON.parse(sessionStorage[storageKey()] ?? "{}") });

/** @param {(memory: Memory) => unknown} change */
function remember(change) {
  const memory = recall();
  change(memory);
  sessionStorage.setItem(storageKey(), JSON.stringify(memory));
}

/**
 * Opens or closes a fold as if the reader had.
 * @param {HTMLDetailsElement} details
 * @param {boolean} open
 */
export function setOpen(details, open) {
  details.open = open;
  remember((memory) => Object.assign(memory.open, { [details.dataset.folds ?? ""]: open }));
}

/** @returns {Place} */
function measure() {
  const [edge, within] = [top(), pane()];
  const anchors = (within ? all("[data-place]", within) : []).flatMap((anchor) => {
    const box = anchor.getBoundingClientRect();
    const isAtTop = box.top <= edge + 20 && box.bottom > edge && anchor.checkVisibility();
    return isAtTop ? [{ key: anchor.dataset.place ?? "", offset: edge - box.top }] : [];
  });
  return anchors.reverse();
}

/**
 * The place that is held while parts load, until the reader moves.
 * @type {Place}
 */
let held = [];

function hold(place = held) {
  held = place;
  for (const { key, offset } of place) {
    const anchor = find(`#card .pane:not([hidden]) [data-place="${CSS.escape(key)}"]`);
    if (anchor?.checkVisibility()) return scroller().scrollBy(0, anchor.getBoundingClientRect().top - top() + offset);
  }
}

/** @param {Place} place */
function go(place) {
  hold(place);
  remember((memory) => Object.assign(memory.places, { [pane()?.id ?? ""]: place }));
}

/**
 * Brings an element with a `data-place` to the top of the screen.
 * @param {HTMLElement} anchor
 */
export const goTo = (anchor) => go([{ key: anchor.dataset.place ?? "", offset: 0 }]);

/** @param {() => unknown} change something that alters heights */
export function keepingPlace(change) {
  const place = measure();
  change();
  go(place);
}

/** @param {HTMLElement} part */
function refold(part) {
  const { open } = recall();
  for (const details of [part, ...all("[data-folds]", part)]) {
    const was = open[details.dataset.folds ?? ""];
    if (was !== undefined) details.toggleAttribute("open", was);
  }
  if (open[part.dataset.load ?? ""]) part.click();
}

/** Goes back to where the reader was in the pane that shows. */
function resume() {
  const shown = pane()?.id ?? "";
  remember((memory) => Object.assign(memory, { pane: shown }));
  hold(recall().places[shown] ?? []);
}

/** The other pane starts at its top, however far down this one the reader is. */
function switchPane() {
  const above = top() - the("div", ".bar", the("article")).getBoundingClientRect().top;
  scroller().scrollBy(0, -Math.max(above, 0));
  resume();
}

/**
 * A card that has changed since the reader left it starts at its top, where its findings are.
 * @param {HTMLElement} card
 */
function forgetIfChanged({ dataset: { state } }) {
  remember((memory) => memory.state === state || Object.assign(memory, { state, places: {} }));
}

/** Tells when another pane shows. */
const panes = new MutationObserver(switchPane);

on("arrived", "#card article", (card, { target }) => {
  if (!(target instanceof HTMLElement)) return;
  // The rest of the part is put in place first.
  queueMicrotask(() => {
    if (!card.isConnected) return;
    refold(target);
    if (target !== card) return hold();
    forgetIfChanged(card);
    find(`[data-pane="${recall().pane}"][aria-pressed="false"]`, card)?.click();
    panes.disconnect();
    for (const each of all(".pane", card)) panes.observe(each, { attributeFilter: ["hidden"] });
    resume();
  });
});
on("click", "[data-folds] > summary", ({ parentElement: details }, event) => {
  if (!(details instanceof HTMLDetailsElement)) return;
  event.preventDefault();
  const wasAbove = details.getBoundingClientRect().top < top();
  setOpen(details, !details.open);
  const anchor = details.closest("[data-place]");
  if (wasAbove && anchor instanceof HTMLElement) goTo(anchor);
});
on("click", "#card .fold[data-load]", ({ dataset }) =>
  remember((memory) => Object.assign(memory.open, { [dataset.load ?? ""]: true })),
);
for (const type of ["wheel", "touchmove", "pointerdown", "keydown"]) {
  document.addEventListener(type, () => hold([]), { capture: true, passive: true });
}
document.addEventListener(
  "scroll",
  ({ target }) => {
    if (target !== find("#card") || !pane() || held.length > 0) return;
    remember((memory) => Object.assign(memory.places, { [pane()?.id ?? ""]: measure() }));
  },
  true,
);
