//! Finds the secrets that a change adds to a file, leaving out unlikely ones and those that the project allows.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use memchr::{memchr, memchr_iter, memmem, memrchr};

use super::allowlist::{Allowlist, Candidate};
use super::formats::FORMATS;
use super::hit::{Confidence, Hit};
use super::scan::scan;
use super::unmarked;
use crate::paths;
use crate::words::listed;

/// Like git, take a NUL this early to mean binary content.
const BINARY_PROBE: usize = 8000;
const ALLOW_MARK: &[u8] = b"gitleaks:allow";
/// How many changed `gitleaks:allow` lines are considered in one file.
const MAX_ALLOWED_LINES: usize = 1000;
/// How much of a line, either side of a secret, allow lists see.
const MAX_CONTEXT: usize = 4096;
const SAMPLE_WORDS: &str = "example examples sample samples demo mock mocks seed seeds seeder factories stories bench \
    benches locale locales i18n";

/// A credential that a change adds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Secret {
    /// A noun phrase such as "GitHub token".
    pub kind: &'static str,
    /// From 1, in the new content.
    pub line: usize,
}

/// The credentials in `after` that `before` does not hold, in order.
pub fn added(path: &str, before: &[u8], after: &[u8], allow: &Allowlist) -> Vec<Secret> {
    let is_illustrative = || {
        paths::is_test(path)
            || paths::is_prose(path)
            || paths::is_lock(path)
            || paths::words(path).iter().any(|word| listed(SAMPLE_WORDS, word))
    };
    new_in(path, is_illustrative, before, after, allow)
}

/// The credentials in the message of a commit or tag. Like documentation, it may have made-up values.
pub fn in_message(message: &[u8], allow: &Allowlist) -> Vec<Secret> {
    new_in("", || true, b"", message, allow)
}

fn new_in(
    path: &str,
    is_illustrative: impl Fn() -> bool,
    before: &[u8],
    after: &[u8],
    allow: &Allowlist,
) -> Vec<Secret> {
    let after = decode(after);
    let hits = alarms(path, is_illustrative, &after);
    if hits.is_empty() {
        return Vec::new();
    }
    let before = decode(before);
    let mut old_secrets = HashSet::new();
    scan(&before, &mut |hit| {
        old_secrets.insert(secret_of(&hit, &before));
    });
    let mut allowed_lines = rewritten_allowed_lines(&before, &after);
    let (mut line, mut counted) = (1, 0);
    let mut secrets = Vec::new();
    for hit in hits {
        let (secret, span) = (secret_of(&hit, &after), span(&hit));
        let around = line_around(&after, &span);
        let candidate =
            Candidate { path, secret: &secret, matched: &after[hit.start..span.end], line: &after[around.clone()] };
        let (head, tail) = (&after[around.start..span.start], &after[span.end..around.end]);
        if old_secrets.contains(&secret)
            || allow.allows(&candidate)
            || take_allowed_line(&mut allowed_lines, head, tail)
        {
            continue;
        }
        // A key is reported at its header, and any other secret where it stands.
        let place = if hit.kind == super::private_key::KIND { hit.start } else { span.start }.max(counted);
        line += memchr_iter(b'\n', &after[counted..place]).count();
        counted = place;
        secrets.push(Secret { kind: hit.kind, line });
    }
    secrets
}

/// The content, converted from UTF-16 if need be. Binary content gives nothing.
fn decode(content: &[u8]) -> Cow<'_, [u8]> {
    match content {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => crate::text::decode(content).into_owned().into_bytes().into(),
        _ if memchr(0, &content[..content.len().min(BINARY_PROBE)]).is_some() => Cow::Borrowed(&[]),
        _ => content.into(),
    }
}

/// The hits that are sure enough for this file, in order and without overlaps.
fn alarms(path: &str, is_illustrative: impl Fn() -> bool, text: &[u8]) -> Vec<Hit> {
    let mut hits = Vec::new();
    scan(text, &mut |hit| {
        if hit.confidence > Confidence::Possible {
            hits.push(hit);
        }
    });
    if hits.is_empty() {
        return hits;
    }
    let (illustrative, is_program) = (is_illustrative(), paths::is_source(path));
    hits.retain(|hit| (hit.confidence == Confidence::Certain || !illustrative) && !(hit.bare && is_program));
    // Where two matchers found the same secret, the provider's format is kept, as it is more specific.
    hits.sort_by_cached_key(|hit| (span(hit).start, !is_providers(hit.kind)));
    hits.dedup_by(|later, earlier| span(later).start < span(earlier).end);
    hits
}

fn is_providers(kind: &str) -> bool {
    FORMATS.iter().any(|format| format.kind == kind) || [unmarked::DISCORD, unmarked::TWILIO].contains(&kind)
}

fn span(hit: &Hit) -> Range<usize> {
    hit.parts.first().map_or(hit.start, |part| part.start)..hit.parts.last().map_or(hit.start, |part| part.end)
}

fn secret_of(hit: &Hit, text: &[u8]) -> Vec<u8> {
    hit.parts.iter().flat_map(|part| &text[part.clone()]).copied().collect()
}

fn line_around(text: &[u8], span: &Range<usize>) -> Range<usize> {
    let (from, to) = (span.start.saturating_sub(MAX_CONTEXT), text.len().min(span.end + MAX_CONTEXT));
    let start = memrchr(b'\n', &text[from..span.start]).map_or(from, |at| from + at + 1);
    let end = text[span.end..to].iter().position(|b| b"\r\n".contains(b)).map_or(to, |at| span.end + at);
    start..end
}

/// The `gitleaks:allow` lines of `before` that `after` no longer has. Each allows one new secret in its place, so
/// that a test value can be changed.
fn rewritten_allowed_lines<'a>(before: &'a [u8], after: &'a [u8]) -> Vec<&'a [u8]> {
    let marked = |text: &'a [u8]| {
        memmem::find_iter(text, ALLOW_MARK).map(move |at| text[line_around(text, &(at..at))].trim_ascii())
    };
    let kept: HashSet<&[u8]> = marked(after).collect();
    marked(before).filter(|line| !kept.contains(line)).take(MAX_ALLOWED_LINES).collect()
}

/// Removes from `lines` the one that has the same text either side of the secret, if there is one.
fn take_allowed_line(lines: &mut Vec<&[u8]>, head: &[u8], tail: &[u8]) -> bool {
    let is_same = |line: &&[u8]| {
        let old = line.strip_prefix(head.trim_ascii_start()).and_then(|rest| rest.strip_suffix(tail.trim_ascii_end()));
        old.is_some_and(|old| memmem::find(old, ALLOW_MARK).is_none() && !old.contains(&b' '))
    };
    lines.iter().position(is_same).map(|at| lines.swap_remove(at)).is_some()
}
