// @ts-check
// Every screen of a busy inbox.

const { browse, inspect, opened } = require("./browser.js");

browse(async (page) => {
  const press = (key) => page.keyboard.press(key);
  const open = async (session) => {
    await page.locator(`.row[href$="=${session}"]`).click();
    await opened(page, session);
  };
  const dialog = async (key, name) => {
    await press(key);
    await page.locator(`#${name}[open]`).waitFor();
    await inspect(page, name);
    await press("Escape");
  };
  await opened(page, "tidy-prices");
  await inspect(page, "queue");
  await page.getByRole("button", { name: "Start the tour" }).click();
  await press("Enter");
  await inspect(page, "tour");
  await press("Escape");
  await open("tidy-prices");
  await inspect(page, "card");
  await dialog("a", "critical");
  await dialog("d", "dismiss");
  await dialog("v", "prove");
  await page.getByText("More", { exact: true }).click();
  await page.getByRole("button", { name: "Restore the files" }).click();
  await dialog("Shift", "restore");
  await open("retry-payments");
  await page.locator("#changes .new > [data-new]").first().click();
  await page.keyboard.type("Back off between the attempts");
  await press("Escape");
  await inspect(page, "findings");
  await dialog("f", "flag");
  await press("s");
  await press("n");
  await inspect(page, "split");
  await press("s");
  await press("t");
  await page.locator("#timeline .edit summary").first().click();
  await inspect(page, "timeline");
  await open("round-totals");
  await inspect(page, "reopened");
  await dialog("Control+k", "palette");
  await dialog("?", "keys");
  await dialog("b", "bulk");
  await page.getByRole("button", { name: /^Flagged/ }).click();
  await opened(page, "skip-flaky");
  await inspect(page, "flagged");
  await page.getByRole("searchbox").fill("level:severe");
  await page.getByText("is not one of").waitFor();
  await inspect(page, "search");
  for (const name of ["Insights", "Settings"]) {
    await page.getByRole("link", { name }).click();
    await page.getByRole("heading", { name, level: 1 }).waitFor();
    await inspect(page, name.toLowerCase());
  }
  await page.context().clearCookies();
  await page.reload();
  await inspect(page, "locked");
});
