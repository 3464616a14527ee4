// The palette, which finds any command, file or card, and the list of keys.
import { applies, commands, define, run } from "./commands.js";
import { all, find, make, on, the } from "./dom.js";

/** @typedef {import("./commands.js").Command} Command */

/** @type {Record<string, string>} */
const KEY_NAMES = { " ": "Space", Escape: "Esc", Enter: "Enter", "ctrl k": "Ctrl K" };
const CHOICES = 11;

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
