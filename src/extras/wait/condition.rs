//! What a check's value is tested against.

use std::{fmt, str::FromStr};

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::text;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    Exit(i32),
    Equals(String),
    Not(String),
    Matches(String),
    Changed,
}

/// A check's trimmed output and its exit status.
pub struct Value<'a> {
    pub text: &'a str,
    pub exit: i32,
}

impl Value<'_> {
    /// Tells values apart, which their masked and shortened copies in the journal cannot.
    pub fn digest(&self) -> String {
        text::short_digest([self.text, &self.exit.to_string()])
    }
}

impl Condition {
    /// `baseline` is the digest of the value that `changed` compares with.
    pub fn holds(&self, value: &Value, baseline: Option<&str>) -> bool {
        match self {
            Self::Exit(code) => value.exit == *code,
            Self::Equals(wanted) => value.text == wanted,
            Self::Not(unwanted) => value.text != unwanted,
            Self::Matches(pattern) => Regex::new(pattern).is_ok_and(|pattern| pattern.is_match(value.text)),
            Self::Changed => baseline.is_some_and(|baseline| baseline != value.digest()),
        }
    }

    pub fn is_on_output(&self) -> bool {
        !matches!(self, Self::Exit(_))
    }

    /// Whether it names an answer. `matches=\w` does not: a server's error page meets it too.
    pub fn is_specific(&self) -> bool {
        let error_page = Value { text: "<!DOCTYPE html><html><title>502 Bad Gateway</title></html>", exit: 0 };
        matches!(self, Self::Equals(_) | Self::Matches(_)) && !self.holds(&error_page, None)
    }

    pub(super) fn text_mut(&mut self) -> Option<&mut String> {
        match self {
            Self::Equals(text) | Self::Not(text) | Self::Matches(text) => Some(text),
            Self::Exit(_) | Self::Changed => None,
        }
    }
}

impl FromStr for Condition {
    type Err = String;

    fn from_str(given: &str) -> Result<Self, String> {
        let (kind, operand) = given.split_once('=').map_or((given, None), |(kind, operand)| (kind, Some(operand)));
        match (kind.trim().to_lowercase().as_str(), operand) {
            ("exit", Some(code)) => {
                code.trim().parse().map(Self::Exit).map_err(|_| format!("`{code}` is not an exit status"))
            }
            // Values are trimmed, so an operand that was not could never be equal to one.
            ("equals", Some(text)) => Ok(Self::Equals(text.trim().to_owned())),
            ("not", Some(text)) => Ok(Self::Not(text.trim().to_owned())),
            ("matches", Some(pattern)) => {
                Regex::new(pattern).map(|_| Self::Matches(pattern.to_owned())).map_err(|error| error.to_string())
            }
            ("changed", None) => Ok(Self::Changed),
            _ => Err("a condition is exit=N, equals=TEXT, not=TEXT, matches=REGEX or changed".to_owned()),
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exit(code) => write!(f, "exit={code}"),
            Self::Equals(text) => write!(f, "equals={text}"),
            Self::Not(text) => write!(f, "not={text}"),
            Self::Matches(pattern) => write!(f, "matches={pattern}"),
            Self::Changed => f.write_str("changed"),
        }
    }
}
