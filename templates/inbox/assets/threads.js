// A card's comment threads: replying, resolving, and a pointer to each from its line.
import { change, seen } from "./card.js";
import { attempt } from "./commands.js";
import { all, find, make, on, the, toast } from "./dom.js";
import { drafts } from "./drafts.js";

/** @param {HTMLElement} thread */
const fileOf = (thread) => all("#changes .file").findLast((file) => file.dataset.path === thread.dataset.on);

/**
 * Puts a copy of what was said below the thread's line. The thread itself stays above the code, with the others.
 * @param {HTMLElement} thread
 */
function pin(thread) {
  const onclick = () => {
    thread.scrollIntoView();
    find("textarea", thread)?.focus({ preventScroll: true });
  };
  const said = all(".message", thread).map((message) => message.cloneNode(true));
  const copy = make(
    "aside",
    { className: "pin talk" },
    ...said,
    make("button", { className: "quiet", onclick }, "Reply or resolve"),
  );
  Object.assign(copy.dataset, { side: thread.dataset.onSide, under: thread.dataset.onLine, of: thread.dataset.thread });
  find("summary", fileOf(thread) ?? make("div"))?.after(copy);
}

/** @param {HTMLElement} card */
function prepare(card) {
  for (const thread of all("[data-thread]", card)) {
    const box = thread.querySelector("textarea");
    if (box) box.value = drafts.reply(thread.dataset.thread ?? "");
    if (thread.dataset.on) pin(thread);
  }
}

/**
 * @param {HTMLElement} thread
 * @param {string} verb "reply", "resolve" or "reopen"
 */
async function send(thread, verb) {
  const [comment, box] = [thread.dataset.thread ?? "", thread.querySelector("textarea")];
  const text = box?.value ?? "";
  if (verb === "reply" && !text.trim()) return box?.focus();
  // The card is not drawn again while someone writes on it.
  the("section", "#card").focus({ preventScroll: true });
  drafts.setReply(comment, "");
  await change("remark", { repo: seen().repo, comment, text, resolves: verb === "resolve" }).catch((error) => {
    drafts.setReply(comment, text);
    throw error;
  });
  if (box) box.value = "";
}

/** @param {HTMLElement} button */
function goToLine(button) {
  const thread = button.closest("form");
  const file = thread && fileOf(thread);
  if (!file) return toast("That file is not among the changes that are shown.");
  find("[data-pane=changes]")?.click();
  file.setAttribute("open", "");
  (find(`[data-of="${thread.dataset.thread}"]`, file) ?? file).scrollIntoView({ block: "center" });
}

export function defineThreads() {
  on("arrived", "#card > article", (card, { target }) => target === card && prepare(card));
  on("input", "[data-thread]", (thread) =>
    drafts.setReply(thread.dataset.thread ?? "", the("textarea", "", thread).value),
  );
  on("submit", "[data-thread]", (thread, event) => {
    event.preventDefault();
    const verb = (event instanceof SubmitEvent && event.submitter?.getAttribute("value")) || "reply";
    if (!thread.closest("[aria-busy]")) attempt(() => send(thread, verb));
  });
  on("click", "[data-to-line]", goToLine);
  on("click", "[data-copy]", (button) =>
    attempt(async () => {
      await navigator.clipboard.writeText(button.previousElementSibling?.textContent ?? "");
      toast("Copied.");
    }),
  );
}
