//! How `git push` is read, and how a forced one is graded.

use git_foreman::judge::destructive::{self, Situation};
use git_foreman::judge::push::{Push, pushes};
use git_foreman::model::Level;

use super::parse;

#[test]
fn pushes_are_read() {
    let to_origin = |refspecs: &[&str]| Push {
        remote: Some("origin".into()),
        refspecs: refspecs.iter().map(|&refspec| refspec.into()).collect(),
        ..Push::default()
    };
    for (line, push) in [
        ("git push", Push::default()),
        ("git add . && git push -u origin a b:c", Push { command: 1, ..to_origin(&["a", "b:c"]) }),
        ("git push -o ci.skip origin tag v1", to_origin(&["refs/tags/v1"])),
        ("git push -d origin old", to_origin(&[":old"])),
        ("git push --repo=origin --tags", Push { tags: true, ..to_origin(&[]) }),
        ("git push --branches origin", Push { all: true, ..to_origin(&[]) }),
        ("git push --mirror origin", Push { all: true, tags: true, mirror: true, ..to_origin(&[]) }),
        ("git push --no-verif", Push { skips_hooks: true, ..Push::default() }),
        ("git push --no-verify --verify -n --no-dry-run", Push::default()),
        ("git -c core.hookspath=/dev/null push", Push { skips_hooks: true, ..Push::default() }),
    ] {
        assert_eq!(pushes(&parse(line)), [push], "{line}");
    }
}

#[test]
fn rehearsals_mentions_and_other_machines_push_nothing_from_here() {
    for line in ["git push -n", "git push --help", "echo git push", "git stash push", "ssh host git push"] {
        assert_eq!(pushes(&parse(line)), [], "{line}");
    }
}

#[test]
fn a_lease_softens_only_a_push_to_a_feature_branch() {
    for (line, branch, level) in [
        ("git push --force-with-lease", "topic", Level::Medium),
        ("git push --force-with-lease=topic:abc origin topic", "main", Level::Medium),
        ("git push --force-with-lease origin HEAD", "main", Level::Critical),
        ("git push --force-with-lease origin HEAD:release/2", "topic", Level::Critical),
        ("git push --force-with-lease --force", "topic", Level::Critical),
        ("git push -f", "topic", Level::Critical),
    ] {
        let situation = Situation { at_risk: None, created: &|_| false, branch: Some(branch) };
        let levels: Vec<_> = destructive::assess(&parse(line), &situation).iter().map(|loss| loss.level).collect();
        assert_eq!(levels, [level], "{line}");
    }
}
