// @ts-check
// Reading a large change, and the timeline.

const assert = require("node:assert/strict");
const { inspect, opened, play, sh, toast, writes } = require("./browser.js");

/** @type {(page: any, session: string) => Promise<void>} */
async function open(page, session) {
  await page.locator("#card .id").waitFor();
  const row = page.locator(`.row[href$="=${session}"]`);
  if ((await row.getAttribute("aria-current")) === null) await row.click();
  await opened(page, session);
}

/** @type {(page: any, path: string) => any} */
const file = (page, path) => page.locator(`#changes .file[data-path="${path}"]`);
/** @type {(details: any) => Promise<boolean>} */
const isOpen = (details) => details.evaluate((it) => it.open);
/** @type {(page: any, name: string) => Promise<void>} */
const goTo = (page, name) => page.locator(".tree").getByRole("button", { name }).click();
/** @type {(page: any, count: number) => Promise<void>} */
const viewed = (page, count) => page.locator(".tree").getByText(`${count} of 17 files viewed`).waitFor();

/**
 * Waits until an element is this far down the screen.
 * @type {(page: any, selector: string, y: number) => Promise<void>}
 */
const isAt = (page, selector, y) =>
  page.waitForFunction(
    ([selector, y]) => Math.abs((document.querySelector(selector)?.getBoundingClientRect().top ?? -999) - y) < 3,
    [selector, y],
  );

/**
 * Scrolls by hand to an element, and gives its place once the screen is still.
 * @type {(page: any, selector: string) => Promise<number>}
 */
async function scrollTo(page, selector) {
  await page.locator("#card").dispatchEvent("wheel");
  await page.locator(selector).evaluate((it) => it.scrollIntoView({ block: "center" }));
  await page.waitForLoadState("networkidle");
  for (let last; ; await page.waitForTimeout(400)) {
    const { y } = await page.locator(selector).boundingBox();
    if (y === last) return y;
    last = y;
  }
}

play({
  async viewed(page, press) {
    await open(page, "large");
    await viewed(page, 0);
    const saved = () => page.waitForResponse((response) => response.url().endsWith("/viewed"));
    await goTo(page, "books.py");
    await Promise.all([saved(), press("x")]);
    const box = page.locator('section:has(> [data-path="src/new_home.py"])').getByLabel("Viewed");
    await Promise.all([saved(), box.check()]);
    await viewed(page, 2);
    await page.evaluate(() => sessionStorage.clear());
    await page.reload();
    await viewed(page, 2);
    assert.equal(await isOpen(file(page, "src/books.py")), false);
    writes("large", "src/new_home.py", `${sh("cat src/new_home.py")}more = 1\n`);
    await page.reload();
    await viewed(page, 1);
    await goTo(page, "new_home.py");
    await file(page, "src/new_home.py").locator(".part .since").getByText("more").waitFor();
  },

  async kinds(page) {
    await open(page, "large");
    await goTo(page, "books.py");
    const renamed = file(page, "src/books.py");
    await renamed.getByText("src/ledger.py →").waitFor();
    await renamed.locator(".new").getByText("total").waitFor();
    assert.equal(await renamed.locator(".part > :is(.old, .new)").count(), 2);
    await goTo(page, "new_home.py");
    await file(page, "src/new_home.py").locator(".part").getByText("moved from src/old_home.py:1").waitFor();
    assert.equal(await file(page, "src/new_home.py").locator(".new.moved").count(), 6);
    assert.equal(await isOpen(file(page, "Cargo.lock")), false);
    await inspect(page, "large");
    await goTo(page, "logo.svg");
    await page.waitForFunction(() => document.querySelector(".pictures img")?.clientWidth === 40);
    assert.equal(await page.evaluate("window.ran"), undefined);
    const address = await page.locator(".pictures img").evaluate((it) => it.src);
    assert.equal((await page.request.get(address)).headers()["content-disposition"], "attachment");
  },

  async place(page) {
    await open(page, "large");
    await file(page, "src/parts/part_2.py").locator("summary").click();
    await goTo(page, "books.py");
    await file(page, "src/books.py").locator(".fold").first().click();
    const line = '[data-path="src/books.py"] [data-new="60"]';
    const y = await scrollTo(page, line);
    for (const comeBack of [() => open(page, "small").then(() => open(page, "large")), () => page.reload()]) {
      await comeBack();
      await isAt(page, line, y);
      assert.equal(await isOpen(file(page, "src/parts/part_2.py")), false);
    }
  },

  async turns(page, press) {
    await open(page, "large");
    await press("t");
    const last = page.locator('[data-place="turn-12"]');
    await last.scrollIntoViewIfNeeded();
    await last.locator(".ran", { hasText: "pytest" }).getByText("failed", { exact: true }).waitFor();
    await last.locator("footer .new").getByText("late").waitFor();
    await inspect(page, "turns");
    const y = await scrollTo(page, '[data-restore-from="7"]');
    await open(page, "small");
    await open(page, "large");
    await isAt(page, '[data-restore-from="7"]', y);
    await page.locator('[data-restore-from="12"]').click();
    await page.locator("#restore").getByText("src/app.py").waitFor();
    await page.locator("#restore").getByRole("button", { name: "Restore" }).click();
    await toast(page, "Restored 2 files");
    assert.equal(sh("git status --short src/app.py; ls src/parts | grep -c part_1"), "2\n");
  },
});
