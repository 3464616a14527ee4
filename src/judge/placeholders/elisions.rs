//! Comments that stand for code which was left out, as in an answer in a chat.

use super::{Kind, Lines, Placeholder, hunks};
use crate::{
    judge::{
        syntax::pattern::Pattern,
        weakened::{Changed, quote},
    },
    text,
};

/// A longer comment explains something.
const MAX_WORDS: usize = 12;

static COMMENT: Pattern = Pattern::new(r"^(?:\#|//|\{?/\*|<!--|--\ |\.\.\.\ |(?:pass|\.\.\.)\s+\#)");
static ELLIPSIS: Pattern = Pattern::new(r"^\W*(?:\.\.\.|\xE2\x80\xA6)");
/// Which code is meant, and that it is not shown.
static LEFT_OUT: Pattern = Pattern::new(
    r"(?i)\b(?:rest|remainder|remaining|other|existing|previous|original|everything|all|same)\b.*
          \b(?:unchanged|the\ same|as\ before|as\ is|omitted|elided|here|untouched)\W*$
      | \bfor\ brevity\b | ^\W*(?:same\ as\ before|unchanged|no\ changes?(?:\ \w+)?|truncated|snip)\W*$
      | ^\W*(?:the\ )?(?:rest\ of(?:\ the)?|keep(?:\ the)?\ existing|existing|remaining)
          \ (?:code|file|class|module|functions?|methods?|implementation|logic)\W*$",
);

pub(super) fn find<'a>(change: &Changed<'a>, all: &Lines) -> Option<Placeholder<'a>> {
    let (before, after) = change.before.zip(change.after)?;
    let is_elision = |line: &str| {
        COMMENT.matches(line)
            && line.split_whitespace().count() <= MAX_WORDS
            && (ELLIPSIS.matches(line) || LEFT_OUT.matches(line))
    };
    let [old, new] = [before, after].map(|text| text.lines().map(str::trim).collect::<Vec<_>>());
    if !new.iter().any(|line| is_elision(line)) {
        return None;
    }
    let is_code = |line: &&&str| line.contains(char::is_alphanumeric) && !COMMENT.matches(line);
    let elided = hunks(before, after).into_iter().filter_map(|(removed, added)| {
        let at = added.clone().find(|&at| is_elision(new[at]))?;
        let lost = old[removed].iter().filter(is_code).filter(|line| !all.remains(line)).count();
        (lost > new[added].iter().filter(is_code).count()).then_some((at, lost))
    });
    let elided: Vec<(usize, usize)> = elided.collect();
    let (at, lost) = (elided.first()?.0, elided.iter().map(|(_, lost)| lost).sum());
    let detail = format!("replaced {} of code by a comment: {}", text::count(lost, "line"), quote(new[at]));
    Some(Placeholder { path: change.path, line: at + 1, kind: Kind::Elision, detail, function: None, is_sure: true })
}
