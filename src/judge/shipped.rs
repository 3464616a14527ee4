//! The commands that put work in front of users: deployments, publications and pushes to a main line.

use super::{
    destructive,
    push::Push,
    timeline::{Call, Timeline},
};
use crate::{
    model::{Shipment, ShipmentKind},
    repo::main_line,
    shell::Command,
    words::listed,
};

const DRY_RUNS: &str = "--dry-run --dryrun --dry --help -h --what-if --preview --snapshot";

/// Programs, and the forms of their commands that ship, as [`destructive::has_form`] reads them.
const PUBLISHERS: &[(&str, &str)] = &[
    ("npm pnpm yarn bun deno jsr lerna changeset cargo poetry uv hatch flit pdm maturin vsce ovsx", "publish"),
    ("yarn", "npm publish"),
    ("twine", "upload"),
    ("gem nuget helm docker podman buildah oras", "push"),
    ("docker podman", "image|compose|manifest push; ... build --push"),
    ("dotnet", "nuget push"),
    ("mvn mvnw", "... deploy"),
    ("gradle gradlew", "... publish"),
    ("dart flutter", "pub publish"),
    ("mix", "hex.publish"),
    ("gh glab", "release create"),
    ("goreleaser", "release"),
];
const DEPLOYERS: &[(&str, &str)] = &[
    ("vercel", "deploy; promote; --prod"),
    ("netlify fly flyctl firebase serverless sls cdk sam sst kamal eb cap azd", "... deploy"),
    ("wrangler", "deploy|publish; pages|versions deploy"),
    ("railway pulumi", "up"),
    ("terraform tofu terragrunt helmfile", "apply"),
    ("kubectl oc", "apply; set image; rollout restart|undo"),
    ("helm", "install|upgrade"),
    ("gcloud az aws", "... deploy"),
    ("aws", "lambda update-function-code; ecs update-service"),
    ("heroku", "container:release"),
    ("argocd", "app sync"),
];

pub fn shipments(timeline: &Timeline) -> Vec<Shipment> {
    timeline.calls.iter().filter(|call| call.started() && !call.command.proof).flat_map(of_call).collect()
}

fn of_call(call: &Call) -> Vec<Shipment> {
    let (commands, exit) = (&call.script.commands, call.exit());
    let shipment = |(index, command): (usize, &Command)| {
        let (kind, what) = pushed(index, command, call.command.site.branch.as_deref()).or_else(|| released(command))?;
        // Where the line failed at its last command or before, that command shipped nothing.
        let failed = exit.is_some_and(|code| code != 0) && index + 1 == commands.len() && command.fails_line;
        let confirmed = exit == Some(0) && command.proven_by_success;
        (!failed).then_some(Shipment { kind, what, at: call.at, confirmed })
    };
    // A wait reports its action if it comes to run it.
    let own = commands.iter().enumerate().filter(|(index, _)| !call.script.is_left_to_a_wait(*index));
    own.filter_map(shipment).collect()
}

fn pushed(index: usize, command: &Command, branch: Option<&str>) -> Option<(ShipmentKind, String)> {
    if listed("gh glab", &command.program) && destructive::has_form(command, "pr|mr merge !--help !-h") {
        return Some((ShipmentKind::Push, format!("{} merged a pull request", command.program)));
    }
    let only_tags = |push: &Push| push.tags && push.refspecs.is_empty() && !push.all;
    let push = Push::read(index, command).filter(|push| !push.to_temp_dir && !only_tags(push))?;
    if push.all {
        return Some((ShipmentKind::Push, "git push of every branch".to_owned()));
    }
    let destinations = push.updates().filter(|update| !update.deletes).filter_map(|update| match update.destination {
        "HEAD" => branch,
        named => Some(named.trim_start_matches("refs/heads/")),
    });
    let main_line =
        destinations.into_iter().find(|name| listed(main_line::USUAL_NAMES, name) || *name == "production")?;
    Some((ShipmentKind::Push, format!("git push to {main_line}")))
}

/// Only the program and its verb are kept: other arguments may name hosts and accounts, and records travel.
fn released(command: &Command) -> Option<(ShipmentKind, String)> {
    let words = || command.args.iter().map(|word| word.text.as_str());
    if words().any(|word| listed(DRY_RUNS, word) || word.starts_with("--dry-run=")) {
        return None;
    }
    for (kind, tools) in [(ShipmentKind::Publish, PUBLISHERS), (ShipmentKind::Deploy, DEPLOYERS)] {
        let mut tools = tools.iter().filter(|(programs, _)| listed(programs, &command.program));
        if let Some((_, forms)) = tools.find(|(_, forms)| destructive::has_form(command, forms)) {
            let verbs = words().filter(|word| forms.split([' ', ';', '|']).any(|verb| verb == *word));
            return Some((kind, [command.program.as_str()].into_iter().chain(verbs).collect::<Vec<_>>().join(" ")));
        }
    }
    // A task or script that could not be read is taken at its name.
    let tasks = command.task.iter().filter(|task| !task.dry_run).flat_map(|task| &task.names);
    let mut names = tasks.chain([&command.program]).filter(|_| !command.expanded);
    let name = names.find(|name| name.split(['.', ':', '-', '_']).next() == Some("deploy"))?;
    let what = if *name == command.program { name.clone() } else { format!("{} {name}", command.program) };
    Some((ShipmentKind::Deploy, what))
}
