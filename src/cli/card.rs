//! A card as `--json` prints it.

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    judge::timeline::{self, Call},
    model::Finding,
    review::{Card, CardSummary, Decision},
    service::Service,
    store::journal::Journal,
};

pub fn json(card: &Card, task: Option<&str>) -> Value {
    let assessment = &card.assessment;
    let findings =
        card.findings.iter().chain(&card.settled).map(|finding| finding_with(finding, "new", card.is_new(finding)));
    let dismissed = card.dismissed.iter().map(|(finding, by)| finding_with(finding, "by", by));
    let files = assessment.listed_files().into_iter().map(|file| {
        let mut entry = json!({"path": file.path, "added": file.added, "removed": file.removed});
        if let Some(from) = &file.from {
            entry["from"] = from.as_str().into();
        }
        if file.unsure {
            entry["unsure"] = true.into();
        }
        entry
    });
    json!({
        "session": assessment.session,
        "agent": assessment.agent,
        "observed": assessment.observed,
        "caveat": assessment.observed.caveat(),
        "owner": assessment.owner,
        "task": task,
        "branches": assessment.branches,
        "started": assessment.started,
        "updated": assessment.updated,
        "level": card.level,
        "score": card.score,
        "review": card.standing(),
        "closed": card.closed,
        "autopilot": card.is_on_autopilot(),
        "reopened": card.lapsed().is_some(),
        "review_requested": card.asked,
        "trusted": card.trusted,
        "verdict": card.verdict.as_ref().map(Decision::from),
        "reviews": card.opinions,
        "findings": Value::from_iter(findings),
        "dismissed": Value::from_iter(dismissed),
        "claims": assessment.claims,
        "checks": assessment.checks,
        "experiments": assessment.proofs.experiments,
        "waits": assessment.waits,
        "files": Value::from_iter(files),
        "mcp_calls": assessment.mcp.calls,
        "receipts": assessment.mcp.receipts,
        "anchors": assessment.mcp.anchors,
    })
}

/// The cards of these rows, with their tasks.
pub fn json_of_rows(Service { workspace, index }: &Service, rows: &[&CardSummary]) -> Result<Vec<Value>> {
    rows.iter()
        .map(|row| Ok(json(&Card { closed: row.closed, ..index.card(workspace, row)? }, index.task(row))))
        .collect()
}

/// A finding with one more field.
fn finding_with(finding: &Finding, field: &str, value: impl Serialize) -> Value {
    let mut finding = json!(finding);
    finding[field] = json!(value);
    finding
}

/// The agent's commands, in order.
pub fn commands(journal: &Journal) -> Vec<Call<'_>> {
    timeline::unparsed_calls(journal).into_iter().filter(|call| !call.command.proof && !call.command.awaited).collect()
}

pub fn command_json(call: &Call) -> Value {
    let subagent = call.command.actor.is_some();
    json!({"command": call.command.line, "status": call.status(), "exit": call.exit(), "subagent": subagent})
}
