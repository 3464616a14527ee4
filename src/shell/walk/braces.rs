//! Brace expansion: `a{b,c}` and `{1..3}`.

use crate::shell::syntax::{Part, RawWord};

/// A word that would give more words than this, or is longer than `MAX_LENGTH`, is not expanded.
const MAX_WORDS: usize = 256;
const MAX_LENGTH: usize = 2048;

/// The words that `word` stands for, or `None` past the limits.
pub fn expand(word: &[Part]) -> Option<Vec<RawWord>> {
    let atoms: Vec<Atom> = word
        .iter()
        .flat_map(|part| match part {
            Part::Bare(text) => text.chars().map(Atom::Char).collect(),
            other => vec![Atom::Part(other)],
        })
        .collect();
    if atoms.len() > MAX_LENGTH {
        return None;
    }
    let (mut pending, mut done) = (vec![atoms], Vec::new());
    while let Some(atoms) = pending.pop() {
        match first_group(&atoms) {
            Some((open, close, choices)) => {
                pending
                    .extend(choices.iter().rev().map(|choice| [&atoms[..open], choice, &atoms[close + 1..]].concat()));
            }
            None => done.push(rebuild(&atoms)),
        }
        if pending.len() + done.len() > MAX_WORDS {
            return None;
        }
    }
    Some(done)
}

#[derive(Clone, Copy)]
enum Atom<'a> {
    Char(char),
    Part(&'a Part),
}

/// The positions of the first pair of braces that holds choices, and those choices.
fn first_group<'a>(atoms: &[Atom<'a>]) -> Option<(usize, usize, Vec<Vec<Atom<'a>>>)> {
    let mut open: Vec<Vec<usize>> = Vec::new();
    let mut first: Option<(usize, usize, _)> = None;
    for (at, atom) in atoms.iter().enumerate() {
        match (atom, open.last_mut()) {
            (Atom::Char('{'), _) => open.push(vec![at]),
            (Atom::Char(','), Some(cuts)) => cuts.push(at),
            (Atom::Char('}'), Some(cuts)) => {
                cuts.push(at);
                let choices = match cuts[..] {
                    [start, _] => sequence(&atoms[start + 1..at]),
                    _ => Some(cuts.windows(2).map(|cut| atoms[cut[0] + 1..cut[1]].to_vec()).collect()),
                };
                if let Some(choices) = choices.filter(|_| first.as_ref().is_none_or(|(start, ..)| cuts[0] < *start)) {
                    first = Some((cuts[0], at, choices));
                }
                open.pop();
            }
            _ => {}
        }
    }
    first
}

fn sequence<'a>(atoms: &[Atom]) -> Option<Vec<Vec<Atom<'a>>>> {
    let text = atoms.iter().take(24).map(|atom| if let Atom::Char(c) = atom { Some(*c) } else { None });
    let text = text.collect::<Option<String>>()?;
    let (from, to) = text.split_once("..")?;
    let items: Vec<String> = match (from.as_bytes(), to.as_bytes()) {
        ([from @ b'A'..=b'z'], [to @ b'A'..=b'z']) => (*from..=*to).map(|c| char::from(c).to_string()).collect(),
        _ => {
            let width = if from.starts_with('0') { from.len() } else { 0 };
            (from.parse::<i64>().ok()?..=to.parse().ok()?).take(MAX_WORDS + 1).map(|n| format!("{n:0width$}")).collect()
        }
    };
    (!items.is_empty()).then(|| items.iter().map(|item| item.chars().map(Atom::Char).collect()).collect())
}

fn rebuild(atoms: &[Atom]) -> RawWord {
    let mut parts = Vec::new();
    for atom in atoms {
        match (atom, parts.last_mut()) {
            (Atom::Char(c), Some(Part::Bare(text))) => text.push(*c),
            (Atom::Char(c), _) => parts.push(Part::Bare(c.to_string())),
            (Atom::Part(part), _) => parts.push((*part).clone()),
        }
    }
    parts
}
