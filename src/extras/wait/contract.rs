//! What a wait is to do: check, trigger, action and end. It is stored before the first check and never edited.

use std::str::FromStr;

use anyhow::Result;
use jiff::{Timestamp, ZonedDateTime, civil, tz::TimeZone};
use serde::{Deserialize, Serialize};

use super::{Condition, Length, Pace};
use crate::{secrets, text};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Contract {
    pub probe: Probe,
    pub check_timeout: Length,
    pub until: Condition,
    pub expect: Option<Condition>,
    pub action: Option<Action>,
    pub deadline: Option<Deadline>,
    pub max_wakes: Option<u32>,
    pub keep_going: bool,
    pub pace: Pace,
    /// The fact that a good trigger shows.
    pub proves: Option<String>,
    /// A file to hash at the trigger.
    pub attach: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Probe {
    Check(String),
    /// What the agent is to look at, with a tool that only it can call.
    Manual(String),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Action {
    pub then: String,
    pub verify: String,
    pub reversible: bool,
}

/// As it was given, so that repeating a command later states the same contract.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Deadline {
    After(Length),
    At(Timestamp),
    /// The next time that the local clock shows this.
    Clock(civil::Time),
}

impl Contract {
    pub const CHECK_TIMEOUT: Length = Length::seconds(60);
    pub const WAKES: u32 = 20;

    /// The copy that may be stored and shown.
    pub(super) fn masked(&self) -> Self {
        let mut copy = self.clone();
        let (Probe::Check(probe) | Probe::Manual(probe)) = &mut copy.probe;
        let conditions = [&mut copy.until].into_iter().chain(&mut copy.expect).filter_map(Condition::text_mut);
        let actions = copy.action.iter_mut().flat_map(|action| [&mut action.then, &mut action.verify]);
        for text in [probe].into_iter().chain(conditions).chain(actions).chain(&mut copy.proves) {
            *text = secrets::mask(text).into_owned();
        }
        copy
    }

    pub(super) fn digest(&self) -> String {
        text::digest(&serde_json::to_vec(self).expect("a contract is plain data"))
    }

    /// The name of a wait that was given none.
    pub fn default_name(&self, dir: &str) -> String {
        text::short_digest([&self.digest(), dir])[..12].to_owned()
    }

    pub(super) fn reads_output(&self) -> bool {
        [&self.until].into_iter().chain(&self.expect).any(Condition::is_on_output)
    }

    /// Whether a failing exit status means that the check could not tell, rather than being what it tells.
    pub(super) fn needs_success(&self) -> bool {
        self.until.is_on_output() && self.expect.as_ref().is_none_or(Condition::is_on_output)
    }
}

impl Probe {
    pub fn text(&self) -> &str {
        let (Self::Check(text) | Self::Manual(text)) = self;
        text
    }

    pub fn is_manual(&self) -> bool {
        matches!(self, Self::Manual(_))
    }
}

impl Deadline {
    pub(super) fn from(self, now: Timestamp) -> Result<Timestamp> {
        Ok(match self {
            Self::After(length) => now.checked_add(length.duration())?,
            Self::At(time) => time,
            Self::Clock(time) => {
                let today = now.to_zoned_datetime(TimeZone::system()).with().time(time).build()?;
                if today.timestamp() > now { today } else { today.tomorrow()? }.timestamp()
            }
        })
    }
}

impl FromStr for Deadline {
    type Err = String;

    fn from_str(given: &str) -> Result<Self, String> {
        let given = given.trim();
        let local = || given.parse::<civil::DateTime>()?.to_zoned_datetime(TimeZone::system());
        let zoned = || given.parse::<ZonedDateTime>().or_else(|_| local()).map(|time| time.timestamp());
        // Without a dash, digits would also read as a date.
        let time = given.contains('-').then(|| given.parse().or_else(|_| zoned()).map(Self::At));
        let clock = || civil::Time::strptime("%H:%M", given).or_else(|_| given.parse()).map(Self::Clock);
        match time.or_else(|| given.contains(':').then(clock)) {
            Some(time) => time.map_err(|_| "a time is such as 17:30, 2030-01-31 17:30 or 2030-01-31T17:30Z".to_owned()),
            None => given.parse().map(Self::After),
        }
    }
}
