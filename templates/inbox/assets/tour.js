// The tour: a note in the corner that blocks nothing.
import { find, make } from "./dom.js";

/** What each step points at, its title and its text. */
const STEPS = [
  [
    "",
    "New here?",
    "A one-minute tour shows how to spend ten minutes on the dangerous session and ten seconds on the rest.",
  ],
  [
    "#rows",
    "Worst first",
    "Each row is one agent session, from any of your repositories. J and K move through them, and / searches.",
  ],
  [
    ".claims",
    "Said and done",
    "What the agent claimed stands beside what was recorded. “Verified” means that a check passed on that very code.",
  ],
  [
    "#changes",
    "The riskiest code first",
    "Findings are pinned to their lines. Click a line number to comment, or press T for the steps in order.",
  ],
  [
    ".actions",
    "Approve or flag",
    "Enter approves and moves on. F flags: the push is blocked, and the agent reads your note. Z undoes either.",
  ],
  [
    "[data-command=palette]",
    "Everything else",
    "Ctrl+K finds any command, such as approving all low-risk cards. ? lists the keys.",
  ],
];

let step = 0;

/** @param {number} index past the last step, the tour ends */
function show(index) {
  step = index;
  const hadFocus = find("#tour")?.contains(document.activeElement);
  find("#tour")?.remove();
  find(".toured")?.classList.remove("toured");
  if (index > 0) localStorage.setItem("toured", "yes");
  if (index >= STEPS.length) return;
  const [target, title, text] = STEPS[index];
  if (target) find(target)?.classList.add("toured");
  const isLast = index === STEPS.length - 1;
  const skip = make("button", { className: "quiet", hidden: isLast, onclick: () => show(STEPS.length) }, "Skip");
  const next = make(
    "button",
    { className: "primary", onclick: () => show(index + 1) },
    index === 0 ? "Start the tour" : isLast ? "Done" : "Next",
  );
  const footer = make("footer", {}, make("small", {}, index ? `${index} of ${STEPS.length - 1}` : ""), skip, next);
  document.body.append(
    make("aside", { id: "tour", ariaLabel: "Tour" }, make("h2", {}, title), make("p", {}, text), footer),
  );
  if (hadFocus || index > 0) next.focus();
}

export const startTour = () => show(1);

/** While the tour shows, Enter is its own. The offer goes away once the user starts to work. */
export function offerTour() {
  /** @param {KeyboardEvent} event */
  const press = (event) => {
    const next = find("#tour .primary");
    if (!next || find("dialog[open]") || event.ctrlKey || event.metaKey) return;
    if (event.key === "Escape" || (event.key.length === 1 && event.key !== " " && step === 0)) show(STEPS.length);
    if (event.key !== "Enter" || find(":is(input, textarea, select, button, summary, a:not(.row)):focus")) return;
    event.preventDefault();
    next.click();
  };
  document.addEventListener("keydown", press, true);
  if (!localStorage.getItem("toured") && find(".row")) show(0);
}
