// @ts-check
// Records Pi's sessions. `git foreman init` rewrites this file, and `git foreman uninstall` removes it.
import { send } from "./send.js";

/** @typedef {{cwd: string, sessionManager: {getSessionId(): string}}} Context */
/** @typedef {string | {text?: string}[]} Content */
/** @typedef {{toolCallId: string, parentToolCallId?: string, toolName: string, input: Record<string, any>}} Call */
/** @typedef {{content: Content, isError: boolean, structuredContent?: {exit_code?: number}, details?: any}} Result */

/** @param {Content} content */
const textOf = (content = "") => (typeof content === "string" ? content : content.map((it) => it.text ?? "").join(""));

/**
 * @param {Context} context
 * @param {string} event
 */
const report = ({ cwd, sessionManager }, event, fields = {}) =>
  send("pi", cwd, { hook_event_name: event, session_id: sessionManager.getSessionId(), cwd, ...fields });

/**
 * The project's copy of this file and the user's may both be loaded, so neither can go by what it sent itself.
 * @param {string} prompt
 */
const isChallenge = (prompt) => prompt.startsWith("git foreman: ");

/** @param {Call} call */
const described = ({ toolCallId, toolName, input }) => ({
  tool_use_id: toolCallId,
  tool_name: toolName,
  tool_input: { ...input, file_path: input.path?.replace?.(/^@/, "") },
});

/** @param {Result} result */
const exitOf = ({ content, isError, structuredContent }) =>
  structuredContent?.exit_code ?? (isError ? Number(/exited with code (\d+)$/.exec(textOf(content))?.[1]) : 0);

/** @param {{on(event: string, handler: (event: any, context: Context) => unknown): void, sendUserMessage: Function}} pi */
export default (pi) => {
  let brief = "";

  pi.on("session_start", (_, context) => {
    brief = report(context, "SessionStart").context ?? "";
  });
  pi.on("input", ({ text }, context) => {
    if (isChallenge(text)) return;
    brief += report(context, "UserPromptSubmit", { prompt: text }).context ?? "";
  });
  pi.on("before_agent_start", () => {
    const message = { customType: "git-foreman", content: brief, display: false };
    brief = "";
    return message.content ? { message } : undefined;
  });
  pi.on("tool_call", (call, context) => {
    const { deny } = report(context, "PreToolUse", described(call));
    return deny ? { block: true, reason: deny } : undefined;
  });
  pi.on("tool_result", (result, context) => {
    const cut = Boolean(result.details?.truncation?.truncated);
    const tool_response = { exit: exitOf(result), output: textOf(result.content), cut };
    report(context, "PostToolUse", { ...described(result), tool_response });
  });
  pi.on("agent_end", ({ messages }, context) => {
    const last = messages.at(-1);
    if (last?.role !== "assistant" || last.stopReason !== "stop") return;
    const asked = messages.findLast((/** @type {{role: string}} */ message) => message.role === "user");
    const said = {
      last_assistant_message: textOf(last.content),
      stop_hook_active: isChallenge(textOf(asked?.content)),
    };
    const { followUp } = report(context, "Stop", said);
    if (followUp) pi.sendUserMessage(followUp, { deliverAs: "followUp" });
  });
  pi.on("session_shutdown", (_, context) => {
    report(context, "SessionEnd");
  });
};
