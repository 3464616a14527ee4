// @ts-check
// GitHub's own description of its API: which operation a request is, and whether it and its reply conform.

const fs = require("node:fs");
const { load, checker } = require("./tools");

/** @typedef {{id: string, pointer: string, described: any, parts: Record<string, string>}} Operation */

const source = fs.readFileSync(load.resolve("@octokit/openapi/generated/api.github.com.json"), "utf8");
const description = JSON.parse(source, (_, node) => {
  // The validator reads `nullable` only beside a type.
  if (node?.nullable !== true || node.type) return node;
  const { nullable, ...schema } = node;
  return { anyOf: [schema, { type: "null" }] };
});
const check = checker({ paths: description.paths, components: description.components });

const JSON_SCHEMA = "content/application~1json/schema";
/** @type {Record<string, unknown>} */
const SAMPLES = { integer: 1, number: 1, boolean: false, array: [], string: "x", uri: "https://github.example/x" };
Object.assign(SAMPLES, { "date-time": "2026-01-01T00:00:00Z", email: "x@example.com" });

/** @type {(node: any) => any} */
const resolved = (node) =>
  node.$ref
    ? node.$ref
        .split("/")
        .slice(1)
        .reduce((/** @type {any} */ at, /** @type {string} */ key) => at[key], description)
    : node;

/**
 * @param {string} method
 * @param {string} pathname
 * @param {string[]} ids the operations to choose from
 * @returns {Operation | undefined}
 */
function operation(method, pathname, ids) {
  for (const [template, methods] of Object.entries(description.paths)) {
    const described = methods[method.toLowerCase()];
    if (!ids.includes(described?.operationId)) continue;
    const match = pathname.match(`^${template.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`);
    const pointer = `/paths/${encodeURIComponent(template.replaceAll("/", "~1"))}/${method.toLowerCase()}`;
    if (match) return { id: described.operationId, pointer, described, parts: { ...match.groups } };
  }
}

/** @type {(operation: Operation, query: URLSearchParams, body: any) => string[]} */
function requestFaults({ pointer, described }, query, body) {
  const parameters = (described.parameters ?? []).map((/** @type {any} */ parameter) => resolved(parameter).name);
  const fields = described.requestBody?.content["application/json"].schema.properties ?? {};
  const unknown = [...query.keys()].filter((name) => !parameters.includes(name));
  unknown.push(...Object.keys(body ?? {}).filter((name) => !(name in fields)));
  const checked = described.requestBody && (body !== undefined || described.requestBody.required);
  const invalid = checked ? check(`${pointer}/requestBody/${JSON_SCHEMA}`, body) : [];
  return [...unknown.map((name) => `unknown ${name}`), ...invalid];
}

/** @type {(operation: Operation, status: number, body: unknown) => string[]} */
function replyFaults({ pointer, described }, status, body) {
  // Any operation can fail or redirect as GitHub's general documentation says.
  if (status >= 300) return check("/components/schemas/basic-error", body);
  if (!described.responses[status]) return [`undescribed status ${status}`];
  return check(`${pointer}/responses/${status}/${JSON_SCHEMA}`, body);
}

/**
 * The `given` value, with a sample for each further field that a schema requires.
 * @param {any} node
 * @param {any} [given]
 * @returns {any}
 */
function filled(node, given) {
  const schema = resolved(node);
  const choice = (schema.oneOf ?? schema.anyOf ?? schema.allOf)?.[0];
  if (given === null || (given === undefined && schema.nullable && !schema.enum)) return null;
  if (choice && !schema.properties) return filled(choice, given);
  if (Array.isArray(given)) return given.map((item) => filled(schema.items, item));
  if (!schema.properties) return given ?? schema.enum?.[0] ?? SAMPLES[schema.format] ?? SAMPLES[schema.type] ?? {};
  const names = new Set([...(schema.required ?? []), ...Object.keys(given ?? {})]);
  return Object.fromEntries([...names].map((name) => [name, filled(schema.properties[name] ?? {}, given?.[name])]));
}

/** @type {(operation: Operation, status: number, given: unknown) => unknown} */
const reply = ({ described }, status, given) =>
  filled(resolved(described.responses[status]).content["application/json"].schema, given);

module.exports = { operation, requestFaults, replyFaults, reply };
