//! What the static checks learn about a module.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A module that passed every check, ready to run.
#[derive(Debug, Clone, Serialize)]
pub struct Program {
    pub meta: Meta,
    /// Every `agent()` call, in source order.
    pub calls: Vec<CallSite>,
    #[serde(skip)]
    pub(super) compiled: Compiled,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Meta {
    pub name: String,
    pub description: String,
    pub phases: Vec<String>,
    pub input_schema: Value,
    pub example_args: Option<Value>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CallSite {
    pub id: NodeId,
    /// The `cli` option, if it is a literal.
    pub cli: Option<Cli>,
    /// The script picks the CLI as it runs, so either may be needed.
    pub computes_cli: bool,
    pub writes: bool,
    pub line: usize,
}

impl Program {
    /// The ids and id prefixes under which the module may start writers.
    pub fn write_set(&self) -> Vec<NodeId> {
        let mut set = Vec::new();
        for call in self.calls.iter().filter(|call| call.writes) {
            if !set.contains(&call.id) {
                set.push(call.id.clone());
            }
        }
        set
    }
}

/// As much of a node's id as the source shows.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NodeId {
    Literal(String),
    Prefix(String),
    Computed,
}

impl NodeId {
    pub fn matches(&self, id: &str) -> bool {
        match self {
            Self::Literal(literal) => id == literal,
            Self::Prefix(prefix) => id.starts_with(prefix),
            Self::Computed => true,
        }
    }
}

/// `fix`, `fix-*` or `*`. No id holds a star.
impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Literal(literal) => f.pad(literal),
            Self::Prefix(prefix) => f.pad(&format!("{prefix}*")),
            Self::Computed => f.pad("*"),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cli {
    Claude,
    Codex,
}

impl FromStr for Cli {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "claude" => Ok(Self::Claude),
            "codex" => Ok(Self::Codex),
            _ => Err(format!("the CLI must be \"claude\" or \"codex\", not {name:?}")),
        }
    }
}

impl fmt::Display for Cli {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
        })
    }
}

/// A line and a column in UTF-16 units, both from 0, as source maps count.
pub(super) type Place = (u32, u32);

/// The module as JavaScript, and the way back to its TypeScript.
#[derive(Debug, Clone)]
pub(super) struct Compiled {
    pub file: String,
    pub code: String,
    /// Places in `code` with their places in the source, in order.
    pub map: Vec<(Place, Place)>,
}

impl Compiled {
    /// What the engine calls the module in stack traces.
    pub const NAME: &str = "<flow>";

    /// `message`, after the `file:line:col` of the innermost frame of `stack` that is the module's own.
    pub fn locate(&self, stack: &str, message: &str) -> String {
        match self.origin(stack) {
            Some((line, column)) => format!("{}:{}:{}: {message}", self.file, line + 1, column + 1),
            None => format!("{}: {message}", self.file),
        }
    }

    fn origin(&self, stack: &str) -> Option<Place> {
        let frame = stack.split_once(&format!("{}:", Self::NAME))?.1;
        let mut numbers = frame.split([':', ')', '\n']).map(|number| number.parse::<usize>().ok()?.checked_sub(1));
        let (line, byte) = (numbers.next()??, numbers.next()??);
        let text = self.code.lines().nth(line)?;
        let place = (line as u32, text[..text.floor_char_boundary(byte)].encode_utf16().count() as u32);
        // A frame may point into a line's indentation, before its first mapped token.
        let first = self.map.partition_point(|(from, _)| from.0 < place.0);
        let after = self.map.partition_point(|(from, _)| *from <= place);
        Some(self.map.get(after.saturating_sub(1).max(first))?.1)
    }
}
