//! What the sessions of a branch said and ran, as that stands at its tip.

use std::collections::BTreeSet;

use crate::{
    gate::{Part, Ruling, range::Range},
    judge,
    model::{Assessment, Change, Claim, ClaimKind, ClaimStatus, FileChange, Finding, Oid, Proofs},
    paths,
    repo::Repo,
    review::Card,
    store::packs,
};

/// One assessment for the whole branch, without findings.
pub(super) fn assess(repo: &Repo, name: &str, range: &Range, ruling: &Ruling, files: Vec<FileChange>) -> Assessment {
    let mut parts: Vec<&Part> = ruling.parts.iter().filter(|part| !part.card.assessment.unrecorded).collect();
    parts.sort_by_key(|part| part.card.assessment.started);
    let sessions = || parts.iter().map(|part| &part.card.assessment);
    let listed = |names: BTreeSet<String>| Vec::from_iter(names).join(", ");
    let authors = range.commits.iter().filter_map(|commit| Some(repo.credits(commit.id)?.author));
    let committed = range.commits.iter().filter_map(|commit| repo.commit_time(commit.id));
    let times: BTreeSet<_> = sessions().flat_map(|it| [it.started, it.updated]).chain(committed).collect();

    let is_code = |change: &Change| paths::affects_checks(&change.path) && !packs::is_pack(&change.path);
    let last_code = range.commits.iter().rposition(|commit| commit.changes.iter().any(is_code));
    let has_last_word = |part: &Part| part.is_exact && part.commits.last().copied() >= last_code;
    // Whether a snapshot has the code of the branch's files as the tip has it. `None` if this clone lacks it.
    let is_as_tested = |tree: Oid| {
        let same =
            |file: &FileChange| Some(repo.objects.version_at(tree, &file.path).ok()? == file.segments.last()?.after);
        let mut code = files.iter().filter(|file| paths::affects_checks(&file.path));
        code.try_fold(true, |all, file| Some(all && same(file)?))
    };
    let (mut passed, mut claims) = (BTreeSet::new(), Vec::new());
    for part in parts.iter().filter(|part| part.card.trusted) {
        let passes = part.card.assessment.results.iter().filter(|result| result.passed);
        let current = passes.filter(|pass| pass.tree.and_then(is_as_tested).unwrap_or(has_last_word(part)));
        passed.extend(current.map(|pass| pass.kind.as_str()));
    }
    for part in &parts {
        // A claim may rest on a narrow or earlier run, which records do not keep, so those of the last session to change code stand.
        let Card { assessment, findings, .. } = &part.card;
        for claim in &assessment.claims {
            let kind = judge::checked_by(claim.kind).as_str();
            let is_unkept = claim.origin.is_some() || !assessment.results.iter().any(|it| it.passed && it.kind == kind);
            let is_doubted = findings.iter().any(|finding| finding.check.as_deref() == Some(kind));
            let is_tested = passed.contains(kind) || (has_last_word(part) && is_unkept && !is_doubted);
            claims.extend(at_tip(claim, kind, part, is_tested));
        }
    }
    Assessment {
        session: name.to_owned(),
        agent: listed(sessions().map(|it| it.agent.clone()).collect()),
        owner: listed(sessions().map(|it| it.owner.clone()).chain(authors).collect()),
        branches: vec![name.to_owned()],
        head: Some(range.tip),
        started: times.first().copied().unwrap_or_default(),
        updated: times.last().copied().unwrap_or_default(),
        claims,
        proofs: proofs(repo, range, &parts, has_last_word),
        checks: sessions().flat_map(|it| it.checks.clone()).collect(),
        waits: sessions().flat_map(|it| it.waits.clone()).collect(),
        shipped: sessions().flat_map(|it| it.shipped.clone()).collect(),
        files,
        ..Assessment::default()
    }
}

/// The latest proof of the branch's code as it is. A session's own will do if the branch holds just that session's work.
fn proofs(repo: &Repo, range: &Range, parts: &[&Part], has_last_word: impl Fn(&Part) -> bool) -> Proofs {
    let is_current =
        |tree| repo.objects.tree_of(Some(range.tip)).is_ok_and(|tip| repo.objects.have_same_code(tree, tip));
    let trusted = parts.iter().filter(|part| part.card.trusted);
    let proved = trusted.filter_map(|part| part.card.assessment.proofs.branch.as_ref());
    match (proved.filter(|proof| is_current(proof.tree)).max_by_key(|proof| proof.at).cloned(), parts) {
        (Some(proof), _) => Proofs { experiments: proof.experiments, unnoticed: proof.unnoticed, branch: None },
        (None, [only]) if only.card.trusted && only.is_complete && has_last_word(only) => {
            only.card.assessment.proofs.clone()
        }
        _ => Proofs::default(),
    }
}

/// A claim as it stands for the branch. One whose finding is settled is history, and one that was verified on other
/// code is stale.
fn at_tip(claim: &Claim, kind: &str, part: &Part, is_tested: bool) -> Option<Claim> {
    let is_about_it = |finding: &Finding| finding.check.as_deref() == Some(kind);
    let is_settled = part.card.settled.iter().any(is_about_it) && !part.card.findings.iter().any(is_about_it);
    match claim.status {
        _ if claim.kind == ClaimKind::Action => Some(claim.clone()),
        ClaimStatus::Verified if !is_tested => {
            let evidence = format!("{}, but not on the code that the branch has now", claim.evidence);
            Some(Claim { status: ClaimStatus::Stale, evidence, ..claim.clone() })
        }
        ClaimStatus::Verified => Some(claim.clone()),
        _ => (!is_settled).then(|| claim.clone()),
    }
}
