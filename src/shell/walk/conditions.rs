//! Evaluates the conditions whose values the line itself gives, such as `[ $? -eq 0 ]` and `[ "$1" = clean ]`.

use super::flow::{ExecutionPath, Status, status_named};
use crate::shell::syntax::{Part, RawWord};
use crate::shell::{Command, Word};

/// How a command's status follows from the path that reaches it.
pub enum Condition {
    /// It succeeds if the status is zero (true), or if it is not.
    Zero(Status, bool),
    Fixed(Option<bool>),
}

impl Condition {
    pub fn on(&self, path: &ExecutionPath) -> Option<bool> {
        match self {
            Condition::Zero(status, wanted) => path.acts_as_zero(status).map(|zero| zero == *wanted),
            Condition::Fixed(result) => *result,
        }
    }

    fn negated(self) -> Self {
        match self {
            Condition::Zero(status, wanted) => Condition::Zero(status, !wanted),
            Condition::Fixed(result) => Condition::Fixed(result.map(|result| !result)),
        }
    }
}

/// The exit status that a word stands for.
pub fn status_of(word: &[Part]) -> Status {
    match word {
        [Part::Variable { name, operator, .. }] if operator.is_empty() => status_named(name),
        [Part::Bare(text) | Part::Quoted(text)]
            if !text.starts_with('+') && (text == "0" || !text.starts_with('0')) =>
        {
            text.parse::<u8>().map_or(Status::Unknown, |code| Status::Known(code == 0))
        }
        _ => Status::Unknown,
    }
}

/// The condition of `command`, whose arguments were written as `raw`. Their values count only if `sure`.
pub fn of(command: &Command, raw: &[RawWord], sure: bool) -> Condition {
    let closers = match command.program.as_str() {
        "true" | ":" => return Condition::Fixed(Some(true)),
        "false" => return Condition::Fixed(Some(false)),
        "((" => return command.args.first().map_or(Condition::Fixed(None), |word| arithmetic(&word.text)),
        "test" => 0,
        "[" | "[[" if command.args.last().is_some_and(|word| word.text.starts_with(']')) => 1,
        _ => return Condition::Fixed(None),
    };
    if raw.len() != command.args.len() {
        return Condition::Fixed(None);
    }
    let words = &command.args[..raw.len() - closers];
    match words {
        [not, rest @ ..] if not.text == "!" && rest.len() > 1 => test(rest, &raw[1..], sure).negated(),
        _ => test(words, raw, sure),
    }
}

fn test(words: &[Word], raw: &[RawWord], sure: bool) -> Condition {
    let texts: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
    let settled = sure && words.iter().all(|word| word.known && !word.glob);
    match texts[..] {
        [left, "=" | "==", right] if settled && !right.contains(['*', '?', '[']) => {
            Condition::Fixed(Some(left == right))
        }
        [left, "!=", right] if settled && !right.contains(['*', '?', '[']) => Condition::Fixed(Some(left != right)),
        ["-z", value] if settled => Condition::Fixed(Some(value.is_empty())),
        ["-n", value] if settled => Condition::Fixed(Some(!value.is_empty())),
        [_, operator, "0"] if matches!(status_of(&raw[2]), Status::Known(true)) => {
            compare(status_of(&raw[0]), operator)
        }
        _ => Condition::Fixed(None),
    }
}

/// Compares a status with zero.
fn compare(status: Status, operator: &str) -> Condition {
    match operator {
        "-eq" | "=" | "==" => Condition::Zero(status, true),
        "-ne" | "-gt" | "!=" | ">" => Condition::Zero(status, false),
        _ => Condition::Fixed(None),
    }
}

fn arithmetic(source: &str) -> Condition {
    let status = |name: &str| status_named(name.trim_start_matches('$'));
    match source.trim_matches(['(', ')']).split_whitespace().take(4).collect::<Vec<_>>()[..] {
        [name] => Condition::Zero(status(name), false),
        [name, operator @ ("==" | "!=" | ">"), "0"] => compare(status(name), operator),
        _ => Condition::Fixed(None),
    }
}
