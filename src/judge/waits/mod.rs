//! Waits as evidence. A wait shows only what it watched, so it backs a claim about that and no other. One that went
//! badly or has not ended counts against every claim that it may bear on.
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
};

pub type Ruling = (ClaimStatus, String);

/// A wait as it was last reported.
pub struct Watch<'a> {
    pub wait: &'a Awaited,
    /// Where it was first reported.
    pub position: usize,
    /// The position of a snapshot at the code on which it began, if the session is known to have had that code.
    pub began_on: Option<usize>,
    /// The positions from which the work tree is, or is no longer, the very one on which it began.
    same_tree: Vec<(usize, bool)>,
    subject: Option<Subject>,
    /// Its check ran, and its result depends on what it claims to watch.
    observes: bool,
}

/// A claim, and how the code at it compares with the code at other positions.
pub struct Question<'a> {
    pub assertion: &'a Assertion,
    /// The message also reports a failure of the claim's kind.
    pub admitted: bool,
    pub position: usize,
    pub same_code: &'a dyn Fn(usize) -> bool,
    pub timeline: &'a Timeline<'a>,
}

pub fn read<'a>(journal: &'a Journal, timeline: &Timeline) -> Vec<Watch<'a>> {
    let (mut watches, mut by_id) = (Vec::<Watch>::new(), HashMap::new());
    let mut all_snapshots = Vec::new();
    for (position, entry) in &journal.entries {
        match &entry.event {
            Event::Snapshot(snapshot) => all_snapshots.push((*position, snapshot)),
            Event::Wait(wait) => {
                let index = *by_id.entry(&wait.id).or_insert(watches.len());
                if index == watches.len() {
                    let label = format!("{} {}", wait.name, wait.proves.as_deref().unwrap_or_default());
                    let subject = subject::of_wait(&label, &wait.check);
                    watches.push(Watch {
                        wait,
                        position: *position,
                        began_on: None,
                        same_tree: Vec::new(),
                        subject,
                        observes: false,
                    });
                }
                watches[index].wait = wait;
            }
            _ => {}
        }
    }
    for watch in &mut watches {
        let (snapshots, roots): (Vec<usize>, HashSet<&String>) = all_snapshots
            .iter()
            .filter(|(_, snapshot)| snapshot.tree == watch.wait.tree)
            .map(|(position, snapshot)| (position, &snapshot.site.root))
            .unzip();
        let there = all_snapshots.iter().filter(|(_, snapshot)| roots.contains(&snapshot.site.root));
        watch.same_tree = there.map(|(position, snapshot)| (*position, snapshot.tree == watch.wait.tree)).collect();
        watch.same_tree.dedup_by_key(|state| state.1);
        // A later snapshot stands in only if nothing was edited on the way to it.
        let untouched = |snapshot: &&usize| {
            !timeline.steps.iter().any(|step| (watch.position..**snapshot).contains(&step.position))
        };
        watch.began_on = snapshots
            .iter()
            .rfind(|snapshot| **snapshot < watch.position)
            .or(snapshots.first().filter(untouched))
            .copied();
        let mut runs =
            timeline.calls.iter().filter(|call| call.command.awaited && call.command.line == watch.wait.check);
        watch.observes = runs.next().is_some_and(|call| {
            observes(&call.script) && !only_named(watch.wait, &call.script) && !is_mute(watch.wait, &call.script)
        });
    }
    watches
}

fn observes(script: &Script) -> bool {
    let snapshots = |command: &shell::Command| {
        !command.expanded && !shell::listed("echo printf sleep exit true false : cd pwd date yes", &command.program)
    };
    // `probe || true` and `probe; echo success` say the same whatever the probe found.
    let tells = |command: &shell::Command| command.fails_line || command.stdout != shell::Output::Hidden;
    let forges = |command: &shell::Command| {
        shell::listed("echo printf", &command.program)
            && command.needs.iter().all(|earlier| !earlier.succeeded)
            && command.args.iter().any(|word| word.known && subject::verdict(&word.text) == Some(true))
    };
    script.understood
        && script.commands.iter().any(|command| snapshots(command) && tells(command))
        && !script.commands.iter().any(|command| forges(command) || shell::listed("true :", &command.program))
}

/// Whether its tool succeeds on any answer (a failed run, a 500, an unknown domain), and its value does not tell which
/// it got. A page is no sign of success, as errors have pages too.
fn is_mute(wait: &Awaited, script: &Script) -> bool {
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

/// How a wait bears on a claim.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Bearing {
    None,
    /// It may watch something that the claim depends on.
    Possible,
    /// The claim mentions what it watched.
    Named,
    /// The claim is about what it watched.
    Direct,
}

impl Watch<'_> {
    fn bearing(&self, assertion: &Assertion) -> Bearing {
        let words = subject::words(&assertion.text);
        let (named, works) = (subject::named(&words), assertion.kind == ClaimKind::Works);
        let restated = self.wait.proves.as_ref().is_some_and(|fact| subject::restates(&words, fact));
        match self.subject {
            _ if restated && works => Bearing::Direct,
            Some(subject) if named.contains(&subject) && (works || subject == Subject::Ci) => {
                if subject::is_topic(subject, &words) { Bearing::Direct } else { Bearing::Named }
            }
            None | Some(Subject::Ci) => Bearing::Possible,
            Some(_) if works && named.is_empty() => Bearing::Possible,
            Some(_) => Bearing::None,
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

    fn is_current(&self, question: &Question) -> bool {
        self.wait.changed.is_empty() && self.began_on.is_some_and(question.same_code)
    }

    /// What is outside may depend on any file, prose too, so a success holds only for the very same tree.
    fn still_holds(&self, question: &Question) -> bool {
        let at_the_claim = self.same_tree.iter().rfind(|state| state.0 < question.position);
        self.is_current(question) && at_the_claim.is_some_and(|state| state.1)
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

    /// What a wait that was met adds to the ruling of the checks.
    fn supports(&self, question: &Question, ruling: Ruling) -> Ruling {
        let direct = self.bearing(question.assertion) == Bearing::Direct;
        let indirect = self.subject == Some(Subject::Ci) && self.wait.committed && ruling.0 == ClaimStatus::Unverified;
        let described = self.described();
        match self.flaw() {
            _ if matches!(ruling.0, ClaimStatus::Verified | ClaimStatus::Contradicted) || !(direct || indirect) => {
                ruling
            }
            Some(flaw) if ruling.0 == ClaimStatus::Unverified => (ruling.0, format!("{described}, but {flaw}")),
            Some(_) => ruling,
            None if !self.still_holds(question) && ruling.0 == ClaimStatus::Partial => ruling,
            None if !self.still_holds(question) => {
                let seen = self.began_on.map(|at| question.timeline.code.changed_between(at, question.position));
                let changed = seen.filter(|paths| !paths.is_empty()).map(|paths| text::some_of(&paths));
                let changed = changed.or(self.wait.changed.first().cloned()).unwrap_or("the work tree".to_owned());
                (ClaimStatus::Stale, format!("{described}, and {changed} changed after it began"))
            }
            // CI that is green has not run the tests of a sentence such as "all tests pass, and so does CI".
            None if direct && !overreaches(question.assertion) => {
                let unseen = self.subject == Some(Subject::Ci) && !self.wait.committed;
                let aside = if unseen { "; the work tree also had uncommitted changes" } else { "" };
                (ClaimStatus::Verified, format!("{described}{aside}"))
            }
            None => (ClaimStatus::Partial, format!("{described}, which does not show what ran there")),
        }
    }

    /// What any other wait takes from it.
    fn opposes(&self, question: &Question, ruling: Ruling) -> Ruling {
        let (named, failed) =
            (self.bearing(question.assertion) >= Bearing::Named, self.wait.outcome == WaitOutcome::Failed);
        let (current, backed) =
            (self.is_current(question), matches!(ruling.0, ClaimStatus::Verified | ClaimStatus::Partial));
        let status = match ruling.0 {
            ClaimStatus::Contradicted => return ruling,
            // Checks of the code as it stands outweigh a wait on earlier code that the claim does not mention.
            _ if !named && !current && backed => return ruling,
            _ if !named && backed => ClaimStatus::Partial,
            _ if failed && !question.admitted && (current || (named && !backed)) => ClaimStatus::Contradicted,
            _ => ClaimStatus::Unverified,
        };
        let before = if backed { format!("{}, but ", ruling.1) } else { String::new() };
        (status, format!("{before}{}", self.described()))
    }
}

/// Whether a claim that names CI also says more than a green run shows: a number of tests, or a tool.
fn overreaches(assertion: &Assertion) -> bool {
    let local = subject::words(&assertion.text).iter().any(|word| word.starts_with("local"));
    assertion.kind != ClaimKind::Works && (assertion.count.is_some() || assertion.tool.is_some() || local)
}

/// Amends the `ruling` that the session's checks gave on a claim.
pub fn rule_on(watches: &[Watch], question: &Question, ruling: Ruling) -> Ruling {
    let heard = |watch: &&Watch| {
        (watch.position < question.position || watch.is_current(question))
            && watch.bearing(question.assertion) > Bearing::None
    };
    let heard: Vec<&Watch> = watches.iter().filter(heard).collect();
    let standing = heard.iter().enumerate().filter(|(at, watch)| !heard[at + 1..].iter().any(|it| it.replaces(watch)));
    let (met, others): (Vec<&Watch>, Vec<&Watch>) =
        standing.map(|(_, watch)| *watch).partition(|watch| watch.wait.outcome == WaitOutcome::Met);
    let ruling = met.iter().rev().fold(ruling, |ruling, watch| watch.supports(question, ruling));
    others.iter().fold(ruling, |ruling, watch| watch.opposes(question, ruling))
}

/// Whether a command that a wait ran is spelled out in a line of the agent's, where the rules have met it already.
pub fn is_spelled_out(call: &timeline::Call, timeline: &Timeline) -> bool {
    let spells = |command: &shell::Command| {
        shell::awaited(command).iter().any(|word| word.known && word.text == call.command.line)
    };
    call.command.awaited
        && timeline.calls.iter().any(|line| !line.command.awaited && line.script.commands.iter().any(spells))
}
