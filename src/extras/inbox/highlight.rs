//! Colouring lines of code: by their syntax, and by the words that a change touched.

use std::{ops::Range, sync::LazyLock, time::Duration};

use similar::{ChangeTag, TextDiff};
use syntect::{
    easy::ScopeRangeIterator,
    parsing::{ParseState, Scope, ScopeStack, SyntaxSet},
};

use crate::{paths, text};

/// Longer lines are data, and slow to colour.
const MAX_COLOURED: usize = 1_000;
/// How far above the wanted lines reading begins, to learn whether they lie in a comment or a string.
const RUN_UP: usize = 150;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_no_newlines);

/// The style sheet's class for each kind of token. The first that fits is taken.
static CLASSES: LazyLock<Vec<(Scope, &str)>> = LazyLock::new(|| {
    let kinds = [
        ("comment", "comment"),
        ("string", "string"),
        ("constant support.constant", "constant"),
        ("entity.name.tag markup.heading entity.other.attribute-name", "tag-name"),
        ("entity.name variable.function support.function", "name"),
        ("support.type support.class", "constant"),
        ("keyword storage variable.language", "keyword"),
    ];
    let scopes = kinds.into_iter().flat_map(|(scopes, class)| scopes.split(' ').map(move |scope| (scope, class)));
    scopes.filter_map(|(scope, class)| Some((Scope::new(scope).ok()?, class))).collect()
});

/// A part of a line that has one style.
pub struct Span {
    pub text: String,
    pub class: &'static str,
    pub touched: bool,
}

/// The end of each token of a line, and its class.
pub type Tokens = Vec<(usize, &'static str)>;

pub fn body(line: &str) -> &str {
    line.trim_end_matches(['\r', '\n'])
}

/// The tokens of each of the `wanted` lines.
pub fn tokens(path: &str, lines: &[String], wanted: Range<usize>) -> Vec<Tokens> {
    let name = paths::file_name(path);
    let syntax = [name, name.rsplit('.').next().unwrap_or(name)]
        .into_iter()
        .find_map(|end| SYNTAXES.find_syntax_by_extension(end));
    let Some(syntax) = syntax.filter(|_| !wanted.is_empty()) else { return Vec::new() };
    let (mut state, mut stack) = (ParseState::new(syntax), ScopeStack::new());
    let start = wanted.start.saturating_sub(RUN_UP);
    let read = |line: &String| {
        let line = Some(body(line)).filter(|line| line.len() <= MAX_COLOURED).unwrap_or_default();
        let ops = state.parse_line(line, &SYNTAXES).unwrap_or_default();
        let tokens = ScopeRangeIterator::new(&ops, line).filter_map(|(range, op)| {
            stack.apply(op).ok();
            let class = |scope: &Scope| CLASSES.iter().find(|(kind, _)| kind.is_prefix_of(*scope)).map(|found| found.1);
            (!range.is_empty()).then(|| (range.end, stack.as_slice().iter().rev().find_map(class).unwrap_or_default()))
        });
        tokens.collect()
    };
    lines[start..wanted.end].iter().map(read).skip(wanted.start - start).collect()
}

/// The parts of a line that its `twin` on the other side lacks. None if the two are too unlike for that to help.
pub fn touched(line: &str, twin: &str) -> Vec<Range<usize>> {
    if line.len().max(twin.len()) > MAX_COLOURED {
        return Vec::new();
    }
    let (words, twin_words) = (words(line), words(twin));
    let diff = TextDiff::configure().timeout(Duration::from_millis(20)).diff_slices(&twin_words, &words);
    let (mut at, mut touched) = (0, Vec::<Range<usize>>::new());
    for change in diff.iter_all_changes().filter(|change| change.tag() != ChangeTag::Delete) {
        let word = at..at + change.value().len();
        at = word.end;
        match touched.last_mut() {
            _ if change.tag() != ChangeTag::Insert => {}
            // Changed words with only a space between them read as one change.
            Some(last) if line[last.end..word.start].trim().is_empty() => last.end = word.end,
            _ => touched.push(word),
        }
    }
    if diff.ratio() < 0.5 { Vec::new() } else { touched }
}

/// Names and numbers whole, and every other character alone.
fn words(line: &str) -> Vec<&str> {
    let is_plain = |c: char| c.is_alphanumeric() || c == '_';
    let pieces = line
        .split_inclusive(|c| !is_plain(c))
        .map(|piece| piece.split_at(piece.trim_end_matches(|c| !is_plain(c)).len()));
    pieces.flat_map(<[&str; 2]>::from).filter(|word| !word.is_empty()).collect()
}

/// Splits a line wherever its style changes.
pub fn spans(line: &str, tokens: &[(usize, &'static str)], touched: &[Range<usize>]) -> Vec<Span> {
    let ends = tokens.iter().map(|token| token.0).chain(touched.iter().flat_map(|word| [word.start, word.end]));
    let mut cuts: Vec<usize> = ends.chain([0, line.len()]).collect();
    cuts.sort_unstable();
    cuts.dedup();
    let mut spans: Vec<Span> = Vec::new();
    for cut in cuts.windows(2) {
        let class = tokens.iter().find(|token| token.0 > cut[0]).map_or("", |token| token.1);
        let (text, touched) =
            (text::printable(&line[cut[0]..cut[1]]), touched.iter().any(|word| word.contains(&cut[0])));
        match spans.last_mut() {
            Some(last) if (last.class, last.touched) == (class, touched) => last.text += &text,
            _ => spans.push(Span { text: text.into_owned(), class, touched }),
        }
    }
    spans
}
