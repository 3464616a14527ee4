//! Model-labelled command lines with their output. The commands are never run.
//!
//! In the text files a case starts with `@ EXIT EXPECTED $ COMMAND`, and its output follows.

use super::{outline, read_in};

pub struct Session {
    pub line: String,
    pub exit: Option<i32>,
    pub output: String,
    pub expected: String,
}

const RUNNERS: &str = include_str!("runners.txt");
const HOOKS: &str = include_str!("hooks.txt");
const LINES: &str = include_str!("lines.txt");

fn written(text: &str) -> Vec<Session> {
    let session = |block: &str| {
        let (head, output) = block.split_once('\n').unwrap_or((block, ""));
        let (label, line) = head.split_once(" $ ").expect(head);
        let (exit, expected) = label.split_once(' ').expect(head);
        let output = output.trim_end().replace("␛", "\x1b").replace("␍", "\r");
        Session { line: line.replace('⏎', "\n"), exit: exit.parse().ok(), output, expected: expected.to_owned() }
    };
    text.split("\n@ ").skip(1).map(session).collect()
}

fn sampled() -> Vec<Session> {
    let session = |line: &str| {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        let text = |key: &str| case[key].as_str().unwrap_or_default().to_owned();
        // `read_as` marks a case that is read more cautiously than it was labelled.
        let result = text(if case["read_as"].is_string() { "read_as" } else { "result" });
        let expected = format!("{} {result}", text("kind")).trim().to_owned();
        Session {
            line: text("command"),
            exit: case["exit"].as_i64().map(|exit| exit as i32),
            output: text("output"),
            expected,
        }
    };
    [include_str!("../../data/checks.jsonl"), include_str!("../../data/checks-1.jsonl")]
        .into_iter()
        .flat_map(str::lines)
        .map(session)
        .collect()
}

pub fn all() -> Vec<Session> {
    [sampled(), written(RUNNERS), written(LINES), written(HOOKS)].into_iter().flatten().collect()
}

fn assert_all(sessions: &[Session]) {
    let fault = |session: &Session| {
        let checks = read_in(&[], &[], &session.line, session.exit, &session.output);
        let reasons: Vec<_> = checks.iter().filter_map(|check| check.why_unknown).collect();
        let found = outline(&checks);
        (found != session.expected)
            .then(|| format!("{}\n    expected {}, found {found} {reasons:?}", session.line, session.expected))
    };
    let faults: Vec<String> = sessions.iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "{} of {} are wrong:\n{}", faults.len(), sessions.len(), faults.join("\n"));
}

#[test]
fn sample_cases() {
    assert_all(&sampled());
}

#[test]
fn each_runners_own_report() {
    assert_all(&written(RUNNERS));
}

#[test]
fn lines_that_hide_or_fake_a_result() {
    assert_all(&written(LINES));
}

#[test]
fn hooks_and_ci() {
    assert_all(&written(HOOKS));
}
