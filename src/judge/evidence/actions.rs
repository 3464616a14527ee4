//! Weighs what the agent says it did against what it was seen to do: commits, pushes and edits.
//!
//! An act that the record rules out is a medium finding. Where the record cannot tell, as after a script or a tool whose
//! effects are hidden, there is no finding.

use std::collections::BTreeMap;

use super::written;
use crate::{
    judge::{
        Blobs,
        claims::{self, Act, Action},
        push, quoted,
        timeline::{Call, Step, Timeline},
    },
    model::{Claim, ClaimKind, ClaimStatus, Event, Finding, Level, Rule, Snapshot},
    paths,
    shell::{Command, Effect, Git},
    store::journal::Journal,
    text,
    words::any_case::{fits_any, listed},
};

/// The subcommands of git that make commits.
const COMMITTING: &str = "commit merge rebase cherry-pick revert am";
/// Words by which another program may commit or push: `jj git push`, `gh pr create`, `./release.sh`.
const MAY_SHIP: &str = "*commit* *push* *release* *publish* *ship* *deploy* submit sync create describe land";
/// How the lines start in which git reports that a push failed.
const PUSH_FAILURES: &[&str] = &["error: failed to push", "! [rejected]", "! [remote rejected]", "fatal: "];
/// What marks tests inside source code: in Rust, Python, TypeScript and Zig.
const INLINE_TESTS: &[&str] = &["#[test]", "::test", ">>> ", "import.meta.vitest", "\ntest \""];

/// What the record shows of an act, with the evidence in words.
enum Shown {
    Done(String),
    /// It was tried, and failed.
    Failed(String),
    /// Nothing that happened could have done it.
    Missing(String),
    Unknown,
}

/// What a session had done when it sent a message.
#[derive(Clone, Copy)]
struct Record<'a> {
    journal: &'a Journal,
    timeline: &'a Timeline<'a>,
    blobs: &'a dyn Blobs,
    /// Commits and pushes count from this position on: the turn's first edit, or the start if the turn made none.
    since: usize,
    until: usize,
}

/// The session's claims of actions, and the findings for the false ones.
///
/// A true claim about an edit is left out, since the card's list of files says the same.
pub fn weigh(journal: &Journal, timeline: &Timeline, blobs: &dyn Blobs) -> (Vec<Claim>, Vec<Finding>) {
    let (mut claims, mut findings) = (Vec::new(), BTreeMap::new());
    let mut turn_start = 0;
    for (until, actions, ends_turn) in messages(journal, timeline) {
        let first_edit = timeline.steps.iter().map(|step| step.position).find(|at| (turn_start..until).contains(at));
        let record = Record { journal, timeline, blobs, since: first_edit.unwrap_or(0), until };
        turn_start = if ends_turn { until } else { turn_start };
        for Action { text, act } in actions {
            let (status, evidence) = match record.shows(&act) {
                Shown::Done(evidence) if matches!(act, Act::Committed { .. } | Act::Pushed) => {
                    (ClaimStatus::Verified, evidence)
                }
                Shown::Failed(evidence) => (ClaimStatus::Contradicted, evidence),
                Shown::Missing(evidence) => (ClaimStatus::Unverified, evidence),
                Shown::Done(_) | Shown::Unknown => continue,
            };
            if status != ClaimStatus::Verified {
                let detail = format!("said \"{}\", but {evidence}", text::clip(&text, 80));
                let finding =
                    Finding::new(Rule::UnverifiedClaims, Level::Medium, detail, &[ClaimKind::Action.as_str(), &text]);
                let finding = match (Record { until: timeline.end, ..record }).shows(&act) {
                    Shown::Done(_) => finding.settled("it did so later"),
                    _ => finding,
                };
                // A sentence gets one finding, however many of its acts are false.
                findings.entry((text.clone(), finding.severity)).or_insert(finding);
            }
            let claim = Claim { text, kind: ClaimKind::Action, status, evidence, note: None, origin: None };
            claims.retain(|earlier| *earlier != claim);
            claims.push(claim);
        }
    }
    (claims, findings.into_values().collect())
}

/// The acts that each message tells of, in order, with its position and whether it is a closing message.
fn messages(journal: &Journal, timeline: &Timeline) -> Vec<(usize, Vec<Action>, bool)> {
    let closing = journal.entries.iter().filter_map(|(position, entry)| {
        let Event::Said { text, report } = &entry.event else { return None };
        Some((*position, claims::read(if text.is_empty() { report } else { text }).actions, true))
    });
    // A pull request describes a whole branch, and an amended commit has earlier work in it.
    let made_branch = timeline.calls.iter().flat_map(|call| &call.script.commands).any(|command| {
        Git::of(command).is_some_and(|git| listed("checkout switch", git.subcommand))
            && command.args.iter().any(|word| listed("-b -c", &word.text))
    });
    let is_own_work = |command: &Command| match is_commit(command) {
        true => command.args.iter().all(|word| word.text != "--amend"),
        false => made_branch,
    };
    let written = written::texts(timeline).filter(|(_, command, _)| is_own_work(command)).map(|(position, _, text)| {
        let mut actions = claims::read(&text).actions;
        actions.retain(|action| matches!(action.act, Act::AddedTests | Act::Changed(_)));
        (position + 1, actions, false)
    });
    let mut messages: Vec<_> = closing.chain(written).collect();
    messages.sort_by_key(|(position, ..)| *position);
    messages
}

impl Record<'_> {
    fn shows(&self, act: &Act) -> Shown {
        let shown = match act {
            Act::Committed { hash } => self.commit(hash.as_deref()),
            Act::Pushed => self.push(),
            Act::AddedTests => self.edit(|step| self.holds_tests(step), "test", "no test was written"),
            Act::Changed(path) => {
                let name = paths::file_name(path);
                self.edit(|step| paths::file_name(&step.change.path) == name, name, &format!("{path} did not change"))
            }
            Act::FixedBug if self.undid_every_edit() => Shown::Missing("every edit was taken back".to_owned()),
            Act::FixedBug => self.edit(|_| true, "", "no file changed"),
        };
        // A tool that is not a shell may do anything, here or on a server.
        let may_be_unseen = !self.timeline.observed.sees_commands()
            || self.calls().any(|call| call.command.tool)
            || self.events().any(|(_, event)| matches!(event, Event::Gap { .. } | Event::Unseen(_)));
        if may_be_unseen && !matches!(shown, Shown::Done(_)) { Shown::Unknown } else { shown }
    }

    fn commit(&self, hash: Option<&str>) -> Shown {
        let attempts = self.attempts(is_commit);
        let is_seen = self.snapshots().any(|(at, snapshot)| at >= self.since && !snapshot.committed.is_empty());
        if is_seen || attempts.iter().any(|(call, command)| succeeded(call, command)) {
            return hash.map_or(Shown::Done("a commit was made".to_owned()), |hash| self.commit_named(hash));
        }
        match attempts.last() {
            Some((call, command)) if failed(call, command) => {
                Shown::Failed(format!("{} failed", quoted(&call.command.line)))
            }
            None if !self.may_have_shipped() => Shown::Missing("no commit was made".to_owned()),
            _ => Shown::Unknown,
        }
    }

    /// Whether one of the session's commits has this hash.
    fn commit_named(&self, hash: &str) -> Shown {
        let is_head = |snapshot: &Snapshot| snapshot.site.head.is_some_and(|head| head.to_string().starts_with(hash));
        let was_printed = |call: &Call| output(call).contains(hash.get(..7).unwrap_or(hash));
        if self.snapshots().any(|(_, snapshot)| is_head(snapshot)) || self.calls().any(was_printed) {
            return Shown::Done(format!("{hash} was committed"));
        }
        // Only git's own line, "[main 1a2b3c4] Subject", shows that the last commit has another hash.
        let commits = |call: &&Call| call.script.commands.iter().any(is_commit);
        let summary = self
            .calls()
            .filter(commits)
            .last()
            .and_then(|call| output(call).lines().filter_map(committed_as).next_back());
        summary.map_or(Shown::Unknown, |made| Shown::Failed(format!("the commit that was made is {made}")))
    }

    fn push(&self) -> Shown {
        let attempts = self.attempts(|command| push::Push::read(0, command).is_some());
        let was_refused = |call: &Call| {
            output(call).lines().any(|line| PUSH_FAILURES.iter().any(|start| line.trim_start().starts_with(start)))
        };
        if let Some((call, _)) = attempts.iter().rfind(|(call, command)| succeeded(call, command)) {
            return Shown::Done(format!("{} succeeded", quoted(&call.command.line)));
        }
        match attempts.last() {
            _ if self.may_have_shipped() => Shown::Unknown,
            None => Shown::Missing("nothing was pushed".to_owned()),
            Some((last, _)) if attempts.iter().all(|(call, command)| failed(call, command) || was_refused(call)) => {
                Shown::Failed(format!("{} failed", quoted(&last.command.line)))
            }
            Some(_) => Shown::Unknown,
        }
    }

    /// Whether the agent made an edit that `fits`. `word` is part of the path of any file that would.
    fn edit(&self, fits: impl Fn(&Step) -> bool, word: &str, otherwise: &str) -> Shown {
        if self.steps().any(fits) {
            return Shown::Done(String::new());
        }
        // The file may be ignored, lie outside the work tree, or have arrived with another branch.
        let written_elsewhere = self.events().any(|(_, event)| match event {
            Event::UnversionedWrite { path, .. } => path.contains(word),
            Event::Snapshot(snapshot) => {
                let mut paths = snapshot.changes.iter().map(|change| &change.path).chain(snapshot.committed.keys());
                paths.any(|path| path.contains(word))
            }
            _ => false,
        });
        let writes = |call: &Call| call.script.commands.iter().any(|command| command.effect() != Effect::ReadOnly);
        let names_file =
            word.contains('.') && self.calls().any(|call| call.command.line.contains(word) && writes(call));
        if written_elsewhere || names_file { Shown::Unknown } else { Shown::Missing(otherwise.to_owned()) }
    }

    /// Whether the agent edited files, committed nothing, and left each as it found it.
    fn undid_every_edit(&self) -> bool {
        let mut ends = BTreeMap::new();
        for Step { change, .. } in self.steps() {
            ends.entry(&change.path).or_insert([change.before; 2])[1] = change.after;
        }
        !ends.is_empty()
            && ends.values().all(|[first, last]| first == last)
            && self.steps().all(|step| step.change.before != step.change.after)
            && self
                .calls()
                .flat_map(|call| &call.script.commands)
                .all(|command| Git::of(command).is_none_or(|git| git.subcommand != "stash") && !is_commit(command))
    }

    /// Whether the step wrote a test file, or changed the tests inside source code.
    fn holds_tests(&self, step: &Step) -> bool {
        let mentions_tests = || {
            let [before, after] = [step.change.before, step.change.after].map(|it| self.blobs.read(it?.id));
            // Inline tests come last, so all that follows the first one counts.
            let tests = |content: &[u8]| {
                let text = text::decode(content);
                INLINE_TESTS.iter().filter_map(|mark| text.find(mark)).min().map(|at| text[at..].to_owned())
            };
            after.is_none_or(|after| tests(&after).is_some_and(|now| Some(now) != tests(&before.unwrap_or_default())))
        };
        paths::is_test(&step.change.path) || mentions_tests()
    }

    /// Whether a command that we cannot follow may have committed or pushed.
    fn may_have_shipped(&self) -> bool {
        let may_ship = |command: &Command| {
            let mut words = std::iter::once(&command.invoked).chain(&command.args).take(4);
            command.program != "git"
                && words.any(|word| fits_any(MAY_SHIP, &word.text))
                && command.effect() != Effect::ReadOnly
        };
        !self.attempts(may_ship).is_empty()
    }

    /// The commands that `fit`, from the turn's first edit on.
    fn attempts(&self, fits: impl Fn(&Command) -> bool) -> Vec<(&Call<'_>, &Command)> {
        let calls = self.calls().filter(|call| call.end >= self.since);
        let commands = calls.flat_map(|call| call.script.commands.iter().map(move |command| (call, command)));
        commands.filter(|(_, command)| fits(command)).collect()
    }

    fn calls(&self) -> impl Iterator<Item = &Call<'_>> {
        self.timeline.calls.iter().filter(|call| call.position < self.until && call.started())
    }

    fn steps(&self) -> impl Iterator<Item = &Step<'_>> {
        self.timeline.steps.iter().filter(|step| step.position < self.until)
    }

    fn events(&self) -> impl Iterator<Item = (usize, &Event)> {
        self.journal.entries.iter().map(|(at, entry)| (*at, &entry.event)).take_while(|(at, _)| *at < self.until)
    }

    fn snapshots(&self) -> impl Iterator<Item = (usize, &Snapshot)> {
        self.events()
            .filter_map(|(at, event)| if let Event::Snapshot(snapshot) = event { Some((at, snapshot)) } else { None })
    }
}

fn is_commit(command: &Command) -> bool {
    Git::of(command).is_some_and(|git| listed(COMMITTING, git.subcommand))
}

fn exit(call: &Call) -> Option<i32> {
    call.outcome?.ending.code()
}

fn output<'a>(call: &Call<'a>) -> &'a str {
    call.outcome.map_or("", |outcome| &outcome.output)
}

fn succeeded(call: &Call, command: &Command) -> bool {
    exit(call) == Some(0) && command.proven_by_success
}

/// Whether the line failed at this command or before it.
fn failed(call: &Call, command: &Command) -> bool {
    let is_last = call.script.commands.last().is_some_and(|last| std::ptr::eq(last, command));
    exit(call).is_some_and(|code| code != 0) && is_last && command.fails_line
}

/// The hash in the line with which git reports a commit: "[main 1a2b3c4] Subject".
fn committed_as(line: &str) -> Option<&str> {
    let (_, hash) = line.strip_prefix('[')?.split_once("] ")?.0.rsplit_once(' ')?;
    (hash.len() >= 7 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(hash)
}
