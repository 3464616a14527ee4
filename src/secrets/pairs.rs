//! Finds a secret's name followed by a value: assignments, fields, flags, headers and connection strings.

use std::ops::Range;

use super::bytes::{byte, byte_before, contains, rest, run_end, run_start, skip_blanks};
use super::hit::{Confidence, Hit, Sink};
use super::names::{self, Name, Role};
use super::values::{
    self, Value, is_location, is_neutral, is_placeholder, is_random, is_reference, looks_like_words, rate_password,
};
use crate::words::any_case::listed;

const MAX_NAME: usize = 80;
/// A value longer than this is not searched again for other pairs.
const MAX_REREAD: usize = 256;
const SCHEMES: &str = "bearer basic token bot apikey api-key digest negotiate ntlm oauth key ssws";

/// What joins a name to its value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Separator {
    /// `NAME=value` or `--name value`: a bare word is a literal.
    Shell,
    /// `name = value` or `name: value`: a bare word may be an expression or prose.
    Spaced,
    /// `name:value`, `name value` or `name("value")`: often prose or code, so the value must look like a secret.
    Loose,
}

fn in_name(b: u8) -> bool {
    b.is_ascii_alphanumeric() || b == b'_' || b == b'-'
}

pub(super) fn find(text: &[u8], at: usize, sink: Sink) -> usize {
    let end = run_end(text, at, in_name);
    let start = run_start(text, at, MAX_NAME, in_name);
    if end <= at || end - start > MAX_NAME {
        return end;
    }
    let word = &text[start..end];
    let Some((separator, from)) = separator(text, start..end) else { return end };
    let name = match word {
        _ if word.eq_ignore_ascii_case(b"bearer") => Name { role: Role::Secret, harmless: false },
        _ if word.eq_ignore_ascii_case(b"identified") => Name { role: Role::Password, harmless: false },
        _ => match names::classify(word) {
            Some(name) => name,
            None => return end,
        },
    };
    let mut value = values::read(text, from, stops(text, start, separator, name.role));
    if matches!(name.role, Role::Authorization | Role::Cookie) {
        if separator == Separator::Loose && byte(text, end) != b':' && !value.quoted {
            return end;
        }
        value = header_value(text, value, name.role);
    }
    let secret = &text[value.range.clone()];
    if !is_literal(text, name.role, separator, &value) || !is_plausible(text, start..end, name.role, separator, &value)
    {
        return if secret.len() > MAX_REREAD && !value.quoted { value.range.end } else { end };
    }
    // `Bearer` inside a string is followed by a literal even though no quote comes between them.
    let bare = !value.quoted && separator != Separator::Shell && !word.eq_ignore_ascii_case(b"bearer");
    let (kind, mut confidence) = rate(&name, word, separator, secret);
    // In prose, only a `.netrc` entry is sure to mean what it seems to.
    if bare
        && separator == Separator::Loose
        && name.role == Role::Password
        && !contains(&text[start.saturating_sub(MAX_NAME)..start], "login ")
    {
        confidence = Confidence::Possible;
    }
    let read = value.range.end;
    sink(Hit { bare, ..Hit::new(kind, confidence, start, value.range) });
    read
}

/// How the name is joined to a value, and where that value starts.
fn separator(text: &[u8], name: Range<usize>) -> Option<(Separator, usize)> {
    let closed = run_end(text, name.end, |b| b"\"'\\]".contains(&b));
    let quoted = closed > name.end;
    // An index such as `[token]`, or a part of a longer name such as `arn:aws:secret:name`.
    if byte(text, name.end) == b']' || (byte_before(text, name.start) == b':' && byte(text, name.end) == b':') {
        return None;
    }
    let next = skip_blanks(text, closed);
    let spaced = next > closed;
    let is_quote = |at: usize| matches!(rest(text, at), [b'"' | b'\'', ..] | [b'\\', b'"', ..]);
    let literal_after =
        |separator: Separator, at: usize| Some((separator, skip_blanks(text, at))).filter(|&(_, at)| is_quote(at));
    match rest(text, next) {
        [b':', b':', ..] => None,
        [b'=', b'=', ..] => literal_after(Separator::Loose, run_end(text, next, |b| b == b'=')),
        [b'=', b'>', ..] | [b'<', b'-', ..] => literal_after(Separator::Spaced, next + 2),
        [b':' | b'?', b'=', ..] => Some((Separator::Spaced, skip_blanks(text, next + 2))),
        [b':', b'-', ..] if byte_before(text, name.start) == b'{' => Some((Separator::Shell, next + 2)),
        [b'=', ..] if spaced || quoted => {
            // Formatters move a long string to the next line.
            let below = run_end(text, next + 1, |b| b.is_ascii_whitespace() || b == b'(');
            Some((Separator::Spaced, if is_quote(below) { below } else { skip_blanks(text, next + 1) }))
        }
        [b'=', ..] => Some((Separator::Shell, next + 1)),
        [b':', ..] => {
            let from = skip_blanks(text, next + 1);
            let separator = if from > next + 1 || is_quote(from) { Separator::Spaced } else { Separator::Loose };
            Some((separator, after_type(text, from).unwrap_or(from)))
        }
        [b'>', ..] if byte_before(text, name.start) != b'/' && !spaced => {
            let end = run_end(text, next + 1, |b| b > b' ' && b != b'<' && b != b'>');
            rest(text, end).starts_with(b"</").then_some((Separator::Shell, next + 1))
        }
        [b',', ..] if quoted && is_first_argument(text, name.start) => literal_after(Separator::Loose, next + 1),
        [b'(', ..] => literal_after(Separator::Loose, next + 1),
        // A default for a variable that is not set.
        [b'|', b'|', ..] | [b'?', b'?', ..] => literal_after(Separator::Spaced, next + 2),
        [b'\r' | b'\n', ..] => {
            let below = run_end(text, next, |b| b.is_ascii_whitespace());
            let is_entry = text[..name.start].ends_with(b"name: ") && rest(text, below).starts_with(b"value: ");
            is_entry.then_some((Separator::Spaced, below + "value: ".len()))
        }
        after if quoted => after.starts_with(b"value=").then_some((Separator::Spaced, next + "value=".len())),
        _ if !spaced => None,
        [b'-', ..] => None,
        _ if text[name.start] == b'-' || text[..name.start].ends_with(b"ENV ") => Some((Separator::Shell, next)),
        [b'i', b's', b' ', ..] | [b'B', b'Y', b' ', ..] | [b'b', b'y', b' ', ..] => loose(text, next + 3),
        _ => after_type(text, next).map(|from| (Separator::Spaced, from)).or_else(|| loose(text, next)),
    }
}

/// A value that only a space separates from its name. A plain word there is prose, and is rejected early for speed.
fn loose(text: &[u8], from: usize) -> Option<(Separator, usize)> {
    const LONGEST_WORD: usize = 19;
    let end = run_end(text, from, |b| b.is_ascii_alphabetic());
    let plain = (byte(text, end) <= b' ' || b".,:;()".contains(&byte(text, end))) && end - from <= LONGEST_WORD;
    (!plain).then_some((Separator::Loose, from))
}

fn is_first_argument(text: &[u8], name: usize) -> bool {
    matches!(text[..name], [.., b'(', b'"' | b'\''])
}

/// Where the string starts in `name: Type = "string"`, given where the type does.
fn after_type(text: &[u8], from: usize) -> Option<usize> {
    const MAX_TYPE: usize = 24;
    let window = &text[..text.len().min(from + MAX_TYPE)];
    let equals = run_end(window, from, |b| b.is_ascii_alphanumeric() || b"&'[]<>|? ".contains(&b));
    (equals > from
        && text[..equals.min(text.len())].ends_with(b" ")
        && matches!(rest(text, equals), [b'=', b' ', b'"' | b'\'', ..]))
    .then_some(equals + 2)
}

/// The punctuation that ends a bare value.
fn stops(text: &[u8], name: usize, separator: Separator, role: Role) -> &'static [u8] {
    match (separator, role) {
        _ if byte_before(text, name) == b'{' => b";&|<>(),}",
        (Separator::Shell, Role::Password) => b";&|<>()",
        (Separator::Spaced, Role::Password) => b";,()",
        _ => b";&|<>(),}]",
    }
}

/// Narrows `Bearer abc` to `abc`, and widens a cookie to the end of its header.
fn header_value(text: &[u8], value: Value, role: Role) -> Value {
    let Range { start, end } = value.range;
    let in_header = |b: u8| b >= b' ' && !b"\"'`\\".contains(&b);
    if role == Role::Cookie {
        let mut end = end;
        while !value.quoted && rest(text, end).starts_with(b"; ") {
            let next = run_end(text, end + 2, |b| in_header(b) && b != b' ' && b != b';');
            if !text[end..next].contains(&b'=') {
                break;
            }
            end = next;
        }
        return Value { range: start..end, ..value };
    }
    let scheme = run_end(text, start, in_name);
    if byte(text, scheme) != b' ' || !listed(SCHEMES, &text[start..scheme]) {
        return value;
    }
    Value { range: scheme + 1..run_end(text, scheme + 1, |b| in_header(b) && !b" ,;)|&".contains(&b)), quoted: true }
}

/// Whether the value is written out, rather than being a reference, an expression or a keyword.
fn is_literal(text: &[u8], role: Role, separator: Separator, value: &Value) -> bool {
    let secret = &text[value.range.clone()];
    let any_word_counts =
        role == Role::Password && separator == Separator::Shell && !listed("true false none null nil", secret);
    if is_reference(secret) || is_location(secret) || (is_neutral(secret) && !any_word_counts) {
        return false;
    }
    let after = rest(text, value.range.end);
    if value.quoted {
        // The quote may close a string that ends with the name, as in `input("Password: ")`.
        return !(b" ),;+".contains(&secret[0]) || secret.ends_with(b" ")) || is_random(secret);
    }
    let operators: &[u8] = if separator == Separator::Shell { b"[{" } else { b"[{&*!<|" };
    let is_type = separator == Separator::Spaced && after.starts_with(b" = ");
    !after.starts_with(b"(") && !is_type && (!operators.contains(&secret[0]) || is_random(secret))
}

/// Whether a literal could be a secret, given its name and how the two are joined.
fn is_plausible(text: &[u8], name: Range<usize>, role: Role, separator: Separator, value: &Value) -> bool {
    let (secret, word) = (&text[value.range.clone()], &text[name.clone()]);
    let lead = byte_before(text, name.start);
    let is_number = secret.iter().all(|b| b.is_ascii_digit() || b".%/,".contains(b));
    let is_duration = secret.strip_suffix(b"ms").is_some_and(|number| number.iter().all(u8::is_ascii_digit));
    let is_mixed = !is_duration && secret.iter().any(u8::is_ascii_digit) && secret.iter().any(u8::is_ascii_alphabetic);
    match (role, separator) {
        (Role::Cookie, _) => secret.contains(&b'=') || is_random(secret),
        // Test runners print `pass: 3` and `PASS: name`.
        (Role::Vague, _) if word.eq_ignore_ascii_case(b"pass") => {
            separator != Separator::Loose
                && !is_number
                && (value.quoted || separator == Separator::Shell || (word == b"pass" && is_mixed))
        }
        (Role::Vague, Separator::Loose) => {
            is_random(secret) && contains(&text[name.start.saturating_sub(4)..name.start], "api ")
        }
        (Role::Vague, _) => is_random(secret),
        // Outside a connection string, this is the working directory.
        (Role::Password, _) if word == b"PWD" && lead != b';' => false,
        (Role::Password, Separator::Loose) if value.quoted => !secret.contains(&b' '),
        (Role::Password, Separator::Loose) => {
            is_mixed && secret.len() >= 6 && lead != b'/' && !secret.iter().any(|b| b"/:.[".contains(b))
        }
        (Role::Authorization, Separator::Loose) if value.quoted => is_mixed,
        (_, Separator::Loose) => is_random(secret) || (word.eq_ignore_ascii_case(b"bearer") && is_mixed),
        _ if value.quoted => true,
        (_, Separator::Shell) => {
            let ends_argument = b",)".contains(&byte(text, value.range.end)) && looks_like_words(secret) && !is_mixed;
            let is_keyword_argument =
                word[0].is_ascii_lowercase() && !b"?&;".contains(&lead) && (is_member(secret) || ends_argument);
            !is_keyword_argument && (role == Role::Password || !is_number || secret.len() >= 6)
        }
        (_, Separator::Spaced) => {
            // A plain word with more words after it is prose, as in `invalid token: signature has expired`.
            let ends_line = b"\0\r\n#\"'\\".contains(&byte(text, skip_blanks(text, value.range.end)));
            let stands_out = is_random(secret) || (is_mixed && secret.len() >= 6);
            let is_variable = is_member(secret) || (looks_like_words(secret) && secret.contains(&b'_') && !is_mixed);
            lead != b'/' && !is_variable && (stands_out || (ends_line && (!is_number || secret.len() >= 4)))
        }
    }
}

/// `settings.API_KEY` or `env[name]`.
fn is_member(value: &[u8]) -> bool {
    value.iter().any(|b| b".[".contains(b))
        && value.iter().all(|b| b.is_ascii_alphabetic() || b"._[]?,".contains(b))
        && !(is_random(value) && value.len() > 40)
}

fn rate(name: &Name, word: &[u8], separator: Separator, secret: &[u8]) -> (&'static str, Confidence) {
    const MIN_KEY: usize = 20;
    let is_key =
        || secret.len() >= MIN_KEY && is_random(secret) && !is_placeholder(secret) && !secret.starts_with(b"eyJ");
    let is_uuid = secret.len() == 36 && [8, 13, 18, 23].iter().all(|&at| secret[at] == b'-');
    let specific = ["api", "secret", "access", "auth"].iter().any(|part| contains(word, part));
    let (kind, confidence) = match name.role {
        Role::Password if separator == Separator::Loose => ("password", rate_password(secret).min(Confidence::Likely)),
        Role::Password => ("password", rate_password(secret)),
        Role::Vague if word.eq_ignore_ascii_case(b"pass") => ("password", rate_password(secret)),
        Role::Authorization if is_key() => ("authorization header", Confidence::Likely),
        Role::Secret if is_key() && specific && !is_uuid && secret.len() >= 24 => {
            ("API key or token", Confidence::Certain)
        }
        Role::Secret if is_key() && (specific || !is_uuid) => ("API key or token", Confidence::Likely),
        // People choose signing secrets as they choose passwords.
        Role::Secret
            if contains(word, "secret")
                && !looks_like_words(secret)
                && secret.len() >= 12
                && !secret.iter().all(u8::is_ascii_hexdigit) =>
        {
            ("secret", rate_password(secret).min(Confidence::Likely))
        }
        _ => ("secret", Confidence::Possible),
    };
    (kind, if name.harmless { Confidence::Possible } else { confidence })
}
