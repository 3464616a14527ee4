//! Finds providers' tokens that have no prefix of their own, by their shape or by what stands before them.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};

use super::bytes::{byte, run_end, starts_word};
use super::formats::Alphabet;
use super::hit::{Confidence, Hit, Sink};
use super::values::is_filler;

pub(super) const DISCORD: &str = "Discord bot token";
pub(super) const TWILIO: &str = "Twilio key";

fn report(kind: &'static str, text: &[u8], secret: std::ops::Range<usize>, sink: Sink) {
    let tail = &text[secret.end - 27..secret.end];
    let confidence = if is_filler(tail) { Confidence::Possible } else { Confidence::Certain };
    sink(Hit::new(kind, confidence, secret.start, secret));
}

/// Whether eight bytes can be the middle of a Discord token: a time of six characters between two dots.
pub(super) fn is_discord_middle(window: &[u8; 8]) -> bool {
    window[0] == b'.' && window[7] == b'.'
}

/// Reads the bot's numeric id in base64 before that middle, which is at `at`, and the signature after it.
pub(super) fn find_discord(text: &[u8], at: usize, sink: Sink) {
    let in_part = |b: u8| Alphabet::Alnum(b"_-").has(b);
    let end = run_end(&text[..text.len().min(at + 64)], at + 8, in_part);
    if !(27..=40).contains(&(end - at - 8)) || run_end(text, at + 1, in_part) != at + 7 {
        return;
    }
    let is_id = |start: &usize| {
        let id = BASE64_URL_SAFE_NO_PAD.decode(&text[*start..at]);
        starts_word(text, *start) && id.is_ok_and(|id| id.iter().all(u8::is_ascii_digit))
    };
    if let Some(start) = [27, 26, 24, 23].into_iter().filter_map(|length| at.checked_sub(length)).find(is_id) {
        report(DISCORD, text, start..end, sink);
    }
}

/// Reads an id of Twilio's at `at`. That of an API key (`SK`) is a secret, and so is the token that follows an account's
/// (`AC`) or a key's, as in `Client(id, token)`.
pub(super) fn find_twilio(text: &[u8], at: usize, sink: Sink) -> usize {
    const HEX: usize = 32;
    let is_hex = |from: usize| {
        let end = run_end(&text[..text.len().min(from + HEX + 1)], from, |b| matches!(b, b'0'..=b'9' | b'a'..=b'f'));
        end == from + HEX && !byte(text, end).is_ascii_alphanumeric()
    };
    if !matches!(text[at..], [b'A', b'C', ..] | [b'S', b'K', ..]) || !starts_word(text, at) || !is_hex(at + 2) {
        return at;
    }
    let end = at + 2 + HEX;
    if text[at] == b'S' {
        report(TWILIO, text, at..end, sink);
    }
    let token = run_end(text, end, |b| b.is_ascii_whitespace() || b"\"',:".contains(&b));
    if is_hex(token) {
        report(TWILIO, text, token..token + HEX, sink);
    }
    end
}
