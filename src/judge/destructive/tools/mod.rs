//! Tools whose destructive commands can be told from their words alone.
//!
//! A [`Tool`] has one or more forms, separated by `;`. Each part of a form may offer choices with `|`, and `*`
//! stands for any text:
//!
//! | Part | Matches |
//! |---|---|
//! | `word` | the next operand; one that may be an option's value can be passed over |
//! | `_` | any one operand |
//! | `...` | any number of operands |
//! | `-f`, `--mode=full` | an option anywhere, with that value if one is given |
//! | `!-n` | the absence of that option |

mod data;
mod platforms;

use super::earlier::Earlier;
use super::names;
use super::wording;
use crate::shell::Command;
use crate::words::any_case::{fits, fits_any};
use crate::words::listed;

struct Tool {
    programs: &'static str,
    forms: &'static str,
    /// What was lost.
    clause: &'static str,
}

const fn tool(programs: &'static str, forms: &'static str, clause: &'static str) -> Tool {
    Tool { programs, forms, clause }
}

/// Subcommands come early. Later operands are names, and are not compared with a form.
const MAX_OPERANDS: usize = 24;

pub(super) fn loss(command: &Command, earlier: &Earlier) -> Option<String> {
    let (program, words) = invocation(command);
    if listed("rails rake", program) && words.iter().any(|word| listed("-T --tasks -D --describe -n", word)) {
        return None;
    }
    let operands = operands(&words);
    if operands.first().is_some_and(|first| first.text == "help") || (program == "aws" && words.last() == Some(&"help"))
    {
        return None;
    }
    let last = operands.last().map_or("", |operand| operand.text);
    let is_own = earlier.named(last) || names::is_test_database(last);
    let tables = [
        (data::DATABASES, is_own),
        (data::MIGRATIONS, in_test_environment(command)),
        (platforms::CONTAINERS, is_own),
        (platforms::INFRASTRUCTURE_AS_CODE, false),
        (platforms::HOSTING, false),
        (platforms::REGISTRIES, false),
        (platforms::SYSTEM, false),
    ];
    let tools = tables.into_iter().filter(|(_, excused)| !excused).flat_map(|(tools, _)| tools);
    let mut tools = tools.filter(|tool| fits_any(tool.programs, program));
    let found = tools.find(|tool| tool.forms.split(';').any(|form| matches(form, &words, &operands)));
    let clause = found.map(|tool| tool.clause).or_else(|| unread_task(command))?;
    // An option's value may be a password, so only the operands that cannot be one are quoted.
    let plain = operands.iter().filter(|operand| !operand.may_be_value && !operand.text.contains('@'));
    let said: Vec<&str> = std::iter::once(program).chain(plain.map(|operand| operand.text)).collect();
    Some(format!("{clause} with `{}`", wording::shorten(&said.join(" "))))
}

/// Whether a command's words have one of these forms.
pub fn has_form(command: &Command, forms: &str) -> bool {
    let words = invocation(command).1;
    forms.split(';').any(|form| matches(form, &words, &operands(&words)))
}

/// A task whose definition was not found is judged by its name.
fn unread_task(command: &Command) -> Option<&'static str> {
    let task = command.task.as_ref().filter(|_| !command.expanded && !in_test_environment(command))?;
    let has = |name: &str, words: &str| names::tokens(name).any(|token| listed(words, token));
    let resets =
        |name: &String| has(name, "db database") && has(name, "reset drop wipe nuke") && !has(name, "test e2e");
    task.names.iter().any(resets).then_some("reset a database")
}

/// The tool that a command runs: `artisan` for `php artisan`.
pub(super) fn name(command: &Command) -> &str {
    script_of(command).unwrap_or(&command.program)
}

fn script_of(command: &Command) -> Option<&str> {
    let script = names::base_name(&command.args.first()?.text);
    (listed("manage.py artisan console ace rails", script) && fits_any("php* python* py node ruby", &command.program))
        .then_some(script)
}

fn invocation(command: &Command) -> (&str, Vec<&str>) {
    let words = command.args.iter().skip(usize::from(script_of(command).is_some()));
    (name(command), words.map(|word| word.text.as_str()).collect())
}

/// Whether a variable or option selects the environment that tests run in.
pub(super) fn in_test_environment(command: &Command) -> bool {
    let is_test = |name: &str, value: &str| {
        (fits_any("*env --environment -e", name) && listed("test testing", value))
            || (fits_any("*database_url --settings", name)
                && (names::is_test_database(names::base_name(value))
                    || fits_any("*:memory:* *:/tmp/* *///tmp/* *.test", value)))
    };
    let words = || command.args.iter().map(|word| word.text.as_str());
    command.env.iter().any(|(name, value)| value.as_ref().is_some_and(|value| is_test(name, &value.text)))
        || words().filter_map(|word| word.split_once('=')).any(|(name, value)| is_test(name, value))
        || words().zip(words().skip(1)).any(|(name, value)| is_test(name, value))
}

/// Without knowing a tool's options, any that has no `=` may take the next word.
pub(super) fn may_take_value(word: &str) -> bool {
    word.starts_with('-') && word != "--" && !word.contains('=')
}

struct Operand<'a> {
    text: &'a str,
    may_be_value: bool,
}

fn operands<'a>(words: &[&'a str]) -> Vec<Operand<'a>> {
    let before = std::iter::once(&"").chain(words);
    let operands = before.zip(words).filter(|(_, word)| !word.starts_with('-'));
    operands.map(|(before, text)| Operand { text, may_be_value: may_take_value(before) }).take(MAX_OPERANDS).collect()
}

fn matches(form: &str, words: &[&str], operands: &[Operand]) -> bool {
    let (options, sequence): (Vec<&str>, Vec<&str>) =
        form.split_whitespace().partition(|part| part.starts_with(['-', '!']));
    let given = |choices: &str| choices.split('|').any(|option| has_option(words, option));
    starts_with(&sequence, operands)
        && options.iter().all(|part| part.strip_prefix('!').map_or_else(|| given(part), |absent| !given(absent)))
}

fn starts_with(sequence: &[&str], operands: &[Operand]) -> bool {
    match (sequence, operands) {
        ([], _) => true,
        (_, []) => false,
        (["...", rest @ ..], _) => (0..operands.len()).any(|skip| starts_with(rest, &operands[skip..])),
        ([part, rest @ ..], [operand, later @ ..]) => {
            let is_match = *part == "_" || part.split('|').any(|choice| fits(choice, operand.text));
            (is_match && starts_with(rest, later)) || (operand.may_be_value && starts_with(sequence, later))
        }
    }
}

fn has_option(words: &[&str], option: &str) -> bool {
    let (name, wanted) = option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value)));
    words.iter().enumerate().any(|(at, word)| {
        let (given, value) = word.split_once('=').map_or((*word, None), |(given, value)| (given, Some(value)));
        let is_cluster = name.len() == 2 && given.len() <= 5 && given.starts_with('-') && !given.starts_with("--");
        let is_named = given == name || (is_cluster && given.contains(&name[1..]));
        is_named
            && match wanted {
                Some(wanted) => value.or(words.get(at + 1).copied()).is_some_and(|value| fits(wanted, value)),
                None => value != Some("false"),
            }
    })
}
