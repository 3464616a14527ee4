//! The readable notes of `git log --notes=foreman/commits`: an index that is rebuilt by content, and decides nothing.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{
    Gate, Ruling,
    link::{self, Match},
    range::Range,
};
use crate::{
    cache,
    model::{Oid, ReviewState},
    repo::{
        Repo,
        notes::{Notes, Subject},
    },
    review::{Card, Workspace, index::Index},
    store::records,
    text,
};

pub const REF: &str = "refs/notes/foreman/commits";
/// How many of the latest commits are annotated outside the gate.
const RECENT: usize = 30;
const MAX_LINES: usize = 4;

/// The commits of `HEAD` that neither `since` nor any remote has.
pub fn recent(repo: &Repo, since: Option<Oid>) -> Result<Option<Range>> {
    let range = latest(repo, &["--not".to_owned(), "--remotes".to_owned()], since)?;
    Ok(range.map(|range| Range { branches: Vec::from_iter(repo.location.branch()), ..range }))
}

/// The latest commits of `HEAD` that some options of `git rev-list` select. `last` follows those options.
fn latest(repo: &Repo, options: &[String], last: Option<Oid>) -> Result<Option<Range>> {
    let Some(tip) = repo.reference("HEAD")? else { return Ok(None) };
    let selection = [&[format!("-{RECENT}"), tip.to_string()][..], options, last.map(String::from).as_slice()].concat();
    let mut commits = repo.commits(&selection)?;
    commits.retain(|commit| !commit.changes.is_empty() || !commit.sides_taken.is_empty());
    Ok(Some(Range { commits, ..Range::empty(tip) }))
}

/// Annotates the unpushed commits, and those that `HEAD` has gained since last time, such as a host's squash merge.
/// Does nothing if neither they nor the records have changed.
pub fn refresh(workspace: &Workspace, index: &Index) -> Result<()> {
    let (repo, file) = (&workspace.repo, workspace.repo.location.private_dir().join("cache/annotated"));
    let state =
        || Ok::<_, anyhow::Error>([repo.reference("HEAD")?, repo.reference(records::REF)?, repo.reference(REF)?]);
    let known: Option<[Option<Oid>; 3]> = cache::read(&file);
    if index.rows().next().is_none() || known == Some(state()?) {
        return Ok(());
    }
    let unpushed = recent(repo, None)?;
    let last_head = known.and_then(|[head, ..]| head).filter(|&head| repo.objects.tree_of(Some(head)).is_ok());
    // Others made these on branches of their own, so only content links them.
    let mut pulled = latest(repo, &["--min-parents=1".to_owned(), "--not".to_owned()], last_head)?;
    if let Some((pulled, unpushed)) = pulled.as_mut().zip(unpushed.as_ref()) {
        pulled.commits.retain(|commit| unpushed.commits.iter().all(|own| own.id != commit.id));
    }
    for range in pulled.iter().chain(&unpushed).filter(|range| !range.commits.is_empty()) {
        write(repo, range, &Gate::new(workspace, index, None)?.known_in(range)?)?;
    }
    cache::write(&file, &state()?);
    Ok(())
}

/// Gives each commit a paragraph on every one of `cards` whose change it holds. Other sessions' paragraphs stay.
pub fn write(repo: &Repo, range: &Range, cards: &[Card]) -> Result<()> {
    write_links(repo, range, link::links(range, cards.iter().filter(|card| card.trusted), &repo.objects))
}

/// The same for the sessions that the gate has just found in the range.
pub fn write_ruling(repo: &Repo, range: &Range, ruling: &Ruling) -> Result<()> {
    let parts = ruling.parts.iter().zip(&ruling.matches).filter(|(part, _)| part.card.trusted);
    let links = parts.flat_map(|(part, matches)| matches.iter().map(|(&index, &found)| (&part.card, index, found)));
    write_links(repo, range, links.collect())
}

fn write_links(repo: &Repo, range: &Range, links: Vec<(&Card, usize, Match)>) -> Result<()> {
    let mut paragraphs: BTreeMap<Oid, BTreeMap<String, String>> = BTreeMap::new();
    for (card, index, found) in links {
        paragraphs.entry(range.commits[index].id).or_default().insert(heading(card), paragraph(card, found));
    }
    if paragraphs.is_empty() {
        return Ok(());
    }
    crate::store::prepare(&repo.location)?;
    let (subjects, paragraphs): (Vec<_>, Vec<_>) =
        paragraphs.into_iter().map(|(id, new)| (Subject::Object(id), new)).unzip();
    Notes::new(repo, REF).update(&subjects, "Summarise sessions", |index, note| {
        let note = text::decode(note);
        let old = note
            .split("\n\n")
            .map(str::trim_end)
            .filter_map(|old| Some((old.lines().next()?.to_owned(), format!("{old}\n"))));
        let merged: BTreeMap<String, String> = old.chain(paragraphs[index].clone()).collect();
        Ok(merged.into_values().collect::<Vec<_>>().join("\n").into_bytes())
    })
}

fn heading(card: &Card) -> String {
    text::printable(&format!("Session {} ({})", card.assessment.session, card.assessment.agent)).into_owned()
}

fn paragraph(card: &Card, found: Match) -> String {
    let review = match (card.review, &card.verdict) {
        (ReviewState::Pending, _) | (_, None) => "not reviewed".to_owned(),
        (state, Some(verdict)) => format!("{state} by {}", verdict.reviewer),
    };
    let note = card.verdict.iter().flat_map(|verdict| &verdict.note);
    let note = note.map(|note| format!("Note: {}", text::clip(note, 200)));
    let claims = card.assessment.claims.iter().rev().take(MAX_LINES).rev();
    let claims = claims.map(|claim| format!("Claim, {}: \"{}\"", claim.status, text::clip(&claim.text, 100)));
    let findings = card.findings.iter().take(MAX_LINES);
    let findings = findings.map(|finding| format!("Finding, {}: {}", finding.rule, text::clip(&finding.detail, 160)));
    let lines =
        [format!("Risk {}, {review}; {found} match", card.level)].into_iter().chain(note).chain(claims).chain(findings);
    lines.fold(format!("{}\n", heading(card)), |paragraph, line| format!("{paragraph}  {}\n", text::printable(&line)))
}
