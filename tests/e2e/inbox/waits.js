// @ts-check
// The page of waits: it follows them, and a held one can be approved or stopped.

const assert = require("node:assert/strict");
const { inspect, play, sh } = require("./browser.js");

/** @type {(page: any, name: string) => any} */
const wait = (page, name) => page.getByRole("region", { name, exact: true });
/** @param {string} name */
const status = (name) => JSON.parse(sh(`git foreman await status ${name} --json`));

play({
  async follow(page) {
    await page.getByRole("link", { name: "Wait deploy" }).waitFor();
    await inspect(page, "card-with-waits");
    await page.getByRole("link", { name: "Waits" }).click();
    await wait(page, "deploy").waitFor();
    await inspect(page, "waits");

    sh("git foreman await step dns; true");
    await wait(page, "dns").getByText("2/20").waitFor();
    await wait(page, "deploy").getByRole("button", { name: "Approve the action" }).click();
    await wait(page, "deploy").getByText("approved by dev").waitFor();
    await wait(page, "dns").getByRole("button", { name: "Stop" }).click();
    await wait(page, "dns").waitFor({ state: "detached" });
    assert.match(sh("git foreman await resume deploy"), /^MET/);
    assert.match(sh("git foreman await status dns"), /^STOPPED/);
  },

  async steady(page) {
    const begin = (name, check) =>
      sh(`git foreman await --name ${name} --check '${check}' --then true --verify true --step; true`);
    const pointAt = async (name, button) => {
      const { x, y, width, height } = await wait(page, name).getByRole("button", { name: button }).boundingBox();
      const spot = [x + width / 2, y + height / 2];
      await page.mouse.move(...spot);
      return spot;
    };
    for (const name of ["gone", "later"]) begin(name, "test -f ../go");
    for (const name of ["meant", "next", "last"]) begin(name, "true");
    await page.getByRole("link", { name: "Waits" }).click();
    await page.getByRole("link", { name: "Waits 3" }).waitFor();

    // Above the pointer one wait ends, and another becomes held.
    const approve = await pointAt("meant", "Approve the action");
    sh("git foreman await stop gone; touch ../go; git foreman await step later; true");
    await wait(page, "later").getByText("held", { exact: true }).waitFor();
    await wait(page, "gone").waitFor({ state: "detached" });
    await page.mouse.dblclick(...approve);
    await wait(page, "meant").getByText("approved by dev").waitFor();
    assert.deepEqual(
      ["later", "next"].map((name) => status(name).approved_by),
      [null, null],
    );
    assert.equal(status("meant").status, "held");

    // The second of two slow clicks finds another wait's Stop in the place of the first.
    await page.mouse.move(5, 300);
    const stop = await pointAt("next", "Stop");
    await page.mouse.click(...stop);
    await page.waitForFunction(() => !document.querySelector("[aria-label=next]"), null, { polling: 10 });
    await page.mouse.click(...stop);
    await page.getByRole("link", { name: "Waits 2" }).waitFor();
    assert.deepEqual(
      ["next", "last"].map((name) => status(name).status),
      ["done", "held"],
    );
  },
});
