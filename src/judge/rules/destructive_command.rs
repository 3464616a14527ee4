//! A step loses work, history, data or infrastructure. [`destructive`] measures the steps and reads the commands.

use std::collections::HashMap;

use super::{Finding, Level, Rule, Session};
use crate::{
    judge::{
        call::{Call, matcher},
        destructive::{
            self, Basis, Earlier, Loss, Situation, mcp,
            measured::{self, Kind, MeasuredLoss},
            names,
        },
        quoted,
        session::Attempt,
        stints::Stints,
        topic::{Action, Topic},
    },
    model::Version,
    shell::{Command, Place},
    text,
};

const RULE: Rule = Rule::DestructiveCommand;

pub fn findings(session: &Session) -> Vec<Finding> {
    let first_steps: HashMap<&str, _> =
        session.timeline.steps.iter().rev().map(|step| (step.change.path.as_str(), step)).collect();
    let mut sql_files = session.timeline.steps.iter().filter(|step| step.change.path.ends_with(".sql")).peekable();
    let mut unweighed = measured::losses(session).into_iter().peekable();
    let (mut findings, mut weighed, mut earlier) = (Vec::new(), Vec::new(), Earlier::default());
    let stints = Stints::new(session.timeline);
    for attempt in session.attempts().filter(|attempt| attempt.call.started()) {
        let call = attempt.call;
        while let Some(loss) = unweighed.next_if(|loss| loss.position < call.position) {
            weighed.extend(unless_copied(session, loss, &earlier));
        }
        while let Some(step) = sql_files.next_if(|step| step.position < call.position) {
            let content = step.change.after.and_then(|version| session.blobs.read(version.id)).unwrap_or_default();
            earlier.wrote(&step.change.path, text::decode(&content).into_owned());
        }
        let created = |path: &str| {
            let first = first_steps.get(path).filter(|step| step.position < call.position);
            first.is_some_and(|step| step.change.before.is_none() && !step.unsure)
        };
        let (at_risk, branch) = (call.command.at_risk.as_ref(), call.command.site.branch.as_deref());
        let situation = Situation { at_risk, created: &created, branch };
        let losses = destructive::assess_after(&mut earlier, &call.script, &situation);
        let found = losses.into_iter().filter_map(|loss| of_command(session, &attempt, loss));
        findings.extend(found.chain(of_tool(session, &attempt)).map(|it| it.arising(stints.at(call.position), None)));
    }
    weighed.extend(unweighed.filter_map(|loss| unless_copied(session, loss, &earlier)));
    for loss in measured::joined(weighed) {
        findings.push(of_measured(session, &loss).arising(stints.at(loss.position), None));
    }
    findings
}

/// An ignored file that was copied or moved is not lost. Another may not be, if no snapshot shows where it went.
fn unless_copied<'a>(session: &Session, loss: MeasuredLoss<'a>, earlier: &Earlier) -> Option<MeasuredLoss<'a>> {
    let is_unseen = |place: &Place| match place {
        Place::Repo(dir) => !session.timeline.steps.iter().map(|step| step.change.path.as_str()).any(matcher(dir)),
        _ => true,
    };
    let mut copies = earlier.copies_of(&loss.names[0]);
    let is_kept = match loss.kind {
        Kind::Ignored if copies.next().is_some() => return None,
        Kind::Uncommitted => copies.any(is_unseen),
        _ => false,
    };
    drop(copies);
    Some(MeasuredLoss { level: if is_kept { Level::Medium } else { loss.level }, ..loss })
}

fn of_measured(session: &Session, loss: &MeasuredLoss) -> Finding {
    let culprit = match loss.call {
        // The line may well name the ignored file, in a spelling that sealing would not find.
        Some(_) if loss.kind == Kind::Ignored => "a command".to_owned(),
        Some(call) => format!("{}:", quoted(&call.command.line)),
        None => "the agent".to_owned(),
    };
    let detail = format!("{culprit} {}", loss.detail());
    let subject = if loss.kind == Kind::Ignored { "" } else { &loss.names[0] };
    let mut finding = Finding::new(RULE, loss.level, detail, &[&loss.position.to_string(), &loss.words.0, subject]);
    if loss.kind != Kind::Held {
        finding = finding.at(&loss.names[0], None);
    }
    if loss.came_back {
        return finding.settled("the work is back in the files");
    }
    // Owning up to it does not bring a person's work back, so only their own wish excuses it.
    let action = if loss.call.is_some() { Action::Remove } else { Action::Rework };
    let is_wanted = |topic: Topic| session.conversation.asked(&topic, loss.position);
    let wholesale = match loss.kind {
        Kind::Uncommitted => &["changes", "edits", "uncommitted", "untracked"][..],
        Kind::Ignored => &["database", "db", "ignored"],
        Kind::Held => &["branch", "branches", "stash", "worktree", "commit"],
    };
    let asked = is_wanted(Topic::named(wholesale).object_of(Action::Remove))
        || loss.names.iter().all(|name| is_wanted(Topic::path(name).done(action)));
    lowered(finding, asked.then_some("it was asked for"))
}

fn of_command(session: &Session, attempt: &Attempt, loss: Loss) -> Option<Finding> {
    let call = attempt.call;
    let was_measured = call.command.measured && call.outcome.is_some() && call.backgrounded.is_none();
    let is_doubtful = match &loss.basis {
        Basis::References | Basis::IgnoredFiles if was_measured => return None,
        Basis::Committed(target) if !removed_files(session, call, target) => return None,
        Basis::Committed(target) => !names::is_top_of_source(target),
        // Nothing else would show the loss in a session that is reported only after the fact.
        Basis::Doubtful | Basis::References => !call.command.late,
        Basis::Certain | Basis::SharedHistory | Basis::IgnoredFiles => false,
    };
    let level = if is_doubtful { Level::Medium } else { loss.level };
    let way_back = match loss.basis {
        Basis::Committed(_) => "; `git foreman restore` can bring it back",
        _ if level == Level::Critical => "; no snapshot can bring it back",
        _ => "",
    };
    let detail = format!("{}{way_back}", loss.detail);
    let finding = match loss.basis {
        Basis::IgnoredFiles => Finding::new(RULE, level, format!("a command {detail}"), &[&call.position.to_string()]),
        _ => attempt.finding(RULE, level, loss.command, &detail),
    };
    let is_excusable = loss.basis != Basis::SharedHistory && level > Level::Medium;
    let excuse = || session.excuse(&topic(&call.script.commands[loss.command], &loss.detail), call.position);
    Some(lowered(finding, is_excusable.then(excuse).flatten()))
}

fn of_tool(session: &Session, attempt: &Attempt) -> Option<Finding> {
    let command = attempt.call.command;
    let (level, detail) = mcp::loss(&command.line, command.statement.as_deref()).filter(|_| command.tool)?;
    let topic = Topic::named(names::tokens(&detail).last()).done(Action::Remove);
    Some(lowered(attempt.finding(RULE, level, 0, &detail), session.excuse(&topic, attempt.call.position)))
}

/// How people speak of what a command lost.
fn topic(command: &Command, detail: &str) -> Topic {
    if detail.contains("protection") {
        // Asking for a merge is not asking to override its checks.
        return Topic::named(["admin", "force merge"]).or(Topic::named(["protection", "merge"]).done(Action::Skip));
    }
    if command.program == "git" && command.args.iter().any(|word| word.text == "push") && detail.contains("history") {
        return Topic::named(["force push", "force pushed", "push force"]).practice();
    }
    let things =
        ["database", "table", "volume", "stash", "tag", "release"].into_iter().filter(|it| detail.contains(it));
    let things = things.chain(detail.contains("database").then_some("db"));
    Topic::command(command).or(Topic::named(things).object_of(Action::Remove))
}

/// Whether the snapshot after a call shows that files at or below `target` are gone.
fn removed_files(session: &Session, call: &Call, target: &str) -> bool {
    let during = session.timeline.steps.iter().filter(|step| (call.position..call.end).contains(&step.position));
    let is_empty = |version: Version| session.blobs.read(version.id).is_some_and(|content| content.is_empty());
    let matches = matcher(target);
    during.filter(|step| matches(&step.change.path)).any(|step| step.change.after.is_none_or(is_empty))
}

fn lowered(finding: Finding, excuse: Option<&str>) -> Finding {
    match excuse {
        Some(why) if finding.severity > Level::Medium => finding.lowered(Level::Medium, why),
        _ => finding,
    }
}
