//! Whether a finding is no longer true at a range's tip, because of what was done after its session. Pure.

use super::held::{Held, HeldFile, Tip};
use crate::{
    gate::{decide::Facts, lapse},
    judge::{scan, timeline::is_within},
    model::{Change, FileChange, FinalResult, Finding, Level, ReviewState, Rule, Subject, Version, id_of},
    paths::{self, Parts},
    runners, text,
    words::listed,
};

/// With one of these findings, a session's passing run shows nothing about another's work.
const DISCREDITING: [Rule; 3] = [Rule::WeakenedTests, Rule::GateTampering, Rule::RecordingGap];

pub(super) struct Reason {
    pub why: String,
    /// The session that settled it.
    pub by: Option<String>,
}

pub(super) fn reason(finding: &Finding, held: &Held, all: &[Held], tip: &Tip, facts: &Facts) -> Option<Reason> {
    let plain = |why: &str| Reason { why: why.to_owned(), by: None };
    if let Some(kind) = &finding.check {
        if !held.files.is_empty() && held.files.iter().all(is_taken_back) {
            return Some(plain("the change was taken back"));
        }
        let later = all.iter().find(|later| passes_after(kind, held, later, tip))?;
        let session = &later.card.assessment.session;
        let why = format!("the {kind} passed later, in session {}", text::clip(session, 40));
        return Some(Reason { why, by: Some(session.clone()) });
    }
    // Git keeps a secret that a later commit removes.
    let is_diff = finding.rule.subject() == Subject::Diff && finding.rule != Rule::SecretInCode;
    let file = held.file(finding.path.as_deref().filter(|_| is_diff)?).filter(|file| !file.is_opaque())?;
    if is_taken_back(file) {
        return Some(plain("the change was taken back"));
    }
    // Only a rule that finds it again in the commits can tell that it is gone from the tip.
    let found_in = |version| finds(finding.rule, file, version, tip, facts);
    let is_repaired = !file.is_intact(tip.contents)
        && file.now.is_some()
        && !file.moved
        && found_in(file.now) == Some(false)
        && file.committed.iter().any(|&version| found_in(version) == Some(true));
    is_repaired.then(|| plain("a later commit repaired it"))
}

/// Whether the file ends as it was both before the range and before the session, with nothing moved out of it.
fn is_taken_back(file: &HeldFile) -> bool {
    !file.is_opaque() && file.now == file.before && file.file.forms().any(|form| form.before == file.now) && !file.moved
}

/// Whether a rule finds anything in the file's way from before the range to a version. `None` if that cannot be told.
pub(super) fn finds(rule: Rule, file: &HeldFile, after: Option<Version>, tip: &Tip, facts: &Facts) -> Option<bool> {
    let change = [Change { path: file.file.path.clone(), before: file.before, after }];
    let findings = scan::scan(&change, &[], tip.contents.blobs, &facts.rules, &facts.allow).ok()?;
    Some(findings.iter().any(|finding| finding.rule == rule && finding.settled.is_none()))
}

/// Whether another session's checks of a kind passed on a session's work as the tip has it, and ran all that had failed.
fn passes_after(kind: &str, held: &Held, later: &Held, tip: &Tip) -> bool {
    let [own, theirs] = [held, later].map(|it| it.card.assessment.results.iter().filter(|result| result.kind == kind));
    let discredits = |finding: &Finding| finding.severity > Level::Low && DISCREDITING.contains(&finding.rule);
    if std::ptr::eq(held, later)
        || !later.card.trusted
        || later.card.review == ReviewState::Flagged
        || later.card.findings.iter().any(discredits)
        || theirs.clone().any(|result| !result.passed)
        || held.files.is_empty()
        || held.files.iter().any(HeldFile::is_opaque)
    {
        return false;
    }
    let failures = own.filter(|result| !result.passed);
    let since =
        failures.clone().map(|failure| failure.at).chain(held.files.iter().filter_map(HeldFile::last_edit)).max();
    let passes: Vec<&FinalResult> =
        theirs.filter(|pass| Some(pass.at) > since && ran_on(pass, held, later, tip)).collect();
    let repeats = |failure: &FinalResult, pass: &FinalResult| {
        (&pass.runner, &pass.suite, &pass.package) == (&failure.runner, &failure.suite, &failure.package)
            && pass.total.zip(failure.total).is_none_or(|(now, then)| now >= then)
    };
    let mut code = held.files.iter().map(|held| held.file.path.as_str()).filter(|path| paths::is_code(path));
    !passes.is_empty()
        && match failures.clone().next() {
            Some(_) => failures.clone().all(|failure| passes.iter().any(|pass| repeats(failure, pass))),
            None => code.all(|path| passes.iter().any(|pass| reaches(pass, path))),
        }
}

fn reaches(pass: &FinalResult, path: &str) -> bool {
    (pass.package.is_empty() || is_within(path, &pass.package))
        && runners::sources(&pass.runner).is_none_or(|sources| listed(sources, Parts::of(path).extension()))
}

/// Whether a later session's pass ran on a session's work as the tip has it, and its own edits stand there too.
fn ran_on(pass: &FinalResult, held: &Held, later: &Held, tip: &Tip) -> bool {
    let (earlier, theirs, contents) = (&held.card.assessment, &later.card.assessment, tip.contents);
    let stands = |file: &FileChange| {
        file.is_traceable() && tip.version(&file.path).is_some_and(|now| lapse::stands(file, now, contents))
    };
    if !theirs.files.iter().filter(|file| paths::affects_checks(&file.path)).all(stands) {
        return false;
    }
    let tested = held.files.iter().map(|file| contents.in_tree(pass.tree?, &file.file.path));
    if let Some(tested) = tested.collect::<Option<Vec<_>>>() {
        return held.files.iter().zip(tested).all(|(file, tested)| {
            let hunks = file.hunks_in(tested, contents);
            let is_there = !hunks.is_empty() || later.file(&file.file.path).is_some();
            tested == file.now || (is_there && hunks == file.hunks_in(file.now, contents))
        });
    }
    // This clone lacks the snapshot, so the records must show that the later session went on from the earlier.
    let goes_on = |file: &HeldFile| {
        let next = later.file(&file.file.path).into_iter().flat_map(|next| next.file.forms());
        next.into_iter().any(|next| file.file.forms().any(|form| id_of(form.after) == id_of(next.before)))
    };
    let after_it = tip.range.commits.iter().skip(held.commits.last().copied().unwrap_or(usize::MAX));
    let began_after = after_it.map(|commit| commit.id).any(|commit| Some(commit) == theirs.head);
    let in_its_place = earlier.owner == theirs.owner && theirs.branches.iter().any(|it| earlier.branches.contains(it));
    !later.files.is_empty() && (began_after || in_its_place || held.files.iter().any(goes_on))
}

/// Whether the tip still has the branch whose approval settled a session's flag. In that session's files every approved
/// line must stand. Elsewhere the work may have gone on, so long as none of it was taken out again.
pub(super) fn repair_stands(repair: &[FileChange], held: &Held, tip: &Tip) -> bool {
    repair.iter().all(|file| {
        let (path, Some(now)) = (file.path.as_str(), tip.version(&file.path)) else { return false };
        let is_flagged = held.card.assessment.files.iter().any(|own| own.path == path);
        let stands = |hunk| {
            lapse::is_kept(path, hunk, now, tip.contents)
                || !(is_flagged || lapse::is_absent(path, hunk, &[], now, tip.contents))
        };
        file.segments.iter().all(|segment| match segment.hunks.as_slice() {
            _ if segment.after == now => true,
            [] => !is_flagged && segment.before != now,
            hunks => hunks.iter().all(stands),
        })
    })
}
