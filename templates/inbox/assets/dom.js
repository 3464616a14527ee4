// Finding, making and updating elements. Text is only ever set as text; markup comes from the server's templates.

/**
 * @param {string} selector
 * @param {ParentNode} [within]
 * @returns {HTMLElement | null}
 */
export const find = (selector, within = document) => within.querySelector(selector);

/**
 * @param {string} selector
 * @param {ParentNode} [within]
 * @returns {HTMLElement[]}
 */
export const all = (selector, within = document) => [
  .../** @type {NodeListOf<HTMLElement>} */ (within.querySelectorAll(selector)),
];

/**
 * An element that the template always has.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string} [more] the rest of its selector
 * @param {ParentNode} [within]
 * @returns {HTMLElementTagNameMap[K]}
 */
export function the(tag, more = "", within = document) {
  const found = within.querySelector(tag + more);
  if (!found) throw new Error(`The page has no ${tag}${more}`);
  return /** @type {HTMLElementTagNameMap[K]} */ (found);
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * Handles an event on every element that matches, now or later.
 * @param {string} type
 * @param {string} selector
 * @param {(element: HTMLElement, event: Event) => unknown} handle
 */
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target instanceof Element && event.target.closest(selector);
    if (element instanceof HTMLElement) handle(element, event);
  });
}

/**
 * @param {string} html
 * @returns {DocumentFragment}
 */
export const fragment = (html) => make("template", { innerHTML: html }).content;

/** @param {Node} node */
const keyOf = (node) => (node instanceof Element && (node.getAttribute("data-key") ?? node.id)) || node.nodeName;

/**
 * Makes `old` look like `fresh` while keeping its nodes, and with them scroll, focus and what was typed.
 * @param {Node} old
 * @param {Node} fresh
 */
export function morph(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.hasAttribute("data-keep") || old.isEqualNode(fresh)) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  const spare = Map.groupBy(old.childNodes, keyOf);
  const pairs = [...fresh.childNodes].map((child) => ({ child, twin: spare.get(keyOf(child))?.shift() }));
  for (const gone of [...spare.values()].flat()) gone.remove();
  let next = old.firstChild;
  for (const { child, twin } of pairs) {
    if (twin) morph(twin, child);
    if (twin && twin === next) next = twin.nextSibling;
    else old.insertBefore(twin ?? child, next);
  }
}

/**
 * Opens a dialog.
 * @param {HTMLDialogElement} dialog
 * @returns {Promise<FormData | null>} what was entered, or null if it was cancelled
 */
export function ask(dialog) {
  const form = the("form", "", dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    form.onsubmit = () => resolve(new FormData(form));
    // `close` comes a frame after `cancel`, by when the next key may have been pressed.
    dialog.oncancel = () => resolve(null);
    dialog.onclose = () => dialog.open || resolve(null);
  });
}

/** @param {Element | null} dialog */
export function cancel(dialog) {
  if (!(dialog instanceof HTMLDialogElement)) return;
  dialog.dispatchEvent(new Event("cancel"));
  dialog.close();
}

/**
 * The values of the ticked boxes in a dialog.
 * @param {HTMLElement} dialog
 */
export const picked = (dialog) => all("input:checked", dialog).map((box) => box.getAttribute("value") ?? "");

/** @type {number | undefined} */
let fading;

/**
 * @param {string} message
 * @param {"" | "warn" | "bad"} [tone] a message with one, or with a link, stays until it is closed or replaced
 * @param {Node[]} extras
 */
export function toast(message, tone = "", ...extras) {
  const place = the("div", "#toast");
  const hide = () => place.replaceChildren();
  const close = make("button", { className: "quiet", ariaLabel: "Close", onclick: hide }, "✕");
  place.replaceChildren(make("div", { className: tone }, make("span", {}, message), ...extras, close));
  clearTimeout(fading);
  if (!tone && !find("a", place)) fading = setTimeout(hide, 8000);
}
