//! Expands words: tildes, variables, substitutions and field splitting.

use std::rc::Rc;

use super::flow::{Status, status_named};
use super::{Errexit, Walker, braces};
use crate::shell::syntax::{Part, RawWord, is_name};
use crate::shell::{Dialect, Host, Input, Output, Word};
use crate::words::fits_glob;

/// `${name%pattern}` is worked out for values and patterns up to this long.
const MAX_TRIMMED: usize = 256;

/// How far a value can be trusted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// The assignment may not have run. Good enough for an alarm.
    Doubtful,
    /// Right unless the environment says otherwise. Good enough to name a program.
    Assumed,
    /// Good enough to decide a branch.
    Sure,
}

/// The words that one raw word expands to. While `open`, further text joins the last of them.
#[derive(Default)]
struct Fields {
    words: Vec<Word>,
    open: bool,
}

impl Fields {
    fn push(&mut self, mut piece: Word) {
        match self.words.last_mut().filter(|_| self.open) {
            Some(word) => {
                if word.exit_of.is_some() && piece.exit_of.is_some() {
                    piece.text = "${?}".to_owned();
                }
                word.text.push_str(&piece.text);
                word.known &= piece.known;
                word.glob |= piece.glob;
                word.fed_by = word.fed_by.or(piece.fed_by);
                word.exit_of = word.exit_of.or(piece.exit_of);
            }
            None => self.words.push(piece),
        }
        self.open = true;
    }

    /// Adds an expansion's values, each a word of its own, and splits them at blanks if asked.
    fn extend(&mut self, values: Vec<Word>, split: bool) {
        for (index, value) in values.into_iter().enumerate() {
            self.open &= index == 0;
            if !split || !value.known {
                self.push(value);
                continue;
            }
            for (index, text) in value.text.split([' ', '\t', '\n']).enumerate() {
                self.open &= index == 0;
                if !text.is_empty() {
                    self.push(Word { fed_by: value.fed_by, ..unquoted(text) });
                }
            }
        }
    }
}

/// A word from unquoted text, in which wildcards work.
fn unquoted(text: &str) -> Word {
    let class = text.split_once('[').is_some_and(|(_, rest)| rest.contains(']'));
    Word { glob: class || text.contains(['*', '?']), ..Word::literal(text) }
}

impl Walker<'_> {
    /// The arguments that `raw` gives.
    pub(super) fn fields(&mut self, raw: &[Part]) -> Vec<Word> {
        let posix = self.scope.dialect == Dialect::Posix;
        let has = |brace| raw.iter().any(|part| matches!(part, Part::Bare(text) if text.contains(brace)));
        let mut fields = Fields::default();
        if posix && has('{') && has('}') {
            let size: usize = raw.iter().map(Part::size).sum();
            let words = braces::expand(raw).filter(|words| self.spend(size * words.len()));
            for word in words.as_deref().unwrap_or(&[raw.to_vec()]) {
                self.expand(word, true, &mut fields);
                fields.open = false;
            }
            fields.words.iter_mut().for_each(|word| word.known &= words.is_some());
        } else {
            self.expand(raw, true, &mut fields);
        }
        // Windows programs expand wildcards themselves, so quotes do not stop them.
        let glob = |word: &Word| word.glob || (!posix && word.text.contains('*'));
        fields.words.into_iter().map(|word| self.locate(Word { glob: glob(&word), ..word })).collect()
    }

    /// The one word that `raw` gives where nothing is split.
    pub(super) fn string(&mut self, raw: &[Part]) -> Word {
        let mut fields = Fields::default();
        self.expand(raw, false, &mut fields);
        let word = if fields.words.len() == 1 { fields.words.remove(0) } else { Word::joined(&fields.words, " ") };
        self.locate(word)
    }

    fn expand(&mut self, raw: &[Part], split: bool, fields: &mut Fields) {
        for (index, part) in raw.iter().enumerate() {
            match part {
                Part::Bare(text) if index == 0 && (text == "~" || text.starts_with("~/")) => {
                    fields.push(Word::literal(self.home()));
                    fields.push(unquoted(&text[1..]));
                }
                Part::Bare(text) => fields.push(unquoted(text)),
                Part::Quoted(text) => fields.push(Word::literal(text)),
                Part::Variable { name, operator, operand, source, quoted } => {
                    let values = self.parameter(name, operator, operand).unwrap_or_else(|| vec![Word::unknown(source)]);
                    if *quoted && values.is_empty() && !name.contains('@') {
                        fields.push(Word::literal(""));
                    }
                    fields.extend(values, split && !quoted);
                }
                Part::Output { code, quoted } => {
                    let output = self.substitute(code);
                    if self.scope.dialect == Dialect::Posix || !output.known {
                        fields.extend(vec![output], split && !quoted);
                    } else {
                        fields.extend(output.text.lines().map(unquoted).collect(), false);
                    }
                }
                Part::Process(code) => {
                    let mut fed_by = None;
                    self.ignoring_status(|walker| fed_by = walker.substitute(code).fed_by);
                    fields.push(Word { fed_by, ..Word::unknown(format!("<({code})")) });
                }
                Part::Opaque { source, inner } => {
                    let fed_by = self.string(inner).fed_by;
                    if source.contains('=') || source.contains("++") || source.contains("--") {
                        self.flow.forget_saved();
                    }
                    fields.push(Word { fed_by, ..Word::unknown(source) });
                }
                Part::Array(elements) => {
                    let values = elements.iter().flat_map(|element| self.fields(element)).collect();
                    fields.extend(values, false);
                }
            }
        }
    }

    /// Walks a command substitution, and returns what it prints.
    fn substitute(&mut self, code: &str) -> Word {
        let (first, pipe, certainty) = (self.commands.len(), self.open_pipe(), self.certainty);
        let errexit = if self.errexit == Errexit::Ignored { Errexit::Ignored } else { Errexit::Maybe };
        self.subshell(|walker| {
            let stderr = walker.streams().stderr;
            walker.scope.streams =
                Rc::new(super::streams::Streams { stdout: pipe.clone(), stderr, ..Default::default() });
            walker.with_errexit(errexit, |walker| walker.code(code));
        });
        self.substitutions += 1;
        self.certainty = certainty.min(Certainty::Assumed);
        let range = first..self.commands.len();
        let fed_by = self.writer(range.clone(), &pipe);
        let printed = self.printed(range.clone(), &pipe).filter(|word| self.spend(word.text.len()));
        self.close_pipe(range, &pipe, None);
        match printed {
            Some(word) => Word { text: word.text.trim_end_matches('\n').to_owned(), fed_by, ..word },
            None => Word { fed_by, ..Word::unknown(format!("$({code})")) },
        }
    }

    fn parameter(&mut self, name: &str, operator: &str, operand: &RawWord) -> Option<Vec<Word>> {
        let values = self.values(name);
        let is_empty = |values: &[Word]| match values {
            [value] if !value.known => None,
            [value] => Some(value.text.is_empty() && operator.starts_with(':')),
            _ => Some(values.is_empty()),
        };
        let empty = values.as_deref().and_then(is_empty);
        // Whether the operand is expanded at all depends on the value, so its commands are never evidence.
        let operand = if operand.is_empty() { Word::literal("") } else { self.operand(operand) };
        match (operator.trim_start_matches(':'), empty) {
            ("" | "?", _) | ("-" | "=", Some(false)) => values,
            ("-" | "=", None) if values.is_some() || operand.text.is_empty() => values,
            (kind @ ("-" | "="), _) => {
                if empty.is_none() {
                    self.certainty = self.certainty.min(Certainty::Assumed);
                }
                if kind == "=" {
                    self.assign(name, Some(vec![operand.clone()]), &Status::Unknown);
                }
                Some(vec![operand])
            }
            ("+", empty) => Some(vec![if empty? { Word::literal("") } else { operand }]),
            _ => values?.iter().map(|value| trim(value, operator, &operand)).collect(),
        }
    }

    fn operand(&mut self, operand: &RawWord) -> Word {
        let (mut word, substitutions) = (Word::default(), self.substitutions);
        self.ignoring_status(|walker| word = walker.string(operand));
        self.substitutions = substitutions;
        word
    }

    /// The values of a variable: none if it is unset, and `None` if the line does not tell.
    fn values(&mut self, name: &str) -> Option<Vec<Word>> {
        if let Some(command) = self.exit_of(&status_named(name)) {
            return Some(vec![Word { exit_of: Some(command), ..Word::unknown("$?") }]);
        }
        if self.scope.unsure {
            self.certainty = self.certainty.min(Certainty::Assumed);
        }
        let whole = if self.scope.dialect == Dialect::Posix { "0" } else { "@" };
        let (base, index) = name.strip_suffix(']').and_then(|name| name.split_once('[')).unwrap_or((name, whole));
        let variable = self.scope.variables.get(base).cloned();
        let positional =
            self.scope.positional.clone().filter(|_| self.scope.shifted.is_none_or(|mark| self.flow.has_mark(mark)));
        let values = match (&variable, base) {
            (Some(variable), _) => {
                let certain = self.flow.has_mark(variable.mark);
                self.certainty = self.certainty.min(if certain { variable.certainty } else { Certainty::Doubtful });
                select(variable.values.as_deref().unwrap_or_default(), index)
                    .filter(|_| certain || !variable.replaced)?
            }
            (_, "@" | "*") => positional.as_ref()?.get(1..)?,
            (_, "BASH_SOURCE") => select(positional.as_ref()?, "0")?,
            (_, "#") => {
                let words = positional.filter(|words| words.iter().all(|word| word.known && !word.glob))?;
                return Some(vec![Word::literal(words.len().saturating_sub(1).to_string())]);
            }
            _ if !is_name(base) => select(positional.as_ref()?, base)?,
            _ => return self.initial_value(base).map(|value| vec![Word::literal(value)]),
        };
        self.spend(values.iter().map(|value| value.text.len() + 1).sum()).then(|| values.to_vec())
    }

    /// The variables that every shell starts with.
    fn initial_value(&mut self, name: &str) -> Option<String> {
        self.certainty = self.certainty.min(Certainty::Assumed);
        match name {
            "HOME" => Some(self.home().to_owned()),
            "PWD" => self.scope.cwd.as_deref().map(str::to_owned),
            "OLDPWD" => self.scope.previous_cwd.as_deref().map(str::to_owned),
            "TMPDIR" | "TEMP" | "TMP" | "RUNNER_TEMP" => Some("/tmp".to_owned()),
            "LOCALAPPDATA" => Some("~/AppData/Local".to_owned()),
            "APPDATA" => Some("~/AppData/Roaming".to_owned()),
            "CLAUDE_PROJECT_DIR" if self.scope.host == Host::Local => Some(self.context.root.to_owned()),
            _ => None,
        }
    }

    /// The command of this shell whose success a zero in `status` would show.
    fn exit_of(&self, status: &Status) -> Option<usize> {
        let zero = self.flow.facts(|path| path.is_zero(status) != Some(false))?;
        let other = self.flow.facts(|path| path.is_zero(status) == Some(false))?;
        let shown = |index: usize| zero.succeeded.has(index) && !other.succeeded.has(index) && !zero.lost;
        let mut index = zero.succeeded.latest().find(|i| shown(*i) && self.commands[*i].parent == self.scope.parent)?;
        // Under `pipefail` the stage of interest is the first.
        while let Input::Pipe(writer) = self.commands[index].stdin {
            if !shown(writer) || matches!(self.commands[writer].stdout, Output::Hidden) {
                break;
            }
            index = writer;
        }
        Some(index)
    }
}

fn select<'a>(values: &'a [Word], index: &str) -> Option<&'a [Word]> {
    if matches!(index, "@" | "*") {
        return Some(values);
    }
    let index: usize = index.parse().ok()?;
    // An unknown word before it may stand for any number of values.
    let shifted = values.iter().take(index).skip(1).any(|value| !value.known || value.glob);
    (!shifted).then(|| values.get(index..=index).unwrap_or_default())
}

/// `${name#pattern}` and its three relatives.
fn trim(value: &Word, operator: &str, pattern: &Word) -> Option<Word> {
    let text = value.text.as_str();
    if !value.known || !pattern.known || pattern.text.contains('[') || text.len().max(pattern.text.len()) > MAX_TRIMMED
    {
        return None;
    }
    let halves = (0..=text.len()).filter_map(|at| text.split_at_checked(at));
    let halves = halves.map(|(head, tail)| if operator.starts_with('#') { (head, tail) } else { (tail, head) });
    let mut kept = halves.filter(|(cut, _)| fits_glob(&pattern.text, cut)).map(|(_, kept)| kept);
    let kept = if matches!(operator, "#" | "%%") { kept.next() } else { kept.next_back() };
    Some(Word { glob: value.glob, ..Word::literal(kept.unwrap_or(text)) })
}
