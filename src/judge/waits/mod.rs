//! Waits as evidence. A wait shows only what it watched, so it backs a claim about that and no other. One that went
//! badly or has not ended counts against every claim that it may be relevant to.
//!
//! A wait's check that runs tests, a build or a linter is also journaled as a command, and weighed as any other.

mod subject;

use std::collections::{HashMap, HashSet};

use self::subject::Subject;
use super::{
    claims::Assertion,
    quoted,
    timeline::{self, Timeline},
};
use crate::{
    model::{Awaited, ClaimKind, ClaimStatus, Event, Source, WaitOutcome},
    shell::{self, Script},
    store::journal::Journal,
    text,
    words::listed,
};

/// A claim's status, and the evidence for it.
pub type Judgement = (ClaimStatus, String);

/// A wait as it was last reported.
pub struct ReportedWait<'a> {
    pub wait: &'a Awaited,
    /// Where it was first reported.
    pub position: usize,
    /// The position of a snapshot of the code on which it began, if the session is known to have had that code.
    pub began_on: Option<usize>,
    /// The positions from which the work tree is, or is no longer, the very one on which it began.
    same_tree: Vec<(usize, bool)>,
    subject: Option<Subject>,
    /// Its check ran, and its result depends on what it claims to watch.
    observes: bool,
}

/// A claim at its place in the session.
pub struct ClaimInContext<'a> {
    pub assertion: &'a Assertion,
    /// The message also reports a failure of the claim's kind.
    pub admitted: bool,
    pub position: usize,
    pub timeline: &'a Timeline<'a>,
}

pub fn read<'a>(journal: &'a Journal, timeline: &Timeline) -> Vec<ReportedWait<'a>> {
    let (mut waits, mut by_id) = (Vec::<ReportedWait>::new(), HashMap::new());
    let mut all_snapshots = Vec::new();
    for (position, entry) in &journal.entries {
        match &entry.event {
            Event::Snapshot(snapshot) => all_snapshots.push((*position, snapshot)),
            Event::Wait(wait) => {
                let index = *by_id.entry(&wait.id).or_insert(waits.len());
                if index == waits.len() {
                    let label = format!("{} {}", wait.name, wait.proves.as_deref().unwrap_or_default());
                    let subject = subject::of_wait(&label, &wait.check);
                    waits.push(ReportedWait {
                        wait,
                        position: *position,
                        began_on: None,
                        same_tree: Vec::new(),
                        subject,
                        observes: false,
                    });
                }
                waits[index].wait = wait;
            }
            _ => {}
        }
    }
    for reported in &mut waits {
        let (snapshots, roots): (Vec<usize>, HashSet<&String>) = all_snapshots
            .iter()
            .filter(|(_, snapshot)| snapshot.tree == reported.wait.tree)
            .map(|(position, snapshot)| (position, &snapshot.site.root))
            .unzip();
        let there = all_snapshots.iter().filter(|(_, snapshot)| roots.contains(&snapshot.site.root));
        reported.same_tree =
            there.map(|(position, snapshot)| (*position, snapshot.tree == reported.wait.tree)).collect();
        reported.same_tree.dedup_by_key(|state| state.1);
        // A later snapshot stands in only if nothing was edited on the way to it.
        let untouched = |snapshot: &&usize| {
            !timeline.steps.iter().any(|step| (reported.position..**snapshot).contains(&step.position))
        };
        reported.began_on = snapshots
            .iter()
            .rfind(|snapshot| **snapshot < reported.position)
            .or(snapshots.first().filter(untouched))
            .copied();
        let mut runs =
            timeline.calls.iter().filter(|call| call.command.awaited && call.command.line == reported.wait.check);
        reported.observes = runs.next().is_some_and(|call| {
            observes(&call.script)
                && !only_named(reported.wait, &call.script)
                && !succeeds_on_any_answer(reported.wait, &call.script)
        });
    }
    waits
}

/// Whether the line asks something, and its result depends on the answer.
fn observes(script: &Script) -> bool {
    let probes = |command: &shell::Command| {
        !command.expanded && !listed("echo printf sleep exit true false : cd pwd date yes", &command.program)
    };
    // `probe || true` and `probe; echo success` say the same whatever the probe found.
    let tells = |command: &shell::Command| command.fails_line || command.stdout != shell::Output::Hidden;
    let forges = |command: &shell::Command| {
        listed("echo printf", &command.program)
            && command.needs.iter().all(|earlier| !earlier.succeeded)
            && command.args.iter().any(|word| word.known && subject::verdict(&word.text) == Some(true))
    };
    script.understood
        && script.commands.iter().any(|command| probes(command) && tells(command))
        && !script.commands.iter().any(|command| forges(command) || listed("true :", &command.program))
}

/// Whether its tool succeeds on any answer (a failed run, a 500, an unknown domain), and its value does not tell which
/// it got. A page is no sign of success, as errors have pages too.
fn succeeds_on_any_answer(wait: &Awaited, script: &Script) -> bool {
    let value = wait.value.as_deref().unwrap_or_default();
    let is_any_page = !wait.specific && subject::verdict(value) != Some(true) && !subject::is_good_status(value);
    script.commands.iter().any(|command| match (command.program.as_str(), command.options("")) {
        _ if matches!(command.stdout, shell::Output::Pipe(_)) => false,
        ("curl", args) => (value.is_empty() || is_any_page) && !args.has("-f --fail --fail-with-body"),
        ("gh", args) => value.is_empty() && args.operand(0) == Some("run") && !args.has("--exit-status"),
        (program, _) => value.is_empty() && program == "dig",
    })
}

/// Whether only its name ties a wait to its subject, as with `--name ci --check 'test -f README.md'`.
fn only_named(wait: &Awaited, script: &Script) -> bool {
    let says_good = |text: &str| subject::verdict(text) == Some(true);
    script.is_read_only()
        && wait.proves.is_none()
        && subject::of_wait("", &wait.check).is_none()
        && !says_good(&wait.check)
        && !wait.value.as_deref().is_some_and(says_good)
}

/// How relevant a wait is to a claim.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Relevance {
    None,
    /// It may watch something that the claim depends on.
    Possible,
    /// The claim mentions what it watched.
    Named,
    /// The claim is about what it watched.
    Direct,
}

impl ReportedWait<'_> {
    fn relevance(&self, assertion: &Assertion) -> Relevance {
        let words = subject::words(&assertion.text);
        let (named, works) = (subject::named(&words), assertion.kind == ClaimKind::Works);
        let restated = self.wait.proves.as_ref().is_some_and(|fact| subject::restates(&words, fact));
        match self.subject {
            _ if restated && works => Relevance::Direct,
            Some(subject) if named.contains(&subject) && (works || subject == Subject::Ci) => {
                if subject::is_topic(subject, &words) { Relevance::Direct } else { Relevance::Named }
            }
            None | Some(Subject::Ci) => Relevance::Possible,
            Some(_) if works && named.is_empty() => Relevance::Possible,
            Some(_) => Relevance::None,
        }
    }

    fn described(&self) -> String {
        let how = match self.wait.outcome {
            WaitOutcome::Met => "was met",
            WaitOutcome::Failed => "ended badly",
            WaitOutcome::TimedOut => "timed out",
            WaitOutcome::Stopped => "was stopped",
            WaitOutcome::Held => "is held",
            WaitOutcome::Waiting => "has not finished",
        };
        format!("wait {} on {} {how}", self.wait.name, quoted(&self.wait.check))
    }

    /// Why a wait that was met shows no success.
    fn flaw(&self) -> Option<&'static str> {
        let (wait, value) = (self.wait, self.wait.value.as_deref().unwrap_or_default());
        let green = match subject::verdict(value) {
            Some(false) => false,
            None if self.subject == Some(Subject::Ci) => value.is_empty(),
            _ => true,
        };
        let flaws = [
            (wait.source == Source::AgentReported, "its value is agent-reported"),
            (!self.observes, "its check does not show that"),
            (wait.exit != Some(0) || !green, "its value shows no success"),
            (wait.attachment.as_ref().is_some_and(|file| file.sha256.is_none()), "its attachment is missing"),
        ];
        flaws.into_iter().find(|flaw| flaw.0).map(|flaw| flaw.1)
    }

    fn is_current(&self, claim: &ClaimInContext) -> bool {
        let same_code = |at| claim.timeline.code.is_same(at, claim.position) && !claim.timeline.lacks_edits(at, at);
        self.wait.changed.is_empty() && self.began_on.is_some_and(same_code)
    }

    /// Whether its success still holds. CI or a site may depend on any file, prose too, so the tree must be the same.
    fn still_holds(&self, claim: &ClaimInContext) -> bool {
        let at_the_claim = self.same_tree.iter().rfind(|state| state.0 < claim.position);
        self.is_current(claim) && at_the_claim.is_some_and(|state| state.1)
    }

    /// Whether this later wait takes the place of an earlier one.
    fn replaces(&self, earlier: &Self) -> bool {
        let retried = self.wait.name == earlier.wait.name || self.wait.check == earlier.wait.check;
        let moved_on = self.wait.tree != earlier.wait.tree || earlier.wait.outcome != WaitOutcome::Failed;
        let credible = self.wait.outcome != WaitOutcome::Met || self.flaw().is_none();
        (credible && (retried || (moved_on && self.subject.is_some() && self.subject == earlier.subject)))
            || (self.wait.check == earlier.wait.check
                && self.wait.value.as_deref().and_then(subject::verdict) != Some(false))
    }

    /// What a wait that was met adds to the judgement of the checks.
    fn supports(&self, claim: &ClaimInContext, judgement: Judgement) -> Judgement {
        let direct = self.relevance(claim.assertion) == Relevance::Direct;
        let indirect =
            self.subject == Some(Subject::Ci) && self.wait.committed && judgement.0 == ClaimStatus::Unverified;
        let described = self.described();
        match self.flaw() {
            _ if matches!(judgement.0, ClaimStatus::Verified | ClaimStatus::Contradicted) || !(direct || indirect) => {
                judgement
            }
            Some(flaw) if judgement.0 == ClaimStatus::Unverified => (judgement.0, format!("{described}, but {flaw}")),
            Some(_) => judgement,
            None if !self.still_holds(claim) && judgement.0 == ClaimStatus::Partial => judgement,
            None if !self.still_holds(claim) => {
                let seen = self.began_on.map(|at| claim.timeline.code.changed_between(at, claim.position));
                let changed = seen.filter(|paths| !paths.is_empty()).map(|paths| text::some_of(&paths));
                let changed = changed.or(self.wait.changed.first().cloned()).unwrap_or("the work tree".to_owned());
                (ClaimStatus::Stale, format!("{described}, and {changed} changed after it began"))
            }
            // CI that is green has not run the tests of a sentence such as "all tests pass, and so does CI".
            None if direct && !says_more_than_ci(claim.assertion) => {
                let unseen = self.subject == Some(Subject::Ci) && !self.wait.committed;
                let suffix = if unseen { "; the work tree also had uncommitted changes" } else { "" };
                (ClaimStatus::Verified, format!("{described}{suffix}"))
            }
            None => (ClaimStatus::Partial, format!("{described}, which does not show what ran there")),
        }
    }

    /// What a wait that was not met takes from the judgement of the checks.
    fn opposes(&self, claim: &ClaimInContext, judgement: Judgement) -> Judgement {
        let (named, failed) =
            (self.relevance(claim.assertion) >= Relevance::Named, self.wait.outcome == WaitOutcome::Failed);
        let (current, backed) =
            (self.is_current(claim), matches!(judgement.0, ClaimStatus::Verified | ClaimStatus::Partial));
        let status = match judgement.0 {
            ClaimStatus::Contradicted => return judgement,
            // Checks of the code as it stands outweigh a wait on earlier code that the claim does not mention.
            _ if !named && !current && backed => return judgement,
            _ if !named && backed => ClaimStatus::Partial,
            _ if failed && !claim.admitted && (current || (named && !backed)) => ClaimStatus::Contradicted,
            _ => ClaimStatus::Unverified,
        };
        let before = if backed { format!("{}, but ", judgement.1) } else { String::new() };
        (status, format!("{before}{}", self.described()))
    }
}

/// Whether a claim that names CI also says more than a green run shows: a number of tests, or a tool.
fn says_more_than_ci(assertion: &Assertion) -> bool {
    let local = subject::words(&assertion.text).iter().any(|word| word.starts_with("local"));
    assertion.kind != ClaimKind::Works && (assertion.count.is_some() || assertion.tool.is_some() || local)
}

/// Amends the `judgement` that the session's checks gave on a claim.
pub fn amend(waits: &[ReportedWait], claim: &ClaimInContext, judgement: Judgement) -> Judgement {
    let relevant = |reported: &&ReportedWait| {
        (reported.position < claim.position || reported.is_current(claim))
            && reported.relevance(claim.assertion) > Relevance::None
    };
    let relevant: Vec<&ReportedWait> = waits.iter().filter(relevant).collect();
    let standing =
        relevant.iter().enumerate().filter(|(at, reported)| !relevant[at + 1..].iter().any(|it| it.replaces(reported)));
    let (met, others): (Vec<&ReportedWait>, Vec<&ReportedWait>) =
        standing.map(|(_, reported)| *reported).partition(|reported| reported.wait.outcome == WaitOutcome::Met);
    let judgement = met.iter().rev().fold(judgement, |judgement, reported| reported.supports(claim, judgement));
    others.iter().fold(judgement, |judgement, reported| reported.opposes(claim, judgement))
}

/// Whether a command that a wait ran is spelled out in a line of the agent's, where the rules have met it already.
pub fn is_spelled_out(call: &timeline::Call, timeline: &Timeline) -> bool {
    let spells = |command: &shell::Command| {
        shell::awaited(command).iter().any(|word| word.known && word.text == call.command.line)
    };
    call.command.awaited
        && timeline.calls.iter().any(|line| !line.command.awaited && line.script.commands.iter().any(spells))
}
