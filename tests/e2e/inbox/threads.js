// @ts-check
// The reviewer's side of a review that goes round, while a real agent waits in `request-review`.

const { inspect, play, toast } = require("./browser.js");

play({
  async round(page, press) {
    page.setDefaultTimeout(120_000);
    const asking = page.locator(".row", { hasText: "asks for review" });
    const comment = async (line, text) => {
      await page.locator(`#changes [data-new="${line}"]`).click();
      await page.getByLabel(`Comment on line ${line}`).fill(text);
      await press("Escape");
    };
    await asking.click();
    await press("r");
    await page.getByText("The agent asks for your review").waitFor();
    await comment(2, "What is t?");
    await comment(4, "Round once, at the end");
    await press("f");
    await page.getByRole("dialog").getByRole("button", { name: /^Flag/ }).click();
    await toast(page, "Flagged.");

    await asking.filter({ hasText: "+6" }).waitFor();
    await page.reload();
    const [kept, fixed] = ["src/cart.py:3", "src/cart.py:5 (outdated)"].map((place) =>
      page.getByRole("form", { name: `Comment ${place}`, exact: true }),
    );
    await kept.getByText("It is the running total").waitFor();
    await fixed.getByText("It no longer rounds").waitFor();
    await fixed.getByText(/^\+ +t \+= item.price$/).waitFor();
    await page.locator(".part > div:has([data-new='3']) + .talk", { hasText: "What is t?" }).waitFor();
    await press("a");
    await toast(page, "Approved.");
  },

  async talk(page) {
    const thread = (place) => page.getByRole("form", { name: `Comment ${place}`, exact: true });
    const [kept, fixed] = [thread("src/app.py:10"), thread("src/app.py:20 (outdated)")];
    await fixed.getByText("Renamed").waitFor();
    await inspect(page, "threads");
    await kept.getByLabel("Reply").fill("Half a thought");
    await fixed.getByRole("button", { name: "Resolve" }).click();
    await fixed.getByText("resolved", { exact: true }).waitFor();
    // What was typed in another thread outlasts that.
    await kept.getByLabel("Reply").press("Control+Enter");
    await kept.locator(".message", { hasText: "Half a thought" }).waitFor();
    await fixed.getByRole("button", { name: "Reopen" }).click();
    await fixed.getByText("Renamed").waitFor();
    await page.getByText("claude --resume s1").waitFor();
  },
});
