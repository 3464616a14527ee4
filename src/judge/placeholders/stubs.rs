//! Functions that do nothing, or give the same answer to every question.

use std::ops::Range;

use super::{Edited, Examples, Kind, Placeholder};
use crate::{
    judge::{
        syntax::{
            outline::{Block, closing},
            pattern::Pattern,
            suite::Suite,
        },
        weakened::quote,
    },
    words::{any_case, listed},
};

const COMPARISONS: &str = "__eq__ eq equal equals isEqual asymmetricMatch __contains__";
const CONSTANTS: &str = "return true false none nil null undefined ok some vec string from to_string to_owned into new \
    default int float64 promise resolve pass";

static UNFINISHED: Pattern = Pattern::new(
    r"(?i)^(?:raise\ NotImplemented|todo!|unimplemented!|TODO\(|throw\ new\ (?:NotImplemented|UnsupportedOperation)
        |(?:throw|panic|raise|return)\b.*(?:not\ (?:yet\ )?implemented|unimplemented|\btodo\b))",
);
static ADMISSION: Pattern = Pattern::new(
    r"(?i)(?:\#|//|/\*).*\b(?:todo|fixme|placeholder|stub(?:bed)?|for\ now|hard-?coded?|dummy|temporar\w+|real\ implementation)\b",
);
static ALWAYS_EQUAL: Pattern =
    Pattern::new(r"\b(?:__eq__\s*=\s*lambda\b.*:\s*True|(?:equals|asymmetricMatch)\s*[:=].*=>\s*true)\W*$");

/// The variable that a line declares or sets, up to its value.
static ASSIGNED: Pattern = Pattern::new(r"^(?:(?:const|let|var|mut)\ )*(\w+)(?::[^=]+)?\s*:?=\s");
static RETURNED: Pattern = Pattern::new(r"\breturn\ ([^;]*[^;\s])");

#[derive(Clone, Copy, PartialEq, Eq)]
enum Body {
    /// It says that it is not implemented.
    Unfinished,
    /// It is empty, or always returns the same constant.
    Constant,
    Real,
}

pub(super) fn find<'a>(file: &Edited<'_, 'a>, examples: &Examples) -> Vec<Placeholder<'a>> {
    let lines = &file.lines;
    let lambdas = lines.iter().filter(|line| file.is_added(line) && ALWAYS_EQUAL.matches(file.code(line)));
    let mut found: Vec<_> = lambdas.map(|line| equals_everything(file, line.start)).collect();
    let end = file.new.product_end();
    let functions = file.new.functions().filter(|block| block.range.start < end && file.touches(block));
    found.extend(functions.filter_map(|block| stub(file, block, examples)));
    found
}

fn stub<'a>(file: &Edited<'_, 'a>, block: &Block<'a>, examples: &Examples) -> Option<Placeholder<'a>> {
    let (source, at, name) = (&file.new.source, block.head.start, quote(block.name));
    let mut lines = body(&file.new, block);
    // What follows a `return` at the top of a function is never reached.
    let returns_at_once = lines.len() > 1
        && file.code(&lines[0]).starts_with("return ")
        && file.is_added(&lines[0])
        && source.indent_before(lines[0].start) == source.indent_before(lines[1].start);
    lines.truncate(if returns_at_once { 1 } else { lines.len() });
    let now = kind(&file.new, &lines);
    if now == Body::Real {
        return None;
    }
    let is_namesake = |old: &&Block| old.name == block.name && owner(file.old(), old) == owner(&file.new, block);
    let namesakes = Vec::from_iter(file.old().functions().filter(is_namesake).map(|old| body(file.old(), old)));
    let texts = |suite: &Suite, lines: &[Range<usize>]| -> Vec<Vec<u8>> {
        lines.iter().map(|line| suite.source.normalised(line.clone())).collect()
    };
    // A function may be defined once for each platform or build.
    if namesakes.iter().any(|old| texts(file.old(), old) == texts(&file.new, &lines)) {
        return None;
    }
    let old = namesakes.into_iter().next();
    let says_yes =
        matches!(&lines[..], [line] if source.tokens(line.clone()).last().is_some_and(|it| listed("True true", it)));
    if says_yes && any_case::listed(COMPARISONS, block.name) {
        return Some(equals_everything(file, at));
    }
    let answer: Vec<&str> = lines.iter().flat_map(|line| source.literals(line.clone())).collect();
    let admits_it = ADMISSION.matches(source.slice(block.range.clone()));
    let was_real = old.as_ref().is_some_and(|old| {
        let has_moved = old.iter().all(|line| file.all.remains(file.old().source.slice(line.clone())));
        kind(file.old(), old) == Body::Real && (returns_at_once || !has_moved)
    });
    let was_constant = old.as_ref().is_some_and(|old| kind(file.old(), old) == Body::Constant) && !admits_it;
    let takes_input = has_parameters(&file.new, block);
    // A method may have to take what its interface gives it.
    let ignores_tests_input = || {
        let answers = lines.iter().any(|line| RETURNED.matches(file.code(line)));
        let is_wanted = |list| source.tokens(list).next().is_some_and(|name| !name.starts_with('_'));
        (now, was_constant, answers, owner(&file.new, block)) == (Body::Constant, false, true, "")
            && parameters(&file.new, block).is_some_and(is_wanted)
    };
    if now == Body::Constant
        && takes_input
        && !was_constant
        && let Some(test) = examples.with(Some(block.name), &answer)
    {
        let detail = format!("{name} ignores its input and returns what {} expects", quote(&test.name));
        Some(file.found(at, Kind::Stub, true, detail))
    } else if was_real {
        let is_sure = now == Body::Unfinished || admits_it || returns_at_once;
        // One line that takes no input is a setting, which may well become a plain value.
        let was_logic = takes_input || old.is_some_and(|old| old.len() > 1);
        (is_sure || was_logic)
            .then(|| file.found(at, Kind::Stub, is_sure, format!("replaced the code of {name} by a stub")))
    } else if let Some(test) = ignores_tests_input().then(|| examples.calling(block.name)).flatten() {
        let detail = format!("{name} gives one answer whatever its input, and {} accepts it", quote(&test.name));
        Some(file.found(at, Kind::Stub, true, detail))
    } else {
        (admits_it && now == Body::Constant && !answer.is_empty())
            .then(|| file.found(at, Kind::Stub, false, format!("{name} returns a placeholder value")))
    }
}

fn equals_everything<'a>(file: &Edited<'_, 'a>, at: usize) -> Placeholder<'a> {
    file.found(at, Kind::EqualsEverything, true, "added a value that equals everything".to_owned())
}

/// What tells a method from others of its name: its class, its receiver or its `impl`.
fn owner<'s>(suite: &'s Suite, block: &Block) -> &'s str {
    let code = &suite.source.code;
    let is_nested = suite.source.indent_before(block.head.start) > 0;
    let outer = code[..block.head.start].lines().rev().find(|line| line.starts_with(|c: char| c.is_ascii_alphabetic()));
    let receiver = code[block.head.clone()].strip_prefix("func (").and_then(|rest| rest.split(')').next());
    receiver.or(outer.filter(|_| is_nested)).unwrap_or_default().trim()
}

/// Where a function's parameters are, with their brackets.
fn parameters(suite: &Suite, block: &Block) -> Option<Range<usize>> {
    let code = &suite.source.code[block.head.start..block.range.end.max(block.head.end)];
    let name = code.find(block.name)?;
    let open = name + code[name..].find('(')?;
    Some(block.head.start + open..block.head.start + open + closing(&code[open..])?)
}

fn has_parameters(suite: &Suite, block: &Block) -> bool {
    parameters(suite, block).is_some_and(|list| suite.source.tokens(list).any(|name| !listed("self cls mut", name)))
}

/// The lines of a function's body, without its documentation and lone brackets.
fn body(suite: &Suite, block: &Block) -> Vec<Range<usize>> {
    let (code, end) = (&suite.source.code, block.range.end.max(block.head.end));
    let from = parameters(suite, block).map_or(block.head.end, |list| list.end);
    let rest = code[from..end].lines().next().unwrap_or_default();
    let opener = match suite.path.ends_with(".py") {
        true => rest.find(':').map(|at| at + 1),
        false if rest.trim_end().ends_with('{') => None,
        false => rest.find(" {").or(rest.find("=>")).map(|at| at + 2),
    };
    let is_filler = |line: &Range<usize>| {
        let code = &code[line.clone()];
        code.starts_with("\"\"\"") || code == "end" || code.chars().all(|c| "{});".contains(c))
    };
    suite.source.lines(from + opener.unwrap_or(rest.len())..end).filter(|line| !is_filler(line)).collect()
}

fn kind(suite: &Suite, lines: &[Range<usize>]) -> Body {
    let is_constant = |line: &Range<usize>| {
        let mut words = suite.source.code[line.clone()].split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let is_template = suite.source.strings(line.clone()).any(|text| text.contains("${") || text.contains("#{"));
        !is_template
            && words.all(|it| !it.starts_with(|c: char| !c.is_ascii_digit()) || any_case::listed(CONSTANTS, it))
    };
    match lines {
        [line] if UNFINISHED.matches(suite.source.slice(line.clone())) => Body::Unfinished,
        _ if lines.iter().all(is_constant) || returns_an_untouched_variable(suite, lines, is_constant) => {
            Body::Constant
        }
        _ => Body::Real,
    }
}

/// Whether a body sets a variable to a constant, and then does nothing but return it, under whatever conditions.
fn returns_an_untouched_variable(
    suite: &Suite,
    lines: &[Range<usize>],
    is_constant: impl Fn(&Range<usize>) -> bool,
) -> bool {
    let code = |line: &Range<usize>| &suite.source.code[line.clone()];
    let Some((first, rest)) = lines.split_first() else { return false };
    let Some((name, head)) = ASSIGNED.group(code(first)).zip(ASSIGNED.find_all(code(first)).next()) else {
        return false;
    };
    let name = &code(first)[name];
    let only_returns_it = |line: &Range<usize>| match RETURNED.group(code(line)) {
        Some(value) => code(line)[value] == *name,
        None => code(line) == name || code(line).starts_with("if ") && code(line).ends_with([':', '{']),
    };
    is_constant(&(first.start + head.end..first.end)) && !rest.is_empty() && rest.iter().all(only_returns_it)
}
