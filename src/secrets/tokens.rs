//! Finds providers' tokens, by the rows of the table in `formats`.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};

use super::bytes::{byte, byte_before, contains, rest, run_end, run_start, starts_word};
use super::formats::{Alphabet, Format, JWT};
use super::hit::{Confidence, Hit, Sink};
use super::values::{is_filler, looks_like_words};

/// A token cut short, as in truncated output, is still masked from this length on.
const MIN_FRAGMENT: usize = 16;
/// A run longer than this is not searched again for other tokens.
const MAX_REREAD: usize = 512;

pub(super) fn find(text: &[u8], at: usize, format: &Format, variant: usize, sink: Sink) -> usize {
    let prefix = format.prefixes[variant];
    if !text[at..].starts_with(prefix.as_bytes()) {
        return at;
    }
    let Some(start) = token_start(text, at, format) else { return at };
    let body = at + prefix.len();
    let read = run_end(text, body, |b| format.alphabet.has(b));
    // A full stop after a token ends the sentence.
    let end = run_start(text, read, read - body, |b| b == b'.');
    let unmatched = if read - at > MAX_REREAD { read } else { at };
    let (min, max) = format.length;
    let fits = (min..=max).contains(&(end - body)) && !byte(text, end).is_ascii_alphanumeric();
    let marked = prefix.ends_with(['_', '-']) && !matches!(prefix, "re_" | "key-" | "fc-" | "secret_");
    if !(fits || marked && end - body >= MIN_FRAGMENT) {
        return unmatched;
    }
    let random = if format.lead.is_some() { &text[start..end] } else { &text[body..end] };
    if looks_like_words(random) || !has_structure(format, prefix, &text[body..end]) {
        return unmatched;
    }
    // Inside base64 data, any short prefix of letters turns up by chance. A line of a certificate is as long as Square's token.
    let in_data = prefix.bytes().all(|b| b.is_ascii_alphanumeric())
        && (is_data_before(text, start)
            || (prefix == "EAAA" && is_data_before(text, run_start(text, start, 2, |b| b == b'\r' || b == b'\n')))
            || matches!(byte(text, end), b'+' | b'/' | b'-' | b'_') && format.length.0 > 20);
    let confidence = if !fits || in_data || is_filler(random) || (format.kind == JWT && is_public_jwt(&text[at..end])) {
        Confidence::Possible
    } else if format.kind == JWT || prefix.ends_with("_test_") {
        Confidence::Likely
    } else {
        Confidence::Certain
    };
    let secret = if prefix.ends_with(['/', '=']) { body } else { start };
    sink(Hit::new(format.kind, confidence, start, secret..end));
    end
}

fn token_start(text: &[u8], at: usize, format: &Format) -> Option<usize> {
    let Some((alphabet, min, max)) = format.lead else {
        return (starts_word(text, at) || !text[at].is_ascii_alphanumeric()).then_some(at);
    };
    let start = run_start(text, at, max, |b| alphabet.has(b));
    // Telegram's API puts the token straight after `bot`.
    (at - start >= min && (starts_word(text, start) || text[..start].ends_with(b"/bot"))).then_some(start)
}

fn is_data_before(text: &[u8], start: usize) -> bool {
    const SAMPLE: usize = 24;
    let from = run_start(text, start, SAMPLE, |b| Alphabet::Alnum(b"+/_-").has(b));
    (start - from == SAMPLE && !looks_like_words(&text[from..start]))
        || (start - from > 1 && byte_before(text, start) == b'+')
}

/// What prefix, alphabet and length cannot say about a format.
fn has_structure(format: &Format, prefix: &str, body: &[u8]) -> bool {
    let mixed_case = || body.iter().any(u8::is_ascii_uppercase) && body.iter().any(u8::is_ascii_lowercase);
    match prefix {
        _ if format.kind == JWT => body.contains(&b'.'),
        "pat" => byte(body, 14) == b'.' && rest(body, 15).iter().all(u8::is_ascii_hexdigit),
        "re_" => byte(body, 8) == b'_' && mixed_case() && !rest(body, 9).contains(&b'_'),
        "cio" => mixed_case(),
        // A token that was renewed has a number after it.
        "dapi" => {
            run_end(body, 0, |b| b.is_ascii_hexdigit()) == 32 && matches!(rest(body, 32), [] | [b'-', b'0'..=b'9', ..])
        }
        "A3-" => {
            byte(body, 6) == b'-' && !body.iter().any(u8::is_ascii_lowercase) && body.split(|&b| b == b'-').count() >= 5
        }
        "npg_" => mixed_case(),
        "EAA" | "EAAA" => !contains(body, "AAAA"),
        _ => true,
    }
}

/// A JWT that grants nothing: unsigned, a tutorial's, or a key meant for browsers.
fn is_public_jwt(token: &[u8]) -> bool {
    const MIN_SIGNATURE: usize = 20;
    const PUBLIC_CLAIMS: [&str; 6] =
        ["John Doe", "\"1234567890\"", "\"role\":\"anon\"", "supabase-demo", "example.com", "\"iss\":\"joe\""];
    let mut parts = token.split(|&b| b == b'.').skip(1);
    let (Some(claims), Some(signature)) = (parts.next(), parts.next()) else { return true };
    let claims = BASE64_URL_SAFE_NO_PAD.decode(claims).unwrap_or_default();
    signature.len() < MIN_SIGNATURE
        || is_filler(signature)
        || PUBLIC_CLAIMS.iter().any(|claim| contains(&claims, claim))
}
