//! Exchanging the notes with a remote: fetch, union, push, and again if someone else was quicker. Never by force.

use std::{thread, time::Duration};

use anyhow::{Context, Result};

use crate::{
    error::problem,
    gate::annotate,
    model::Oid,
    repo::{
        Repo,
        notes::{Notes, Subject},
    },
    store::{self, records},
};

const ATTEMPTS: u64 = 12;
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
    let mut seen = Vec::new();
    for attempt in 1.. {
        let theirs = fetch(repo, remote, name)?;
        let sent = theirs.map_or(Ok(()), |theirs| merge_in(repo, name, theirs, merge)).and_then(|()| {
            let Some(ours) = repo.reference(name)?.filter(|&ours| Some(ours) != theirs) else { return Ok(()) };
            let push = ["push", "--quiet", "--no-follow-tags", "--", remote, &format!("{ours}:{name}")];
            repo.location.git().args(push).bytes().map(drop)
        });
        seen.push(theirs);
        let unraced = seen.iter().filter(|&&tip| tip == theirs).count();
        match sent {
            Err(_) if attempt < ATTEMPTS && unraced < ATTEMPTS_UNRACED => {
                thread::sleep(Duration::from_millis(50 * attempt))
            }
            sent => return sent,
        }
    }
    Ok(())
}

/// The remote's tip, with its objects in this clone. No ref is written.
fn fetch(repo: &Repo, remote: &str, name: &str) -> Result<Option<Oid>> {
    let listed = repo.location.git().args(["ls-remote", "--", remote, name]).text()?;
    let mut refs = listed.lines().filter_map(|line| line.split_once('\t'));
    let Some((tip, _)) = refs.find(|(_, listed)| *listed == name) else { return Ok(None) };
    if repo.reference(name)? != Some(tip.parse()?) {
        let fetch =
            ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-filter", "--refmap=", "--", remote, name];
        repo.location.git().args(fetch).bytes()?;
    }
    Ok(Some(tip.parse()?))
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
