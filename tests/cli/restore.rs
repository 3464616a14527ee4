//! `restore`.

use crate::support::{Repo, module};

#[test]
fn it_takes_back_edits_new_files_and_deletions_and_can_itself_be_undone() {
    let repo = Repo::new();
    repo.agent("s1").changes_line(3).writes("lib/new.py", "x = 1\n").runs("rm README.md && chmod +x src/big.py");
    let after = repo.sh("git status --porcelain; git diff");
    repo.foreman("restore s1").exits(0).says("git foreman restore --undo s1");
    assert_eq!(repo.sh("git status --porcelain; ls"), "README.md\nsrc\ntests");
    repo.foreman("restore s1").exits(0).says("Nothing to restore");
    repo.foreman("restore --undo s1").exits(0);
    assert_eq!(repo.sh("git status --porcelain; git diff"), after);
}

#[test]
fn it_keeps_a_persons_earlier_and_later_edits_to_other_lines() {
    let repo = Repo::new();
    repo.replace("src/app.py", "compute(1,", "earlier(1,");
    repo.agent("s1").changes_line(10);
    repo.replace("src/app.py", "compute(25,", "later(25,");
    repo.foreman("restore s1").exits(0).never_says("overwriting");
    assert_eq!(
        repo.read("src/app.py"),
        module("app", 30).replace("compute(1,", "earlier(1,").replace("compute(25,", "later(25,")
    );
}

#[test]
fn a_clashing_edit_is_left_unless_its_file_is_named_and_then_comes_back_with_undo() {
    let repo = Repo::new();
    repo.agent("s1").changes_line(10).writes("lib/new.py", "x = 1\n");
    repo.replace("src/app.py", "recompute(10,", "by_hand(10,");
    repo.write("lib/new.py", "x = 1\nmine = 2\n");
    repo.foreman("restore s1").exits(0).says("src/app.py is left").says("lib/new.py is left").never_says("Nothing");
    repo.foreman("restore s1 lib").exits(0).says("lib/new.py is left");
    repo.foreman("restore --dry-run s1 src/app.py").exits(0).says("Would restore src/app.py, overwriting");
    assert!(repo.read("src/app.py").contains("by_hand"));
    repo.foreman("restore s1 src/app.py").exits(0).says("overwriting later edits");
    repo.foreman("restore --undo s1").exits(0);
    assert!(repo.read("src/app.py").contains("by_hand"));
}

#[test]
fn undo_is_a_stack_that_outlives_gc() {
    let repo = Repo::new();
    repo.agent("s1").writes("a.py", "a = 1\n").writes("b.py", "b = 1\n").says("Done.");
    repo.write("a.py", "a = 1\nmine = 2\n");
    repo.sh("git foreman restore s1 a.py && git foreman restore s1 b.py");
    repo.sh("git foreman approve s1 && git foreman gc --older-than 0s");
    repo.foreman("restore --undo s1").exits(0).says("b.py").never_says("a.py");
    repo.foreman("restore --undo s1").exits(0).says("a.py");
    repo.foreman("restore --undo s1").exits(2).says("has been taken back");
    assert_eq!(repo.read("a.py") + &repo.read("b.py"), "a = 1\nmine = 2\nb = 1\n");
}

#[test]
fn undo_keeps_edits_made_after_the_restore() {
    let repo = Repo::new();
    repo.agent("s1").changes_line(10).writes("README.md", "# Agent\n").runs("rm tests/test_app.py");
    repo.foreman("restore s1").exits(0);
    repo.replace("src/app.py", "compute(25,", "later(25,");
    repo.write("README.md", "# Mine\n");
    repo.write("tests/test_app.py", "mine = 1\n");
    repo.foreman("restore --undo s1").exits(0).says("README.md.before-undo-1 holds").says("test_app.py is left");
    assert!(repo.read("src/app.py").contains("recompute(10,") && repo.read("src/app.py").contains("later(25,"));
    assert_eq!(repo.sh("cat README.md README.md.before-undo-1 tests/test_app.py"), "# Agent\n# Mine\nmine = 1");
}

#[test]
fn the_bytes_that_a_filter_strips_and_a_files_mode_come_back() {
    let repo = Repo::new();
    repo.sh("git config filter.strip.clean \"sed '/^output/d'\" && echo '*.nb filter=strip' > .gitattributes");
    repo.sh("echo 'rate = 1' > train.nb && chmod 600 train.nb");
    repo.commit("Notebook");
    repo.agent("s1").edits("train.nb", "1", "2");
    repo.write("train.nb", "rate = 2\noutput: results\n");
    for (args, content) in [("s1", "rate = 1\n"), ("--undo s1", "rate = 2\noutput: results\n")] {
        repo.foreman(&format!("restore {args}")).exits(0);
        assert_eq!(repo.read("train.nb"), content);
        assert!(repo.sh("ls -l train.nb").starts_with("-rw-------"));
    }
}

#[test]
fn a_failing_filter_or_a_full_disk_leaves_every_file_as_it_was() {
    let repo = Repo::new();
    repo.write("zoo.py", &module("zoo", 3_000));
    repo.commit("Large");
    repo.agent("s1").changes_line(3).writes("new.py", "x = 1\n").writes("zoo.py", "x = 2\n").says("Done.");
    let state = || repo.sh("ls -A; git diff");
    let before = state();
    repo.run("git foreman status; trap '' XFSZ; ulimit -f 60; git foreman restore s1")
        .exits(2)
        .says("nothing was restored");
    assert_eq!(state(), before);
    repo.sh(
        "git config filter.bad.clean cat && git config filter.bad.smudge false && git config filter.bad.required true",
    );
    repo.sh("echo 'zoo.py filter=bad' > .git/info/attributes");
    repo.foreman("restore s1").exits(2).says("nothing was restored");
    assert_eq!(state(), before);
}

#[test]
fn it_says_that_an_ignored_file_cannot_come_back() {
    let repo = Repo::new();
    repo.write(".env", "DEBUG=1\n");
    repo.agent("s1").writes(".env", "DEBUG=0\n").says("Done.");
    repo.foreman("restore s1").exits(0).says(".env cannot be brought back").never_says("Nothing to restore");
    repo.write(".env", &module("setting", 50));
    repo.agent("s2").runs("cp README.md .env").says("Done.");
    repo.foreman("restore s2").exits(0).says(".env cannot be brought back");
}

#[test]
fn later_turns_are_taken_back_and_earlier_ones_stay() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent.changes_line(3).says("Done.").prompt("More");
    agent.runs("echo 'x = 1' >> src/app.py").says("Done.");
    repo.foreman("restore s1 --from-turn 3").exits(2).says("its turns are 1 to 2");
    repo.foreman("restore s1 --from-turn 2").exits(0);
    assert_eq!(repo.read("src/app.py"), module("app", 30).replace("compute(3,", "recompute(3,"));
}

#[test]
fn paths_are_taken_from_the_current_directory() {
    let repo = Repo::new();
    repo.agent("s1").changes_line(3).writes("README.md", "# New\n");
    repo.at("src").foreman("restore s1 big.py").exits(2).says("did not change src/big.py");
    repo.at("src").foreman("restore s1 app.py").exits(0);
    assert_eq!(repo.sh("git status --porcelain"), " M README.md");
}

#[test]
fn work_that_the_agent_made_and_then_discarded_comes_back() {
    let repo = Repo::new();
    repo.agent("s1").changes_line(3).runs("git reset -q --hard");
    repo.foreman("restore s1").exits(0);
    assert!(repo.read("src/app.py").contains("recompute(3,"));
}

#[test]
fn line_endings_come_back_as_git_would_check_them_out() {
    let repo = Repo::new();
    repo.sh("git config core.autocrlf true && rm src/app.py && git checkout -q src/app.py");
    let before = repo.read("src/app.py");
    assert!(before.contains("\r\n"));
    repo.agent("s1").changes_line(3);
    repo.card("s1").counts("src/app.py", 1, 1);
    repo.foreman("restore s1").exits(0);
    assert_eq!(repo.read("src/app.py"), before);
}

#[test]
fn it_refuses_to_destroy_what_now_stands_in_a_files_place() {
    let repo = Repo::new();
    repo.agent("s1").runs("rm README.md && rm -r tests");
    repo.write("README.md/mine.py", "x = 1\n");
    repo.foreman("restore s1").exits(2).says("would destroy").says("mine.py");
    repo.sh("mv README.md ../kept && echo mine > tests");
    repo.foreman("restore s1").exits(2).says("would destroy");
    assert_eq!(repo.read("tests"), "mine\n");
}

#[test]
fn files_that_only_cross_the_ignore_rules_are_neither_created_nor_deleted() {
    let repo = Repo::new();
    repo.write(".env", "DEBUG=1\n");
    repo.write("data.csv", &module("data", 100));
    repo.agent("s1").runs("sleep 0.1").runs("echo data.csv > .gitignore");
    repo.card("s1").files(&[".gitignore"]).rules(&[]);
    repo.sh("git foreman restore s1 && git foreman restore --undo s1");
    assert_eq!(repo.read(".env"), "DEBUG=1\n");
}

#[test]
fn it_names_the_work_tree_that_holds_the_edits() {
    let repo = Repo::new();
    repo.sh("git worktree add -q ../linked");
    repo.at("../linked").agent("s1").changes_line(3);
    repo.foreman("restore s1").exits(0).says("/linked");
}
