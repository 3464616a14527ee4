// Talking to the server: redrawing the page, actions and their undoing, and parts that load as they come into view.
import { all, find, fragment, make, morph, the, toast } from "./dom.js";

/** @typedef {{ message: string, warning: boolean, undo: number | null, link: string | null }} Done */

/** The height of a row of code, in pixels. */
const ROW = 20;

/**
 * @param {string} address
 * @param {RequestInit} [options]
 */
export async function request(address, options) {
  const response = await fetch(address, options).catch(() => null);
  if (!response || response.status === 401) throw new Error("The inbox has stopped, so nothing was done.");
  if (!response.ok) throw new Error((await response.text()).replace(/^./gm, (first) => first.toUpperCase()));
  return response;
}

/** @param {string} address */
export const load = async (address) => fragment(await (await request(address)).text());

let redraws = 0;

/** Brings the page up to date with its address. */
export async function redraw() {
  const mine = ++redraws;
  const fresh = new DOMParser().parseFromString(await (await request(location.href)).text(), "text/html");
  if (mine !== redraws) return;
  document.body.dataset.version = fresh.body.dataset.version;
  for (const part of ["main", "#troubles", "#waiting"]) {
    const [old, next] = [find(part), find(part, fresh)];
    if (old && next) morph(old, next);
  }
  document.dispatchEvent(new Event("redrawn"));
}

/** The numbers of this tab's actions, the latest last. They outlast a reload, and are each server's own. */
const undoable = {
  key: `undo ${location.pathname.split("/")[1]}`,
  /** @returns {number[]} */
  read: () => JSON.parse(sessionStorage.getItem(undoable.key) ?? "[]"),
  /** @param {number[]} numbers */
  write: (numbers) => sessionStorage.setItem(undoable.key, JSON.stringify(numbers)),
};
/**
 * What to do after undoing each action of this visit.
 * @type {Map<number, (() => unknown) | undefined>}
 */
const afterUndoing = new Map();
let failedUndo = -1;

/**
 * Runs an action and says what it did. It rejects if nothing was done.
 * @param {string} route
 * @param {object} body
 * @param {() => unknown} [afterUndo]
 */
export async function act(route, body, afterUndo) {
  const sent = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  /** @type {Done} */
  const done = await (await request(route, sent)).json();
  /** @type {Node[]} */
  const extras = done.link
    ? [make("a", { href: done.link, target: "_blank", rel: "noreferrer" }, "Open the issue")]
    : [];
  if (done.undo !== null) {
    undoable.write([...undoable.read(), done.undo]);
    afterUndoing.set(done.undo, afterUndo);
    const button = make("button", {}, "Undo", make("kbd", {}, "Z"));
    button.dataset.command = "undo";
    extras.push(button);
  }
  toast(done.message, done.warning ? "warn" : "", ...extras);
  await redraw();
  return done;
}

/**
 * Has the undoing of an action put an item back in the tab's storage, also after a reload.
 * @param {number | null} undo
 * @param {string} key
 * @param {string} value
 */
export const putBackOnUndo = (undo, key, value) =>
  sessionStorage.setItem(`${undoable.key} ${undo}`, JSON.stringify([key, value]));

/** An undo that fails stays on top, to be tried again. If it fails twice it is dropped, so that earlier ones can go on. */
export async function undo() {
  const last = undoable.read().at(-1);
  if (last === undefined) return toast("There is nothing to undo.");
  const drop = () => undoable.write(undoable.read().filter((number) => number !== last));
  await act("undo", { undo: last }).catch((error) => {
    if (failedUndo === last) drop();
    error.message += failedUndo === last ? "\nThe next undo goes on to the action before it." : "";
    failedUndo = last;
    throw error;
  });
  drop();
  const [key, value] = JSON.parse(sessionStorage.getItem(`${undoable.key} ${last}`) ?? "[]");
  if (key) sessionStorage.setItem(key, value);
  await (afterUndoing.get(last) ?? (() => document.dispatchEvent(new Event("undone"))))();
}

/**
 * Replaces an element with what an address serves.
 * @param {HTMLElement} element
 * @param {string} address
 */
export async function replace(element, address) {
  const parts = await load(address).catch((error) => {
    const retry = make("button", { className: "fold" }, `${error.message} Try again`);
    retry.dataset.load = address;
    return retry;
  });
  const parent = element.parentElement;
  if (!parent?.isConnected) return;
  const added = parts instanceof DocumentFragment ? [...parts.children] : [];
  element.replaceWith(parts);
  for (const part of added) arrive(part);
}

/** @type {WeakMap<Element, IntersectionObserver>} */
const watchers = new WeakMap();

/**
 * Readies markup that has just been put on the page.
 * @param {Element} root
 */
export function arrive(root) {
  if (!(root instanceof HTMLElement)) return;
  root.dispatchEvent(new Event("arrived", { bubbles: true }));
  const scroller = root.closest("#card") ?? the("main");
  const watcher =
    watchers.get(scroller) ?? new IntersectionObserver(fill, { root: scroller, rootMargin: "2500px 0px" });
  watchers.set(scroller, watcher);
  for (const part of [root, ...all("[data-rows], [data-src]", root)]) {
    const height = `${Number(part.dataset.rows ?? 1) * ROW}px`;
    if (part.matches(".part")) part.style.containIntrinsicHeight = `auto ${height}`;
    if (!part.dataset.src) continue;
    part.style.minHeight = height;
    watcher.observe(part);
  }
}

/** How many parts load at once. Those that have scrolled by when their turn comes are skipped. */
const AT_ONCE = 3;
/** @type {Map<HTMLElement, IntersectionObserver>} */
const near = new Map();
let loading = 0;

/**
 * @param {IntersectionObserverEntry[]} entries
 * @param {IntersectionObserver} watcher
 */
function fill(entries, watcher) {
  for (const { target, isIntersecting } of entries) {
    if (!(target instanceof HTMLElement)) continue;
    if (isIntersecting) near.set(target, watcher);
    else near.delete(target);
  }
  /** @param {HTMLElement} part */
  const distance = (part) => Math.abs(part.getBoundingClientRect().top);
  for (const part of [...near.keys()].sort((a, b) => distance(a) - distance(b))) {
    if (loading >= AT_ONCE) break;
    near.get(part)?.unobserve(part);
    near.delete(part);
    if (!part.isConnected || !part.dataset.src) continue;
    loading++;
    replace(part, part.dataset.src).finally(() => {
      loading--;
      fill([], watcher);
    });
  }
}
