//! `approve`, `flag`, `close`, `unflag` and `dismiss`.

use anyhow::{Context, Result};

use super::{
    Answer,
    branch::{self, BranchOption},
    card, gate, here_for_reviewer,
    output::{self, BOLD, Output, PLAIN, YELLOW, level_style, line},
};
use crate::{
    gate::{range::Range, session_argument},
    model::{Finding, Rule},
    service::{CardState, Detail, News, RangeApproval, Reviewed, Service, StillOpen},
    text,
};

#[derive(clap::Args)]
pub struct Approve {
    #[arg(value_name = "ID", required_unless_present_any = ["range", "branch"], conflicts_with = "branch")]
    ids: Vec<String>,
    #[command(flatten)]
    branch: BranchOption,
    /// Accept what the gate finds in these commits outside any session: a secret, altered lines, or a change to the team
    #[arg(long, value_name = "A..B", conflicts_with_all = ["ids", "branch"])]
    range: Option<String>,
    /// A note to keep with the approval
    #[arg(long = "message", short = 'm', value_name = "NOTE")]
    note: Option<String>,
}

#[derive(clap::Args)]
pub struct Flag {
    #[arg(required_unless_present = "branch", conflicts_with = "branch")]
    id: Option<String>,
    #[command(flatten)]
    branch: BranchOption,
    /// What is wrong, for the agent to read
    #[arg(long = "message", short = 'm', value_name = "NOTE", allow_hyphen_values = true)]
    note: String,
    /// Also file it as a Jira issue
    #[arg(long, conflicts_with = "branch")]
    jira: bool,
}

#[derive(clap::Args)]
pub struct Close {
    #[arg(value_name = "ID", required = true)]
    ids: Vec<String>,
}

#[derive(clap::Args)]
pub struct Unflag {
    id: String,
}

#[derive(clap::Args)]
pub struct Dismiss {
    id: String,
    rule: Rule,
    /// Why these findings do not matter
    #[arg(long = "message", short = 'm', value_name = "WHY", allow_hyphen_values = true)]
    why: String,
}

fn warn_outsider() {
    output::note("Your keys are not in the main branch's roster, so this counts only on this machine, not in CI.");
    output::note("hint: ask a member to review it, or run `git foreman team join`");
}

/// Says who else a verdict reaches.
pub fn report_reach(reviewed: &Reviewed) {
    if reviewed.by_outsider {
        warn_outsider();
    }
    super::team::report_delivery(reviewed.delivery.as_ref());
}

/// Says where each card stands after a verdict. `lifts_flags` is whether the verdict was meant to lift any.
fn report(service: &Service, reviewed: Reviewed, done: &str, lifts_flags: bool, out: &mut Output) -> Result<Answer> {
    report_reach(&reviewed);
    if out.json {
        return out.data(&reviewed.cards.iter().map(|card| card::json(card, None)).collect::<Vec<_>>());
    }
    let name = service.index.abbreviator();
    for card in &reviewed.cards {
        let (files, findings) =
            (text::count(card.assessment.files.len(), "file"), text::count(card.findings.len(), "finding"));
        let flag_stands = lifts_flags && StillOpen::of(card) == Some(StillOpen::Flagged);
        let done = if flag_stands { "Could not lift the flag on" } else { done };
        let id = name(&card.assessment.session);
        out.say(format!("{done} {id}: {}, {files}, {findings}; now {}.", card.level, card.review));
        if flag_stands && service.workspace.trust.second_reviewer {
            out.say("The team's policy wants a second reviewer, so a session's owner cannot lift another's flag.");
            out.say("Ask whoever flagged it, or another member, to approve it.");
        }
        if card.needs_second_reviewer {
            out.say("You can push its branch; the team's policy wants a second reviewer before it merges.");
        }
    }
    Ok(Answer::Yes)
}

impl Approve {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let service = here_for_reviewer("approve")?;
        if let Some(range) = &self.range {
            return approve_range(service, range, self.note.as_deref(), out);
        }
        if let Some(branch) = self.branch.card(service)? {
            return branch::approve(service, &branch, self.note.as_deref(), out);
        }
        let cards = self.ids.iter().map(|id| service.card(id)).collect::<Result<Vec<_>>>()?;
        let news = service.news(&cards);
        if !news.is_empty() {
            return show_news(service, &news, out);
        }
        let shown: Vec<CardState> = cards.iter().map(CardState::from).collect();
        let reviewed = service.approve(&shown, self.note.as_deref())?;
        report(service, reviewed, "Approved", true, out)
    }
}

/// Shows what has happened since the user last saw some cards, in place of approving them.
fn show_news(service: &Service, news: &[News], out: &mut Output) -> Result<Answer> {
    service.mark_shown(news.iter().map(|news| news.session.as_str()), Detail::Whole);
    if out.json {
        return out.data(&serde_json::json!({"approved": false, "changed": news})).map(|_| Answer::No);
    }
    let name = service.index.abbreviator();
    for News { session, level_before, level, findings, paths, flags } in news {
        let id = name(session);
        let level =
            if level == level_before { format!("still {level}") } else { format!("now {level}, not {level_before}") };
        out.put(line(YELLOW, format!("Session {id} has changed since you saw it, and is {level}.")));
        print_news(out, findings, flags, paths);
        out.suggest(format!("git foreman diff {}", session_argument(&id)), "see the code");
    }
    out.say(NOTHING_APPROVED);
    Ok(Answer::No)
}

pub const NOTHING_APPROVED: &str = "Nothing was approved. Run the same command again to approve this too.";

pub fn print_news(out: &mut Output, findings: &[Finding], flags: &[String], paths: &[String]) {
    for finding in findings {
        let label = line(level_style(finding.severity), format!("  {:<9}", finding.severity));
        out.wrapped(label.then(BOLD, finding.rule).and(": "), PLAIN, &finding.detail);
    }
    flags.iter().for_each(|note| out.wrapped(line(PLAIN, "  flagged  "), PLAIN, note));
    if !paths.is_empty() {
        out.say(format!("  changed  {}", text::some_of(paths)));
    }
}

fn approve_range(service: &mut Service, spec: &str, note: Option<&str>, out: &mut Output) -> Result<Answer> {
    let range = Range::named(&service.workspace.repo, spec)?;
    let RangeApproval { approved, overruled, by_outsider, delivery, ruling } = service.approve_range(&range, note)?;
    if by_outsider {
        warn_outsider();
    }
    super::team::report_delivery(delivery.as_ref());
    if out.json {
        return out.data(&serde_json::json!({"approved": approved, "refusals": ruling.refusals}));
    }
    let name = service.index.abbreviator();
    approved.iter().for_each(|refusal| out.say(format!("Approved: {}", refusal.cause(&name))));
    if approved.is_empty() && !overruled {
        out.say(format!("Nothing in {spec} outside a session needs approval."));
    }
    if !ruling.passes() {
        out.say(match overruled {
            true => "Some of this takes another member's approval, and these still stop the range:",
            false => "Sessions are approved one by one, and these still stop the range:",
        });
        gate::print_refusals(out, &ruling, &name);
    }
    Ok(Answer::Yes)
}

impl Flag {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let service = here_for_reviewer("flag")?;
        if let Some(branch) = self.branch.card(service)? {
            return branch::flag(service, &branch, &self.note, out);
        }
        let shown = CardState::from(&service.card(&self.id.unwrap_or_default())?);
        let reviewed = service.flag(&shown, &self.note)?;
        let answer = report(service, reviewed, "Flagged", false, out)?;
        if self.jira {
            let filed = super::extras::file_in_jira(&service.workspace, &shown.session)
                .context("the flag stands, but no issue was filed")?;
            output::note(filed);
        }
        Ok(answer)
    }
}

impl Close {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let service = here_for_reviewer("close")?;
        let shown = self.ids.iter().map(|id| Ok(CardState::from(&service.card(id)?))).collect::<Result<Vec<_>>>()?;
        let reviewed = service.close(&shown)?;
        let answer = report(service, reviewed, "Closed", false, out)?;
        if !out.json {
            out.say("Nothing is approved, and the gate is unmoved. A card comes back if its work changes.");
        }
        Ok(answer)
    }
}

impl Unflag {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let service = here_for_reviewer("unflag")?;
        let reviewed = service.unflag(&service.card(&self.id)?)?;
        report(service, reviewed, "Withdrew the flag on", true, out)
    }
}

impl Dismiss {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let service = here_for_reviewer("dismiss")?;
        let reviewed = service.dismiss_rule(&service.card(&self.id)?, self.rule, &self.why)?;
        report(service, reviewed, &format!("Dismissed {} on", self.rule), false, out)
    }
}
