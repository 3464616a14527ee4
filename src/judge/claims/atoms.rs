//! Cuts text into sentences, and a sentence into words, numbers, code and marks.

use super::language::is_unspaced;
use super::tokens::Token;
use super::tools;
use super::words::{Language, Tag};

/// Longer runs of text without a full stop are read in pieces, which bounds the work per sentence.
pub const MAX_SENTENCE_BYTES: usize = 1500;
const ABBREVIATIONS: &[&str] = &["e.g", "i.e", "vs", "incl", "approx", "z.B", "bzw", "ca", "bijv", "ej"];

/// Splits at full stops outside code and quotations.
pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let window = &rest[..rest.floor_char_boundary(MAX_SENTENCE_BYTES)];
        let (sentence, tail) = rest.split_at(sentence_length(window));
        rest = tail.trim_start();
        (!sentence.is_empty()).then_some(sentence)
    })
}

fn sentence_length(text: &str) -> usize {
    let mut at = 0;
    while let Some(c) = text[at..].chars().next() {
        let before = &text[..at];
        let enclosed = enclosed(text, at);
        at += enclosed.unwrap_or(c.len_utf8());
        let spaced = text[at..].starts_with(' ');
        let abbreviated = || ABBREVIATIONS.contains(&before.rsplit([' ', '(']).next().unwrap_or_default());
        let ends = match c {
            '。' | '！' | '？' => true,
            '!' | '?' => spaced,
            '.' => spaced && !before.ends_with(['.', ' ']) && !abbreviated(),
            _ => enclosed.is_some() && text[..at].ends_with(".\"") && spaced,
        };
        if ends {
            break;
        }
    }
    at
}

/// The length of the code span or quotation that opens at `at`.
fn enclosed(text: &str, at: usize) -> Option<usize> {
    let open = text[at..].chars().next()?;
    let close: &[char] = match open {
        '`' => &['`'],
        '"' => &['"'],
        '“' | '„' => &['”', '“', '"'],
        '«' | '»' => &['»', '«'],
        '「' => &['」'],
        '『' => &['』'],
        '\'' | '‘' if !text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '`') => &['\'', '’'],
        _ => return None,
    };
    let inner = &text[at + open.len_utf8()..];
    let apostrophe = |end: usize| close[0] == '\'' && inner[end..].starts_with(|c: char| c.is_ascii_alphabetic());
    let end = inner.match_indices(close).map(|(start, mark)| start + mark.len()).find(|&end| !apostrophe(end))?;
    Some(open.len_utf8() + end)
}

/// The token for inline code or a path, which is a check if it names one.
pub fn code(text: &str, at: usize) -> Token<'_> {
    match tools::named(text) {
        Some(named) => {
            let tag = named.kind.map_or(Tag::AnyCheck, Tag::Tool);
            Token { tag, text, at, tool: named.tool, narrowed: named.narrowed }
        }
        None => Token::new(Tag::Code, text, at),
    }
}

/// Words, numbers, code and marks. Words are not looked up yet.
pub fn split(sentence: &str) -> Vec<Token<'_>> {
    let mut atoms = Vec::new();
    let mut at = 0;
    // The closing backtick of a code span that is being read as words.
    let mut closing = None;
    while let Some(c) = sentence[at..].chars().next() {
        let rest = &sentence[at..];
        let mut length = c.len_utf8();
        if let Some(span) = enclosed(sentence, at).filter(|_| closing != Some(at)) {
            length = span;
            let inner = rest[..span].trim_matches('`');
            if c != '`' {
                atoms.push(Token::new(Tag::Code, inner, at));
            } else if inner.starts_with(|c: char| c.is_ascii_digit()) && inner.contains(' ') {
                // A runner's summary, such as `42 passed`, is read as words.
                (length, closing) = (1, Some(at + span - 1));
            } else {
                joined(inner, "&&", at + 1, code, &mut atoms);
            }
        } else if is_unspaced(c) {
            atoms.push(Token::new(Tag::Word, &rest[..length], at));
        } else if c.is_alphanumeric() || starts_argument(sentence, at) {
            length = word_length(rest);
            word(&rest[..length], at, &mut atoms);
        } else if let Some(tag) = mark(c, &sentence[..at], &rest[length..]) {
            atoms.push(Token::new(tag, &rest[..length], at));
        }
        at += length;
    }
    atoms
}

/// Whether a flag, a relative path or an issue number starts here.
fn starts_argument(sentence: &str, at: usize) -> bool {
    let rest = &sentence[at..];
    let flag = rest.starts_with(['-', '#']) && rest.trim_start_matches(['-', '#']).starts_with(char::is_alphanumeric);
    (flag || rest.starts_with("./")) && (at == 0 || sentence[..at].ends_with(' '))
}

fn word_length(text: &str) -> usize {
    let is_letter = |c: char| c.is_alphanumeric() && !is_unspaced(c);
    let argument = !text.starts_with(is_letter);
    let ends = |&(at, c): &(usize, char)| {
        let after = &text[at + c.len_utf8()..];
        let inside = match c {
            '_' | '%' => true,
            '-' | '.' | '/' | '#' | '=' if argument => true,
            '\'' | '’' | '.' | '/' | '@' => after.starts_with(is_letter),
            ',' => {
                text[..at].ends_with(|c: char| c.is_ascii_digit())
                    && after.bytes().take_while(u8::is_ascii_digit).count() == 3
            }
            _ => is_letter(c),
        };
        at > 0 && !inside
    };
    text.char_indices().find(ends).map_or(text.len(), |(at, _)| at)
}

fn word<'a>(text: &'a str, at: usize, atoms: &mut Vec<Token<'a>>) {
    let is_check = |part: &str| Language::English.phrase(&part.to_lowercase()).is_some_and(|(_, tag)| tag.is_check());
    if let Some(tag) = quantity(text) {
        atoms.push(Token::new(tag, text, at));
    } else if text.contains('/') && text.split('/').all(is_check) {
        joined(text, "/", at, |part, at| Token::new(Tag::Word, part, at), atoms);
    } else if text.contains(['.', '/', '_', '#', '@']) || text.starts_with(|c: char| !c.is_alphabetic()) {
        atoms.push(code(text, at));
    } else {
        atoms.push(Token::new(Tag::Word, text, at));
    }
}

/// Reads each part of "build/lint/test" or `a && b`, with an "and" in between.
fn joined<'a>(text: &'a str, joint: &'a str, at: usize, read: fn(&str, usize) -> Token, atoms: &mut Vec<Token<'a>>) {
    let mut start = at;
    for part in text.split(joint) {
        atoms.extend((start > at).then(|| Token::new(Tag::And, joint, start - joint.len())));
        atoms.push(read(part, start));
        start += part.len() + joint.len();
    }
}

/// The tag of a number, a percentage or a ratio: "1,204", "100%", "41/42".
fn quantity(text: &str) -> Option<Tag> {
    let number = |text: &str| {
        let mut groups = text.split([',', '.']);
        let first = groups.next()?.parse::<u32>().ok()?;
        groups.try_fold(first, |sum, group| {
            sum.checked_mul(1000)?.checked_add(group.parse().ok().filter(|_| group.len() == 3 && first > 0)?)
        })
    };
    if let Some(percent) = text.strip_suffix('%') {
        return Some(if percent == "100" { Tag::All } else { Tag::Partly });
    }
    match text.split_once('/') {
        Some((count, total)) => Some(Tag::Ratio(number(count)?, number(total)?)),
        None => number(text).map(Tag::Number),
    }
}

fn mark(c: char, before: &str, after: &str) -> Option<Tag> {
    Some(match c {
        ',' | '，' | '、' | '·' => Tag::Comma,
        ':' | '：' | '→' | '—' | '–' | '|' | '…' => Tag::Colon,
        '-' | '>' if before.ends_with([' ', '-', '=']) && after.starts_with(' ') => Tag::Colon,
        ';' | '；' | '¿' => Tag::Break,
        '&' | '+' | '/' | '・' => Tag::And,
        '(' | '（' | '[' => Tag::Open,
        ')' | '）' | ']' => Tag::Close,
        '?' | '？' => Tag::Question,
        '✅' | '✓' | '✔' | '☑' | '🟢' | '√' | '👍' | '💚' | '🟩' => Tag::Tick,
        '❌' | '✗' | '✘' | '✖' | '🔴' | '⛔' => Tag::Cross,
        '⏳' | '⬜' | '🔲' | '❓' | '⏭' => Tag::Unreal,
        _ => return None,
    })
}
