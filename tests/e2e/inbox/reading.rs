//! Reading a large change, and the timeline.

use crate::support::{Repo, module};

const PICTURE: &str = r#"<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30" onload="top.ran = true">
<script>top.ran = true</script><rect width="40" height="30" fill="teal"/></svg>
"#;

/// A session of twelve turns, with a change of each kind, and a small one to go to and come back from.
fn large_change() -> Repo {
    let repo = Repo::new();
    repo.write("src/ledger.py", &module("ledger", 300));
    repo.write("src/old_home.py", &(module("moved", 6) + &module("stays", 30)));
    repo.commit("Keep a ledger");
    repo.agent_with_task("small", "Say hello").writes("hello.md", "Hello\n").says("Done.");
    let agent = repo.agent_with_task("large", "Split the shop into parts");
    agent.runs("git mv src/ledger.py src/books.py").edits("src/books.py", "ledger_value_150 =", "total =");
    agent.writes("src/old_home.py", &module("stays", 30)).writes("src/new_home.py", &module("moved", 6));
    agent.writes("Cargo.lock", &module("locked", 500)).writes("docs/logo.svg", PICTURE).says("Moved.");
    for part in 2..=12 {
        agent.prompt(&format!("Write part {part}"));
        agent.writes(&format!("src/parts/part_{part}.py"), &module(&format!("part_{part}"), 40)).says("Written.");
    }
    agent
        .runs("echo 'late = 1' >> src/app.py")
        .reports("pytest | tail -1", 0, "1 failed, 2 passed in 0.1s")
        .says("Done.");
    repo
}

scenarios! { "reading.js":
    viewed_marks_last_until_their_file_changes => viewed on large_change();
    renames_moves_noise_and_pictures_show_as_such => kinds on large_change();
    folds_and_the_readers_place_are_kept => place on large_change();
    the_timeline_goes_back_to_before_a_turn => turns on large_change();
}
