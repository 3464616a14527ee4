// What every page does: following the server, sending forms, and the theme.
import { attempt, define } from "./commands.js";
import { all, find, on, the } from "./dom.js";
import { defineCommon } from "./palette.js";
import { keepButtonsSteady } from "./pointer.js";
import { defineProve } from "./prove.js";
import { startQueue } from "./queue.js";
import { defineRestore } from "./restore.js";
import { act, arrive, redraw, replace, request, undo } from "./server.js";
import { countOnTabs } from "./tabs.js";
import { defineThreads } from "./threads.js";
import { offerTour, startTour } from "./tour.js";

const BEAT_MS = 1000;

/** `data-live="changes"` redraws when a card changes, and any other `data-live` at every beat. */
async function beat() {
  const { live } = the("main").dataset;
  try {
    if (document.hidden) return;
    const version = await (await request("pulse")).json();
    const changed = version !== document.body.dataset.version;
    if (live !== undefined && (changed || live !== "changes")) await redraw();
    if (changed) document.dispatchEvent(new Event("changed"));
    the("div", "#offline").hidden = true;
  } catch {
    the("div", "#offline").hidden = false;
  } finally {
    setTimeout(beat, BEAT_MS);
  }
}

/**
 * A form as JSON. A checkbox is true or false, unless it has a value: then its name is a list of the ticked values.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 */
function fields(form, submitter) {
  const data = new FormData(form, submitter);
  /** @type {Record<string, unknown>} */
  const fields = Object.fromEntries(data);
  for (const box of all("[type=checkbox][name]", form)) {
    const name = box.getAttribute("name") ?? "";
    fields[name] = box.hasAttribute("value") ? data.getAll(name) : data.has(name);
  }
  return fields;
}

on("submit", "form[data-action]", (form, event) => {
  event.preventDefault();
  if (!(form instanceof HTMLFormElement && event instanceof SubmitEvent) || form.ariaBusy) return;
  form.ariaBusy = "true";
  const sent = attempt(async () => {
    await act(form.dataset.action ?? "", fields(form, event.submitter));
    form.reset();
  });
  sent.finally(() => form.removeAttribute("aria-busy"));
});
on("click", "[data-load]", (button) => replace(button, button.dataset.load ?? ""));

/** @param {string} theme "light", "dark", or "" for the system's */
function setTheme(theme) {
  localStorage.setItem("theme", theme);
  document.documentElement.dataset.theme = theme;
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  setTheme((localStorage.getItem("theme") || system) === "dark" ? "light" : "dark");
}

if (find("#theme")) {
  const select = the("select", "#theme");
  select.value = localStorage.getItem("theme") ?? "";
  select.onchange = () => setTheme(select.value);
}
if (find("#queue")) {
  defineThreads();
  startQueue();
  defineProve();
  defineRestore();
  define({ tour: { title: "Take the tour", run: startTour } });
  offerTour();
}
define({
  undo: { title: "Undo", key: "z", acts: true, waits: true, run: undo },
  theme: { title: "Switch between light and dark", run: switchTheme },
});
defineCommon();
keepButtonsSteady();
countOnTabs();
localStorage.setItem("inbox", new URL("inbox", location.href).pathname);
arrive(the("main"));
setTimeout(beat, BEAT_MS);
