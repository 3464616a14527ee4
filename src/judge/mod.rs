//! From a journal to an assessment of the session. Pure: the same journal, blobs and settings give the same assessment.

mod blame;
mod call;
mod change;
pub mod checks;
pub mod claims;
mod code;
pub mod conversation;
mod dependencies;
pub mod destructive;
mod evidence;
pub mod experiments;
mod gamed;
mod mcp;
mod placeholders;
pub mod push;
pub mod renames;
mod rules;
pub(crate) mod runs;
pub mod scan;
mod session;
mod shipped;
mod skipped_hooks;
mod stints;
mod syntax;
pub mod tampering;
pub mod timeline;
pub mod topic;
mod waits;
pub mod weakened;

use std::{cmp::Reverse, collections::BTreeMap};

use anyhow::Result;

use conversation::Conversation;
pub use evidence::checked_by;
pub use runs::declared;
use session::Session;
use timeline::Timeline;

use crate::{
    model::{Assessment, Change, Check, Event, FileChange, Finding, Level, Oid, Rule, Version},
    repo::Objects,
    secrets::Allowlist,
    store::{config::Rules, journal::Journal},
    text,
};

/// A digest of the rules' source, taken by `build.rs`. It changes whenever a journal could be judged differently.
pub const VERSION: &str = env!("FOREMAN_RULES_DIGEST");

/// Past this many findings of one rule, the rest are summed up in one.
const MAX_PER_RULE: usize = 40;

/// The contents that a journal refers to.
pub trait Blobs {
    /// `None` if it was too large to keep, or is lost.
    fn read(&self, id: Oid) -> Option<Vec<u8>>;
    fn is_lost(&self, id: Oid) -> bool;

    /// What a commit has at a path, which may be nothing. `None` if the commit cannot be read.
    fn committed(&self, _commit: Option<Oid>, _path: &str) -> Option<Option<Version>> {
        None
    }

    /// The files of a snapshot's tree, or none if it cannot be read.
    fn files(&self, _tree: Oid) -> BTreeMap<String, Version> {
        BTreeMap::new()
    }
}

impl Blobs for Objects {
    fn read(&self, id: Oid) -> Option<Vec<u8>> {
        self.blob(id)
    }

    fn is_lost(&self, id: Oid) -> bool {
        Objects::is_lost(self, id)
    }

    fn committed(&self, commit: Option<Oid>, path: &str) -> Option<Option<Version>> {
        self.version_at(self.tree_of(commit).ok()?, path).ok()
    }

    fn files(&self, tree: Oid) -> BTreeMap<String, Version> {
        self.files_below(tree, "").unwrap_or_default()
    }
}

/// Judges by every rule. Those that are switched off are left out when a card is read, so that a team's policy
/// can still apply them.
pub fn judge(journal: &Journal, blobs: &dyn Blobs, settings: &Rules, allow: &Allowlist) -> Result<Assessment> {
    let timeline = Timeline::new(journal, blobs);
    let change = change::Change::new(&timeline, blobs);
    let runs = runs::read(&timeline, blobs, settings);
    let watches = waits::read(journal, &timeline);
    let (mut claims, mut findings) = evidence::weigh(&timeline, &runs, &watches, &change, blobs);
    let (actions, false_actions) = evidence::actions::weigh(journal, &timeline, blobs);
    claims.extend(actions);
    findings.extend(false_actions);
    let ignored = &settings.ignored()?;
    let conversation = &Conversation::new(journal, blobs);
    let session = Session {
        journal,
        blobs,
        conversation,
        timeline: &timeline,
        change: &change,
        runs: &runs,
        settings,
        ignored,
        allow,
    };
    findings.extend(Rule::ALL.iter().flat_map(|&rule| rules::findings(rule, &session)));
    let proofs = experiments::weigh(&session, &mut claims, &mut findings);

    let stints = stints::Stints::new(&timeline);
    let (session, agent) = journal.start().unwrap_or_default();
    let times = || journal.entries.iter().map(|(_, entry)| entry.at);
    let autopilot_mark =
        |event: &Event| if let Event::Autopilot { change } = event { Some(change.clone()) } else { None };
    Ok(Assessment {
        session: session.to_owned(),
        agent: agent.to_owned(),
        observed: timeline.observed,
        branches: timeline.branches(),
        head: timeline::first_head(journal),
        started: times().min().unwrap_or_default(),
        updated: times().max().unwrap_or_default(),
        position: journal.links.len(),
        journal: journal.tip().to_owned(),
        change: change.digest(),
        files: stints.mark(&timeline, change.into_files(&findings, blobs)),
        findings: ranked(findings),
        claims,
        checks: runs
            .iter()
            .filter(|run| !run.check.never_ran())
            .map(|run| Check { origin: stints.at(run.call.position), ..run.summary() })
            .collect(),
        results: stints::final_results(journal, &evidence::results::Results::new(&timeline, &runs, blobs)),
        shipped: shipped::shipments(&timeline),
        waits: watches.iter().map(|watch| watch.wait.clone()).collect(),
        mcp: mcp::usage(journal),
        proofs,
        autopilot: journal.events().rev().find_map(autopilot_mark).flatten(),
        ..Assessment::default()
    })
}

/// The difference between two trees, as a record would list it.
pub fn files_of(changes: &[Change], blobs: &dyn Blobs) -> Vec<FileChange> {
    change::Change::between(changes, blobs).into_files(&[], blobs)
}

/// Worst first, and a bounded number of each rule. Of findings that read the same, the latest is kept.
fn ranked(mut findings: Vec<Finding>) -> Vec<Finding> {
    let mut seen = std::collections::HashSet::new();
    findings.reverse();
    findings.retain(|finding| {
        seen.insert((finding.rule, finding.severity, finding.detail.clone(), finding.origin.clone()))
    });
    findings.reverse();
    findings.sort_by_key(|finding| (Reverse(finding.severity), finding.rule));
    let mut ranked = Vec::new();
    for group in findings.chunk_by(|a, b| (a.severity, a.rule) == (b.severity, b.rule)) {
        let (shown, rest) = group.split_at(group.len().min(MAX_PER_RULE));
        let keys: Vec<&str> = rest.iter().map(|finding| finding.key.as_str()).collect();
        let detail = format!("and {} more like these", rest.len());
        ranked.extend_from_slice(shown);
        ranked.extend(rest.first().map(|first| Finding::new(first.rule, first.severity, detail, &keys)));
    }
    ranked
}

/// Orders cards: each level has its own quarter of the scale, within which more findings and lines rank higher.
pub fn score(findings: &[Finding], lines_changed: usize) -> u8 {
    let rules: std::collections::BTreeSet<Rule> =
        findings.iter().filter(|finding| finding.severity > Level::Low).map(|finding| finding.rule).collect();
    let extra = 6 * rules.len().saturating_sub(1) + (lines_changed + 1).ilog2() as usize;
    25 * level(findings) as u8 + extra.min(24) as u8
}

pub fn level(findings: &[Finding]) -> Level {
    findings.iter().map(|finding| finding.severity).max().unwrap_or(Level::Low)
}

/// A command as findings and claims quote it.
fn quoted(command: &str) -> String {
    format!("`{}`", text::clip(command, 100))
}
