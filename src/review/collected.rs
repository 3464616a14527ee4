//! Sessions whose snapshots `gc` has removed. What was sealed of a file stands for as long as its versions do.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
    fs,
    path::PathBuf,
};

use anyhow::{Context, Result, ensure};

use super::Workspace;
use crate::{
    error::problem,
    judge::{self, Blobs},
    model::{Assessment, FileChange, FileKind, Finding, Oid, Version},
    repo::{Location, Objects},
    secrets::Allowlist,
    store::journal::{self, Journal},
};

pub const CAUSE: &str = "`git foreman gc` removed this session's snapshots";

fn markers(location: &Location) -> PathBuf {
    location.private_dir().join("collected")
}

pub(super) fn mark(location: &Location, session: &str) -> Result<()> {
    let dir = markers(location);
    let marked = fs::create_dir_all(&dir).and_then(|()| fs::write(dir.join(journal::name(session)), ""));
    marked.with_context(|| format!("cannot write to {}", dir.display()))
}

/// A store from which nothing counts as lost.
struct Thinned<'a>(&'a Objects);

impl Blobs for Thinned<'_> {
    fn read(&self, id: Oid) -> Option<Vec<u8>> {
        self.0.blob(id)
    }

    fn is_lost(&self, _: Oid) -> bool {
        false
    }

    fn committed(&self, commit: Option<Oid>, path: &str) -> Option<Option<Version>> {
        self.0.committed(commit, path)
    }

    fn files(&self, tree: Oid) -> std::collections::BTreeMap<String, Version> {
        self.0.files(tree)
    }
}

fn ends(file: &FileChange) -> impl Iterator<Item = Option<Version>> {
    file.forms().flat_map(|form| [form.before, form.after])
}

impl Workspace {
    pub fn is_collected(&self, session: &str) -> bool {
        markers(&self.repo.location).join(journal::name(session)).exists()
    }

    pub fn lacks_any(&self, versions: impl IntoIterator<Item = Option<Version>>) -> bool {
        let mut files = versions.into_iter().flatten().filter(|version| version.kind != FileKind::Submodule);
        files.any(|version| self.repo.objects.is_lost(version.id))
    }

    /// Refuses if `gc` is why something is missing.
    pub(super) fn require_snapshots(&self, session: &str, is_missing: impl FnOnce() -> bool) -> Result<()> {
        ensure!(
            !(self.is_collected(session) && is_missing()),
            problem!(
                "{CAUSE}";
                "what it committed is still in git: `git foreman diff` shows that, and `git revert` takes it back"
            )
        );
        Ok(())
    }

    pub(super) fn judge_collected(
        &self,
        journal: &Journal,
        sealed: &Assessment,
        allow: &Allowlist,
    ) -> Result<Assessment> {
        let mut assessment = judge::judge(journal, &Thinned(&self.repo.objects), &self.config.rules, allow)?;
        let known: HashMap<&str, _> = sealed.files.iter().map(|file| (file.path.as_str(), file)).collect();
        let (mut unchanged, mut gaps) = (HashSet::new(), Vec::new());
        for file in &mut assessment.files {
            match known.get(file.path.as_str()).filter(|old| ends(old).eq(ends(file))) {
                Some(&old) => {
                    *file = FileChange { restored: file.restored, ..old.clone() };
                    unchanged.insert(old.path.as_str());
                }
                None if self.lacks_any(ends(file)) => {
                    gaps.push(Finding::gap(format!("{} was edited again, but {CAUSE}", file.path)));
                }
                None => {}
            }
        }
        let is_settled = |finding: &Finding| finding.path.as_deref().is_some_and(|path| unchanged.contains(path));
        assessment.findings.retain(|finding| !is_settled(finding));
        assessment.findings.extend(sealed.findings.iter().filter(|finding| is_settled(finding)).cloned().chain(gaps));
        assessment.findings.sort_by_key(|finding| (Reverse(finding.severity), finding.rule));
        Ok(assessment)
    }
}
