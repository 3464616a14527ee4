//! `ingest` of many sessions at once.

use crate::{
    measure::{events, foreman, report_figure},
    support::Repo,
};

const SESSIONS: usize = 2_000;
const STEPS: usize = 50;

pub fn run() {
    let cost = foreman(&Repo::new(), &["ingest"], &events(&Vec::from_iter(0..SESSIONS), STEPS));
    let rate = (SESSIONS * STEPS) as f64 / cost.as_secs_f64();
    report_figure(&format!("`ingest` of {SESSIONS} sessions of {STEPS} events"), &format!("{rate:.0} events a second"));
}
