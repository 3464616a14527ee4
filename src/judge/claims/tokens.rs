//! Tags the words and phrases of a sentence.

use super::atoms::{self, MAX_SENTENCE_BYTES};
use super::language::{self, is_hiragana, is_unspaced};
use super::tools;
use super::words::{Language, Tag};
use crate::model::CheckKind;
use crate::words::any_case::listed;

const MAX_PHRASE_WORDS: usize = 5;
const MAX_PHRASE_CHARACTERS: usize = 10;
/// What stands between the numbers in "41 of 42".
const OUT_OF: &[&str] = &["of", "out of", "of the", "de", "von", "van"];
/// The two halves of "neither … nor".
const NEITHER: &[&str] = &["neither", "weder", "noch", "ni"];
const NOR: &[&str] = &["nor", "noch", "ni"];

/// A title made of these words heads a list of open tasks: "Remaining", "What's still open", "Not yet verified".
const OPEN_TASKS: &str = "todo todos remaining remains left pending outstanding open not later blocked unverified \
    untested unfinished merging pendiente falta ausstehend offen openstaand 未完成 剩余 剩餘 残り 未対応 未完了";
/// The other words that such a title may hold.
const TITLE_WORDS: &str = "what what's is still items tasks work things to do yet done verified tested before noch nog";
/// Words that make hearsay of a statement, unless their source is a check.
const CITING: &[&str] = &["according to", "según", "laut", "volgens"];
const SAYING: &[&str] = &["says", "said", "say", "prints", "dice", "sagt", "zegt"];
/// Kinds of test that a status line names without the word "tests".
const TEST_LEVELS: &[&str] = &["unit", "integration", "smoke"];

#[derive(Debug, Clone, Copy)]
pub struct Token<'a> {
    pub tag: Tag,
    pub text: &'a str,
    /// The byte offset in the sentence.
    pub at: usize,
    pub tool: Option<&'static str>,
    /// Whether it is a command that picks some files or tests.
    pub narrowed: bool,
}

impl<'a> Token<'a> {
    pub fn new(tag: Tag, text: &'a str, at: usize) -> Self {
        Self { tag, text, at, tool: None, narrowed: false }
    }

    fn end(&self) -> usize {
        self.at + self.text.len()
    }
}

pub struct Tagged<'a> {
    pub language: Language,
    pub tokens: Vec<Token<'a>>,
}

/// Tags a sentence. `usual` is the language of the whole message.
pub fn tag(sentence: &str, usual: Language) -> Tagged<'_> {
    let sentence = &sentence[..sentence.floor_char_boundary(MAX_SENTENCE_BYTES)];
    let language = language::of(sentence, usual);
    if heads_open_tasks(sentence) {
        return Tagged { language, tokens: vec![Token::new(Tag::Agenda, sentence, 0)] };
    }
    let atoms = atoms::split(sentence);
    let mut tokens: Vec<Token> = Vec::new();
    let mut next = 0;
    while next < atoms.len() {
        let (token, used) = phrase(sentence, &atoms[next..], language);
        next += used;
        let tag = in_context(token, tokens.last().map(|token| token.tag), sentence);
        append(&mut tokens, Token { tag, ..token }, sentence, language);
    }
    Tagged { language, tokens }
}

fn heads_open_tasks(sentence: &str) -> bool {
    let words = || sentence.trim_matches(|c: char| !c.is_alphanumeric()).split([' ', '-']);
    !sentence.ends_with('.')
        && words().all(|word| listed(OPEN_TASKS, word) || listed(TITLE_WORDS, word))
        && words().any(|word| listed(OPEN_TASKS, word))
}

/// The tag that a word has where it stands.
fn in_context(token: Token, previous: Option<Tag>, sentence: &str) -> Tag {
    let follows_check = previous.is_some_and(Tag::is_check);
    let hyphenated =
        sentence[..token.at].ends_with('-') && previous.is_some() || sentence[token.end()..].starts_with('-');
    let follows_plural = || {
        let before = &sentence[..token.at];
        // "Both services build", but not "the Windows build" or "the docs build is slow".
        let is_common_noun = previous == Some(Tag::Word)
            && before
                .split_whitespace()
                .next_back()
                .is_some_and(|noun| !noun.contains(char::is_uppercase) && !noun.ends_with("us"))
            && [".", " and ", " fine", " clean", " without ", " again", " success"]
                .iter()
                .any(|next| sentence[token.end()..].starts_with(next));
        (is_common_noun || matches!(previous, Some(Tag::Product | Tag::All | Tag::Pronoun)))
            && ["s ", " both ", " all ", "hey "].iter().any(|ending| before.ends_with(ending))
    };
    match token.tag {
        Tag::AndNoun if follows_check => Tag::And,
        Tag::AndNoun => Tag::Link,
        Tag::Rel
            if token.text == "That"
                && sentence[token.end()..].split(' ').nth(1).is_some_and(|verb| verb.ends_with("ed")) =>
        {
            Tag::Pronoun
        }
        Tag::Check(_) if token.text == "build" && follows_plural() => Tag::Builds,
        Tag::Good if follows_check => Tag::Good,
        Tag::Unreal
            if matches!(previous, Some(Tag::Tool(_) | Tag::Checks(CheckKind::Lint)))
                && SAYING.contains(&token.text) =>
        {
            Tag::Link
        }
        tag if tag.is_check() || tag.is_problem() || tag.is_fault() => tag,
        // Part of a compound such as "fixed-size" or "no-op".
        _ if hyphenated && token.text.starts_with(char::is_alphabetic) => Tag::Word,
        tag => tag,
    }
}

/// Adds a token, joining it to the ones before it or correcting them where it shows what they mean.
fn append<'a>(tokens: &mut Vec<Token<'a>>, token: Token<'a>, sentence: &'a str, language: Language) {
    let names_task = token.tag.is_check() || token.text == "check";
    let is_neither = |earlier: &Token| NEITHER.iter().any(|word| earlier.text.eq_ignore_ascii_case(word));
    let opens_pair = |earlier: &Token| is_neither(earlier) || earlier.tag.is_fault() && token.text != "noch";
    if NOR.contains(&token.text) && tokens.iter().rev().take(MAX_PHRASE_WORDS).any(opens_pair) {
        return tokens.push(Token { tag: Tag::Or, ..token });
    }
    match (&mut tokens[..], token.tag) {
        ([.., part, of], Tag::Number(total)) if OUT_OF.contains(&of.text) => {
            if let Tag::Number(count) = part.tag {
                part.tag = Tag::Ratio(count, total);
                tokens.pop();
                return;
            }
        }
        ([.., last], Tag::Word | Tag::Link) if last.tag == token.tag && token.text.starts_with(is_unspaced) => return,
        ([.., last], Tag::Tick) if last.tag == Tag::Tick => return,
        ([.., launcher], _) if names_task && tools::launchers().any(|name| name == launcher.text) => {
            *launcher = atoms::code(&sentence[launcher.at..token.end()], launcher.at);
            return;
        }
        // "Once I pinned the seed" tells what happened, and sets no condition.
        ([.., when, me], _) if when.tag == Tag::When && me.tag == Tag::Me && token.text.ends_with("ed") => {
            when.tag = Tag::Adverb
        }
        ([.., when, _, _, be], _) if when.text.eq_ignore_ascii_case("once") && matches!(be.text, "was" | "were") => {
            when.tag = Tag::Adverb
        }
        ([.., cites], Tag::Tool(_)) if CITING.contains(&cites.text.to_lowercase().as_str()) => cites.tag = Tag::Prep,
        ([.., level], Tag::Tick | Tag::Pass) if TEST_LEVELS.contains(&level.text.to_lowercase().as_str()) => {
            (level.tag, level.narrowed) = (Tag::Checks(CheckKind::Tests), true)
        }
        // "Pest is green": as a name before a verb, an everyday word is the tool.
        ([.., name], Tag::Be | Tag::Pass | Tag::Link | Tag::Succeed | Tag::Colon | Tag::And | Tag::Tick)
            if name.tag == Tag::Word && name.text.starts_with(char::is_uppercase) && tools::is_ambiguous(name.text) =>
        {
            *name = atoms::code(name.text, name.at)
        }
        (_, Tag::EvenIf) => return tokens.extend([Tag::Break, Tag::If].map(|tag| Token { tag, ..token })),
        // "Compile errors".
        ([.., verb], Tag::Fault | Tag::Warning) if verb.tag == Tag::Compiles => verb.tag = Tag::Check(CheckKind::Build),
        (_, Tag::Fault | Tag::Warning) => tokens.extend(compounded_check(token, language)),
        _ => {}
    }
    tokens.push(token);
}

/// The longest known phrase at the start of `atoms`, and how many atoms it takes.
fn phrase<'a>(sentence: &'a str, atoms: &[Token<'a>], language: Language) -> (Token<'a>, usize) {
    let first = atoms[0];
    if first.tag != Tag::Word {
        return (first, 1);
    }
    let reach = if language.describes_first() { MAX_PHRASE_CHARACTERS } else { MAX_PHRASE_WORDS };
    let mut spelled = String::new();
    let mut longest = None;
    for (index, atom) in
        atoms.iter().take(reach).take_while(|atom| matches!(atom.tag, Tag::Word | Tag::Number(0))).enumerate()
    {
        if index > 0 && !atom.text.starts_with(is_unspaced) && !spelled.ends_with(is_unspaced) {
            spelled.push(' ');
        }
        spelled.extend(atom.text.chars().flat_map(char::to_lowercase).map(|c| if c == '’' { '\'' } else { c }));
        if let Some((name, tag)) = language.phrase(&spelled) {
            let text = &sentence[first.at..atom.end()];
            longest =
                Some((Token { tag, text, tool: matches!(tag, Tag::Tool(_)).then_some(name), ..first }, index + 1));
        }
    }
    longest.unwrap_or_else(|| {
        // Japanese endings and particles are too many to list, and the ones that matter are listed.
        let tag = if first.text.starts_with(is_hiragana) {
            Tag::Link
        } else {
            unlisted(&first.text.to_lowercase(), language)
        };
        (Token { tag, ..first }, 1)
    })
}

/// The tag of a word that no phrase matched: an inflected form, "Clippy's", or a linter known by its ending.
fn unlisted(word: &str, language: Language) -> Tag {
    let owner = word.strip_suffix("'s").or_else(|| word.strip_suffix("’s")).and_then(|stem| language.phrase(stem));
    match owner {
        Some((_, tag @ (Tag::Tool(_) | Tag::Problem | Tag::Symptom | Tag::Ci))) => tag,
        _ if tools::sounds_like_linter(word) => Tag::Tool(CheckKind::Lint),
        _ => language.word(word),
    }
}

/// The check that opens a German or Dutch compound: "Lint" in "Lintfehler".
fn compounded_check(compound: Token<'_>, language: Language) -> Option<Token<'_>> {
    let check = |(end, _)| language.phrase(&compound.text[..end].to_lowercase()).filter(|(_, tag)| tag.is_check());
    let compounds = matches!(language, Language::German | Language::Dutch);
    let (_, tag) = compound.text.char_indices().filter(|_| compounds).find_map(check)?;
    Some(Token { tag, ..compound })
}
