//! An outcome as Markdown: the verdict, why, what to do next, and the branch's card. It is made from sealed records alone.

mod evidence;
mod next;
mod reasons;

use super::{
    forge_review::ForgeReview,
    outcome::{Judgement, Outcome},
};
use crate::{
    model::{Finding, Oid},
    review::markdown::{self, literal},
    text,
};

/// The line by which the comment is found again.
pub const MARKER: &str = "<!-- git-foreman -->";
/// Starts the hidden line that holds the mark of the findings, and when they were first posted.
pub const SHOWN: &str = "<!-- git-foreman shown ";

/// GitHub takes 65,535 characters in a comment or a check's summary. The rest is room for our closing lines.
const MAX_BYTES: usize = 61_000;

/// `head` is the commit that was judged.
pub fn body(outcome: &Outcome, head: Option<Oid>) -> String {
    let sign = if outcome.passes() { "✅" } else { "❌" };
    let reviews = outcome.review.iter().flat_map(|review| review.sentences(&literal));
    let mut sections = vec![format!("## {sign} {}\n", outcome.verdict()), paragraphs(reviews)];
    let next = section("What to do next", list(next::steps(outcome)));
    match &outcome.judgement {
        Judgement::Gated { ruling, cards, branch } => {
            sections.extend([list(reasons::of(ruling, cards)), next]);
            match branch {
                Some(branch) => sections.extend(evidence::sections(branch, cards)),
                None => sections.push(cards.iter().map(|card| format!("\n### {}", markdown::card(card))).collect()),
            }
        }
        Judgement::Scanned(scan) => {
            let why = "The target branch has no `.foreman-team/`, so the diff was scanned and no session was judged.";
            let findings = |title, findings: &[Finding]| section(title, markdown::findings(findings));
            sections.extend([paragraphs([why.to_owned()]), findings("Findings", &scan.findings), next]);
            sections.push(findings("Accepted by the review", &scan.approved));
        }
        Judgement::Broken { cause } => sections.push(paragraphs(cause.lines().take(10).map(literal))),
    }
    let at = head.map(|head| format!(" at `{}`", head.short())).unwrap_or_default();
    let shown = outcome.review.as_ref().and_then(shown).unwrap_or_default();
    format!("{}\nJudged by git foreman{at}.\n\n{shown}{MARKER}\n", fitted(&sections))
}

fn shown(review: &ForgeReview) -> Option<String> {
    let since = review.shown_since.map(|since| format!(" {since}")).unwrap_or_default();
    Some(format!("{SHOWN}{}{since} -->\n", review.mark.as_ref()?))
}

fn section(title: &str, content: String) -> String {
    if content.is_empty() { content } else { format!("\n### {title}\n{content}") }
}

fn paragraphs(all: impl IntoIterator<Item = String>) -> String {
    all.into_iter().map(|paragraph| format!("\n{paragraph}\n")).collect()
}

fn list(items: Vec<String>) -> String {
    let items: String = items.iter().map(|item| format!("- {item}\n")).collect();
    if items.is_empty() { items } else { format!("\n{items}") }
}

/// Short sections stay whole, and the long ones share the room that is left.
fn fitted(sections: &[String]) -> String {
    let mut lengths: Vec<usize> = sections.iter().map(String::len).collect();
    lengths.sort_unstable();
    let (mut room, mut share) = (MAX_BYTES, MAX_BYTES);
    for (done, length) in lengths.into_iter().enumerate() {
        share = room / (sections.len() - done);
        if length > share {
            break;
        }
        room -= length;
    }
    sections.iter().map(|section| within(section, share)).collect()
}

/// Cut after a whole line, so that no code span is left open.
fn within(markdown: &str, room: usize) -> String {
    if markdown.len() <= room {
        return markdown.to_owned();
    }
    let end = markdown[..markdown.floor_char_boundary(room)].rfind('\n').map_or(0, |newline| newline + 1);
    let (kept, rest) = markdown.split_at(end);
    format!("{kept}\n{} did not fit.\n", text::count(rest.lines().count(), "more line"))
}
