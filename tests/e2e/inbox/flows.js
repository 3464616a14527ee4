// @ts-check
// A flow from its approval to its result, without leaving the browser but to start it.

const assert = require("node:assert/strict");
const { browse, inspect, opened, sh } = require("./browser.js");

const status = () => JSON.parse(sh("git foreman flow status doc-drift --json"));

browse(async (page) => {
  const click = (role, name) => page.getByRole(role, { name }).first().click();
  await click("link", "Flows");
  await page.getByText("a revision to approve").first().waitFor();
  await inspect(page, "flows");
  await click("link", "doc-drift");
  await click("link", "Review it");
  await inspect(page, "unassigned");
  await click("button", "Claude Code");
  await page.getByRole("button", { name: "Approve revision 3" }).waitFor();
  await inspect(page, "revision");
  await click("button", "Approve revision 3");
  await page.getByText("Start it with").waitFor();
  assert.equal(status().approved, true);

  await click("link", "doc-drift");
  await page.getByText("It has not run yet.").waitFor();
  sh("git foreman flow run doc-drift 2>&1 || test $? = 4");
  await page.getByLabel("follow").selectOption("the code");
  await page.getByLabel("Note for the agent").fill("The limit was raised on purpose");
  await page.getByRole("link", { name: "Flows 3" }).waitFor();
  await inspect(page, "question");
  // What was typed outlasts a redraw.
  sh("git foreman flow retry doc-drift compare-2");
  await page.getByRole("heading", { name: "is paused" }).waitFor({ state: "detached" });
  await page.getByLabel("Note for the agent").press("Control+Enter");
  await page.getByText("Answered.", { exact: false }).first().waitFor();

  sh("git foreman flow resume doc-drift 2>&1");
  await page.getByRole("heading", { name: "Summary" }).waitFor();
  assert.match(sh("cat $STAGE/turns.jsonl"), /the code.*raised on purpose/);
  await page.getByRole("heading", { name: "Log" }).scrollIntoViewIfNeeded();
  await inspect(page, "flow");
  await click("link", "Card of fix");
  await opened(page, status().nodes.at(-1).session);

  await page.locator("#card").getByRole("link", { name: "doc-drift" }).click();
  await click("link", "Revision 3");
  // The button shows before the script that sends its form has run.
  await page.waitForURL(/revision/, { waitUntil: "load" });
  await click("button", "Approve revision 3");
  await page.getByText("Start it with").waitFor();
  await click("link", "doc-drift");
  sh("git foreman flow run doc-drift 2>&1 || test $? = 4");
  await click("button", "Stop run 2");
  await page.getByText("flow summary doc-drift --retry").waitFor();
});
