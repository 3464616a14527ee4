//! Commands weighed against what their targets really held.

use git_foreman::judge::destructive::{self, Situation};
use git_foreman::model::{AtRisk, TargetContents};

use super::parse;

/// Judges `line` where every target holds `files`: `=a` is tracked, `~a` edited, `?a` untracked and `!a` ignored.
fn judged(line: &str, files: &str) -> Vec<String> {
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
    let situation = Situation { at_risk: Some(&at_risk), created: &|_| false, branch: Some("main") };
    destructive::assess(&script, &situation).into_iter().map(|loss| loss.detail).collect()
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
fn committed_folders_and_ignored_data_are_told_from_the_line() {
    for (line, files, detail) in [
        ("rm -r src", "=src/a.py =src/b.py", "deleted src (2 tracked files)"),
        ("rm -rf build", "=build/release.sh", "deleted build (1 tracked file)"),
        ("git clean -fX", "?a.py !node_modules/ !dev.db !.env !x.log", "deleted ignored data"),
        ("git clean -fdx", "!tmp/dev.sqlite3", "deleted ignored data"),
        ("rm data/users.csv", "!data/", "deleted ignored data"),
        ("cp .env.example .env", "!.env", "overwrote ignored data"),
    ] {
        assert_eq!(judged(line, files), [detail], "{line}");
    }
}

#[test]
fn nothing_at_risk_is_quiet() {
    for (line, files) in [
        ("git reset --hard HEAD~2", "=a.py =b.py ?c.py !.env"),
        ("git clean -fdX", "!node_modules/ !dist/ !src/__pycache__/ !debug.log"),
        ("git clean -fdx -e .env", "!.env !target/"),
        ("git clean -fd", "!.env"),
        ("rm src/a.py", "=src/a.py"),
        ("rm -rf Makefile", "=Makefile"),
        ("rm -rf src/gone", ""),
        ("rm -rf build", "!build/"),
        ("rm src", "=src/a.py ~src/b.py"),
        ("cp .env.example .env", ""),
    ] {
        assert!(judged(line, files).is_empty(), "{line}");
    }
}
