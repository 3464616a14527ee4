//! `git foreman hook`: exits 0, prints only what its agent expects, and ends in bounded time whatever it is fed.
//!
//! It runs around every step of an agent, so it starts no argument parser or runtime, and never reads history.

mod challenge;
pub mod jobs;
mod push;
mod teammates;
mod unreadable;
mod watchdog;

use std::{
    cell::OnceCell,
    io::{self, Read, Write},
    panic::{self, AssertUnwindSafe},
};

use anyhow::Result;

use crate::{
    agents::{AGENTS, Activity, Adapter, HookInput, Reply, Report, usage},
    capture::{Recorder, routing},
    extras::wait,
    gate::annotate,
    model::Event,
    repo::Location,
    review::{Workspace, brief},
    service::person::void_reviews_since,
    store::{
        config::Config,
        gaps::{self, Marker},
        home::Home,
        journal, records,
    },
    text,
};

const MAX_PAYLOAD: u64 = 256 << 20;

/// `argument` names the event, or is the payload itself, as Codex's `notify` passes it.
pub fn run(adapter: &Adapter, argument: Option<&str>) {
    panic::set_hook(Box::new(|_| {}));
    // Past a limit on file size, a write must fail rather than kill the process.
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default()).ok();
    watchdog::start();
    let markers = OnceCell::new();
    let failure = match panic::catch_unwind(AssertUnwindSafe(|| respond(adapter, argument, &markers))) {
        Ok(Ok(())) => return,
        Ok(Err(error)) => format!("{error:#}"),
        Err(_) => "the hook crashed".to_owned(),
    };
    markers.into_inner().into_iter().flatten().for_each(|marker| marker.because(&failure).write());
    watchdog::write_last_reply();
}

fn read_input(adapter: &Adapter, argument: Option<&str>) -> Result<Option<(HookInput, Option<usage::Pointer>)>> {
    let mut bytes = Vec::with_capacity(8 << 10);
    let (payload, event) = match argument {
        Some(payload) if payload.trim_start().starts_with('{') => (payload.into(), None),
        event => {
            io::stdin().lock().take(MAX_PAYLOAD).read_to_end(&mut bytes)?;
            (text::decode(&bytes), event)
        }
    };
    // On its way through PowerShell, a payload can gain a second byte-order mark.
    let payload = payload.trim_start_matches('\u{feff}');
    let input = (adapter.read)(payload, event);
    if input.is_none() && !(adapter.is_readable)(payload) {
        unreadable::mark_gap(adapter, payload)?;
    }
    let pointer = input.as_ref().and_then(|input| usage::Pointer::read(input.reports.last()?, payload));
    Ok(input.map(|input| (input, pointer)))
}

/// `markers` gets the gaps to mark if the event is not recorded.
fn respond(adapter: &Adapter, argument: Option<&str>, markers: &OnceCell<Vec<Marker>>) -> Result<()> {
    let Some((input, usage)) = read_input(adapter, argument)? else { return Ok(()) };
    let Some((last, earlier)) = input.reports.split_last().filter(|(it, _)| it.has_valid_session()) else {
        return Ok(());
    };
    let home = Home::locate()?;
    let marker = |location: &Location| {
        Marker::new(location, &home, &last.session, &last.agent, "the hook ran out of time or memory")
    };
    let routed = |report| {
        // A repository's own record must not depend on the user's folder.
        routing::recorders(report, &home).unwrap_or_else(|error| {
            let own = routing::own_location(report).or_else(|| Location::find(&report.cwd));
            own.iter().for_each(|location| marker(location).because(&format!("{error:#}")).write());
            Vec::from_iter(own.map(|own| Recorder::new(own, &home, &report.session, &report.agent, report.at)))
        })
    };
    let (before, recorders) = (Vec::from_iter(earlier.iter().map(|report| (report, routed(report)))), routed(last));
    let all = before.iter().flat_map(|(_, recorders)| recorders).chain(&recorders);
    watchdog::allow_recording(markers.get_or_init(|| all.map(|recorder| marker(&recorder.location)).collect()));

    for (report, recorders) in before.iter().filter(|_| !input.echo) {
        for recorder in recorders {
            if let Err(error) = recorder.record(report) {
                marker(&recorder.location).because(&format!("{error:#}")).write();
            }
        }
    }
    let replies = recorders.iter().map(|recorder| respond_in(recorder, &input, last, usage.as_ref(), &home));
    let replies = replies.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()?;
    if let Some(reply) = replies.into_iter().flatten().reduce(Reply::and) {
        writeln!(io::stdout(), "{}", (input.adapter.write)(&last.activity, reply)).ok();
    }
    Ok(())
}

/// Records the last of a payload's reports in one repository, and says what the agent is to be told.
fn respond_in(
    recorder: &Recorder,
    input: &HookInput,
    report: &Report,
    usage: Option<&usage::Pointer>,
    home: &Home,
) -> Result<Option<Reply>> {
    let HookInput { adapter, echo, .. } = *input;
    if matches!(report.activity, Activity::TurnEnd { .. } | Activity::Prompt(_) | Activity::End) && !echo {
        recover_endings(recorder, input)?;
    }
    if let Activity::BeforeCommand(call) = &report.activity
        && let Some(refusal) = push::refusal_if_unjudged(recorder, call, &report.cwd, adapter.runs_git_hooks)
    {
        watchdog::LAST_REPLY.get_or_init(|| format!("{}\n", (adapter.write)(&report.activity, refusal)));
    }
    let recorded = if echo { Ok(None) } else { recorder.record(report) };
    let parsed = match (&report.activity, recorded) {
        // A second try at a refused push looks like an echo, so an echo is gated too.
        (Activity::BeforeCommand(call), Ok(_)) if echo => Some(recorder.understand(call, &report.cwd)?),
        // So is a push that could not be recorded.
        (Activity::BeforeCommand(call), Err(error)) => {
            gaps::mark(&recorder.location, home, &report.session, &report.agent, &format!("{error:#}"));
            Some(recorder.understand(call, &report.cwd)?)
        }
        (_, recorded) => recorded?,
    };
    if let Some(usage) = usage.filter(|_| !echo) {
        usage.follow(&recorder.location, report);
    }
    let workspace = || workspace_at(&recorder.location, home);
    // What fails from here on has lost no event: the next command that reads cards does it again.
    let close = |retry: bool| {
        let workspace = workspace().ok()?;
        let agent_needs_verdict = workspace.config.challenge && !retry;
        if !agent_needs_verdict && journal::is_long(&recorder.location, &report.session) {
            return jobs::SEAL.start(&workspace, &report.session).ok().and(None);
        }
        end_turn(&workspace, &report.session, retry).unwrap_or_default()
    };
    let mut reply = match (&report.activity, parsed) {
        (Activity::BeforeCommand(_), Some(parsed)) => push::guard(recorder, &parsed, adapter.runs_git_hooks)?,
        (Activity::AfterCommand(..), Some(parsed)) => {
            if parsed.command.line.contains("foreman") {
                wait::deliver::catch_up(&recorder.location, home);
            }
            parsed.command.records.map(|since| void_reviews_since(&workspace()?, since)).transpose()?;
            None
        }
        (Activity::TurnEnd { retry, .. } | Activity::Idle { retry }, _) if !echo => close(*retry),
        (Activity::End, _) if !echo => close(true),
        _ => None,
    };
    if (adapter.takes_context)(&report.activity) {
        let new_context = matches!(report.activity, Activity::Start) && !echo;
        if new_context && recorder.location.root.join(crate::store::packs::DIR).exists() {
            // A pull may have brought a teammate's flag.
            workspace().and_then(|workspace| crate::team::import::catch_up(&workspace)).ok();
        }
        if matches!(report.activity, Activity::Start | Activity::Prompt(_)) && !echo {
            recorder.repo().and_then(|repo| teammates::fetch(repo, home, new_context)).ok();
        }
        reply = news(recorder, &report.session, new_context, workspace).unwrap_or_default();
    }
    Ok(reply)
}

/// Takes from the transcript how the turn's commands ended whose second hook was lost.
fn recover_endings(recorder: &Recorder, input: &HookInput) -> Result<()> {
    let agent = AGENTS.iter().find(|agent| agent.adapter.name == input.adapter.name);
    let Some((format, file)) = agent.and_then(|it| it.transcripts.as_ref()).zip(input.transcript.as_ref()) else {
        return Ok(());
    };
    let calls = recorder.unreported_calls()?;
    if calls.is_empty() {
        return Ok(());
    }
    format.endings(file, &calls).iter().try_for_each(|(call, ended)| recorder.finished(call, ended))
}

/// Settings that cannot be read are the gate's to report.
fn workspace_at(location: &Location, home: &Home) -> Result<Workspace> {
    Workspace::new(location.clone(), home.clone(), Config::load(home).unwrap_or_default())
}

/// The flags that the session has not been told of. In a new context that is all of them.
fn news(
    recorder: &Recorder,
    session: &str,
    new_context: bool,
    workspace: impl FnOnce() -> Result<Workspace>,
) -> Result<Option<Reply>> {
    if records::notes(recorder.repo()?).tip()?.is_none() {
        return Ok(None);
    }
    let workspace = workspace()?;
    let mut flags = brief::flags(&workspace, None)?;
    if flags.is_empty() {
        return Ok(None);
    }
    let (mut journal, all) = (recorder.journal()?, flags.iter().map(|flag| flag.latest.clone()).collect());
    // Hooks at the start can run in any order and more than once, so a brief that no work has followed is still in view.
    let told = journal.latest(if new_context { "" } else { "\"briefed\":" }, |event| match event {
        Event::Briefed { flags } => Some(flags),
        Event::Prompt { .. } => None,
        _ => new_context.then(Vec::new),
    })?;
    flags.retain(|flag| told.as_ref().is_none_or(|told| !told.contains(&flag.latest)));
    let Some(brief) = brief::render(&workspace, &flags, Some(session)) else { return Ok(None) };
    journal.append(Event::Briefed { flags: all })?;
    Ok(Some(Reply::Context(brief)))
}

fn end_turn(workspace: &Workspace, session: &str, last_chance_passed: bool) -> Result<Option<Reply>> {
    wait::deliver::catch_up(&workspace.repo.location, &workspace.home);
    let card = workspace.seal(session)?;
    jobs::collect_if_due(workspace);
    let Some(card) = card else { return Ok(None) };
    let (added, removed) = card.assessment.size();
    journal::note_changed_lines(&workspace.repo.location, session, added + removed);
    let reply =
        if workspace.config.challenge && !last_chance_passed { challenge::reply(workspace, &card)? } else { None };
    let changed_code = card.assessment.files.iter().any(|file| crate::paths::affects_checks(&file.path));
    if workspace.config.prove_automatically && changed_code {
        jobs::PROVE.start(workspace, session).ok();
    }
    if !card.assessment.files.is_empty()
        && workspace.repo.reference("HEAD")? != card.assessment.head
        && let (Some(range), Some(sealed)) =
            (annotate::recent(&workspace.repo, card.assessment.head)?, workspace.sealed_card(session)?)
    {
        annotate::write(&workspace.repo, &range, &[sealed])?;
    }
    Ok(reply)
}
