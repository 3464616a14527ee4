//! Searching cards.

use anyhow::Result;

use super::CardSummary;
use crate::model::{Level, ReviewState, Rule};

/// Free words and `rule:`, `level:`, `agent:`, `branch:`, `owner:`, `repo:` and `review:` terms, all of which must match.
pub struct Query(Vec<(Option<String>, String)>);

impl Query {
    pub fn parse(query: &str) -> Result<Self> {
        let terms = query.to_lowercase();
        let terms = terms.split_whitespace().map(|term| match term.split_once(':') {
            Some((field @ ("rule" | "level" | "review" | "agent" | "branch" | "owner" | "repo"), value)) => {
                match field {
                    "level" => value.parse::<Level>().map(drop),
                    "review" => value.parse::<ReviewState>().map(drop),
                    "rule" if !Rule::ALL.iter().any(|rule| rule.as_str().contains(value)) => {
                        value.parse::<Rule>().map(drop)
                    }
                    _ => Ok(()),
                }
                .map_err(anyhow::Error::msg)?;
                Ok((Some(field.to_owned()), value.to_owned()))
            }
            _ => Ok((None, term.to_owned())),
        });
        Ok(Self(terms.collect::<Result<_>>()?))
    }

    /// Whether it has a term for this field, which then replaces a default.
    pub fn names(&self, name: &str) -> bool {
        self.0.iter().any(|(field, _)| field.as_deref() == Some(name))
    }

    /// Whether cards of the repository with this name can match.
    pub fn admits(&self, repository: &str) -> bool {
        self.0
            .iter()
            .all(|(field, value)| field.as_deref() != Some("repo") || repository.to_lowercase().contains(value))
    }

    pub fn matches(&self, row: &CardSummary, task: Option<&str>) -> bool {
        self.0.iter().all(|(field, value)| {
            let has = |text: &str| text.to_lowercase().contains(value);
            let rule = || row.rules.iter().any(|rule| has(rule.as_str()));
            let branch = || row.branches.iter().any(|branch| has(branch));
            match field.as_deref() {
                Some("rule") => rule(),
                Some("level") => row.level.as_str() == value,
                Some("review") => row.standing().as_str() == value,
                Some("repo") => true,
                Some("agent") => has(&row.agent),
                Some("owner") => has(&row.owner),
                Some(_) => branch(),
                None => {
                    let texts = [&row.session, &row.agent].into_iter().chain(&row.headline).chain(&row.paths);
                    texts.map(String::as_str).chain(task).any(has) || rule() || branch()
                }
            }
        })
    }
}
