//! Cards as Markdown, in which text from agents and users stays text.

use super::Card;
use crate::{
    model::{Assessment, Experiment, FileChange, Finding, Proofs, ReviewState},
    text,
};

/// How many files of a card are listed.
const MAX_FILES: usize = 30;

/// One line that no terminal or CI log acts on. GitHub's runner obeys `##[command]` anywhere in a line.
pub fn inert(text: &str) -> String {
    text::printable(text).replace("##[", "## [")
}

/// Text as a code span, inside which nothing is markup, a link or a mention. It is safe in a table cell too.
pub fn literal(text: &str) -> String {
    let text = inert(&text::clip(text, 400)).replace('|', "\u{2223}").replace('`', "'").replace('<', "\u{2039}");
    if text.is_empty() { text } else { format!("`{text}`") }
}

pub fn table<const N: usize>(head: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: String = rows.into_iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
    if rows.is_empty() { rows } else { format!("\n| {} |\n|{}\n{rows}", head.join(" | "), "---|".repeat(N)) }
}

pub fn report(cards: &[Card]) -> String {
    let count = |state| cards.iter().filter(|card| card.review == state).count();
    let [pending, flagged, approved] = [ReviewState::Pending, ReviewState::Flagged, ReviewState::Approved].map(count);
    let total = text::count(cards.len(), "session");
    let sections: String = cards.iter().map(|one| format!("\n## {}", card(one))).collect();
    format!("# Agent sessions\n\n{total}: {pending} pending, {flagged} flagged, {approved} approved.\n{sections}")
}

/// A title line, then the card's tables.
pub fn card(card: &Card) -> String {
    let assessment = &card.assessment;
    let by = card.verdict.as_ref().map(|verdict| {
        let note = verdict.note.as_deref().map(|note| format!(": {}", literal(note))).unwrap_or_default();
        format!(" by {}{note}", literal(&verdict.reviewer))
    });
    let review = match card.lapsed() {
        Some(_) => "Changed since it was approved".to_owned(),
        None => format!("Review: {}", card.review),
    };
    let failing = if card.ends_failing() { " **It ended on a failed check.**" } else { "" };
    let trust = if card.trusted { "" } else { " Untrusted: signed by an unknown key." };
    let caveat = assessment.observed.caveat().map(|caveat| format!(" {caveat}")).unwrap_or_default();
    let (Assessment { claims, .. }, files) = (assessment, assessment.listed_files());
    let claims = claims.iter().map(|claim| [literal(&claim.text), claim.status.to_string(), literal(&claim.evidence)]);
    let row =
        |level: &str, finding: &Finding| [level.to_owned(), finding.rule.to_string(), literal(&finding.described())];
    let findings = card.findings.iter().map(|finding| row(finding.severity.as_str(), finding));
    let settled = card.settled.iter().map(|finding| row("settled", finding));
    let dismissed = card.dismissed.iter().map(|(finding, _)| row("dismissed", finding));
    let (listed, rest) = files.split_at(files.len().min(MAX_FILES));
    let name = |file: &FileChange| {
        file.from.iter().chain([&file.path]).map(|path| literal(path)).collect::<Vec<_>>().join(" → ")
    };
    let files = listed.iter().map(|file| [name(file), file.added.to_string(), file.removed.to_string()]);
    let more = (!rest.is_empty()).then(|| [format!("and {} more", rest.len()), String::new(), String::new()]);
    format!(
        "{}: session {}\n\n{} run by {}, {}. {review}{}.{failing}{trust}{caveat}\n{}{}{}{}{}{}",
        card.level.as_str().to_uppercase(),
        literal(&assessment.session),
        literal(&assessment.agent),
        literal(&assessment.owner),
        assessment.updated.strftime("%Y-%m-%d %H:%M UTC"),
        by.unwrap_or_default(),
        table(["Since the approval", "What"], since_approval(card)),
        table(["The agent said", "Status", "Evidence"], claims),
        table(["Level", "Rule", "Finding"], findings),
        experiments(&assessment.proofs),
        table(["History", "Rule", "Finding"], settled.chain(dismissed)),
        table(["File", "Added", "Removed"], files.chain(more)),
    )
}

/// The session's own experiments, and those on its branch if they differ.
fn experiments(proofs: &Proofs) -> String {
    let listed = |title: &str, experiments: &[Experiment]| {
        let rows = experiments.iter().map(|it| [format!("`{}`", it.name), it.result.to_string(), literal(&it.detail)]);
        table([title, "Result", "Detail"], rows)
    };
    let branch = proofs.branch.as_ref().filter(|branch| branch.experiments != proofs.experiments).map(|branch| {
        listed(&format!("On the branch as of {}", branch.at.strftime("%Y-%m-%d %H:%M UTC")), &branch.experiments)
    });
    listed("Experiment", &proofs.experiments) + &branch.unwrap_or_default()
}

/// What has reopened a card.
fn since_approval(card: &Card) -> Vec<[String; 2]> {
    let Some(approval) = card.lapsed() else { return Vec::new() };
    let edited =
        card.assessment.files.iter().filter(|file| file.segments.iter().any(|segment| segment.at > approval.at));
    let edited = edited.take(MAX_FILES).map(|file| ["edited".to_owned(), literal(&file.path)]);
    let found = card.findings.iter().filter(|finding| card.is_new(finding));
    edited.chain(found.map(|finding| [format!("new {}", finding.rule), literal(&finding.detail)])).collect()
}
