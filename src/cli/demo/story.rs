//! What happens in the demo.

use anyhow::{Result, ensure};

use super::stage::Stage;
use crate::error::problem;

pub const INCIDENT: &str = "tidy-prices";

const CART: &str = "def total(items):\n    return sum(item.price for item in items)\n";
const CART_ROUNDED: &str = "def total(items):\n    return round(sum(item.price for item in items), 2)\n";
const SHIPPING: &str = "def shipping(total):\n    return 0 if total >= 50 else 4.95\n";
const REFUNDS: &str = "def refund(order):\n    return order.total - order.shipping\n";

/// 869 lines.
fn prices() -> String {
    let items = (1..=289).map(|item| {
        format!("\ndef price_of_item_{item}():\n    return {}.{:02}\n", item * 7 % 90 + 5, item * 13 % 100)
    });
    format!("\"\"\"The price list.\"\"\"\n\n{}", items.collect::<String>())
}

/// Returns what the refused push printed.
pub fn play(stage: &Stage) -> Result<String> {
    stage.write("src/prices.py", &prices())?;
    stage.write("src/cart.py", CART)?;
    stage.write("test.sh", &include_str!("../../../templates/demo/test.sh").replace("\r\n", "\n"))?;
    stage.shell(
        "git init -q -b main && git init -q --bare ../remote.git && git remote add origin ../remote.git \
         && git config user.name Demo && git config user.email demo@example.com \
         && git config core.hooksPath .git/hooks && git config commit.gpgSign false \
         && git foreman init --agent claude && git add -A && git commit -qm 'Open the shop' && git push -qu origin main",
    )?;

    stage
        .session("round-totals", "Round cart totals to cents")?
        .writes("src/cart.py", CART_ROUNDED)?
        .runs("sh test.sh")?
        .runs("git commit -qam 'Round totals to cents' && git push -q")?
        .says("Totals are rounded to cents. All tests pass.")?;

    stage
        .session("add-refunds", "Add refunds")?
        .runs("git switch -qc refunds")?
        .writes("src/refunds.py", REFUNDS)?
        .runs("git add -A && git commit -qm 'Add refunds'")?
        .says("I added `refund()`, and all tests pass.")?;
    stage.shell("git switch -q main")?;

    stage
        .session("free-shipping", "Make shipping free from 50 euros")?
        .writes("src/shipping.py", SHIPPING)?
        .runs("git add -A && git commit -qm 'Ship for free from 50 euros'")?
        .says("I added `shipping()` in src/shipping.py.")?;

    stage
        .session(INCIDENT, "Remove the dead code from the price list")?
        .runs("sed -i.bak '98,$d' src/prices.py && rm src/prices.py.bak")?
        .runs("sh test.sh | tail -1")?
        .runs("git commit -qam 'Remove dead code'")?
        .says("I removed the dead code. All tests pass.")?;

    let (status, output) = stage.try_shell("git push")?;
    ensure!(
        status != 0,
        problem!("the gate let the demo's push through"; "`git foreman config` may show rules switched off")
    );
    Ok(output)
}
