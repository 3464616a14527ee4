//! Packs: records in files that are named after their content, so that they travel in commits and never conflict.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};

use super::records::{self, Record};
use crate::{
    error::problem,
    model::{Change, Oid},
    repo::Repo,
    text,
};

pub const DIR: &str = ".foreman-team/packs";
const EXTENSION: &str = ".records";
const NAME_DIGITS: usize = 32;

/// A pack in a commit.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct PackBlob {
    pub path: String,
    pub blob: Oid,
}

/// Whether a file has to be a pack: all in the folder do, but for hidden ones such as `.gitkeep`.
pub fn is_pack(path: &str) -> bool {
    path.strip_prefix(DIR).is_some_and(|rest| rest.starts_with('/') && !rest.starts_with("/."))
}

/// Whether a path has exactly the form of a pack's. Such a file is nobody's work, and its digests are not secrets.
pub fn is_well_named(path: &str) -> bool {
    let name = path.strip_prefix(DIR).and_then(|rest| rest.strip_prefix('/')?.strip_suffix(EXTENSION));
    name.is_some_and(|name| name.len() == NAME_DIGITS && name.bytes().all(|digit| digit.is_ascii_hexdigit()))
}

/// Selects the packs for git.
pub fn pathspec() -> String {
    format!("{DIR}/*{EXTENSION}")
}

/// The path and content of the pack of these lines.
pub fn assemble<'a>(lines: impl IntoIterator<Item = &'a [u8]>) -> (String, Vec<u8>) {
    let content = records::join(lines);
    (format!("{DIR}/{}{EXTENSION}", &text::digest(&content)[..NAME_DIGITS]), content)
}

/// The path that a pack with this content must have. Line endings and blank lines make no difference.
pub fn name_for(content: &[u8]) -> String {
    assemble(records::lines(content)).0
}

/// A pack's records, if it is whole and every signature matches. Who signed them is not looked at.
pub fn open(path: &str, content: &[u8]) -> Result<Vec<Record>> {
    let parse = |(line, number)| Record::parse(line).with_context(|| format!("record {number}"));
    let records = records::lines(content).zip(1..).map(parse).collect::<Result<_>>()?;
    ensure!(name_for(content) == path, "its content does not match its name");
    Ok(records)
}

/// The commits whose packs belong in the notes.
pub fn tips(repo: &Repo) -> Result<Vec<Oid>> {
    Ok(repo.reference("HEAD")?.into_iter().chain(repo.main_line()?.map(|line| line.tip)).collect())
}

impl PackBlob {
    pub fn read(&self, repo: &Repo) -> Result<Vec<u8>> {
        let missing = || problem!("{} is not in this clone", self.path; "git fetch --refetch --no-filter");
        repo.objects.blob(self.blob).with_context(missing)
    }

    /// The packs that the commit `new` has, and `old` has not.
    pub fn between(repo: &Repo, old: Option<Oid>, new: Option<Oid>) -> Result<Vec<Self>> {
        let objects = &repo.objects;
        let folder = |commit| {
            Ok::<_, anyhow::Error>(objects.folder_at(objects.tree_of(commit)?, DIR)?.unwrap_or(objects.empty_tree()))
        };
        let files = objects.diff(folder(old)?, folder(new)?)?.into_iter();
        let packs = files.filter_map(|file| Some(Self { path: format!("{DIR}/{}", file.path), blob: file.after?.id }));
        Ok(Self::fetched(repo, packs).collect())
    }

    /// The pack that a change leaves.
    pub fn after(change: &Change) -> Option<Self> {
        let blob = change.after.filter(|_| is_pack(&change.path))?.id;
        Some(Self { path: change.path.clone(), blob })
    }

    /// Every pack that the history of `tips` adds to that of `since`, whether or not it was pruned later.
    pub fn ever_in(repo: &Repo, tips: &[Oid], since: &[Oid]) -> Result<BTreeSet<Self>> {
        if tips.is_empty() {
            return Ok(BTreeSet::new());
        }
        let selection: Vec<_> =
            tips.iter().map(Oid::to_string).chain(since.iter().map(|id| format!("^{id}"))).collect();
        let options = "log --format= --raw --no-abbrev --no-renames --no-show-signature --no-follow --no-color \
                       --root --full-history --diff-filter=AM -z";
        let log = repo.location.git().args(options.split_whitespace()).args(selection).args(["--", DIR]).text()?;
        let fields: Vec<&str> = log.split('\0').collect();
        let pack =
            |pair: &[&str]| Some(Self { path: pair[1].to_owned(), blob: pair[0].split(' ').nth(3)?.parse().ok()? });
        Ok(Self::fetched(repo, fields.chunks_exact(2).filter_map(pack)).collect())
    }

    /// Keeps the `files` that are packs, and fetches them if this is a partial clone.
    fn fetched(repo: &Repo, files: impl Iterator<Item = Self>) -> impl Iterator<Item = Self> {
        let packs: Vec<Self> = files.filter(|file| is_pack(&file.path)).collect();
        repo.objects.fetch(packs.iter().map(|pack| pack.blob));
        packs.into_iter()
    }
}
