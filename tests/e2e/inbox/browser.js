// @ts-check
// Chromium on the inbox whose address is the first argument. With FOREMAN_SCREENSHOTS, `inspect` keeps its pictures.

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { createRequire } = require("node:module");
const path = require("node:path");

const load = createRequire(path.join(process.env.FOREMAN_E2E_TOOLS ?? "", "inbox", "package.json"));

/** @param {string} line */
const sh = (line) => execFileSync("sh", ["-c", line], { encoding: "utf8" });

/**
 * Runs a scenario, which fails on any error in the page and any request to another origin.
 * @param {(page: any) => Promise<void>} scenario
 */
async function browse(scenario) {
  const address = process.argv[2];
  const executablePath = sh("command -v chromium || command -v chromium-browser").trim();
  const args = ["--disable-background-networking", "--disable-component-update", "--disable-quic"];
  const browser = await load("playwright-core").chromium.launch({ executablePath, args });
  const permissions = ["clipboard-read", "clipboard-write"];
  const page = await (await browser.newContext({ viewport: { width: 1440, height: 900 }, permissions })).newPage();
  page.setDefaultTimeout(30_000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(new URL(address).origin) || faults.push(request.url()));
  try {
    await page.goto(address);
    await scenario(page);
  } finally {
    await browser.close();
    assert.deepEqual(faults, []);
  }
}

/**
 * Checks what is on screen in both themes and at two widths: axe finds nothing serious, and nothing sticks out.
 * @param {any} page
 * @param {string} name
 */
async function inspect(page, name) {
  await page.evaluate(load("axe-core").source);
  for (const width of [800, 1440]) {
    await page.setViewportSize({ width, height: 900 });
    for (const colorScheme of ["dark", "light"]) {
      await page.emulateMedia({ colorScheme });
      await page.waitForFunction(
        () =>
          ![...document.querySelectorAll("[data-src]")].some((part) => {
            const { top, bottom } = part.getBoundingClientRect();
            return part.checkVisibility() && top < innerHeight && bottom > 0;
          }),
      );
      const folder = process.env.FOREMAN_SCREENSHOTS;
      if (folder) await page.screenshot({ path: path.join(folder, `${name}-${width}-${colorScheme}.png`) });
      const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'] })");
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      const found = serious.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
      assert.deepEqual(found, [], `${name}, ${width}, ${colorScheme}: ${found.join("\n")}`);
      const wide = await page.evaluate(() =>
        [...document.querySelectorAll("html, main, #card, #rows")]
          .filter((part) => part.scrollWidth > part.clientWidth)
          .map((part) => part.id || part.tagName),
      );
      assert.deepEqual(wide, [], `${name} is too wide at ${width}`);
    }
  }
}

/**
 * Waits until the page takes an approval.
 * @param {any} page
 */
const steady = (page) => page.locator("body:not([data-unsteady])").waitFor();

/**
 * Waits until the open card is that of a session.
 * @param {any} page
 * @param {string} session
 */
const opened = (page, session) => page.locator("#card .id").getByText(session, { exact: true }).waitFor();

/** @param {string} session */
const card = (session) => JSON.parse(sh(`git foreman show --json ${session}`));

/** @param {object[]} events as `ingest` takes them */
function ingest(...events) {
  const input = JSON.stringify(events.map((event) => ({ agent: "codex", ...event })));
  execFileSync("git", ["foreman", "ingest"], { input, stdio: "pipe" });
}

/** @type {(page: any, text: string) => Promise<void>} */
const toast = (page, text) => page.locator("#toast").getByText(text).waitFor();
/** @type {(session: string, file: string, content: string) => void} */
const writes = (session, file, content) => ingest({ session, kind: "file", file, content }, { session, kind: "end" });

/**
 * Runs the scenario that the second argument names, without the tour. Its `press` is no faster than a person who reads.
 * @param {Record<string, (page: any, press: (key: string) => Promise<void>) => Promise<void>>} scenarios
 */
const play = (scenarios) =>
  browse(async (page) => {
    const press = async (key) => {
      if (key === "Enter" || key === "a") await steady(page);
      await page.keyboard.press(key);
    };
    if (await page.locator("#tour").isVisible()) await press("Escape");
    await scenarios[process.argv[3]](page, press);
  });

module.exports = { browse, card, ingest, inspect, opened, play, sh, steady, toast, writes };
