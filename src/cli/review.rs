//! `approve`, `flag`, `unflag` and `dismiss`.

use anyhow::{Context, Result, bail, ensure};

use super::{
    Answer, Here,
    card::CardJson,
    gate,
    output::{self, Output},
};
use crate::{
    gate::{Gate, range::Range},
    model::{Review, ReviewState, Rule, Verdict},
    review::{
        Card,
        actions::{require_no_intruder, require_person},
        index::Index,
    },
    text,
};

#[derive(clap::Args)]
pub struct Approve {
    #[arg(value_name = "ID", required_unless_present = "range")]
    ids: Vec<String>,
    /// Accept what the gate finds in these commits outside any session: a secret, altered lines, or a change to the team
    #[arg(long, value_name = "A..B", conflicts_with = "ids")]
    range: Option<String>,
    /// A note to keep with the approval
    #[arg(long = "message", short = 'm', value_name = "NOTE")]
    note: Option<String>,
}

#[derive(clap::Args)]
pub struct Flag {
    id: String,
    /// What is wrong, for the agent to read
    #[arg(long = "message", short = 'm', value_name = "NOTE", allow_hyphen_values = true)]
    note: String,
    /// Also file it as a Jira issue
    #[arg(long)]
    jira: bool,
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

impl Here {
    pub(super) fn for_reviewer(command: &str) -> Result<Self> {
        require_person(command)?;
        let here = Self::open()?;
        require_no_intruder(&here.workspace, &here.index)?;
        Ok(here)
    }

    fn draft(&self, id: &str, verdict: Verdict, note: Option<&str>) -> Result<(Card, Review)> {
        let card = self.card(id)?;
        let review =
            self.workspace.draft(verdict, &card, &self.workspace.records(Some(&card.assessment.session))?, note)?;
        Ok((card, review))
    }

    /// Says so if CI will not take the user's word.
    fn warn_outsider(&self) {
        if self.workspace.is_outsider() {
            output::note(
                "Your keys are not in the main branch's roster, so this counts only on this machine, not in CI.",
            );
            output::note("hint: ask a member to review it, or run `git foreman team join`");
        }
    }

    /// Stores reviews of sessions, and says where each card now stands.
    fn conclude(&mut self, reviews: Vec<Review>, done: &str, out: &mut Output) -> Result<Answer> {
        let sessions: Vec<String> = reviews.iter().filter_map(|review| review.session.clone()).collect();
        let lifts_flags = reviews.iter().any(|review| matches!(review.verdict, Verdict::Approve | Verdict::Unflag));
        self.workspace.submit(reviews)?;
        self.warn_outsider();
        *self.index = Index::refresh(&self.workspace)?;
        self.annotate();
        let cards = sessions
            .iter()
            .map(|session| self.index.card(&self.workspace, self.index.find(session)?))
            .collect::<Result<Vec<_>>>()?;
        if out.json {
            return out.data(&cards.iter().map(|card| CardJson::new(card, None)).collect::<Vec<_>>());
        }
        let name = self.index.abbreviator();
        for card in &cards {
            let (files, findings) =
                (text::count(card.assessment.files.len(), "file"), text::count(card.findings.len(), "finding"));
            let flag_stands = lifts_flags && card.review == ReviewState::Flagged;
            let done = if flag_stands { "Could not lift the flag on" } else { done };
            out.say(format!(
                "{done} {}: {}, {files}, {findings}; now {}.",
                name(&card.assessment.session),
                card.level,
                card.review
            ));
            if flag_stands && self.workspace.trust.second_reviewer {
                out.say("The team's policy wants a second reviewer, so a session's owner cannot lift another's flag.");
                out.say("Ask whoever flagged it, or another member, to approve it.");
            }
            if card.needs_second_reviewer {
                out.say("You can push its branch; the team's policy wants a second reviewer before it merges.");
            }
        }
        Ok(Answer::Yes)
    }
}

impl Approve {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let mut here = Here::for_reviewer("approve")?;
        let gate = Gate::new(&here.workspace, &here.index, None)?;
        if let Some(range) = &self.range {
            return approve_range(&here, &gate, range, self.note.as_deref(), out);
        }
        let approval = |id: &String| {
            let (card, review) = here.draft(id, Verdict::Approve, self.note.as_deref())?;
            Ok(Review { altered: gate.altered_in_work_tree(&card)?, ..review })
        };
        let reviews = self.ids.iter().map(approval).collect::<Result<_>>()?;
        here.conclude(reviews, "Approved", out)
    }
}

fn approve_range(here: &Here, gate: &Gate, spec: &str, note: Option<&str>, out: &mut Output) -> Result<Answer> {
    let range = Range::named(&here.workspace.repo, spec)?;
    let mut ruling = gate.range(&range)?;
    let mut approved: Vec<_> = ruling.refusals.iter().filter(|refusal| refusal.key().is_some()).cloned().collect();
    let findings: Vec<String> = approved.iter().filter_map(|refusal| refusal.key().map(str::to_owned)).collect();
    if !findings.is_empty() {
        here.workspace.submit(vec![Review { findings, ..here.workspace.bare_review(Verdict::Approve, note)? }])?;
        here.warn_outsider();
        ruling = gate.range(&range)?;
    }
    // The team may not take the user's word: for want of membership, or of a second person.
    let overruled = approved.extract_if(.., |refusal| ruling.refusals.contains(refusal)).count() > 0;
    if out.json {
        return out.data(&serde_json::json!({"approved": approved, "refusals": ruling.refusals}));
    }
    let name = here.index.abbreviator();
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
        let mut here = Here::for_reviewer("flag")?;
        let (card, review) = here.draft(&self.id, Verdict::Flag, Some(&self.note))?;
        let answer = here.conclude(vec![review], "Flagged", out)?;
        if self.jira {
            let issue = super::extras::file_in_jira(&here.workspace, &card.assessment.session)
                .context("the flag stands, but no issue was filed")?;
            output::note(format!("Filed {issue}"));
        }
        Ok(answer)
    }
}

impl Unflag {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let mut here = Here::for_reviewer("unflag")?;
        let (card, review) = here.draft(&self.id, Verdict::Unflag, None)?;
        ensure!(
            card.review == ReviewState::Flagged,
            "that session is {}, not flagged\nhint: git foreman list review:flagged",
            card.review
        );
        here.conclude(vec![review], "Withdrew the flag on", out)
    }
}

impl Dismiss {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let mut here = Here::for_reviewer("dismiss")?;
        let (card, review) = here.draft(&self.id, Verdict::Dismiss, Some(&self.why))?;
        let findings: Vec<String> = card
            .findings
            .iter()
            .filter(|finding| finding.rule == self.rule)
            .map(|finding| finding.key.clone())
            .collect();
        if findings.is_empty() {
            let mut rules: Vec<&str> = card.findings.iter().map(|finding| finding.rule.as_str()).collect();
            rules.dedup();
            bail!(
                "that card has no open {} finding\nhint: it has {}",
                self.rule,
                if rules.is_empty() { "none".to_owned() } else { rules.join(", ") }
            );
        }
        here.conclude(vec![Review { findings, ..review }], &format!("Dismissed {} on", self.rule), out)
    }
}
