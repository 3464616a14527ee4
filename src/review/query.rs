//! Searching cards.

use anyhow::{Context, Result};
use jiff::{civil::Date, tz::TimeZone};

use super::{CardSummary, conversations::Conversations, index::Index};
use crate::{
    model::{Level, ReviewState, Rule},
    repo::Location,
    store::{home::Home, repositories},
};

/// Terms that must all match, in any letter case.
pub struct Query(Vec<Term>);

enum Term {
    /// A word, or a phrase in quotes.
    Text(String),
    Rule(String),
    Level(Level),
    Review(ReviewState),
    Agent(String),
    Branch(String),
    Owner(String),
    /// The whole name if some repository has it, and otherwise a part of one.
    Repo {
        name: String,
        is_whole: bool,
    },
    /// The first and last day of the session's last step.
    Since(Date),
    Until(Date),
}

impl Term {
    fn parse(term: &str, home: &Home) -> Result<Self> {
        let unquoted = |text: &str| text.replace('"', "");
        let Some((field, value)) = term.split_once(':') else { return Ok(Self::Text(unquoted(term))) };
        let value = unquoted(value);
        let date = || value.parse::<Date>().ok().with_context(|| format!("`{value}` is not a date such as 2026-03-31"));
        Ok(match field {
            "level" => Self::Level(value.parse().map_err(anyhow::Error::msg)?),
            "review" => Self::Review(value.parse().map_err(anyhow::Error::msg)?),
            "rule" if Rule::ALL.iter().any(|rule| rule.as_str().contains(&value)) => Self::Rule(value),
            "rule" => Self::Rule(value.parse::<Rule>().map_err(anyhow::Error::msg)?.to_string()),
            "agent" => Self::Agent(value),
            "branch" => Self::Branch(value),
            "owner" => Self::Owner(value),
            "repo" => {
                let is_whole = repositories::known(home).iter().any(|known| folded(&known.name()) == value);
                Self::Repo { name: value, is_whole }
            }
            "since" => Self::Since(date()?),
            "until" => Self::Until(date()?),
            _ => Self::Text(unquoted(term)),
        })
    }
}

/// Text as it is compared: in lower case, with one space between words.
pub(super) fn folded(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

/// A value as a term must spell it.
pub fn quoted(value: &str) -> String {
    if value.contains([' ', ':']) { format!("\"{value}\"") } else { value.to_owned() }
}

impl Query {
    pub fn parse(query: &str, home: &Home) -> Result<Self> {
        // A phone's keyboard types curled quotes.
        let (query, mut in_quotes) = (folded(query).replace(['“', '”'], "\""), false);
        let terms = query.split(|c| {
            in_quotes ^= c == '"';
            c == ' ' && !in_quotes
        });
        terms.filter(|term| !term.is_empty()).map(|term| Term::parse(term, home)).collect::<Result<_>>().map(Self)
    }

    /// Whether it says which repositories to search, which replaces the default.
    pub fn names_repo(&self) -> bool {
        self.0.iter().any(|term| matches!(term, Term::Repo { .. }))
    }

    /// The same, for the state of review.
    pub fn names_review(&self) -> bool {
        self.0.iter().any(|term| matches!(term, Term::Review(_)))
    }

    /// Whether cards of this repository can match.
    pub fn admits(&self, repository: &Location) -> bool {
        let own = folded(&repository.name());
        self.0.iter().all(|term| match term {
            Term::Repo { name, is_whole: true } => own == *name,
            Term::Repo { name, .. } => own.contains(name),
            _ => true,
        })
    }

    /// The cards of a repository that match, by rank.
    pub fn find<'a>(&self, repository: &Location, index: &'a Index) -> Vec<&'a CardSummary> {
        if !self.admits(repository) {
            return Vec::new();
        }
        let has_text = self.0.iter().any(|term| matches!(term, Term::Text(_)));
        let conversations = if has_text { Conversations::read(repository) } else { Conversations::default() };
        let zone = TimeZone::system();
        index.ranked(|row| self.0.iter().all(|term| matches(term, row, &conversations, &zone)))
    }
}

fn matches(term: &Term, row: &CardSummary, conversations: &Conversations, zone: &TimeZone) -> bool {
    let has = |text: &str, value: &str| text.to_lowercase().contains(value);
    let rule = |value: &str| row.rules.iter().any(|rule| has(rule.as_str(), value));
    match term {
        Term::Rule(value) => rule(value),
        Term::Level(level) => row.level == *level,
        Term::Review(state) => row.standing() == *state,
        Term::Agent(value) => has(&row.agent, value),
        Term::Owner(value) => has(&row.owner, value),
        Term::Branch(value) => row.branches.iter().any(|branch| has(branch, value)),
        Term::Repo { .. } => true,
        Term::Since(day) => zone.to_datetime(row.updated).date() >= *day,
        Term::Until(day) => zone.to_datetime(row.updated).date() <= *day,
        Term::Text(value) => {
            let texts = [&row.session, &row.agent].into_iter().chain(&row.headline);
            texts.chain(&row.paths).chain(&row.branches).any(|text| has(text, value))
                || rule(value)
                || conversations.of(&row.session).contains(value)
        }
    }
}
