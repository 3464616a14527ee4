//! Takes ignored files out of text that may leave the machine: their paths, and what commands wrote to them.

use std::{cmp::Reverse, collections::BTreeSet};

use super::scrub::separates;
use crate::{
    judge::timeline,
    model::{Event, FileChange},
    repo::Repo,
    shell::{Command, Effect, Output, Place, Script, Word},
    store::journal::Journal,
    text,
    words::listed,
};

const STAND_IN: &str = "[ignored]";
/// Programs whose arguments may be a file's content.
const CARRIERS: &str = "echo printf print write-output set-content add-content out-file new-item sed perl awk jq yq \
    sqlite3 dotenv eval";
/// Programs whose arguments may be, when they are given code to run.
const INTERPRETERS: &str = "sh bash zsh dash python python3 node ruby php pwsh powershell";

pub struct IgnoredFiles<'a> {
    repo: &'a Repo,
    /// The session's changed files. The record lists them, as the gate must find them if they are committed.
    listed: BTreeSet<String>,
    /// Commands as they are quoted, each with what is shown in its place. Longest first.
    commands: Vec<(String, String)>,
    /// The paths that hooks found to be ignored. The rule that ignored them may have been deleted since.
    recorded: BTreeSet<&'a str>,
}

impl<'a> IgnoredFiles<'a> {
    /// `quoting` is all the text that will be cleaned. A command that it does not quote is not looked into.
    pub fn new(repo: &'a Repo, journal: &'a Journal, files: &[FileChange], quoting: &str) -> Self {
        let mut recorded = BTreeSet::new();
        for event in journal.events() {
            match event {
                Event::Command(command) => {
                    let at_risk = command.at_risk.iter().flat_map(|targets| targets.values());
                    recorded.extend(at_risk.flat_map(|held| &held.ignored).map(|path| path.trim_end_matches('/')));
                }
                Event::UnversionedWrite { site, path, .. } => {
                    recorded.extend(path.strip_prefix(&site.root).and_then(|path| path.strip_prefix('/')));
                }
                _ => {}
            }
        }
        let listed = files.iter().map(|file| file.path.clone()).collect();
        let (mut ignored, mut seen) = (Self { repo, listed, commands: Vec::new(), recorded }, BTreeSet::new());
        for event in journal.events().filter(|_| !quoting.is_empty()) {
            if let Event::Command(command) = event
                && seen.insert((&command.cwd, &command.line))
            {
                let script = timeline::parse(command, &|path| timeline::consulted(command, &repo.objects, path));
                ignored.add_line(&command.line, &script, quoting);
            }
        }
        ignored.commands.sort_by_key(|(quoted, _)| Reverse(quoted.len()));
        ignored
    }

    fn add_line(&mut self, line: &str, script: &Script, quoting: &str) {
        /// No quotation is cut shorter than this.
        const HEAD: usize = 30;
        let one_line = |text: &str| text::clip(text, usize::MAX);
        let is_quoted = |text: &str| quoting.contains(&text[..text.floor_char_boundary(HEAD)]);
        for command in &script.commands {
            let quoted = one_line(&command.text());
            if is_quoted(&quoted) {
                self.commands.push((quoted, one_line(&self.shown(command, script))));
            }
        }
        let whole = one_line(line);
        if is_quoted(&whole) && script.commands.iter().any(carries_content) && self.touches_any(script) {
            self.commands.push((whole, "…".to_owned()));
        }
        self.commands.retain(|(quoted, shown)| quoted != shown);
    }

    fn shown(&self, command: &Command, script: &Script) -> String {
        if carries_content(command) && self.touches_any(script) {
            return format!("{} …", command.program);
        }
        let written = if let Effect::Edits(places) = command.effect() { places } else { Vec::new() };
        // A plain word such as `build` is a path only if the command writes there.
        let is_path = |word: &Word| word.text.contains(['/', '.']) || written.contains(&word.place);
        let word = |word: &Word| {
            if is_path(word) && self.holds_place(&word.place) { STAND_IN.to_owned() } else { word.quoted() }
        };
        [command.program.clone()].into_iter().chain(command.args.iter().map(word)).collect::<Vec<_>>().join(" ")
    }

    /// Whether a line names an ignored file, or writes to one.
    fn touches_any(&self, script: &Script) -> bool {
        let named = script.commands.iter().flat_map(|command| {
            let target = if let Output::File { target, .. } = &command.stdout { Some(target) } else { None };
            command.args.iter().chain(target).map(|word| word.place.clone())
        });
        named.chain(timeline::written(script)).any(|place| self.holds_place(&place))
    }

    fn holds_place(&self, place: &Place) -> bool {
        matches!(place, Place::Repo(path) if self.holds(path))
    }

    /// Whether a path from the work tree's root is ignored. It need not exist any more.
    pub fn holds(&self, path: &str) -> bool {
        let path = path.trim_start_matches("./").trim_end_matches('/');
        let is_inside = path.split('/').all(|part| !matches!(part, "" | "." | ".." | ".git" | "~" | "…"));
        let is_file = || self.repo.location.absolute(path).is_ok_and(|full| full.is_file());
        let mut with_folders = path.match_indices('/').map(|(end, _)| &path[..end]).chain([path]);
        is_inside
            && !self.listed.contains(path)
            && (with_folders.any(|path| self.recorded.contains(path))
                || self.repo.is_ignored(path).unwrap_or(false)
                || (!is_file() && self.repo.is_folder_ignored(path).unwrap_or(false)))
    }

    /// Rewrites the commands that a text quotes, whole or cut short.
    pub fn without_commands(&self, text: &str) -> String {
        self.commands.iter().fold(text.to_owned(), |text, (quoted, shown)| replace_quotations(&text, quoted, shown))
    }

    /// Replaces the words that are ignored paths from the work tree's root.
    pub fn without_paths(&self, text: &str) -> String {
        // A path with spaces is no single word, so nothing else would find it.
        let spaced = self.recorded.iter().rev().filter(|path| path.contains(separates));
        let text = spaced.fold(text.to_owned(), |text, path| replace_quotations(&text, path, STAND_IN));
        let cleaned = |piece: &str| {
            // What follows a path may be a full stop, or a line's number.
            let path =
                piece.split(|c| separates(c) || c == ':').next().unwrap_or_default().trim_end_matches(['.', '…']);
            match path.contains(['/', '.']) && self.holds(path) {
                true => piece.replacen(path, STAND_IN, 1),
                false => piece.to_owned(),
            }
        };
        text.split_inclusive(separates).map(cleaned).collect()
    }
}

fn carries_content(command: &Command) -> bool {
    let has_code = || command.args.iter().any(|word| listed("-c -lc -e -r -Command --eval", &word.text));
    listed(CARRIERS, &command.program) || (listed(INTERPRETERS, &command.program) && has_code())
}

/// Replaces each `quoted` in a text, and each start of it that ends in an ellipsis.
fn replace_quotations(mut text: &str, quoted: &str, shown: &str) -> String {
    let (mut replaced, opening) = (String::new(), &quoted[..quoted.ceil_char_boundary(quoted.len().min(4))]);
    while let Some(start) = text.find(opening) {
        replaced += &text[..start];
        text = &text[start..];
        let shared: usize =
            text.chars().zip(quoted.chars()).take_while(|(a, b)| a == b).map(|(c, _)| c.len_utf8()).sum();
        let (part, rest) = match text[shared..].strip_prefix('…') {
            Some(rest) => (text::clip(shown, shared), rest),
            None if shared == quoted.len() && !text[shared..].starts_with(char::is_alphanumeric) => {
                (shown.to_owned(), &text[shared..])
            }
            None => (opening.to_owned(), &text[opening.len()..]),
        };
        replaced += &part;
        text = rest;
    }
    replaced + text
}
