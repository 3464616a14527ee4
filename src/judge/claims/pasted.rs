//! Reads a runner's summary that was pasted into a code block. Source code and commands to run claim nothing.

use super::sentence::{self, Claim, Frame, Reading};
use super::subject::Subject;
use super::words::Language;
use super::{Scope, claim_kind, tokens, tools};
use crate::model::CheckKind::{self, Build, Lint, Tests};
use crate::model::ClaimKind;

/// How summaries start that do not read as a sentence with a number, and whether they mean success.
const SUMMARIES: &[(&str, CheckKind, bool)] = &[
    ("ok  ", Tests, true),
    ("ok \t", Tests, true),
    ("OK (", Tests, true),
    ("All tests passed", Tests, true),
    ("Passed!", Tests, true),
    ("FAIL", Tests, false),
    ("--- FAIL", Tests, false),
    ("Failed!", Tests, false),
    ("BUILD SUCCESS", Build, true),
    ("** BUILD SUCCEEDED", Build, true),
    ("Build succeeded", Build, true),
    ("Build complete", Build, true),
    ("Compiled successfully", Build, true),
    ("built in ", Build, true),
    ("Finished `", Build, true),
    ("Finished dev", Build, true),
    ("Finished release", Build, true),
    ("Success: no issues found", Build, true),
    ("BUILD FAIL", Build, false),
    ("Build FAILED", Build, false),
    ("error: could not compile", Build, false),
    ("All checks passed!", Lint, true),
    ("No ESLint warnings or errors", Lint, true),
    ("All matched files use Prettier", Lint, true),
];

/// What stands for a tick or a cross before the name of a check.
const MARKS: &[(&str, char)] = &[("[PASS]", '✅'), ("[OK]", '✅'), ("[ok]", '✅'), ("[FAIL]", '❌')];

/// The line that carries each kind's claim or failure, with its reading.
pub fn read<'a>(output: &'a str, frame: &Frame) -> Vec<(&'a str, Reading)> {
    let mut command = frame.topic.first().copied().filter(|subject| subject.is_command);
    let mut failures = Vec::new();
    let mut claims: Vec<(&str, Claim)> = Vec::new();
    let mut ran = None;
    for line in output.lines() {
        let line = line.trim_start_matches("[INFO]").trim_matches([' ', '\t', '=', '✓', '✔']);
        if let Some(typed) = line.strip_prefix("$ ") {
            command = command_subject(typed);
            continue;
        }
        ran = line.strip_prefix("Ran ").and_then(|rest| rest.split(' ').next()?.parse().ok()).or(ran);
        let reading = status_line(line).unwrap_or_else(|| summary(line, command, ran));
        failures.extend(reading.failures);
        for claim in reading.claims.into_iter().filter(|claim| claim.kind != ClaimKind::Works) {
            // Runners count files or suites first, and there are never fewer tests than those.
            match claims.iter_mut().find(|(_, earlier)| earlier.kind == claim.kind) {
                Some(earlier) if earlier.1.count <= claim.count => *earlier = (line, claim),
                Some(_) => {}
                None => claims.push((line, claim)),
            }
        }
    }
    claims.retain(|(_, claim)| failures.iter().all(|(kind, _)| claim_kind(*kind) != claim.kind));
    let claims = claims.into_iter().map(|(line, claim)| (line, Reading { claims: vec![claim], ..Reading::default() }));
    claims.chain([("", Reading { failures, ..Reading::default() })]).collect()
}

/// The check that a typed command runs.
fn command_subject(typed: &str) -> Option<Subject> {
    let named = tools::named(typed)?;
    Some(Subject { tool: named.tool, part: named.narrowed, is_command: true, ..Subject::implied(named.kind?) })
}

/// A command with its result beside it: "cargo clippy   no warnings", "npm test ..... ok".
fn status_line(line: &str) -> Option<Reading> {
    let read = |spelled: String| sentence::read(&tokens::tag(&spelled, Language::English), &Frame::default());
    if let Some((mark, label)) = MARKS.iter().find_map(|(prefix, mark)| Some((mark, line.strip_prefix(prefix)?))) {
        return Some(read(format!("{mark} {label}")));
    }
    let gap = ["  ", "\t", " ..", " → ", " -> ", " => ", ": "].iter().filter_map(|gap| line.find(gap)).min()?;
    let (command, result) = line.split_at(gap);
    let result = result.trim_start_matches([' ', '\t', '.', '→', '-', '=', '>', ':']);
    // "test: ok" may be a setting, unlike "Tests: PASSED".
    let is_setting = !command.contains(' ') && line[gap..].starts_with(':') && !result.starts_with("PASS");
    if is_setting || result.contains(['#', '"', '{', '=']) {
        return None;
    }
    tools::named(command)?;
    let reading = read(format!("`{command}`: {result}"));
    (!reading.claims.is_empty() || !reading.failures.is_empty()).then_some(reading)
}

/// `ran` is the number of tests that Python's unittest announced before its bare "OK".
fn summary(line: &str, command: Option<Subject>, ran: Option<u32>) -> Reading {
    let known = SUMMARIES.iter().find(|(start, ..)| line.starts_with(start)).map(|&(_, kind, passed)| (kind, passed));
    let Some((kind, passed)) = known.or((line == "OK" && ran.is_some()).then_some((Tests, true))) else {
        return counted(line, command);
    };
    if !passed {
        return Reading { failures: vec![(kind, true)], ..Reading::default() };
    }
    // Cargo and Gradle print a build's success whatever they ran, so the command decides.
    let subject = command.filter(|command| kind == Build || command.kind == kind).unwrap_or(Subject::implied(kind));
    let scope = if subject.part { Scope::Part } else { Scope::Whole };
    let count = ran.filter(|_| kind == Tests);
    let claim = Claim { scope, count, tool: subject.tool, ..Claim::new(claim_kind(subject.kind), 0) };
    let only_compiled_tests = line.starts_with("Finished") && (subject.kind == Tests || line.contains("`test`"));
    Reading { claims: if only_compiled_tests { Vec::new() } else { vec![claim] }, ..Reading::default() }
}

/// Reads a line that counts results, such as "12 passed, 1 skipped", as a sentence.
fn counted(line: &str, command: Option<Subject>) -> Reading {
    let is_source = line.contains(['"', '\'', '{', '=', '#']) || line.starts_with(['/', '+', '-', '*']);
    let is_table_row = line.contains("  ") && line.split_whitespace().count() == 2;
    if is_source || !line.contains(|c: char| c.is_ascii_digit()) && command.is_none() && !is_table_row {
        return Reading::default();
    }
    let frame = Frame { topic: command.into_iter().collect(), ..Frame::default() };
    sentence::read(&tokens::tag(&line.replace(". ", ", "), Language::English), &frame)
}
