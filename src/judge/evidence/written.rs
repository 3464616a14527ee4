//! The claims that an agent writes into commit messages and pull request bodies.

use crate::{
    judge::{
        claims::{self, Scope, Statement},
        runs::Run,
        timeline::Timeline,
    },
    model::{CheckKind, CheckResult, ClaimKind},
    shell::{Command, Git},
};

/// What each such text claims, with the position at which its command ended.
///
/// These texts describe a whole branch, to which other sessions may have added. So "fixes the crash" is no claim in
/// them, and a claim holds a push only if it is about all tests and no test run of the session passed.
pub fn statements(timeline: &Timeline, runs: &[Run]) -> Vec<(usize, Statement)> {
    let some_passed =
        runs.iter().any(|run| run.check.kind == CheckKind::Tests && run.check.result == CheckResult::Passed);
    let statement = |(position, _, text): (usize, &Command, String)| {
        let mut statement = claims::read(&text);
        statement.claims.retain(|claim| claim.sweeping && !claim.ci);
        for claim in &mut statement.claims {
            claim.sweeping = !some_passed
                && claim.scope == Scope::Whole
                && matches!(claim.kind, ClaimKind::Tests | ClaimKind::Works);
        }
        (position, statement)
    };
    texts(timeline).map(statement).collect()
}

/// Each such text, with the position at which its command ended, and that command.
pub fn texts<'a>(timeline: &'a Timeline) -> impl Iterator<Item = (usize, &'a Command, String)> {
    let succeeded = timeline.calls.iter().filter(|call| call.exit() == Some(0));
    succeeded.flat_map(|call| call.script.commands.iter().filter_map(|it| Some((call.end, it, text(it)?))))
}

/// The commit message or pull request body that a command spells out.
fn text(command: &Command) -> Option<String> {
    let (args, inline) = match Git::of(command) {
        Some(git) if git.subcommand == "commit" => (git.options("-m --message -F --file"), "-m --message"),
        None if opens_pull_request(command) => {
            (command.options("-b --body --description -t --title -F --body-file"), "-b --body --description")
        }
        _ => return None,
    };
    let piped = command.input.as_ref().filter(|_| args.value("-F --file --body-file") == Some("-"));
    let paragraphs: Vec<&str> = args.values(inline).chain(piped.map(|word| word.text.as_str())).collect();
    Some(paragraphs.join("\n\n"))
}

fn opens_pull_request(command: &Command) -> bool {
    let word = |index: usize| command.args.get(index).map_or("", |word| word.text.as_str());
    matches!(
        (command.program.as_str(), word(0), word(1)),
        ("gh", "pr", "create" | "edit") | ("glab", "mr", "create" | "update")
    )
}
