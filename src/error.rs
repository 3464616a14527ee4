//! Errors that carry their way forward as data, so that each interface can present it in its own way.

use std::fmt;

/// What went wrong, and what the user can do about it. It serves as an error, or as the context of one.
#[derive(Debug)]
pub struct Problem {
    pub cause: String,
    pub hint: String,
    /// The answer is "no". Nothing is broken.
    pub refused: bool,
}

impl Problem {
    pub fn new(cause: impl fmt::Display, hint: impl fmt::Display) -> Self {
        Self { cause: cause.to_string(), hint: hint.to_string(), refused: false }
    }

    pub fn refusal(cause: impl fmt::Display, hint: impl fmt::Display) -> Self {
        Self { refused: true, ..Self::new(cause, hint) }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)
    }
}

impl std::error::Error for Problem {}

/// A [`Problem`] from two format strings: `problem!("{path} is missing"; "run {command}")`.
macro_rules! problem {
    ($($cause:expr),+; $($hint:expr),+ $(,)?) => {
        $crate::error::Problem::new(format!($($cause),+), format!($($hint),+))
    };
}
pub(crate) use problem;

pub fn is_refusal(error: &anyhow::Error) -> bool {
    error.downcast_ref::<Problem>().is_some_and(|problem| problem.refused)
}

/// An error's causes on one line.
pub fn cause(error: &anyhow::Error) -> String {
    format!("{error:#}").replace('\n', " ")
}

pub fn hint(error: &anyhow::Error) -> Option<&str> {
    Some(&error.downcast_ref::<Problem>()?.hint)
}

/// An error as plain text, with its hint on a second line.
pub fn describe(error: &anyhow::Error) -> String {
    cause(error) + &hint(error).map(|hint| format!("\nhint: {hint}")).unwrap_or_default()
}
