//! Lengths of time, and how long to sleep between wakes.

use std::{fmt, str::FromStr, time::Duration};

use jiff::{Span, SpanRelativeTo};
use serde::{Deserialize, Serialize};

/// A positive length of time, in milliseconds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Length(u64);

impl Length {
    const MAX: Self = Self::seconds(366 * 24 * 60 * 60);

    pub const fn seconds(seconds: u64) -> Self {
        Self(seconds * 1000)
    }

    pub fn duration(self) -> Duration {
        Duration::from_millis(self.0)
    }
}

/// `90s`, `1h30m`, `2 days`, or a number of seconds.
impl FromStr for Length {
    type Err = String;

    fn from_str(given: &str) -> Result<Self, String> {
        let given = given.trim().to_lowercase();
        let unit = if given.ends_with(|c: char| c.is_ascii_digit()) && !given.contains(':') { "s" } else { "" };
        let length = format!("{given}{unit}")
            .parse::<Span>()
            .and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()))
            .map_err(|_| "a duration is such as 90s, 45m, 1h30m or 2d")?;
        let length = u64::try_from(length.as_millis()).ok().map(Self);
        length
            .filter(|length| (Self(1)..=Self::MAX).contains(length))
            .ok_or_else(|| "a duration must be at least 1ms and at most 366d".to_owned())
    }
}

impl fmt::Display for Length {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}s", self.duration().as_secs_f64())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pace {
    Fast,
    Slow,
    Every(Length),
}

/// An agent's prompt cache lasts this long, so a wake that comes just then pays for the whole prompt again.
const PROMPT_CACHE: Length = Length::seconds(300);
const FAST: Length = Length::seconds(270);
pub(super) const SLOW: Length = Length::seconds(1500);

/// What has happened so far, as far as it bears on the next delay.
pub(super) struct Progress {
    /// An agent schedules the next wake.
    pub stepping: bool,
    /// Half of the wakes have passed without a change.
    pub quiet: bool,
    pub erred: bool,
    /// The time until the deadline.
    pub left: Option<Duration>,
}

impl Pace {
    /// The time until the next wake, and the reason for it.
    pub(super) fn delay(self, progress: &Progress) -> (Duration, String) {
        let (length, reason) = match self {
            Self::Fast => (FAST, "fast pace, inside the five-minute prompt cache"),
            Self::Slow if progress.quiet => (Length(2 * SLOW.0), "slow pace, doubled: half the wakes saw no change"),
            Self::Slow => (SLOW, "slow pace"),
            Self::Every(PROMPT_CACHE) if progress.stepping => {
                (FAST, "--every 300s is taken as 270s, to stay inside the five-minute prompt cache")
            }
            Self::Every(length) => (length, "as --every asks"),
        };
        let (delay, reason) = match progress.erred {
            true => (2 * length.duration(), format!("{reason}; doubled after the check's error")),
            false => (length.duration(), reason.to_owned()),
        };
        match progress.left {
            Some(left) if left <= delay => (left, "a last check at the deadline".to_owned()),
            _ => (delay, reason),
        }
    }
}
