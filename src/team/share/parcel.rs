//! Choosing the records that may leave this machine: those of pushed work, and verdicts on other people's.

use std::collections::HashSet;

use anyhow::Result;
use gix::bstr::ByteSlice;

use super::Sharing;
use crate::{
    gate::{Gate, GateResult, range::Range},
    model::Oid,
    repo::Repo,
    store::records::{self, Record, Statement},
    text,
};

/// How far back a side branch is searched for work that was pushed without its records.
const SEARCHED: usize = 200;

#[derive(Default)]
pub struct Parcel {
    /// Records that the next push would choose again, if these cannot be sent.
    pub(super) records: Vec<Vec<u8>>,
    /// Records that are kept until they have been sent.
    pub(super) verdicts: Vec<Vec<u8>>,
    /// Each pushed commit that came with a session which CI would not find by its content.
    pub(super) brought: Vec<(Oid, String)>,
}

impl Parcel {
    /// The records of the current branch, as far as the remote has it.
    pub fn of_pushed_branch(sharing: &Sharing, gate: &Gate) -> Result<Self> {
        let mut parcel = Self::default();
        sharing.repo.location.branch().map(|branch| parcel.add_pushed(sharing, gate, &branch)).transpose()?;
        Ok(parcel)
    }

    pub fn has_verdicts(&self) -> bool {
        !self.verdicts.is_empty()
    }

    /// Adds what the gate goes by for a range that the remote has, or is getting. `is_pushed_now` tells the sessions
    /// whose work is new there.
    pub fn add_range(
        &mut self,
        sharing: &Sharing,
        gate: &Gate,
        range: &Range,
        is_pushed_now: impl Fn(&str) -> bool,
    ) -> Result<()> {
        let (workspace, GateResult { ruling, approved, .. }) = (gate.workspace, gate.judge(range)?);
        for judged in &ruling.sessions {
            let session = judged.session.as_str();
            let mut branches = gate.index.find(session).into_iter().flat_map(|row| &row.branches);
            let is_main_line = |branch: &str| sharing.main_line.as_ref().is_some_and(|line| line.branch == branch);
            let stayed = branches.all(|branch| range.branches.contains(branch) || is_main_line(branch));
            let is_whole = is_pushed_now(session) || stayed || !sharing.has(session)?;
            let note = workspace.note(Some(session))?;
            let lines = records::lines(&note).filter(|line| is_whole || is_verdict_on(line, range));
            self.records.extend(lines.map(<[u8]>::to_vec));
            if judged.found.is_none() || workspace.is_outsider() {
                self.brought.push((range.tip, session.to_owned()));
            }
        }
        let note = workspace.note(None)?;
        let lifts = |line: &[u8]| approved.iter().any(|key| line.contains_str(key));
        let wanted: Vec<&[u8]> =
            records::lines(&note).filter(|line| lifts(line) || is_verdict_on(line, range)).collect();
        if !wanted.is_empty() {
            let ranges = workspace.records(None)?;
            let ids: HashSet<&String> = ranges.verdicts().map(|(id, _)| id).collect();
            let standing = wanted.into_iter().filter(|line| Record::parse(line).is_ok_and(|it| ids.contains(&it.id)));
            self.records.extend(standing.map(<[u8]>::to_vec));
        }
        Ok(())
    }

    /// Adds the records of a branch as far as the remote has it.
    fn add_pushed(&mut self, sharing: &Sharing, gate: &Gate, branch: &str) -> Result<()> {
        let repo = &gate.workspace.repo;
        let pushed = repo.reference(&format!("refs/remotes/{}/{branch}", sharing.remote))?;
        let Some((line, tip)) = sharing.main_line.as_ref().zip(pushed) else { return Ok(()) };
        let range = Range { base: Some(line.tip), branches: vec![branch.to_owned()], ..Range::empty(tip) };
        let range = whole_branch(repo, range)?;
        if range.commits.is_empty() { Ok(()) } else { self.add_range(sharing, gate, &range, |_| false) }
    }

    /// Adds records that the user has just signed, unless they are about work that has not been pushed. `range` is what
    /// they are about, unless that is whole sessions. Returns whether all of them go.
    pub fn add_verdicts(
        &mut self,
        sharing: &Sharing,
        gate: &Gate,
        made: &[Record],
        range: Option<&Range>,
    ) -> Result<bool> {
        let (workspace, mut all) = (gate.workspace, true);
        if range.map(|range| is_pushed(sharing, range.tip)).transpose()? == Some(false) {
            return Ok(false);
        }
        let mut searched = HashSet::new();
        for record in made {
            let goes = match record.statement.session() {
                // A void names only an id, and must catch up with the approval that it takes back.
                None => range.is_some() || matches!(record.statement, Statement::Void { .. }),
                // The user's own session may have been judged again since its push, as at the end of its turn.
                Some(session) if range.is_none() && !gate.index.find(session)?.foreign => {
                    let branches = gate.index.find(session)?.branches.iter().cloned();
                    for branch in branches.chain(workspace.repo.location.branch()) {
                        if searched.insert(branch.clone()) {
                            self.add_pushed(sharing, gate, &branch)?;
                        }
                    }
                    sharing.has(session)? || self.records.contains(&record.line)
                }
                // Its work has been pushed, or it came from someone else.
                Some(session) => {
                    if !sharing.has(session)? {
                        self.verdicts.extend(records::lines(&workspace.note(Some(session))?).map(<[u8]>::to_vec));
                    }
                    true
                }
            };
            self.verdicts.extend(goes.then(|| record.line.clone()));
            all &= goes;
        }
        Ok(all)
    }
}

/// Whether a line is a verdict on the card of a range's branch.
fn is_verdict_on(line: &[u8], range: &Range) -> bool {
    let scope = || if let Statement::Review(review) = Record::skim(line)? { review.scope } else { None };
    line.contains_str("\"scope\"") && scope().is_some_and(|scope| range.branches.contains(&scope.branch))
}

/// A side branch's range, with the commits that the remote had before.
pub fn whole_branch(repo: &Repo, range: Range) -> Result<Range> {
    let Some(base) = range.base else { return Ok(range) };
    let latest = format!("-{}", SEARCHED + range.commits.len());
    Ok(Range { commits: repo.commits(&[latest, range.tip.to_string(), format!("^{base}")])?, ..range })
}

/// Whether a commit has left its maker's machine: the remote has it, or it is someone else's, as a fork's is.
fn is_pushed(sharing: &Sharing, commit: Oid) -> Result<bool> {
    let repo = sharing.repo;
    let is_others = |committer: &str| text::address(committer) != text::address(&repo.identity());
    let unpushed = [commit.to_string(), "--not".to_owned(), format!("--remotes={}", sharing.remote)];
    Ok(repo.credits(commit).is_some_and(|credits| is_others(&credits.committer)) || repo.count(&unpushed)? == 0)
}
