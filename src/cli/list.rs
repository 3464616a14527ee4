//! `list` and `status`: cards in two lines each, riskiest first.

use anyhow::Result;
use serde_json::json;

use super::{
    Answer, card, here,
    output::{BOLD, DIM, GREEN, Output, PLAIN, RED, YELLOW, age, level_style, line},
    service_at,
};
use crate::{
    agents::AGENTS,
    gate::session_argument,
    install::{
        doctor::{self, Health},
        pre_push,
    },
    model::{Level, ReviewState},
    repo::Location,
    review::{CardSummary, query::Query},
    service::{Detail, Service},
    store::{home::Home, repositories},
    text,
};

/// With the lines around them, this many cards fill a screen of 24.
const ON_ONE_SCREEN: usize = 7;

#[derive(clap::Args)]
pub struct List {
    /// Include approved and closed cards
    #[arg(long, short)]
    all: bool,
    /// Words to find, and rule:, level:, review:, agent:, branch: or owner: terms; repo: searches your other repositories
    query: Vec<String>,
}

impl List {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let home = Home::locate()?;
        let query = Query::parse(&self.query.join(" "), &home)?;
        let places = match query.names_repo() {
            true => repositories::known(&home).into_iter().filter(|place| query.admits(place)).collect(),
            false => vec![Location::here()?],
        };
        let places = places.into_iter().map(service_at).collect::<Result<Vec<_>>>()?;
        let (all, mut cards, mut found) = (self.all || query.names_review(), Vec::new(), false);
        for service in &places {
            let Service { workspace, index } = &**service;
            let mut rows = query.find(&workspace.repo.location, index);
            rows.retain(|row| all || row.is_open());
            found |= !rows.is_empty();
            service.annotate();
            if out.json {
                cards.extend(card::json_of_rows(service, &rows)?);
                continue;
            }
            if query.names_repo() && !rows.is_empty() {
                out.put(line(BOLD, workspace.repo.location.root.display()));
            }
            print(out, service, &rows);
        }
        if out.json {
            return out.data(&cards);
        }
        if !found {
            super::output::note(if all {
                "No cards match."
            } else {
                "No such cards wait for review. --all includes approved and closed ones."
            });
        }
        out.page();
        Ok(Answer::Yes)
    }
}

pub fn print(out: &mut Output, service: &Service, rows: &[&CardSummary]) {
    service.mark_shown(rows.iter().map(|row| row.session.as_str()), Detail::Summary);
    let (name, width) = (service.index.abbreviator(), out.width());
    let ids: Vec<String> = rows.iter().map(|row| name(&row.session)).collect();
    let id_width = ids.iter().map(|id| id.chars().count()).max().unwrap_or(0);
    for (row, id) in rows.iter().zip(ids) {
        let closed = row.closed.filter(|_| !row.is_open()).map(|why| format!("[{}] ", why.words()));
        let (style, state) = match row.review {
            _ if !row.trusted => (RED, "[untrusted] "),
            _ if closed.is_some() => (DIM, closed.as_deref().unwrap_or_default()),
            _ if row.autopilot => (GREEN, "[autopilot] "),
            _ if row.asked.is_some() => (YELLOW, "[asks for review] "),
            ReviewState::Flagged => (RED, "[flagged] "),
            ReviewState::Approved => (GREEN, "[approved] "),
            ReviewState::Pending if row.reopened => (YELLOW, "[reopened] "),
            ReviewState::Pending => (PLAIN, ""),
        };
        let task = service.index.task(row).map_or_else(|| text::some_of(&row.paths), |task| text::clip(task, 60));
        let size = format!("{} +{} -{}", text::count(row.paths.len(), "file"), row.added, row.removed);
        let owner = if row.foreign { text::address(&row.owner) } else { String::new() };
        let facts =
            [size, owner, row.branches.last().cloned().unwrap_or_default(), row.agent.clone(), age(row.updated)];
        let facts = facts.into_iter().filter(|fact| !fact.is_empty()).collect::<Vec<_>>().join(", ");
        let first =
            line(YELLOW, format!("{id:<id_width$} ")).then(level_style(row.level), format!("{:<8} ", row.level));
        out.put(
            first
                .then(style, state)
                .then(RED, if row.ends_failing { "[failing] " } else { "" })
                .and(&task)
                .then(DIM, format!("{}({facts})", if task.is_empty() { "" } else { " " }))
                .within(width),
        );
        if let Some((rule, headline)) = row.rules.first().zip(row.headline.as_ref()) {
            let more = if row.rules.len() > 1 { format!(" +{}", row.rules.len() - 1) } else { String::new() };
            out.put(
                line(PLAIN, " ".repeat(id_width + 10))
                    .then(BOLD, format!("{rule}{more}"))
                    .and(format!(": {headline}"))
                    .within(width),
            );
        }
    }
}

pub fn status(out: &mut Output) -> Result<Answer> {
    let service = &*here()?;
    let Service { workspace, index } = service;
    let location = &workspace.repo.location;
    let (mut recording, mut skipped, mut missing) = (Vec::new(), Vec::new(), Vec::new());
    for agent in AGENTS {
        let setup = agent.setup(location, &workspace.home);
        if doctor::is_skipped(agent, &setup, location) {
            skipped.extend((!setup.for_others).then_some(agent.title));
        } else if !setup.whole.is_empty() {
            recording.push(agent.title);
        }
        missing.extend(setup.lost.map(|_| agent.title));
    }
    let gate_health = doctor::gate_health(location);
    let open = index.ranked(CardSummary::is_open);
    let top = &open[..open.len().min(ON_ONE_SCREEN)];
    let count = |keep: &dyn Fn(&CardSummary) -> bool| index.rows().filter(|row| keep(row)).count();
    let [pending, approved, flagged] = [ReviewState::Pending, ReviewState::Approved, ReviewState::Flagged]
        .map(|state| count(&|row| row.waits_as(state)));
    let waiting = |level: Level| count(&|row| row.waits_as(ReviewState::Pending) && row.level == level);
    let blocking = service.gate(None)?.blocking().filter(|row| row.is_open()).count();
    service.annotate();
    if out.json {
        let levels: serde_json::Map<_, _> =
            Level::ALL.iter().map(|&level| (level.to_string(), waiting(level).into())).collect();
        let cards = card::json_of_rows(service, top)?;
        return out.data(&json!({
            "recording": recording, "missing_hooks": missing, "skipped_hooks": skipped,
            "gate": gate_health == Health::Ok, "pending": pending,
            "approved": approved, "flagged": flagged, "blocking": blocking, "levels": levels, "top": cards,
        }));
    }

    let agents = match (recording.is_empty(), skipped.is_empty()) {
        (true, true) => "No agent's hooks are installed".to_owned(),
        (true, false) => "No agent is recorded".to_owned(),
        (false, _) => format!("Recording {}", recording.join(", ")),
    };
    let gate_is_skipped = gate_health == Health::Broken && pre_push::is_in_place(location);
    let gate = match gate_health {
        Health::Ok => (PLAIN, "pushes are gated."),
        Health::Off => (PLAIN, "pushes are not gated."),
        _ if gate_is_skipped => (RED, "git does not run the pre-push gate."),
        _ => (RED, "the pre-push gate has gone missing."),
    };
    out.put(line(PLAIN, format!("{agents}; ")).then(gate.0, gate.1));
    for (trouble, agents) in [("have gone missing for", &missing), ("are skipped by", &skipped)] {
        if !agents.is_empty() {
            let lost = format!("Hooks {trouble} {}.", agents.join(", "));
            out.put(line(RED, lost).and(" `git foreman doctor` says how to mend them."));
        }
    }
    let levels = Level::ALL.iter().rev().map(|&level| (waiting(level), level)).filter(|(count, _)| *count > 0);
    let levels = levels.map(|(count, level)| format!("{count} {level}")).collect::<Vec<_>>().join(", ");
    out.say(match (pending, approved + flagged) {
        (0, 0) if index.rows().next().is_none() => "No sessions yet.".to_owned(),
        (0, _) => format!("Nothing waits for review; {flagged} flagged, {approved} approved."),
        _ => format!("{pending} to review ({levels}); {flagged} flagged, {approved} approved."),
    });
    if !open.is_empty() {
        out.say("");
        print(out, service, top);
        out.say("");
        out.say(match blocking {
            0 => "None of these would stop a push.".to_owned(),
            _ => format!("{} would stop a push of its work.", text::count(blocking, "session")),
        });
        out.suggest(
            format!("git foreman show {}", session_argument(&index.abbreviator()(&open[0].session))),
            "the riskiest",
        );
    }
    if open.len() > ON_ONE_SCREEN {
        out.suggest("git foreman list", &format!("all {}", open.len()));
    }
    if gate_is_skipped {
        out.suggest("git foreman doctor", "see how to mend the gate");
    } else if recording.is_empty() && skipped.is_empty() || gate.0 == RED {
        out.suggest("git foreman init", "install the hooks");
    }
    Ok(Answer::Yes)
}
