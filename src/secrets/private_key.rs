//! Private keys in PEM, OpenSSH, PGP and PuTTY form, however they are quoted, escaped or indented.

use std::ops::Range;

use super::bytes::{byte, byte_before, rest, run_end, run_start};
use super::hit::{Confidence, Hit, Sink};
use super::values::{is_filler, looks_like_words};

pub(super) const KIND: &str = "private key";
/// The base64 of the smallest keys, less a margin.
const MIN_KEY: usize = 40;
/// A shorter run of base64 is part of a key only at its end.
const MIN_LINE: usize = 20;
/// The most that may lie between two lines of a key: quotes, indentation, line numbers, a file name.
const MAX_GAP: usize = 160;
const HEADERS: [&str; 5] = ["Proc-Type:", "DEK-Info:", "Version:", "Comment:", "Charset:"];

fn in_base64(b: u8) -> bool {
    b.is_ascii_alphanumeric() || b"+/=".contains(&b)
}

/// Reads the key whose `BEGIN` or `END` line has `PRIVATE KEY` at `at`.
pub(super) fn find(text: &[u8], at: usize, sink: Sink) -> usize {
    const MAX_LABEL: usize = 32;
    if !text[at..].starts_with(b"PRIVATE KEY") {
        return at;
    }
    let in_label = |b: u8| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b' ';
    let start = run_start(text, at, MAX_LABEL, in_label);
    let label = text[start..at].trim_ascii_start();
    let dashes = run_start(text, start, 5, |b| b == b'-');
    if dashes == start {
        return at;
    }
    if label.starts_with(b"END") {
        sink(Hit { parts: lines_above(text, dashes), ..Hit::new(KIND, Confidence::Possible, dashes, 0..0) });
        return at + 1;
    }
    let body = run_end(text, run_end(text, at, in_label), |b| b == b'-');
    read_body(text, dashes, body, b"END ", sink)
}

pub(super) fn find_putty(text: &[u8], at: usize, sink: Sink) -> usize {
    if !text[at..].starts_with(b"Private-Lines:") {
        return at;
    }
    read_body(text, at, at + "Private-Lines:".len(), b"Private-MAC", sink)
}

fn read_body(text: &[u8], start: usize, body: usize, closing: &[u8], sink: Sink) -> usize {
    let in_diff = byte_before(text, start) == b'+';
    let (mut parts, mut short) = (Vec::new(), Vec::new());
    let (mut at, mut last) = (body, body);
    while at < text.len() && at - last <= MAX_GAP && !text[at..].starts_with(b"BEGIN ") {
        if text[at..].starts_with(closing) {
            if !parts.is_empty() {
                parts.append(&mut short);
                last = text.len().min(at + 32);
            }
            break;
        }
        if parts.is_empty() && HEADERS.iter().any(|header| text[at..].starts_with(header.as_bytes())) {
            at = run_end(text, at, |b| b != b'\n' && b != b'\\');
            last = at;
        } else if text[at] == b'\\' {
            at = run_end(text, at, |b| b == b'\\');
            at += usize::from(matches!(byte(text, at), b'n' | b'r' | b't'));
        } else if !in_base64(text[at]) || (in_diff && byte_before(text, at) == b'\n') {
            at += 1;
        } else {
            let run = at..run_end(text, at, in_base64);
            at = run.end;
            if is_key_line(&text[run.clone()]) {
                short.clear();
                parts.push(run);
                last = at;
            } else if text[run.clone()].iter().any(u8::is_ascii_alphabetic) {
                short.push(run);
            }
        }
    }
    let key: Vec<u8> = parts.iter().flat_map(|part| &text[part.clone()]).copied().collect();
    // Documentation shows a key's first line and then an ellipsis.
    let abridged = parts.len() <= 2
        && parts.first().is_some_and(|part| rest(text, part.end).trim_ascii_start().starts_with(b"..."));
    let real =
        key.len() >= MIN_KEY && !abridged && key.iter().any(u8::is_ascii_uppercase) && !key.chunks(64).all(is_filler);
    let confidence = if real { Confidence::Certain } else { Confidence::Possible };
    sink(Hit { parts, ..Hit::new(KIND, confidence, start, 0..0) });
    last
}

fn is_key_line(run: &[u8]) -> bool {
    run.len() >= MIN_LINE && !looks_like_words(run)
}

/// The base64 lines just above `at`: the tail of a key whose beginning was cut off.
fn lines_above(text: &[u8], mut at: usize) -> Vec<Range<usize>> {
    let mut lines = Vec::new();
    loop {
        let end = run_start(text, at, MAX_GAP, |b| b.is_ascii_whitespace());
        at = run_start(text, end, usize::MAX, in_base64);
        if at == end || !(lines.is_empty() || is_key_line(&text[at..end])) {
            break;
        }
        lines.push(at..end);
    }
    if !lines.iter().any(|line| is_key_line(&text[line.clone()])) {
        lines.clear();
    }
    lines
}
