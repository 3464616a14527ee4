// Comments on the lines of a diff.
import { define } from "./commands.js";
import { all, find, make, on, the } from "./dom.js";
import { drafts } from "./drafts.js";
import { top } from "./place.js";

const GUTTER = "[data-old], [data-new]";
const CHANGED_GUTTER = "#changes :is(.old > [data-old], .new > [data-new])";

/**
 * The blob whose lines a diff removes, or else the one that it leads to.
 * @param {Element | null} code
 * @param {boolean} removed
 */
const versionIn = (code, removed) =>
  new URLSearchParams(code?.getAttribute("data-diff") ?? "").get(removed ? "before" : "after");

/**
 * Whether the file has changed since a comment was written, so that its line number may mean other code now.
 * @param {import("./drafts.js").Line} line
 */
export const isOfEarlierVersion = ({ version, removed }) =>
  all("#changes [data-diff]").every((code) => versionIn(code, removed) !== version);

/**
 * The line that a number in the gutter stands for. The timeline shows earlier versions, whose lines take no comments.
 * @param {HTMLElement} gutter
 * @returns {import("./drafts.js").Line | null}
 */
function lineOf(gutter) {
  const path = gutter.closest("[data-path]")?.getAttribute("data-path");
  const removed = gutter.matches(".old > *");
  const numbered = removed ? gutter : find("[data-new]", gutter.closest(".part > div") ?? gutter);
  return path && numbered
    ? { path, version: versionIn(gutter.closest("[data-diff]"), removed), line: Number(numbered.textContent), removed }
    : null;
}

/** Gives the keys back to the commands. */
const leave = () => the("section", "#card").focus({ preventScroll: true });

/**
 * Shows the box for a comment below its line.
 * @param {HTMLElement} gutter
 */
function commentOn(gutter) {
  const [line, row] = [lineOf(gutter), gutter.closest(".part > div")];
  if (!line || !row) return;
  const label = `Comment on ${line.removed ? "removed " : ""}line ${line.line}`;
  const known = all("textarea", row.parentElement ?? row).find((box) => box.ariaLabel === label);
  if (known) return known;
  const placeholder = "Tell the agent about this line. It is sent with the flag.";
  const box = make("textarea", { rows: 2, ariaLabel: label, placeholder, value: drafts.comment(line) });
  const remove = () => {
    drafts.setComment(line, "");
    remark.remove();
  };
  const remark = make(
    "section",
    { className: "remark" },
    box,
    make("button", { className: "quiet", onclick: remove }, "Remove"),
  );
  box.oninput = () => drafts.setComment(line, box.value);
  box.onkeydown = (event) => {
    if (event.key !== "Escape" && !(event.key === "Enter" && (event.ctrlKey || event.metaKey))) return;
    event.preventDefault();
    leave();
    if (!box.value.trim()) remove();
  };
  let last = row;
  while (last.nextElementSibling?.matches(".pin")) last = last.nextElementSibling;
  last.after(remark);
  return box;
}

/**
 * Puts drafted comments below the lines that have just arrived.
 * @param {HTMLElement} part
 */
function showDrafts(part) {
  const file = part.closest("#changes .file");
  if (!file) return;
  for (const { path, version, line, removed } of drafts.comments()) {
    const gutter = find(removed ? `.old > [data-old="${line}"]` : `[data-new="${line}"]`, part);
    if (gutter && path === file.getAttribute("data-path") && version === lineOf(gutter)?.version) commentOn(gutter);
  }
}

/** @param {() => boolean} when whether a card is on screen */
export function defineComments(when) {
  const pick = () =>
    all(CHANGED_GUTTER)
      .find((gutter) => gutter.checkVisibility() && gutter.getBoundingClientRect().top > top() + 30)
      ?.focus();
  define({
    comment: { title: "Comment on a line: pick it with ↑ and ↓, and type", key: "c", when, types: true, run: pick },
  });
  on("click", GUTTER, (gutter) => (commentOn(gutter) ?? the("section", "#card")).focus({ preventScroll: true }));
  on("keydown", GUTTER, (gutter, event) => {
    if (!(event instanceof KeyboardEvent) || event.ctrlKey || event.metaKey) return;
    if (event.key === "Escape") leave();
    // The letter then lands in the box.
    if (event.key.length === 1) commentOn(gutter)?.focus();
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const gutters = all(GUTTER, gutter.closest(".pane") ?? document);
    gutters[gutters.indexOf(gutter) + step]?.focus();
  });
  on("arrived", ".part", showDrafts);
}
