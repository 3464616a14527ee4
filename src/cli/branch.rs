//! `--branch` of `show`, `diff`, `approve` and `flag`: a whole branch as one card.

use anyhow::Result;
use serde_json::{Value, json};

use super::{
    Answer, card, gate,
    output::{BOLD, DIM, GREEN, Output, PLAIN, RED, YELLOW, level_style, line},
    review,
    show::{self, Page},
};
use crate::{
    gate::{BranchCard, Part, Refusal},
    model::ReviewState,
    service::{BranchNews, BranchReviewed, BranchState, Service},
    text,
};

#[derive(clap::Args)]
pub struct BranchOption {
    /// A whole branch against the main line, in place of a session [default: the current branch]
    #[arg(long, value_name = "NAME", num_args = 0..=1, default_missing_value = "")]
    branch: Option<String>,
}

impl BranchOption {
    /// `None` if the command is not about a branch.
    pub fn card(&self, service: &Service) -> Result<Option<BranchCard>> {
        self.branch.as_deref().map(|name| service.branch(Some(name).filter(|name| !name.is_empty()))).transpose()
    }
}

/// The fields of a session's card, and what only a branch has.
pub fn json(service: &Service, branch: &BranchCard) -> Result<Value> {
    let session = |part: &Part| {
        let (card, id) = (&part.card, &part.card.assessment.session);
        json!({"session": id, "agent": card.assessment.agent, "task": task(service, id), "level": card.level, "review": card.review})
    };
    let (mut json, mut commands) = (card::json(&branch.card, None), Vec::new());
    for part in branch.parts().into_iter().filter(|part| part.is_complete) {
        let journal = service.workspace.journal(&part.card.assessment.session)?;
        commands.extend(journal.iter().flat_map(card::commands).map(|call| card::command_json(&call)));
    }
    (json["commands"], json["comments"], json["resume"]) =
        (commands.into(), json!(service.branch_threads(branch)?), Value::Null);
    (json["branch"], json["base"], json["tip"]) = (json!(branch.name), json!(branch.fork), json!(branch.range.tip));
    json["usage"] = Value::Null;
    json["sessions"] = branch.parts().into_iter().map(session).collect();
    (json["pass"], json["refusals"]) = (json!(branch.ruling.passes()), json!(branch.ruling.refusals));
    if let Some(changes) = branch.since_approval(&service.workspace.repo.objects) {
        json["changed_since_approval"] = changes.into_iter().map(|change| change.path).collect();
    }
    Ok(json)
}

fn task<'a>(service: &'a Service, session: &str) -> Option<&'a str> {
    service.index.task(service.index.find(session).ok()?)
}

fn command(verb: &str, branch: &BranchCard) -> String {
    format!("git foreman {verb} --branch {}", text::shell_word(&branch.name))
}

pub fn show(service: &Service, branch: &BranchCard, limit: usize, out: &mut Output) -> Result<Answer> {
    if out.json {
        return out.data(&json(service, branch)?);
    }
    if branch.range.commits.is_empty() {
        out.say(format!("{} has no commits that the main line lacks.", branch.name));
        out.suggest("git foreman list", "see sessions, committed or not");
        return Ok(Answer::Yes);
    }
    service.mark_branch_shown(branch)?;
    out.page();
    let (card, name) = (&branch.card, service.index.abbreviator());
    let (page, level) = (Page { card, limit }, card.level.as_str().to_uppercase());
    out.put(line(level_style(card.level).bold(), level).and(" ").then(YELLOW, format!("branch {}", branch.name)));
    let commits = text::count(branch.range.commits.len(), "commit");
    out.wrapped(show::field("Work"), PLAIN, &format!("{commits} by {}", card.assessment.owner));
    page.review(out);
    let (style, answer) = if branch.ruling.passes() { (GREEN, "lets it ship") } else { (RED, "holds it back") };
    out.put(show::field("Gate").then(style, answer));
    for refusal in branch.ruling.refusals.iter().filter(|refusal| matches!(refusal, Refusal::Altered { .. })) {
        out.wrapped(show::field(""), PLAIN, &refusal.cause(&name));
    }
    show::section(out, "Sessions", usize::MAX, branch.ruling.parts.len());
    for Part { card, is_complete, .. } in branch.parts() {
        let id = &card.assessment.session;
        let rest = if *is_complete { "" } else { ", with more work elsewhere" };
        let row = show::label(level_style(card.level), card.level).then(YELLOW, name(id));
        let task = task(service, id).map(|task| format!(" {}", text::clip(task, 60))).unwrap_or_default();
        out.put(row.and(task).then(DIM, format!(" ({}, {}{rest})", card.assessment.agent, card.review)));
    }
    super::threads::print(out, card, &service.branch_threads(branch)?);
    page.findings(out);
    page.claims(out);
    page.history(out);
    let new = branch.since_approval(&service.workspace.repo.objects).unwrap_or_default();
    let new: Vec<String> = new.into_iter().map(|change| change.path).collect();
    page.files(out, &new, &service.workspace.outline(branch.changes.clone(), &[]));
    page.checks(out);
    super::prove::experiments(out, &card.assessment.proofs.experiments);
    page.waits(out);
    out.say("");
    let steps = [
        (true, "diff", if card.lapsed().is_some() { "see what is new" } else { "see the code, and who wrote it" }),
        (card.review != ReviewState::Approved, "approve", "let all of it ship"),
        (card.review != ReviewState::Flagged, "flag -m 'NOTE'", "block it and tell the agents why"),
    ];
    let width = command("flag -m 'NOTE'", branch).len();
    for (_, verb, purpose) in steps.into_iter().filter(|step| step.0) {
        out.suggest(format!("{:<width$}", command(verb, branch)), purpose);
    }
    Ok(Answer::Yes)
}

pub fn approve(service: &mut Service, branch: &BranchCard, note: Option<&str>, out: &mut Output) -> Result<Answer> {
    let Some(news) = service.branch_news(branch) else {
        let reviewed = service.approve_branch(&BranchState::from(branch), note)?;
        return report(service, reviewed, "Approved", out);
    };
    service.mark_branch_shown(branch)?;
    if out.json {
        return out.data(&json!({"approved": false, "changed": [news]})).map(|_| Answer::No);
    }
    let BranchNews { branch: name, level, findings, paths, flags } = &news;
    out.put(line(YELLOW, format!("Branch {name} has changed since you saw it, and is {level}.")));
    review::print_news(out, findings, flags, paths);
    out.suggest(command("diff", branch), "see the code");
    out.say(review::NOTHING_APPROVED);
    Ok(Answer::No)
}

pub fn flag(service: &mut Service, branch: &BranchCard, note: &str, out: &mut Output) -> Result<Answer> {
    let reviewed = service.flag_branch(&BranchState::from(branch), note, Vec::new())?;
    report(service, reviewed, "Flagged", out)
}

fn report(service: &Service, done: BranchReviewed, verb: &str, out: &mut Output) -> Result<Answer> {
    let BranchReviewed { reviewed, branch } = &done;
    review::report_reach(reviewed);
    if out.json {
        return out.data(&[json(service, branch)?]);
    }
    let card = &branch.card;
    let counts =
        [(branch.ruling.parts.len(), "session"), (branch.changes.len(), "file"), (card.findings.len(), "finding")];
    let counts = counts.map(|(number, noun)| text::count(number, noun)).join(", ");
    out.say(format!("{verb} branch {}: {}, {counts}; now {}.", branch.name, card.level, card.review));
    if verb == "Approved" && !branch.ruling.passes() {
        out.put(line(BOLD, "Your approval does not lift these. They take another member, or another repository:"));
        gate::print_refusals(out, &branch.ruling, &service.index.abbreviator());
    }
    Ok(Answer::Yes)
}
