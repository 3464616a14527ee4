//! Commands that run another on a different machine or in a container.

use super::{past_operands, past_subcommand, setting};
use crate::shell::place::has_drive;
use crate::shell::plan::{Plan, PlanStatus, Sources, Step};
use crate::shell::{Args, Command, Dialect, Host, Place, Word};
use crate::words::listed;

const MAX_MOUNTS: usize = 32;

/// How the inner command is given.
#[derive(Clone, Copy)]
enum Form {
    /// As words, after this many operands.
    Words(usize),
    /// As words that a shell joins and reads again, after this many operands.
    Joined(usize),
    /// As the value of an option.
    Option(&'static str),
}

struct Launcher {
    programs: &'static str,
    /// Separated by `|`.
    subcommands: &'static str,
    valued: &'static str,
    form: Form,
    host: Host,
}

const fn entry(
    programs: &'static str,
    subcommands: &'static str,
    valued: &'static str,
    form: Form,
    host: Host,
) -> Launcher {
    Launcher { programs, subcommands, valued, form, host }
}

const DOCKER: &str = "-e --env --env-file -u --user -w --workdir -v --volume --mount -p --publish --name --network \
    --net --entrypoint --platform -m --memory --cpus --gpus -l --label -h --hostname --add-host --cap-add --cap-drop \
    --device --dns --link --log-driver --log-opt --pull --restart --security-opt --shm-size --tmpfs --ulimit --userns \
    --volumes-from --ipc --pid --group-add --runtime --expose -a --attach -H --host -c --context --config -f --file \
    --project-name --project-directory --profile --index --pod";
const KUBECTL: &str = "-n --namespace -c --container --context --kubeconfig --cluster --user --as -f --image --env \
    --restart --overrides -l --labels --target";
const SSH: &str = "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -P -p -Q -R -S -W -w";
const ENGINES: &str = "docker podman nerdctl finch";

const LAUNCHERS: &[Launcher] = &[
    entry("ssh autossh", "", SSH, Form::Joined(1), Host::Remote),
    entry(ENGINES, "exec|container exec|compose exec|compose run", DOCKER, Form::Words(1), Host::Container),
    entry(ENGINES, "run|container run", DOCKER, Form::Words(1), Host::Throwaway),
    entry("docker-compose podman-compose", "exec|run", DOCKER, Form::Words(1), Host::Container),
    entry("kubectl oc k", "exec|rsh|run|debug", KUBECTL, Form::Words(1), Host::Container),
    entry("lxc incus multipass", "exec", "--cwd --env --user", Form::Words(1), Host::Container),
    entry("devcontainer", "exec", "--workspace-folder --config", Form::Words(0), Host::Container),
    entry("ddev", "exec", "-s --service -d --dir", Form::Joined(0), Host::Container),
    entry("vagrant", "ssh", "-c --command", Form::Option("-c --command"), Host::Remote),
    entry("gcloud", "compute ssh", "--command --project", Form::Option("--command"), Host::Remote),
    entry("gh", "codespace ssh|cs ssh", "-c --codespace", Form::Joined(0), Host::Remote),
];

/// Launchers whose own status says nothing about the inner command's.
const UNREPORTING: &[Launcher] = &[
    entry("fly flyctl", "ssh console", "-C --command -a", Form::Option("-C --command"), Host::Remote),
    entry("aws", "ecs execute-command", "--command --profile --region", Form::Option("--command"), Host::Container),
    entry("heroku", "run|run:detached", "-a --app -r --remote -s --size -e", Form::Joined(0), Host::Remote),
    entry("kamal", "app exec", "-d --destination -r --roles", Form::Joined(0), Host::Remote),
    entry("adb", "shell", "-s", Form::Joined(0), Host::Remote),
];

pub(super) fn plan(command: &Command, sources: &mut dyn Sources) -> Option<Plan> {
    let is_named = |launcher: &&Launcher| listed(launcher.programs, &command.program);
    let mut known = LAUNCHERS.iter().chain(UNREPORTING).filter(is_named);
    let (launcher, (mut args, rest)) =
        known.find_map(|it| Some((it, past_subcommand(&command.args, it.subcommands, it.valued)?)))?;
    let is_ssh = launcher.valued == SSH;
    let mut plan = match launcher.form {
        Form::Option(option) => Plan::running(
            Dialect::Posix,
            &Args::parse(rest, option)
                .words(option, &command.dir)
                .pop()
                .or_else(|| args.words(option, &command.dir).pop())?,
        ),
        Form::Joined(operands) => match past_operands(&mut args, rest, operands, launcher.valued)? {
            [] => Plan { consumes_input: true, ..Plan::running(Dialect::Posix, &sources.input(command)?) },
            words => Plan::running(Dialect::Posix, &Word::joined(words, " ")),
        },
        // What follows an image or a service is never the engine's own option.
        Form::Words(operands) if launcher.valued == DOCKER => {
            container(command, &args, rest.get(operands..)?, sources)?
        }
        Form::Words(operands) => {
            let words = past_operands(&mut args, rest, operands, launcher.valued)?;
            let attached = launcher.valued != KUBECTL || args.has("-i --stdin");
            Plan {
                consumes_input: !attached,
                ..Plan::of([Step::words(Some(words).filter(|w| !w.is_empty())?.to_vec())])
            }
        }
    };
    let runs = |name: &str| command.args[..command.args.len() - rest.len()].iter().any(|word| word.text == name);
    if args.has("--help --dry-run") || (is_ssh && args.has("-N -G -V -O")) {
        return None;
    }
    plan.background = if is_ssh { args.has("-f") } else { launcher.valued == DOCKER && args.has("-d --detach") };
    plan.consumes_input |= is_ssh && args.has("-n");
    let unattended = launcher.valued == KUBECTL && (runs("run") || runs("debug"));
    if plan.background || unattended || UNREPORTING.iter().any(|launcher| is_named(&launcher)) {
        plan.status = PlanStatus::Independent;
    }
    // A new container also runs its image's entry point.
    plan.complete &= !runs("run") && !runs("debug") && !plan.background;
    plan.host = Some(if args.has("--volumes-from") { Host::Container } else { launcher.host });
    Some(plan)
}

fn container(command: &Command, args: &Args, words: &[Word], sources: &dyn Sources) -> Option<Plan> {
    let entry_point = args.words("--entrypoint", &command.dir).pop().filter(|word| !word.text.is_empty());
    let words: Vec<Word> =
        entry_point.into_iter().chain(words.iter().skip_while(|word| word.text == "--").cloned()).collect();
    words.first().filter(|program| !program.text.starts_with('-'))?;
    let step = Step { dir: args.words("-w --workdir", &command.dir).pop(), ..Step::words(words) };
    let volumes = args.values("-v --volume").filter_map(|volume| {
        let colon = volume
            .char_indices()
            .find(|&(at, c)| c == ':' && !(at == 1 && has_drive(volume) && volume.matches(':').count() > 1))?
            .0;
        Some((&volume[..colon], volume[colon + 1..].split(':').next()?))
    });
    let mounts = args.values("--mount").filter_map(|mount| {
        let field =
            |names| mount.split(',').filter_map(|field| field.split_once('=')).find(|(name, _)| listed(names, name));
        Some((field("source src")?.1, field("target dst destination")?.1))
    });
    let shown = |source: &str| match source {
        _ if source.contains('$') => Place::Unknown,
        _ if source.starts_with(['.', '/', '~']) || has_drive(source) => sources.place_of(source),
        volume => Place::Outside(format!("/var/lib/docker/volumes/{volume}")),
    };
    let mounts =
        volumes.chain(mounts).take(MAX_MOUNTS).map(|(source, at)| (at.trim_end_matches('/').to_owned(), shown(source)));
    let is_compose = command.program.ends_with("compose") || command.args.iter().any(|word| word.text == "compose");
    Some(Plan {
        mounts: mounts.collect(),
        env: args.words("-e --env", &command.dir).iter().filter_map(|word| setting(word, &Place::Unknown)).collect(),
        consumes_input: !is_compose && !args.has("-i --interactive"),
        ..Plan::of([step])
    })
}
