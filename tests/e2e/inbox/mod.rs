//! The inbox in Chromium. Set `FOREMAN_SCREENSHOTS` to a folder to keep a picture of each screen.

/// Makes a test of each line: its name, the scenario that the script passes to `play`, and the repository.
macro_rules! scenarios {
    ($script:literal: $($test:ident => $scenario:ident on $repo:expr;)+) => {$(
        #[test]
        fn $test() {
            $crate::inbox::browse(&$repo, $script, stringify!($scenario));
        }
    )+};
}

#[cfg(target_os = "linux")]
mod desktop;
mod flows;
mod prove;
mod reading;
mod stage;
mod threads;
mod verdicts;

use crate::support::{Repo, ui::Ui};

/// Runs a script of this folder on the repository's inbox. It can run commands there, as the user.
pub fn browse(repo: &Repo, script: &str, scenario: &str) {
    let ui = Ui::start(repo);
    let mut node = repo.command("node");
    node.arg(format!("{}/tests/e2e/inbox/{script}", env!("CARGO_MANIFEST_DIR"))).args([&ui.launch, scenario]);
    node.env("FOREMAN_E2E_TOOLS", crate::tools())
        .envs(std::env::vars().filter(|(name, _)| name == "FOREMAN_SCREENSHOTS"));
    let ran = node.output().unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
}

#[test]
fn every_screen_is_accessible_in_both_themes_and_widths() {
    browse(&stage::busy(), "screens.js", "");
}

scenarios! { "scenarios.js":
    triage_by_keyboard => triage on stage::busy();
    a_flag_with_a_line_comment_reaches_the_brief => flag on stage::busy();
    a_live_update_keeps_scroll_selection_and_drafts => live on stage::busy();
    fast_keys_on_a_slow_server_approve_nothing_unmeant => slow on stage::busy();
    a_stale_approval_covers_what_was_on_screen => stale on Repo::new();
    markup_from_agents_stays_text => markup on stage::full_of_markup();
}
