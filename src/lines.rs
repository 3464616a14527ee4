//! Files as lines, and the differences between two versions.

use std::{
    collections::{HashMap, HashSet},
    hash::Hash,
    ops::Range,
};

use gix::bstr::ByteSlice;
use similar::{Algorithm, DiffTag};

/// Patience anchors on lines that occur once. Myers pairs up blank lines and braces, and so calls untouched lines changed.
pub const ALGORITHM: Algorithm = Algorithm::Patience;

/// Some old lines and the new ones that take their place, from 0.
pub type Difference = (Range<usize>, Range<usize>);

/// Git's own test: a NUL near the start.
pub fn is_binary(content: &[u8]) -> bool {
    content[..content.len().min(8000)].contains(&0)
}

/// The lines of a text file, with their endings. A binary file has none.
pub fn split(content: &[u8]) -> Vec<&[u8]> {
    if is_binary(content) { Vec::new() } else { content.lines_with_terminator().collect() }
}

/// The ranges of old and new lines that differ.
pub fn differences<T: Hash + Ord>(old: &[T], new: &[T]) -> Vec<Difference> {
    let mut ranges: Vec<Difference> = Vec::new();
    let (mut old_at, mut new_at) = (0, 0);
    for op in similar::capture_diff_slices(ALGORITHM, old, new) {
        let (old_end, new_end) = (old_at + op.old_range().len(), new_at + op.new_range().len());
        if op.tag() != DiffTag::Equal {
            match ranges.last_mut() {
                Some((old, new)) if old.end == old_at && new.end == new_at => (old.end, new.end) = (old_end, new_end),
                _ => ranges.push((old_at..old_end, new_at..new_end)),
            }
        }
        (old_at, new_at) = (old_end, new_end);
    }
    ranges
}

/// The lines added and removed.
pub fn size(differences: &[Difference]) -> (usize, usize) {
    differences.iter().fold((0, 0), |sum, (old, new)| (sum.0 + new.len(), sum.1 + old.len()))
}

/// Whether two changes remove and add the same lines, wherever in their files.
pub fn same_edit(first: (&[u8], &[u8]), second: (&[u8], &[u8])) -> bool {
    fn balance<'a>((old, new): (&'a [u8], &'a [u8])) -> HashSet<(&'a [u8], isize)> {
        let mut counts = HashMap::new();
        for (content, step) in [(old, -1), (new, 1)] {
            content.lines().for_each(|line| *counts.entry(line).or_insert(0) += step);
        }
        counts.into_iter().filter(|&(_, count)| count != 0).collect()
    }
    let edit = balance(first);
    !edit.is_empty() && edit == balance(second)
}

/// Whether two files share most of their lines, as one does with its renamed self.
pub fn are_alike(a: &[u8], b: &[u8]) -> bool {
    share_most(a.lines(), b.lines())
}

pub fn share_most<T: Hash + Eq>(a: impl Iterator<Item = T>, b: impl Iterator<Item = T>) -> bool {
    let (a, b): (HashSet<T>, HashSet<T>) = (a.collect(), b.collect());
    2 * a.intersection(&b).count() >= a.len().max(b.len()).max(1)
}
