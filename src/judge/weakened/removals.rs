//! The definitions, routes and flags that a change takes out of the product.

use std::collections::HashSet;

use aho_corasick::AhoCorasick;

use super::Changed;
use crate::{
    judge::syntax::{
        outline::Kind,
        pattern::Pattern,
        suite::{COMMON, Suite},
    },
    parallel, paths,
    words::listed,
};

static DECLARED: Pattern = Pattern::new(r"^(?:export\s+(?:const|let)|pub\s+(?:const|static))\s+(\w+)");

/// Outlining a file takes time, so that is done only for those that may have lost a name, or may still define one.
pub(super) fn names<'a>(changes: &[Changed<'a>]) -> HashSet<&'a str> {
    let product = Vec::from_iter(changes.iter().filter(|change| !paths::is_test(change.path)));
    let lost_by = |change: &Changed<'a>| &defined(change.path, change.before) - &defined(change.path, change.after);
    let lost = parallel::map(&product, parallel::FEW_FILES, |change| may_lose_a_name(change).then(|| lost_by(change)));
    let mut removed: HashSet<&str> =
        lost.into_iter().flatten().flatten().filter(|name| !listed(COMMON, name)).collect();
    if removed.is_empty() {
        return removed;
    }
    let wanted = AhoCorasick::new(&removed).expect("the names of one change are not too many");
    for change in product.iter().filter(|change| change.after.is_some_and(|text| wanted.is_match(text))) {
        for name in defined(change.path, change.after) {
            removed.remove(name);
        }
    }
    removed
}

/// Whether a line that defines something is gone, or may now be inside a comment.
fn may_lose_a_name(change: &Changed) -> bool {
    let [old, new] = [change.before, change.after].map(Option::unwrap_or_default);
    let kept: HashSet<&str> = new.lines().collect();
    ["/*", "\"\"\""].iter().any(|opening| new.matches(opening).count() > old.matches(opening).count())
        || old.lines().any(|line| !kept.contains(line) && !defined(change.path, Some(line)).is_empty())
}

/// The names in a text that tests can use: its definitions, and strings that name a route or flag.
fn defined<'a>(path: &'a str, text: Option<&'a str>) -> HashSet<&'a str> {
    let Some(suite) = Suite::of(path, text) else { return HashSet::new() };
    let (source, end) = (&suite.source, suite.product_end());
    let blocks = suite.blocks.iter().filter(|block| block.kind != Kind::Test && block.range.start < end);
    let constants = source.lines(0..end).filter_map(|line| {
        DECLARED
            .group(&source.code[line.clone()])
            .map(|name| source.slice(line.start + name.start..line.start + name.end))
    });
    let routes =
        source.strings(0..end).filter(|text| text.len() > 3 && (text.starts_with('/') || text.starts_with("--")));
    blocks.map(|block| block.name).chain(constants).chain(routes).collect()
}
