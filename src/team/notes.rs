//! Exchanging the notes with a remote: fetch, union, push, and again if someone else was quicker. Never by force.

use std::{collections::BTreeMap, thread, time::Duration};

use anyhow::{Context, Result};

use crate::{
    error::problem,
    gate::annotate,
    model::Oid,
    repo::{
        Repo,
        git::Git,
        main_line::refs_in,
        notes::{Notes, Subject},
    },
    store::{self, records},
};

const ATTEMPTS: usize = 12;
/// How often a push may fail while the remote does not move. Such a failure is not a race, so more tries are useless.
const ATTEMPTS_UNRACED: usize = 3;

/// Merges our note and theirs.
type Merge = fn(&[u8], &[u8]) -> Vec<u8>;

/// The remote that the current branch follows, or else the only one, or else `origin`.
pub fn remote(repo: &Repo) -> Result<String> {
    let followed = repo.location.branch().and_then(|branch| repo.setting(&format!("branch.{branch}.remote")));
    let listed = repo.location.git().args(["remote"]).text()?;
    let names: Vec<&str> = listed.lines().collect();
    let known = [followed.as_deref(), Some("origin")].into_iter().flatten().find(|name| names.contains(name));
    let remote = known.or(names.first().copied()).map(str::to_owned);
    remote.with_context(|| problem!("there is no remote to exchange notes with"; "git remote add origin URL"))
}

pub fn exchange(repo: &Repo, remote: &str) -> Result<()> {
    store::prepare(&repo.location)?;
    // The commit notes are only an index that can be rebuilt, so the remote's version simply wins.
    let refs: [(&'static str, Merge); 2] =
        [(records::REF, records::union), (annotate::REF, |_, theirs| theirs.to_vec())];
    for (name, merge) in refs {
        exchange_ref(repo, remote, name, merge).with_context(|| {
            problem!("cannot exchange {name} with {remote}"; "check that you may push there; packs work without that")
        })?;
    }
    Ok(())
}

fn exchange_ref(repo: &Repo, remote: &str, name: &'static str, merge: Merge) -> Result<()> {
    despite_races(|| {
        let theirs = list(repo.location.git(), remote, [name])?.get(name).copied();
        if theirs.is_some() && theirs != repo.reference(name)? {
            download(repo.location.git(), remote, name)?;
        }
        let sent = theirs.map_or(Ok(()), |theirs| merge_in(repo, name, theirs, merge)).and_then(|()| {
            let Some(ours) = repo.reference(name)?.filter(|&ours| Some(ours) != theirs) else { return Ok(()) };
            let push = ["push", "--quiet", "--no-follow-tags", "--", remote, &format!("{ours}:{name}")];
            repo.location.git().args(push).bytes().map(drop)
        });
        Ok((theirs, sent))
    })
}

/// Tries a push again while others are quicker. `attempt` gives the remote's tip that it built on, and how it went.
pub(super) fn despite_races<T>(attempt: impl Fn() -> Result<(Option<Oid>, Result<T>)>) -> Result<T> {
    let mut seen = Vec::new();
    loop {
        let (theirs, sent) = attempt()?;
        seen.push(theirs);
        let unraced = seen.iter().filter(|&&tip| tip == theirs).count();
        if sent.is_ok() || seen.len() == ATTEMPTS || unraced == ATTEMPTS_UNRACED {
            return sent;
        }
        thread::sleep(Duration::from_millis(50 * seen.len() as u64));
    }
}

/// The tips of those of some refs that a remote has.
pub(super) fn list<'a>(
    git: Git,
    remote: &str,
    names: impl IntoIterator<Item = &'a str>,
) -> Result<BTreeMap<String, Oid>> {
    Ok(refs_in(&git.args(["ls-remote", "--", remote]).args(names).text()?, ""))
}

/// Brings the objects of a remote's ref into this clone. No ref is written.
pub(super) fn download(git: Git, remote: &str, name: &str) -> Result<()> {
    let fetch = "fetch --quiet --no-tags --no-write-fetch-head --no-filter --no-recurse-submodules \
                 --no-auto-maintenance --refmap= --";
    git.args(fetch.split_whitespace()).args([remote, name]).bytes().map(drop)
}

/// Makes our notes hold theirs, and descend from them. What they deleted stays: it may be a flag.
fn merge_in(repo: &Repo, name: &'static str, theirs: Oid, merge: Merge) -> Result<()> {
    let (notes, git) = (Notes::new(repo, name), || repo.location.git());
    notes.advance(|ours| Ok(ours.is_none().then_some(theirs)))?;
    let ours = notes.tip()?.unwrap_or(theirs);
    let base = git().args(["merge-base", &ours.to_string(), &theirs.to_string()]).text();
    let base: Option<Oid> = base.ok().and_then(|base| base.parse().ok());
    if base == Some(theirs) {
        return Ok(());
    }
    let changed = notes.changed(base, Some(theirs))?.into_iter().filter(|(_, note)| note.is_some());
    let (subjects, blobs): (Vec<_>, Vec<_>) = changed.map(|(key, note)| (Subject::Object(key), note)).unzip();
    notes.update(&subjects, "Merge notes", |index, note| Ok(merge(note, &notes.read(blobs[index])?)))?;

    notes.advance(|ours| {
        let tree = repo.objects.tree_of(ours)?;
        // With nothing to add, another merge commit would only give every other clone something to merge.
        if tree == repo.objects.tree_of(Some(theirs))? {
            return Ok(Some(theirs));
        }
        notes.commit(tree.0, ours.into_iter().chain([theirs]), "Merge notes").map(Some)
    })
}
