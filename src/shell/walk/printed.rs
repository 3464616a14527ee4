//! Works out what a few commands print, so that `$(mktemp -d)` has a value and `echo … | sh` has code.

use std::ops::Range;

use super::Walker;
use crate::shell::place::joined;
use crate::shell::text::unescape;
use crate::shell::{Args, Command, Dialect, Git, Host, Outcome, Output, Place, Word};
use crate::words::listed;

/// The most commands whose output is pieced together.
const MAX_PRINTERS: usize = 16;
const SILENT: &str = "cd pushd popd set export";

impl Walker<'_> {
    /// All that the commands in `range` write to `output`.
    pub(super) fn printed(&self, range: Range<usize>, output: &Output) -> Option<Word> {
        let mut all = Word::literal("");
        if range.is_empty() || range.len() > MAX_PRINTERS {
            return None;
        }
        for index in range.clone() {
            let command = &self.commands[index];
            let silent = listed(SILENT, &command.program);
            let fallback = command.needs.iter().any(|need| !need.succeeded && range.contains(&need.command));
            // A command that prints nothing here may still decide which of the others run.
            let decides = |need: &Outcome| range.contains(&need.command) && !self.is_predictable(need.command);
            if command.needs.iter().any(decides) {
                return None;
            }
            if command.stdout == *output && !silent && !fallback {
                let word = self.prints(index)?;
                all = Word {
                    text: all.text + &word.text,
                    known: all.known && word.known,
                    glob: all.glob || word.glob,
                    ..word
                };
            }
        }
        Some(all).filter(|all| !all.text.is_empty())
    }

    fn is_predictable(&self, index: usize) -> bool {
        listed(SILENT, &self.commands[index].program) || self.prints(index).is_some()
    }

    /// What the command at `index` prints when it succeeds.
    pub(super) fn prints(&self, index: usize) -> Option<Word> {
        let command = &self.commands[index];
        let absolute = |place: &Place| self.context.absolute(place).filter(|_| command.host == Host::Local);
        let operands = |valued| Args::parse(&command.args, valued).operands;
        let only = || Some(operands("")).filter(|words| words.len() == 1 && words[0].known).map(|words| words[0]);
        let line = match command.program.as_str() {
            "pwd" | "get-location" => absolute(&command.dir)?,
            "realpath" | "readlink" | "resolve-path" => absolute(&only()?.place)?,
            "dirname" => match only()?.text.trim_end_matches('/').rsplit_once('/') {
                Some(("", _)) => "/".to_owned(),
                split => split.map_or(".", |(dir, _)| dir).to_owned(),
            },
            "basename" => only()?.text.trim_end_matches('/').rsplit('/').next()?.to_owned(),
            "join-path" if command.args.iter().all(|word| word.known) => {
                operands("").iter().fold(String::new(), |path, word| joined(&path, &word.text))
            }
            // Whatever `mktemp` makes is new and the line's own, wherever its template puts it.
            "mktemp" | "new-temporaryfile" => format!("/tmp/mktemp.{index}"),
            "git" => {
                let git = Git::of(command).filter(|git| git.subcommand == "rev-parse")?;
                let asks_root = matches!(git.args, [only] if only.text == "--show-toplevel");
                (asks_root && matches!(command.dir, Place::Repo(_))).then(|| self.context.root.to_owned())?
            }
            _ => return command.printed(),
        };
        Some(Word::literal(line + "\n"))
    }
}

impl Command {
    /// The text that it prints, if the line spells that out.
    pub fn printed(&self) -> Option<Word> {
        match (self.program.as_str(), &self.args[..]) {
            ("echo" | "write-output", _) => Some(echo(self)),
            ("printf", args) => printf(args),
            ("cat", []) | ("tee", _) => self.input.clone(),
            _ => None,
        }
    }
}

fn echo(command: &Command) -> Word {
    let is_flag = |word: &&Word| listed("-n -e -E -ne -en", &word.text);
    let (flags, words) = command.args.split_at(command.args.iter().take_while(is_flag).count());
    let has = |letter| flags.iter().any(|flag| flag.text.contains(letter));
    let mut word = Word::joined(words, if command.dialect == Dialect::PowerShell { "\n" } else { " " });
    if has('e') {
        word.text = unescape(&word.text);
    }
    word.text.extend((!has('n')).then_some('\n'));
    word
}

/// Handles `%s` and `%d`, which is all that commands and paths are built with.
fn printf(args: &[Word]) -> Option<Word> {
    let (format, values) = args.split_first().filter(|(format, _)| !format.text.starts_with('-'))?;
    let format = unescape(&format.text);
    if format.len().saturating_mul(values.len()) > super::BUDGET {
        return None;
    }
    let mut values = values.iter();
    let mut text = String::new();
    loop {
        let (mut rest, left) = (format.as_str(), values.len());
        while let Some((before, after)) = rest.split_once('%') {
            text.push_str(before);
            text.push_str(match after.get(..1)? {
                "%" => "%",
                "s" | "d" => values.next().map_or("", |value| &value.text),
                _ => return None,
            });
            rest = &after[1..];
        }
        text.push_str(rest);
        if values.len() == 0 || values.len() == left {
            return Some(Word { text, ..Word::joined(args, "") });
        }
    }
}
