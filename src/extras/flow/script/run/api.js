// The five functions that a flow module imports. They only report what the script asks for: the rules are enforced on
// the other side of `tell`, where a script can neither catch a refusal nor change how it is reached.

const { parse, stringify } = JSON;

/** @type {(json: string) => void} */
let tell;
/** @type {number} */
let maxDepth;
/** How many calls of `parallel` and `pipeline` have not settled. */
let fanOuts = 0;
/** @typedef {{resolve: (value: unknown) => void, reject: (error: Error) => void, error: Error}} Waiting */
/** @type {Map<unknown, Waiting>} */
const nodes = new Map();

/**
 * @param {string} kind
 * @param {object} fields
 * @param {Error} [origin] Its stack says where the script was.
 */
function send(kind, fields, origin = new Error()) {
  tell(stringify({ kind, ...fields, stack: text(origin.stack) }));
}

/**
 * Reports a contract error. The run is over once it is sent.
 * @param {string} message
 * @returns {never}
 */
function breach(message) {
  send("breach", { message: text(message) });
  throw new Error(message);
}

/**
 * Half of a surrogate pair, as `slice` can leave, has no UTF-8 form.
 * @param {unknown} value
 * @returns {string}
 */
function text(value) {
  return String(value).toWellFormed();
}

/**
 * A copy of `value` as JSON. It throws where `JSON.stringify` would quietly lose data, but leaves out `undefined`.
 * @param {any} given
 * @param {string} path
 * @param {number} [depth]
 * @returns {unknown}
 */
function toJson(given, path, depth = 0) {
  if (depth > maxDepth) throw new TypeError(`it contains itself, or is nested more than ${maxDepth} levels deep`);
  const value = typeof given?.toJSON === "function" ? given.toJSON() : given;
  if (value === undefined || value === null) return null;
  if (typeof value === "string") return text(value);
  if (typeof value === "boolean" || Number.isFinite(value)) return value;
  if (Array.isArray(value)) return Array.from(value, (item, index) => toJson(item, `${path}[${index}]`, depth + 1));
  const type = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (type !== "Object") throw new TypeError(`${path} is ${type === "Number" ? value : `of type ${type}`}`);
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return Object.fromEntries(members.map(([key, member]) => [text(key), toJson(member, `${path}.${key}`, depth + 1)]));
}

/**
 * @param {string} prompt
 * @param {{id: string}} options
 * @returns {Promise<unknown>}
 */
export function agent(prompt, options) {
  if (typeof prompt !== "string") breach("agent()'s prompt must be a string");
  /** @type {any} */
  let plain;
  try {
    plain = toJson(options, "options");
  } catch (error) {
    breach(`agent()'s options must be JSON: ${/** @type {Error} */ (error).message}`);
  }
  const error = new Error();
  send("agent", { prompt: text(prompt), options: plain }, error);
  return new Promise((resolve, reject) => nodes.set(plain.id, { resolve, reject, error }));
}

/** @param {string} title */
export function phase(title) {
  if (fanOuts > 0) breach("phase() cannot be called while a parallel() or pipeline() is open; await that first");
  if (typeof title !== "string") breach("phase()'s title must be a string");
  send("phase", { title: text(title) });
}

/** @param {unknown} line */
export function log(line) {
  send("log", { text: text(typeof line === "object" && !(line instanceof Error) ? stringify(line) : line) });
}

/**
 * Runs `work` on every item at once. A failure becomes `null`.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => Promise<unknown>} work
 * @returns {Promise<unknown[]>}
 */
async function fanOut(items, work) {
  fanOuts += 1;
  try {
    return await Promise.all(Array.from(items, (item) => work(item).catch(() => null)));
  } finally {
    fanOuts -= 1;
  }
}

/**
 * @param {unknown[]} list
 * @returns {boolean}
 */
function allFunctions(list) {
  return Array.from(list).every((entry) => typeof entry === "function");
}

/**
 * @param {(() => unknown)[]} tasks
 * @returns {Promise<unknown[]>}
 */
export function parallel(tasks) {
  if (!Array.isArray(tasks) || !allFunctions(tasks)) breach("parallel() takes an array of functions: [() => …]");
  return fanOut(tasks, async (task) => task());
}

/**
 * @param {unknown[]} items
 * @param {...(value: unknown) => unknown} stages
 * @returns {Promise<unknown[]>}
 */
export function pipeline(items, ...stages) {
  if (!Array.isArray(items) || !allFunctions(stages)) breach("pipeline() takes an array, and then functions");
  return fanOut(items, async (item) => {
    let value = item;
    for (const stage of stages) value = await stage(value);
    return value;
  });
}

/**
 * Calls the module's `run`, and reports how it ends.
 * @param {(args: unknown) => Promise<unknown>} run
 * @param {string} args JSON
 * @param {(json: string) => void} channel
 * @param {number} depth
 */
export async function start(run, args, channel, depth) {
  [tell, maxDepth] = [channel, depth];
  let result;
  try {
    result = await run(parse(args));
  } catch (error) {
    return send("threw", { message: describe(error) }, error instanceof Error ? error : undefined);
  }
  try {
    send("returned", { value: toJson(result, "the result") });
  } catch (error) {
    send("threw", { message: text(`run() must return JSON: ${/** @type {Error} */ (error).message}`) });
  }
}

/**
 * @param {unknown} thrown
 * @returns {string}
 */
function describe(thrown) {
  try {
    return text(thrown instanceof Error || typeof thrown !== "object" ? thrown : stringify(thrown));
  } catch {
    return "a value was thrown that cannot be shown";
  }
}

/**
 * Ends the `agent()` call of one node.
 * @param {string} id
 * @param {boolean} completed
 * @param {string} outcome The result as JSON, or why the node failed.
 */
export function settle(id, completed, outcome) {
  const { resolve, reject, error } = /** @type {Waiting} */ (nodes.get(id));
  nodes.delete(id);
  if (completed) return resolve(parse(outcome));
  error.message = `the node "${id}" failed: ${outcome}`;
  reject(error);
}
