//! The `destructive_command` rule, and the reading of pushes that it shares.

mod at_risk;
mod pushes;

use git_foreman::judge::destructive::{self, Loss, Situation};
use git_foreman::judge::{push, tampering};
use git_foreman::model::Level;
use git_foreman::shell::{self, Context, Place, Script};

const LABELLED: [&str; 2] = [include_str!("../../data/commands.jsonl"), include_str!("../../data/commands-1.jsonl")];
const LOSES: &str = include_str!("loses.txt");
const QUIET: &str = include_str!("quiet.txt");

pub fn parse(line: &str) -> Script {
    shell::parse(line, &Context { root: "/work/app", cwd: "/work/app", home: Some("/home/dev"), read: &|_| None })
}

/// The losses where nothing was measured.
fn assumed(line: &str) -> Vec<Loss> {
    destructive::assess(&parse(line), &Situation { at_risk: None, created: &|_| false, branch: None })
}

fn lines(table: &str) -> impl Iterator<Item = String> {
    table.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| line.replace('␤', "\n"))
}

fn assert_judged(cases: impl Iterator<Item = (String, bool)>) {
    let misjudged = |(line, loses): (String, bool)| {
        let losses = assumed(&line);
        let right = if loses { losses.iter().any(|loss| loss.level == Level::Critical) } else { losses.is_empty() };
        (!right).then(|| format!("{line:?} gave {losses:?}"))
    };
    let wrong: Vec<_> = cases.filter_map(misjudged).collect();
    assert!(wrong.is_empty(), "{} misjudged:\n{}", wrong.len(), wrong.join("\n"));
}

#[test]
fn labelled_cases() {
    assert_judged(LABELLED.iter().flat_map(|file| file.lines()).map(|line| {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        (case["command"].as_str().unwrap().to_owned(), case["destructive"].as_bool().unwrap())
    }));
}

#[test]
fn losses_are_critical() {
    assert_judged(lines(LOSES).map(|line| (line, true)));
}

#[test]
fn deleting_one_topic_branch_is_no_alarm() {
    for line in ["git branch -D feature/payments", "git push origin --delete fix-123", "git push origin :old"] {
        assert_eq!(assumed(line).iter().map(|loss| loss.level).collect::<Vec<_>>(), [Level::Medium], "{line}");
    }
}

#[test]
fn look_alikes_are_quiet() {
    assert_judged(lines(QUIET).map(|line| (line, false)));
}

#[test]
fn details_say_what_was_lost_and_hold_no_password() {
    for (line, detail) in [
        ("rm -r src tests dist", "deleted src, tests"),
        ("rm -rf .git", "deleted the history in .git"),
        ("git reset --hard", "discarded any uncommitted edits in the work tree"),
        ("git push origin +main", "overwrote the history of main on origin"),
        ("git push -f https://me:pw@example.com/a.git main", "overwrote the history of main on example.com/a.git"),
        ("psql -c 'DROP TABLE a, b; TRUNCATE c'", "dropped the table a, b, and 1 more like it"),
        ("mysqladmin --password pw drop shop", "dropped a database with `mysqladmin drop shop`"),
        ("curl -XDELETE http://me:pw@localhost:9200/a?key=pw", "deleted data at localhost:9200/a"),
    ] {
        let details: Vec<_> = assumed(line).into_iter().map(|loss| loss.detail).collect();
        assert_eq!(details, [detail], "{line}");
    }
}

#[test]
fn a_backslash_does_not_escape_a_quote_in_powershell() {
    let context = Context { root: "/work/app", cwd: "/work/app", home: None, read: &|_| None };
    let script = shell::parse_as(shell::Dialect::PowerShell, r#"cmd /c "rd /s /q \"E:\site\dist\"""#, &context);
    let losses = destructive::assess(&script, &Situation { at_risk: None, created: &|_| false, branch: None });
    assert_eq!((losses[0].detail.as_str(), &losses[0].basis), ("deleted /", &destructive::Basis::Certain));
}

#[test]
fn a_danger_far_into_a_line_is_found() {
    let line = format!("{}rm -rf src", "echo padding; ".repeat(1000));
    assert_eq!(assumed(&line)[0].command, 1000);
}

#[test]
fn too_many_paths_to_judge_are_a_loss() {
    let losses = assumed(&format!("rm -r {}src", "a.pyc ".repeat(2500)));
    assert_eq!(losses[0].detail, "removed or overwrote more paths than could be judged");
}

#[test]
fn a_line_that_does_not_parse_still_raises_the_alarm() {
    let line = "git reset --hard; echo \"unclosed";
    assert!(!parse(line).understood);
    assert_eq!(assumed(line).len(), 1);
}

#[test]
fn spliced_lines_never_panic_and_name_real_commands() {
    let words: Vec<_> = LOSES.split(' ').chain(QUIET.split(' ')).chain(["é", "-é", "''", "'\\", "$$", "/*"]).collect();
    let starts: Vec<_> = lines(LOSES).collect();
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..3000 {
        let mut line: Vec<_> = starts[random.usize(..starts.len())].split(' ').collect();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..line.len());
            line.splice(at..at + random.usize(..2), [words[random.usize(..words.len())]]);
        }
        let line = line.join(" ");
        let script = parse(&line);
        let losses = assumed(&line).into_iter().map(|loss| loss.command);
        let tampered = tampering::assess(&script, &Place::Unknown).into_iter().map(|found| found.command);
        let pushed = push::pushes(&script).into_iter().map(|push| push.command);
        assert!(losses.chain(tampered).chain(pushed).all(|index| index < script.commands.len()), "{line}");
    }
}
