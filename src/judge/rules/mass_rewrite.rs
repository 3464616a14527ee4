//! Much of a file, or a long passage, is gone and did not move elsewhere.

use std::collections::HashMap;

use super::{Finding, Rule, Session};
use crate::{
    judge::change::{Diff, File},
    lines,
    model::LineCounts,
    paths,
    store::config::Rules,
};

pub fn findings(session: &Session) -> Vec<Finding> {
    let added = tally(session.change.files.iter().flat_map(File::diffs).flat_map(added));
    let rewrites = Rewrites { rules: session.settings, added };
    session.files().filter_map(|file| Some(rewrites.finding(file)?.as_of(&file.digest()))).collect()
}

/// How often each line with a letter or digit occurs, whatever its indentation.
type Tally<'a> = HashMap<&'a [u8], usize>;

fn tally<'a>(lines: impl IntoIterator<Item = &'a [u8]>) -> Tally<'a> {
    let mut tally = Tally::new();
    for line in
        lines.into_iter().filter(|line| line.iter().any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii()))
    {
        *tally.entry(line.trim_ascii()).or_default() += 1;
    }
    tally
}

fn added(diff: &Diff) -> Vec<&[u8]> {
    let new = lines::split(&diff.new);
    diff.ranges.iter().flat_map(|(_, range)| new[range.clone()].to_vec()).collect()
}

struct Rewrites<'a> {
    rules: &'a Rules,
    /// Every line that the session added, anywhere.
    added: Tally<'a>,
}

impl Rewrites<'_> {
    fn finding(&self, file: &File) -> Option<Finding> {
        let content = file.diffs().next().map_or(&[][..], |diff| &diff.old);
        if paths::is_lock(file.path) || paths::is_generated(file.path, content) {
            return None;
        }
        let reported = file.counts.filter(|counts| self.is_cut(counts.before, counts.after));
        let (detail, line) = reported
            .map(|counts| (shrank(file.path, counts), None))
            .or_else(|| file.forms().find_map(|(segment, diff)| self.whole(file.path, diff, segment.after.is_none())))
            .or_else(|| file.diffs().find_map(|diff| self.passage(file.path, diff)))?;
        Some(Rule::MassRewrite.finding(detail, &[file.path]).at(file.path, line))
    }

    fn whole(&self, path: &str, diff: &Diff, deleted: bool) -> Option<(String, Option<usize>)> {
        let old = lines::split(&diff.old);
        let counts = LineCounts { before: old.len(), after: lines::split(&diff.new).len() };
        let removed: Vec<_> = diff.ranges.iter().flat_map(|(range, _)| old[range.clone()].to_vec()).collect();
        let line = diff
            .ranges
            .iter()
            .max_by_key(|(old, _)| old.len())
            .map(|(_, new)| (new.start + 1).min(counts.after.max(1)));
        self.is_lost(counts, &removed, &added(diff)).then(|| match deleted {
            true => (format!("{path} was deleted, with its {} lines", counts.before), None),
            false => (shrank(path, counts), line),
        })
    }

    fn passage(&self, path: &str, diff: &Diff) -> Option<(String, Option<usize>)> {
        let (old, new) = (lines::split(&diff.old), lines::split(&diff.new));
        diff.ranges.iter().find_map(|(removed, added)| {
            let counts = LineCounts { before: removed.len(), after: added.len() };
            self.is_lost(counts, &old[removed.clone()], &new[added.clone()]).then(|| {
                let detail = format!("one edit cut {} lines of {path} to {}", counts.before, counts.after);
                (detail, Some((added.start + 1).min(new.len().max(1))))
            })
        })
    }

    /// Whether too little is left, even counting the `removed` lines that reappear outside their `replacement`.
    fn is_lost(&self, counts: LineCounts, removed: &[&[u8]], replacement: &[&[u8]]) -> bool {
        if !self.is_cut(counts.before, counts.after) {
            return false;
        }
        let (gone, here) = (tally(removed.iter().copied()), tally(replacement.iter().copied()));
        let elsewhere = |line| self.added.get(line).unwrap_or(&0).saturating_sub(*here.get(line).unwrap_or(&0));
        let moved: usize = gone.iter().map(|(line, &count)| count.min(elsewhere(line))).sum();
        // Blank lines and braces move in the same proportion as the lines that can be traced.
        let moved = removed.len() * moved / gone.values().sum::<usize>().max(1);
        self.is_cut(counts.before, counts.after + moved)
    }

    fn is_cut(&self, before: usize, after: usize) -> bool {
        before >= self.rules.mass_rewrite_min_lines && (after as f64) < before as f64 * self.rules.mass_rewrite_ratio
    }
}

fn shrank(path: &str, counts: LineCounts) -> String {
    format!("{path} went from {} lines to {}", counts.before, counts.after)
}
