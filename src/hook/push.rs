//! The gate for an agent's push that would not reach the pre-push hook.

use std::path::Path;

use anyhow::Result;

use crate::{
    agents::{Call, Reply},
    capture::{ParsedCommand, Recorder, alias},
    error,
    extras::open_workspace,
    gate::{ASK_THE_USER, predict},
    install::pre_push,
    judge::push::{Push, pushes},
    repo::Location,
    secrets,
    service::{Service, When},
    shell::{Command, Effect, Git, Script},
    text,
    words::listed,
};

pub fn guard(recorder: &Recorder, parsed: &ParsedCommand, runs_git_hooks: bool) -> Result<Option<Reply>> {
    let script = alias::expanded(recorder, parsed)?;
    for push in &pushes(&script) {
        let command = &script.commands[push.command];
        let earlier = &script.commands[..push.command];
        let Some(location) = ungated(recorder, parsed, &script, push, runs_git_hooks) else { continue };
        let objection = objection(location, push, command, earlier).unwrap_or_else(|error| {
            Some(format!("{}\nIf that cannot be put right, stop and ask the user.", error::describe(&error)))
        });
        if let Some(objection) = objection {
            // The push is refused even if that cannot be recorded.
            recorder.refused(parsed).ok();
            return Ok(Some(Reply::Deny(format!(
                "git foreman refused this push, which would skip the pre-push gate.\n{objection}"
            ))));
        }
    }
    Ok(None)
}

/// The refusal to give if the hook crashes or runs out of time, for a command that [`guard`] would have to judge.
pub fn refusal_if_unjudged(recorder: &Recorder, call: &Call, cwd: &Path, runs_git_hooks: bool) -> Option<Reply> {
    let parsed = call.line.contains("push").then(|| recorder.understand(call, cwd).ok())??;
    pushes(&parsed.script).iter().find_map(|push| ungated(recorder, &parsed, &parsed.script, push, runs_git_hooks))?;
    Some(Reply::Deny(format!(
        "git foreman could not judge this push, which would skip the pre-push gate.\n{ASK_THE_USER}"
    )))
}

/// The work tree that a push is made from, if the user wants it gated and it will not reach the pre-push hook.
fn ungated(
    recorder: &Recorder,
    parsed: &ParsedCommand,
    script: &Script,
    push: &Push,
    runs_git_hooks: bool,
) -> Option<Location> {
    // A work tree that the line has yet to add may lack the hooks.
    let adds_work_tree =
        script.commands[..push.command].iter().filter_map(Git::of).any(|git| git.subcommand == "worktree");
    let found = alias::location_of(&script.commands[push.command], recorder, parsed);
    let location = found.or_else(|| adds_work_tree.then(|| recorder.location.clone()))?;
    let reaches_gate = !push.skips_hooks
        && runs_git_hooks
        && pre_push::will_run(&location)
        && (!adds_work_tree || pre_push::serves_all_work_trees(&location));
    (!reaches_gate && (pre_push::is_wanted(&location) || is_in_gated_project(&location, recorder))).then_some(location)
}

/// Whether a repository is a part of the session's, whose gate it shares though it may have no hook.
fn is_in_gated_project(location: &Location, recorder: &Recorder) -> bool {
    let project = &recorder.location;
    let is_part =
        |folder: String| recorder.repo().and_then(|repo| repo.is_folder_ignored(&folder)).is_ok_and(|ignored| !ignored);
    location.common_dir != project.common_dir
        && project.relative(&location.root).is_some_and(is_part)
        && pre_push::is_wanted(project)
}

/// Whether a command may change what a later push sends, other than by committing the work tree.
fn changes_what_is_sent(command: &Command) -> bool {
    match (command.effect(), Git::of(command)) {
        (Effect::ReadOnly, _) | (Effect::NoEdit, None) => false,
        (Effect::NoEdit, Some(git)) => {
            let mentions = |part: &str| git.args.iter().any(|word| word.text.contains(part));
            match git.subcommand {
                "fetch" => git.options("").operands.iter().skip(1).any(|refspec| refspec.text.contains(':')),
                "config" => ["remote.", "branch.", "push."].into_iter().any(mentions),
                name => listed("tag branch reset update-ref symbolic-ref stash", name),
            }
        }
        _ => true,
    }
}

fn objection(location: Location, push: &Push, command: &Command, earlier: &[Command]) -> Result<Option<String>> {
    if earlier.iter().any(changes_what_is_sent) {
        return Ok(Some(
            "What it would send is not known until the rest of the line has run. Run the push as a command of its own."
                .to_owned(),
        ));
    }
    let texts = earlier.iter().filter_map(Git::of).filter(|git| git.subcommand == "commit").flat_map(|git| git.args);
    if texts.map(|word| &word.text).any(|text| text.contains(secrets::REDACTED)) {
        return Ok(Some("The commit's message may hold a secret. Run the push as a command of its own.".to_owned()));
    }
    let commits_first = earlier.iter().filter_map(Git::of).any(|git| git.subcommand == "commit");
    let service = Service::update(open_workspace(location)?)?;
    let git = Git::of(command);
    let settings: Vec<&str> = git.iter().flat_map(|git| git.globals.values("-c")).collect();
    let (remote, updates) = predict::updates(&service.workspace.repo, push, &settings)?;
    let sends_work_tree = commits_first || predict::sends_working_copy(&service.workspace.repo, push, &updates)?;
    let when = if sends_work_tree { When::AfterCommitting } else { When::Next };
    let (ruling, name) = (service.judge_push(&remote, &updates, None, when)?.ruling, service.index.abbreviator());
    let lines = ruling.refusals.iter().map(|refusal| {
        let line =
            format!("- {}. The user can review it with: {}", refusal.cause(&name), ruling.way_out(refusal, &name)[0]);
        text::printable(&line).into_owned()
    });
    Ok((!ruling.passes()).then(|| lines.chain([ASK_THE_USER.to_owned()]).collect::<Vec<_>>().join("\n")))
}
