// @ts-check
// Records OpenCode's sessions. `git foreman init` rewrites this file, and `git foreman uninstall` removes it.
import { send } from "./send.js";

/** @typedef {{sessionID: string, tool?: string}} Input */
/** @typedef {{type: string, properties: Record<string, any>}} BusEvent */

/** @param {{directory: string, client?: any}} project */
export const GitForeman = async ({ directory, client }) => {
  /** @type {Map<string, string>} The brief for each session's current turn. */
  const briefs = new Map();
  /** @type {Map<string, string>} For each subagent, the session that it works for. */
  const roots = new Map();
  /** @type {Set<string>} */
  const sessions = new Set();
  /** @type {Set<string>} The sessions that are answering a challenge. */
  const challenged = new Set();
  /** @type {Map<string, object[]>} For each session, the model and tokens of the messages since its last turn. */
  const usage = new Map();

  /** @type {(hook: string, payload: object) => ReturnType<typeof send>} */
  const report = (hook, payload) => send("opencode", directory, { hook, payload });

  /** @param {BusEvent} event */
  const endTurn = async (event) => {
    const id = event.properties.sessionID;
    const { followUp } = report("event", { ...event, retry: challenged.delete(id), usage: usage.get(id) });
    usage.delete(id);
    if (!followUp) return;
    challenged.add(id);
    try {
      await client.session.prompt({ path: { id }, body: { parts: [{ type: "text", text: followUp }] } });
    } catch {
      challenged.delete(id);
    }
  };

  return {
    /** @param {{event: BusEvent}} bus */
    event: async ({ event }) => {
      const { info, part } = event.properties ?? {};
      if (event.type === "session.created" && info?.parentID) {
        roots.set(info.id, roots.get(info.parentID) ?? info.parentID);
        report("event", event);
      } else if (event.type === "message.part.updated" && part?.state?.status === "error") {
        report("event", event);
      } else if (event.type === "message.updated" && info?.tokens && info.time?.completed) {
        const root = roots.get(info.sessionID) ?? info.sessionID;
        usage.set(root, [...(usage.get(root) ?? []), { id: info.id, modelID: info.modelID, tokens: info.tokens }]);
      } else if (event.type === "session.idle") {
        await endTurn(event);
      }
    },
    /** @type {(input: Input, output: {parts: {type: string}[]}) => Promise<void>} */
    "chat.message": async (input, output) => {
      sessions.add(input.sessionID);
      briefs.delete(input.sessionID);
      report("chat.message", { input, output: { parts: output.parts.filter((part) => part.type === "text") } });
    },
    /** @type {(input: Partial<Input>, output: {system: string[]}) => Promise<void>} */
    "experimental.chat.system.transform": async (input, output) => {
      if (!input.sessionID) return;
      const sessionID = roots.get(input.sessionID) ?? input.sessionID;
      const brief =
        briefs.get(sessionID) ?? report("experimental.chat.system.transform", { input: { sessionID } }).context ?? "";
      briefs.set(sessionID, brief);
      if (brief) output.system.push(brief);
    },
    /** @type {(input: Input, output: object) => Promise<void>} */
    "tool.execute.before": async (input, output) => {
      const { deny } = report("tool.execute.before", { input, output });
      if (deny) throw new Error(deny);
    },
    /** @type {(input: Input, output: object) => Promise<void>} */
    "tool.execute.after": async (input, output) => {
      report("tool.execute.after", { input, output });
    },
    /** @type {(input: Input, output: {text: string}) => Promise<void>} */
    "experimental.text.complete": async (input, output) => {
      report("experimental.text.complete", { input, output });
    },
    /** @type {(input: Partial<Input>, output: {env: Record<string, string>}) => Promise<void>} */
    "shell.env": async ({ sessionID }, output) => {
      if (sessionID) output.env.OPENCODE_SESSION_ID = roots.get(sessionID) ?? sessionID;
    },
    dispose: async () => {
      for (const sessionID of sessions) report("dispose", { input: { sessionID }, usage: usage.get(sessionID) });
    },
  };
};
