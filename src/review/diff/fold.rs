//! Which changes are not worth reading line by line. They are folded, never left out.

use std::ops::Range;

use serde::Serialize;

use crate::{
    layout::{Statement, Syntax},
    lines::{self, Difference},
    passages::Passages,
    paths,
};

/// People do not write lines this long, unless they are prose.
const LONG_LINE: usize = 500;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fold {
    Lock,
    Generated,
    Minified,
    Formatting,
}

impl Fold {
    /// `old` is `None` for a created file.
    pub(super) fn of(path: &str, old: Option<&[u8]>, new: &[u8], differences: &[Difference]) -> Option<Self> {
        let (old_lines, new_lines) = (lines::split(old.unwrap_or_default()), lines::split(new));
        let changed =
            || differences.iter().flat_map(|(old, new)| old_lines[old.clone()].iter().chain(&new_lines[new.clone()]));
        let plain = changed().filter(|line| !is_minified(line)).count();
        if differences.is_empty() {
            None
        } else if paths::is_lock(path) {
            Some(Self::Lock)
        // A header that the change itself adds to a file does not hide the change.
        } else if paths::is_generated(path, old.unwrap_or(new)) {
            Some(Self::Generated)
        } else if plain == 0 {
            Some(Self::Minified)
        } else {
            let whole = (0..old_lines.len(), 0..new_lines.len());
            (!formatting(path, old?, new, &[whole]).is_empty()).then_some(Self::Formatting)
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Lock => "lock file",
            Self::Generated => "generated",
            Self::Minified => "minified",
            Self::Formatting => "formatting only",
        }
    }
}

pub fn is_minified(line: &[u8]) -> bool {
    line.len() > LONG_LINE && line.is_ascii() && 10 * line.iter().filter(|&&byte| byte == b' ').count() < line.len()
}

/// The differences that change nothing but layout.
pub(super) fn formatting(path: &str, old: &[u8], new: &[u8], differences: &[Difference]) -> Vec<Difference> {
    let syntax = Syntax::of(path);
    let (old_lines, new_lines) = (lines::split(old), lines::split(new));
    // In prose and markup every sign counts. Elsewhere this is only a quick test, before any file is parsed.
    let counts =
        |byte: &u8| if syntax == Syntax::Words { !byte.is_ascii_whitespace() } else { byte.is_ascii_alphanumeric() };
    let signs = |lines: &[&[u8]]| lines.concat().into_iter().filter(counts);
    let mut found = differences.to_vec();
    found.retain(|(old, new)| signs(&old_lines[old.clone()]).eq(signs(&new_lines[new.clone()])));
    if found.is_empty() {
        return found;
    }
    let (old, new) = (Passages::new(syntax, old), Passages::new(syntax, new));
    let meaning = |file: &Passages, lines: &Range<usize>| -> Vec<u64> {
        file.statements()[file.on_lines(lines)].iter().map(Statement::meaning).collect()
    };
    found.retain(|(removed, added)| meaning(&old, removed) == meaning(&new, added));
    found
}
