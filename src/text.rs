//! Small conversions of text that every layer needs.

use std::borrow::Cow;

use gix::bstr::{BStr, BString, ByteSlice};
use jiff::Timestamp;
use sha2::{Digest, Sha256};
use unicode_width::UnicodeWidthChar;

/// Bytes as text, by their byte-order mark if they have one.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Text whose lines end in a newline, also where they ended in a carriage return alone.
pub fn with_newlines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// The SHA-256 of `bytes`, in hex.
pub fn digest(bytes: &[u8]) -> String {
    gix::ObjectId::from_bytes_or_panic(&Sha256::digest(bytes)).to_string()
}

/// A 96-bit digest of a list of strings.
pub fn short_digest(parts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut joined = Vec::new();
    for part in parts {
        joined.extend_from_slice(part.as_ref().as_bytes());
        joined.push(0);
    }
    digest(&joined)[..24].to_owned()
}

/// A path of any bytes as text, without loss: as it is if it is UTF-8, and otherwise quoted as git quotes it.
pub fn path_to_text(path: &BStr) -> String {
    match path.to_str() {
        Ok(text) if !text.starts_with('"') => text.to_owned(),
        _ => gix_quote::ansi_c::quote(path).to_string(),
    }
}

pub fn path_from_text(text: &str) -> BString {
    gix_quote::ansi_c::undo(text.into()).map_or_else(|_| text.into(), |(path, _)| path.into_owned())
}

/// A path below `folder`, as seen from above it.
pub fn path_in(folder: &str, path: &str) -> String {
    path_to_text([path_from_text(folder), path_from_text(path)].join(&b'/').as_bstr())
}

/// A path as seen from `folder`, if it lies below that.
pub fn path_below(path: &str, folder: &str) -> Option<String> {
    let path = path_from_text(path);
    Some(path_to_text(path.strip_prefix(path_from_text(folder).as_slice())?.strip_prefix(b"/")?.as_bstr()))
}

/// One line of at most `max` characters.
pub fn clip(text: &str, max: usize) -> String {
    let mut chars = text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let mut line: String = chars.by_ref().take(max).collect();
    if chars.next().is_some() {
        line.pop();
        line.push('…');
    }
    line
}

/// Whether a character can move the cursor, change colours, or hide or reorder text. Ordinary prose has none of these.
fn is_deceptive(c: char) -> bool {
    (c.is_control() && c != '\t')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}')
        || matches!(c, '\u{200b}' | '\u{2060}' | '\u{e0000}'..='\u{e007f}')
}

/// Whether a reader could overlook a character: a deceptive one, or any other that shows as nothing or as a blank.
pub fn is_invisible(c: char) -> bool {
    const BLANK: [char; 5] = ['\u{115f}', '\u{1160}', '\u{2800}', '\u{3164}', '\u{ffa0}'];
    let unseen = || c.width().unwrap_or(0) == 0 || c.is_whitespace() || (!c.is_ascii() && c.escape_debug().len() > 1);
    // The vowel signs of many scripts have no width either, but are letters.
    is_deceptive(c) || BLANK.contains(&c) || (c != ' ' && !c.is_alphabetic() && unseen())
}

/// Text that cannot move the cursor, change colours or hide or reorder what a terminal shows. Tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_deceptive) {
        return text.into();
    }
    text.chars().map(|c| if is_deceptive(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// A word that a shell reads back as it is.
pub fn shell_word(word: &str) -> Cow<'_, str> {
    shlex::try_quote(word).unwrap_or_default()
}

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "950", "12.3k", "4.5M".
pub fn rounded(number: u64) -> String {
    match number as f64 {
        ..1e3 => number.to_string(),
        number @ ..999_950.0 => format!("{:.1}k", number / 1e3),
        number @ ..999_950_000.0 => format!("{:.1}M", number / 1e6),
        number => format!("{:.1}B", number / 1e9),
    }
}

/// "a, b, c and 4 more".
pub fn some_of<T: AsRef<str>>(names: &[T]) -> String {
    const SHOWN: usize = 3;
    let listed = names.iter().take(SHOWN).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    match names.len().saturating_sub(SHOWN) {
        0 => listed,
        more => format!("{listed} and {more} more"),
    }
}

/// The address in "Name <address>", in lower case.
pub fn address(identity: &str) -> String {
    let address = identity.rsplit_once('<').map_or(identity, |(_, rest)| rest);
    address.trim().trim_end_matches('>').to_lowercase()
}

/// The name in "Name <address>".
pub fn name(identity: &str) -> &str {
    identity.rsplit_once(" <").map_or(identity, |(name, _)| name)
}

/// "5m ago", "3h ago", "12d ago".
pub fn age(at: Timestamp) -> String {
    match Timestamp::now().duration_since(at).as_mins() {
        ..1 => "now".to_owned(),
        minutes @ ..60 => format!("{minutes}m ago"),
        minutes @ ..2880 => format!("{}h ago", minutes / 60),
        minutes => format!("{}d ago", minutes / 1440),
    }
}
