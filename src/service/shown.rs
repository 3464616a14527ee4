//! What the terminal last showed a person of each card, so that `approve` signs nothing that they have not seen.
//!
//! A page of the inbox carries its card's state with it. A terminal cannot, so the state is kept here, as the blob of
//! the session's note at the time.

use std::{collections::BTreeMap, path::PathBuf};

use serde::{Deserialize, Serialize};

use super::Service;
use crate::{
    agents, cache,
    model::{Finding, Level, Oid, Rule, Verdict},
    review::Card,
};

/// How much of a card was shown.
#[derive(Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
pub enum Detail {
    /// Its lines in a list.
    Summary,
    /// The card or its diff.
    Whole,
}

/// By session: how much was shown, of which note, and with which rules switched off.
type Shown = BTreeMap<String, (Detail, Oid, Vec<Rule>)>;

/// How a card differs from the one that the person last saw.
#[derive(Serialize)]
pub struct News {
    pub session: String,
    pub level_before: Level,
    pub level: Level,
    pub findings: Vec<Finding>,
    /// The files that the agent has changed since.
    pub paths: Vec<String>,
    /// The notes of other people's new flags.
    pub flags: Vec<String>,
}

impl News {
    /// `None` if nothing has happened that an approval would cover.
    fn between(before: &Card, now: &Card, were_off: &[Rule]) -> Option<Self> {
        let was_shown = |finding: &Finding| {
            before.finding_keys.contains(&finding.key)
                && !(finding.rule.can_be_disabled() && were_off.contains(&finding.rule))
        };
        let is_new = |finding: &&Finding| finding.severity > Level::Low && !was_shown(finding);
        let findings: Vec<Finding> = now.findings.iter().filter(is_new).cloned().collect();
        let ends = |card: &Card| -> BTreeMap<_, _> {
            let files = card.assessment.files.iter();
            files.map(|file| (file.path.clone(), (file.added, file.segments.last().map(|last| last.after)))).collect()
        };
        let (old, new) = (ends(before), ends(now));
        let dropped = old.keys().filter(|path| !new.contains_key(*path));
        let paths = new.keys().filter(|path| old.get(*path) != new.get(*path)).chain(dropped).cloned().collect();
        let flags = now.opinions.iter().filter(|opinion| opinion.verdict == Verdict::Flag && !opinion.mine);
        let flags: Vec<String> = flags
            .filter(|flag| before.opinions.iter().all(|old| old.decision != flag.decision))
            .map(|flag| flag.decision.note.clone().unwrap_or_default())
            .collect();
        let moved_on = before.assessment.change != now.assessment.change || !findings.is_empty() || !flags.is_empty();
        let session = now.assessment.session.clone();
        moved_on.then_some(Self { session, level_before: before.level, level: now.level, findings, paths, flags })
    }
}

impl Service {
    fn shown_file(&self) -> PathBuf {
        self.workspace.repo.location.private_dir().join("shown")
    }

    /// Notes that the person has seen these cards as the index has them. What an agent reads does not count, and a
    /// line in a list does not stand in for a card that was read whole.
    pub fn mark_shown<'a>(&self, sessions: impl IntoIterator<Item = &'a str>, detail: Detail) {
        if agents::marker_in_environment().is_some() {
            return;
        }
        let mut shown: Shown = cache::read_compact(&self.shown_file()).unwrap_or_default();
        let mut changed = false;
        for session in sessions {
            let Ok(Some(note)) = self.index.note(&self.workspace, session) else { continue };
            if shown.get(session).is_none_or(|known| known.0 <= detail) {
                let state = (detail, note, self.workspace.config.rules.disable_rules.clone());
                changed |= shown.insert(session.to_owned(), state.clone()) != Some(state);
            }
        }
        if changed {
            cache::write_compact(&self.shown_file(), &shown);
        }
    }

    /// What has happened to these cards since the person last saw them. One that was never shown has no news.
    pub fn news(&self, cards: &[Card]) -> Vec<News> {
        let shown: Shown = cache::read_compact(&self.shown_file()).unwrap_or_default();
        let mut news = Vec::new();
        for card in cards {
            let Some((_, note, were_off)) = shown.get(&card.assessment.session) else { continue };
            // The blob is gone if the notes were rewritten and git has collected it.
            let Ok(records) = self.workspace.records_in(card.key, Some(*note)) else { continue };
            let before = Card::new(&records, &self.workspace.config.rules);
            news.extend(before.and_then(|before| News::between(&before, card, were_off)));
        }
        news
    }
}
