//! The gate's answer, as data, so that text, JSON and what an agent is told cannot drift apart.

use std::collections::BTreeMap;

use std::path::PathBuf;

use serde::Serialize;

use super::{Part, link::Match};
use crate::{
    model::{Finding, Level, Oid, ReviewState, Rule},
    review::CardSummary,
    store::{config::POLICY, team::ROSTER},
    text,
};

/// What an agent is told to do about a refusal. Approving, or going round the gate, would count as tampering.
pub const ASK_THE_USER: &str = "Stop here, and ask the user to review this. Only they can let it through.";

#[derive(Serialize)]
pub struct Ruling {
    pub level: Level,
    pub commits: usize,
    /// The sessions that were judged.
    pub sessions: Vec<Judged>,
    /// What the range holds of each of them, in the same order. Only the ruling on one range has these.
    #[serde(skip)]
    pub parts: Vec<Part>,
    /// For each of those, the indices of the commits that hold its change, and how well they match.
    #[serde(skip)]
    pub matches: Vec<BTreeMap<usize, Match>>,
    pub refusals: Vec<Refusal>,
    /// The flagged sessions whose work may be in the range, though it cannot be found there. They refuse nothing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unfound: Vec<String>,
    /// What a scan of the range finds, and no card or refusal tells. It refuses nothing.
    #[serde(rename = "findings", skip_serializing_if = "Vec::is_empty")]
    pub diff_findings: Vec<Finding>,
}

#[derive(Serialize)]
pub struct Judged {
    pub session: String,
    pub level: Level,
    pub review: ReviewState,
    /// How well the range matches its change. `None` if it counts without a link, as for the branch that it ran on.
    #[serde(rename = "match")]
    pub found: Option<Match>,
    /// If an outer repository recorded it, that one's work tree, where it is reviewed.
    #[serde(skip)]
    pub recorded_in: Option<PathBuf>,
}

impl Judged {
    pub fn new(row: &CardSummary, found: Option<Match>) -> Self {
        Self { session: row.session.clone(), level: row.level, review: row.review, found, recorded_in: None }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "reason", rename_all = "snake_case")]
pub enum Refusal {
    Flagged {
        session: String,
        note: Option<String>,
    },
    Unapproved {
        session: String,
        level: Level,
        reopened: bool,
        headline: Option<String>,
    },
    /// Approved lines were changed outside any recorded session.
    Altered {
        session: String,
        path: String,
        line: Option<usize>,
        key: String,
        range: String,
    },
    /// A finding in changes that no session accounts for.
    Unaccounted {
        commit: Oid,
        finding: Finding,
        range: String,
    },
}

impl Refusal {
    /// The key by which `approve --range` names it, if that can lift it.
    pub fn key(&self) -> Option<&str> {
        match self {
            Self::Altered { key, .. } | Self::Unaccounted { finding: Finding { key, .. }, .. } => Some(key),
            Self::Flagged { .. } | Self::Unapproved { .. } => None,
        }
    }

    pub fn finding(&self) -> Option<&Finding> {
        if let Self::Unaccounted { finding, .. } = self { Some(finding) } else { None }
    }

    /// The session that it is about, if it is about one.
    pub fn session(&self) -> Option<&str> {
        match self {
            Self::Flagged { session, .. } | Self::Unapproved { session, .. } | Self::Altered { session, .. } => {
                Some(session)
            }
            Self::Unaccounted { .. } => None,
        }
    }

    /// Whether it is for a change to the team's roster or policy.
    pub fn is_team_change(&self) -> bool {
        matches!(self, Self::Unaccounted { finding: Finding { rule: Rule::SensitivePath, path: Some(path), .. }, .. }
            if path == ROSTER || path == POLICY)
    }

    /// Says why, in one line. `name` gives a session id as it is shown.
    pub fn cause(&self, name: &dyn Fn(&str) -> String) -> String {
        let then = |text: &Option<String>| {
            text.as_ref().map(|text| format!(": {}", text::clip(text, 200))).unwrap_or_default()
        };
        match self {
            Self::Flagged { session, note } => format!("session {} is flagged{}", name(session), then(note)),
            Self::Unapproved { session, level, reopened, headline } => {
                let state = if *reopened { "has changed since its approval" } else { "is not approved" };
                format!("session {} is {level} and {state}{}", name(session), then(headline))
            }
            Self::Altered { session, path, line, .. } => {
                let place = line.map(|line| format!(" near line {line}")).unwrap_or_default();
                format!(
                    "{path} changed since approval of session {}{place}, outside any recorded session",
                    name(session)
                )
            }
            Self::Unaccounted { commit, finding, .. } => {
                format!("commit {}: {}: {}", commit.short(), finding.rule, finding.detail)
            }
        }
    }

    /// Commands to paste: one to look, one to let it through.
    pub fn way_out(&self, name: &dyn Fn(&str) -> String) -> [String; 2] {
        match self {
            Self::Flagged { session, .. } | Self::Unapproved { session, .. } => {
                ["show", "approve"].map(|verb| format!("git foreman {verb} {}", session_argument(&name(session))))
            }
            Self::Altered { path, range, .. } => {
                [format!("git log -p {} -- {}", text::shell_word(range), text::shell_word(path)), approve_range(range)]
            }
            Self::Unaccounted { commit, range, .. } => [format!("git show {}", commit.short()), approve_range(range)],
        }
    }
}

fn approve_range(range: &str) -> String {
    format!("git foreman approve --range {}", text::shell_word(range))
}

/// An id as a command's last argument.
pub fn session_argument(id: &str) -> String {
    format!("{}{}", if id.starts_with('-') { "-- " } else { "" }, text::shell_word(id))
}

impl Ruling {
    pub fn new(level: Level, commits: usize) -> Self {
        Self {
            level,
            commits,
            sessions: Vec::new(),
            parts: Vec::new(),
            matches: Vec::new(),
            refusals: Vec::new(),
            unfound: Vec::new(),
            diff_findings: Vec::new(),
        }
    }

    pub fn passes(&self) -> bool {
        self.refusals.is_empty()
    }

    /// A line for each flagged session whose work cannot be found.
    pub fn warnings(&self, name: &dyn Fn(&str) -> String) -> Vec<String> {
        let warning = |session: &String| {
            format!(
                "session {} is flagged; its work was not found in these commits, but may be there rewritten",
                name(session)
            )
        };
        self.unfound.iter().map(warning).collect()
    }

    /// A refusal's way out. For a session that an outer repository recorded, the commands run there.
    pub fn way_out(&self, refusal: &Refusal, name: &dyn Fn(&str) -> String) -> [String; 2] {
        let judged =
            self.sessions.iter().find(|judged| refusal.key().is_none() && refusal.session() == Some(&judged.session));
        let elsewhere = judged.and_then(|judged| judged.recorded_in.as_ref());
        refusal.way_out(name).map(|command| match elsewhere {
            Some(root) => command.replacen("git", &format!("git -C {}", text::shell_word(&root.to_string_lossy())), 1),
            None => command,
        })
    }

    /// Joins the rulings on the refs of one push.
    pub fn and(mut self, other: Self) -> Self {
        self.commits += other.commits;
        self.unfound.retain(|session| !other.unfound.contains(session));
        self.unfound.extend(other.unfound);
        for session in other.sessions {
            if self.sessions.iter().all(|known| known.session != session.session) {
                self.sessions.push(session);
            }
        }
        for refusal in other.refusals {
            if !self.refusals.contains(&refusal) {
                self.refusals.push(refusal);
            }
        }
        self
    }
}
