// @ts-check
// Verdicts and their undoing, for a reviewer whose fingers slip and whose agent does not wait.

const assert = require("node:assert/strict");
const { card, inspect, opened, play, sh, steady, toast } = require("./browser.js");

const reviews = () => ["first", "second", "third"].map((session) => card(session).review).join(" ");

/** The agent of `first` writes another file. */
function movesOn(name) {
  const step = {
    agent: "claude-code",
    session: "first",
    kind: "file",
    file: `src/${name}.py`,
    content: `${name} = 1\n`,
  };
  sh(`printf %s '${JSON.stringify(step)}' | git foreman ingest`);
}

/** Presses keys faster than anyone reads, and waits for whatever that set off. */
async function mash(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key, { delay: 40 });
  await steady(page);
}

play({
  async stray(page, press) {
    await page.evaluate(() => localStorage.removeItem("toured"));
    await page.reload();
    await opened(page, "first");
    await press("Enter");
    await page.getByText("Worst first").waitFor();
    await press("Escape");

    await press("/");
    await mash(page, "Enter", "Enter");

    await press("t");
    await press("c");
    await toast(page, "nothing here to write on");
    await steady(page);
    await page.keyboard.type("a test is missing\n");
    await press("Escape");
    await press("t");
    assert.equal(reviews(), "pending pending pending");

    await steady(page);
    await mash(page, "Enter", "Enter", "Enter");
    await opened(page, "second");
    assert.equal(reviews(), "approved pending pending");

    // The card that comes back is the one that the next Enter is about.
    await page.route("**/undo", (route) => setTimeout(() => route.continue(), 1000));
    await steady(page);
    await page.keyboard.press("z");
    await page.keyboard.press("Enter");
    await opened(page, "first");
    assert.equal(reviews(), "pending pending pending");
    await press("Enter");
    await opened(page, "second");
    assert.equal(reviews(), "approved pending pending");

    await steady(page);
    const flagButton = () => page.locator("[data-command=flag]").boundingBox();
    const before = await flagButton();
    await page.locator("[data-command=approve]").click();
    await page.getByRole("button", { name: "Reopen" }).waitFor();
    assert.deepEqual(await flagButton(), before);
    // The second click of a double-click, on a button that has come under the pointer.
    await page.getByRole("button", { name: "Reopen" }).hover();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await steady(page);
    assert.deepEqual([reviews(), await page.locator("dialog[open]").count()], ["approved approved pending", 0]);
  },

  async unseen(page, press) {
    const isAnnounced = async (name) => {
      await page.locator("#card article:not([aria-busy])").waitFor();
      await page.locator("#moved").waitFor();
      await steady(page);
      assert.equal(await page.locator(`#changes [data-path="src/${name}.py"]`).count(), 0);
    };
    await opened(page, "first");
    await press("d");
    await page.keyboard.type("I ran them");
    movesOn("sly");
    await Promise.all([page.waitForResponse(/card\?/), press("Enter")]);
    await isAnnounced("sly");
    await press("r");
    await page.locator('#changes [data-path="src/sly.py"]').waitFor();

    movesOn("slyer");
    await Promise.all([page.waitForResponse(/card\?/), press("z")]);
    await isAnnounced("slyer");
    await press("r");
    await page.locator('#changes [data-path="src/slyer.py"]').waitFor();

    await press("v");
    await page.getByLabel("Test command").fill('until [ -e "$HOME/go" ]; do sleep 0.1; done; pytest');
    await press("Enter");
    await page.locator("#proof").getByText("Proving").waitFor();
    movesOn("slyest");
    const redrawn = page.waitForResponse(/card\?/);
    sh('touch "$HOME/go"');
    await redrawn;
    await isAnnounced("slyest");
    await press("a");
    await toast(page, "done more since");
    assert.deepEqual(card("first").changed_since_approval, ["src/slyest.py"]);
  },

  async undo(page, press) {
    await opened(page, "first");
    await press("a");
    await page.getByRole("button", { name: "Reopen" }).waitFor();
    await press("f");
    await page.locator("#flag textarea").fill("No");
    await press("Control+Enter");
    await opened(page, "second");
    await page.reload();
    await opened(page, "second");
    await press("z");
    await toast(page, "first is high, and approved");
    await press("z");
    await toast(page, "first is high, and pending");
    await press("z");
    await toast(page, "nothing to undo");
    await press("k");
    await opened(page, "first");
    await press("f");
    assert.equal(await page.locator("#flag[open] textarea").inputValue(), "No");
    await press("Escape");
    await press("j");
    await opened(page, "second");

    sh("git foreman dismiss second unverified_claims -m Fine");
    await page.reload();
    await page.getByRole("button", { name: "Take back the dismissal" }).click();
    await page.locator("#card article[data-level=high]").waitFor();
    assert.deepEqual([reviews(), card("second").level], ["pending pending pending", "high"]);
  },

  async restore(page, press) {
    const restore = async (...untick) => {
      await page.getByText("More", { exact: true }).click();
      await page.getByRole("button", { name: "Restore the files" }).click();
      for (const name of untick) await page.getByRole("checkbox", { name }).uncheck();
      await page.getByRole("button", { name: "Restore", exact: true }).click();
    };
    const files = () => sh("ls src | grep first || true").trim().split("\n").join(" ");
    await opened(page, "first");
    await restore("src/first_b.py");
    await page.locator(".notice", { hasText: /Restored.*first_a/ }).waitFor();
    await inspect(page, "restored");
    await restore();
    await page.locator(".notice", { hasText: /Restored.*first_b/ }).waitFor();
    assert.equal(files(), "");
    sh("echo mine > src/first_b.py");
    await press("z");
    await toast(page, "first_b.py.before-undo-1 holds the edits");
    await page.getByRole("button", { name: "Undo the restore" }).waitFor();
    await press("z");
    await page.getByRole("button", { name: "Undo the restore" }).waitFor({ state: "detached" });
    assert.equal(files(), "first_a.py first_b.py first_b.py.before-undo-1");
  },

  async jira(page, press) {
    const { origin } = new URL(page.url());
    sh(`git foreman config jira '{"base_url": "${origin}", "email": "dev@example.com", "project": "OPS"}'`);
    const asked = new Promise((resolve) => page.route("**/issue", resolve));
    await page.reload();
    await opened(page, "first");
    await press("f");
    await page.locator("#flag textarea").fill("No");
    await page.getByLabel("Also file an issue").check();
    await page.locator("#flag .primary").click();
    await opened(page, "second");
    await press("Enter");
    await opened(page, "third");
    assert.equal(reviews(), "flagged approved pending");
    const json = { message: "Filed OPS-1.", warning: false, undo: null, link: `${origin}/browse/OPS-1` };
    await (await asked).fulfill({ json });
    await page.getByRole("link", { name: "Open the issue" }).waitFor();
  },

  async ways(page) {
    await opened(page, "first");
    await page.getByRole("searchbox").fill('"the third part"');
    await opened(page, "third");
    await page.getByRole("button", { name: /^Approved/ }).click();
    await page.getByText("No match here").waitFor();
    await page.goBack();
    await opened(page, "third");
    await page.goBack();
    await opened(page, "first");
    assert.deepEqual([await page.getByRole("searchbox").inputValue(), await page.locator(".row").count()], ["", 3]);

    await page.setViewportSize({ width: 360, height: 700 });
    const outOfReach = await page
      .locator(".top a, #queue > .tabs button")
      .evaluateAll((tabs) =>
        tabs.filter((tab) => tab.getBoundingClientRect().right > innerWidth).map((tab) => tab.textContent),
      );
    assert.deepEqual(outOfReach, []);
    await page.locator('.row[href$="=second"]').click();
    await opened(page, "second");
    await page.goBack();
    await page.locator('.row[href$="=third"]').waitFor();

    // To a browser, localhost is another site than 127.0.0.1.
    const address = process.argv[2];
    const terminal = await (await page.context().browser().newContext()).newPage();
    await terminal.goto(new URL(address).origin.replace("127.0.0.1", "localhost"));
    await terminal.getByText("This inbox is locked").waitFor();
    await terminal.evaluate(
      (href) => document.body.append(Object.assign(document.createElement("a"), { href, text: "Go" })),
      address,
    );
    await terminal.getByRole("link", { name: "Go" }).click();
    await opened(terminal, "first");
  },
});
