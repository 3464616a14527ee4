// @ts-check
// Usage: node server.js STATE. A GitHub on loopback that prints its address, and ends with its standard input.
// All that it knows is in the JSON file STATE, which a test reads and edits between requests.

const fs = require("node:fs");
const http = require("node:http");
const openapi = require("./openapi");

/**
 * @typedef {{operation: string, status: number, headers?: object, carried_out?: boolean}} Fault
 * @typedef {object} State
 * @property {any} pull
 * @property {any[]} comments
 * @property {any[]} checks
 * @property {any[]} statuses
 * @property {any[]} reviews
 * @property {any[]} commits of the pull request
 * @property {any[]} jobs each is a workflow run and its check run at once, with `annotations`
 * @property {number[]} reruns the runs that were asked for again
 * @property {Record<string, string>} permissions by login
 * @property {number} clock in seconds. Each request takes one
 * @property {Record<string, string>} downloads by path
 * @property {Fault[]} faults each spoils the next request of its operation
 * @property {string[]} requests
 * @property {string[]} violations of the API's description, and of its documented limits
 * @typedef {{login: string, app: boolean, writes: boolean}} Caller
 * @typedef {{state: State, caller: Caller, parts: Record<string, string>, url: URL, body: any}} Call
 * @typedef {[status: number, body: any, headers?: object]} Answer
 */

/** @type {Record<string, Caller>} by token */
const CALLERS = {
  actions: { login: "github-actions[bot]", app: true, writes: true },
  fork: { login: "github-actions[bot]", app: true, writes: false },
  app: { login: "helper[bot]", app: true, writes: true },
  person: { login: "dev", app: false, writes: true },
};
const MAX_COMMENT = 65536;
const MAX_DESCRIPTION = 140;

/** @type {(status: number, message: string) => Answer} */
const error = (status, message) => [status, { message }];
const FORBIDDEN = error(403, "Resource not accessible by integration");
const NOT_FOUND = error(404, "Not Found");

/** @type {(state: State) => string} */
const now = ({ clock }) => new Date(clock * 1000).toISOString();

/** @type {(items: any[], url: URL) => Answer} */
function paged(items, url) {
  const size = Math.min(100, Number(url.searchParams.get("per_page") ?? 30));
  const page = Number(url.searchParams.get("page") ?? 1);
  url.searchParams.set("page", String(page + 1));
  const headers = items.length > page * size ? { link: `<${url}>; rel="next"` } : {};
  return [200, items.slice((page - 1) * size, page * size), headers];
}

/** @type {Record<string, (call: Call) => Answer>} */
const OPERATIONS = {
  "users/get-authenticated": ({ caller }) => (caller.app ? FORBIDDEN : [200, { login: caller.login }]),
  "pulls/get": ({ state, parts }) => (Number(parts.pull_number) === state.pull.number ? [200, state.pull] : NOT_FOUND),
  "pulls/list": ({ state, url }) => [
    200,
    [null, state.pull.head.label].includes(url.searchParams.get("head")) ? [state.pull] : [],
  ],
  "pulls/list-reviews": ({ state, url }) => paged(state.reviews, url),
  "pulls/list-commits": ({ state, url }) => paged(state.commits, url),
  "issues/list-comments": ({ state, url }) => paged(state.comments, url),
  "issues/create-comment": ({ state, caller, body }) => {
    const id = state.comments.length + 1;
    state.comments.push({
      id,
      body: body.body,
      updated_at: now(state),
      user: { login: caller.login },
      html_url: `https://github.example/c/${id}`,
    });
    return [201, state.comments.at(-1)];
  },
  "issues/update-comment": ({ state, parts, body }) => {
    const comment = state.comments.find(({ id }) => id === Number(parts.comment_id));
    return comment ? [200, Object.assign(comment, body, { updated_at: now(state) })] : NOT_FOUND;
  },
  "checks/create": ({ state, caller, body }) =>
    caller.app ? [201, { id: state.checks.push(body) }] : error(403, "You must authenticate via a GitHub App."),
  "checks/update": ({ state, parts, body }) => {
    state.checks[Number(parts.check_run_id) - 1].output.annotations.push(...body.output.annotations);
    return [200, {}];
  },
  "checks/list-for-ref": ({ state, parts, url }) => {
    const jobs = state.jobs.filter(({ head_sha }) => head_sha === parts.ref);
    const shown = url.searchParams.get("filter") === "all" ? jobs : jobs.slice(-1);
    const check_runs = shown.map(({ id, conclusion, completed_at, annotations }) => {
      const output = { annotations_count: annotations.length };
      return { id, name: "foreman", conclusion, completed_at, output, app: { slug: "github-actions" } };
    });
    return [200, { check_runs }];
  },
  "checks/list-annotations": ({ state, parts, url }) =>
    paged(state.jobs[Number(parts.check_run_id) - 1].annotations, url),
  "actions/list-workflow-runs": ({ state, url: { searchParams: asked } }) => {
    const jobs = state.jobs.filter((job) =>
      ["event", "head_sha"].every((key) => !asked.has(key) || job[key] === asked.get(key)),
    );
    const runs = jobs.map(({ id, event, conclusion }) => ({ id, event, conclusion, status: "completed" }));
    return [200, { workflow_runs: runs.reverse().slice(0, Number(asked.get("per_page") ?? 30)) }];
  },
  "actions/re-run-workflow": ({ state, parts }) => {
    state.reruns.push(Number(parts.run_id));
    return [201, {}];
  },
  "repos/get-collaborator-permission-level": ({ state, parts }) =>
    parts.username in state.permissions ? [200, { permission: state.permissions[parts.username] }] : NOT_FOUND,
  "repos/create-commit-status": ({ state, parts, body }) => [
    201,
    { id: state.statuses.push({ ...body, sha: parts.sha }) },
  ],
};

/** @type {(state: State, request: http.IncomingMessage, body: any) => Answer} */
function answer(state, { method = "", url: target = "", headers }, body) {
  const url = new URL(target, `http://${headers.host}`);
  if (url.pathname.includes("/releases/download/")) {
    if (headers.authorization) state.violations.push("a download carried a token");
    return url.pathname in state.downloads ? [200, state.downloads[url.pathname]] : NOT_FOUND;
  }
  const caller = CALLERS[headers.authorization?.replace(/^Bearer /, "") ?? ""];
  if (!caller) return error(401, "Bad credentials");
  if (url.pathname === "/api/graphql") return [200, { data: { viewer: { login: caller.login } } }];

  const operation = openapi.operation(method, url.pathname.replace(/^\/api\/v3/, ""), Object.keys(OPERATIONS));
  if (!operation || !url.pathname.startsWith("/api/v3/")) {
    state.violations.push(`no such operation: ${method} ${target}`);
    return NOT_FOUND;
  }
  state.requests.push(operation.id);
  state.clock += 1;
  const faults = openapi.requestFaults(operation, url.searchParams, body);
  if (!headers["user-agent"]) faults.push("no user agent");
  if (body?.body?.length > MAX_COMMENT || body?.description?.length > MAX_DESCRIPTION) faults.push("too long");

  const { owner = "acme", repo = "app" } = operation.parts;
  const carryOut = () => {
    if (`${owner}/${repo}` !== "acme/app") return NOT_FOUND;
    if (method !== "GET" && !caller.writes) return FORBIDDEN;
    return OPERATIONS[operation.id]({ state, caller, parts: operation.parts, url, body });
  };
  const due = state.faults.findIndex((fault) => fault.operation === operation.id);
  const [fault] = due < 0 ? [] : state.faults.splice(due, 1);
  if (fault?.carried_out) carryOut();
  const [status, given, extra] = fault ? [fault.status, { message: "Spoiled" }, fault.headers] : carryOut();
  const reply = status < 300 ? openapi.reply(operation, status, given) : given;
  faults.push(...openapi.replyFaults(operation, status, reply));
  state.violations.push(...faults.map((found) => `${operation.id}: ${found}`));
  return [status, reply, extra];
}

const server = http.createServer(async (request, response) => {
  const sent = Buffer.concat(await request.toArray()).toString();
  const state = JSON.parse(fs.readFileSync(process.argv[2], "utf8"));
  const [status, body, headers] = answer(state, request, sent ? JSON.parse(sent) : undefined);
  fs.writeFileSync(process.argv[2], JSON.stringify(state));
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(typeof body === "string" ? body : JSON.stringify(body));
});
server.listen(0, "127.0.0.1", () => {
  console.log(`http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`);
});
process.stdin.on("end", () => process.exit()).resume();
