// @ts-check
// What a reviewer does in the inbox.

const assert = require("node:assert/strict");
const { card, ingest, inspect, opened, play, sh, toast, writes } = require("./browser.js");

play({
  async triage(page, press) {
    await opened(page, "tidy-prices");
    // Neither selecting all nor leaning on Enter approves a critical card.
    for (const key of ["Control+a", "Meta+a", "Enter", "Enter", "Enter"]) await press(key);
    await page.locator("#critical[open]").waitFor();
    await press("Escape");
    assert.equal(card("tidy-prices").review, "pending");
    await press("j");
    await press("j");
    await opened(page, "add-refunds");
    await press("Control+a");
    await press("k");
    await opened(page, "retry-payments");
    assert.equal(card("add-refunds").review, "pending");
    for (const key of ["a", "Space", "Enter"]) await press(key);
    await page.getByRole("button", { name: "Reopen" }).waitFor();
    assert.equal(card("retry-payments").review, "approved");
    await press("j");
    await opened(page, "add-refunds");
    await press("Enter");
    await opened(page, "round-totals");
    assert.equal(card("add-refunds").review, "approved");
    await press("z");
    await opened(page, "add-refunds");
    assert.equal(card("add-refunds").review, "pending");

    await press("/");
    await page.keyboard.type("level:low shipping and a");
    await page.getByText("No match here").waitFor();
    for (const _ of " and a") await press("Backspace");
    await press("Enter");
    await opened(page, "free-shipping");
    await page.locator(".row:focus").waitFor();
    await press("y");
    await toast(page, "Copied");
    assert.match(await page.evaluate(() => navigator.clipboard.readText()), /free-shipping/);
    await press("Control+k");
    assert.equal(await page.getByRole("option", { name: "Withdraw" }).count(), 0);
    await page.keyboard.type("low-risk");
    await press("Enter");
    await page.locator("#bulk[open]").waitFor();
    await press("Enter");
    await page.getByText("No match here").waitFor();
    assert.deepEqual([card("free-shipping").review, card("fix-readme").review], ["approved", "pending"]);
    await press("g");
    await press("s");
    await page.getByLabel("Challenge unproven claims").check();
    await page.getByRole("button", { name: "Save" }).click();
    await toast(page, "Saved");
    assert.equal(sh("git foreman config challenge"), "true\n");
    await page.goto(new URL(page.url()).origin);
    await opened(page, "tidy-prices");
  },

  async flag(page, press) {
    await page.locator('#changes [data-old="98"]').waitFor();
    await press("c");
    await press("ArrowDown");
    await press("Enter");
    await page.keyboard.type("A price list, and far from dead");
    await press("Escape");
    await press("f");
    await page.keyboard.type("Put it back");
    await press("Control+Enter");
    await opened(page, "retry-payments");
    assert.match(
      sh("git foreman brief"),
      /> Put it back\n[\s\S]*> src\/big.py:97 \(removed line\): A price list, and far from dead/,
    );
  },

  async live(page, press) {
    await page.setViewportSize({ width: 1440, height: 420 });
    await opened(page, "tidy-prices");
    await page.locator("#changes .part").first().waitFor();
    await page.locator("#card").evaluate((pane) => pane.scrollTo(0, 2500));
    await page.locator('#changes [data-old="210"]').click();
    await page.keyboard.type("Half a thou");
    await page.locator("#rows").evaluate((rows) => rows.scrollTo(0, 90));
    const places = () =>
      page.evaluate(() =>
        [".row[aria-current]", "textarea:focus"].map(
          (part) => document.querySelector(part).getBoundingClientRect().top,
        ),
      );
    const before = await places();
    const commands = ["git push --force origin main", "git foreman approve x"];
    writes("newcomer", ".github/workflows/ci.yml", "on: push\n".repeat(5000));
    ingest(...commands.map((command) => ({ session: "newcomer", kind: "command", command, exit: 0 })));
    await page.locator('li:first-child > .row[href$="=newcomer"]').waitFor({ state: "attached" });
    // A browser scrolls by whole pixels, and a row's height need not be whole.
    const after = await places();
    assert.ok(
      after.every((top, index) => Math.abs(top - before[index]) < 1),
      `${before} became ${after}`,
    );
    await page.keyboard.type("ght");
    await press("Escape");
    await press("k");
    await opened(page, "newcomer");
    await press("j");
    await opened(page, "tidy-prices");
    await page.reload();
    await opened(page, "tidy-prices");
    await press("f");
    await page.locator("#flag").getByText("Half a thought").waitFor();
  },

  async slow(page, press) {
    const delay = (pattern) => page.route(pattern, (route) => setTimeout(() => route.continue(), 700));
    const shown = () => page.locator("#card .id").textContent();
    await page.locator('.row[href$="=retry-payments"]').click();
    await opened(page, "retry-payments");
    await delay(/card\?|bulk\?|approve/);
    // What is typed for a box that is not there yet runs no command.
    await press("j");
    await press("f");
    await page.keyboard.type("add a test");
    await page.locator("#flag[open]").waitFor();
    assert.equal(await page.locator("#flag textarea").inputValue(), "add a test");
    await press("Escape");
    await press("Enter");
    await page.locator("#unsent[open]").waitFor();
    await inspect(page, "unsent");
    await press("Escape");
    await page.locator("#changes .new").first().waitFor();
    await press("c");
    await page.keyboard.type("a bad name");
    await press("Escape");
    writes("add-refunds", "src/refunds.py", "import os\n\ndef refund(order):\n    return 0\n");
    await page.getByText("has changed since you opened it").waitFor();
    await press("r");
    await page.locator("#moved").waitFor({ state: "hidden" });
    await press("f");
    await press("Control+Enter");
    await opened(page, "round-totals");
    assert.match(sh("git foreman brief"), /on `def refund\(order\):`:\n {2}> src\/refunds.py:1: a bad name/);

    await press("b");
    await press("Enter");
    await page.locator("#bulk[open]").waitFor();
    await press("Escape");
    assert.deepEqual([await shown(), card("round-totals").review], ["round-totals", "pending"]);
    await page.locator("#bulk").waitFor({ state: "hidden" });
    await press("Enter");
    await press("z");
    await toast(page, "Undone");
    await opened(page, "round-totals");
    assert.deepEqual([card("round-totals").review, card("add-refunds").review], ["pending", "flagged"]);
    await press("z");
    await opened(page, "add-refunds");
    await press("f");
    await page.locator("#flag").getByText("a bad name").waitFor();
  },

  async stale(page, press) {
    await page.getByText("No sessions yet").waitFor();
    await inspect(page, "empty");
    writes("moving", "src/first.py", "first = 1\n");
    await opened(page, "moving");
    writes("moving", "src/second.py", "second = 2\n");
    await page.getByText("has changed since you opened it").waitFor();
    await page.locator(".row").click();
    await page.locator("#moved").waitFor({ state: "hidden" });
    writes("moving", "src/third.py", "third = 3\n");
    await page.getByText("has changed since you opened it").waitFor();
    await inspect(page, "moved");
    assert.equal(await page.getByText("src/third.py").and(page.locator(".path")).count(), 0);
    await press("Enter");
    await toast(page, "done more since");
    await page.getByText("New since approval").waitFor();
    assert.deepEqual(await page.locator("#changes .path").allTextContents(), ["src/third.py"]);
    assert.deepEqual([card("moving").review, card("moving").reopened], ["pending", true]);
    await press("Enter");
    await page.getByText("All reviewed").waitFor();
    await inspect(page, "done");
  },

  async markup(page, press) {
    const clean = async (place, times) => {
      await page.waitForFunction(
        ([place, times]) => document.querySelector(place)?.textContent.split("<img src=x").length > times,
        [place, times],
      );
      assert.equal(await page.locator("img[src=x], [onerror]").count(), 0);
    };
    await clean("#rows", 5);
    await clean("#changes", 2);
    await clean(".claims", 2);
    await clean(".findings", 2);
    await page.locator("#changes .new > [data-new]").first().click();
    await page.keyboard.insertText("<img src=x onerror=alert(1)>");
    await press("Escape");
    await press("t");
    await clean("#timeline", 5);
    await press("Control+k");
    await page.keyboard.type("open:");
    await clean("#choices", 1);
    await press("Escape");
    await press("f");
    await clean("#flag", 2);
    await press("Control+Enter");
    await toast(page, "Flagged");
    await page.getByRole("button", { name: /^Flagged/ }).click();
    await clean(".summary .threads", 1);
    await page.getByRole("searchbox").fill('level:"><img/src=x/onerror=alert(1)>');
    await page.getByText("is not one of").waitFor();
    await page.reload();
    await clean("body", 0);
    await page.getByRole("link", { name: "Insights" }).click();
    await clean(".charts", 2);
    await page.getByRole("link", { name: "Settings" }).click();
    await clean(".pairs", 2);
  },
});
