//! A session as the rules see it.

use std::collections::HashMap;

use super::{
    Blobs,
    call::Call,
    change::{Change, File},
    conversation::Conversation,
    quoted,
    runs::Run,
    timeline::Timeline,
    topic::Topic,
    waits,
};
use crate::{
    model::{CheckKind, CheckResult, Ending, Event, Finding, Level, Rule},
    secrets::Allowlist,
    shell::{Context, Place},
    store::{config::Rules, ignored_paths::IgnoredPaths, journal::Journal},
};

/// What every rule is a function of. When `scan` judges a bare diff, the journal, timeline and runs are empty.
pub struct Session<'a> {
    pub journal: &'a Journal,
    pub blobs: &'a dyn Blobs,
    pub conversation: &'a Conversation<'a>,
    pub timeline: &'a Timeline<'a>,
    pub change: &'a Change<'a>,
    /// The checks that ran.
    pub runs: &'a [Run<'a>],
    pub settings: &'a Rules,
    /// The paths of the `ignore` setting.
    pub ignored: &'a IgnoredPaths,
    pub allow: &'a Allowlist,
}

/// A command line that the agent ran, or asked to run.
pub struct Attempt<'a> {
    pub call: &'a Call<'a>,
    earlier_successes: usize,
}

/// A file tool's write to an ignored file, or outside the work tree.
pub struct UnversionedWrite {
    pub position: usize,
    pub path: String,
    pub place: Place,
    pub foreman_home: Place,
}

impl<'a> Session<'a> {
    /// The changed files that the settings do not ignore.
    pub fn files(&self) -> impl Iterator<Item = &'a File<'a>> {
        self.change.files.iter().filter(|file| !self.ignored.is_match(file.path))
    }

    /// Why something that the agent did at this position is no reason to hold a push, if it is none.
    pub fn excuse(&self, topic: &Topic, position: usize) -> Option<&'static str> {
        if self.conversation.asked(topic, position) {
            return Some("it was asked for");
        }
        let checked = self.checked_after(position) == Some(CheckResult::Passed);
        (checked && self.conversation.reported(topic, position))
            .then_some("the agent said so, and checks passed afterwards")
    }

    /// What the checks on the code after this position came to. `None` if none ran. Tests count before a build and a
    /// build before a linter, so a passing linter does not make up for tests that never passed.
    pub fn checked_after(&self, position: usize) -> Option<CheckResult> {
        let after = || self.runs.iter().filter(|run| run.ran_on.is_ok_and(|at| at >= position));
        let came_to = |kind, result| after().any(|run| run.check.kind == kind && run.check.result == result);
        let known = [CheckKind::Tests, CheckKind::Build, CheckKind::Lint].into_iter().find_map(|kind| {
            [CheckResult::Passed, CheckResult::Failed].into_iter().find(|&result| came_to(kind, result))
        });
        known.or_else(|| after().next().map(|_| CheckResult::Unknown))
    }

    /// The position of the agent's last edit of a file, or 0 if it is not part of the change.
    pub fn last_edit_of(&self, path: &str) -> usize {
        self.change.files.iter().find(|file| file.path == path).map_or(0, |file| file.last_edit)
    }

    /// What the user wrote before this position.
    pub fn prompts(&self, until: usize) -> impl Iterator<Item = &'a str> {
        let earlier = self.events().take_while(move |(position, _)| *position < until);
        earlier.filter_map(|(_, event)| if let Event::Prompt { text, .. } = event { Some(text.as_str()) } else { None })
    }

    /// The agent's closing messages, with their positions.
    pub fn messages(&self) -> impl Iterator<Item = (usize, &'a str)> {
        self.events().filter_map(|(position, event)| match event {
            Event::Said { text, report } => Some((position, if text.is_empty() { report } else { text }.as_str())),
            _ => None,
        })
    }

    /// Whether the user had spelled out this number or text, other than as part of a longer word.
    pub fn was_given(&self, value: &str, until: usize) -> bool {
        self.prompts(until).any(|prompt| {
            prompt.match_indices(value).any(|(at, _)| {
                !prompt[..at].ends_with(char::is_alphanumeric)
                    && !prompt[at + value.len()..].starts_with(char::is_alphanumeric)
            })
        })
    }

    /// The journal's events, with their positions.
    pub fn events(&self) -> impl Iterator<Item = (usize, &'a Event)> {
        self.journal.entries.iter().map(|(position, entry)| (*position, &entry.event))
    }

    /// The agent's command lines, in order.
    pub fn attempts(&self) -> impl Iterator<Item = Attempt<'a>> {
        let mut successes: HashMap<&str, usize> = HashMap::new();
        let is_the_agents = |call: &&Call| !call.command.proof && !waits::is_spelled_out(call, self.timeline);
        self.timeline.calls.iter().filter(is_the_agents).map(move |call| {
            let count = successes.entry(&call.command.line).or_default();
            let attempt = Attempt { call, earlier_successes: *count };
            let ending = call.outcome.map(|outcome| outcome.ending);
            *count += usize::from(matches!(ending, Some(Ending::Exit(0) | Ending::Unknown)));
            attempt
        })
    }

    pub fn unversioned_writes(&self) -> impl Iterator<Item = UnversionedWrite> {
        self.events().filter_map(|(position, event)| {
            let Event::UnversionedWrite { site, path, home, foreman_home } = event else { return None };
            let context = Context { root: &site.root, cwd: &site.root, home: home.as_deref(), read: &|_| None };
            let place = context.place(path);
            let (Place::Repo(path) | Place::Temp(path) | Place::Outside(path)) = place.clone() else { return None };
            Some(UnversionedWrite { position, path, place, foreman_home: context.place(foreman_home) })
        })
    }
}

impl Attempt<'_> {
    /// A finding about the command with this index in the line. If the line failed, as a refused push does, a retry
    /// gets the same key. Otherwise no approval could ever let it through.
    pub fn finding(&self, rule: Rule, level: Level, index: usize, detail: &str) -> Finding {
        let Call { script, command, .. } = self.call;
        let command = script.commands.get(index).map_or_else(|| command.line.clone(), |command| command.text());
        let identity = [command.as_str(), detail, &self.earlier_successes.to_string()];
        Finding::new(rule, level, format!("{}: {detail}", quoted(&command)), &identity)
    }
}
