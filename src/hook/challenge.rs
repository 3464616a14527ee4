//! `challenge`: when a turn ends on an unproven claim, the agent is told what is missing.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::{
    agents::Reply,
    judge::claims,
    model::{Claim, ClaimStatus, Event, Level, Rule},
    review::{Card, Workspace},
    text,
};

/// `None` if this turn's claims hold, or if it was challenged already.
pub fn reply(workspace: &Workspace, card: &Card) -> Result<Option<Reply>> {
    let journal = workspace.journal(&card.assessment.session)?.unwrap_or_default();
    let turn = journal.events().rev().take_while(|event| !matches!(event, Event::Prompt { .. }));
    let mut endings = turn.filter_map(|event| if let Event::Said { text, .. } = event { Some(text) } else { None });
    let (Some(message), false) = (endings.next(), endings.any(|earlier| !earlier.is_empty())) else { return Ok(None) };
    let matters = |claim: &&Claim| {
        let on_claims =
            card.findings.iter().filter(|it| matches!(it.rule, Rule::FailedVerification | Rule::UnverifiedClaims));
        // Claims of one kind and status share a finding, which quotes the last of them.
        let alike =
            card.assessment.claims.iter().filter(|other| (other.kind, other.status) == (claim.kind, claim.status));
        let quotes = |detail: &str| alike.clone().any(|other| detail.contains(&text::clip(&other.text, 80)));
        claim.status != ClaimStatus::Verified
            && on_claims.filter(|it| it.severity > Level::Low).any(|it| quotes(&it.detail))
    };
    let said = claims::read(message).claims;
    let latest = said.iter().filter_map(|said| {
        card.assessment.claims.iter().rfind(|claim| claim.text == said.text && claim.kind == said.kind)
    });
    let unproven = latest.filter(matters);
    let lines: BTreeSet<String> =
        unproven.map(|claim| format!("- \"{}\" is {}: {}.", claim.text, claim.status, claim.evidence)).collect();
    let lines: String = lines.iter().map(|line| text::printable(line) + "\n").collect();
    Ok((!lines.is_empty()).then(|| {
        Reply::Continue(format!(
            "git foreman: the recorded evidence does not back your message.\n{lines}\
             Run the check on the code as it is now, without hiding its exit status, or correct the claim."
        ))
    }))
}
