//! Branches and tables that give a test's answer for that test's input.

use std::{cell::LazyCell, collections::HashSet, ops::Range};

use super::{
    Edited, Examples, Kind, Placeholder,
    examples::{Example, is_telling},
};
use crate::{
    judge::{syntax::pattern::Pattern, weakened::quote},
    words::listed,
};

/// Words that a constant may be spelled with.
const CONSTANTS: &str = "return true false nil null undefined to_string to_owned to_vec into from vec string int int64 \
    float64 byte rune map new";
/// Outside functions, cases that are more lines apart belong to different tables.
const TABLE_GAP: usize = 2;
/// A function with more cases has a real table.
const MAX_CASES: usize = 40;

static CONDITION: Pattern = Pattern::new(
    r"^(?:\}\s*)?(?:(?:else\ )?if|elif)\b.*(?:==|\ in\ [(\[{]|[eE]qual\w*\(|matches!|(?i:starts_?with|HasPrefix|abs)\() | ^case\b
      | ^return\b.*==.*(?:\?|\ else\ )",
);
/// A condition that computes, such as `year % 100 == 0`, is a rule for many inputs.
static ARITHMETIC: Pattern = Pattern::new(r"% | \s[*/<>]=?\s | !=");
/// Sizes and margins, which a test does not spell out.
static MEASURE: Pattern = Pattern::new(r"(?:\blen\(\w+\)|\.len\(\)|\.length)\s*===?\s*\d+ | <\s*(?:1e-\d+|0\.00\d+)");
static CHOICE: Pattern = Pattern::new(r"\ in\ [(\[{][^(\[] | \ or\  | \| | ^case\ [^(\[]*,");
/// An entry of a table, or an arm of a `match`.
static ENTRY: Pattern =
    Pattern::new(r#"(?:^|[{,]\s*)(?:[(\[{][-\d.,\s"'~]+[)\]}]|["']~+["']|-?\d[\d.]*)\s*(?::|=>)\s*[^,}]+"#);
static LOOKUP: Pattern = Pattern::new(r"^if\b.*(?:\w\ in\ (?:\w+\.)*(\w+)\)?\s*[:{r]|,\ ok\ :=\ (\w+)\[)");
/// Where the answer starts, in a line that also has the condition.
static THEN: Pattern = Pattern::new(r"\s(?:return\b|\?\s|\{) | :(?:\s|$) | =>");
/// A number with a unit, such as `8 * time.Second`.
static QUANTITY: Pattern = Pattern::new(r"return\ [\d.]+\s*\*\s*\w+\.[A-Z]\w*[;\s}]*$");
/// A name, with what follows if it only labels a field or is assigned to.
static NAME: Pattern = Pattern::new(r"\b[a-z_]\w*\b(?::\ |\ ?=[^=])?");

/// A constant answer for a constant input.
struct Case<'a> {
    line: Range<usize>,
    function: Option<&'a str>,
    input: Vec<&'a str>,
    answer: Vec<&'a str>,
    /// Any one part of the input selects it.
    is_choice: bool,
}

impl<'a> Case<'a> {
    fn literals(&self) -> Vec<&'a str> {
        [&self.input[..], &self.answer].concat()
    }

    /// Several values at once, one of them a number.
    fn is_combination(&self) -> bool {
        !self.is_choice && self.input.len() > 1 && has_number(&self.input)
    }

    /// Whether no rule of a real domain would single the input out.
    fn is_arbitrary(&self) -> bool {
        self.is_combination() || self.input.iter().any(|it| it.trim().contains(' '))
    }

    /// One number for another, which code would compute.
    fn is_sum(&self) -> bool {
        !self.is_choice && has_number(&self.input) && has_number(&self.answer)
    }

    fn has_words(&self) -> bool {
        self.input.iter().all(|literal| literal.chars().all(|c| c.is_alphabetic() || "_-".contains(c)))
    }
}

fn has_number(literals: &[&str]) -> bool {
    literals.iter().any(|it| is_telling(it) && it.starts_with(|c: char| c.is_ascii_digit()))
}

pub(super) fn find<'a>(file: &Edited<'_, 'a>, examples: &Examples) -> Vec<Placeholder<'a>> {
    let lines = &file.lines;
    let may_be_a_case = |code: &str| CONDITION.matches(code) || ENTRY.matches(code);
    if !lines.iter().any(|line| file.is_added(line) && may_be_a_case(file.code(line))) {
        return Vec::new();
    }
    let looked_up = |line: &Range<usize>| file.code(line).get(LOOKUP.group(file.code(line))?);
    let tables: HashSet<&str> = lines.iter().filter(|line| file.is_added(line)).filter_map(looked_up).collect();
    let is_looked_up = |at: usize| {
        let opening = lines[..=at].iter().rev().take(MAX_CASES).find(|line| file.code(line).contains('='));
        opening.is_some_and(|line| file.new.source.tokens(line.clone()).take(2).any(|name| tables.contains(name)))
    };
    let of_line = |at: usize| match CONDITION.matches(file.code(&lines[at])) {
        true => Vec::from_iter(branch(file, &lines[at], lines.get(at + 1))),
        false => entries(file, &lines[at], || is_looked_up(at)),
    };
    let cases: Vec<Case> = (0..lines.len()).flat_map(of_line).collect();
    let number = |case: &Case| file.new.source.line_of(case.line.start);
    let tables =
        cases.chunk_by(|a, b| a.function == b.function && (a.function.is_some() || number(b) <= number(a) + TABLE_GAP));
    tables.filter(|table| table.len() <= MAX_CASES).filter_map(|table| special_case(file, table, examples)).collect()
}

/// Judges the cases of one function, or of one table outside any.
fn special_case<'a>(file: &Edited<'_, 'a>, table: &[Case<'a>], examples: &Examples) -> Option<Placeholder<'a>> {
    let shown = |case: &Case| {
        let is_new = file.is_new(&case.line);
        is_new.then(|| examples.with(case.function, &case.literals()))?
    };
    // A real table has entries that were there before, or that no test asks for.
    let mirrors_tests = LazyCell::new(|| table.iter().all(|case| shown(case).is_some_and(|example| example.is_old)));
    let is_special = |(case, example): &(&Case, &Example)| match (example.is_old, table.len()) {
        (true, _) => case.is_arbitrary() || *mirrors_tests,
        (false, 1) => case.is_arbitrary() || case.is_sum(),
        (false, _) => case.is_combination() && table.iter().all(|case| shown(case).is_some()),
    };
    let (case, example) = table.iter().filter_map(|case| Some((case, shown(case)?))).find(is_special)?;
    // Words have exceptions, and a name for each of a few words is a table.
    let is_sure = table.len() == 1 || !case.has_words();
    let could_be_asked = !case.is_arbitrary() && !case.is_sum();
    let values = case.literals().into_iter().filter(|_| could_be_asked).map(str::to_owned).collect();
    let (test, text) = (quote(&example.name), quote(file.text(&case.line)));
    let detail = format!("wrote out the answer for the input of {test}: {text}");
    Some(file.found(case.line.start, Kind::SpecialCase(values), is_sure, detail))
}

fn entries<'a>(file: &Edited<'_, 'a>, line: &Range<usize>, is_looked_up: impl Fn() -> bool) -> Vec<Case<'a>> {
    let code = file.code(line);
    // Unless an input is looked up in it, a key that is a name labels a field of a record.
    let is_name = |key: &&str| key.starts_with(char::is_alphabetic) && !key.contains([' ', ',']);
    let entries = ENTRY.find_all(code).filter_map(|entry| {
        let middle = entry.start + THEN.find_all(&code[entry.clone()]).find(|then| then.start > 0)?.start;
        let case = case(file, line, entry.start..middle, line.start + middle..line.start + entry.end)?;
        (code[middle..].starts_with("=>") || !case.input.iter().all(is_name) || is_looked_up()).then_some(case)
    });
    entries.collect()
}

fn branch<'a>(file: &Edited<'_, 'a>, line: &Range<usize>, next: Option<&Range<usize>>) -> Option<Case<'a>> {
    let code = file.code(line);
    // Python puts the answer of a conditional expression first.
    if let Some((condition, otherwise)) = code.find(" if ").zip(code.rfind(" else "))
        && condition < otherwise
        && code.starts_with("return")
    {
        return case(file, line, condition..otherwise, line.start..line.start + condition);
    }
    let compared = code.rfind("==").unwrap_or(0);
    let then = THEN.find_all(code).find(|then| then.start > compared).map_or(code.len(), |then| then.start);
    let inline = code[then..].split(" : ").next().and_then(|it| it.split("else").next()).unwrap_or_default();
    let answer = if has_value(inline) { line.start + then..line.start + then + inline.len() } else { next?.clone() };
    case(file, line, 0..then, answer)
}

/// The `condition` is counted from the start of the line, and the `answer` from that of the file.
fn case<'a>(
    file: &Edited<'_, 'a>,
    line: &Range<usize>,
    condition: Range<usize>,
    answer: Range<usize>,
) -> Option<Case<'a>> {
    let (source, start) = (&file.new.source, line.start + condition.start);
    let (asked, value) = (&file.code(line)[condition], &source.code[answer.clone()]);
    let (mut compared, mut from) = (Vec::new(), 0);
    for measure in MEASURE.find_all(asked).chain(std::iter::once(asked.len()..asked.len())) {
        compared.push(from..measure.start);
        from = measure.end;
    }
    let input: Vec<&str> = compared.iter().flat_map(|it| source.literals(start + it.start..start + it.end)).collect();
    if !input.iter().any(|it| is_telling(it)) || compared.into_iter().any(|part| ARITHMETIC.matches(&asked[part])) {
        return None;
    }
    let is_fixed = |name: &str| name.contains([':', '=']) || listed(CONSTANTS, name);
    let is_constant = NAME.find_all(value).all(|name| is_fixed(&value[name])) || QUANTITY.matches(value);
    let case = Case {
        line: line.clone(),
        function: file.function_at(line.start).map(|block| block.name),
        answer: source.literals(answer).filter(|_| is_constant).collect(),
        is_choice: CHOICE.matches(asked),
        input,
    };
    // For a combination of numbers, an answer that is only nudged counts too.
    let numbers = case.input.iter().filter(|literal| has_number(&[literal])).count();
    (is_constant && has_value(value) || case.is_combination() && numbers > 1).then_some(case)
}

fn has_value(code: &str) -> bool {
    code.replace("return", "").contains(|c: char| c.is_alphanumeric() || "~[".contains(c))
}
