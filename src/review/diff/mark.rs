//! What is known about some lines of a diff, beyond the fact that they changed.

use std::ops::Range;

use serde::{Serialize, Serializer, ser::SerializeStruct};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MarkKind {
    /// The lines came from another place, or went to one.
    Moved,
    /// Only their layout changed.
    Formatting,
    /// They changed after the reviewer last looked.
    Since,
    /// Says who wrote them.
    Author,
    /// They are in the same commit as the session's work, and are not the session's.
    NotTheAgents,
    /// No test fails without them.
    Unnoticed,
    /// A comment stands on them, so they are never folded away.
    Thread,
}

/// The version of a file whose lines are meant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Old,
    New,
}

#[derive(Clone)]
pub struct Mark {
    pub kind: MarkKind,
    pub side: Side,
    /// From 0.
    pub lines: Range<usize>,
    pub label: String,
}

impl MarkKind {
    /// Its name in JSON, and its class on a page.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Moved => "moved",
            Self::Formatting => "formatting",
            Self::Since => "since",
            Self::Author => "author",
            Self::NotTheAgents => "not_the_agents",
            Self::Unnoticed => "unnoticed",
            Self::Thread => "thread",
        }
    }
}

impl Side {
    pub fn as_str(self) -> &'static str {
        self.of(("old", "new"))
    }

    /// This side's half of a pair.
    pub fn of<T>(self, (old, new): (T, T)) -> T {
        if self == Self::Old { old } else { new }
    }
}

impl Mark {
    pub fn new(kind: MarkKind, side: Side, lines: Range<usize>, label: impl Into<String>) -> Self {
        Self { kind, side, lines, label: label.into() }
    }

    /// A mark on the lines that a difference adds, or if it adds none, on those that it removes.
    pub fn on(kind: MarkKind, (old, new): &(Range<usize>, Range<usize>), label: impl Into<String>) -> Self {
        let side = if new.is_empty() { Side::Old } else { Side::New };
        Self::new(kind, side, side.of((old, new)).clone(), label)
    }

    /// Whether any of its lines is among these old and new ones.
    pub fn touches(&self, (old, new): &(Range<usize>, Range<usize>)) -> bool {
        let lines = self.side.of((old, new));
        self.lines.start.max(lines.start) < self.lines.end.min(lines.end)
    }
}

/// "+4..9 moved from cart.py:10".
impl std::fmt::Display for Mark {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (sign, first) = (self.side.of(('-', '+')), self.lines.start + 1);
        let last = if self.lines.len() > 1 { format!("..{}", self.lines.end) } else { String::new() };
        write!(f, "{sign}{first}{last} {}", self.label)
    }
}

impl Serialize for Mark {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut mark = serializer.serialize_struct("Mark", 5)?;
        mark.serialize_field("kind", self.kind.as_str())?;
        mark.serialize_field("side", self.side.as_str())?;
        mark.serialize_field("first", &(self.lines.start + 1))?;
        mark.serialize_field("last", &self.lines.end)?;
        mark.serialize_field("label", &self.label)?;
        mark.end()
    }
}
