//! A person's signed approval of one revision, for one run. It approves none of the run's cards.
//!
//! Approvals have notes of their own, so that no reader of the session records meets a statement that it does not know.

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    event::Event,
    journal::Journal,
    refusal,
    revise::{self, Changes},
    revision::{Plan, Revision},
    state::Flow,
    worktree::{Fingerprint, Observation, Worktree},
};
use crate::{
    error::problem,
    model::Oid,
    repo::notes::{Notes, Subject},
    review::{
        Workspace,
        diff::{Comparison, DiffHunk},
    },
    store::{keys::Role, records},
    text,
};

const REF: &str = "refs/notes/foreman/flows";
const NAMESPACE: &str = "foreman-flow";

/// What an approval covers.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub flow: String,
    pub revision: usize,
    pub hash: String,
    /// The commit that the user's checkout is at.
    pub base: Oid,
    /// Of the managed worktree, if the run will reuse one.
    pub fingerprint: Option<Fingerprint>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Statement {
    FlowApproval {
        #[serde(flatten)]
        terms: Terms,
        reviewer: String,
        at: Timestamp,
    },
}

/// A revision as a person must see it before approving.
#[derive(Serialize)]
pub struct Preview {
    #[serde(flatten)]
    pub revision: Revision,
    pub hash: String,
    /// From the previous revision's source.
    pub diff: Vec<DiffHunk>,
    /// What else differs from that revision.
    pub changes: Vec<Change>,
    #[serde(skip)]
    pub(super) earlier: Option<Plan>,
    /// `None` in a repository without commits.
    pub base: Option<Oid>,
    pub worktree: Option<Reused>,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct Change {
    pub setting: String,
    pub before: Value,
    pub after: Value,
}

/// The worktree that a run would go on in, and what it holds.
#[derive(Serialize)]
pub struct Reused {
    #[serde(flatten)]
    pub worktree: Worktree,
    #[serde(flatten)]
    pub found: Observation,
}

/// The source has a diff of its own, and the calls and phases are read from it.
fn changes(old: &Plan, new: &Plan) -> Vec<Change> {
    let (old, Value::Object(new)) = (json!(old), json!(new)) else { return Vec::new() };
    let settings = new
        .into_iter()
        .filter(|(name, value)| old[name] != *value && !["source", "calls", "phases"].contains(&&**name));
    settings.map(|(setting, after)| Change { before: old[&setting].clone(), setting, after }).collect()
}

impl Preview {
    /// Previews any revision, without changing the flow.
    pub fn of(workspace: &Workspace, flow: &Flow, revision: &Revision) -> Result<Self> {
        let (plan, base) = (&revision.plan, workspace.repo.reference("HEAD")?);
        let earlier = flow.revision(revision.number - 1).ok().map(|earlier| &earlier.plan);
        let reused = flow.live_worktree().filter(|_| plan.writes());
        let mut warnings = Vec::new();
        if plan.writes() {
            let edits = Observation::of(&workspace.repo, workspace.repo.objects.tree_of(base)?)?.changed_files;
            let warning = format!("uncommitted edits are not carried over to the worktree: {}", text::some_of(&edits));
            warnings.extend((!edits.is_empty()).then_some(warning));
        } else if flow.live_worktree().is_some() {
            warnings.push("it has no writers, so it reads this checkout and not the flow's worktree".to_owned());
        }
        if let Some(worktree) = reused.filter(|worktree| Some(worktree.base) != base) {
            warnings.push(format!("the worktree was made from {}, and stays as it is", worktree.base.short()));
        }
        Ok(Self {
            hash: revision.hash(),
            changes: earlier.map(|old| changes(old, plan)).unwrap_or_default(),
            diff: earlier
                .map(|old| Comparison::new(old.source.as_bytes(), plan.source.as_bytes()).hunks())
                .unwrap_or_default(),
            worktree: reused.map(|it| it.observe().map(|found| Reused { worktree: it.clone(), found })).transpose()?,
            earlier: earlier.cloned(),
            revision: revision.clone(),
            base,
            warnings,
        })
    }

    /// The current revision, after appending one if the managed skills or the user's limits have changed.
    pub fn for_approval(workspace: &Workspace, name: &str) -> Result<Self> {
        require_unaltered(&Journal::open(&workspace.repo.location, name)?.flow)?;
        let revision = revise::set(workspace, name, &Changes::default())?.revision;
        Self::of(workspace, &Journal::open(&workspace.repo.location, name)?.flow, &revision)
    }

    /// A digest of all that the preview shows, so that [`approve`] signs nothing else.
    pub fn digest(&self) -> String {
        text::short_digest([json!(self.terms().ok()).to_string()])
    }

    pub(super) fn terms(&self) -> Result<Terms> {
        Ok(Terms {
            flow: self.revision.flow.clone(),
            revision: self.revision.number,
            hash: self.hash.clone(),
            base: self
                .base
                .with_context(|| problem!("this repository has no commit to run from"; "make a first commit"))?,
            fingerprint: self.worktree.as_ref().map(|reused| reused.found.fingerprint),
        })
    }
}

/// Signs what a person saw, given as its [`Preview::digest`]. The caller makes sure that it is a person.
pub fn approve(workspace: &Workspace, name: &str, seen: &str) -> Result<Terms> {
    let preview = Preview::for_approval(workspace, name)?;
    let (terms, plan) = (preview.terms()?, &preview.revision.plan);
    let moved_on =
        || refusal(format!("flow {name} has changed since it was shown"), "look at it again, and approve that");
    if preview.digest() != seen {
        return Err(moved_on());
    }
    let unassigned = plan.unassigned();
    if !unassigned.is_empty() {
        let hint =
            format!("choose one with `git foreman flow set {name} --cli claude`, or `--cli ID=codex` for one node");
        return Err(refusal(format!("no agent CLI is assigned to {}", text::some_of(&unassigned)), hint));
    }
    let statement =
        Statement::FlowApproval { terms: terms.clone(), reviewer: workspace.repo.identity(), at: Timestamp::now() };
    let (id, line, _) = records::signed_line(&statement, NAMESPACE, &workspace.signer(Role::Reviewer)?)?;
    let add = |_, note: &[u8]| Ok(records::join(records::lines(note).chain([line.as_slice()])));
    Notes::new(&workspace.repo, REF).update(&[subject(&terms.flow)], "Approve a flow", add)?;
    Journal::open(&workspace.repo.location, name)?.update(|flow| {
        let is_current = flow.current().is_some_and(|current| current.hash() == terms.hash);
        is_current.then_some(Some(Event::Approved { id })).ok_or_else(moved_on)
    })?;
    Ok(terms)
}

fn subject(flow: &str) -> Subject {
    Subject::Named(format!("git foreman flow {flow}\n"))
}

fn require_unaltered(flow: &Flow) -> Result<()> {
    let Some(line) = flow.altered else { return Ok(()) };
    let hint = format!("add its source again with `git foreman flow add FILE --flow {}`, and approve that", flow.name);
    Err(refusal(format!("the journal of flow {} was altered at line {line}", flow.name), hint))
}

/// A refusal that a new approval would lift.
pub(super) fn unapproved(flow: &Flow, cause: impl std::fmt::Display) -> anyhow::Error {
    refusal(cause, format!("a person approves it with `git foreman flow approve {}`", flow.name))
}

/// The terms of an approval, if a trusted reviewer signed it and it is of the current revision as that is stored.
pub(super) fn verified(workspace: &Workspace, flow: &Flow, id: &str) -> Result<Terms> {
    require_unaltered(flow)?;
    let (revision, notes) = (flow.require_current()?, Notes::new(&workspace.repo, REF));
    let note = notes.read(notes.find(notes.tip()?, notes.key(&subject(&flow.name))?)?)?;
    let trusted = records::lines(&note).find_map(|line| {
        let (found, Statement::FlowApproval { terms, at, .. }, key) =
            records::verified_line(line, |_| NAMESPACE).ok()?;
        workspace.trust.holder(NAMESPACE, &key, at).filter(|_| found == id).map(|_| terms)
    });
    let what = format!("revision {} of {}", revision.number, flow.name);
    match trusted {
        None => {
            Err(unapproved(flow, format!("the approval of {what} is missing, damaged or not signed by a trusted key")))
        }
        Some(terms) if terms.hash != revision.hash() => {
            Err(unapproved(flow, format!("{what} was altered after its approval")))
        }
        Some(terms) => Ok(terms),
    }
}
