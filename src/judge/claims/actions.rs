//! Finds where a clause says that the agent committed, pushed or changed something. Only English is read.

use super::clause::{Clause, Joint};
use super::words::Tag;
use super::works;
use crate::paths;
use crate::words::any_case::listed;

const COMMITTING: &str = "committed amended";
const WRITING: &str = "added wrote written created";
const EDITING: &str = "updated edited modified changed rewrote rewritten";
/// What is committed or pushed in git's sense, unlike a transaction or a value on a stack.
const GIT_NOUNS: &str = "change changes commit commits fix fixes branch work everything it them both all";
/// The endings of files that are not source code, by which a path is told from a name such as `user.id`.
const OTHER_FILES: &str = "md mdx rst txt json yaml yml toml";

/// Something that the agent says it did.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Act {
    Committed {
        /// The hash that it gives for the commit, which may be shortened.
        hash: Option<String>,
    },
    Pushed,
    AddedTests,
    /// It wrote or edited the file at this path, of which it may give only the end.
    Changed(String),
    FixedBug,
}

/// The acts that a clause states as done, each with the index of its verb. `previous` is the clause before it.
pub fn find(clause: &Clause, previous: Option<&Clause>) -> Vec<(Act, usize)> {
    // "It is already pushed" may tell of another session, and "draft → committed" of no act at all.
    let is_recap = clause.tokens.iter().any(|token| listed("already", token.text));
    let is_label = previous.is_some() && clause.joint == Joint::Colon && clause.tokens.len() == 1;
    if !clause.is_english() || is_recap || is_label {
        return Vec::new();
    }
    // In "the reviewer fixed it and added tests", someone else did both.
    let follows_other_subject = clause.joint == Joint::And
        && clause.tag(0) != Some(Tag::Me)
        && previous.is_some_and(|previous| match previous.tag(0) {
            Some(Tag::Det | Tag::Code) => true,
            Some(Tag::Word) => !previous.word(0).ends_with("ed"),
            _ => false,
        });
    let is_own = |act: &Act| !follows_other_subject || matches!(act, Act::Committed { .. } | Act::Pushed);
    let acts = (0..clause.tokens.len()).filter_map(|at| Some((act(clause, at).filter(is_own)?, at)));
    acts.filter(|&(_, at)| clause.is_stated(at) && !clause.is_negated(at)).collect()
}

fn act(clause: &Clause, at: usize) -> Option<Act> {
    let verb = clause.word(at);
    let hash = || clause.tokens[at..].iter().chain(&clause.aside).map(|token| token.text).find(|word| is_hash(word));
    if listed("created made", verb) && listed("commit", clause.word(at + 1)) && is_hash(clause.word(at + 2)) {
        return works::is_own_doing(clause, at).then(|| Act::Committed { hash: hash().map(str::to_owned) });
    }
    if listed(COMMITTING, verb) {
        return is_about_git(clause, at).then(|| Act::Committed { hash: hash().map(str::to_owned) });
    }
    if listed("pushed", verb) {
        return is_about_git(clause, at).then_some(Act::Pushed);
    }
    if !works::is_own_doing(clause, at) {
        return None;
    }
    if clause.tag(at) == Some(Tag::Fixed) {
        return clause.after(at).any(|tag| tag == Tag::Problem).then_some(Act::FixedBug);
    }
    let writes = listed(WRITING, verb);
    if (writes || listed(EDITING, verb)) && clause.tag(at + 1) == Some(Tag::Code) && is_file(clause.word(at + 1)) {
        // "Added `dist/app.js` to the ignore list" changes another file.
        let path = clause.word(at + 1).trim_start_matches("./");
        return (clause.tag(at + 2) != Some(Tag::To) || !writes).then(|| Act::Changed(path.to_owned()));
    }
    (writes && has_tests_as_object(clause, at)).then_some(Act::AddedTests)
}

/// Whether "committed" or "pushed" is the agent's own act in git: "I pushed the branch", "both fixes are committed".
fn is_about_git(clause: &Clause, at: usize) -> bool {
    let is_git_noun = |index: usize| listed(GIT_NOUNS, clause.word(index));
    let object = (at + 1..clause.tokens.len())
        .find(|&index| !matches!(clause.tokens[index].tag, Tag::Det | Tag::Number(_) | Tag::Adverb | Tag::Succeed));
    let fits_object = object.is_none_or(|index| {
        is_git_noun(index) || is_hash(clause.word(index)) || listed("as to on in with", clause.word(index))
    });
    let subject =
        (0..at).rfind(|&index| !matches!(clause.tokens[index].tag, Tag::Be | Tag::Link | Tag::Adverb | Tag::Now));
    fits_object && (works::is_own_doing(clause, at) || subject.is_some_and(is_git_noun) && !clause.has(Tag::Rel))
}

/// "Added three regression tests", but not "added a test helper" or "added a flag for tests".
fn has_tests_as_object(clause: &Clause, at: usize) -> bool {
    let describes = |tag: Tag| matches!(tag, Tag::Det | Tag::Number(1..) | Tag::Narrow | Tag::Problem);
    let head = at + 1 + clause.after(at).take_while(|tag| describes(*tag)).count();
    listed("test tests", clause.word(head)) && matches!(clause.tag(head + 1), None | Some(Tag::Prep | Tag::Rel))
}

fn is_hash(word: &str) -> bool {
    (7..=64).contains(&word.len())
        && word.bytes().all(|byte| byte.is_ascii_hexdigit())
        && word.bytes().any(|byte| byte.is_ascii_digit())
}

/// Whether the word is the path of one file in the project.
fn is_file(word: &str) -> bool {
    let is_plain = word.chars().all(|c| c.is_alphanumeric() || "._-/".contains(c));
    let has_known_ending =
        paths::is_code(word) || word.rsplit_once('.').is_some_and(|(_, ending)| listed(OTHER_FILES, ending));
    is_plain && has_known_ending && !word.starts_with('/') && !word.contains("..")
}
