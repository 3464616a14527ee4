//! The single pass over a text. A table built at compile time maps three bytes to the matchers worth trying there.

use std::ops::Range;

use super::commands::{self, PROGRAMS};
use super::formats::FORMATS;
use super::{pairs, private_key, tokens, urls};

/// How sure it is that a hit is a real credential.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Confidence {
    /// Worth masking, never an alarm.
    Possible,
    /// An alarm, except where made-up values are the rule: tests, examples and documentation.
    Likely,
    Certain,
}

pub(super) struct Hit {
    pub kind: &'static str,
    pub confidence: Confidence,
    /// Where the match begins, with the name or header that introduces the secret.
    pub start: usize,
    /// The secret itself. No part spans lines, so a private key has several.
    pub parts: Vec<Range<usize>>,
    /// The value has no quotes, so in source code it is an expression.
    pub bare: bool,
}

impl Hit {
    pub fn new(kind: &'static str, confidence: Confidence, start: usize, secret: Range<usize>) -> Self {
        Self { kind, confidence, start, parts: vec![secret], bare: false }
    }
}

pub(super) type Sink<'a> = &'a mut dyn FnMut(Hit);

/// Matchers return how far they have read, and are not asked again before that point. This keeps the pass linear.
#[derive(Clone, Copy)]
enum Matcher {
    Token(u8),
    Program(u8),
    Piped,
    Pair,
    Url,
    GoDsn,
    Armor,
    Putty,
}

/// Parts of names that introduce a secret, in any letter case.
const NAME_HINTS: &[&str] =
    &["pass", "pwd", "_pw", "secret", "token", "key", "auth", "credential", "cookie", "bearer", "identified"];
const MARKERS: &[(&str, Matcher)] = &[
    ("://", Matcher::Url),
    ("@tcp(", Matcher::GoDsn),
    // Only eight bytes are compared: `--password-stdin`, `--with-token`, `secret set` and `secret put`.
    ("d-stdin", Matcher::Piped),
    ("h-token", Matcher::Piped),
    ("cret set", Matcher::Piped),
    ("cret put", Matcher::Piped),
    ("sudo -S", Matcher::Piped),
    ("PRIVATE KEY", Matcher::Armor),
    ("Private-Lines:", Matcher::Putty),
];

const SLOT_BITS: u32 = 13;
const MAX_TRIGGERS: usize = 256;

#[derive(Clone, Copy)]
struct Trigger {
    /// The first eight bytes, folded, and which of them there are. Numbers need no relocation at start-up.
    head: u64,
    head_mask: u64,
    matcher: Matcher,
    /// Which of a format's prefixes this is.
    variant: u8,
    /// The next trigger in the same slot, or 0.
    next: u8,
}

struct Index {
    slots: [u8; 1 << SLOT_BITS],
    triggers: [Trigger; MAX_TRIGGERS],
    count: usize,
}

/// Setting this bit in every byte folds letter case; matchers check the exact bytes.
const FOLD: u64 = 0x2020_2020_2020_2020;

const fn slot(folded: u64) -> usize {
    (((folded as u32) << 8).wrapping_mul(0x9E37_79B1) >> (32 - SLOT_BITS)) as usize
}

impl Index {
    const fn add(&mut self, text: &str, matcher: Matcher, variant: usize) {
        let bytes = text.as_bytes();
        assert!(bytes.len() >= 3, "a trigger needs three bytes");
        let (mut head, mut head_mask, mut at) = (0, 0, 0);
        while at < bytes.len() && at < 8 {
            head |= ((bytes[at] | 0x20) as u64) << (8 * at);
            head_mask |= 0xff << (8 * at);
            at += 1;
        }
        self.count += 1;
        let next = self.slots[slot(head)];
        self.triggers[self.count] = Trigger { head, head_mask, matcher, variant: variant as u8, next };
        self.slots[slot(head)] = self.count as u8;
    }
}

static INDEX: Index = {
    let unused = Trigger { head: 0, head_mask: 0, matcher: Matcher::Pair, variant: 0, next: 0 };
    let mut index = Index { slots: [0; 1 << SLOT_BITS], triggers: [unused; MAX_TRIGGERS], count: 0 };
    let mut row = 0;
    while row < MAX_TRIGGERS {
        let mut variant = 0;
        while row < FORMATS.len() && variant < FORMATS[row].prefixes.len() {
            index.add(FORMATS[row].prefixes[variant], Matcher::Token(row as u8), variant);
            variant += 1;
        }
        if row < PROGRAMS.len() {
            index.add(PROGRAMS[row].name, Matcher::Program(row as u8), 0);
        }
        if row < NAME_HINTS.len() {
            index.add(NAME_HINTS[row], Matcher::Pair, 0);
        }
        if row < MARKERS.len() {
            index.add(MARKERS[row].0, MARKERS[row].1, 0);
        }
        row += 1;
    }
    index
};

/// Reports everything in `text` that may be a secret. Hits can overlap.
pub(super) fn scan(text: &[u8], sink: Sink) {
    let mut resume = Resume { tokens: 0, programs: [0; PROGRAMS.len()], pairs: 0, urls: 0, keys: 0 };
    let mut visit = |at: usize, window: [u8; 8]| {
        let folded = u64::from_le_bytes(window) | FOLD;
        let first = INDEX.slots[slot(folded)];
        if first != 0 {
            try_triggers(text, at, folded, first, &mut resume, sink);
        }
    };
    for (at, window) in text.array_windows().enumerate() {
        visit(at, *window);
    }
    for at in text.len().saturating_sub(7)..text.len() {
        visit(at, std::array::from_fn(|offset| byte(text, at + offset)));
    }
}

struct Resume {
    tokens: usize,
    programs: [usize; PROGRAMS.len()],
    pairs: usize,
    urls: usize,
    keys: usize,
}

#[inline(never)]
fn try_triggers(text: &[u8], at: usize, folded: u64, mut next: u8, resume: &mut Resume, sink: Sink) {
    while next != 0 {
        let trigger = &INDEX.triggers[usize::from(next)];
        next = trigger.next;
        if folded & trigger.head_mask != trigger.head {
            continue;
        }
        let resume = match trigger.matcher {
            Matcher::Token(_) => &mut resume.tokens,
            Matcher::Program(row) => &mut resume.programs[usize::from(row)],
            Matcher::Pair => &mut resume.pairs,
            Matcher::Url | Matcher::GoDsn | Matcher::Piped => &mut resume.urls,
            Matcher::Armor | Matcher::Putty => &mut resume.keys,
        };
        if at < *resume {
            continue;
        }
        *resume = match trigger.matcher {
            Matcher::Token(row) => tokens::find(text, at, &FORMATS[usize::from(row)], trigger.variant.into(), sink),
            Matcher::Program(row) => commands::find(text, at, &PROGRAMS[usize::from(row)], sink),
            Matcher::Piped => commands::find_piped(text, at, sink),
            Matcher::Pair => pairs::find(text, at, sink),
            Matcher::Url => urls::find(text, at, sink),
            Matcher::GoDsn => urls::find_go_dsn(text, at, sink),
            Matcher::Armor => private_key::find(text, at, sink),
            Matcher::Putty => private_key::find_putty(text, at, sink),
        };
    }
}

/// The byte at `at`, or 0 past either end.
pub(super) fn byte(text: &[u8], at: usize) -> u8 {
    text.get(at).copied().unwrap_or(0)
}

/// The byte before `at`, or 0.
pub(super) fn byte_before(text: &[u8], at: usize) -> u8 {
    byte(text, at.wrapping_sub(1))
}

/// The text from `at` on; empty past the end.
pub(super) fn rest(text: &[u8], at: usize) -> &[u8] {
    text.get(at..).unwrap_or_default()
}

/// The end of the run of accepted bytes that starts at `from`.
pub(super) fn run_end(text: &[u8], from: usize, accept: impl Fn(u8) -> bool) -> usize {
    from + rest(text, from).iter().take_while(|&&b| accept(b)).count()
}

/// The start of the run of at most `limit` accepted bytes that ends at `to`.
pub(super) fn run_start(text: &[u8], to: usize, limit: usize, accept: impl Fn(u8) -> bool) -> usize {
    to - text[..to].iter().rev().take(limit).take_while(|&&b| accept(b)).count()
}

/// The first position from `from` on that holds no space or tab.
pub(super) fn skip_blanks(text: &[u8], from: usize) -> usize {
    run_end(text, from, |b| b == b' ' || b == b'\t')
}

/// Whether a word can start at `at`. An escape such as `\n`, `%3D` or a terminal colour does not glue words together.
pub(super) fn starts_word(text: &[u8], at: usize) -> bool {
    match text[..at] {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', b'2' | b'3', _] => true,
        [.., b'0'..=b'9' | b';' | b'[', last] if last.is_ascii_alphabetic() => ends_terminal_code(text, at),
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

/// Whether the letter before `at` ends a code for the terminal, raw or as JSON spells it. `grep --color` has two
/// before each match.
fn ends_terminal_code(text: &[u8], at: usize) -> bool {
    let parameters = run_start(text, at - 1, 64, |b| b.is_ascii_digit() || b";:?".contains(&b));
    text[..parameters].ends_with(b"\x1b[") || text[..parameters].ends_with(br"\u001b[")
}

pub(super) fn contains(text: &[u8], needle: &str) -> bool {
    text.windows(needle.len()).any(|window| window.eq_ignore_ascii_case(needle.as_bytes()))
}
