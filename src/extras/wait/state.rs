//! The state of a wait, built from its journal.

use jiff::Timestamp;

use super::{
    Condition, Contract, Hold, Reason, Verdict, Wake,
    entry::{Approval, Event, Ran, Start},
};
use crate::{
    model::{Awaited, Source, WaitOutcome},
    store::log::Log,
};

#[derive(Clone)]
pub struct Wait {
    pub name: String,
    pub start: Start,
    pub started: Timestamp,
    pub updated: Timestamp,
    /// The sessions whose cards show it.
    pub sessions: Vec<String>,
    pub wakes: u32,
    pub last: Option<Wake>,
    /// The latest wake that triggered.
    pub trigger: Option<Wake>,
    /// How many good triggers have been handled, and how many were bad.
    pub met: u32,
    pub failed: u32,
    /// How often the action has been started, and how it and its verification last ended.
    pub attempts: u32,
    pub acted: Option<Ran>,
    pub verified: Option<Ran>,
    pub held: Option<Hold>,
    pub done: Option<Reason>,
    /// A line of its journal was changed or removed.
    pub altered: bool,
    /// It should be going on, and no process is running it. Only [`super::Slot::observe`] finds that out.
    pub stalled: bool,
    pub(super) approvals: Vec<Approval>,
    /// The digests of the value that `changed` compares with, and of the latest.
    pub(super) baseline: Option<String>,
    pub(super) latest: Option<String>,
    /// How many wakes have passed since the value last changed.
    pub(super) quiet: u32,
    /// Whether the next trigger counts. After one that was handled, the condition must first become false.
    pub(super) armed: bool,
    /// A good trigger's action has not been started.
    pub(super) due: bool,
    /// The action was started, and no verification has passed since.
    pub(super) unsettled: bool,
}

impl Wait {
    /// The latest wait in a journal.
    pub(super) fn read(name: &str, log: &Log<Event>) -> Option<Self> {
        let mut wait: Option<Self> = None;
        for (position, entry) in &log.entries {
            if let Event::Start(start) = &entry.event {
                wait = Some(Self::new(name, start, entry.at));
            } else if let Some(wait) = &mut wait {
                // A torn line announced a step that was never taken, so only a broken link matters.
                wait.altered |= log.links[position - 2] != entry.prev;
                wait.updated = entry.at;
                wait.apply(entry.event.clone());
            }
        }
        wait
    }

    fn new(name: &str, start: &Start, at: Timestamp) -> Self {
        Self {
            name: name.to_owned(),
            start: start.clone(),
            started: at,
            updated: at,
            sessions: start.session.iter().cloned().collect(),
            wakes: 0,
            last: None,
            trigger: None,
            met: 0,
            failed: 0,
            attempts: 0,
            acted: None,
            verified: None,
            held: None,
            done: None,
            altered: false,
            stalled: false,
            approvals: Vec::new(),
            baseline: None,
            latest: None,
            quiet: 0,
            armed: true,
            due: false,
            unsettled: false,
        }
    }

    pub(super) fn apply(&mut self, event: Event) {
        match event {
            Event::Start(_) => {}
            Event::Joined { session } => self.sessions.push(session),
            Event::Wake(wake) => self.wake(wake),
            Event::Approved(approval) => self.approvals.push(approval),
            Event::Acting => {
                (self.due, self.unsettled, self.held, self.acted, self.verified) = (false, true, None, None, None);
                self.attempts += 1;
            }
            Event::Acted(ran) => self.acted = Some(ran),
            Event::Verified(ran) => {
                if ran.passed() {
                    (self.unsettled, self.held, self.met) = (false, None, self.met + 1);
                    self.dealt_with();
                }
                self.verified = Some(ran);
            }
            Event::Held(why) => self.held = Some(why),
            Event::Done(reason) => self.done = self.done.or(Some(reason)),
        }
    }

    fn wake(&mut self, wake: Wake) {
        // A trigger that was held at the last wake is checked once more before its action.
        self.wakes = (self.wakes + 1).min(self.contract().max_wakes.unwrap_or(u32::MAX));
        self.quiet = if self.is_change(&wake) { 0 } else { self.quiet + 1 };
        self.latest = wake.digest.clone().or(self.latest.take());
        self.baseline = self.baseline.take().or(self.latest.clone());
        (self.due, self.held) = (false, None);
        match wake.verdict {
            Verdict::NotYet => self.armed = true,
            Verdict::Good if self.contract().action.is_some() => self.due = true,
            Verdict::Good => self.met += 1,
            Verdict::Bad => self.failed += 1,
            Verdict::Handled | Verdict::Error => {}
        }
        if matches!(wake.verdict, Verdict::Good | Verdict::Bad) {
            self.trigger = Some(wake.clone());
            if !self.due {
                self.dealt_with();
            }
        }
        self.last = Some(wake);
    }

    fn dealt_with(&mut self) {
        self.armed = self.contract().until == Condition::Changed;
        self.baseline.clone_from(&self.latest);
    }

    /// Whether a wake that is yet to be applied saw a new value.
    pub(super) fn is_change(&self, wake: &Wake) -> bool {
        self.latest.as_ref().zip(wake.digest.as_ref()).is_some_and(|(before, now)| before != now)
    }

    pub fn contract(&self) -> &Contract {
        &self.start.contract
    }

    /// "waiting", "held" or "done".
    pub fn status(&self) -> &'static str {
        if self.done.is_some() { "done" } else { self.outcome().as_str() }
    }

    /// Its outcome as people read it.
    pub fn headline(&self) -> String {
        if self.stalled { "stalled".to_owned() } else { self.outcome().words().to_string() }
    }

    /// Whether it is held for something that a person has yet to do.
    pub fn needs_person(&self) -> bool {
        self.outcome() == WaitOutcome::Held && (self.held != Some(Hold::NeedsApproval) || self.approvals.is_empty())
    }

    /// Whether it goes on by itself: it is not done, and needs no person.
    pub fn is_waiting(&self) -> bool {
        self.outcome() == WaitOutcome::Waiting
    }

    pub fn outcome(&self) -> WaitOutcome {
        match (self.done, self.held) {
            (Some(Reason::Met), _) => WaitOutcome::Met,
            (Some(Reason::Failed), _) => WaitOutcome::Failed,
            (Some(Reason::Deadline | Reason::WakesUsed), _) => WaitOutcome::TimedOut,
            (Some(Reason::Stopped), _) => WaitOutcome::Stopped,
            (None, Some(_)) => WaitOutcome::Held,
            (None, None) => WaitOutcome::Waiting,
        }
    }

    /// Why the wait is over, if it is and nothing is left to do. `now` is when the last check began.
    pub(super) fn ending(&self, now: Timestamp) -> Option<Reason> {
        let triggered = (self.met > 0).then_some(Reason::Met).or((self.failed > 0).then_some(Reason::Failed));
        let late = self.start.deadline.is_some_and(|deadline| now >= deadline).then_some(Reason::Deadline);
        let spent = (Some(self.wakes) == self.contract().max_wakes).then_some(Reason::WakesUsed);
        match late.or(spent) {
            _ if self.due || self.unsettled => None,
            Some(end) => triggered.or(Some(end)),
            None => triggered.filter(|_| !self.contract().keep_going),
        }
    }

    /// "3/20", or "3" if only a deadline ends it.
    pub fn count(&self) -> String {
        self.contract().max_wakes.map_or_else(|| self.wakes.to_string(), |max| format!("{}/{max}", self.wakes))
    }

    /// Where it stands, and why.
    pub fn explanation(&self) -> &'static str {
        match (self.done, self.held) {
            (Some(Reason::Met), _) if self.attempts > 0 => "the condition held, and the action is verified",
            (Some(Reason::Met), _) => "the condition held",
            (Some(Reason::Failed), _) => "the condition held, but not with the value that was expected",
            (Some(Reason::Deadline), _) => "the deadline has passed",
            (Some(Reason::WakesUsed), _) => "its wakes are used up",
            (Some(Reason::Stopped), _) if self.unsettled => {
                "it was stopped, but its action was run and is not verified"
            }
            (Some(Reason::Stopped), _) if self.attempts > 0 => "it was stopped, but its action was run and is verified",
            (Some(Reason::Stopped), _) => "it was stopped",
            (None, Some(Hold::NeedsApproval)) if !self.approvals.is_empty() => "its action runs when it is resumed",
            (None, Some(Hold::NeedsApproval)) => "its action needs a person's approval",
            (None, Some(Hold::ActionFailed)) => "its action failed twice, and is not run again",
            (None, Some(Hold::ActionInterrupted)) => "its action was cut short, is not verified, and is not run again",
            (None, Some(Hold::ActionUnverified)) => "its action was run, is not verified, and is not run again",
            (None, None) if self.stalled && self.unsettled => {
                "its process ended during the action, which is not verified"
            }
            (None, None) if self.stalled => "no process is running it, so it goes on only when it is resumed",
            (None, None) if self.unsettled => "its action has begun, and is not verified yet",
            (None, None) if self.met + self.failed > 0 => "it has triggered, and keeps going",
            (None, None) => "the condition has not held yet",
        }
    }

    /// What the wait's cards are told. Of several triggers, it reports the latest.
    pub fn report(&self) -> Awaited {
        let (contract, outcome) = (self.contract(), self.outcome());
        let wake = if outcome == WaitOutcome::Met { &self.trigger } else { &self.last }.as_ref();
        let bad = self.trigger.as_ref().is_some_and(|wake| wake.verdict == Verdict::Bad);
        Awaited {
            id: self.start.id.clone(),
            name: self.name.clone(),
            check: contract.probe.text().to_owned(),
            source: if contract.probe.is_manual() { Source::AgentReported } else { Source::Checked },
            outcome: if bad && self.done.is_some() { WaitOutcome::Failed } else { outcome },
            wakes: self.wakes,
            value: wake.map(|wake| wake.value.clone()),
            exit: wake.and_then(|wake| wake.exit),
            specific: contract.expect.iter().chain([&contract.until]).any(Condition::is_specific),
            action: contract.action.as_ref().map(|action| action.then.clone()),
            attempts: self.attempts,
            verified: self.verified.as_ref().map(Ran::passed),
            proves: contract.proves.clone(),
            attachment: wake.and_then(|wake| wake.attachment.clone()),
            tree: self.start.tree,
            committed: self.start.committed,
            changed: wake.map(|wake| wake.changed.clone()).unwrap_or_default(),
        }
    }
}
