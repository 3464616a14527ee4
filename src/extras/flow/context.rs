//! What an agent is told about a flow: bounded, masked, and only ever data.

use anyhow::{Context as _, Result};
use serde::Serialize;
use serde_json::json;

use super::{facts::Facts, journal, redact, state::Flow, worktree::Observation};
use crate::{
    error::problem,
    review::{Card, Workspace},
    secrets, text,
};

/// Agents silently truncate longer tool results.
const MAX_BYTES: usize = 48 << 10;
/// So that one long value cannot crowd out the rest.
const MAX_VALUE: usize = 4_000;
const MAX_FILES: usize = 100;

#[derive(Default, Serialize)]
pub struct Context {
    pub text: String,
    pub truncated: bool,
    pub redacted: bool,
}

/// The current revision and git state, or with `run` one attempt of a run: by default its latest.
pub fn read(workspace: &Workspace, name: &str, run: Option<usize>, attempt: Option<usize>) -> Result<Context> {
    let flow = journal::Journal::at(&workspace.repo.location, name)?.view()?;
    match run.or(attempt.map(|_| flow.runs.len())) {
        None => Context::of_flow(workspace, &flow),
        Some(number) => {
            let run = flow.runs.get(number.wrapping_sub(1));
            let run = run.with_context(
                || problem!("flow {name} has no run {number}"; "it has {}", text::count(flow.runs.len(), "run")),
            )?;
            Context::of_run(workspace, &flow, &Facts::of(&flow, run, attempt.unwrap_or(run.attempts.len()))?)
        }
    }
}

/// What a session's record shows, whatever its agent said.
fn evidence(card: &Card) -> String {
    let checks =
        card.assessment.checks.iter().map(|check| format!("`{}` {}", text::clip(&check.command, 80), check.result));
    let claims =
        card.assessment.claims.iter().map(|claim| format!("{}: \"{}\"", claim.status, text::clip(&claim.text, 120)));
    let findings = card.findings.iter().map(|finding| format!("{}: {}", finding.rule, finding.detail));
    [format!("{}, {}", card.level, card.review)]
        .into_iter()
        .chain(checks)
        .chain(claims)
        .chain(findings)
        .collect::<Vec<_>>()
        .join("; ")
}

impl Context {
    fn of_flow(workspace: &Workspace, flow: &Flow) -> Result<Self> {
        let (mut context, repo) = (Self::default(), &workspace.repo);
        context.line("Flow", &flow.name);
        context.line("Latest revision, the base for a proposal", flow.revisions.len());
        let here = Observation::of(repo, repo.objects.tree_of(repo.reference("HEAD")?)?)?;
        context.line("Branch", repo.location.branch().as_deref().unwrap_or("none"));
        context.observation("Checkout", &here);
        if let Some(worktree) = flow.live_worktree() {
            context.line("Worktree", worktree.path.display());
            context.observation("Worktree's state", &worktree.observe()?);
        }
        let runs = flow.runs.iter().rev().map(|run| {
            let attempts = text::count(run.attempts.len(), "attempt");
            format!("run {} of revision {}: {}, {attempts}", run.number, run.opening.revision, run.state)
        });
        context.line("Runs", runs.collect::<Vec<_>>().join("; "));
        let Some(plan) = flow.current().map(|revision| &revision.plan) else {
            context.line("Source", "none yet");
            return Ok(context.bounded());
        };
        context.line("Origin", &plan.origin);
        context.line("Approved for a run", flow.is_approved());
        context.line("Goal", &plan.goal);
        context.line("Scope", &plan.scope);
        context.line("Arguments", redact::json(&plan.args));
        context.line("Write set", plan.write_set.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "));
        context.line("Limits", json!(plan.limits));
        context.text += &format!("Source:\n{}", plan.source);
        Ok(context.bounded())
    }

    pub(super) fn of_run(workspace: &Workspace, flow: &Flow, facts: &Facts) -> Result<Self> {
        let (mut context, plan) = (Self::default(), &flow.revision(facts.revision)?.plan);
        context.line(
            "Flow",
            format!("{}, revision {}, run {}, attempt {}", flow.name, facts.revision, facts.run, facts.attempt),
        );
        context.line("Goal", &plan.goal);
        context.line("Scope", &plan.scope);
        context.line("State", facts.state);
        context.line("Cause", facts.cause.unwrap_or_default());
        context.line("Base", facts.base);
        context.line(
            "Worktree",
            facts.worktree.map_or("none; it read the checkout".into(), |path| path.to_string_lossy()),
        );
        context.line("Writers", facts.writers.join(", "));
        facts.left.into_iter().for_each(|left| context.observation("Left", left));
        facts.observations.iter().for_each(|later| context.observation("Seen later", later));
        context.line("Result", facts.result);
        context.line("Summary", facts.summary.map_or("", |summary| &summary.text));
        for node in facts.nodes {
            let (card, asked) =
                (node.session.as_deref().unwrap_or("none"), node.question.as_ref().map(|it| &it.question));
            let said = node.summary.as_ref().or(node.cause.as_ref()).or(asked).map_or("", String::as_str);
            context
                .line(&format!("Node {}", node.id), format!("{}; card {card}; {}", node.state, text::clip(said, 500)));
        }
        for session in &facts.cards {
            workspace
                .sealed_card(session)?
                .iter()
                .for_each(|card| context.line(&format!("Card {session}"), evidence(card)));
        }
        for (node, result) in facts.nodes.iter().filter_map(|node| Some((node, node.result.as_ref()?))) {
            context.line(&format!("Result of {}", node.id), result);
        }
        Ok(context.bounded())
    }

    fn observation(&mut self, label: &str, seen: &Observation) {
        let (count, listed) = (seen.changed_files.len(), seen.changed_files.len().min(MAX_FILES));
        self.truncated |= listed < count;
        let files = seen.changed_files[..listed].join(", ");
        self.line(label, format!("{}; {}: {files}", seen.fingerprint, text::count(count, "changed file")));
    }

    fn line(&mut self, label: &str, value: impl ToString) {
        let value = self.cut(&value.to_string(), MAX_VALUE);
        if !value.is_empty() {
            self.text += &format!("{label}: {value}\n");
        }
    }

    fn bounded(mut self) -> Self {
        let whole = std::mem::take(&mut self.text);
        Self { text: self.cut(&whole, MAX_BYTES), ..self }
    }

    /// Masks and then shortens text. In the other order, half of a secret might not be recognised.
    fn cut(&mut self, text: &str, max: usize) -> String {
        let masked = secrets::mask(text);
        self.redacted |= masked.contains("REDACTED");
        self.truncated |= masked.len() > max;
        if masked.len() > max {
            format!("{}…", &masked[..masked.floor_char_boundary(max)])
        } else {
            masked.into_owned()
        }
    }
}
