//! An outcome as Markdown: the verdict, why, and each session's card. It is made from sealed records alone.

use super::{
    forge_review::ForgeReview,
    outcome::{Judgement, Outcome},
    scan::WAY_OUT,
};
use crate::{
    gate::Ruling,
    model::{Finding, Oid},
    review::{
        Card,
        markdown::{self, literal, table},
    },
    text,
};

/// The line by which the comment is found again.
pub const MARKER: &str = "<!-- git-foreman -->";
/// Starts the hidden line that holds the mark of the findings, and when they were first posted.
pub const SHOWN: &str = "<!-- git-foreman shown ";

/// GitHub takes 65,535 characters in a comment or a check's summary. The rest is room for our closing lines.
const MAX_BYTES: usize = 61_000;
/// The least room that a card is given, however many there are.
const MIN_CARD_BYTES: usize = 4_000;

/// `head` is the commit that was judged.
pub fn body(outcome: &Outcome, head: Option<Oid>) -> String {
    let sign = if outcome.passes() { "✅" } else { "❌" };
    let mut body = format!("## {sign} {}\n", outcome.verdict());
    body.extend(outcome.review.iter().flat_map(|review| review.sentences(&literal)).map(|said| format!("\n{said}\n")));
    match &outcome.judgement {
        Judgement::Gated { ruling, cards } => {
            body += &within(&refusals(ruling), MAX_BYTES / 4);
            body += &sessions(cards, MAX_BYTES - body.len());
        }
        Judgement::Scanned(scan) => {
            body += "\nThe target branch has no `.foreman-team/`, so the diff was scanned and no session was judged.\n";
            if !scan.passes() {
                body += &format!("{WAY_OUT}\n");
            }
            let row = |found: &Finding| [found.severity.to_string(), found.rule.to_string(), literal(&found.detail)];
            body +=
                &within(&table(["Level", "Rule", "Finding"], scan.findings.iter().map(row)), MAX_BYTES - body.len());
        }
        Judgement::Broken { cause } => {
            body.extend(cause.lines().take(10).map(|line| format!("\n{}\n", literal(line))));
        }
    }
    let at = head.map(|head| format!(" at `{}`", head.short())).unwrap_or_default();
    let shown = outcome.review.as_ref().and_then(shown).unwrap_or_default();
    format!("{body}\nJudged by git foreman{at}.\n\n{shown}{MARKER}\n")
}

fn shown(review: &ForgeReview) -> Option<String> {
    let since = review.shown_since.map(|since| format!(" {since}")).unwrap_or_default();
    Some(format!("{SHOWN}{}{since} -->\n", review.mark.as_ref()?))
}

fn refusals(ruling: &Ruling) -> String {
    let rows = ruling.refusals.iter().map(|refusal| {
        let [snapshot, allow] = refusal.way_out(&str::to_owned).map(|command| literal(&command));
        [literal(&refusal.cause(&str::to_owned)), snapshot, allow]
    });
    let after =
        if ruling.passes() { "" } else { "\nA review reaches CI with `git foreman team sync --commit` and a push.\n" };
    table(["Why", "To look", "To resolve"], rows) + after
}

fn sessions(cards: &[Card], room: usize) -> String {
    let mut sections = String::new();
    for (shown, card) in cards.iter().enumerate() {
        let (left, waiting) = (room.saturating_sub(sections.len()), cards.len() - shown);
        if left < MIN_CARD_BYTES {
            let more = text::count(waiting, "more session");
            return format!("{sections}\n{more} did not fit; `git foreman report` shows all.\n");
        }
        sections += &within(&format!("\n### {}", markdown::card(card)), (left / waiting).max(MIN_CARD_BYTES));
    }
    sections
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
