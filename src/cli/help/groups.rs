//! The list of commands in `git foreman -h`, in groups, with the everyday ones first.

use std::fmt::Write;

use clap::Command;

use crate::words;

const GROUPS: [(&str, &str); 7] = [
    ("Every day", "status ui show diff approve flag restore prove"),
    ("Reviewing", "list close unflag dismiss reply report blame shipped collisions tray"),
    ("Setting up", "init doctor demo backfill config gc completions man uninstall"),
    ("Shipping and teams", "gate scan pr ci team manifest verify"),
    ("For agents", "brief request-review await flow"),
    ("Other ways to record", "run watch ingest hook"),
    ("MCP servers", "wrap wire unwire trust"),
];

/// A command that no group names goes with the last.
pub fn grouped(program: Command) -> Command {
    let place = |command: &Command| {
        let within = |names| words::entries(names).position(|name| name == command.get_name());
        let found = (0..).zip(GROUPS).find_map(|(group, (_, names))| Some((group, within(names)?)));
        found.unwrap_or((GROUPS.len() - 1, usize::MAX))
    };
    let mut commands: Vec<_> = program.get_subcommands().filter(|command| !command.is_hide_set()).collect();
    commands.sort_by_key(|command| place(command));
    let width = commands.iter().map(|command| command.get_name().len()).max().unwrap_or(0);
    let (header, literal, mut list) =
        (program.get_styles().get_header(), program.get_styles().get_literal(), String::new());
    for group in commands.chunk_by(|a, b| place(a).0 == place(b).0) {
        writeln!(list, "{header}{}:{header:#}", GROUPS[place(group[0]).0].0).ok();
        for command in group {
            let about = command.get_about().unwrap_or_default();
            writeln!(list, "  {literal}{:width$}{literal:#}  {about}", command.get_name()).ok();
        }
        list.push('\n');
    }
    let template = format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{list}{header}Output:{header:#}\n{{options}}{{after-help}}"
    );
    program.help_template(template)
}
