//! Partial clones, which fetch objects as they are needed.

use super::{all_works_in, clone};
use crate::support::{Repo, fake_token};

/// A team's project with shared records, and a branch `side` whose first commit has files that no checkout holds.
fn origin() -> Repo {
    let repo = Repo::new();
    repo.sh("git foreman team join && echo {} > .foreman-team/policy.json && git add -A && git commit -qm Team && git push -q");
    repo.agent("earlier").changes_line(20).runs("pytest");
    repo.sh("git commit -qam Earlier && git foreman team sync --commit && git push -q && git switch -qc side");
    repo.sh("for n in 1 2; do echo $n >> tests/test_app.py; git commit -qam $n; done && git push -q origin side");
    repo.sh("git foreman flag earlier -m 'From afar' && git foreman team sync --notes");
    repo
}

#[test]
fn what_the_clone_left_out_is_fetched() {
    for options in ["--filter=blob:none", "--filter=tree:0", "--filter=blob:none --sparse"] {
        let repo = clone(&origin(), options);
        repo.sh("git merge -q --ff-only origin/side");
        all_works_in(&repo);
        repo.sh("git foreman team sync --commit --notes && git grep -q s1 HEAD -- .foreman-team/packs");
        assert_eq!(repo.sh("git diff --name-only --diff-filter=D HEAD~1 HEAD"), "", "{options}");
        repo.foreman("brief").exits(0).says("From afar");
    }
}

#[test]
fn a_secret_that_cannot_be_fetched_is_not_taken_for_absent() {
    let origin = origin();
    origin.write("src/key.py", &format!("token = '{}'\n", fake_token(1)));
    origin.commit("Key");
    origin.sh("git push -q --no-verify origin side");
    let repo = clone(&origin, "--filter=blob:none");
    repo.sh("mv ../remote.git ../away.git");
    repo.foreman("gate --range main..origin/side").exits(1).says("is not in this clone");
    repo.sh("mv ../away.git ../remote.git");
    repo.foreman("gate --range main..origin/side").exits(1).says("secret_in_code");
}
