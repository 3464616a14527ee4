// @ts-check
// The receipts on a card, and the page of MCP servers.

const { browse, inspect, opened } = require("./browser.js");

browse(async (page) => {
  await opened(page, "s1");
  await page.getByText("MCP receipts").click();
  await page.getByText("calc/add").first().waitFor();
  await inspect(page, "calls");
  await page.getByRole("link", { name: "receipt 1" }).first().click();
  await page.locator("tr[aria-current]").waitFor();
  await page.getByRole("link", { name: "All servers" }).click();
  for (const text of ["chain intact", "chain broken", "<U+200B>"]) await page.getByText(text).waitFor();
  await page.getByText("forged or altered").waitFor();
  await inspect(page, "receipts");
  await page.getByRole("button", { name: /^Trust/ }).click();
  await page.getByText("tools changed").waitFor({ state: "detached" });
});
