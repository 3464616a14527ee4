//! Passes over a text once, and calls the matchers. At each position, the next three bytes select the matchers to try
//! from a table that is built at compile time.

use super::bytes::byte;
use super::commands::{self, PROGRAMS};
use super::formats::FORMATS;
use super::hit::Sink;
use super::{pairs, private_key, tokens, unmarked, urls};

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
    Twilio,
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

const HEX_DIGITS: &[u8] = b"0123456789abcdef";

const SLOT_BITS: u32 = 13;
const MAX_TRIGGERS: usize = 320;

/// Text at which a matcher is tried.
#[derive(Clone, Copy)]
struct Trigger {
    /// The trigger's first eight bytes in lower case. Unlike a string, a number costs nothing at start-up.
    head: u64,
    /// Covers the bytes of `head` that are in use.
    head_mask: u64,
    matcher: Matcher,
    /// Which of a format's prefixes this is.
    variant: u8,
    /// The next trigger in the same slot, or 0.
    next: u16,
}

struct Index {
    slots: [u16; 1 << SLOT_BITS],
    triggers: [Trigger; MAX_TRIGGERS],
    count: usize,
}

/// Setting this bit in every byte folds letter case; matchers check the exact bytes.
const FOLD: u64 = 0x2020_2020_2020_2020;

const fn slot(folded: u64) -> usize {
    (((folded as u32) << 8).wrapping_mul(0x9E37_79B1) >> (32 - SLOT_BITS)) as usize
}

impl Index {
    const fn add(&mut self, bytes: &[u8], matcher: Matcher, variant: usize) {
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
        self.slots[slot(head)] = self.count as u16;
    }
}

static INDEX: Index = {
    let unused = Trigger { head: 0, head_mask: 0, matcher: Matcher::Pair, variant: 0, next: 0 };
    let mut index = Index { slots: [0; 1 << SLOT_BITS], triggers: [unused; MAX_TRIGGERS], count: 0 };
    let mut row = 0;
    while row < MAX_TRIGGERS {
        let mut variant = 0;
        while row < FORMATS.len() && variant < FORMATS[row].prefixes.len() {
            index.add(FORMATS[row].prefixes[variant].as_bytes(), Matcher::Token(row as u8), variant);
            variant += 1;
        }
        if row < PROGRAMS.len() {
            index.add(PROGRAMS[row].name.as_bytes(), Matcher::Program(row as u8), 0);
        }
        if row < NAME_HINTS.len() {
            index.add(NAME_HINTS[row].as_bytes(), Matcher::Pair, 0);
        }
        if row < HEX_DIGITS.len() {
            index.add(&[b'A', b'C', HEX_DIGITS[row]], Matcher::Twilio, 0);
            index.add(&[b'S', b'K', HEX_DIGITS[row]], Matcher::Twilio, 0);
        }
        if row < MARKERS.len() {
            index.add(MARKERS[row].0.as_bytes(), MARKERS[row].1, 0);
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
        if unmarked::is_discord_middle(&window) {
            unmarked::find_discord(text, at, sink);
        }
    };
    for (at, window) in text.array_windows().enumerate() {
        visit(at, *window);
    }
    for at in text.len().saturating_sub(7)..text.len() {
        visit(at, std::array::from_fn(|offset| byte(text, at + offset)));
    }
}

/// Where each kind of matcher may next be tried.
struct Resume {
    tokens: usize,
    programs: [usize; PROGRAMS.len()],
    pairs: usize,
    urls: usize,
    keys: usize,
}

#[inline(never)]
fn try_triggers(text: &[u8], at: usize, folded: u64, mut next: u16, resume: &mut Resume, sink: Sink) {
    while next != 0 {
        let trigger = &INDEX.triggers[usize::from(next)];
        next = trigger.next;
        if folded & trigger.head_mask != trigger.head {
            continue;
        }
        let resume = match trigger.matcher {
            Matcher::Token(_) | Matcher::Twilio => &mut resume.tokens,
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
            Matcher::Twilio => unmarked::find_twilio(text, at, sink),
            Matcher::Piped => commands::find_piped(text, at, sink),
            Matcher::Pair => pairs::find(text, at, sink),
            Matcher::Url => urls::find(text, at, sink),
            Matcher::GoDsn => urls::find_go_dsn(text, at, sink),
            Matcher::Armor => private_key::find(text, at, sink),
            Matcher::Putty => private_key::find_putty(text, at, sink),
        };
    }
}
