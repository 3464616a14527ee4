// The note, line comments and replies that have not been sent yet, for each card. They last as long as the tab.
import { find } from "./dom.js";
import { putBackOnUndo } from "./server.js";

/** @typedef {{ path: string, version: string | null, line: number, removed: boolean }} Line */
/** @typedef {Line & { text: string }} Comment */
/** @typedef {{ note: string, comments: Comment[], replies?: Record<string, string> }} Draft */

let key = "";

/** @returns {Draft} */
const read = () => JSON.parse(sessionStorage.getItem(key) ?? "null") ?? { note: "", comments: [] };

/** @param {Partial<Draft>} changes */
function write(changes) {
  sessionStorage.setItem(key, JSON.stringify({ ...read(), ...changes }));
  showCount();
}

function showCount() {
  const [badge, count] = [find("#comments"), read().comments.length];
  if (badge) Object.assign(badge, { hidden: count === 0, textContent: String(count) });
}

/** @type {(a: Line, b: Line) => boolean} */
const isSame = (a, b) => a.path === b.path && a.version === b.version && a.line === b.line && a.removed === b.removed;

export const drafts = {
  /** @param {string} card */
  open(card) {
    key = `draft ${card}`;
    showCount();
  },
  /** Gives what puts the open card's draft away once it has been sent. Undoing that action brings it back. */
  hold() {
    const [card, draft] = [key, JSON.stringify(read())];
    return (/** @type {number | null} */ undo) => {
      sessionStorage.removeItem(card);
      putBackOnUndo(undo, card, draft);
    };
  },
  note: () => read().note,
  /** @param {string} note */
  setNote: (note) => write({ note }),
  /** @param {string} thread */
  reply: (thread) => read().replies?.[thread] ?? "",
  /**
   * @param {string} thread
   * @param {string} text
   */
  setReply: (thread, text) => write({ replies: { ...read().replies, [thread]: text } }),
  comments: () => read().comments,
  /** @param {Line} line */
  comment: (line) => read().comments.find((comment) => isSame(comment, line))?.text ?? "",
  /**
   * @param {Line} line
   * @param {string} text blank to remove it
   */
  setComment(line, text) {
    const others = read().comments.filter((comment) => !isSame(comment, line));
    write({ comments: text.trim() ? [...others, { ...line, text }] : others });
  },
};
