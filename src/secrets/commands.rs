//! Finds passwords that are given to programs through flags such as `-p`, whose names do not reveal them.
//!
//! The text may be any output or file, and masking needs byte positions, so the shell parser is not used.

use super::bytes::{byte, byte_before, rest, run_end, run_start, skip_blanks, starts_word};
use super::hit::{Confidence, Hit, Sink};
use super::values::{self, is_reference, rate_password};
use crate::words::any_case::listed;
use crate::words::entries;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Takes {
    /// `-p secret` or `-psecret`.
    Password,
    /// Only `-psecret`; a word after `-p` is something else.
    Attached,
    /// `-u user:secret`.
    UserAndPassword,
    /// `-b name=secret`; without `=` it is a file.
    Cookie,
}

pub(super) struct Program {
    /// How the program's name starts, so that `mysql` covers `mysqldump`.
    pub name: &'static str,
    flags: &'static [(&'static str, Takes)],
}

const fn program(name: &'static str, flags: &'static [(&'static str, Takes)]) -> Program {
    Program { name, flags }
}

pub(super) const PROGRAMS: &[Program] = &[
    program("mysql", &[("-p", Takes::Attached)]),
    program("mariadb", &[("-p", Takes::Attached)]),
    program("mongo", &[("-p", Takes::Password)]),
    program("redis-cli", &[("-a", Takes::Password)]),
    program("sqlcmd", &[("-P", Takes::Password)]),
    program("sshpass", &[("-p", Takes::Password)]),
    program("ldap", &[("-w", Takes::Password)]),
    program("mosquitto_", &[("-P", Takes::Password)]),
    program("login", &[("-p", Takes::Password)]),
    program("zip", &[("-P", Takes::Password)]),
    program("unzip", &[("-P", Takes::Password)]),
    program("openssl", &[("-k -passin -passout", Takes::Password)]),
    program("gh secret", &[("-b --body", Takes::Password)]),
    program("curl", &[("-u -U --user --proxy-user", Takes::UserAndPassword), ("-b", Takes::Cookie)]),
];

const WORD_STOPS: &[u8] = b";&|<>()";

pub(super) fn find(text: &[u8], at: usize, program: &Program, sink: Sink) -> usize {
    if !text[at..].starts_with(program.name.as_bytes()) || !starts_word(text, at) {
        return at;
    }
    let mut next = run_end(text, at + program.name.len(), |b| b.is_ascii_alphanumeric());
    if byte(text, next) != b' ' {
        return next;
    }
    loop {
        next = skip_gap(text, next);
        let word = values::read(text, next, WORD_STOPS);
        if !word.quoted && word.range.is_empty() {
            return next;
        }
        let flag = &text[word.range.clone()];
        next = word.range.end + usize::from(word.quoted && matches!(byte(text, word.range.end), b'"' | b'\''));
        let Some((takes, length)) =
            program.flags.iter().find_map(|(names, takes)| Some((*takes, flag_length(names, flag)?)))
        else {
            continue;
        };
        let attached = word.range.start + length;
        let from = if takes == Takes::Attached { attached } else { skip_gap(text, attached) };
        let mut secret = values::read(text, from, WORD_STOPS).range;
        let value = &text[secret.clone()];
        match (takes, value.iter().position(|&b| b == b':')) {
            (Takes::UserAndPassword, Some(colon)) if colon + 1 == value.len() => secret.end -= 1,
            (Takes::UserAndPassword, Some(colon)) => secret.start += colon + 1,
            (Takes::UserAndPassword, None) => continue,
            (Takes::Cookie, _) if !value.contains(&b'=') => continue,
            // `docker run mongo -p 27017:27017` publishes a port.
            (_, Some(_)) if value.iter().all(|b| b.is_ascii_digit() || b":.".contains(b)) => continue,
            _ => {}
        }
        let value = &text[secret.clone()];
        if !is_reference(value) && value[0] != b'-' {
            let confidence = if takes == Takes::Cookie { Confidence::Possible } else { rate_password(value) };
            sink(Hit::new("password", confidence, at, secret));
        }
        // What follows its password is another program's command line.
        if program.name == "sshpass" {
            return next;
        }
    }
}

/// Reads `echo secret | program`, backwards from the mark at `at` that says the program takes a secret.
pub(super) fn find_piped(text: &[u8], at: usize, sink: Sink) -> usize {
    const MAX_COMMAND: usize = 512;
    let pipe = run_start(text, at, MAX_COMMAND, |b| !b"|;&\n".contains(&b));
    if byte_before(text, pipe) != b'|' {
        return at + 1;
    }
    let start = run_start(text, pipe - 1, MAX_COMMAND, |b| b != b'\n' && b != b'|');
    let producer = &text[start..pipe - 1];
    let printed = ["echo ", "echo -n ", "printf ", "printf '%s' ", "printf %s "]
        .iter()
        .filter_map(|command| Some(start + memchr::memmem::rfind(producer, command.as_bytes())? + command.len()));
    if let Some(from) = printed.max() {
        let secret = values::read(text, from, WORD_STOPS).range;
        if !is_reference(&text[secret.clone()]) {
            sink(Hit::new("password", rate_password(&text[secret.clone()]), from, secret));
        }
    }
    at + 1
}

/// The length of the flag that `word` starts with, up to where an attached value would begin.
fn flag_length(names: &str, word: &[u8]) -> Option<usize> {
    // Curl's short flags combine, as in `-sSu`.
    if let [b'-', switches @ .., b'u'] = word
        && names.starts_with("-u")
        && switches.iter().all(|b| b"sSLfkivI".contains(b))
    {
        return Some(word.len());
    }
    let name = entries(names).find(|name| word.starts_with(name.as_bytes()))?;
    match byte(word, name.len()) {
        b'=' if name.len() > 2 => Some(name.len() + 1),
        0 => Some(name.len()),
        _ => (name.len() == 2 && !listed("-key -keyout -keyform", word)).then_some(2),
    }
}

/// Skips blanks and line continuations.
fn skip_gap(text: &[u8], mut at: usize) -> usize {
    loop {
        at = skip_blanks(text, at);
        match rest(text, at) {
            [b'\\', b'\n', ..] => at += 2,
            [b'\\', b'\r', b'\n', ..] => at += 3,
            _ => return at,
        }
    }
}
