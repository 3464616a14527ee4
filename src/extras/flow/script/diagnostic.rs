//! The errors and warnings of the static checks, with their places in the source.

use std::fmt;

use oxc::span::GetSpan;
use serde::Serialize;

use super::Program;

#[derive(Debug, Clone)]
pub struct Report {
    /// In source order.
    pub diagnostics: Vec<Diagnostic>,
    /// Present if no diagnostic is an error.
    pub program: Option<Program>,
}

impl Report {
    /// One error about the file as a whole.
    pub fn refusal(file: &str, message: impl Into<String>) -> Self {
        let error = Diagnostic {
            file: file.to_owned(),
            line: 1,
            column: 1,
            severity: Severity::Error,
            message: message.into(),
        };
        Self { diagnostics: vec![error], program: None }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Diagnostic {
    pub file: String,
    pub line: usize,
    /// From 1, in UTF-16 units, as editors count.
    pub column: usize,
    pub severity: Severity,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let severity = match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
        };
        write!(f, "{}:{}:{}: {severity}: {}", self.file, self.line, self.column, self.message)
    }
}

/// Diagnostics as they are found, by byte offset.
#[derive(Default)]
pub(super) struct Findings(Vec<(u32, Severity, String)>);

impl Findings {
    pub fn error(&mut self, at: &impl GetSpan, message: impl Into<String>) {
        self.0.push((at.span().start, Severity::Error, message.into()));
    }

    pub fn warn(&mut self, at: &impl GetSpan, message: impl Into<String>) {
        self.0.push((at.span().start, Severity::Warning, message.into()));
    }

    pub fn has_errors(&self) -> bool {
        self.0.iter().any(|(_, severity, _)| *severity == Severity::Error)
    }

    pub fn into_diagnostics(mut self, file: &str, source: &str) -> Vec<Diagnostic> {
        self.0.sort_by_key(|(offset, ..)| *offset);
        self.0.dedup();
        let mut cursor = Cursor::new(source);
        let placed = self.0.into_iter().map(|(offset, severity, message)| {
            let (line, column) = cursor.advance(offset);
            Diagnostic { file: file.to_owned(), line, column, severity, message }
        });
        placed.collect()
    }
}

/// Turns ascending offsets into lines and columns in one pass over the source.
pub(super) struct Cursor<'a> {
    source: &'a str,
    offset: usize,
    line: usize,
    column: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(source: &'a str) -> Self {
        Self { source, offset: 0, line: 1, column: 1 }
    }

    pub fn advance(&mut self, offset: u32) -> (usize, usize) {
        for c in self.source[self.offset..].chars() {
            if self.offset >= offset as usize {
                break;
            }
            self.offset += c.len_utf8();
            if c == '\n' || (c == '\r' && !self.source[self.offset..].starts_with('\n')) {
                (self.line, self.column) = (self.line + 1, 1);
            } else {
                self.column += c.len_utf16();
            }
        }
        (self.line, self.column)
    }
}
