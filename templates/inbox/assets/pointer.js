// Keeps the button under the pointer where it is while a live page redraws, and lets no click land on a newcomer.
import { find } from "./dom.js";

/** A button that has come to lie under a resting pointer takes no click for this long. */
const SETTLE_MS = 800;
/** The pointer rests as long as it stays within this many pixels. */
const JITTER = 4;

const pointer = { x: -1, y: -1 };
/** @type {{ button: Element | null, top: number }} */
let under = { button: null, top: 0 };
let arrivedAt = -Infinity;
/** How far the page is drawn from its place, where it could not be scrolled instead. */
let held = 0;

const buttonAtPointer = () => document.elementFromPoint(pointer.x, pointer.y)?.closest(".sheet button") ?? null;

/** @param {number} pixels */
function hold(pixels) {
  held = pixels;
  document.documentElement.style.setProperty("--held", `${pixels}px`);
}

function look() {
  const button = buttonAtPointer();
  under = { button, top: button?.getBoundingClientRect().top ?? 0 };
}

/** Notes where the pointer is. The page goes back to its place once the pointer has left the panel. */
function follow(/** @type {PointerEvent} */ { clientX, clientY, target }) {
  if (Math.hypot(clientX - pointer.x, clientY - pointer.y) <= JITTER) return;
  Object.assign(pointer, { x: clientX, y: clientY });
  arrivedAt = -Infinity;
  if (held && !(target instanceof Element && target.closest(".panel"))) hold(0);
  look();
}

function steady() {
  const [page, { button, top }] = [find("main.page"), under];
  if (page && button?.isConnected) {
    const moved = () => button.getBoundingClientRect().top - top;
    page.scrollTop += moved();
    hold(held - moved());
  }
  look();
  if (under.button !== button) arrivedAt = performance.now();
}

export function keepButtonsSteady() {
  document.addEventListener("pointermove", follow);
  document.addEventListener("scroll", look, true);
  document.addEventListener("redrawn", steady);
  const refuse = (/** @type {MouseEvent} */ event) => {
    const isOnNewcomer = event.target instanceof Node && under.button?.contains(event.target);
    // A click by the keyboard has no `detail`.
    if (event.detail > 0 && isOnNewcomer && performance.now() - arrivedAt < SETTLE_MS) event.preventDefault();
  };
  document.addEventListener("click", refuse, true);
}
