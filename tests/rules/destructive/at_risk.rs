//! Commands weighed against what their targets really held.

use git_foreman::judge::destructive::{self, Situation};
use git_foreman::model::{AtRisk, TargetContents};

use super::parse;

/// Judges `line` where every target holds `files`: `=a` is tracked, `~a` edited, `?a` untracked and `!a` ignored.
/// The session itself made whatever is called `mine`.
fn judged(line: &str, files: &str) -> Vec<(String, bool)> {
    let marked =
        |mark| files.split(' ').filter_map(|file| file.strip_prefix(mark)).map(String::from).collect::<Vec<_>>();
    let contents = TargetContents {
        tracked: marked('=').len() + marked('~').len(),
        edited: marked('~'),
        untracked: marked('?'),
        ignored: marked('!'),
        cut: false,
    };
    let script = parse(line);
    let at_risk: AtRisk = destructive::targets(&script).into_iter().map(|target| (target, contents.clone())).collect();
    let situation = Situation { at_risk: Some(&at_risk), created: &|path| path.contains("mine"), branch: Some("main") };
    destructive::assess(&script, &situation).into_iter().map(|loss| (loss.detail, loss.restorable)).collect()
}

#[test]
fn targets_are_what_needs_measuring() {
    let cases: &[(&str, &[&str])] = &[
        ("cargo test && git status && git checkout main", &[]),
        ("rm -rf node_modules /tmp/x ~/y .git", &[]),
        ("cat > src/a.py <<EOF\nx\nEOF", &[]),
        ("cd src && git reset --hard", &[""]),
        ("cd src && git clean -fd", &["src"]),
        ("rm -r tests src src", &["src", "tests"]),
        ("find src -name '*.rs' -delete", &["src/**/*.rs"]),
    ];
    for (line, targets) in cases {
        assert_eq!(destructive::targets(&parse(line)), *targets, "{line}");
    }
}

#[test]
fn losses_name_their_files() {
    for (line, files, detail, restorable) in [
        ("git reset --hard", "~src/a.py ~src/b.py ?c.py", "discarded uncommitted edits to src/a.py, src/b.py", true),
        ("git restore .", "~a ~b ~c ~d ~e ~f ~g", "discarded uncommitted edits to a, b, c, d, e and 2 more", true),
        ("git checkout scripts/deploy", "~scripts/deploy", "discarded uncommitted edits to scripts/deploy", true),
        ("git clean -fd", "~a.py ?notes.md ?mine.py !.env", "deleted notes.md", true),
        ("git clean -fX", "?a.py !node_modules/ !dev.db !.env !x.log", "deleted dev.db, .env", false),
        ("git clean -fdx", "!tmp/dev.sqlite3", "deleted tmp/dev.sqlite3", false),
        ("rm -r src", "=src/a.py =src/b.py", "deleted src (2 tracked files)", true),
        ("rm -rf build", "=build/release.sh", "deleted build (1 tracked file)", true),
        ("rm src/a.py", "~src/a.py", "deleted src/a.py", true),
        ("rm -rf data", "!data/", "deleted data/", false),
        ("rm data/users.csv", "!data/", "deleted data/", false),
        ("cp .env.example .env", "!.env", "overwrote .env", false),
        (": > notes.txt", "?notes.txt", "emptied notes.txt", true),
    ] {
        assert_eq!(judged(line, files), [(detail.to_owned(), restorable)], "{line}");
    }
}

#[test]
fn nothing_at_risk_is_quiet() {
    for (line, files) in [
        ("git reset --hard HEAD~2", "=a.py =b.py ?c.py"),
        ("git restore src", "=src/a.py"),
        ("git clean -fdX", "!node_modules/ !dist/ !src/__pycache__/ !debug.log"),
        ("git clean -fdx -e .env", "!.env !target/"),
        ("git clean -fd", "?mine.py"),
        ("rm src/a.py", "=src/a.py"),
        ("rm -rf Makefile", "=Makefile"),
        ("rm -rf src/gone", ""),
        ("rm -rf probe", "?probe/mine.py"),
        ("rm -rf build", "!build/"),
        ("rm src", "=src/a.py ~src/b.py"),
        ("cp .env.example .env", ""),
        ("echo 'x = 1' > src/new.py", ""),
        ("find . -type f ! -name '*.md' -delete", "?notes.md"),
    ] {
        assert_eq!(judged(line, files), [], "{line}");
    }
}
