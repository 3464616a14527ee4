//! Reads a value out of text, and tells made-up values from real ones.

use std::ops::Range;

use super::bytes::{byte, contains, rest, run_end, run_start};
use super::hit::Confidence;
use crate::words::any_case::listed;
use crate::words::entries;

/// For each letter, those that commonly follow it in English words and identifiers.
const FOLLOWERS: [&str; 26] = [
    "bcdgiklmnprstuvxy",
    "aeilorsuy",
    "acehiklortu",
    "adeiorsu",
    "abcdefglmnpqrstvwxy",
    "aefilortu",
    "aehilnorsu",
    "aeiot",
    "abcdefglmnoprstvxz",
    "eos",
    "eis",
    "adeilostuy",
    "abeimopu",
    "acdefgiklnostuv",
    "abcdfgiklmnoprstuvw",
    "aehiloprtu",
    "u",
    "acdegikmnorstuvy",
    "acehiklopstuy",
    "acehiloprstuy",
    "abceilmnprst",
    "aei",
    "aehior",
    "aept",
    "nops",
    "e",
];

const FILLER_WORDS: &str = "example placeholder redacted changeme change_me change-me replace dummy sample xxxxx \
    your_ your- notreal not-a-real fake_ fake- _here -here deadbeef";
/// Words that trivial passwords are made of. A longer word comes before its own beginning.
const TRIVIAL_WORDS: &str = "password passwd passw pssw pass pwd pw secret testing tester test \
    administrator admin root \
    toor username user guest development dev local demo default postgresql postgres mysql mariadb mongodb mongo redis \
    rabbitmq minio elastic database db app my your the some any new old wrong invalid valid correct bad strong secure \
    change me it letmein welcome qwerty hunter foo bar baz abcdef abcd abc xyz hello world fake mock temp token key \
    api docker tiger rd";
/// Keys printed in providers' documentation, by a part that tells them apart.
const DOCUMENTED: &str = "4eC39HqLyjW BQokikJOvBi Eby8vdM02xN C2y6yDjf5 16C7e42F292c";

/// Whether most neighbouring letters are pairs that are common in English. In random base 62, about a fifth are.
pub(super) fn looks_like_words(value: &[u8]) -> bool {
    let (mut pairs, mut common) = (0, 0);
    for &[a, b] in value.array_windows() {
        if !a.is_ascii_alphanumeric() || !b.is_ascii_alphanumeric() || (a.is_ascii_digit() && b.is_ascii_digit()) {
            continue;
        }
        pairs += 2;
        if !a.is_ascii_uppercase() && b.is_ascii_uppercase() {
            // A change to a capital is common in camel-case names too, so it counts as half an uncommon pair.
            pairs -= 1;
        } else if a.is_ascii_alphabetic() && b.is_ascii_alphabetic() {
            let followers = FOLLOWERS[usize::from(a.to_ascii_lowercase() - b'a')].as_bytes();
            common += 2 * usize::from(followers.contains(&b.to_ascii_lowercase()));
        }
    }
    common * 100 > pairs * 68
}

/// Whether the value is typed filler: `xxxx…`, `\x00\x00…`, `1234567890abcdef…`, `…EXAMPLE`.
pub(super) fn is_filler(value: &[u8]) -> bool {
    let steps = value.array_windows().filter(|&&[a, b]| (b | 0x20).wrapping_sub(a | 0x20) <= 1).count();
    let is_repetitive = value.len() >= 24 && value.iter().all(|b| value[..4].contains(b));
    steps * 100 >= value.len() * 65
        || is_repetitive
        || entries(FILLER_WORDS).chain(entries(DOCUMENTED)).any(|word| contains(value, word))
}

/// Whether the value refers to one kept elsewhere: `$NAME`, `${{ secrets.X }}`, `%NAME%`, `<password>`, `****`.
pub(super) fn is_reference(value: &[u8]) -> bool {
    let is_name = |name: &[u8]| name.iter().all(|&b| b.is_ascii_alphanumeric() || b"_:".contains(&b));
    match value {
        [b'$', b'{' | b'(', ..] | [b'{', b'{', ..] | [b'#' | b'%', b'{' | b'(', ..] | [b'<', b'%', ..] => true,
        [b'{', .., b'}'] | [b'<', .., b'>'] | [b'%', .., b'%'] | [b'%', _] => true,
        [b'\\', b'$', name @ ..] | [b'$', name @ ..] => {
            is_name(name) && (looks_like_words(name) || !name.iter().any(u8::is_ascii_lowercase) || name.len() < 8)
        }
        _ => !value.iter().any(|b| b.is_ascii_alphanumeric() || !b.is_ascii()),
    }
}

/// A file's path or a URL.
pub(super) fn is_location(value: &[u8]) -> bool {
    let rooted = matches!(value, [b'~' | b'.', b'/', ..] | [b'.', b'.', b'/', ..] | [_, b':', b'\\', ..] | [b'$', ..]);
    (rooted && value.iter().any(|b| b"/\\".contains(b)))
        || contains(value, "://")
        || (byte(value, 0) == b'/' && (looks_like_words(value) || !value.iter().any(u8::is_ascii_uppercase)))
}

fn is_trivial(value: &[u8]) -> bool {
    let letters: Vec<u8> = value.iter().filter(|b| b.is_ascii_alphabetic()).map(u8::to_ascii_lowercase).collect();
    let mut left = letters.as_slice();
    while let Some(shorter) = entries(TRIVIAL_WORDS).find_map(|word| left.strip_prefix(word.as_bytes())) {
        left = shorter;
    }
    left.is_empty()
}

/// Whether the value is no credential, whatever its name: a template, pattern, hash, reference or placeholder.
pub(super) fn is_placeholder(value: &[u8]) -> bool {
    const TEMPLATE_MARKS: &str = "${ {{ #{ ... … ***";
    // These also turn up by chance in a long random string with punctuation.
    const PATTERN_MARKS: &str = "$( %s %( {} (? .* .+ \\d \\w \\s \\x \\u ]+ ]* ]{ :: () </";
    const OPENINGS: &str = "$2a$ $2b$ $2y$ $1$ $5$ $6$ $y$ $argon2 $apr1$ $pbkdf2 $scrypt pbkdf2 scrypt: sha1 sha256 \
        sha512 md5 {sha {ssha {bcrypt {cipher enc( enc[ vault: arn: env: pk_ pk. phc_ sb_publishable_ test_ test-";
    let opens_with =
        |mark: &str| value.get(..mark.len()).is_some_and(|head| head.eq_ignore_ascii_case(mark.as_bytes()));
    let has_any = |marks: &str| entries(marks).any(|mark| contains(value, mark));
    let is_wallet_address = value.len() == 42 && opens_with("0x");
    is_reference(value)
        || is_location(value)
        || is_filler(value)
        || is_trivial(value)
        || is_wallet_address
        || has_any(TEMPLATE_MARKS)
        || (has_any(PATTERN_MARKS) && !(value.len() >= 32 && is_random(value)))
        || entries(OPENINGS).any(opens_with)
}

/// Whether the value is long and has no pattern, like a generated key.
pub(super) fn is_random(value: &[u8]) -> bool {
    const MIN_LENGTH: usize = 16;
    // Counts changes between digits and letters, and from small letters to capitals.
    let is_boundary = |&&[a, b]: &&[u8; 2]| {
        let differ = a.is_ascii_digit() != b.is_ascii_digit() || (a.is_ascii_lowercase() && b.is_ascii_uppercase());
        differ && a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric()
    };
    let boundaries = value.array_windows().filter(is_boundary).count();
    value.len() >= MIN_LENGTH
        && value.iter().all(u8::is_ascii_graphic)
        && (boundaries * 5 >= value.len() || boundaries >= 6 && boundaries * 8 >= value.len())
        && !looks_like_words(value)
}

/// Whether the value is a name such as `AUX_TBT1` or `cpu-pw20`: parts in one letter case, each with digits only at its end.
fn is_identifier(value: &[u8]) -> bool {
    let is_part = |part: &[u8]| part.iter().skip_while(|b| b.is_ascii_alphabetic()).all(u8::is_ascii_digit);
    let mixed_case = value.iter().any(u8::is_ascii_lowercase) && value.iter().any(u8::is_ascii_uppercase);
    let mut parts = value.split(|b| b"_-".contains(b));
    !mixed_case && parts.clone().count() > 1 && parts.all(is_part)
}

/// How sure it is that a value called a password is one.
pub(super) fn rate_password(value: &[u8]) -> Confidence {
    const LENGTH: Range<usize> = 8..200;
    if !LENGTH.contains(&value.len()) || !value.iter().all(u8::is_ascii_graphic) || is_placeholder(value) {
        return Confidence::Possible;
    }
    if is_random(value) {
        return Confidence::Certain;
    }
    if is_identifier(value) {
        return Confidence::Possible;
    }
    let has = |test: fn(&u8) -> bool| value.iter().any(test);
    let digit = has(u8::is_ascii_digit);
    let symbol = has(|b| b"!@#$%^&*+?~".contains(b));
    let mixed_case = has(u8::is_ascii_lowercase) && has(u8::is_ascii_uppercase);
    let strong =
        if looks_like_words(value) { u8::from(digit) + u8::from(symbol) + u8::from(mixed_case) >= 2 } else { digit };
    if strong { Confidence::Likely } else { Confidence::Possible }
}

/// A word that follows a secret's name without being its value: a type, keyword or test result.
pub(super) fn is_neutral(value: &[u8]) -> bool {
    const WORDS: &str = "true false yes no on off none null nil undefined string str int bool boolean number bytes any \
        optional required unknown ok pass passed passing fail failed failing failure error skipped success await new \
        write read include omit same-origin inherit";
    listed(WORDS, value)
}

pub(super) struct Value {
    pub range: Range<usize>,
    pub quoted: bool,
}

/// The string literal or bare word at `at`. A bare word also ends at any of `stops`.
pub(super) fn read(text: &[u8], at: usize, stops: &[u8]) -> Value {
    let in_line = |b: u8| b != b'\n' && b != b'\r';
    let (start, end) = match rest(text, at) {
        // A string inside a string, as in JSON within a shell command.
        [b'\\', b'"' | b'\'', ..] => (at + 2, run_end(text, at + 2, |b| in_line(b) && b != b'\\' && b != b'"')),
        [quote @ (b'"' | b'\''), ..] => (at + 1, escaped_end(text, at + 1, |b| in_line(b) && b != *quote, in_line)),
        [b'b' | b'r' | b'u' | b'@' | b'$' | b'L', b'"' | b'\'', next, ..] if next.is_ascii_alphanumeric() => {
            return read(text, at + 1, stops);
        }
        _ => {
            let in_word = |b: u8| b > b' ' && !b"\"'`\\".contains(&b) && !stops.contains(&b);
            let end = escaped_end(text, at, in_word, |b| b"$!&#;*?() ".contains(&b));
            // Punctuation after a word belongs to the sentence or list.
            let end = if end > at { run_start(text, end, end - at, |b| b == b'.' || b == b',') } else { end };
            return Value { range: at..end, quoted: false };
        }
    };
    Value { range: start..end, quoted: true }
}

/// Like [`run_end`], but also steps over a backslash and the byte that it escapes.
fn escaped_end(text: &[u8], mut at: usize, accept: impl Fn(u8) -> bool, escapable: impl Fn(u8) -> bool) -> usize {
    loop {
        match *rest(text, at) {
            [b'\\', next, ..] if escapable(next) => at += 2,
            [next, ..] if accept(next) => at += 1,
            _ => return at,
        }
    }
}
