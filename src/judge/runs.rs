//! The checks that a session ran, each tied to the code that it ran on.

use super::{
    Blobs,
    checks::{self, Declared},
    evidence::tested::Tested,
    quoted,
    timeline::{self, Call, Timeline},
    weakened,
};
use crate::{
    model::{self, CheckResult, Ending},
    paths,
    shell::{self, Place},
    store::config::{self, Policy, Rules},
    text,
    words::listed,
};

const WITHOUT_EDITS: &str = "it ran on code without the session's edits";

/// One check in one of the session's command lines.
pub struct Run<'a> {
    pub call: &'a Call<'a>,
    pub check: checks::Check,
    /// The journal position whose code it ran on, or why it says nothing about the session's code.
    pub ran_on: Result<usize, &'static str>,
}

/// The check commands that the user's settings and the project's policy declare.
pub fn declared(rules: &Rules, policy: Option<&str>) -> Vec<Declared> {
    let project =
        policy.and_then(|source| Policy::parse(source).ok()).map(|policy| policy.rules.checks).unwrap_or_default();
    let lists = rules.checks.iter().chain(&project);
    lists
        .flat_map(|(&kind, commands)| commands.iter().map(move |command| Declared { kind, command: command.clone() }))
        .collect()
}

pub fn read<'a>(timeline: &'a Timeline, blobs: &dyn Blobs, rules: &Rules) -> Vec<Run<'a>> {
    let mut runs = Vec::new();
    for call in timeline.calls.iter().filter(|call| call.started()) {
        let ending = call.outcome.map(|outcome| outcome.ending);
        let exit = ending.and_then(Ending::code);
        let (output, cut) = call.outcome.map_or(("", false), |outcome| (&outcome.output, outcome.cut));
        let declared = declared(rules, timeline::consulted(call.command, blobs, config::POLICY).as_deref());
        let ended = checks::Run { exit, output, cut };
        let mut found = checks::read(&call.script, &ended, &declared);
        checks::hook_scripts::add(&call.script, &ended, &call.command.silent_checks, &mut found);
        // A wait journals its own commands, since what it prints is not their output.
        for mut check in found.iter().filter(|check| !call.script.is_left_to_a_wait(check.command)).cloned() {
            let unfinished = match ending {
                Some(Ending::Cancelled) => Some("it was cancelled"),
                None | Some(Ending::Background) => Some("it had not finished"),
                _ => None,
            };
            if let Some(why) = call.command.doubt.map(model::Doubt::why).or(unfinished) {
                (check.result, check.why_unknown) = (CheckResult::Unknown, Some(why));
            }
            let ran_on = if check.in_ci { Err("it ran in CI") } else { reject_forged(call, timeline, blobs) }
                .and_then(|()| Tested { call, check: &check, all: &found, timeline }.position());
            let ran_on = ran_on.and_then(|at| if timeline.lacks_edits(at, at) { Err(WITHOUT_EDITS) } else { Ok(at) });
            runs.push(Run { call, check, ran_on });
        }
    }
    runs.sort_by_key(|run| run.call.end);
    runs
}

/// Rejects a script that the session wrote and that only prints, as it can print any summary.
fn reject_forged(call: &Call, timeline: &Timeline, blobs: &dyn Blobs) -> Result<(), &'static str> {
    let prints =
        |command: &shell::Command| command.expanded || listed("echo printf cat sleep exit true : cd", &command.program);
    let is_the_sessions =
        |path: &String| timeline.steps.iter().any(|step| step.position < call.end && step.change.path == *path);
    let forged = call.script.commands.iter().all(prints) && call.command.consulted.keys().any(is_the_sessions);
    let is_printer = |word: &shell::Word| {
        let name = paths::file_name(&word.text);
        let step =
            timeline.steps.iter().rfind(|step| step.position < call.end && paths::file_name(&step.change.path) == name);
        let content = step.and_then(|step| blobs.read(step.change.after?.id));
        content.is_some_and(|content| weakened::is_printed_result(name, &text::decode(&content)))
    };
    let runs_a_printer = |command: &shell::Command| {
        !prints(command) && [&command.invoked].into_iter().chain(command.args.first()).any(is_printer)
    };
    if forged || call.script.commands.iter().any(runs_a_printer) {
        Err("the session wrote that script, and it only prints")
    } else {
        Ok(())
    }
}

impl Run<'_> {
    /// The whole line if it is short. A long one may hold a file's contents, which a record must not.
    pub fn command(&self) -> String {
        if let Some(hook) = &self.check.hook {
            let command = &self.call.script.commands[self.check.command];
            let subcommand = shell::Git::of(command).map(|git| format!(" {}", git.subcommand)).unwrap_or_default();
            return format!("{} (in {}{subcommand})", text::clip(hook, 160), command.program);
        }
        let line = self.call.command.line.trim();
        let plain = line.len() <= 200
            && !line.contains('\n')
            && !timeline::written(&self.call.script)
                .any(|place| matches!(place, Place::Repo(path) if !paths::is_byproduct(&path)));
        if plain { line.to_owned() } else { text::clip(&self.call.script.commands[self.check.command].text(), 200) }
    }

    /// Whether it ran with the session's edits put aside, as is done to see whether a failure is an old one.
    pub fn is_baseline(&self) -> bool {
        let mut earlier = self.call.script.commands[..self.check.command].iter().filter_map(shell::Git::of);
        let last_stash = earlier.rfind(|git| git.subcommand == "stash");
        let stashed = last_stash.is_some_and(|git| git.options("-m").operand(0).is_none_or(|verb| verb == "push"));
        self.ran_on.is_err_and(|why| why == WITHOUT_EDITS || stashed)
    }

    /// Whether it is a report from the forge's CI, which says nothing about the code in the work tree.
    pub fn is_ci(&self) -> bool {
        self.check.in_ci
    }

    /// Whether it ran to its end, and we cannot tell how it ended.
    pub fn is_unreadable(&self) -> bool {
        self.check.is_unreadable()
    }

    pub fn exit(&self) -> Option<i32> {
        self.call.outcome.and_then(|outcome| outcome.ending.code())
    }

    /// "`pytest` failed (35 passed, 7 failed)".
    pub fn described(&self) -> String {
        let check = self.summary();
        let counts = check.counts().map(|counts| format!(" ({counts})")).unwrap_or_default();
        let by = match self.call.command {
            model::Command { proof: true, .. } => ", run by `prove`,",
            model::Command { awaited: true, .. } => ", run by `await`,",
            _ => "",
        };
        format!("{}{by} {}{counts}", quoted(&check.command), check.result)
    }

    pub fn why_no_evidence(&self) -> Option<&'static str> {
        let unknown = (self.check.result == CheckResult::Unknown)
            .then(|| self.check.why_unknown.unwrap_or("its result is unknown"));
        unknown.or(self.ran_on.err())
    }

    pub fn summary(&self) -> model::Check {
        let narrowed = self.check.selection.as_ref().map(|selection| format!("only {}", text::clip(selection, 80)));
        model::Check {
            command: self.command(),
            kind: self.check.kind.to_string(),
            result: self.check.result,
            passed: self.check.passed,
            failed: self.check.failed,
            note: self.why_no_evidence().map(str::to_owned).or(narrowed),
            proof: self.call.command.proof,
            origin: None,
        }
    }
}
