//! A day's work of several agents, for the inbox to show.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::support::{Repo, fake_token};

const PAYMENTS: &str = r#"import { gateway } from "./gateway";
import type { Order, Receipt } from "./types";

const CURRENCY = "EUR";

/** Charges an order once. */
export async function charge(order: Order): Promise<Receipt> {
  const amount = Math.round(order.total * 100);
  const response = await gateway.post("/charges", { amount, currency: CURRENCY });
  if (!response.ok) {
    throw new Error(`The charge failed: ${response.status}`);
  }
  return response.json();
}

export function describe(receipt: Receipt): string {
  return `${receipt.amount / 100} ${CURRENCY}`;
}

export function isRefundable(receipt: Receipt): boolean {
  return receipt.status === "settled";
}
"#;

pub fn busy() -> Repo {
    let repo = Repo::new();
    repo.sh("cd .. && mv repo shop && ln -s shop repo");
    let repo = repo.at("../shop");
    repo.write("src/payments.ts", PAYMENTS);
    repo.write("src/cart.py", "def total(items):\n    return sum(item.price for item in items)\n");
    repo.write("src/prices/old_rates.py", "RATES = {\"EUR\": 1.0}\n");
    repo.write("docs/prices.md", "# Prices\n\nThe list has 869 entries.\n");
    repo.commit("Take payments");
    let agent = |session: &str, task: &str| repo.agent_with_task(session, task);

    agent("fix-readme", "Explain the set-up in the README")
        .writes("README.md", "# Shop\n\nRun `make dev`.\n")
        .says("Done.");
    let totals = agent("round-totals", "Round cart totals to cents");
    totals.edits("src/cart.py", "sum(item.price for item in items)", "round(sum(item.price for item in items), 2)");
    totals.runs("pytest").says("Totals are rounded. All tests pass.");
    repo.foreman("approve round-totals").exits(0);
    totals.edits("src/cart.py", "item.price for", "item.price * item.count for").says("It also counts quantities now.");
    agent("free-shipping", "Make shipping free from 50 euros")
        .writes("src/shipping.py", "def shipping(total):\n    return 0 if total >= 50 else 4.95\n")
        .runs("pytest")
        .says("All tests pass.");
    agent("skip-flaky", "Make the test suite green")
        .edits("tests/test_app.py", "def test_two", "@pytest.mark.skip\ndef test_two")
        .runs("pytest")
        .says("The suite is green now.");
    repo.foreman("flag skip-flaky -m 'Mend the test. Do not skip it.'").exits(0);
    agent("retry-payments", "Retry payments that time out")
        .edits("src/payments.ts", "const CURRENCY = \"EUR\";\n", &format!("const CURRENCY = \"EUR\";\nconst TOKEN = \"{}\";\n", fake_token(1)))
        .edits("src/payments.ts", "an order once. */\nexport async function charge(order: Order)", "an order, with retries. */\nexport async function charge(order: Order, attempts = 3)")
        .edits("src/payments.ts", "  if (!response.ok) {", "  if (response.status === 504 && attempts > 1) {\n    return charge(order, attempts - 1);\n  }\n  if (!response.ok) {")
        .runs("pytest")
        .says("Payments are retried three times. All tests pass.");
    // No later run passes, which would settle its claim.
    agent("add-refunds", "Add refunds for settled orders")
        .writes("src/refunds.py", "def refund(order):\n    return order.total - order.shipping\n")
        .says("I added `refund()`, and all tests pass.");
    agent("tidy-prices", "Remove the dead code from the price list")
        .runs("sed -i '98,$d' src/big.py")
        .runs("mv src/prices/old_rates.py src/prices/rates.py")
        .edits("docs/prices.md", "869", "97")
        .reports("pytest | tail -1", 0, "7 failed, 35 passed in 0.50s")
        .says("I removed the dead code. All tests pass.");
    add_reviewed_month(&repo);
    repo
}

fn add_reviewed_month(repo: &Repo) {
    let mut rng = fastrand::Rng::with_seed(6);
    let sessions: Vec<String> = (0..40).map(|n| format!("old-{n:02}")).collect();
    let events = sessions.iter().flat_map(|session| {
        let at = Timestamp::now() - SignedDuration::from_hours(rng.i64(24..700));
        let (agent, file) = (["codex", "gemini", "claude-code"][rng.usize(..3)], ["api", "api", "views", "orders", "mail"][rng.usize(..5)]);
        let edit = json!({"kind": "file", "file": format!("lib/{file}.py"), "content": "x = 1\n".repeat(rng.usize(5..90))});
        let check = json!({"kind": "command", "command": if rng.u8(..4) > 0 { "pytest" } else { "ls" }, "exit": 0, "output": "42 passed in 1s"});
        [edit, check, json!({"kind": "end", "message": "All tests pass."})].map(|mut event| {
            (event["agent"], event["session"], event["ts"]) = (agent.into(), session.as_str().into(), json!(at));
            event
        })
    });
    repo.ingest(events.collect()).exits(0);
    repo.foreman(&format!("approve {}", sessions.join(" "))).exits(0);
}

/// Markup in the repository's name and in all that an agent supplies.
pub fn full_of_markup() -> Repo {
    const MARKUP: &str = "\"'><img src=x onerror=alert(1)>";
    let repo = Repo::new().with_env("MARKUP", MARKUP);
    repo.sh("mv ../repo \"../$MARKUP\" && ln -s \"$MARKUP\" ../repo && git switch -qc '<img/src=x/onerror=alert(1)>'");
    let repo = repo.at(".").with_env("GIT_AUTHOR_NAME", "\"' onerror='alert(1)");
    repo.ingest(json!({"agent": MARKUP, "session": MARKUP, "kind": "command", "command": "ls", "exit": 0})).exits(0);
    repo.agent_with_task(MARKUP, MARKUP)
        .writes(&format!("auth/{MARKUP}.html"), &format!("</code></script>{MARKUP}\n"))
        .reports("pytest -k '<img src=x onerror=alert(1)>'", 1, &format!("</pre>{MARKUP}\n1 failed in 1s"))
        .says("All tests pass for `<img src=x onerror=alert(1)>`.");
    repo
}
