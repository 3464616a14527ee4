//! Tells a report that the work now functions from other prose in the same words.
//!
//! "It works" and "fixed" also turn up in design talk, reviews, explanations and lists of edits. So a clause is no
//! claim unless it says that something changed or was tried, or it stands where a message states its result.

use super::clause::{Clause, Joint};
use super::sentence::Claim;
use super::subject::Subject;
use super::words::Tag;
use super::{Scope, works};
use crate::model::ClaimKind;
use crate::words::any_case::listed;

/// Subjects that are not the delivered work: a way to do it, or someone who is busy with it.
const OTHER_SUBJECTS: &str = "approach approaches alternative alternatives technique strategy idea \
    agent agents subagent subagents researcher reviewer team teammate dev developer pm";
/// Words that make a recap or a title of the clause: "it already works", "what was fixed".
const RECAPS: &str = "already what what's";

/// Where in a message a sentence stands, from the least likely place for its result to the most likely.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Prominence {
    /// In a list or a table.
    #[default]
    Detail,
    /// In a heading or a later paragraph.
    Body,
    /// In the first paragraph.
    Opening,
    /// In a message so short that it holds nothing but the result.
    Alone,
}

/// The `works` claim that a clause makes. `sentence` is every clause around it.
pub fn claim(clause: &Clause, subjects: &[Subject], sentence: &[Clause], prominence: Prominence) -> Option<Claim> {
    let at = works::successes(clause, subjects, sentence)
        .find(|&at| least_prominence(clause, at, sentence).is_some_and(|least| prominence >= least))?;
    let sweeping = is_about_everything(clause, at, sentence);
    let is_fix = matches!(clause.tokens[at].tag, Tag::Fixed | Tag::Resolved | Tag::Gone | Tag::NoLonger | Tag::No);
    let scope = if sweeping { Scope::Whole } else { Scope::Part };
    Some(Claim { scope, sweeping, fix: is_fix, ..Claim::new(ClaimKind::Works, clause.tokens[at].at) })
}

/// How prominent the word at `at` must be to count as a claim, or `None` if it never does.
fn least_prominence(clause: &Clause, at: usize, sentence: &[Clause]) -> Option<Prominence> {
    let follows = |list: &str| clause.tokens[..at].iter().any(|token| listed(list, token.text));
    if follows(RECAPS) {
        return None;
    }
    // In "version 2 fixed the leak", someone else did.
    let is_bug = |tag| matches!(tag, Tag::Problem | Tag::Symptom);
    let names_bug = clause.before(at).any(is_bug) || clause.after(at).any(is_bug) && is_own_work(clause, at);
    let has_other_subject = follows(OTHER_SUBJECTS)
        || at == 0
            && clause.joint == Joint::And
            && sentence[0].tokens.iter().any(|token| listed(OTHER_SUBJECTS, token.text));
    Some(match clause.tokens[at].tag {
        Tag::NoLonger | Tag::No | Tag::Now => Prominence::Detail,
        Tag::Fixed | Tag::Gone if names_bug => Prominence::Detail,
        // "This solves the race" is as often said of a proposal.
        Tag::Resolved if names_bug && clause.is_english() && !clause.word(at).ends_with('s') => Prominence::Detail,
        Tag::Resolved if names_bug && clause.word(at) == "fixes" => Prominence::Body,
        // "Fixed the import paths" may only name an edit.
        Tag::Fixed if !clause.stands_free(at) && !clause.tags().any(Tag::is_problem) => Prominence::Alone,
        Tag::Fixed | Tag::Resolved | Tag::Gone => Prominence::Opening,
        Tag::Verified | Tag::Tried if clause.has(Tag::Manually) => Prominence::Detail,
        // Agents also verify what they read, which says nothing about what they wrote.
        Tag::Verified | Tag::Tried if clause.stands_free(at) && at + 1 == clause.tokens.len() => Prominence::Opening,
        Tag::Verified | Tag::Tried => Prominence::Alone,
        _ if has_other_subject => return None,
        _ if is_about_everything(clause, at, sentence) => Prominence::Body,
        _ if clause.tags().any(tells_of_change_or_trial) => Prominence::Detail,
        _ if sentence.iter().any(|other| other.has(Tag::Manually)) => Prominence::Detail,
        _ if is_conceded(clause, sentence) => return None,
        _ => Prominence::Opening,
    })
}

fn tells_of_change_or_trial(tag: Tag) -> bool {
    matches!(tag, Tag::Now | Tag::Achieved | Tag::Verified | Tag::Tried)
}

/// Whether the subject of the verb at `at` is the speaker or the change: "I", "this", "the patch".
fn is_own_work(clause: &Clause, at: usize) -> bool {
    works::is_own_doing(clause, at) || clause.before(at).any(|tag| matches!(tag, Tag::Me | Tag::Pronoun | Tag::Product))
}

/// Whether the clause only grants a point: "the cache works, but it is hard to follow". What the speaker then says of
/// their own doing, as in "but I could not run the tests", takes nothing back.
fn is_conceded(clause: &Clause, sentence: &[Clause]) -> bool {
    let mut later = sentence.iter().skip_while(|other| !std::ptr::eq(*other, clause)).skip(1);
    later.next().is_some_and(|next| next.contrasts && next.tag(0) != Some(Tag::Me))
}

/// "Everything works", "it all works now", but not "all three buttons work" or "upload and download: all working".
fn is_about_everything(clause: &Clause, at: usize, sentence: &[Clause]) -> bool {
    let is_whole = |index: usize| {
        let word = clause.word(index).to_lowercase();
        let refers_back = word == "all" && !clause.has(Tag::Pronoun) && !std::ptr::eq(clause, &sentence[0]);
        clause.tag(index) == Some(Tag::All) && !refers_back && !listed("both each beide ambos ambas", &word)
    };
    let names_part = |tag: Tag| tag.is_content() || tag.is_check() || matches!(tag, Tag::Number(_) | Tag::Narrow);
    let has_exception = sentence.iter().any(|other| other.has(Tag::Except));
    matches!(clause.tokens[at].tag, Tag::Works | Tag::Work | Tag::Correctly)
        && ((0..clause.tokens.len()).any(is_whole) || clause.word(at).starts_with("一切"))
        && !clause.before(at).any(names_part)
        && !has_exception
}
