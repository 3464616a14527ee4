//! `blame`: each line with its session, and where that session's review stands.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::{
    cli::{
        Answer, here,
        output::{DIM, GREEN, Output, PLAIN, RED, YELLOW, line},
        repo_path,
    },
    model::{Oid, ReviewState},
    repo::StoredFile,
    review::Card,
    service::Service,
    team::{agent_trace, blame},
};

#[derive(clap::Args)]
pub struct Blame {
    file: PathBuf,
    /// Print a record in the Agent Trace format
    #[arg(long)]
    agent_trace: bool,
}

impl Blame {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let Service { workspace, index } = &*here()?;
        let (repo, path) = (&workspace.repo, repo_path(&workspace.repo.location, &self.file)?);
        let blame = blame::blame(workspace, index, &path)?;
        if self.agent_trace {
            // The lines are those of the work tree, so a revision is named only if it has this very file.
            let head = repo.reference("HEAD")?;
            let is_committed = repo.store_file(&path)? == StoredFile::File(repo.version_in(head, &path)?);
            return out.data(&agent_trace::record(&blame, &path, head.filter(|_| is_committed)));
        }
        let lines =
            || (1..).zip(&blame.lines).map(|(number, line)| (number, line, line.card.map(|card| &blame.cards[card])));
        if out.json {
            let describe = |(number, line, card): (usize, &blame::Line, Option<&Card>)| {
                let assessment = card.map(|card| &card.assessment);
                json!({
                    "line": number, "text": line.text, "commit": line.commit,
                    "session": assessment.map(|assessment| &assessment.session), "agent": assessment.map(|assessment| &assessment.agent),
                    "owner": assessment.map(|assessment| &assessment.owner), "trusted": card.map(|card| card.trusted),
                    "level": card.map(|card| card.level), "review": card.map(|card| card.review),
                    "reviewer": card.and_then(reviewer),
                })
            };
            return out.data(&lines().map(describe).collect::<Vec<_>>());
        }
        out.page();
        let name = index.abbreviator();
        let session = |card: Option<&Card>| card.map(|card| name(&card.assessment.session)).unwrap_or_default();
        let id_width = lines().map(|(.., card)| session(card).chars().count()).max().unwrap_or(0);
        let number_width = blame.lines.len().to_string().len();
        for (number, blamed, card) in lines() {
            let (style, review) = match card.map(|card| (card.trusted, card.review)) {
                None => (PLAIN, ""),
                Some((false, _)) => (RED, "untrusted"),
                Some((_, state @ ReviewState::Approved)) => (GREEN, state.as_str()),
                Some((_, state @ ReviewState::Flagged)) => (RED, state.as_str()),
                Some((_, state)) => (YELLOW, state.as_str()),
            };
            let commit =
                line(DIM, format!("{:<12} ", blamed.commit.map_or_else(|| "uncommitted".to_owned(), Oid::short)));
            let who = commit.then(YELLOW, format!("{:<id_width$} ", session(card))).then(style, format!("{review:<9}"));
            out.put(who.then(DIM, format!(" {number:>number_width$}) ")).and(&blamed.text));
        }
        Ok(Answer::Yes)
    }
}

fn reviewer(card: &Card) -> Option<&String> {
    card.verdict.as_ref().filter(|_| card.review != ReviewState::Pending).map(|verdict| &verdict.reviewer)
}
