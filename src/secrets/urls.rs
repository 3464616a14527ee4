//! Credentials in the user part of a URL.

use std::ops::Range;

use super::bytes::{contains, run_end, run_start};
use super::hit::{Confidence, Hit, Sink};
use super::values::{is_placeholder, is_random, is_reference, looks_like_words, rate_password};
use crate::words::any_case::listed;

const KIND: &str = "password in a URL";
const MAX_USER_INFO: usize = 256;

fn in_authority(b: u8) -> bool {
    b > b' ' && !b"/\"'`\\<>".contains(&b)
}

/// Reads the authority after the `://` at `at`.
pub(super) fn find(text: &[u8], at: usize, sink: Sink) -> usize {
    if !text[at..].starts_with(b"://") {
        return at;
    }
    let start = at + 3;
    let end = run_end(text, start, in_authority);
    // People leave `@` unescaped in passwords, so the host follows the last one.
    if let Some(user_info) = text[start..end].iter().rposition(|&b| b == b'@') {
        let host = start + user_info + 1;
        report(text, start..host - 1, host, sink);
    }
    at + 1
}

/// Reads Go's `user:password@tcp(host)` backwards from the `@`.
pub(super) fn find_go_dsn(text: &[u8], at: usize, sink: Sink) -> usize {
    if text[at..].starts_with(b"@tcp(") {
        let start = run_start(text, at, MAX_USER_INFO, |b| in_authority(b) && b != b'=' && b != b'(');
        report(text, start..at, at + "@tcp(".len(), sink);
    }
    at + 1
}

fn report(text: &[u8], user_info: Range<usize>, host: usize, sink: Sink) {
    let Range { start, end } = user_info;
    let Some(colon) = text[start..end].iter().position(|&b| b == b':') else {
        // A token in the user's place, or a public identifier such as Sentry's.
        if is_random(&text[start..end]) {
            sink(Hit::new(KIND, Confidence::Possible, start, start..end));
        }
        return;
    };
    let (user, password) = (&text[start..start + colon], &text[start + colon + 1..end]);
    let port = run_end(password, 0, |b| b.is_ascii_digit());
    let is_port = port > 0 && password.get(port).is_some_and(|b| b"?#,".contains(b)) && user.contains(&b'.');
    if is_reference(password) || is_port || user.starts_with(b"${") && contains(password, "${") {
        return;
    }
    let host = &text[host..run_end(text, host, |b| b.is_ascii_alphanumeric() || b".-_".contains(&b))];
    sink(Hit::new(KIND, rate(user, password, host), start, start + colon + 1..end));
}

fn rate(user: &[u8], password: &[u8], host: &[u8]) -> Confidence {
    const MIN_LENGTH: usize = 6;
    let top_level = host.rsplit(|&b| b == b'.').next().unwrap_or_default();
    let unreachable = !host.contains(&b'.')
        || host.starts_with(b"127.")
        || listed("0.0.0.0 host.docker.internal", host)
        || listed("localhost test invalid", top_level)
        || contains(host, "example");
    let names_itself = ["pass", "pwd", "token", "secret"].iter().any(|word| contains(password, word))
        && !password.iter().any(u8::is_ascii_digit);
    match rate_password(password) {
        Confidence::Certain if unreachable => Confidence::Likely,
        Confidence::Certain => Confidence::Certain,
        Confidence::Likely if !host.contains(&b'.') && password.len() >= 12 && !looks_like_words(password) => {
            Confidence::Likely
        }
        _ if unreachable || password == user || password.len() < MIN_LENGTH || names_itself => Confidence::Possible,
        _ if is_placeholder(password) || password.iter().any(|b| b"{[".contains(b)) => Confidence::Possible,
        _ => Confidence::Likely,
    }
}
