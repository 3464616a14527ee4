//! The gate for an agent's push that would skip git's hooks.

use anyhow::Result;

use crate::{
    agents::Reply,
    capture::{ParsedCommand, Recorder, alias},
    error,
    extras::open_workspace,
    gate::predict,
    install::pre_push,
    judge::push::{Push, pushes},
    repo::Location,
    service::Service,
    shell::{Command, Effect, Git},
    text,
    words::listed,
};

pub fn guard(recorder: &Recorder, parsed: &ParsedCommand, runs_git_hooks: bool) -> Result<Option<Reply>> {
    let script = alias::expanded(recorder, parsed)?;
    for push in &pushes(&script) {
        let command = &script.commands[push.command];
        let Some(location) = alias::location_of(command, recorder, parsed) else { continue };
        let skips_hooks = push.skips_hooks || !runs_git_hooks;
        let is_judged_now = match is_in_gated_project(&location, recorder) {
            true => skips_hooks || !pre_push::is_in_place(&location),
            false => skips_hooks && pre_push::is_wanted(&location),
        };
        if !is_judged_now {
            continue;
        }
        let objection = objection(location, push, command, &script.commands[..push.command])
            .unwrap_or_else(|error| Some(error::describe(&error)));
        if let Some(objection) = objection {
            recorder.refused(parsed)?;
            return Ok(Some(Reply::Deny(format!(
                "git foreman refused this push, which would skip the pre-push gate.\n{objection}"
            ))));
        }
    }
    Ok(None)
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
    let commits_first = earlier.iter().filter_map(Git::of).any(|git| git.subcommand == "commit");
    let service = Service::update(open_workspace(location)?)?;
    let git = Git::of(command);
    let settings: Vec<&str> = git.iter().flat_map(|git| git.globals.values("-c")).collect();
    let (remote, updates) = predict::updates(&service.workspace.repo, push, &settings)?;
    let (ruling, name) =
        (service.judge_push(&remote, &updates, None, commits_first)?.ruling, service.index.abbreviator());
    let lines = ruling.refusals.iter().map(|refusal| {
        let line =
            format!("- {}. The user can review it with: {}", refusal.cause(&name), ruling.way_out(refusal, &name)[0]);
        text::printable(&line).into_owned()
    });
    Ok((!ruling.passes()).then(|| lines.collect::<Vec<_>>().join("\n")))
}
