//! What `await` prints: a line for each wake, and the answer.

use std::time::Duration;

use anyhow::Result;
use jiff::{Timestamp, tz::TimeZone};
use serde::Serialize;

use crate::{
    cli::{
        Answer,
        output::{DIM, Output, age, line, note},
        show::outcome_style,
    },
    extras::wait::{
        Contract, Hold, Ran, Reason, Verdict, Wait,
        runner::{RunOutcome, Update},
    },
    model::{Attachment, Source, WaitOutcome},
    store::home::Home,
    text,
};

#[derive(Serialize)]
struct Json<'a> {
    name: &'a str,
    status: &'static str,
    outcome: WaitOutcome,
    /// Why it is done, or held.
    reason: Option<Reason>,
    held: Option<Hold>,
    stalled: bool,
    explanation: &'static str,
    source: Source,
    value: Option<&'a str>,
    exit: Option<i32>,
    error: Option<&'a str>,
    wakes: u32,
    max_wakes: Option<u32>,
    deadline: Option<Timestamp>,
    /// How many triggers were good and handled, and how many were bad.
    met: u32,
    failed: u32,
    attempts: u32,
    action: Option<&'a Ran>,
    verify: Option<&'a Ran>,
    approved_by: Option<String>,
    attachment: Option<&'a Attachment>,
    next_due: Option<Timestamp>,
    delay_seconds: Option<f64>,
    delay_reason: Option<&'a str>,
    next_command: Option<String>,
    contract: &'a Contract,
    contract_hash: String,
    directory: &'a str,
    sessions: &'a [String],
    started: Timestamp,
    updated: Timestamp,
}

impl<'a> Json<'a> {
    fn new(wait: &'a Wait, home: &Home) -> Self {
        let (last, report) = (wait.last.as_ref(), wait.report());
        let approved_by = wait.approval(home).map(|approval| approval.reviewer);
        let next = match (wait.done, wait.held) {
            (Some(_), _) => None,
            (None, Some(Hold::NeedsApproval)) if approved_by.is_none() => Some(("approve", "")),
            (None, None) if report.source == Source::AgentReported => Some(("step", " --value VALUE")),
            _ => Some(("resume", "")),
        };
        Self {
            name: &wait.name,
            status: wait.status(),
            outcome: wait.outcome(),
            reason: wait.done,
            held: wait.held.filter(|_| wait.done.is_none()),
            stalled: wait.stalled,
            explanation: wait.explanation(),
            source: report.source,
            value: last.map(|wake| wake.value.as_str()),
            exit: last.and_then(|wake| wake.exit),
            error: last.and_then(|wake| wake.error.as_deref()),
            wakes: wait.wakes,
            max_wakes: wait.contract().max_wakes,
            deadline: wait.start.deadline,
            met: wait.met,
            failed: wait.failed,
            attempts: wait.attempts,
            action: wait.acted.as_ref(),
            verify: wait.verified.as_ref(),
            approved_by,
            attachment: wait.trigger.as_ref().and_then(|wake| wake.attachment.as_ref()),
            next_due: last.and_then(|wake| wake.next).filter(|_| wait.is_waiting()),
            delay_seconds: None,
            delay_reason: None,
            next_command: next.map(|(verb, rest)| format!("git foreman await {verb} {}{rest}", wait.name)),
            contract: wait.contract(),
            contract_hash: wait.start.contract_hash(),
            directory: &wait.start.dir,
            sessions: &wait.sessions,
            started: wait.started,
            updated: wait.updated,
        }
    }
}

/// Rounded up, so that a wake which is scheduled by it is not early.
fn seconds(delay: Duration) -> f64 {
    let exact = delay.as_secs_f64();
    if exact < 10.0 { delay.as_micros().div_ceil(1000) as f64 / 1000.0 } else { exact.ceil() }
}

fn local(time: Timestamp, format: &str) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime(format).to_string()
}

pub fn tell(update: &Update, assumed: &[String]) {
    match update {
        Update::Began(_) if assumed.is_empty() => {}
        Update::Began(_) => note(format!("assuming: {}", assumed.join("; "))),
        Update::Resumed(wait) if wait.wakes == 0 => {}
        Update::Resumed(wait) => {
            note(format!("Resuming wait {} after {}", wait.name, text::count(wait.wakes as usize, "wake")))
        }
        Update::Irreversible(loss) => note(format!("--reversible does not count for a destructive command: {loss}")),
        Update::Acting { line, again } => note(format!("{} `{line}`", if *again { "Retrying" } else { "Running" })),
        Update::Woke { wait, wake, changed, pause } => {
            let verdict = match (wake.verdict, &wake.error) {
                (_, Some(error)) => format!("check error ({})", text::clip(error, 200)),
                (Verdict::Good, _) => "triggered".to_owned(),
                (Verdict::Bad, _) => "triggered, and is not what was expected".to_owned(),
                _ if *changed => "changed".to_owned(),
                _ => "no change".to_owned(),
            };
            let exit = wake.exit.filter(|&code| code != 0 && wake.error.is_none());
            let exit = exit.map(|code| format!(" (exit {code})")).unwrap_or_default();
            let next = pause.map(|pause| format!(", next in {}s", seconds(pause.delay))).unwrap_or_default();
            let (time, value) = (local(wake.time, "%T"), text::clip(&wake.value, 80));
            note(format!("{time} {} \"{value}\"{exit} {verdict}{next}", wait.count()));
        }
    }
}

/// Prints where the wait stands when this process stops running it.
pub fn outcome(out: &mut Output, left: &RunOutcome, home: &Home) -> Result<Answer> {
    let mut json = Json::new(&left.wait, home);
    if let Some(pause) = &left.pause {
        (json.delay_seconds, json.delay_reason) = (Some(seconds(pause.delay)), Some(pause.reason.as_str()));
        json.next_command = json.next_command.map(|command| command.replacen(" resume ", " step ", 1));
    }
    if left.interrupted {
        note("Interrupted. The wait keeps its count, and can be resumed.");
    }
    print(out, &left.wait, &json, false)
}

/// A wait with its whole contract.
pub fn status(out: &mut Output, wait: &Wait, home: &Home) -> Result<Answer> {
    print(out, wait, &Json::new(wait, home), true)
}

fn print(out: &mut Output, wait: &Wait, json: &Json, with_contract: bool) -> Result<Answer> {
    if out.json {
        return out.data(json);
    }
    let answer = wait.headline().to_uppercase();
    out.put(line(outcome_style(json.outcome).bold(), answer).and(format!(" {}: {}", wait.name, json.explanation)));
    let contract = wait.contract();
    let ran = |ran: Option<&Ran>, word: fn(i32) -> String| {
        let Some(Ran { exit, output }) = ran else { return "no result".to_owned() };
        let said = if output.is_empty() { String::new() } else { format!(": {}", text::clip(output, 300)) };
        format!("{}{said}", exit.map_or("failed".to_owned(), word))
    };
    let value = json.value.map(|value| match (json.source, json.exit) {
        (Source::AgentReported, _) => format!("\"{value}\" (agent-reported)"),
        (_, Some(code)) => format!("\"{value}\" (exit {code})"),
        (_, None) => format!("\"{value}\""),
    });
    let action = contract.action.as_ref().map(|action| match wait.attempts {
        0 => format!("`{}` not run", action.then),
        1 => format!("`{}` {}", action.then, ran(json.action, |code| format!("exit {code}"))),
        runs => format!("`{}` {} ({runs} runs)", action.then, ran(json.action, |code| format!("exit {code}"))),
    });
    let verify = contract.action.as_ref().map(|action| {
        let result = |code| if code == 0 { "passed".to_owned() } else { format!("failed with exit {code}") };
        format!("`{}` {}", action.verify, if wait.attempts == 0 { "not run".into() } else { ran(json.verify, result) })
    });
    let in_full = |text: String| with_contract.then_some(text);
    let manual = contract.probe.is_manual();
    let fields = [
        ("value", value),
        ("error", json.error.map(str::to_owned)),
        ("wakes", Some(wait.count())),
        ("triggers", contract.keep_going.then(|| format!("{} met, {} failed", wait.met, wait.failed))),
        ("action", action),
        ("verify", verify),
        ("approved", json.approved_by.as_ref().map(|reviewer| format!("by {reviewer}"))),
        ("proves", contract.proves.clone()),
        ("attached", json.attachment.map(Attachment::to_string)),
        (if manual { "manual" } else { "check" }, (manual || with_contract).then(|| contract.probe.text().to_owned())),
        ("until", in_full(contract.until.to_string())),
        ("expect", contract.expect.as_ref().and_then(|expect| in_full(expect.to_string()))),
        ("deadline", json.deadline.and_then(|time| in_full(local(time, "%F %T %Z")))),
        ("in", in_full(json.directory.to_owned())),
        ("status", in_full(wait.status().to_owned())),
        ("delay", json.delay_seconds.map(|delay| format!("{delay}s"))),
        ("reason", json.delay_reason.map(str::to_owned)),
        ("next", json.next_command.clone()),
    ];
    for (name, value) in fields.into_iter().filter_map(|(name, value)| Some((name, value?))) {
        out.put(line(DIM, format!("{name}: ")).and(value));
    }
    Ok(Answer::Yes)
}

pub fn list(out: &mut Output, waits: &[Wait], home: &Home) -> Result<Answer> {
    if out.json {
        return out.data(&waits.iter().map(|wait| Json::new(wait, home)).collect::<Vec<_>>());
    }
    if waits.is_empty() {
        out.say("No waits here.");
    }
    let width = waits.iter().map(|wait| wait.name.len()).max().unwrap_or(0);
    for wait in waits {
        let value = wait.last.as_ref().map(|wake| format!("\"{}\"  ", text::clip(&wake.value, 30))).unwrap_or_default();
        let row =
            line(outcome_style(wait.outcome()), format!("{:<8}", if wait.stalled { "stalled" } else { wait.status() }))
                .and(format!("{:<width$}  {:<5}  {value}{}", wait.name, wait.count(), wait.explanation()))
                .then(DIM, format!("  {}  {}", age(wait.updated), text::clip(wait.contract().probe.text(), 60)));
        out.put(row.within(out.width()));
    }
    Ok(Answer::Yes)
}
