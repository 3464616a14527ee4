//! The timeline: turns, their steps and their diffs.

use serde_json::json;

use crate::support::{
    Ran, Repo,
    ui::{Ui, attributes},
};

/// What the parts of a page at one route serve, in order.
fn parts(ui: &Ui, page: &Ran, route: &str) -> Vec<Ran> {
    let addresses = attributes(&page.out, "data-src").into_iter().filter(|address| address.starts_with(route));
    addresses.map(|address| ui.get(&address).exits(200)).collect()
}

fn timeline(ui: &Ui) -> Ran {
    parts(ui, &ui.card("s1"), "timeline").remove(0)
}

#[test]
fn each_turn_has_its_own_steps_and_diff() {
    let repo = Repo::new();
    let agent = repo.agent_with_task("s1", "First task");
    agent.writes("a.py", "a = 1\n").writes("a.py", "a = 2\n").says("Done.");
    agent.prompt("Second task");
    agent.runs("echo 'b = 1' >> a.py && git mv src/app.py src/main.py").says("Moved.");
    agent.prompt("Thanks");
    let ui = Ui::start(&repo);
    let page = timeline(&ui).says("First task").says("Second task").says("This turn changed no file");
    assert_eq!(attributes(&page.out, "data-restore-from"), ["1", "2"]);
    let [first, second] = parts(&ui, &page, "steps").try_into().ok().unwrap();
    first.says("Done.").never_says("git mv");
    second.says("git mv").says("3 files").says("Moved.");
    let [first, second] = parts(&ui, &page, "files").try_into().ok().unwrap();
    assert_eq!(attributes(&first.never_says("main.py").out, "data-diff").len(), 1);
    second.says("renamed").says("<ins>+1</ins> <del>−0</del>").never_says("deleted");
}

#[test]
fn reported_tokens_show_on_the_card_and_in_insights() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent.writes("a.py", "a = 1\n").says("Done.");
    let ui = Ui::start(&repo);
    ui.get("insights").never_says("Tokens");
    let message = json!({"id": "a", "model": "<large>", "usage": {"input_tokens": 1200, "output_tokens": 34}});
    repo.write("../s1.jsonl", &format!("{}\n", json!({"message": message})));
    agent.hook("Stop", json!({"transcript_path": repo.beside("s1.jsonl")}));
    for page in [ui.card("s1"), ui.get("insights")] {
        page.says("1.2k in, 34 out").says("large").never_says("<large>");
    }
}

#[test]
fn a_command_reads_as_what_came_of_it() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent.reports("pytest | tail -1", 0, "1 failed, 2 passed in 0.1s").reports("pytest", 0, "3 passed in 0.1s");
    agent.reports("pytest | head -1", 0, "collecting").reports("ls", 0, "").reports("ls nowhere", 2, "");
    for is_interrupt in [false, true] {
        let (mut call, _) = agent.before("mcp__tracker__create_issue", json!({}));
        (call["error"], call["is_interrupt"]) = ("No such project".into(), is_interrupt.into());
        agent.hook("PostToolUseFailure", call);
    }
    let ui = Ui::start(&repo);
    let steps = parts(&ui, &timeline(&ui).says("3 failed commands"), "steps").remove(0).says("2 passed, 1 failed; ");
    let tags = attributes(&steps.out, "class");
    let results: Vec<&str> = tags.iter().filter_map(|class| class.strip_prefix("tag ")).collect();
    assert_eq!(results, ["failed", "passed", "unknown", "ok", "failed", "failed", "cancelled"]);
}
