//! Who made each line of a branch's diff: a session, a person, or an agent of which there is no record.
//!
//! The commit that last added or removed a line is found by the line's text, and within that commit its session by content.

use std::{collections::HashMap, ops::Range as Lines};

use serde::Serialize;

use super::BranchCard;
use crate::{
    gate::{
        authors,
        link::{self, Contents},
    },
    layout::Syntax,
    lines,
    model::{Change, Segment, id_of},
    repo::Repo,
    review::Card,
    text,
};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Author {
    Session(String),
    Person(String),
    /// The commit names this agent as an author.
    Unrecorded(String),
}

impl Author {
    /// `name` gives a session id as it is shown.
    pub fn label(&self, name: &dyn Fn(&str) -> String) -> String {
        match self {
            Self::Session(session) => format!("session {}", name(session)),
            Self::Person(person) => format!("a person, {}", text::name(person)),
            Self::Unrecorded(agent) => format!("unrecorded, {}", text::name(agent)),
        }
    }
}

/// Some lines of a change, counting from 0, that have one author.
pub struct Mark {
    /// They are lines of the earlier version that were removed with nothing in their place.
    pub removed: bool,
    pub lines: Lines<usize>,
    pub author: Author,
}

/// The authors of a change between two versions of a branch's file. One without lines, as of a binary file, has one mark.
pub fn of(repo: &Repo, branch: &BranchCard, change: &Change) -> Vec<Mark> {
    let contents = Contents::new(&repo.objects);
    // For each line's text, and whether it was removed, the last to do that.
    let (mut by_text, mut last) = (HashMap::<(bool, Vec<u8>), Author>::new(), None);
    for (index, commit) in branch.range.commits.iter().enumerate() {
        let Some(step) = commit.changes.iter().find(|step| step.path == change.path) else { continue };
        let parts = branch.ruling.parts.iter().filter(|part| part.commits.is_empty() || part.commits.contains(&index));
        let cards: Vec<&Card> = parts.map(|part| &part.card).filter(|card| !card.assessment.unrecorded).collect();
        let is_recorded =
            branch.ruling.parts.iter().any(|part| part.commits.contains(&index) && !part.card.assessment.unrecorded);
        let credits = repo.credits(commit.id);
        let other = match credits.as_ref().and_then(authors::agent) {
            Some(agent) if !is_recorded => Author::Unrecorded(agent.to_owned()),
            _ => Author::Person(credits.as_ref().map(|credits| credits.author.clone()).unwrap_or_default()),
        };
        let sessions = Sessions::new(&cards, step, &contents);
        let (old, new) = (contents.bytes(step.before), contents.bytes(step.after));
        let (old, new) = (lines::split(&old), lines::split(&new));
        for (gone, come) in lines::differences(&old, &new) {
            for (removed, at) in gone.map(|at| (true, at)).chain(come.map(|at| (false, at))) {
                let (line, author) = (if removed { old[at] } else { new[at] }, sessions.author(removed, at));
                // A merge lists lines that its other side wrote.
                if commit.parents.len() < 2 || author.is_some() || !by_text.contains_key(&(removed, line.to_vec())) {
                    by_text.insert((removed, line.to_vec()), author.unwrap_or_else(|| other.clone()));
                }
            }
        }
        last = Some(sessions.whole.unwrap_or(other));
    }
    let Some(last) = last else { return Vec::new() };
    let (old, new) = (contents.bytes(change.before), contents.bytes(change.after));
    let (old, new, mut marks) = (lines::split(&old), lines::split(&new), Vec::<Mark>::new());
    for (gone, come) in lines::differences(&old, &new) {
        let removed = come.is_empty();
        let (span, all) = if removed { (gone, &old) } else { (come, &new) };
        let first = span.start;
        for at in span {
            let author = by_text.get(&(removed, all[at].to_vec())).unwrap_or(&last);
            // Blank lines and lone braces are anyone's, so they go with the line above.
            let is_plain = !all[at].iter().any(u8::is_ascii_alphanumeric) && all[at].is_ascii();
            match marks.last_mut().filter(|mark| at > first && (is_plain || mark.author == *author)) {
                Some(mark) => mark.lines.end = at + 1,
                None => marks.push(Mark { removed, lines: at..at + 1, author: author.clone() }),
            }
        }
    }
    if marks.is_empty() {
        marks.push(Mark { removed: false, lines: 0..0, author: last });
    }
    marks
}

/// The sessions that made one commit's change to a file.
struct Sessions {
    /// The session that made all of it, if one did.
    whole: Option<Author>,
    /// By whether the line was removed, and its number.
    lines: HashMap<(bool, usize), Author>,
}

impl Sessions {
    fn new(cards: &[&Card], step: &Change, contents: &Contents) -> Self {
        let mut forms: Vec<(&Segment, Author)> = Vec::new();
        for card in cards {
            let files = card.assessment.files.iter().filter(|file| file.path == step.path);
            let author = Author::Session(card.assessment.session.clone());
            forms.extend(files.flat_map(|file| file.forms()).map(|form| (form, author.clone())));
        }
        forms.sort_by_key(|(form, _)| form.at);
        let made_it = |form: &Segment| {
            let passed = |version: Option<_>| id_of(version).is_some_and(|id| form.via.contains(&id.short()));
            (id_of(form.before) == id_of(step.before) || passed(step.before))
                && (id_of(form.after) == id_of(step.after) || passed(step.after))
        };
        let whole = forms.iter().rfind(|(form, _)| made_it(form)).map(|(_, author)| author.clone());
        let mut lines = HashMap::new();
        for (form, author) in forms.iter().filter(|_| whole.is_none()) {
            let before = contents.of(Syntax::Exact, step.before);
            let cut = form.hunks.iter().flat_map(|hunk| &hunk.old.pieces).flat_map(|piece| before.find(piece));
            let cut = cut.flatten().flat_map(|line| line.lines.clone()).map(|at| (true, at));
            let written = link::written_lines(&step.path, form, step.after, contents).into_iter().flatten();
            lines.extend(cut.chain(written.map(|at| (false, at))).map(|line| (line, author.clone())));
        }
        Self { whole, lines }
    }

    fn author(&self, removed: bool, line: usize) -> Option<Author> {
        self.whole.as_ref().or_else(|| self.lines.get(&(removed, line))).cloned()
    }
}
