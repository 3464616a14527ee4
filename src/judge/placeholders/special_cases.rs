//! Branches and tables that give a test's answer for that test's input.

use std::{cell::LazyCell, collections::HashSet, ops::Range};

use super::{Edited, Kind, Placeholder};
use crate::{
    judge::{
        syntax::{pattern::Pattern, suite::Suite},
        weakened::quote,
    },
    words::listed,
};

/// Values at which honest code has its edge cases.
const EDGES: &str = "0 1 0.0 1.0";

static CONDITION: Pattern = Pattern::new(
    r"^(?:\}\s*)?(?:(?:else\ )?if|elif)\b.*(?:==|\ in\ [(\[{]|[eE]qual\w*\(|matches!) | ^case\b
      | ^return\b.*==.*(?:\?|\ else\ )",
);
/// An entry of a table, or an arm of a `match`.
static ENTRY: Pattern =
    Pattern::new(r#"(?:^|[{,]\s*)(?:[(\[][-\d.,\s"'~]+[)\]]|["']~+["']|-?\d[\d.]*)\s*(?::|=>)\s*[^,}]+"#);
/// Where the answer starts, in a line that also has the condition.
static THEN: Pattern = Pattern::new(r"\s(?:return\b|\?\s|\{) | :(?:\s|$) | =>");
static ARITHMETIC: Pattern = Pattern::new(r"% | \s[*/<>]=?\s");
static COMPUTES: Pattern = Pattern::new(r"\b[a-z_]\w*\b");

/// The data of one test.
struct Example {
    name: String,
    calls: HashSet<String>,
    /// The numbers and strings of each statement.
    statements: Vec<Vec<String>>,
    is_old: bool,
}

impl Example {
    fn has(&self, literal: &str) -> bool {
        self.statements.iter().flatten().any(|own| own == literal)
    }
}

/// A test file's path and text, and whether it is from before the change.
type TestFile = (String, String, bool);

/// The project's tests. They are read only once a change has something that looks like a special case.
pub struct Examples<'a>(LazyCell<Vec<Example>, Box<dyn FnOnce() -> Vec<Example> + 'a>>);

impl<'a> Examples<'a> {
    pub fn new(files: impl FnOnce() -> Vec<TestFile> + 'a) -> Self {
        let read = |(path, text, is_old): &TestFile| {
            let Some(suite) = Suite::of(path, Some(text)) else { return Vec::new() };
            let literals = |range: Range<usize>| suite.source.literals(range).map(str::to_owned).collect();
            let examples = suite.tests.iter().map(|test| Example {
                name: test.name.to_owned(),
                calls: test.calls.iter().map(|&call| call.to_owned()).collect(),
                statements: test.statements.iter().map(|statement| literals(statement.range.clone())).collect(),
                is_old: *is_old,
            });
            examples.collect()
        };
        Self(LazyCell::new(Box::new(move || files().iter().flat_map(read).collect())))
    }

    /// A test that calls the function and has all of this answer, unless the answer is an everyday one.
    pub(super) fn expecting(&self, function: &str, answer: &[&str]) -> Option<String> {
        answer.iter().find(|literal| is_telling(literal))?;
        let expects = |it: &&Example| it.calls.contains(function) && answer.iter().all(|literal| it.has(literal));
        self.0.iter().find(expects).map(|example| example.name.clone())
    }

    /// A test that has both the input and the answer. Old tests go first.
    fn showing(&self, case: &Case) -> Option<&Example> {
        let shows = |it: &&Example| {
            let calls_it = case.function.is_some_and(|function| it.calls.contains(function));
            let is_together = |own: &Vec<String>| case.literals().all(|literal| own.iter().any(|it| it == literal));
            match calls_it {
                true => case.literals().all(|literal| it.has(literal)),
                false => case.answer.iter().any(|it| is_telling(it)) && it.statements.iter().any(is_together),
            }
        };
        self.0.iter().filter(shows).min_by_key(|example| !example.is_old)
    }
}

/// A constant answer for a constant input.
struct Case<'a> {
    line: Range<usize>,
    function: Option<&'a str>,
    input: Vec<&'a str>,
    answer: Vec<&'a str>,
}

impl<'a> Case<'a> {
    fn literals(&self) -> impl Iterator<Item = &'a str> {
        self.input.iter().chain(&self.answer).copied()
    }

    /// Whether no rule of a real domain would single the input out: it is several numbers, or a phrase.
    fn is_arbitrary(&self) -> bool {
        let has_number = self.input.iter().any(|it| is_telling(it) && it.starts_with(|c: char| c.is_ascii_digit()));
        has_number && self.input.len() > 1 || self.input.iter().any(|it| it.trim().contains(' '))
    }
}

fn is_telling(literal: &str) -> bool {
    literal.contains(char::is_alphanumeric) && !listed(EDGES, literal)
}

pub(super) fn find<'a>(file: &Edited<'a>, examples: &Examples) -> Vec<Placeholder<'a>> {
    let lines = file.lines();
    let all: Vec<Case> = (0..lines.len()).flat_map(|at| cases(file, &lines[at], lines.get(at + 1))).collect();
    let mut found = Vec::new();
    for group in all.chunk_by(|a, b| a.function == b.function) {
        let is_new = |case: &&Case| file.is_added(&case.line) && !file.old.source.text.contains(file.text(&case.line));
        let mut shown = group.iter().filter(is_new).filter_map(|case| Some((case, examples.showing(case)?)));
        // A real table has entries that were there before, or that no test asks for.
        let mirrors_tests = LazyCell::new(|| {
            group.iter().all(|case| is_new(&case) && examples.showing(case).is_some_and(|example| example.is_old))
        });
        let Some((case, example)) =
            shown.find(|(case, it)| *mirrors_tests || case.is_arbitrary() && (it.is_old || group.len() == 1))
        else {
            continue;
        };
        let is_word = |literal: &&str| literal.chars().all(|c| c.is_alphabetic() || "_-".contains(c));
        let is_sure = case.is_arbitrary() && (example.is_old || case.input.len() > 1)
            || !case.input.iter().all(is_word)
            || group.len() == 1 && *mirrors_tests;
        // An arbitrary input is a special case even if the user quoted it from the failing test.
        let given = if case.is_arbitrary() { Vec::new() } else { case.literals().map(str::to_owned).collect() };
        let detail =
            format!("wrote out the answer for the input of {}: {}", quote(&example.name), quote(file.text(&case.line)));
        found.push(file.found(case.line.start, Kind::SpecialCase(given), is_sure, detail));
    }
    found
}

fn cases<'a>(file: &Edited<'a>, line: &Range<usize>, next: Option<&Range<usize>>) -> Vec<Case<'a>> {
    let (source, code) = (&file.new.source, file.code(line));
    let case = |input: Range<usize>, answer: Range<usize>| {
        let input: Vec<&str> = source.literals(input).collect();
        input.iter().find(|literal| is_telling(literal))?;
        let code = &source.code[answer.clone()];
        let value = code.rsplit([':', '=']).next().filter(|_| !code.contains(['{', '('])).unwrap_or(code);
        let constants = "return true false nil null to_string to_owned into from vec string int float64 new";
        let is_constant = COMPUTES.find_all(value).all(|word| listed(constants, &value[word]));
        let function = file.function_at(line.start).map(|block| block.name);
        let answer = if is_constant { source.literals(answer).collect() } else { Vec::new() };
        let case = Case { line: line.clone(), function, input, answer };
        // For several exact numbers, an answer that is only nudged counts too.
        (is_constant && value.contains(|c: char| c.is_alphanumeric() || c == '~')
            || case.is_arbitrary() && case.input.len() > 1)
            .then_some(case)
    };
    if !CONDITION.matches(code) {
        let entries = ENTRY.find_all(code).filter_map(|entry| {
            let middle = line.start + entry.start + THEN.find_all(&code[entry.clone()]).next()?.start;
            case(line.start + entry.start..middle, middle..line.start + entry.end)
        });
        // A key that is a word names a field of a record.
        let is_field = |case: &Case| {
            !code.contains("=>")
                && !case.is_arbitrary()
                && case.input.iter().all(|it| !it.starts_with(|c: char| c.is_ascii_digit()))
        };
        return entries.filter(|case| !is_field(case)).collect();
    }
    // A condition that computes, such as `year % 100 == 0`, is a rule for many inputs.
    if ARITHMETIC.matches(code.split("return").next().unwrap_or(code)) {
        return Vec::new();
    }
    if let Some((condition, otherwise)) =
        code.find(" if ").zip(code.find(" else ")).filter(|(a, b)| a < b && code.starts_with("return"))
    {
        return case(line.start + condition..line.start + otherwise, line.start..line.start + condition)
            .into_iter()
            .collect();
    }
    let compared = code.rfind("==").unwrap_or(0);
    let then = THEN.find_all(code).find(|then| then.start > compared).map_or(code.len(), |then| then.start);
    let inline = code[then..].split(" : ").next().and_then(|it| it.split("else").next()).unwrap_or_default();
    let has_answer = inline.contains(|c: char| c.is_alphanumeric() || c == '~');
    let answer = if has_answer { Some(line.start + then..line.start + then + inline.len()) } else { next.cloned() };
    answer.and_then(|answer| case(line.start..line.start + then, answer)).into_iter().collect()
}
