//! `shipped`: what agents deployed, published or pushed to a main line, latest first.

use anyhow::Result;
use serde::Serialize;

use crate::{
    cli::{
        Answer, here,
        output::{DIM, GREEN, Output, RED, YELLOW, age, line, note},
    },
    model::{Level, ReviewState, Shipment},
    service::Service,
};

#[derive(Serialize)]
struct Shipped {
    #[serde(flatten)]
    shipment: Shipment,
    session: String,
    agent: String,
    owner: String,
    trusted: bool,
    level: Level,
    review: ReviewState,
    /// The approval that stands was given before it shipped.
    approved_before: bool,
}

pub fn run(out: &mut Output) -> Result<Answer> {
    let Service { workspace, index } = &*here()?;
    let mut all = Vec::new();
    for row in index.rows().filter(|row| row.shipped) {
        let card = index.card(workspace, row)?;
        let approved = card.approvals().map(|approval| approval.at).min();
        all.extend(card.assessment.shipped.into_iter().map(|shipment| Shipped {
            approved_before: approved.is_some_and(|at| at <= shipment.at),
            shipment,
            session: row.session.clone(),
            agent: row.agent.clone(),
            owner: row.owner.clone(),
            trusted: row.trusted,
            level: row.level,
            review: row.review,
        }));
    }
    all.sort_by_key(|shipped| std::cmp::Reverse(shipped.shipment.at));
    if out.json {
        return out.data(&all);
    }
    if all.is_empty() {
        note("No recorded session deployed, published or pushed to a main branch.");
    }
    out.page();
    let name = index.abbreviator();
    for Shipped { shipment, session, agent, trusted, review, approved_before, .. } in &all {
        let (style, state) = match review {
            _ if !trusted => (RED, "untrusted"),
            ReviewState::Approved if *approved_before => (GREEN, "approved"),
            ReviewState::Approved => (YELLOW, "approved later"),
            ReviewState::Flagged => (RED, "flagged"),
            ReviewState::Pending => (RED, "not reviewed"),
        };
        let doubt = if shipment.confirmed { "" } else { ", outcome unknown" };
        let what = line(style, format!("{state:<14} ")).and(format!("{:<8}{}  ", shipment.kind, shipment.what));
        out.put(what.then(YELLOW, name(session)).then(DIM, format!(" ({agent}, {}{doubt})", age(shipment.at))));
    }
    Ok(Answer::Yes)
}
