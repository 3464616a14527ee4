//! Which session wrote each line: git finds the commit, and content finds the session, so a squash loses nothing.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
    ops::Range,
};

use anyhow::{Context, Result, bail, ensure};
use gix::bstr::ByteSlice;

use crate::{
    error::problem,
    gate::link::{self, Contents, Linker, Traces},
    layout::Syntax,
    lines,
    model::{Change, Hunk, Oid, Segment, Version, id_of},
    repo::{Repo, StoredFile, history::Commit},
    review::{Card, CardSummary, Workspace, index::Index},
    secrets, store, text,
};

/// How many of the latest sessions that changed only other files are searched for lines that were moved.
const MAX_OTHER_SESSIONS: usize = 200;

pub struct Blame {
    pub lines: Vec<Line>,
    pub cards: Vec<Card>,
}

pub struct Line {
    /// With secrets masked.
    pub text: String,
    /// `None` if it is not committed yet.
    pub commit: Option<Oid>,
    /// An index into [`Blame::cards`].
    pub card: Option<usize>,
}

/// Where git found a line to be written: the commit, the file's name in it, and the line's index there.
type Origin = (Option<Oid>, String, usize);

pub fn blame(workspace: &Workspace, index: &Index, path: &str) -> Result<Blame> {
    let repo = &workspace.repo;
    store::prepare(&repo.location)?;
    let StoredFile::File(Some(now)) = repo.store_file(path)? else {
        bail!(problem!("{path} is no file that git would commit"; "name a file of the work tree that is not ignored"));
    };
    let content = repo.objects.blob(now.id).with_context(|| format!("{path} has no lines that can be shown"))?;
    ensure!(
        !lines::is_binary(&content),
        problem!("{path} is binary, and has no lines"; "git foreman list --all {path}")
    );
    let origins = origins(repo, path, lines::split(&content).len())?;

    let names: HashSet<&str> = origins.iter().map(|origin| origin.1.as_str()).collect();
    let rows = index.rows().filter(|row| row.paths.iter().any(|path| names.contains(path.as_str())));
    let mut cards = rows.map(|row| index.card(workspace, row)).collect::<Result<Vec<_>>>()?;
    let contents = Contents::new(&repo.objects);
    let mut writers = HashMap::new();
    for (commit, name) in origins.iter().map(|(commit, name, _)| (*commit, name.as_str())).collect::<HashSet<_>>() {
        writers.insert((commit, name), writers_in(&change_in(repo, commit, name, now)?, &cards, &contents));
    }
    let masked = secrets::mask_bytes(&content);
    let mut shown = Vec::new();
    for (line, (commit, name, at)) in lines::split(&masked).into_iter().zip(&origins) {
        let written = &writers[&(*commit, name.as_str())];
        let text = line.to_str_lossy().trim_end_matches(['\r', '\n']).to_owned();
        shown.push(Line { text, commit: *commit, card: written.get(at).copied() });
    }
    if shown.iter().any(|line| line.card.is_none()) {
        let is_akin = |other: &String| !names.contains(other.as_str()) && Syntax::of(other) == Syntax::of(path);
        let is_unread = |row: &&CardSummary| !row.paths.iter().any(|other| names.contains(other.as_str()));
        let mut rows: Vec<_> = index.rows().filter(is_unread).filter(|row| row.paths.iter().any(is_akin)).collect();
        rows.sort_by_key(|row| Reverse(row.updated));
        for row in rows.into_iter().take(MAX_OTHER_SESSIONS) {
            cards.push(index.card(workspace, row)?);
        }
        let followed = followed(&cards, &names, now, &contents);
        shown.iter_mut().zip(0..).for_each(|(line, at)| line.card = line.card.or(followed.get(&at).copied()));
    }
    Ok(Blame { lines: shown, cards })
}

/// For each line of a version, the card of a session that wrote it in another layout or another file. Git gives such
/// a line to the commit that reformatted or moved it. `names` are those that the file has had.
fn followed(cards: &[Card], names: &HashSet<&str>, now: Version, contents: &Contents) -> HashMap<usize, usize> {
    let mut found = Vec::new();
    for (index, card) in cards.iter().enumerate() {
        for file in &card.assessment.files {
            let (is_same_file, traces) = (names.contains(file.path.as_str()), Traces::new(file));
            if !is_same_file && !traces.are_enough(&traces.in_version(Some(now), contents), false) {
                continue;
            }
            // Lines that anyone could have written count only among the same neighbours.
            let is_there = |hunk: &&Hunk| {
                let (way, [_, new]) = link::best_prints(hunk, &file.path);
                let text = contents.of(way, Some(now));
                new.pieces.iter().any(|piece| text.has(piece) && (piece.distinctive || text.count(piece) == 1))
                    && new.pieces.iter().chain([new.edge]).any(|run| run.distinctive && text.has(run))
            };
            for segment in &file.segments {
                let there =
                    Segment { hunks: segment.hunks.iter().filter(is_there).cloned().collect(), ..segment.clone() };
                let lines = link::written_lines(&file.path, &there, Some(now), contents);
                found.push(((card.trusted, is_same_file, segment.at), index, lines));
            }
        }
    }
    found.sort_by_key(|found| found.0);
    found.into_iter().flat_map(|(_, card, lines)| lines.into_iter().flatten().map(move |line| (line, card))).collect()
}

fn origins(repo: &Repo, path: &str, length: usize) -> Result<Vec<Origin>> {
    let mut origins: Vec<Origin> = (0..length).map(|line| (None, path.to_owned(), line)).collect();
    if repo.version_in(repo.reference("HEAD")?, path)?.is_none() {
        return Ok(origins);
    }
    let blame = repo.location.git().args(["blame", "--incremental", "--no-textconv", "--"]);
    let output = blame.args([repo.location.absolute(path)?]).text()?;
    // Each run of lines starts with `COMMIT THEN NOW COUNT` and ends with `filename NAME`.
    let mut run = None;
    for line in output.lines() {
        let Some(name) = line.strip_prefix("filename ") else {
            run = run.or_else(|| run_header(line));
            continue;
        };
        let (commit, [then, now, count]) = run.take().context("git blame's output cannot be read")?;
        let name = text::path_to_text(text::path_from_text(name).as_ref());
        for (origin, at) in origins.iter_mut().skip(now - 1).take(count).zip(then - 1..) {
            *origin = (Some(commit).filter(|commit| !commit.0.is_null()), name.clone(), at);
        }
    }
    Ok(origins)
}

fn run_header(line: &str) -> Option<(Oid, [usize; 3])> {
    let mut words = line.split(' ');
    let commit = words.next()?.parse().ok()?;
    Some((commit, words.map(|word| word.parse().ok()).collect::<Option<Vec<_>>>()?.try_into().ok()?))
}

/// A commit, or with `None` the work tree, cut down to its change to one file.
fn change_in(repo: &Repo, commit: Option<Oid>, path: &str, now: Version) -> Result<Commit> {
    let (parent, after) = match commit {
        Some(commit) => (repo.first_parent(commit), repo.version_in(Some(commit), path)?),
        None => (repo.reference("HEAD")?, Some(now)),
    };
    // A shallow clone may lack the parent.
    let change = Change { path: path.to_owned(), before: repo.version_in(parent, path).unwrap_or_default(), after };
    Ok(Commit::new(commit.unwrap_or(now.id), Vec::from_iter(parent), vec![change]))
}

/// For each line of the file that a commit leaves, the card of the last session to write it.
fn writers_in(commit: &Commit, cards: &[Card], contents: &Contents) -> HashMap<usize, usize> {
    let (change, linker) = (&commit.changes[0], Linker::new(std::slice::from_ref(commit), contents));
    let mut segments: Vec<(usize, &Segment)> = Vec::new();
    for (index, card) in cards.iter().enumerate() {
        let files = card.assessment.files.iter().filter(|file| file.path == change.path);
        segments.extend(files.flat_map(|file| &file.segments).map(|segment| (index, segment)));
    }
    segments.sort_by_key(|&(card, segment)| (cards[card].trusted, segment.at));
    let sessions: Vec<_> = cards.iter().map(|card| (&card.assessment, true)).collect();
    let linked: Vec<bool> = linker.link_all(&sessions).iter().map(Option::is_some).collect();
    let chain = chain_to(change, &segments);
    let edits: Vec<Edit> = chain.iter().map(|&at| edit_of(segments[at].1)).collect();
    let mut writers = HashMap::new();
    for (at, &(card, segment)) in segments.iter().enumerate() {
        let lines = match chain.iter().position(|&link| link == at) {
            Some(place) => carried(segment, &edits[place + 1..]),
            None if linked[card] => written(&change.path, segment, change.after, contents),
            None => Vec::new(),
        };
        writers.extend(lines.into_iter().map(|line| (line, card)));
    }
    writers
}

/// The lines that an edit takes out, each with those that it puts in their place.
type Edit = Vec<(Range<usize>, Range<usize>)>;

fn edit_of(segment: &Segment) -> Edit {
    let lines = |(start, length): (usize, usize)| start..start + length;
    segment.hunks.iter().map(|hunk| (lines(hunk.old.range), lines(hunk.new.range))).collect()
}

/// The indices of the segments that lead without a break to what a change leaves, as when a squash joins sessions.
fn chain_to(change: &Change, segments: &[(usize, &Segment)]) -> Vec<usize> {
    let (mut chain, mut version) = (Vec::new(), id_of(change.after));
    while version.is_some() && version != id_of(change.before) {
        let leaves_it = |&at: &usize| id_of(segments[at].1.after) == version && !segments[at].1.hunks.is_empty();
        let Some(at) = (0..segments.len()).filter(leaves_it).rfind(|at| !chain.contains(at)) else { break };
        chain.push(at);
        version = id_of(segments[at].1.before);
    }
    chain.reverse();
    chain
}

/// Where a line stands after an edit, unless the edit takes it out.
fn moved(line: usize, edit: &Edit) -> Option<usize> {
    match edit[..edit.partition_point(|(old, _)| old.start <= line)].last() {
        Some((old, new)) => line.checked_sub(old.end).map(|beyond| new.end + beyond),
        None => Some(line),
    }
}

/// Where the lines that a segment wrote stand after later edits.
fn carried(segment: &Segment, later: &[Edit]) -> Vec<usize> {
    let own = edit_of(segment).into_iter().flat_map(|(_, new)| new);
    own.filter_map(|line| later.iter().try_fold(line, moved)).collect()
}

/// The lines of a version that a segment wrote: exactly where its result is at hand, and otherwise by its digests.
fn written(path: &str, segment: &Segment, version: Option<Version>, contents: &Contents) -> Vec<usize> {
    let Some(left) = segment.after.and_then(|after| contents.blobs.read(after.id)) else {
        return link::written_lines(path, segment, version, contents).into_iter().flatten().collect();
    };
    let mut lines =
        carried(segment, &[lines::differences(&lines::split(&left), &lines::split(&contents.bytes(version)))]);
    lines.extend(reformatted(path, segment, version, contents));
    lines
}

/// The lines of a version on which the statements stand that a segment wrote whole, in whatever layout.
fn reformatted(path: &str, segment: &Segment, version: Option<Version>, contents: &Contents) -> Vec<usize> {
    let [left, now] = [segment.after, version].map(|version| contents.of(Syntax::of(path), version));
    let (left, now, own) = (left.statements(), now.statements(), carried(segment, &[]));
    let [old, new] = [left, now].map(|all| all.iter().map(|statement| statement.digest).collect::<Vec<_>>());
    let edit = lines::differences(&old, &new);
    let is_own = |&at: &usize| left[at].lines.clone().all(|line| own.binary_search(&line).is_ok());
    (0..left.len()).filter(is_own).filter_map(|at| moved(at, &edit)).flat_map(|at| now[at].lines.clone()).collect()
}
