// Keeps a press or click that was meant for one thing from deciding another.

/** Long enough for a second press that was meant with the first, and shorter than any reading of a card. */
const SETTLE_MS = 600;

/** @type {number | undefined} */
let settling;

/** Whether the page has been still for long enough to take an approval. */
export const isSteady = () => !document.body.hasAttribute("data-unsteady");

/** Something has just appeared that the user cannot have read yet. */
export function unsettle() {
  document.body.setAttribute("data-unsteady", "");
  clearTimeout(settling);
  settling = setTimeout(() => document.body.removeAttribute("data-unsteady"), SETTLE_MS);
}

// The first click of a double-click may put another button under the pointer, so the second presses none that acts.
document.addEventListener(
  "click",
  (event) => {
    const acts =
      event.target instanceof Element && event.target.closest("form button, [data-command], [data-undismiss]");
    if (!acts || event.detail <= 1) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  },
  true,
);
