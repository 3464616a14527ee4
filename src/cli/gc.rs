//! `gc`.

use anyhow::Result;
use jiff::SignedDuration;
use serde_json::json;

use super::{Answer, open_workspace, output::Output};
use crate::{hook::jobs, repo::Location, review::gc::Limits, service::person::require_person, text};

const AGES: [(&str, f64); 6] =
    [("", 86_400.0), ("s", 1.0), ("m", 60.0), ("h", 3_600.0), ("d", 86_400.0), ("w", 7.0 * 86_400.0)];
const SIZES: [(&str, f64); 5] = [("", 1.0), ("k", 1e3), ("m", 1e6), ("g", 1e9), ("t", 1e12)];

#[derive(clap::Args)]
pub struct Gc {
    /// Remove the snapshots of sessions that need no review and were last at work this long ago, such as 12h, 30d or 8w
    #[arg(long, visible_alias = "max-age", value_name = "AGE", default_value = &*format!("{}d", Limits::DEFAULT_DAYS).leak(), value_parser = age)]
    older_than: SignedDuration,
    /// Remove those of later such sessions too, oldest first, until the rest fit, such as 500M or 2G
    #[arg(long, value_name = "SIZE", default_value = &*format!("{}G", Limits::DEFAULT_GIGABYTES).leak(), value_parser = size)]
    max_size: u64,
    /// Only say what would be removed
    #[arg(long, short = 'n')]
    dry_run: bool,
}

/// A number and one of `units`.
fn amount(typed: &str, units: &[(&str, f64)]) -> Option<f64> {
    let (number, unit) = typed.split_at(typed.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(typed.len()));
    Some(number.parse::<f64>().ok()? * units.iter().find(|known| known.0 == unit.trim())?.1)
}

fn age(typed: &str) -> Result<SignedDuration, &'static str> {
    let seconds = amount(typed, &AGES).and_then(|seconds| SignedDuration::try_from_secs_f64(seconds).ok());
    seconds.ok_or("give a number and s, m, h, d or w, such as 30d")
}

fn size(typed: &str) -> Result<u64, &'static str> {
    let bytes = amount(typed.to_lowercase().trim_end_matches('b'), &SIZES);
    bytes.map(|bytes| bytes as u64).ok_or("give a number of bytes, or a number and K, M, G or T, such as 500M")
}

fn shown(bytes: u64) -> String {
    match SIZES[1..].iter().rfind(|unit| bytes as f64 >= unit.1) {
        Some((unit, size)) => format!("{:.1} {}B", bytes as f64 / size, unit.to_uppercase()),
        None => text::count(bytes as usize, "byte"),
    }
}

impl Gc {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        require_person("gc")?;
        let done = jobs::collect(
            &open_workspace(Location::here()?)?,
            &Limits::new(self.older_than, self.max_size),
            self.dry_run,
        )?;
        if out.json {
            let mut report = json!(done);
            report["dry_run"] = self.dry_run.into();
            return out.data(&report);
        }
        let (verb, removed) = (if self.dry_run { "Would remove" } else { "Removed" }, shown(done.removed_bytes));
        out.say(match (done.sessions.len(), done.removed_bytes) {
            (0, 0) => "Nothing to remove.".to_owned(),
            (0, _) => format!("{verb} {removed} of snapshots that no card needs."),
            (count, _) => format!("{verb} the snapshots of {} ({removed}).", text::count(count, "session")),
        });
        let (kept, needed) = (shown(done.kept_bytes), shown(done.needed_bytes));
        out.say(format!("That leaves {kept}, of which risky or recent cards need {needed}."));
        if done.needed_bytes > self.max_size {
            out.suggest("git foreman list", &format!("approve cards to get below {}", shown(self.max_size)));
        }
        Ok(Answer::Yes)
    }
}
