// A card's files: their tree, moving between them, and marking them as viewed.
import { attempt, define } from "./commands.js";
import { all, find, on, the } from "./dom.js";
import { goTo, setOpen, top } from "./place.js";
import { request } from "./server.js";

const sections = () => all("#changes .files > section");
/** @param {HTMLElement} section */
const boxOf = (section) => the("input", "[data-viewed]", section);
/** @param {HTMLElement} section */
const entryOf = (section) => find(`.tree [data-file="${section.dataset.place}"]`);

/**
 * The file that was last gone to. Near the card's end it cannot come to the top of the screen.
 * @type {HTMLElement | undefined}
 */
let chosen;

/** The file that the reader is at. */
function current() {
  const isOnScreen = (/** @type {HTMLElement} */ section) => {
    const box = section.getBoundingClientRect();
    return box.bottom > top() + 8 && box.top < innerHeight;
  };
  return chosen && isOnScreen(chosen) ? chosen : sections().find(isOnScreen);
}

function showCurrent() {
  const section = current();
  const [old, entry] = [find(".tree [aria-current]"), section && entryOf(section)];
  if (old === entry) return;
  old?.removeAttribute("aria-current");
  if (!entry) return;
  entry.ariaCurrent = "true";
  const list = the("ul", "", the("details", ".tree"));
  const [inner, outer] = [entry.getBoundingClientRect(), list.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.bottom) list.scrollBy(0, inner.top - outer.top - outer.height / 2);
}

/** @param {HTMLElement | null | undefined} section */
function choose(section) {
  if (!section) return;
  chosen = section;
  goTo(section);
  showCurrent();
}

/** @param {1 | -1} step */
function move(step) {
  const [files, section] = [sections(), current()];
  if (!section) return step > 0 && choose(files[0]);
  const offset = section.getBoundingClientRect().top - top();
  const isShortOfIt = section !== chosen && offset * step > 2;
  choose(isShortOfIt ? section : files[files.indexOf(section) + step]);
}

/**
 * @param {HTMLElement} section
 * @param {boolean} viewed
 */
function showViewed(section, viewed) {
  boxOf(section).checked = viewed;
  entryOf(section)?.classList.toggle("viewed", viewed);
  const tree = section.closest(".changes") ?? section;
  const progress = the("progress", "", tree);
  progress.value += viewed ? 1 : -1;
  the("output", "", tree).value = String(progress.value);
}

/** Marks are saved one after another, so that the last of two on one file stands. */
let saving = Promise.resolve();

/**
 * @param {HTMLElement} section
 * @param {boolean} viewed
 */
function setViewed(section, viewed) {
  const file = the("details", ".file", section);
  const { repo, card } = the("div", ".changes").dataset;
  const body = JSON.stringify({ repo, card, path: file.dataset.path, version: file.dataset.version || null, viewed });
  const wasAbove = section.getBoundingClientRect().top < top();
  showViewed(section, viewed);
  setOpen(file, !viewed);
  if (wasAbove) goTo(section);
  const sent = { method: "POST", headers: { "content-type": "application/json" }, body, keepalive: true };
  const save = () =>
    request("viewed", sent).catch((error) => {
      showViewed(section, !viewed);
      throw error;
    });
  saving = saving.then(() => attempt(save));
}

/** Marks the current file, and goes on to the next that has not been viewed. */
function markAndGoOn() {
  const [files, section] = [sections(), current()];
  if (!section) return choose(files[0]);
  const viewed = !boxOf(section).checked;
  setViewed(section, viewed);
  const later = [...files.slice(files.indexOf(section)), ...files];
  choose((viewed && later.find((file) => !boxOf(file).checked)) || section);
}

/** @param {() => boolean} isOnScreen whether a card is */
export function defineFiles(isOnScreen) {
  const when = () => isOnScreen() && find("#changes:not([hidden]) .file");
  define({
    nextFile: { title: "Next file", key: "n", repeats: true, when, run: () => move(1) },
    previousFile: { title: "Previous file", key: "p", repeats: true, when, run: () => move(-1) },
    viewed: { title: "Mark the file as viewed, and go on", key: "x", when, run: markAndGoOn },
  });
  const leave = () => the("section", "#card").focus({ preventScroll: true });
  on("change", ".files > section", (section, { target }) => {
    if (target !== boxOf(section)) return;
    setViewed(section, boxOf(section).checked);
    leave();
  });
  on("click", ".tree [data-file]", (entry) => {
    const section = the("section", `[data-place="${entry.dataset.file}"]`);
    setOpen(the("details", ".file", section), true);
    choose(section);
    leave();
  });
  on("arrived", "article", (card, { target }) => {
    const tree = target === card && find(".tree", card);
    // The tree starts open where it has a column of its own.
    if (tree) tree.toggleAttribute("open", getComputedStyle(tree).getPropertyValue("--beside") !== "");
  });
  document.addEventListener("scroll", ({ target }) => target === find("#card") && when() && showCurrent(), true);
  for (const type of ["wheel", "touchmove"]) {
    document.addEventListener(type, () => (chosen = undefined), { passive: true });
  }
}
