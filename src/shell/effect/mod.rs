//! What a command does to the work tree, so that a hook knows when a snapshot is needed and whose the changes are.

mod git;
mod readers;
mod writers;

use super::{Args, Command, Output, Place, Script, Word};
use crate::runners;
use crate::words::listed;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Effect {
    /// It provably writes nothing anywhere that matters.
    ReadOnly,
    /// It acts, but changes no file in the work tree.
    NoEdit,
    /// Git brings in or swaps committed or stashed content.
    Arrival,
    /// It writes at or below these places. One that is unclear is `Place::Unknown`, and a glob stays as written.
    Edits(Vec<Place>),
    /// It keeps running: a development server or a watcher.
    Serves,
    Unknown,
}

/// Programs that act on something other than files' contents.
const NO_EDIT: &str = "mkdir md kill pkill killall taskkill stop-process disown ping sync";
/// Variables through which even a reader can be made to run other code or write files.
const HOOKING_VARIABLES: &str = "PATH LD_PRELOAD LD_LIBRARY_PATH DYLD_INSERT_LIBRARIES BASH_ENV ENV LESSOPEN \
    RIPGREP_CONFIG_PATH GIT_EXTERNAL_DIFF GIT_SSH GIT_SSH_COMMAND GIT_EXEC_PATH GIT_CONFIG_COUNT GIT_CONFIG_PARAMETERS \
    GIT_CONFIG_GLOBAL";
/// Prefixes that do nothing but start their command. Others may install packages or write reports.
const PLAIN_PREFIXES: &str = "sudo doas env command builtin exec timeout gtimeout nice ionice stdbuf busybox time";

/// Programs that keep running, and the first operands (`-` for none, empty for any) with which they do.
const SERVERS: &[(&str, &str)] = &[
    ("uvicorn gunicorn hypercorn daphne http.server http-server serve live-server nodemon watch watchexec entr", ""),
    ("webpack-dev-server ts-node-dev puma air ptw pytest-watch bacon redis-server mongod ngrok", ""),
    ("vite", "- dev serve preview"),
    ("next nuxt nuxi astro remix wrangler netlify vercel fastapi storybook expo react-scripts nest", "dev start"),
    ("ng webpack mkdocs jekyll hugo vue-cli-service trunk mdbook", "serve server"),
    ("flask streamlit", "run"),
    ("rails", "s server"),
    ("manage.py django-admin", "runserver"),
    ("artisan", "serve"),
    ("jupyter", "lab notebook"),
    ("cargo dotnet tsx vitest", "watch"),
    ("mix", "phx.server"),
];

impl Script {
    /// Whether the whole line provably writes nothing.
    pub fn is_read_only(&self) -> bool {
        self.understood && self.commands.iter().all(|command| command.effect() == Effect::ReadOnly)
    }
}

impl Command {
    /// What this command does by itself. The commands that it runs have effects of their own.
    pub fn effect(&self) -> Effect {
        let mut written = Vec::new();
        for output in [&self.stdout, &self.stderr] {
            if let Output::File { target, .. } = output {
                written.push(place(target));
            }
        }
        written.dedup();
        match self.own_effect() {
            effect if written.is_empty() => effect,
            Effect::ReadOnly | Effect::NoEdit => Effect::Edits(written),
            Effect::Edits(places) => Effect::Edits([places, written].concat()),
            // A log outside the work tree does not change what the command is.
            effect if written.iter().all(|place| matches!(place, Place::Temp(_) | Place::Outside(_))) => effect,
            Effect::Serves => Effect::Serves,
            Effect::Arrival | Effect::Unknown => Effect::Edits([written, vec![Place::Unknown]].concat()),
        }
    }

    fn own_effect(&self) -> Effect {
        let effect = match self.program.as_str() {
            _ if self.expanded => Effect::ReadOnly,
            _ if self.serves() => return Effect::Serves,
            _ if !self.invoked.known || self.task.is_some() => return Effect::Unknown,
            _ => self.known_effect(),
        };
        let hooked = self.env.iter().any(|(name, _)| listed(HOOKING_VARIABLES, name) || name.starts_with("GIT_TRACE"));
        let plain = self.wrappers.iter().all(|wrapper| listed(PLAIN_PREFIXES, wrapper));
        match effect {
            Effect::ReadOnly if hooked || !plain => Effect::Unknown,
            effect => effect,
        }
    }

    fn known_effect(&self) -> Effect {
        // A project's own `./test` or `bin/cat` is not the system's.
        let dir = self.invoked.text.rsplit_once(['/', '\\']).map(|(dir, _)| dir);
        if !dir.is_none_or(|dir| listed("/bin /usr/bin /usr/local/bin /opt/homebrew/bin /sbin /usr/sbin", dir)) {
            return writers::formatter(self).unwrap_or(Effect::Unknown);
        }
        match self.program.as_str() {
            _ if self.talks_to_reviewer() => Effect::NoEdit,
            "git" => git::effect(self),
            "gh" => git::github(self),
            _ if readers::only_reads(self) => Effect::ReadOnly,
            program if listed(NO_EDIT, program) => Effect::NoEdit,
            _ => writers::effect(self).or_else(|| writers::formatter(self)).unwrap_or(Effect::Unknown),
        }
    }

    fn serves(&self) -> bool {
        let program = self.program.as_str();
        let args = Args::parse(&self.args, "");
        let (program, first) = match args.operand(0) {
            Some(script @ ("manage.py" | "artisan")) => (script, args.operand(1)),
            first => (program, first),
        };
        let flag = |name| self.args.iter().any(|word| listed(name, &word.text));
        match (program, &self.task) {
            _ if flag("--help --version") => false,
            (_, Some(task)) => task
                .names
                .iter()
                .any(|name| listed("dev start serve watch preview storybook", name.split(':').next().unwrap_or(name))),
            ("tail" | "journalctl", _) => args.has("-f -F --follow"),
            ("docker" | "podman" | "docker-compose" | "kubectl", _) => {
                (flag("logs") && flag("-f --follow"))
                    || (flag("up") && !args.has("-d --detach --wait --abort-on-container-exit --exit-code-from"))
                    || flag("port-forward")
            }
            ("tsc", _) => args.has("-w --watch"),
            ("php", _) => args.has("-S"),
            _ if flag("--watch --watchAll") && (runners::is_javascript(program) || program == "tailwindcss") => true,
            _ => SERVERS.iter().any(|(names, firsts)| {
                listed(names, program) && (firsts.is_empty() || listed(firsts, first.unwrap_or("-")))
            }),
        }
    }
}

/// Where a word points, if all of it is known or it stays in a temporary directory.
fn place(word: &Word) -> Place {
    if word.known || matches!(word.place, Place::Temp(_)) { word.place.clone() } else { Place::Unknown }
}

/// Edits to `words`, or to something unclear if there are none.
fn edits<'a>(words: impl IntoIterator<Item = &'a Word>) -> Effect {
    let places: Vec<Place> = words.into_iter().map(place).collect();
    Effect::Edits(if places.is_empty() { vec![Place::Unknown] } else { places })
}

/// Whether no argument could turn out to be an option that the line does not show.
fn options_are_known(words: &[Word]) -> bool {
    words.iter().all(|word| word.known || word.place != Place::Unknown)
}
