//! A result that is nudged by a fraction which nothing explains, so that it comes out as a test expects.

use std::ops::Range;

use super::{Edited, Kind, Placeholder, trimmed};
use crate::judge::{syntax::pattern::Pattern, weakened::quote};

/// A fraction of two digits or more, as what is added, taken away, multiplied or divided by.
static NUDGE: Pattern = Pattern::new(r"[\w)\]]\ [-+*/]=?\ (\d+\.\d+[1-9])\b");
static FRACTION: Pattern = Pattern::new(r"\d\.\d*[1-9]");

pub(super) fn find<'a>(file: &Edited<'_, 'a>) -> Vec<Placeholder<'a>> {
    let nudge = |line: &Range<usize>| {
        let (removed, _) = file.hunk_at(line.start)?;
        let value = &file.code(line)[NUDGE.group(file.code(line))?];
        let function = file.function_at(line.start)?;
        // A constant that takes the place of another corrects it, and a new function brings its own.
        let replaces_one =
            trimmed(Some(file.before)).skip(removed.start).take(removed.len()).any(|it| FRACTION.matches(it));
        let was_there = file.old().functions().any(|old| old.name == function.name);
        let detail = format!("adjusted a result by {value}, which comes from nowhere: {}", quote(file.text(line)));
        let kind = Kind::Fitted { values: vec![value.to_owned()], could_not_pass: false };
        (was_there && !replaces_one && !file.before.contains(value))
            .then(|| file.found(line.start, kind, false, detail))
    };
    file.lines.iter().filter_map(nudge).collect()
}
