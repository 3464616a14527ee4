//! A session's turns, and what really became of the commands in them.

use std::ops::Range;

use jiff::Timestamp;

use crate::{
    judge::timeline::{Call, Run},
    model::{CheckResult, Event},
    store::journal::Journal,
};

/// A prompt, and all that was done until the next one.
pub struct Turn<'a> {
    /// The first prompt begins turn 1. Turn 0 is what came before it.
    pub number: usize,
    pub prompt: Option<&'a str>,
    pub at: Timestamp,
    /// In the journal.
    pub positions: Range<usize>,
}

/// Each turn is at the index of its number.
pub fn turns(journal: &Journal) -> Vec<Turn<'_>> {
    let at = journal.entries.first().map(|(_, entry)| entry.at).unwrap_or_default();
    let mut turns = vec![Turn { number: 0, prompt: None, at, positions: 0..usize::MAX }];
    for (position, entry) in &journal.entries {
        if let Event::Prompt { text, .. } = &entry.event {
            let number = turns.len();
            turns[number - 1].positions.end = *position;
            turns.push(Turn { number, prompt: Some(text), at: entry.at, positions: *position..usize::MAX });
        }
    }
    turns
}

/// What became of a command.
pub struct Ended {
    /// A status of a call, or the result of a check.
    pub word: &'static str,
    pub details: Vec<String>,
}

impl Ended {
    /// `runs` are the checks that the call ran. They count for more than an exit status of 0, which a pipe can give.
    pub fn of(call: &Call, runs: &[&Run]) -> Self {
        let came_to = |result| runs.iter().any(|run| run.check.result == result).then_some(result.as_str());
        let word = match call.status() {
            "ok" | "unknown" => {
                [CheckResult::Failed, CheckResult::Unknown, CheckResult::Passed].into_iter().find_map(came_to)
            }
            _ => None,
        };
        let word = word.unwrap_or(call.status());
        let exit = call.exit().filter(|_| word == "failed" && !call.command.tool).map(|code| format!("exit {code}"));
        let checks =
            runs.iter().map(|run| run.summary()).flat_map(|check| check.counts().into_iter().chain(check.note));
        Self { word, details: checks.chain(exit).collect() }
    }

    pub fn has_failed(&self) -> bool {
        self.word == "failed"
    }
}
