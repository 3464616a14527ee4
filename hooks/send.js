import { spawnSync } from "node:child_process";

/** @typedef {{context?: string, deny?: string, followUp?: string}} Reply */

/**
 * Gives an event to `git-foreman hook`, and does nothing where that program is missing. It is synchronous, because an
 * agent may exit without waiting for its plugins.
 * @param {string} agent
 * @param {string} cwd
 * @param {object} event
 * @returns {Reply}
 */
export const send = (agent, cwd, event) => {
  try {
    const options = { cwd, input: JSON.stringify(event), timeout: 60_000, windowsHide: true };
    return JSON.parse(String(spawnSync("git-foreman", ["hook", agent], options).stdout)) ?? {};
  } catch {
    return {};
  }
};
