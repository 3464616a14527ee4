//! A stretch of text that may be a secret, as a matcher reports it.

use std::ops::Range;

/// How sure it is that a hit is a real credential.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Confidence {
    /// It is masked, but never raises an alarm.
    Possible,
    /// An alarm, except in files where made-up values are usual: tests, examples and documentation.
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

/// Receives each hit.
pub(super) type Sink<'a> = &'a mut dyn FnMut(Hit);
