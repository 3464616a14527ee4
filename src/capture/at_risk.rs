//! Measures what a risky command's targets hold, just before it runs.

use anyhow::Result;

use crate::{
    judge::timeline::{is_within, matcher},
    model::{AtRisk, Oid, TargetContents},
    repo::{Repo, Scan},
};

/// The part of a target before its first wildcard.
pub fn literal(target: &str) -> String {
    target.split('/').take_while(|part| !part.contains(['*', '?', '['])).collect::<Vec<_>>().join("/")
}

pub fn measure(repo: &Repo, head: Option<Oid>, scan: &Scan, targets: Vec<String>) -> Result<AtRisk> {
    let head = repo.objects.tree_of(head)?;
    let untracked: std::collections::HashSet<&String> = scan.untracked.iter().collect();
    let differing = repo.objects.diff(head, scan.tree)?.into_iter();
    let edited: Vec<String> = differing
        .filter(|file| file.after.is_some() && !untracked.contains(&file.path))
        .map(|file| file.path)
        .collect();
    let mut at_risk = AtRisk::new();
    for target in targets {
        let matches = matcher(&target);
        let mut cut = false;
        let mut listed = |paths: &[String]| -> Vec<String> {
            let mut found = paths.iter().filter(|path| matches(path.trim_end_matches('/')));
            let listed = found.by_ref().take(TargetContents::MAX_LISTED).cloned().collect();
            cut |= found.next().is_some();
            listed
        };
        let (edited, untracked, mut ignored) = (listed(&edited), listed(&scan.untracked), listed(&scan.ignored));
        let literal = literal(&target);
        // The walk does not enter an ignored directory, so a target inside one stands for itself.
        let inside_ignored =
            scan.ignored.iter().filter_map(|dir| dir.strip_suffix('/')).any(|dir| is_within(&literal, dir));
        if ignored.is_empty()
            && inside_ignored
            && let Ok(found) = repo.location.absolute(&literal)?.symlink_metadata()
        {
            ignored.push(if found.is_dir() && literal == target { format!("{target}/") } else { target.clone() });
        }
        let tracked = repo.objects.paths_below(head, &literal)?.iter().filter(|path| matches(path)).count();
        drop(matches);
        at_risk.insert(target, TargetContents { tracked, edited, untracked, ignored, cut });
    }
    Ok(at_risk)
}
