//! Following a commented line into a later version of its file. Pure.

use crate::{lines, model::LineAnchor, secrets, text};

/// A change counts as made at a comment if it is at most this many lines away.
const NEAR: usize = 3;
/// How many lines of each side of such a change are shown.
const SHOWN: usize = 20;

/// A file's lines as they may be shown: without secrets and line endings.
pub fn lines_of(content: &[u8]) -> Vec<String> {
    let shown = |line: &[u8]| String::from_utf8_lossy(line.trim_ascii_end()).into_owned();
    lines::split(&secrets::mask_bytes(content)).into_iter().map(shown).collect()
}

pub fn digest(line: &str) -> String {
    text::short_digest([line.trim()])
}

/// Where a line is in another version, as an index.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Found {
    At(usize),
    /// It was changed or removed, and this is what stands in its place.
    Replaced(usize),
}

impl Found {
    pub fn index(self) -> usize {
        let (Self::At(index) | Self::Replaced(index)) = self;
        index
    }
}

/// Follows `old[index]` through added and removed lines, a change of indentation, or a move within the file.
pub fn follow(old: &[String], index: usize, new: &[String]) -> Found {
    fn trimmed(lines: &[String]) -> Vec<&str> {
        lines.iter().map(|line| line.trim()).collect()
    }
    let (old, new) = (trimmed(old), trimmed(new));
    let differences = lines::differences(&old, &new);
    let Some((removed, added)) = differences.iter().rfind(|(removed, _)| removed.start <= index) else {
        return Found::At(index);
    };
    if !removed.contains(&index) {
        return Found::At(added.end + (index - removed.end));
    }
    let line = old[index];
    let left = differences.iter().flat_map(|(removed, _)| removed.clone()).filter(|&at| old[at] == line);
    let arrived = only(differences.iter().flat_map(|(_, added)| added.clone()).filter(|&at| new[at] == line));
    // A brace or a blank line that appears elsewhere is not the same one.
    match arrived.filter(|_| left.count() == 1 && line.contains(char::is_alphanumeric)) {
        Some(moved) => Found::At(moved),
        None => {
            let in_place = added.start + (index - removed.start).min(added.len().saturating_sub(1));
            Found::Replaced(in_place.min(new.len().saturating_sub(1)))
        }
    }
}

/// Finds a line of which only the number and the digest are known.
pub fn search(anchor: &LineAnchor, new: &[String]) -> Found {
    let index = anchor.line.saturating_sub(1);
    let same: Vec<usize> = (0..new.len()).filter(|&at| digest(&new[at]) == anchor.digest).collect();
    match same[..] {
        [only] => Found::At(only),
        _ if same.contains(&index) => Found::At(index),
        _ => Found::Replaced(index.min(new.len().saturating_sub(1))),
    }
}

/// The lines that were removed and added near `old[index]`, each after a `-` or a `+`.
pub fn changes_near(old: &[String], index: usize, new: &[String]) -> Vec<String> {
    let mut shown = Vec::new();
    for (removed, added) in lines::differences(old, new) {
        if removed.start > index + NEAR || removed.end + NEAR <= index {
            continue;
        }
        // Of a long change, the part around the comment is shown.
        let skipped = index.saturating_sub(removed.start + SHOWN / 2);
        for (sign, lines) in [('-', &old[removed]), ('+', &new[added])] {
            let part = lines.iter().skip(skipped.min(lines.len().saturating_sub(SHOWN))).take(SHOWN);
            shown.extend(part.map(|line| format!("{sign}{}", shortened(line))));
            shown.extend((lines.len() > SHOWN).then(|| format!("{sign}… {} more", lines.len() - SHOWN)));
        }
    }
    shown
}

/// The start of a line, with its indentation.
pub fn shortened(line: &str) -> String {
    const WIDTH: usize = 200;
    line.char_indices().nth(WIDTH).map_or_else(|| line.to_owned(), |(end, _)| format!("{}…", &line[..end]))
}

fn only(mut found: impl Iterator<Item = usize>) -> Option<usize> {
    found.next().filter(|_| found.next().is_none())
}

#[cfg(test)]
mod tests {
    use super::{Found, follow};

    #[test]
    fn a_line_is_found_whatever_happens_around_it_and_never_mistaken_for_another() {
        let mut rng = fastrand::Rng::with_seed(18);
        for _ in 0..500 {
            let old: Vec<String> = (0..rng.usize(1..40)).map(|number| format!("line {number}")).collect();
            let mut new = old.clone();
            for edit in 0..rng.usize(0..8) {
                let at = rng.usize(0..=new.len());
                match rng.u8(0..4) {
                    0 if at < new.len() => drop(new.remove(at)),
                    1 if at < new.len() => new[at].insert_str(0, "  "),
                    2 => new.rotate_left(at),
                    _ => new.insert(at, format!("added {edit}")),
                }
            }
            for (index, line) in old.iter().enumerate() {
                match (follow(&old, index, &new), new.iter().position(|other| other.trim() == line)) {
                    (Found::Replaced(at), None) => assert!(at < new.len().max(1)),
                    (found, at) => assert_eq!(Some(found), at.map(Found::At), "{old:?} {new:?}"),
                }
            }
        }
    }
}
