//! Cards as Markdown, in which text from agents and users stays text.

use std::collections::BTreeMap;

use super::Card;
use crate::{
    model::{CheckResult, Experiment, FileChange, Finding, Proofs, ReviewState},
    text,
};

/// How many files of a card are listed.
const MAX_FILES: usize = 30;
const NEWS: [&str; 2] = ["Since the approval", "What"];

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
    let title = assessment.title.as_deref().map(|title| format!(", {}", literal(title))).unwrap_or_default();
    let tables = [
        since_approvals(std::slice::from_ref(card)),
        claims(card),
        findings(&card.findings),
        checks(card),
        experiments(&assessment.proofs),
        history(card),
        files(card),
    ];
    format!(
        "{}: session {}{title}\n\n{} run by {}, {}. {}.{}\n{}",
        card.level.as_str().to_uppercase(),
        literal(&assessment.session),
        literal(&assessment.agent),
        literal(&assessment.owner),
        assessment.updated.strftime("%Y-%m-%d %H:%M UTC"),
        review(card),
        caveats(card),
        tables.concat(),
    )
}

/// Where its review stands.
pub fn review(card: &Card) -> String {
    match card.lapsed() {
        Some(_) => format!("Changed since it was approved{}", by(card)),
        None => format!("Review: {}{}", card.review, by(card)),
    }
}

/// " by" the reviewer, with their note.
pub fn by(card: &Card) -> String {
    let Some(verdict) = &card.verdict else { return String::new() };
    let note = verdict.note.as_deref().map(|note| format!(": {}", literal(note))).unwrap_or_default();
    format!(" by {}{note}", literal(&verdict.reviewer))
}

/// Sentences that qualify a card, each after a space.
pub fn caveats(card: &Card) -> String {
    let failing = card.ends_failing().then_some("**It ended on a failed check.**");
    let trust = (!card.trusted).then_some("Untrusted: signed by an unknown key.");
    [failing, trust, card.assessment.observed.caveat()].iter().flatten().map(|caveat| format!(" {caveat}")).collect()
}

pub fn claims(card: &Card) -> String {
    let claims = card.assessment.claims.iter();
    let rows = claims.map(|claim| [literal(&claim.text), claim.status.to_string(), literal(&claim.evidence)]);
    table(["The agent said", "Status", "Evidence"], rows)
}

fn finding_row(level: &str, finding: &Finding) -> [String; 3] {
    [level.to_owned(), finding.rule.to_string(), literal(&finding.described())]
}

pub fn findings(findings: &[Finding]) -> String {
    table(["Level", "Rule", "Finding"], findings.iter().map(|finding| finding_row(finding.severity.as_str(), finding)))
}

/// The findings that are settled or dismissed.
pub fn history(card: &Card) -> String {
    let settled = card.settled.iter().map(|finding| finding_row("settled", finding));
    let dismissed = card.dismissed.iter().map(|(finding, _)| finding_row("dismissed", finding));
    table(["History", "Rule", "Finding"], settled.chain(dismissed))
}

/// Each command's last run, failures first, and how often it failed before.
pub fn checks(card: &Card) -> String {
    let mut by_command = BTreeMap::<_, Vec<_>>::new();
    card.assessment.checks.iter().for_each(|run| by_command.entry(&run.command).or_default().push(run));
    let mut commands: Vec<_> = by_command.values().filter_map(|runs| runs.split_last()).collect();
    commands.sort_by_key(|(last, _)| last.result != CheckResult::Failed);
    let rows = commands.into_iter().map(|(last, earlier)| {
        let result = if last.result == CheckResult::Failed { "**failed**".to_owned() } else { last.result.to_string() };
        let counts = last.counts().map(|counts| format!(" ({counts})")).unwrap_or_default();
        let note = last.note.as_deref().map(|note| format!("; {}", literal(note))).unwrap_or_default();
        let failures = earlier.iter().filter(|run| run.result == CheckResult::Failed).count();
        let failures = if failures > 0 { text::count(failures, "failed run") } else { String::new() };
        [literal(&last.command), format!("{result}{counts}{note}"), failures]
    });
    table(["Command", "Last run", "Before that"], rows)
}

pub fn files(card: &Card) -> String {
    let files = card.assessment.listed_files();
    let (listed, rest) = files.split_at(files.len().min(MAX_FILES));
    let name = |file: &FileChange| {
        file.from.iter().chain([&file.path]).map(|path| literal(path)).collect::<Vec<_>>().join(" → ")
    };
    let files = listed.iter().map(|file| [name(file), file.added.to_string(), file.removed.to_string()]);
    let more = (!rest.is_empty()).then(|| [format!("and {} more", rest.len()), String::new(), String::new()]);
    table(["File", "Added", "Removed"], files.chain(more))
}

/// The session's own experiments, and those on its branch if they differ.
pub fn experiments(proofs: &Proofs) -> String {
    let listed = |title: &str, experiments: &[Experiment]| {
        let rows = experiments.iter().map(|it| [format!("`{}`", it.name), it.result.to_string(), literal(&it.detail)]);
        table([title, "Result", "Detail"], rows)
    };
    let branch = proofs.branch.as_ref().filter(|branch| branch.experiments != proofs.experiments).map(|branch| {
        listed(&format!("On the branch as of {}", branch.at.strftime("%Y-%m-%d %H:%M UTC")), &branch.experiments)
    });
    listed("Experiment", &proofs.experiments) + &branch.unwrap_or_default()
}

/// What has reopened a card, given the files that changed since its approval.
pub fn news(card: &Card, edited: &[FileChange]) -> String {
    table(NEWS, news_rows(card, edited.iter()))
}

/// What has reopened the cards of some sessions.
pub fn since_approvals(cards: &[Card]) -> String {
    let lapsed = cards.iter().filter_map(|card| Some((card, card.lapsed()?.at)));
    let rows = lapsed.flat_map(|(card, approved)| {
        let is_edited = move |file: &&FileChange| file.segments.iter().any(|segment| segment.at > approved);
        news_rows(card, card.assessment.files.iter().filter(is_edited))
    });
    table(NEWS, rows)
}

fn news_rows<'a>(card: &Card, edited: impl Iterator<Item = &'a FileChange>) -> Vec<[String; 2]> {
    let edited = edited.take(MAX_FILES).map(|file| ["edited".to_owned(), literal(&file.path)]);
    let found = card.findings.iter().filter(|finding| card.is_new(finding));
    edited.chain(found.map(|finding| [format!("new {}", finding.rule), literal(&finding.detail)])).collect()
}
