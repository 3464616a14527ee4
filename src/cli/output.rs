//! Printing by git's conventions: results to standard output and through its pager, commentary to standard error.
//!
//! Everything goes through [`Line`], which keeps text from agents and users from acting on the terminal.

use std::{
    env,
    io::{self, IsTerminal, Write},
    process::{Command, Stdio},
};

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use serde::Serialize;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::Answer;
pub use crate::text::age;
use crate::{error, model::Level, repo::git::Git, text};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

pub fn level_style(level: Level) -> Style {
    match level {
        Level::Critical => RED.bold(),
        Level::High => RED,
        Level::Medium => YELLOW,
        Level::Low => GREEN,
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum ColorWhen {
    Auto,
    Always,
    Never,
}

#[derive(Default, Clone)]
pub struct Line(Vec<(Style, String)>);

pub fn line(style: Style, text: impl ToString) -> Line {
    Line::default().then(style, text)
}

impl Line {
    pub fn then(mut self, style: Style, text: impl ToString) -> Self {
        self.0.push((style, text::printable(&text.to_string()).into_owned()));
        self
    }

    pub fn and(self, text: impl ToString) -> Self {
        self.then(PLAIN, text)
    }

    /// Cut to `width` columns.
    pub fn within(mut self, mut width: usize) -> Self {
        if self.0.iter().map(|(_, text)| text.width()).sum::<usize>() > width {
            let mut fits = |c: &char| {
                width
                    .checked_sub(c.width().unwrap_or(0))
                    .filter(|&left| left > 0)
                    .inspect(|&left| width = left)
                    .is_some()
            };
            self.0.iter_mut().for_each(|(_, text)| *text = text.chars().take_while(&mut fits).collect());
            self = self.and("…");
        }
        self
    }

    fn render(&self, color: bool) -> String {
        let piece =
            |(style, text): &(Style, String)| if color { format!("{style}{text}{style:#}") } else { text.clone() };
        self.0.iter().map(piece).chain(["\n".to_owned()]).collect()
    }
}

pub struct Output {
    pub json: bool,
    color: Option<ColorWhen>,
    may_page: bool,
    paged: bool,
    /// Lines are commentary, as in a git hook, whose standard output is git's.
    to_stderr: bool,
    lines: Vec<Line>,
    raw: Vec<u8>,
}

impl Output {
    pub fn new(json: bool, color: Option<ColorWhen>, may_page: bool) -> Self {
        Self { json, color, may_page, paged: false, to_stderr: false, lines: Vec::new(), raw: Vec::new() }
    }

    /// For results that can be longer than a screen.
    pub fn page(&mut self) {
        self.paged = self.may_page && !self.json;
    }

    pub fn comment_only(&mut self) {
        self.to_stderr = true;
    }

    pub fn put(&mut self, line: Line) {
        self.lines.push(line);
    }

    pub fn say(&mut self, text: impl ToString) {
        self.put(line(PLAIN, text));
    }

    /// A labelled paragraph, wrapped to the terminal with its lines under each other.
    pub fn wrapped(&mut self, label: Line, style: Style, text: &str) {
        let indent: usize = label.0.iter().map(|(_, text)| text.width()).sum();
        let (text, mut label) = (text::printable(text), Some(label));
        let options = textwrap::Options::new(self.width().saturating_sub(indent).max(30))
            .break_words(false)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        for row in textwrap::wrap(&text, options) {
            self.put(label.take().unwrap_or_else(|| line(PLAIN, " ".repeat(indent))).then(style, row));
        }
    }

    /// A command for the user to paste.
    pub fn suggest(&mut self, command: impl ToString, purpose: &str) {
        let command = line(CYAN, format!("  {}", command.to_string()));
        self.put(if purpose.is_empty() { command } else { command.then(DIM, format!("  # {purpose}")) });
    }

    /// A document in a format of its own, whose text is already safe.
    pub fn document(&mut self, text: &str) {
        self.raw.extend(text.as_bytes());
    }

    pub fn data(&mut self, value: &impl Serialize) -> Result<Answer> {
        serde_json::to_writer_pretty(&mut self.raw, value)?;
        self.raw.push(b'\n');
        Ok(Answer::Yes)
    }

    fn is_terminal(&self) -> bool {
        if self.to_stderr { io::stderr().is_terminal() } else { io::stdout().is_terminal() }
    }

    /// Whether someone is there to answer.
    pub fn has_person(&self) -> bool {
        self.is_terminal() && io::stdin().is_terminal()
    }

    /// Prints what has been put, and asks. Only a yes is one.
    pub fn ask(&mut self, question: &str) -> bool {
        self.finish();
        write!(io::stderr(), "{question} [y/N] ").ok();
        io::stdin()
            .lines()
            .next()
            .is_some_and(|answer| answer.is_ok_and(|answer| matches!(&*answer.trim().to_lowercase(), "y" | "yes")))
    }

    /// The terminal's columns. Output to a pipe is neither cut nor wrapped.
    pub fn width(&self) -> usize {
        let columns = || terminal_size::terminal_size().map(|(width, _)| usize::from(width.0));
        self.is_terminal().then(columns).flatten().unwrap_or(usize::MAX / 2)
    }

    fn uses_color(&self) -> bool {
        let visible = self.is_terminal() || env::var_os("GIT_PAGER_IN_USE").is_some();
        match self.color {
            Some(ColorWhen::Always) => true,
            Some(ColorWhen::Never) => false,
            Some(ColorWhen::Auto) => visible,
            None if env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) => false,
            None => git()
                .args(["config", "--get-colorbool", "color.foreman", &visible.to_string()])
                .text()
                .is_ok_and(|answer| answer == "true"),
        }
    }

    /// Prints what has been put so far. A reader that has gone away is no error.
    pub fn finish(&mut self) {
        let color = !self.lines.is_empty() && self.uses_color();
        let mut bytes: Vec<u8> = self.lines.drain(..).flat_map(|line| line.render(color).into_bytes()).collect();
        bytes.append(&mut self.raw);
        if self.to_stderr {
            io::stderr().write_all(&bytes).ok();
        } else if !(self.paged && self.is_terminal() && page(&bytes).is_some()) {
            io::stdout().write_all(&bytes).and_then(|()| io::stdout().flush()).ok();
        }
    }
}

fn git() -> Git {
    Git::new(".".as_ref())
}

/// `None` if the user has no pager, or it did not start.
fn page(bytes: &[u8]) -> Option<()> {
    let off = git().args(["config", "--type=bool", "pager.foreman"]).text().is_ok_and(|on| on == "false");
    let pager =
        git().args(["var", "GIT_PAGER"]).text().ok().filter(|pager| !off && !pager.is_empty() && pager != "cat")?;
    let mut command = Command::new(gix::path::env::shell());
    command.args(["-c", &pager]).stdin(Stdio::piped());
    command.envs([("LESS", "FRX"), ("LV", "-c")].into_iter().filter(|(name, _)| env::var_os(name).is_none()));
    let mut child = command.spawn().ok()?;
    child.stdin.take()?.write_all(bytes).ok();
    const NOT_FOUND: i32 = 127;
    (child.wait().ok()?.code() != Some(NOT_FOUND)).then_some(())
}

/// Commentary.
pub fn note(text: impl ToString) {
    writeln!(io::stderr(), "{}", text::printable(&text.to_string())).ok();
}

/// An error with its causes on one line, and then its hints.
pub fn complain(error: &anyhow::Error) {
    explain("error", error);
}

/// The same, under another label.
pub fn explain(label: &str, error: &anyhow::Error) {
    note(format!("{label}: {}", error::cause(error)));
    error::hint(error).iter().for_each(|hint| note(format!("hint: {hint}")));
}
