//! Shells, and the commands that hand them code: `bash -c`, `eval`, `su -c`, `pwsh`, `cmd /c` and script files.

use super::past_subcommand;
use crate::shell::plan::{Plan, PlanStatus, SHELLS, Sources, Step, script_step, set_options};
use crate::shell::text::program_name;
use crate::shell::{Args, Command, Dialect, Git, Word};
use crate::words::listed;

/// Generated launchers, which are known by their names and whose text says nothing useful.
const LAUNCHERS: &str = "gradlew mvnw configure sbt bazelw";
/// Programs that give the value of an option to a shell: their names, subcommands and that option.
const CODE_OPTIONS: &[(&str, &str, &str)] = &[
    ("su runuser sg flock fish", "", "-c --command"),
    ("env", "", "-S --split-string"),
    ("nix-shell", "", "--run --command"),
    ("npx", "", "-c --call"),
    ("npm", "exec|x", "-c --call"),
    ("mise", "exec|x", "-c --command"),
];

pub(super) fn plan(command: &Command, sources: &mut dyn Sources) -> Option<Plan> {
    let joined = |words| Word::joined(words, " ");
    let independent = |plan: Plan| Plan { status: PlanStatus::Independent, complete: false, ..plan };
    match command.program.as_str() {
        program if listed(SHELLS, program) => shell(command, sources),
        "eval" => {
            let code = joined(&command.args);
            // `eval "$(tool init)"` is common, and holds no code to read.
            let plan =
                Some(Plan::running(Dialect::Posix, &code)).filter(|_| code.known || !code.text.starts_with('$'))?;
            Some(if code.known { Plan { status: PlanStatus::SameShell, ..plan } } else { plan })
        }
        "source" | "." => source(command, sources),
        "pwsh" | "powershell" => powershell(command, sources),
        "invoke-expression" => {
            let code = command.args.last().cloned().or_else(|| sources.input(command))?;
            Some(independent(Plan::running(Dialect::PowerShell, &code)))
        }
        "cmd" => {
            let at = command.args.iter().position(|word| listed("/c /C /k /K //c //C", &word.text))?;
            Some(Plan::running(Dialect::Cmd, &windows_line(&command.args[at + 1..])))
        }
        "wsl" => match Args::leading(&command.args, "-d -u --distribution --user --cd") {
            (args, _) if args.has("--unregister --import --export --install -t --terminate --set-default") => None,
            (_, []) => None,
            (_, words) => Some(Plan::of([Step::words(words.to_vec())])),
        },
        "cross-env-shell" => Some(Plan::running(Dialect::Posix, &joined(&command.args))),
        "watch" => {
            Some(independent(Plan::running(Dialect::Posix, &joined(Args::leading(&command.args, "-n --interval").1))))
        }
        "script" => option_code(command, "-c --command").map(independent),
        "git" => git(command).map(independent),
        program => match CODE_OPTIONS.iter().find(|(names, ..)| listed(names, program)) {
            Some((_, subcommands, option)) => {
                past_subcommand(&command.args, subcommands, option)?;
                option_code(command, option)
            }
            None => executable(command, sources),
        },
    }
}

fn option_code(command: &Command, option: &str) -> Option<Plan> {
    Some(Plan::running(Dialect::Posix, &Args::parse(&command.args, option).words(option, &command.dir).pop()?))
}

fn shell(command: &Command, sources: &mut dyn Sources) -> Option<Plan> {
    let (args, rest) = Args::leading(&command.args, "-o -O --rcfile --init-file");
    if args.has("-n --version --help") || args.values("-o").any(|option| option == "noexec") {
        return None;
    }
    let name = std::slice::from_ref(&command.invoked);
    let from_input = !args.has("-c") && (args.has("-s") || rest.first().is_none_or(|word| word.text == "-"));
    let (code, positional) = match rest {
        _ if from_input => (sources.input(command)?, [name, rest].concat()),
        [code] if args.has("-c") => (code.clone(), name.to_vec()),
        [code, positional @ ..] if args.has("-c") => (code.clone(), positional.to_vec()),
        _ => (Word::literal(sources.read(&rest.first()?.place)?), rest.to_vec()),
    };
    let step = Step::script(Dialect::Posix, &code.text, positional, &set_options(&args));
    let from_file = !from_input && !args.has("-c");
    Some(Plan { steps: vec![step], consumes_input: from_input, from_file, ..Plan::running(Dialect::Posix, &code) })
}

/// A script that is started by its path.
fn executable(command: &Command, sources: &mut dyn Sources) -> Option<Plan> {
    let extension = command.program.rsplit_once('.').map(|(_, extension)| extension);
    let is_path = command.invoked.known && command.invoked.text.contains(['/', '\\']);
    if !is_path || listed(LAUNCHERS, &command.program) || !matches!(extension, None | Some("sh" | "bash" | "ps1")) {
        return None;
    }
    let text = sources.read(&command.invoked.place)?;
    if extension == Some("ps1") {
        return Some(powershell_file(&text));
    }
    let positional = [std::slice::from_ref(&command.invoked), &command.args].concat();
    let step = script_step(&text, positional).filter(|_| extension.is_some() || text.starts_with("#!"))?;
    Some(Plan { from_file: true, ..Plan::of([step]) })
}

fn source(command: &Command, sources: &mut dyn Sources) -> Option<Plan> {
    let file = command.args.first()?;
    let name = program_name(&file.text);
    // Values from files of settings would end up in the text of later commands.
    let holds_settings =
        ["env", "secret", "cred", "token", "key", "conf", "var"].iter().any(|part| name.contains(part));
    let is_script = (name.ends_with(".sh") || name.ends_with(".bash")) && !holds_settings;
    let text = sources.read(Some(&file.place).filter(|_| is_script)?)?;
    let step = Step::script(Dialect::Posix, &text, command.args.clone(), "");
    Some(Plan { status: PlanStatus::SameShell, ..Plan::of([step]) })
}

fn powershell(command: &Command, sources: &mut dyn Sources) -> Option<Plan> {
    let mut words = command.args.as_slice();
    while let Some((word, rest)) =
        words.split_first().filter(|(word, _)| word.text.starts_with('-') && word.text != "-")
    {
        let option = word.text.to_ascii_lowercase();
        words = rest;
        if "-command".starts_with(&option) {
            break;
        } else if "-file".starts_with(&option) {
            return Some(powershell_file(&sources.read(&rest.first()?.place)?));
        } else if "-encodedcommand".starts_with(&option) {
            return None;
        } else if listed("-executionpolicy -ep -ex -windowstyle -workingdirectory -wd -outputformat", &option) {
            words = rest.get(1..)?;
        }
    }
    match words {
        [] => Some(powershell_file(&sources.input(command)?.text)),
        [dash] if dash.text == "-" => Some(powershell_file(&sources.input(command)?.text)),
        _ => Some(Plan::running(Dialect::PowerShell, &Word::joined(words, " "))),
    }
}

/// A PowerShell script succeeds even if its last program failed.
fn powershell_file(text: &str) -> Plan {
    Plan {
        status: PlanStatus::Independent,
        from_file: true,
        ..Plan::running(Dialect::PowerShell, &Word::literal(text))
    }
}

/// The line that `cmd /c` runs. Windows rebuilds it from separate arguments, and `cmd` drops the quotes of a first one
/// that holds a command with its switches.
fn windows_line(words: &[Word]) -> Word {
    let quote = |word: &Word| match word.text.contains(' ') && words.len() > 1 {
        true => Word { text: format!("\"{}\"", word.text), ..word.clone() },
        false => word.clone(),
    };
    let (command, rest) = words.split_at(usize::from(words.first().is_some_and(|first| first.text.contains(" /"))));
    Word::joined(&command.iter().cloned().chain(rest.iter().map(quote)).collect::<Vec<_>>(), " ")
}

fn git(command: &Command) -> Option<Plan> {
    let git = Git::of(command)?;
    let code = match git.subcommand {
        "submodule" => Word::joined(past_subcommand(git.args, "foreach", "")?.1, " "),
        "bisect" => return Some(Plan::of([Step::words(past_subcommand(git.args, "run", "")?.1.to_vec())])),
        "rebase" => git.options("-x --exec").words("-x --exec", &command.dir).pop()?,
        _ => return None,
    };
    Some(Plan::running(Dialect::Posix, &code))
}
