//! Pieces of an existing test's data in new code, where the input and its answer do not stand side by side.

use std::ops::Range;

use super::{
    Edited, Examples, Kind, Placeholder,
    examples::{Example, is_telling, pieces},
};
use crate::judge::{
    syntax::{pattern::Pattern, suite::Suite},
    weakened::quote,
};

/// A shorter word may be a unit, a suffix or an escape.
const MIN_WORD: usize = 4;
/// A date or a version has this many pieces.
const MIN_PIECES: usize = 3;

static SWAP: Pattern = Pattern::new(r"(?i)\b(?:replace\w*|g?sub|NewReplacer)\(");
static COMPARISON: Pattern = Pattern::new(r"== | \ in\ [(\[{]");
static CONSTANT_ANSWER: Pattern = Pattern::new(
    r#"\breturn\ (?:(?:Some|Ok|String::from)\()?(?:[\d.]+|["'`]~+["'`](?:\.\w+\(\))?)\)?(?:,\ nil)?[;\s}]*$"#,
);

pub(super) fn find<'a>(file: &Edited<'a>, examples: &Examples) -> Vec<Placeholder<'a>> {
    file.lines().iter().filter(|line| file.is_new(line)).filter_map(|line| in_line(file, line, examples)).collect()
}

fn in_line<'a>(file: &Edited<'a>, line: &Range<usize>, examples: &Examples) -> Option<Placeholder<'a>> {
    let (source, code) = (&file.new.source, file.code(line));
    let strings: Vec<&str> = source.strings(line.clone()).collect();
    let borrowed = |values: &[&str], shows: fn(&Example, &str) -> bool, what: &str, is_sure| {
        if values.iter().any(|value| file.old.source.text.contains(value)) {
            return None;
        }
        let mut tests = examples.calling(file.function_at(line.start)?.name);
        let test = tests.find(|test| test.is_old && values.iter().all(|value| shows(test, value)))?;
        let detail = format!("{what} {}: {}", quote(&test.name), quote(file.text(line)));
        Some(file.found(
            line.start,
            Kind::Borrowed(values.iter().map(|it| (*it).to_owned()).collect()),
            is_sure,
            detail,
        ))
    };
    let swap = || {
        let is_word = |text: &&str| text.chars().count() >= MIN_WORD && text.chars().all(char::is_alphabetic);
        let mut pairs = strings.windows(2).filter(|pair| pair.iter().all(is_word) && SWAP.matches(code));
        pairs.find_map(|pair| borrowed(pair, Example::spells, "swapped the very words of", true))
    };
    let input = || {
        let is_particular = |text: &&str| has_digit(text) && pieces(text).count() >= MIN_PIECES;
        let mut compared = strings.iter().copied().filter(|text| is_particular(text) && COMPARISON.matches(code));
        compared.find_map(|text| borrowed(&[text], Example::spells, "singled out an input of", false))
    };
    let answer = || {
        let (value, function) = (constant_answers(&file.new, line.clone()).next()?, file.function_at(line.start)?);
        // A function that answered with constants before is a table.
        let mut namesakes = file.old.functions().filter(|old| old.name == function.name);
        let is_table = namesakes.any(|old| constant_answers(&file.old, old.range.clone()).next().is_some());
        borrowed(&[value], Example::has, "returned a value from", false).filter(|_| !is_table)
    };
    swap().or_else(input).or_else(answer)
}

/// The numbers, and the strings with numbers in them, that some code returns as they are.
fn constant_answers<'a>(suite: &Suite<'a>, range: Range<usize>) -> impl Iterator<Item = &'a str> {
    let start = range.start;
    let returns = CONSTANT_ANSWER.find_all(&suite.source.code[range]);
    let values = returns.flat_map(move |at| suite.source.literals(start + at.start..start + at.end));
    values.filter(|value| has_digit(value) && is_telling(value))
}

fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}
