//! One option parser for every rule.
//!
//! Lists of option names are written as one string, such as `"-r -R --recursive"`. See [`crate::words`].

use super::{Command, Dialect, Place, Word};
use crate::words::{entries, listed};

/// A command's arguments, split into options and operands.
#[derive(Debug, Clone, Default)]
pub struct Args<'a> {
    pub options: Vec<Opt<'a>>,
    /// Everything that is neither an option nor an option's value, including all that follows `--`.
    pub operands: Vec<&'a Word>,
    /// How many operands came before `--`, if there was one.
    pub separator: Option<usize>,
    /// PowerShell accepts any unambiguous start of a parameter's name.
    abbreviated: bool,
}

/// One option. A cluster such as `-rf` gives one for each letter.
#[derive(Debug, Clone)]
pub struct Opt<'a> {
    /// With its dashes: `-r`, `--force`.
    pub name: String,
    pub value: Option<&'a str>,
    /// The word that holds the value, or else the option.
    pub word: &'a Word,
    /// The whole cluster, on its first letter, because `-race` may be one option in Go's style.
    cluster: Option<(&'a str, Option<&'a str>)>,
}

impl<'a> Args<'a> {
    /// Reads options anywhere before `--`. Those in `valued` take the next word, or the rest of their cluster.
    pub fn parse(words: &'a [Word], valued: &str) -> Self {
        let mut args = Self::default();
        let mut rest = words;
        loop {
            rest = args.take_options(rest, valued);
            match rest.split_first() {
                Some((operand, tail)) if args.separator.is_none() => {
                    args.operands.push(operand);
                    rest = tail;
                }
                _ => break,
            }
        }
        args.operands.extend(rest);
        args
    }

    /// Reads options up to the first operand or past `--`, and returns the words from there on.
    pub fn leading(words: &'a [Word], valued: &str) -> (Self, &'a [Word]) {
        let mut args = Self::default();
        let rest = args.take_options(words, valued);
        (args, rest)
    }

    /// Reads a cmdlet's parameters. Ask for them by their full names in lower case: `-recurse` finds `-Rec`.
    pub fn powershell(words: &'a [Word], valued: &str) -> Self {
        let mut args = Self { abbreviated: true, ..Self::default() };
        let mut words = words.iter();
        while let Some(word) = words.next() {
            if !word.text.starts_with('-') || word.text.len() == 1 {
                args.operands.push(word);
                continue;
            }
            let (name, value) = split_value(&word.text, ':');
            let mut option = Opt { name: name.to_ascii_lowercase(), value, word, cluster: None };
            let takes_value = name.len() > 2 && entries(valued).any(|v| v.starts_with(&option.name));
            if takes_value && value.is_none() {
                option.take(words.next());
            }
            if !value.is_some_and(|value| value.eq_ignore_ascii_case("$false")) {
                args.options.push(option);
            }
        }
        args
    }

    /// Reads the switches of a `cmd` built-in, in lower case: `/S/Q` gives `/s` and `/q`.
    pub fn cmd(words: &'a [Word]) -> Self {
        let mut args = Self::default();
        for word in words {
            let Some(switches) = word.text.strip_prefix('/') else {
                args.operands.push(word);
                continue;
            };
            for (name, value) in switches.split('/').map(|switch| split_value(switch, ':')) {
                args.options.push(Opt { name: format!("/{}", name.to_ascii_lowercase()), value, word, cluster: None });
            }
        }
        args
    }

    /// Whether any of `names` was given.
    pub fn has(&self, names: &str) -> bool {
        self.options.iter().any(|option| self.lookup(option, names).is_some())
    }

    /// The last value given to any of `names`.
    pub fn value(&self, names: &str) -> Option<&'a str> {
        self.values(names).last()
    }

    /// Every value given to any of `names`.
    pub fn values(&self, names: &str) -> impl Iterator<Item = &'a str> {
        self.options.iter().filter_map(move |option| self.lookup(option, names).flatten())
    }

    /// Every value given to any of `names`, as a word whose place is read from `dir`.
    pub fn words(&self, names: &str, dir: &Place) -> Vec<Word> {
        let word = |option: &Opt<'a>| Some(option.word.part(self.lookup(option, names)??, dir));
        self.options.iter().filter_map(word).collect()
    }

    /// The text of the operand at `index`.
    pub fn operand(&self, index: usize) -> Option<&'a str> {
        self.operands.get(index).map(|word| word.text.as_str())
    }

    /// The operands that precede `--`.
    pub fn before_separator(&self) -> &[&'a Word] {
        &self.operands[..self.separator.unwrap_or(self.operands.len())]
    }

    /// The operands that follow `--`.
    pub fn after_separator(&self) -> &[&'a Word] {
        &self.operands[self.before_separator().len()..]
    }

    /// The value of `option`, if it is one of `names`.
    fn lookup(&self, option: &Opt<'a>, names: &str) -> Option<Option<&'a str>> {
        entries(names).find_map(|name| {
            if name == option.name || (self.abbreviated && name.starts_with(&option.name)) {
                return Some(option.value);
            }
            option.cluster.filter(|(cluster, _)| *cluster == name).map(|(_, value)| value)
        })
    }

    fn take_options(&mut self, words: &'a [Word], valued: &str) -> &'a [Word] {
        let mut words = words.iter();
        loop {
            let rest = words.as_slice();
            let Some(word) = words.next().filter(|word| word.text.starts_with('-') && word.text.len() > 1) else {
                return rest;
            };
            if word.text == "--" {
                self.separator = Some(self.operands.len());
                return words.as_slice();
            }
            let (name, value) = split_value(&word.text, '=');
            if name.starts_with("--") || listed(valued, name) {
                let mut option = Opt { name: name.to_owned(), value, word, cluster: None };
                if value.is_none() && listed(valued, name) {
                    option.take(words.next());
                }
                self.options.push(option);
            } else {
                self.take_cluster(word, &mut words, valued);
            }
        }
    }

    fn take_cluster(&mut self, word: &'a Word, words: &mut std::slice::Iter<'a, Word>, valued: &str) {
        let mut cluster = Some(split_value(&word.text, '='));
        for (at, letter) in word.text.char_indices().skip(1) {
            let rest = &word.text[at + letter.len_utf8()..];
            let mut option = Opt { name: format!("-{letter}"), value: None, word, cluster: cluster.take() };
            let ends = rest.starts_with('=') || listed(valued, &option.name);
            match rest {
                "" if ends => option.take(words.next()),
                _ if ends => option.value = Some(rest.strip_prefix('=').unwrap_or(rest)),
                _ => {}
            }
            self.options.push(option);
            if ends {
                break;
            }
        }
    }
}

impl<'a> Opt<'a> {
    fn take(&mut self, next: Option<&'a Word>) {
        if let Some(word) = next {
            self.value = Some(&word.text);
            self.word = word;
        }
    }
}

impl Command {
    /// The arguments, read in the style of the program: a cmdlet's, a `cmd` built-in's, or else the usual one.
    pub fn options(&self, valued: &str) -> Args<'_> {
        const SLASHED: &str = "del erase rd rmdir copy move ren rename dir xcopy robocopy format attrib taskkill";
        match self.dialect {
            Dialect::PowerShell if super::syntax::is_cmdlet(&self.program) => Args::powershell(&self.args, valued),
            Dialect::Cmd | Dialect::PowerShell if listed(SLASHED, &self.program) => Args::cmd(&self.args),
            _ => Args::parse(&self.args, valued),
        }
    }
}

fn split_value(text: &str, separator: char) -> (&str, Option<&str>) {
    text.split_once(separator).map_or((text, None), |(name, value)| (name, Some(value)))
}
