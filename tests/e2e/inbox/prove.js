// @ts-check
// Proving: the offered command, progress, cancelling, and a result that stays with its own card.

const assert = require("node:assert/strict");
const { inspect, play, steady } = require("./browser.js");

play({
  async prove(page) {
    const [notice, command] = [page.locator("#proof"), page.getByLabel("Test command")];
    /** @param {string} task */
    const open = async (task) => {
      await page.locator("#queue").getByText(task).click();
      await page.locator("#card-title", { hasText: task }).waitFor();
    };
    const ask = async () => {
      await steady(page);
      await page.keyboard.press("v");
      await command.waitFor();
    };
    await page.locator("#card-title", { hasText: "Add a module" }).waitFor();
    await ask();
    assert.equal(await command.inputValue(), "pytest -q");
    await command.fill("sleep 600; pytest");
    await command.press("Enter");
    await notice.getByText("Proving with sleep 600").waitFor();
    await open("Write the guide");
    assert.ok(await notice.isHidden());
    await open("Add a module");
    await steady(page);
    await notice.getByRole("button", { name: "Cancel" }).click();
    await page.getByRole("cell", { name: "it was cancelled" }).first().waitFor();

    await ask();
    await command.press("Enter");
    await page.getByRole("cell", { name: "the tests notice 0 of 1 hunk" }).waitFor();
    await notice.getByText("Session stale: pytest -q passed").waitFor();
    await page.getByRole("paragraph").filter({ hasText: "no test notices this" }).waitFor();
    await inspect(page, "proved");
  },
});
