//! A card as `--json` prints it.

use jiff::Timestamp;
use serde::Serialize;

use crate::{
    judge::timeline,
    model::{Anchor, Awaited, Check, Claim, Ending, Finding, Level, Observed, Receipt, ReviewState},
    review::{Card, Decision, Opinion},
    store::journal::Journal,
};

#[derive(Serialize)]
pub struct CardJson<'a> {
    session: &'a str,
    agent: &'a str,
    observed: Observed,
    /// What that way of recording cannot see.
    caveat: Option<&'static str>,
    owner: &'a str,
    task: Option<&'a str>,
    branches: &'a [String],
    started: Timestamp,
    updated: Timestamp,
    level: Level,
    score: u8,
    review: ReviewState,
    /// Autopilot approved it, and no person has.
    autopilot: bool,
    /// It was approved, and has changed since.
    reopened: bool,
    trusted: bool,
    verdict: Option<Decision>,
    /// Each person's approval or flag.
    reviews: &'a [Opinion],
    findings: Vec<Marked<'a>>,
    dismissed: Vec<Dismissed<'a>>,
    claims: &'a [Claim],
    checks: &'a [Check],
    waits: &'a [Awaited],
    files: Vec<File<'a>>,
    /// How many MCP tools it called. A card from a record lists the receipts of only the latest.
    mcp_calls: usize,
    receipts: &'a [Receipt],
    anchors: &'a [Anchor],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commands: Option<Vec<Ran<'a>>>,
    /// The paths that changed after a lapsed approval.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changed_since_approval: Option<Vec<String>>,
}

#[derive(Serialize)]
struct Marked<'a> {
    #[serde(flatten)]
    finding: &'a Finding,
    new: bool,
}

#[derive(Serialize)]
struct Dismissed<'a> {
    #[serde(flatten)]
    finding: &'a Finding,
    by: &'a Decision,
}

#[derive(Serialize)]
struct File<'a> {
    path: &'a str,
    added: usize,
    removed: usize,
}

#[derive(Serialize)]
pub struct Ran<'a> {
    pub command: &'a str,
    pub status: &'static str,
    pub exit: Option<i32>,
    pub subagent: bool,
}

impl<'a> CardJson<'a> {
    pub fn new(card: &'a Card, task: Option<&'a str>) -> Self {
        let assessment = &card.assessment;
        Self {
            session: &assessment.session,
            agent: &assessment.agent,
            observed: assessment.observed,
            caveat: assessment.observed.caveat(),
            owner: &assessment.owner,
            task,
            branches: &assessment.branches,
            started: assessment.started,
            updated: assessment.updated,
            level: card.level,
            score: card.score,
            review: card.standing(),
            autopilot: card.is_on_autopilot(),
            reopened: card.lapsed().is_some(),
            trusted: card.trusted,
            verdict: card.verdict.as_ref().map(Decision::from),
            reviews: &card.opinions,
            findings: card.findings.iter().map(|finding| Marked { finding, new: card.is_new(finding) }).collect(),
            dismissed: card.dismissed.iter().map(|(finding, by)| Dismissed { finding, by }).collect(),
            claims: &assessment.claims,
            checks: &assessment.checks,
            waits: &assessment.waits,
            files: assessment
                .files
                .iter()
                .map(|file| File { path: &file.path, added: file.added, removed: file.removed })
                .collect(),
            mcp_calls: assessment.mcp.calls,
            receipts: &assessment.mcp.receipts,
            anchors: &assessment.mcp.anchors,
            commands: None,
            changed_since_approval: None,
        }
    }
}

/// The agent's commands, in order.
pub fn commands(journal: &Journal) -> Vec<Ran<'_>> {
    let calls =
        timeline::unparsed_calls(journal).into_iter().filter(|call| !call.command.proof && !call.command.awaited);
    let ran = calls.map(|call| {
        let ending = call.outcome.map(|outcome| outcome.ending);
        Ran {
            command: &call.command.line,
            status: call.status(),
            exit: ending.and_then(Ending::code),
            subagent: call.command.actor.is_some(),
        }
    });
    ran.collect()
}
