//! The help of every command, as one manual page and as one Markdown page.

use anyhow::Result;
use clap::{Command, CommandFactory};
use clap_mangen::Man;

use crate::cli::Cli;

const WIDTH: usize = 116;

/// The program, and then every command below it. The options that all of them take are listed once, at the top.
fn commands() -> (Command, Vec<Command>) {
    fn below(parent: &Command) -> Vec<Command> {
        let visible = parent.get_subcommands().filter(|command| !command.is_hide_set());
        let with_own = |command: &Command| {
            let command = command.clone().bin_name(format!("{} {}", title(parent), command.get_name()));
            let rest = below(&command);
            [command].into_iter().chain(rest)
        };
        visible.flat_map(with_own).collect()
    }
    let plain = |command: Command| command.disable_help_flag(true).disable_help_subcommand(true).term_width(WIDTH);
    let program = super::grouped(Cli::command());
    let commands = below(&program).into_iter().map(plain).collect();
    (plain(program), commands)
}

fn title(command: &Command) -> &str {
    command.get_bin_name().unwrap_or_default()
}

/// One page, as git asks `man` only for `git-foreman`.
pub fn manual() -> Result<String> {
    let (program, commands) = commands();
    let (man, mut page) = (Man::new(program), Vec::new());
    for section in
        [Man::render_title, Man::render_name_section, Man::render_synopsis_section, Man::render_options_section]
    {
        section(&man, &mut page)?;
    }
    page.extend(b".SH NOTES\n");
    page.extend(body(&man, Man::render_extra_section)?.bytes());
    page.extend(b".SH COMMANDS\n");
    for command in commands {
        page.extend(format!(".SS \"{}\"\n", title(&command)).bytes());
        let (has_notes, man) = (command.get_after_help().is_some(), Man::new(command));
        let sections = [Man::render_description_section, Man::render_synopsis_section, Man::render_options_section];
        for section in sections.into_iter().chain(has_notes.then_some(Man::render_extra_section as Section)) {
            page.extend(body(&man, section)?.bytes().chain(*b".PP\n"));
        }
    }
    Ok(String::from_utf8(page)?)
}

type Section = fn(&Man, &mut dyn std::io::Write) -> std::io::Result<()>;

/// A section without its headings.
fn body(man: &Man, section: Section) -> Result<String> {
    let mut roff = Vec::new();
    section(man, &mut roff)?;
    Ok(String::from_utf8(roff)?.split_inclusive('\n').filter(|line| !line.starts_with(".SH")).collect())
}

/// The text of `docs/commands.md`.
pub fn reference() -> String {
    let (program, commands) = commands();
    let section = |mut command: Command| {
        let help = command.render_help().to_string();
        let help: Vec<&str> = help.trim_end().lines().map(str::trim_end).collect();
        format!("\n## {}\n\n```\n{}\n```\n", title(&command), help.join("\n"))
    };
    let sections: String = [program].into_iter().chain(commands).map(section).collect();
    format!(
        "# Commands\n\nThis page is made from the help text, by `FOREMAN_UPDATE=1 cargo test --test e2e reference::`. \
         Every command takes `-h`,\nand the options under \"Output\".\n{sections}"
    )
}
