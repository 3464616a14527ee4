#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod allocator;

use std::{env, process::ExitCode};

use git_foreman::{agents, cli, hook};

fn main() -> ExitCode {
    // Hooks run around every step of an agent, so they do not wait for the argument parser to be built.
    let mut args = env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned());
    if let (Some("hook"), Some(name), argument) = (args.next().as_deref(), args.next(), args.next()) {
        if let Some(adapter) = agents::adapters().find(|adapter| name == adapter.name) {
            hook::run(adapter, argument.as_deref());
            return ExitCode::SUCCESS;
        }
        if let Some((job, session)) = hook::jobs::Job::named(&name).zip(argument) {
            return job.run(&session).map_or(ExitCode::from(2), |()| ExitCode::SUCCESS);
        }
    }
    cli::run()
}
