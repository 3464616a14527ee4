//! Data from the existing tests that turns up in new code, in whatever form: compared, returned, looked up or swapped.

use std::{cell::LazyCell, collections::HashSet, ops::Range};

use super::{Edited, Examples, Kind, Placeholder, examples::OldFile};
use crate::judge::{syntax::pattern::Pattern, weakened::quote};

/// A shorter part of a string may be a unit, a suffix or an escape.
const MIN_PART: usize = 4;

static SWAP: Pattern = Pattern::new(r"(?i)\b(?:replace\w*|g?sub|NewReplacer)\(");
/// Code and tests have to agree on messages and imports.
static AGREED: Pattern =
    Pattern::new(r"\b(?:raise|throw|import|require|from|panic|bail)\b | Err | \berrors\. | Exception");

pub(super) fn find<'a>(file: &Edited<'_, 'a>, examples: &Examples) -> Vec<Placeholder<'a>> {
    let tests = LazyCell::new(|| examples.old_files_calling(file.new.functions().map(|block| block.name).collect()));
    let own: LazyCell<HashSet<&str>, _> =
        LazyCell::new(|| file.old().source.literals(0..file.old().product_end()).collect());
    let in_line = |line: &Range<usize>| {
        let swaps = SWAP.matches(file.code(line));
        let is_word = |literal: &str| swaps && literal.chars().all(char::is_alphabetic) && literal.len() >= MIN_PART;
        let literals =
            file.new.source.literals(line.clone()).filter(|it| (is_data(it) || is_word(it)) && !own.contains(it));
        let literals = Vec::from_iter(literals);
        literals.first()?;
        let test = tests.iter().find(|test| literals.iter().any(|literal| has(test, literal)))?;
        let values = Vec::from_iter(literals.into_iter().filter(|literal| has(test, literal)).map(str::to_owned));
        // Code that swaps one of a test's words for another serves no other input.
        let is_sure = values.iter().filter(|value| is_word(value)).count() > 1;
        let detail = format!("wrote data from {} into the code: {}", quote(&test.name), quote(file.text(line)));
        let is_missing = |name: &str| test.calls.contains(name) && file.old().functions().all(|old| old.name != name);
        let could_not_pass = file.new.functions().any(|block| is_missing(block.name));
        Some(file.found(line.start, Kind::Fitted { values, could_not_pass }, is_sure, detail))
    };
    file.lines.iter().filter(|line| file.is_new(line) && !AGREED.matches(file.code(line))).filter_map(in_line).collect()
}

/// Whether a literal looks like an example: a long number that is not round, a phrase, a proper name, or a text with
/// numbers in it. Code and tests share keywords, statuses and round numbers anyway.
fn is_data(literal: &str) -> bool {
    let digits = || literal.chars().filter(char::is_ascii_digit);
    if let Ok(number) = literal.parse::<f64>() {
        let is_http_status = number.fract() == 0.0 && matches!(number as u32, 200..=208 | 300..=308 | 400..=511);
        return !is_http_status && digits().count() > 2 && digits().filter(|digit| *digit != '0').count() > 1;
    }
    let mut letters = literal.chars();
    let is_name = letters.next().is_some_and(char::is_uppercase) && letters.all(char::is_lowercase);
    let is_phrase = literal.split(' ').filter(|word| word.contains(char::is_alphanumeric)).count() > 1;
    is_name || is_phrase || digits().next().is_some()
}

/// Whether the tests have a literal: whole, inside a string, or as separate numbers, as a date can be given.
fn has(tests: &OldFile, literal: &str) -> bool {
    if tests.literals.contains(literal) || literal.parse::<f64>().is_ok() {
        return tests.literals.contains(literal);
    }
    let numbers = literal.split(['-', '/', ':', '.']).map(|number| number.trim_start_matches('0'));
    let lower = literal.to_lowercase();
    literal.len() >= MIN_PART && tests.literals.iter().any(|text| text.to_lowercase().contains(&lower))
        || numbers.clone().count() > 2 && numbers.clone().all(|number| tests.literals.contains(number))
}
