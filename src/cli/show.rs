//! `show`: one card, with the reason for its level first.

use anstyle::Style;
use anyhow::Result;

use super::{
    Answer,
    branch::{self, BranchOption},
    card, diff, here,
    output::{BOLD, DIM, GREEN, Output, PLAIN, RED, YELLOW, age, level_style, line},
};
use crate::{
    agents::usage::Usage,
    gate::session_argument,
    judge::timeline::Call,
    model::{CallOutcome, CheckResult, ClaimStatus, ReviewState, Rule, Verdict, WaitOutcome},
    review::{Card, diff::ChangedFile, index, resume},
    service::Detail,
    text,
};

/// How many of the latest checks and commands, and of the largest files, are shown without `--all`.
const BRIEFLY: usize = 10;

#[derive(clap::Args)]
pub struct Show {
    #[arg(required_unless_present = "branch", conflicts_with = "branch")]
    id: Option<String>,
    #[command(flatten)]
    branch: BranchOption,
    /// List every file, check, command and receipt
    #[arg(long, short)]
    all: bool,
}

impl Show {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let service = here()?;
        let limit = if self.all { usize::MAX } else { BRIEFLY };
        if let Some(branch) = self.branch.card(service)? {
            return branch::show(service, &branch, limit, out);
        }
        let card = service.card(&self.id.unwrap_or_default())?;
        let journal = service.workspace.journal(&card.assessment.session)?;
        let (task, commands) = (journal.as_ref().and_then(index::task), journal.as_ref().map(card::commands));
        let usage = Usage::of(&service.workspace.repo.location, &card.assessment.session);
        let mut new_paths: Option<Vec<String>> = None;
        if let Some(approval) = card.lapsed().filter(|_| journal.is_some()) {
            let changes = service.workspace.changes(&card, Some(approval.position))?;
            new_paths = Some(changes.into_iter().map(|change| change.path).collect());
        }
        let (threads, resume) = (service.workspace.threads(&card)?, journal.as_ref().and_then(resume::command));
        if out.json {
            let mut json = card::json(&card, task);
            (json["comments"], json["resume"]) = (serde_json::json!(threads), resume.into());
            if let Some(commands) = commands {
                json["commands"] = commands.iter().map(card::command_json).collect();
            }
            if let Some(paths) = new_paths {
                json["changed_since_approval"] = paths.into();
            }
            json["usage"] = serde_json::json!(usage);
            return out.data(&json);
        }
        service.mark_shown([card.assessment.session.as_str()], Detail::Whole);
        out.page();
        let id = session_argument(&service.index.abbreviator()(&card.assessment.session));
        let page = Page { card: &card, limit };
        page.heading(out, task);
        if let Some(usage) = usage {
            out.put(line(DIM, "Model   ").and(usage));
        }
        super::threads::print(out, &card, &threads);
        page.findings(out);
        page.claims(out);
        page.history(out);
        let outline = service.workspace.outline(service.workspace.changes(&card, None)?, &[]);
        page.files(out, &new_paths.unwrap_or_default(), &outline);
        page.checks(out);
        super::prove::experiments(out, &card.assessment.proofs.experiments);
        page.waits(out);
        page.commands(out, &commands.unwrap_or_default());
        page.receipts(out);
        page.next_steps(out, &id);
        resume.inspect(|command| out.suggest(command, "go on with this session"));
        Ok(Answer::Yes)
    }
}

pub struct Page<'a> {
    pub card: &'a Card,
    pub limit: usize,
}

pub fn section(out: &mut Output, title: &str, shown: usize, total: usize) {
    if total > 0 {
        out.say("");
        let rest = if total > shown { format!(" ({shown} of {total}; --all lists them)") } else { String::new() };
        out.put(line(BOLD, title).then(DIM, rest));
    }
}

pub fn field(name: &str) -> super::output::Line {
    line(DIM, format!("{name:<8}"))
}

pub fn label(style: Style, word: impl std::fmt::Display) -> super::output::Line {
    line(style, format!("  {word:<12} "))
}

pub fn outcome_style(outcome: WaitOutcome) -> Style {
    match outcome {
        WaitOutcome::Met => GREEN,
        WaitOutcome::Failed => RED,
        _ => YELLOW,
    }
}

impl Page<'_> {
    /// Opens a section that lists the latest of its `items`, and returns those.
    fn latest<'a, T>(&self, out: &mut Output, title: &str, items: &'a [T]) -> &'a [T] {
        section(out, title, self.limit, items.len());
        &items[items.len().saturating_sub(self.limit)..]
    }

    pub fn heading(&self, out: &mut Output, task: Option<&str>) {
        let (card, assessment) = (self.card, &self.card.assessment);
        let level = card.level.as_str().to_uppercase();
        out.put(
            line(level_style(card.level).bold(), level)
                .and(" ")
                .then(YELLOW, format!("session {}", assessment.session)),
        );
        if let Some(task) = task {
            out.wrapped(field("Task"), PLAIN, &text::clip(task, 240));
        }
        let branches = if assessment.branches.is_empty() {
            String::new()
        } else {
            format!(" on {}", text::some_of(&assessment.branches))
        };
        out.put(field("Agent").and(format!(
            "{}{branches}, {}, run by {}",
            assessment.agent,
            age(assessment.updated),
            assessment.owner
        )));
        if let Some(caveat) = assessment.observed.caveat() {
            out.wrapped(field("Seen"), YELLOW, caveat);
        }
        let restored: Vec<&String> =
            assessment.files.iter().filter(|file| file.restored).map(|file| &file.path).collect();
        if !restored.is_empty() {
            out.wrapped(
                field("Tree"),
                YELLOW,
                &format!("restored: the edits of {} were taken back", text::some_of(&restored)),
            );
        }
        self.review(out);
    }

    pub fn review(&self, out: &mut Output) {
        let card = self.card;
        let by = card.verdict.as_ref().map(|verdict| format!("by {}, {}", verdict.reviewer, age(verdict.at)));
        let by = by.unwrap_or_default();
        let (style, review) = match card.review {
            ReviewState::Approved => (GREEN, format!("approved {by}")),
            ReviewState::Flagged => (RED, format!("flagged {by}")),
            _ if card.is_on_autopilot() => (GREEN, "approved by autopilot, which is no review".to_owned()),
            ReviewState::Pending if card.lapsed().is_some() => {
                (YELLOW, format!("reopened: changed since it was approved {by}"))
            }
            ReviewState::Pending if card.needs_second_reviewer => (YELLOW, "needs a second reviewer".to_owned()),
            ReviewState::Pending => (PLAIN, "pending".to_owned()),
        };
        out.put(field("Review").then(style, review));
        if let Some(why) = card.closed {
            out.put(field("Queue").and(format!("{}, so it no longer waits for review", why.words())));
        }
        // A flag's note is among the comments.
        let approval = card.verdict.iter().filter(|verdict| verdict.verdict != Verdict::Flag);
        for note in approval.filter_map(|verdict| verdict.note.as_deref()).flat_map(str::lines) {
            out.wrapped(field(""), PLAIN, &format!("> {note}"));
        }
        for opinion in card.opinions.iter().filter(|_| card.opinions.len() > 1) {
            let who = if opinion.mine { "you" } else { &opinion.decision.reviewer };
            let did = if opinion.verdict == Verdict::Flag { "flagged" } else { "approved" };
            let what = if opinion.lapsed { "an earlier state" } else { "it" };
            out.put(field("").then(DIM, format!("{who} {did} {what}, {}", age(opinion.decision.at))));
        }
        if !card.trusted {
            out.put(field("Trust").then(RED, "untrusted: signed by an unknown key, so it decides nothing"));
        }
    }

    pub fn findings(&self, out: &mut Output) {
        let card = self.card;
        section(out, "Findings", usize::MAX, card.findings.len());
        for finding in &card.findings {
            let new = if card.is_new(finding) { "  new since approval" } else { "" };
            out.put(label(level_style(finding.severity), finding.severity).then(BOLD, finding.rule).then(YELLOW, new));
            out.wrapped(label(PLAIN, ""), PLAIN, &finding.described());
        }
    }

    /// The findings that were settled or dismissed.
    pub fn history(&self, out: &mut Output) {
        let card = self.card;
        section(out, "History", usize::MAX, card.settled.len() + card.dismissed.len());
        for finding in &card.settled {
            out.wrapped(label(DIM, "settled"), DIM, &format!("{}: {}", finding.rule, finding.described()));
        }
        for (finding, by) in &card.dismissed {
            let why = by.note.as_deref().unwrap_or_default();
            out.wrapped(
                label(DIM, "dismissed"),
                DIM,
                &format!("{}: {} ({}: {})", finding.rule, finding.detail, by.reviewer, text::clip(why, 200)),
            );
        }
    }

    pub fn claims(&self, out: &mut Output) {
        let claims = &self.card.assessment.claims;
        section(out, "Claims", usize::MAX, claims.len());
        for claim in claims {
            let style = match claim.status {
                ClaimStatus::Verified => GREEN,
                ClaimStatus::Contradicted => RED.bold(),
                _ => YELLOW,
            };
            out.wrapped(label(style, claim.status), PLAIN, &format!("\"{}\" ({})", claim.text, claim.kind));
            for detail in [&claim.evidence].into_iter().chain(&claim.note) {
                out.wrapped(label(PLAIN, ""), DIM, detail);
            }
        }
    }

    pub fn files(&self, out: &mut Output, new_paths: &[String], outline: &[ChangedFile]) {
        let mut files = self.card.assessment.listed_files();
        let has_finding = |path: &String| self.card.findings.iter().any(|finding| finding.path.as_ref() == Some(path));
        files.sort_by_cached_key(|file| {
            std::cmp::Reverse((new_paths.contains(&file.path), has_finding(&file.path), file.added + file.removed))
        });
        section(out, "Files", self.limit, files.len());
        for file in files.into_iter().take(self.limit) {
            let state = match (file.segments.first(), file.segments.last()) {
                (_, Some(last)) if last.after.is_none() => "  deleted",
                (Some(first), _) if first.before.is_none() && !file.unsure && file.from.is_none() => "  created",
                _ => "",
            };
            let new = if new_paths.contains(&file.path) { "  changed since approval" } else { "" };
            let counts = line(GREEN, format!("  {:<6}", format!("+{}", file.added)))
                .then(RED, format!("{:<6} ", format!("-{}", file.removed)));
            let unsure = if file.unsure { "  may be someone else's" } else { "" };
            let from = file.from.as_ref().map(|from| format!("  renamed from {from}")).unwrap_or_default();
            let notes = [&from, state, &diff::moves(outline, &file.path), unsure].concat();
            out.put(counts.and(&file.path).then(DIM, notes).then(YELLOW, new));
        }
    }

    pub fn checks(&self, out: &mut Output) {
        for check in self.latest(out, "Checks", &self.card.assessment.checks) {
            let style = match check.result {
                CheckResult::Passed => GREEN,
                CheckResult::Failed => RED,
                CheckResult::Unknown => YELLOW,
            };
            let notes = [
                Some(check.kind.to_string()),
                check.counts(),
                check.note.clone(),
                check.proof.then(|| "run by prove".to_owned()),
            ];
            let notes = notes.into_iter().flatten().collect::<Vec<_>>().join(", ");
            out.put(label(style, check.result).and(text::clip(&check.command, 100)).then(DIM, format!("  {notes}")));
        }
    }

    pub fn waits(&self, out: &mut Output) {
        for wait in self.latest(out, "Waits", &self.card.assessment.waits) {
            let outcome = label(outcome_style(wait.outcome), wait.outcome.words());
            out.put(outcome.then(BOLD, &wait.name).and(format!("  {}", text::clip(&wait.check, 100))));
            out.wrapped(label(PLAIN, ""), DIM, &wait.notes().join(", "));
        }
    }

    fn commands(&self, out: &mut Output, commands: &[Call]) {
        for call in self.latest(out, "Commands", commands) {
            let status = match call.exit() {
                Some(0) => label(DIM, call.status()),
                Some(code) => label(RED, format!("exit {code}")),
                None => label(YELLOW, call.status()),
            };
            let by = if call.command.actor.is_some() { "subagent: " } else { "" };
            let command = text::clip(&call.command.line, self.limit.max(200));
            out.put(status.then(DIM, by).and(command).within(out.width().max(self.limit)));
        }
    }

    fn receipts(&self, out: &mut Output) {
        let mcp = &self.card.assessment.mcp;
        section(out, "MCP receipts", self.limit, mcp.calls);
        for receipt in &mcp.receipts[mcp.receipts.len().saturating_sub(self.limit)..] {
            let style = match receipt.outcome {
                CallOutcome::Ok | CallOutcome::InputRequired => DIM,
                CallOutcome::ToolError | CallOutcome::Error => RED,
                CallOutcome::Cancelled | CallOutcome::Unanswered => YELLOW,
            };
            let facts = format!("  {:.0} ms, receipt {}", receipt.latency_ms, receipt.number);
            out.put(label(style, receipt.outcome).and(format!("{}/{}", receipt.server, receipt.tool)).then(DIM, facts));
        }
    }

    fn next_steps(&self, out: &mut Output, id: &str) {
        let card = self.card;
        let has = |rules: &[Rule]| card.findings.iter().any(|finding| rules.contains(&finding.rule));
        let (changed, open) = (!card.assessment.files.is_empty(), card.review != ReviewState::Approved);
        let steps = [
            (changed, "diff", if card.lapsed().is_some() { "see what is new" } else { "see the code" }),
            (open && has(&[Rule::UnverifiedClaims, Rule::UntestedChange]), "prove --session", "run the tests on it"),
            (open, "approve", "let it ship"),
            (card.review != ReviewState::Flagged, "flag -m 'NOTE'", "block it and tell the agent why"),
            (card.review == ReviewState::Flagged, "unflag", "withdraw the flag"),
            (changed && open && has(&[Rule::MassRewrite, Rule::DestructiveCommand]), "restore", "take its edits back"),
        ];
        out.say("");
        for (_, verb, purpose) in steps.into_iter().filter(|step| step.0) {
            out.suggest(format!("{:<width$}", format!("git foreman {verb} {id}"), width = id.len() + 28), purpose);
        }
    }
}
