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

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Pace {
    /// 270s, for CI and deploys
    Fast,
    /// 1500s, for DNS, mail and daily jobs
    Slow,
    #[value(skip)]
    Every(Length),
}

/// An agent's prompt cache lasts this long, so a wake that comes just then pays for the whole prompt again.
const PROMPT_CACHE: Length = Length::seconds(300);
const FAST: Length = Length::seconds(270);
pub(super) const SLOW: Length = Length::seconds(1500);

impl Pace {
    /// The usual time between wakes, and the reason for it. `stepping` says that an agent schedules the next wake,
    /// and `quiet` that half of the wakes have passed without a change.
    pub(super) fn interval(self, stepping: bool, quiet: bool) -> (Length, &'static str) {
        match self {
            Self::Fast => (FAST, "fast pace, inside the five-minute prompt cache"),
            Self::Slow if quiet => (Length(2 * SLOW.0), "slow pace, doubled: half the wakes saw no change"),
            Self::Slow => (SLOW, "slow pace"),
            Self::Every(PROMPT_CACHE) if stepping => {
                (FAST, "--every 300s is taken as 270s, to stay inside the five-minute prompt cache")
            }
            Self::Every(length) => (length, "as --every asks"),
        }
    }
}
