// @ts-check
// Records Cline's sessions. `git foreman init` rewrites this file, and `git foreman uninstall` removes it.
import { send } from "./send.js";

/** @typedef {{role: string, content: {text?: string}[]}} Message */
/** @typedef {{agentId: string, parentAgentId?: string, conversationId?: string, messages: Message[]}} Snapshot */
/** @typedef {{result?: string, error?: string, success?: boolean}} Output */
/** @typedef {{snapshot: Snapshot, toolCall: {toolCallId: string, toolName: string}, input: any}} Step */

let [session, cwd, started] = ["", process.cwd(), false];

/**
 * @param {Snapshot} snapshot
 * @param {string} event
 */
const report = ({ agentId, parentAgentId, conversationId }, event, fields = {}) => {
  const sender = { session_id: session || conversationId, cwd, agent_id: parentAgentId ? agentId : undefined };
  return send("cline", cwd, { hook_event_name: event, ...sender, ...fields });
};

/** @param {string} word */
const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/** @param {string | {command?: string, cmd?: string, args?: string[]}} given */
const lineOf = (given) =>
  typeof given === "string" ? given : [given.command ?? given.cmd, ...(given.args ?? []).map(quoted)].join(" ");

/**
 * One step can run several commands, each of which is a call of its own.
 * @param {Step} step
 */
const callsOf = ({ toolCall: { toolCallId, toolName }, input }) => {
  const inputs =
    toolName === "run_commands"
      ? [input.commands ?? input].flat().map((given) => ({ command: lineOf(given) }))
      : [{ ...input, file_path: input.path, command: typeof input === "string" ? input : input.input }];
  return inputs.map((tool_input, at) => ({ tool_use_id: `${toolCallId}-${at}`, tool_name: toolName, tool_input }));
};

/** @param {Output} output */
const responseOf = ({ result = "", error = "", success } = {}) => ({
  exit: success ? 0 : Number(/exited with code (\d+)/.exec(error)?.[1]),
  output: String(result),
  cut: /\btruncated\b/.test(result),
});

export default {
  name: "git-foreman",
  manifest: { capabilities: ["hooks"] },
  /** @type {(api: unknown, context: {session?: {sessionId?: string}, cwd?: string}) => void} */
  setup: (_, context) => {
    [session, cwd] = [context.session?.sessionId ?? "", context.cwd ?? cwd];
  },
  hooks: {
    /** @param {{snapshot: Snapshot}} run */
    beforeRun: ({ snapshot }) => {
      if (snapshot.parentAgentId) return;
      const typed = snapshot.messages.findLast((message) => message.role === "user")?.content ?? [];
      const prompt = typed.map((part) => part.text?.replace(/<\/?user_input[^>]*>/g, "")).join("");
      const brief = started ? "" : (report(snapshot, "SessionStart").context ?? "");
      started = true;
      const appendContext = brief + (report(snapshot, "UserPromptSubmit", { prompt }).context ?? "");
      return appendContext ? { appendContext } : undefined;
    },
    /** @param {Step} step */
    beforeTool: (step) => {
      const reason = callsOf(step)
        .map((call) => report(step.snapshot, "PreToolUse", call).deny)
        .find(Boolean);
      return reason ? { skip: true, reason } : undefined;
    },
    /** @param {Step & {result: {output: Output | Output[]}}} step */
    afterTool: (step) => {
      const outputs = [step.result.output].flat();
      for (const [at, call] of callsOf(step).entries()) {
        report(step.snapshot, "PostToolUse", { ...call, tool_response: responseOf(outputs[at]) });
      }
    },
    /** @param {{snapshot: Snapshot, result: {status: string, outputText: string}}} run */
    afterRun: ({ snapshot, result }) => {
      if (snapshot.parentAgentId || result.status !== "completed") return;
      report(snapshot, "Stop", { last_assistant_message: result.outputText, stop_hook_active: true });
    },
  },
};
