// Everything that the user can do is a command, reached by its key, a button or the palette.
import { all, cancel, find, make, on, the, toast } from "./dom.js";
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
const commands = new Map();
/** @type {Record<string, string>} */
const KEY_NAMES = { " ": "Space", Escape: "Esc", Enter: "Enter", "ctrl k": "Ctrl K" };
const CHOICES = 11;
/** Keys that follow a stray letter this closely are a sentence that was meant for some box. */
const TYPING_MS = 400;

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
async function run(command) {
  while (command?.waits && acting) await acting;
  if (!command || !applies(command) || (command.acts && acting)) return;
  const focused = document.activeElement;
  const done = attempt(command.run);
  if (command.acts) {
    acting = done.finally(() => {
      acting = null;
    });
  }
  await done;
  if (command.types && document.activeElement === focused) mute();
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
const applies = (command) => !command.when || Boolean(command.when());

/** @param {string | undefined} key */
const caps = (key) => (key ? [make("kbd", {}, KEY_NAMES[key] ?? key.toUpperCase())] : []);

function showKeys() {
  const dialog = the("dialog", "#keys");
  const keyed = [...commands.values()].filter((command) => command.key);
  const rows = keyed.map(({ title, key }) => make("div", {}, make("dt", {}, title), make("dd", {}, ...caps(key))));
  the("dl", "", dialog).replaceChildren(...rows);
  dialog.showModal();
}

function showPalette() {
  const dialog = the("dialog", "#palette");
  const [input, list] = [the("input", "", dialog), the("ul", "", dialog)];
  /** @type {Command[]} */
  const cards = all(".row").map((row) => ({
    title: `Open: ${find(".task", row)?.textContent}`,
    run: () => row.click(),
  }));
  /** @type {Command[]} */
  const files = all("#changes .file").map((file) => ({
    title: `File: ${find(".path", file)?.textContent}`,
    when: () => file.checkVisibility(),
    run: () => find(`[data-file="${file.dataset.folds}"]`)?.click(),
  }));
  const offered = [...commands.values(), ...files, ...cards].filter(
    (command) => command.run !== showPalette && applies(command),
  );
  let [shown, at] = [offered, 0];
  /** @param {Command | undefined} command */
  const choose = (command) => {
    dialog.close();
    run(command);
  };
  const draw = () => {
    const words = input.value.toLowerCase().split(" ");
    shown = offered.filter(({ title }) => words.every((word) => title.toLowerCase().includes(word)));
    at = Math.max(0, Math.min(at, shown.length - 1));
    const choices = shown.map((command, index) => {
      const properties = { id: `choice-${index}`, role: "option", ariaSelected: String(index === at) };
      return make(
        "li",
        { ...properties, onclick: () => choose(command) },
        make("span", {}, command.title),
        ...caps(command.key),
      );
    });
    const first = Math.max(0, at - CHOICES + 1);
    list.replaceChildren(...choices.slice(first, first + CHOICES));
    input.setAttribute("aria-activedescendant", shown.length ? `choice-${at}` : "");
  };
  input.oninput = () => {
    at = 0;
    draw();
  };
  input.onkeydown = (event) => {
    if (event.key === "Enter" && !event.isComposing) choose(shown[at]);
    else if (event.key === "ArrowDown") at++;
    else if (event.key === "ArrowUp") at--;
    else return;
    event.preventDefault();
    draw();
  };
  input.value = "";
  draw();
  dialog.showModal();
}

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
    if (!find("dialog[open]")) showPalette();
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
on("click", "[data-command]", (button) => {
  button.closest(".menu")?.removeAttribute("open");
  run(commands.get(button.dataset.command ?? ""));
});
on("click", "[data-close]", (button) => cancel(button.closest("dialog")));
on("click", "#palette", (dialog, event) => event.target === dialog && the("dialog", "#palette").close());

/** The commands of every page, which come last in the palette. */
export function defineCommon() {
  define({
    palette: { title: "Commands", key: "ctrl k", run: showPalette },
    keys: { title: "Keyboard shortcuts", key: "?", run: showKeys },
  });
  for (const link of all("[data-go]")) {
    const { go, title } = link.dataset;
    define({ [`go ${go}`]: { title: `Go to ${title}`, key: `g ${go}`, run: () => link.click() } });
  }
}
