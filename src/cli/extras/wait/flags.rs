//! The flags that state a wait's contract, and the defaults for those left out.

use crate::extras::wait::{Action, Condition, Contract, Deadline, Length, Pace, Probe};

#[derive(clap::Args)]
pub struct Flags {
    /// A cheap shell command; its value is its trimmed output and exit status
    #[arg(long, value_name = "CMD", required_unless_present = "manual", value_parser = filled, help_heading = "Check")]
    check: Option<String>,
    /// What to look at with a tool that only the agent can call; give each reading with `step --value`
    #[arg(long, value_name = "TEXT", conflicts_with = "check", value_parser = filled, help_heading = "Check")]
    manual: Option<String>,
    /// How long a check or --verify may take [default: 60s]
    #[arg(long, value_name = "DURATION", help_heading = "Check")]
    check_timeout: Option<Length>,
    /// The condition to wait for [default: exit=0]
    #[arg(long, value_name = "COND", help_heading = "Trigger")]
    until: Option<Condition>,
    /// What makes the trigger a good one [default: any is]
    #[arg(long, value_name = "COND", help_heading = "Trigger")]
    expect: Option<Condition>,
    /// A command to run on a good trigger; it needs `await approve` unless it is --reversible
    #[arg(long, value_name = "CMD", requires = "verify", value_parser = filled, help_heading = "Action")]
    then: Option<String>,
    /// A command that succeeds if the action took effect
    #[arg(long, value_name = "CMD", requires = "then", value_parser = filled, help_heading = "Action")]
    verify: Option<String>,
    /// The action can be undone, so it runs without approval
    #[arg(long, requires = "then", help_heading = "Action")]
    reversible: bool,
    /// Give up then: 45m, 17:30 or 2030-01-31T17:30Z
    #[arg(long, value_name = "TIME|DURATION", help_heading = "End")]
    deadline: Option<Deadline>,
    /// Give up after this many checks [default: 20, without --deadline]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), help_heading = "End")]
    max_wakes: Option<u32>,
    /// Handle every trigger until the end, not just the first
    #[arg(long, help_heading = "End")]
    keep_going: bool,
    /// How often to check [default: fast]
    #[arg(long, help_heading = "Pacing")]
    pace: Option<Pace>,
    /// Check this often instead
    #[arg(long, value_name = "DURATION", help_heading = "Pacing")]
    every: Option<Length>,
    /// The fact that a good trigger shows
    #[arg(long, value_name = "TEXT", value_parser = filled, help_heading = "Evidence")]
    proves: Option<String>,
    /// A file to hash at the trigger, such as a screenshot; it stays on this machine
    #[arg(long, value_name = "FILE", value_parser = filled, help_heading = "Evidence")]
    attach: Option<String>,
}

/// Refuses an empty command, as from an unset variable, which a shell would report as a success.
fn filled(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("it is empty") } else { Ok(text.to_owned()) }
}

impl Flags {
    /// The contract, and the defaults that it takes.
    pub fn contract(self) -> (Contract, Vec<String>) {
        let endless = self.deadline.is_none() && self.max_wakes.is_none();
        let defaults = [
            (
                self.check_timeout.is_none() && self.check.is_some(),
                format!("check timeout {}", Contract::CHECK_TIMEOUT),
            ),
            (self.until.is_none(), "until exit=0".to_owned()),
            (self.expect.is_none(), "any trigger is good".to_owned()),
            (self.then.is_none(), "report only".to_owned()),
            (self.then.is_some() && !self.reversible, "the action is irreversible".to_owned()),
            (!self.keep_going, "end at the first trigger".to_owned()),
            (endless, format!("at most {} wakes", Contract::WAKES)),
            (self.pace.is_none() && self.every.is_none(), "pace fast (270s)".to_owned()),
        ];
        let contract = Contract {
            probe: self.manual.map_or_else(|| Probe::Check(self.check.unwrap_or_default()), Probe::Manual),
            check_timeout: self.check_timeout.unwrap_or(Contract::CHECK_TIMEOUT),
            until: self.until.unwrap_or(Condition::Exit(0)),
            expect: self.expect,
            action: self.then.zip(self.verify).map(|(then, verify)| Action {
                then,
                verify,
                reversible: self.reversible,
            }),
            deadline: self.deadline,
            max_wakes: self.max_wakes.or(endless.then_some(Contract::WAKES)),
            keep_going: self.keep_going,
            pace: self.every.map(Pace::Every).or(self.pace).unwrap_or(Pace::Fast),
            proves: self.proves,
            attach: self.attach,
        };
        (contract, defaults.into_iter().filter(|default| default.0).map(|default| default.1).collect())
    }
}
