// Everything that the user can do is a command, reached by its key, a button or the palette.
import { cancel, find, on, the, toast } from "./dom.js";
import { isSteady, unsettle } from "./steady.js";

/**
 * @typedef {object} Command
 * @property {string} title
 * @property {() => unknown} run
 * @property {string} [key] as `KeyboardEvent.key` gives it, or "g" and a second key
 * @property {() => unknown} [when] whether it applies now
 * @property {boolean} [repeats] it runs again while its key is held
 * @property {boolean} [acts] it changes something, so it does not start during another such
 * @property {boolean} [waits] unless it has this: then it starts after the other
 * @property {boolean} [approves] its key counts only once the page is steady
 * @property {boolean} [types] the user types next, so if it finds no place for that, the keys are switched off
 */

/** @type {Map<string, Command>} */
export const commands = new Map();
/** Keys that follow a stray letter this closely are a sentence that was meant for some box. */
const TYPING_MS = 400;
/** From when the user is told that an action holds up their next. */
const SLOW_MS = 1500;

/** @param {Record<string, Command>} more */
export function define(more) {
  for (const [name, command] of Object.entries(more)) commands.set(name, command);
}

/**
 * Runs something for the user, who hears if it fails.
 * @param {() => unknown} work
 */
export async function attempt(work) {
  try {
    await work();
  } catch (error) {
    toast(error instanceof Error ? error.message : String(error), "bad");
  }
}

/**
 * The command that is changing something.
 * @type {Promise<void> | null}
 */
let acting = null;
let actingSince = 0;
let focusMoves = 0;

/** The keys are off, as what is being typed was meant for a box. */
let muted = false;

function mute() {
  muted = true;
  toast("There is nothing here to write on. Keys do nothing until you press Esc or click.", "warn");
}

function unmute() {
  if (muted) the("div", "#toast").replaceChildren();
  muted = false;
}

/** @param {Command | undefined} command */
export async function run(command) {
  while (command?.waits && acting) await acting;
  if (!command || !applies(command)) return;
  if (command.acts && acting) {
    if (performance.now() - actingSince > SLOW_MS) toast("That was not done, as the last action is still under way.");
    return;
  }
  const movesBefore = focusMoves;
  const done = attempt(command.run);
  if (command.acts) {
    actingSince = performance.now();
    acting = done.finally(() => {
      acting = null;
    });
  }
  await done;
  if (command.types && focusMoves === movesBefore) mute();
}

/**
 * What has been typed for a box that is not there yet.
 * @type {string | null}
 */
let typedAhead = null;

/**
 * Keeps what is typed during a wait from running as commands, and returns it.
 * @param {Promise<unknown>} wait
 */
export async function typedDuring(wait) {
  typedAhead = "";
  await wait;
  const typed = typedAhead;
  typedAhead = null;
  return typed;
}

/** @param {Command} command */
export const applies = (command) => !command.when || Boolean(command.when());

let afterG = false;
let typingUntil = 0;

/** @param {KeyboardEvent} event */
function press(event) {
  // The focus lingers in a dialog that has just closed.
  const target = event.target instanceof Element && event.target.checkVisibility() ? event.target : document.body;
  if (event.defaultPrevented || event.isComposing || event.altKey) return;
  // With Ctrl or Cmd, every key but these two stays the browser's: Ctrl+A selects.
  if (event.ctrlKey || event.metaKey) {
    if (event.key === "Enter") target.closest("textarea")?.form?.requestSubmit();
    if (event.key.toLowerCase() !== "k") return;
    event.preventDefault();
    if (!find("dialog[open]")) run(commands.get("palette"));
    return;
  }
  if (find("dialog[open]") || target.matches("input, textarea, select, .part button")) return;
  if (typedAhead !== null) {
    if (event.key.length === 1) typedAhead += event.key;
    return event.preventDefault();
  }
  if (muted) return event.key === "Escape" ? unmute() : undefined;
  const activates = event.key === "Enter" || event.key === " ";
  if (activates && (event.shiftKey || target.matches("button, summary, a:not(.row[aria-current])"))) return;
  const key = afterG ? `g ${event.key}` : event.key;
  afterG = key === "g";
  const bound = [...commands.values()].filter((command) => command.key === key);
  const command = bound.find(applies);
  const isTyping = event.timeStamp < typingUntil;
  const isStray = /^\p{L}$/u.test(key) && !afterG && bound.length === 0;
  if (isStray || (isTyping && event.key.length === 1)) typingUntil = event.timeStamp + TYPING_MS;
  if (isTyping) return;
  if (!command) return bound.some(({ types }) => types) ? mute() : undefined;
  event.preventDefault();
  if (command.approves && !isSteady()) unsettle();
  else if (!event.repeat || command.repeats) run(command);
}

document.addEventListener("keydown", (event) => {
  press(event);
  // Wherever this Enter went, a second one is no approval.
  if (event.key === "Enter") unsettle();
});
document.addEventListener("pointerdown", unmute);
document.addEventListener("focusin", () => focusMoves++);
on("click", "[data-command]", (button) => {
  button.closest(".menu")?.removeAttribute("open");
  run(commands.get(button.dataset.command ?? ""));
});
on("click", "[data-close]", (button) => cancel(button.closest("dialog")));
