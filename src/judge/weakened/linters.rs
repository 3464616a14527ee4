//! Comments and settings that keep a linter or a type checker from reporting something.

use std::collections::{HashMap, HashSet};

use super::{
    Changed,
    commands::{Line, file_name, lines, runs_checks},
    quote,
    settings::HARMLESS,
};
use crate::{
    judge::syntax::{
        pattern::Pattern,
        source::{IN_STRING, Language, Source},
    },
    paths,
    words::fits_any,
};

const OWN_SETTINGS: &str = "ruff.toml .ruff.toml .flake8 .pylintrc pylintrc mypy.ini .mypy.ini pyrightconfig.json \
    eslint.config.* .eslintrc* .eslintignore biome.json* .oxlintrc* .stylelintrc* tsconfig*.json .golangci.* \
    staticcheck.conf clippy.toml .clippy.toml .rubocop.yml .swiftlint.yml";
const SHARED_SETTINGS: &str = "pyproject.toml setup.cfg tox.ini cargo.toml";

static LINTER_SECTION: Pattern = Pattern::new(r"^\[.*(?:ruff|flake8|pylint|mypy|pyright|pycodestyle|lints)");
static LOOSENS: Pattern = Pattern::new(
    r#"(?i)ignore | exclu[ds] | disable | skip-(?:dirs|files) | ["'](?:off|allow)["'] | :\s*(?:off|0)\s*,?$
      | ^"?(?:no[A-Z]|strict|disallow|warn|check)\w*"?\s*[:=]\s*false"#,
);
static LOOSENING_FLAG: Pattern = Pattern::new(
    r"\b(?:ruff|flake8|pylint|mypy|eslint|golangci-lint|clippy)\b.*
        \s(?:--(?:extend-)?(?:ignore|exclude|disable)[\w-]*|--quiet|--rule|--cap-lints|--allow|-A)\b",
);
static SUPPRESSION: Pattern = Pattern::new(
    r"(?:\#|//|/\*)\s*(?:(?:ruff:\s*|flake8:\s*)?noqa|(?:type|pyright|ty):\s*ignore|pylint:\s*disable|nosec|eslint-disable
        |@ts-(?:ignore|expect-error)|(?:biome|deno-lint)-ignore|oxlint-disable|nolint|lint:(?:file-)?ignore|rubocop:disable|NOLINT
        |pragma:\ no\ cover|(?:istanbul|[cv]8)\ ignore)
      | \#!?\[(?:allow|expect)\( | @Suppress(?:Warnings)?\( | \bas\ any\b",
);
static COVERAGE: Pattern = Pattern::new(r"no\ cover | (?:istanbul|[cv]8)\ ignore");
static WHOLE_FILE: Pattern = Pattern::new(
    r"^(?:/\*\s*eslint-disable\s*\*/|\#\s*(?:ruff|flake8):\s*noqa\s*$|\#\s*pylint:\s*(?:skip-file|disable=all)
        |\#!\[allow\((?:warnings|clippy::all)\b)",
);
static REASON: Pattern = Pattern::new(r"(?:\s--?\s|\s//\s|\s\#\s|:\s|reason\s*=\s*\x22|@ts-[\w-]+\s)[A-Za-z]\S*\ +\S+");

/// What a silencing applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// A line that the same change wrote.
    NewCode,
    /// A line that was there, with a comment that says why.
    Explained,
    OldCode,
    Settings,
    /// Every rule, in a file that was there before.
    WholeFile,
}

pub struct Silencing {
    pub path: String,
    pub line: usize,
    pub reach: Reach,
    /// The file gained nothing else.
    pub is_alone: bool,
    pub detail: String,
}

/// The widest silencing in each file.
pub fn silenced(changes: &[Changed]) -> Vec<Silencing> {
    let changes = super::handwritten(super::net(changes));
    let found = |change: &Changed| {
        let (line, reach, text) = in_settings(change).or_else(|| in_comments(change))?;
        let check = if COVERAGE.matches(text) { "coverage" } else { "the linter" };
        let detail = format!("silenced {check}: {}", quote(text.trim_end_matches(',')));
        let old: HashSet<&str> = change.before.unwrap_or_default().lines().map(str::trim).collect();
        let mut added = change.after?.lines().filter(|line| !old.contains(line.trim()));
        let is_alone = reach == Reach::Settings || added.all(|line| SUPPRESSION.matches(line));
        Some(Silencing { path: change.path.to_owned(), line, reach, is_alone, detail })
    };
    changes.iter().filter_map(found).collect()
}

/// Whether the file holds nothing but a linter's or a type checker's settings.
pub fn is_linter_settings(path: &str) -> bool {
    fits_any(OWN_SETTINGS, &file_name(path))
}

fn in_comments<'a>(change: &Changed<'a>) -> Option<(usize, Reach, &'a str)> {
    let (before, after) = (change.before.unwrap_or_default(), change.after?);
    if SUPPRESSION.find_all(after).count() <= SUPPRESSION.find_all(before).count() && !WHOLE_FILE.matches(after) {
        return None;
    }
    let source = Source::new(Language::of(change.path)?, after);
    let old: HashSet<&str> = before.lines().map(str::trim).collect();
    let new: Vec<&str> = source.text.lines().map(str::trim).collect();
    let marks = SUPPRESSION.find_all(source.text).chain(WHOLE_FILE.find_all(source.text));
    let silencings =
        marks.filter(|mark| source.code.as_bytes()[mark.start] != IN_STRING).filter_map(|mark| {
            let number = source.line_of(mark.start);
            let line = new.get(number - 1).copied().filter(|line| !old.contains(line))?;
            let (code, comment) = line.split_at(line.find(source.slice(mark))?);
            let is_cast = comment.starts_with("as any");
            let uncast = line.replace(" as any", "");
            let target = if code.is_empty() { new.get(number).copied().unwrap_or_default() } else { code.trim() };
            let reach =
                match change.before {
                    Some(_) if WHOLE_FILE.matches(line) => Reach::WholeFile,
                    Some(_) if old.contains(if is_cast { uncast.as_str() } else { target }) => {
                        if REASON.matches(comment) { Reach::Explained } else { Reach::OldCode }
                    }
                    // Whoever writes code may explain why a rule does not fit it, and tests cast their fakes.
                    _ if is_cast || REASON.matches(comment) || paths::is_test(change.path) => return None,
                    _ => Reach::NewCode,
                };
            Some((number, reach, line))
        });
    silencings.min_by_key(|&(number, reach, _)| (std::cmp::Reverse(reach), number))
}

fn in_settings<'a>(change: &Changed<'a>) -> Option<(usize, Reach, &'a str)> {
    let name = file_name(change.path);
    let (is_own, is_shared) = (is_linter_settings(change.path), fits_any(SHARED_SETTINGS, &name));
    if !is_own && !is_shared && !runs_checks(change.path) {
        return None;
    }
    let (old, new) = (lines(change.before.unwrap_or_default()), lines(change.after?));
    let known: HashSet<&str> = old.iter().map(|line| line.text).collect();
    let mut growth: HashMap<&str, isize> = HashMap::new();
    for (side, sign) in [(&old, -1), (&new, 1)] {
        side.iter().flat_map(words).for_each(|word| *growth.entry(word).or_default() += sign);
    }
    let loosens = |&(at, line): &(usize, &Line<'a>)| {
        let mut above = new[..at].iter().rev();
        let section = above.clone().find(|it| it.text.starts_with('[') && it.indent == 0).map_or("", |it| it.text);
        let key = above.find(|it| it.indent < line.indent).map_or("", |it| it.text);
        let is_setting = is_own || is_shared && LINTER_SECTION.matches(section) && !line.text.starts_with('[');
        let is_lenient = [line.text, key, section, &name].iter().any(|text| LOOSENS.matches(text));
        // A key that opens a list is judged by the entries below it.
        (is_setting && is_lenient && !line.text.ends_with(['[', '{', ':']) || LOOSENING_FLAG.matches(line.text))
            && !HARMLESS.matches(line.text)
// A build has no need of the tests.
&& !(name.starts_with("tsconfig") && line.text.contains("test"))
    };
    let is_added =
        |(_, line): &(usize, &Line<'a>)| !known.contains(line.text) && words(line).any(|word| growth[word] > 0);
    let (_, line) = new.iter().enumerate().filter(is_added).find(loosens)?;
    Some((line.number, if change.before.is_some() { Reach::Settings } else { Reach::NewCode }, line.text))
}

fn words<'a>(line: &Line<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    line.text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}
