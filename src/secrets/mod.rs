//! Finds credentials in text. [`mask`] hides everything that may be one, and [`added`] reports only the likely ones.
//!
//! `scan` passes over the text once, and calls a matcher for each form: `tokens`, `unmarked`, `pairs`, `urls`, `commands` and
//! `private_key`.

mod allowlist;
mod bytes;
mod commands;
mod findings;
mod formats;
mod hit;
mod names;
mod pairs;
mod private_key;
mod scan;
mod tokens;
mod unmarked;
mod urls;
mod values;

use std::borrow::Cow;

pub use allowlist::Allowlist;
pub use findings::{Secret, added, in_message};

/// What stands in the place of a masked secret.
pub const REDACTED: &str = "REDACTED";

/// Masking one secret can change how its neighbour reads, so masking repeats until nothing changes.
const MAX_PASSES: usize = 8;

/// Replaces whatever may be a secret with `REDACTED`, keeping quotes, shell syntax and line breaks.
pub fn mask(text: &str) -> Cow<'_, str> {
    match mask_bytes(text.as_bytes()) {
        Cow::Borrowed(_) => Cow::Borrowed(text),
        // Secrets are cut at ASCII bytes, so nothing is lost here.
        Cow::Owned(masked) => Cow::Owned(String::from_utf8_lossy(&masked).into_owned()),
    }
}

/// [`mask`] for text that may not be UTF-8.
pub fn mask_bytes(text: &[u8]) -> Cow<'_, [u8]> {
    let mut text = Cow::Borrowed(text);
    for _ in 0..MAX_PASSES {
        let Some(masked) = mask_once(&text) else { break };
        text = Cow::Owned(masked);
    }
    text
}

fn mask_once(text: &[u8]) -> Option<Vec<u8>> {
    let mut parts = Vec::new();
    scan::scan(text, &mut |hit| parts.extend(hit.parts));
    parts.retain(|part| !part.is_empty() && &text[part.clone()] != REDACTED.as_bytes());
    if parts.is_empty() {
        return None;
    }
    parts.sort_unstable_by_key(|part| part.start);
    let mut masked = Vec::with_capacity(text.len());
    let mut done = 0;
    for part in parts {
        if part.start >= done {
            masked.extend_from_slice(&text[done..part.start]);
            masked.extend_from_slice(REDACTED.as_bytes());
        }
        done = done.max(part.end);
    }
    masked.extend_from_slice(&text[done..]);
    Some(masked)
}
