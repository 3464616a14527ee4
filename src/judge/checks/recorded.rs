//! The recorded output as clean lines, apart from those that the command line printed with its own `echo`s.

use super::candidate::Candidate;
use super::commands::{ancestors, fits_between, may_repeat};
use super::prefixes::Prefixes;
use crate::shell::{Command, Input, Output, Script};
use crate::words::{fits, fits_any};

/// Lines are read up to this many bytes. No summary is longer.
const LINE_LIMIT: usize = 400;
/// Only this many lines from the end are read; the rest count as cut.
const MAX_LINES: usize = 20_000;
/// The limit on lines times checks. A command line with many checks has fewer of its lines read.
const MAX_READINGS: usize = 400_000;
/// Only the last so many echoed lines are looked for.
const MAX_ECHOES: usize = 200;

/// What an agent's shell adds to the output of any command.
const AGENTS_OWN_LINES: [&str; 2] = ["Shell cwd was reset to *", "*/shell-snapshots/snapshot-*.sh: line *: alias: *"];
/// Marks the place of an unknown value in an echo's text.
const GAP: &str = "\u{fffc}";

/// A line that a command prints, known from its arguments.
pub struct Echo {
    pub command: usize,
    /// Its text, split where something unknown goes.
    pub pieces: Vec<String>,
    /// The commands whose exit statuses fill those gaps, where that is what they hold.
    exits: Vec<Option<usize>>,
    /// Where it is in the output.
    pub line: Option<usize>,
    /// It is there once for each command that prints it, so this one surely did.
    pub certain: bool,
}

impl Echo {
    /// The command whose exit status this echo reports, and the status that `line` gives it.
    pub fn exit_in(&self, line: &str) -> Option<(usize, i32)> {
        let ([before, after], [Some(command)]) = (&self.pieces[..], &self.exits[..]) else { return None };
        Some((*command, line.strip_prefix(before)?.strip_suffix(after)?.parse().ok()?))
    }
}

/// The output of a whole command line.
pub struct RecordedOutput {
    text: String,
    lines: Vec<String>,
    /// For each line, the task that its prefix names.
    tasks: Vec<Option<usize>>,
    echoed: Vec<bool>,
    pub echoes: Vec<Echo>,
    /// Every argument and here-document of the line.
    quoted: String,
    pub cut: bool,
}

impl RecordedOutput {
    pub fn new(script: &Script, candidates: &[Candidate], output: &str, cut: bool) -> Self {
        let prefixes = &Prefixes::of(script);
        let limit = MAX_LINES.min(MAX_READINGS / candidates.len().max(1));
        let cleaned = output.lines().rev().map(shown).map(|line| {
            (prefixes.strip(&line).trim().to_owned(), prefixes.tag(&line).and_then(|name| task_named(script, name)))
        });
        let printed = cleaned.filter(|(line, _)| !AGENTS_OWN_LINES.iter().any(|shape| fits(shape, line)));
        let printed: Vec<_> = printed.take(limit).collect();
        let (lines, tasks): (Vec<String>, Vec<_>) = printed.into_iter().rev().unzip();
        // What a script that is itself the check prints is that check's output.
        let is_own = |at: &usize| {
            !ancestors(script, *at)
                .any(|outer| candidates.iter().any(|it| it.command == outer && it.no_evidence.is_none()))
        };
        let own = || (0..script.commands.len()).filter(is_own).map(|at| (at, &script.commands[at]));
        let quotes = |(_, command): (usize, &Command)| {
            let document = if let Input::Text(text) = &command.stdin { text.as_str() } else { "" };
            command.args.iter().fold(document.to_owned(), |all, word| all + "\n" + &word.text) + "\n"
        };
        let mut recorded = Self {
            text: lines.join("\n"),
            echoed: vec![false; lines.len()],
            echoes: own().flat_map(|(at, command)| echoes(at, command, prefixes)).collect(),
            quoted: own().filter(|(_, command)| !fits_any("grep egrep rg", &command.program)).map(quotes).collect(),
            cut: cut || lines.len() == limit,
            lines,
            tasks,
        };
        recorded.echoes.drain(..recorded.echoes.len().saturating_sub(MAX_ECHOES));
        recorded.place_echoes(script);
        recorded
    }

    /// Finds each echo in the output, from the end, as a closing `echo OK` may follow a runner's own "OK".
    fn place_echoes(&mut self, script: &Script) {
        let mut end = self.lines.len();
        for at in (0..self.echoes.len()).rev() {
            let Echo { pieces, exits, .. } = &self.echoes[at];
            let fits = |line: &String| match exits[..] {
                [Some(_)] => self.echoes[at].exit_in(line).is_some(),
                _ => fits_between(pieces, line),
            };
            let twins = self.echoes.iter().filter(|echo| echo.pieces == *pieces).count();
            let times = self.lines.iter().filter(|line| fits(line)).count();
            // A loop may print it again and again. One round's failure is the loop's, but one round's pass is not.
            let needs = &script.commands[self.echoes[at].command].needs;
            let certain = match needs.iter().any(|need| !need.succeeded) {
                true => times >= twins,
                false => times == twins && !needs.iter().any(|need| may_repeat(script, need.command)),
            };
            if let Some(line) = self.lines[..end].iter().rposition(fits) {
                self.echoed[line] = true;
                end = line;
                (self.echoes[at].line, self.echoes[at].certain) = (Some(line), certain);
            }
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn line(&self, at: usize) -> &str {
        &self.lines[at]
    }

    /// The task that printed a line, where its runner says so.
    pub fn task_of(&self, at: usize) -> Option<usize> {
        self.tasks[at]
    }

    /// The lines that are not blank and that the line did not print itself.
    pub fn lines(&self) -> impl Iterator<Item = (usize, &str)> {
        let all = self.lines.iter().map(String::as_str).enumerate();
        all.filter(|(at, line)| !line.is_empty() && !self.echoed[*at])
    }

    /// Those of them that lie in a command's [window](Self::window).
    pub fn lines_of(&self, command: usize) -> impl Iterator<Item = (usize, &str)> {
        let window = self.window(command);
        self.lines().filter(move |(at, _)| window.contains(at))
    }

    /// Whether a line is spelled out in the command line, which can then print it in more ways than we follow.
    pub fn is_quoted(&self, line: &str) -> bool {
        // Unittest's "OK" turns up in many a pattern and marker.
        line != "OK" && self.quoted.contains(line)
    }

    /// The lines between the echoes on either side of a command.
    pub fn window(&self, command: usize) -> std::ops::Range<usize> {
        let placed = || self.echoes.iter().filter_map(|echo| Some((echo.command, echo.line?)));
        let start = placed().filter(|(at, _)| *at < command).map(|(_, line)| line + 1).max();
        let end = placed().filter(|(at, _)| *at > command).map(|(_, line)| line).min();
        start.unwrap_or(0)..end.unwrap_or(self.lines.len())
    }
}

/// The command that asks for this task, if only one does.
fn task_named(script: &Script, name: &str) -> Option<usize> {
    let asks = |at: &usize| script.commands[*at].task.as_ref().is_some_and(|task| task.names == [name]);
    let mut asking = (0..script.commands.len()).filter(asks);
    asking.next().filter(|at| asking.next().is_none() && !may_repeat(script, *at))
}

fn echoes(index: usize, command: &Command, prefixes: &Prefixes) -> Vec<Echo> {
    if command.stdout != Output::Shown || !fits_any("echo printf write-host write-output", &command.program) {
        return Vec::new();
    }
    let words: Vec<_> = command.args.iter().skip_while(|word| fits_any("-e -n -en -ne --", &word.text)).collect();
    let mut exits = Vec::new();
    let mut texts = words.iter().map(|word| {
        let is_plain = word.known && word.exit_of.is_none();
        let (text, gaps) = if is_plain { (word.text.clone(), Vec::new()) } else { with_gaps(&word.text) };
        let statuses = gaps.iter().filter(|is_status| **is_status).count();
        exits.extend(gaps.iter().map(|is_status| word.exit_of.filter(|_| *is_status && statuses == 1)));
        // A loop's variable holds the glob that it ranges over.
        text.replace('*', if text.contains(['/', '.']) { GAP } else { "*" })
    });
    let text = match command.program.as_str() {
        "printf" => {
            let format = texts.next().unwrap_or_default().replace("%d", "%s");
            texts.fold(format, |text, value| text.replacen("%s", &value, 1))
        }
        _ => texts.collect::<Vec<_>>().join(" "),
    };
    let mut exits = exits.into_iter();
    let echo = |line: &str| {
        let line = shown(&line.replace(r"\033", "\x1b").replace(r"\e", "\x1b"));
        let pieces: Vec<String> = prefixes.strip(&line).trim().split(GAP).map(str::to_owned).collect();
        let exits: Vec<_> = exits.by_ref().take(pieces.len() - 1).collect();
        // A bare `echo $?` is a line of digits; any other bare expansion could be any line at all.
        let is_telling = pieces.iter().any(|piece| !piece.is_empty()) || matches!(exits[..], [Some(_)]);
        is_telling.then_some(Echo { command: index, pieces, exits, line: None, certain: false })
    };
    text.replace(r"\n", "\n").lines().filter_map(echo).collect()
}

/// Replaces each expansion with [`GAP`], and tells for each whether it is `$?`.
fn with_gaps(text: &str) -> (String, Vec<bool>) {
    let (mut out, mut gaps, mut rest) = (String::new(), Vec::new(), text);
    while let Some((before, after)) = rest.split_once('$') {
        let length = match after.chars().next() {
            Some('?') => Some(1),
            Some('{') => after.find('}').map(|at| at + 1),
            Some('(') => after.rfind(')').map(|at| at + 1),
            _ => after.find(|c: char| !c.is_alphanumeric() && c != '_'),
        };
        out.extend([before, GAP]);
        gaps.push(after.starts_with('?'));
        rest = &after[length.unwrap_or(after.len())..];
    }
    (out + rest, gaps)
}

/// A line as a terminal would leave it, without colours.
fn shown(line: &str) -> String {
    let shown = line.rsplit('\r').find(|part| !part.trim().is_empty()).unwrap_or("");
    let plain = anstream::adapter::strip_str(shown).to_string();
    plain[..plain.floor_char_boundary(LINE_LIMIT)].trim().to_owned()
}
