// Diffs: their layout, and what hangs on their lines.
//
// Two kinds of child of a `.file` find their lines as those arrive. A `.caption` goes above the lines from `data-first`
// to `data-last`, which get its `data-kind` as a class. Anything with `data-under` goes below that line. Both name
// their version by `data-side`.
import { define } from "./commands.js";
import { defineComments } from "./comments.js";
import { all, find, make, on, the } from "./dom.js";
import { defineFiles } from "./files.js";
import { keepingPlace } from "./place.js";
import { arrive } from "./server.js";

/** A phone has no room for two versions side by side. */
const layout = () => (matchMedia("(min-width: 701px)").matches && localStorage.getItem("layout")) || "unified";

/**
 * Has every diff below `root` load, in the chosen layout.
 * @param {HTMLElement} root
 */
export function showDiffs(root) {
  for (const button of all("[data-layout]")) button.ariaPressed = String(button.dataset.layout === layout());
  for (const code of all("[data-diff]", root)) {
    const part = make("div");
    const split = layout() === "split" && !code.matches(".excerpt");
    Object.assign(part.dataset, { src: `${code.dataset.diff}&split=${split}`, rows: code.dataset.rows });
    code.before(...all("[data-under]", code));
    code.replaceChildren(part);
  }
}

/** @param {string} chosen */
function setLayout(chosen) {
  localStorage.setItem("layout", chosen);
  keepingPlace(() => {
    showDiffs(the("article"));
    for (const code of all("[data-diff]")) arrive(code);
  });
}

/** Whether the card takes the queue's room too. */
const isWide = () => sessionStorage.getItem("wide") === "true";
const showWidth = () => find("[data-command=wide]")?.setAttribute("aria-pressed", String(isWide()));

function switchWidth() {
  sessionStorage.setItem("wide", String(!isWide()));
  keepingPlace(showWidth);
}

/**
 * The row that shows a line, if it is in this part.
 * @param {ParentNode} part
 * @param {string | undefined} side "old" or "new"
 * @param {string | number | undefined} line
 */
export const rowOf = (part, side, line) => find(`[data-${side}="${line}"]`, part)?.closest(".part > div");

/** @param {HTMLElement} part */
function annotate(part) {
  const file = part.closest(".file");
  if (!file) return;
  const gutters = { old: all("[data-old]", part), new: all("[data-new]", part) };
  for (const caption of all(":scope > .caption", file)) {
    const { kind = "", side, first, last } = caption.dataset;
    const isMeant = (/** @type {number} */ line) => line >= Number(first) && line <= Number(last);
    const marked = gutters[side === "old" ? "old" : "new"].filter((gutter) => isMeant(Number(gutter.textContent)));
    for (const gutter of marked) gutter.parentElement?.classList.add(kind);
    if (marked[0]?.textContent !== first) continue;
    const shown = make("p", { className: `${caption.className} of-${side}` }, caption.textContent ?? "");
    rowOf(part, side, first)?.before(shown);
  }
  for (const hung of all(":scope > [data-under]", file).reverse()) {
    rowOf(part, hung.dataset.side, hung.dataset.under)?.after(hung);
  }
}

/** @param {() => boolean} when whether a card is on screen */
export function defineDiff(when) {
  on("click", "[data-layout]", (button) => setLayout(button.dataset.layout ?? ""));
  on("arrived", ".part", annotate);
  on("arrived", "#timeline", (_, { target }) => {
    if (target instanceof HTMLElement && !target.closest("[data-diff]")) showDiffs(target);
  });
  on("arrived", "article", (card, { target }) => target === card && showWidth());
  defineComments(when);
  defineFiles(when);
  const run = () => setLayout(layout() === "split" ? "unified" : "split");
  define({
    layout: { title: "Switch between unified and split", key: "s", when, run },
    wide: { title: "Hide or show the queue", key: "w", when, run: switchWidth },
  });
}
