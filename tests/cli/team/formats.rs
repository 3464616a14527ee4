//! The team's formats: the roster's parser, the merging of records, and what an earlier version set up.

use git_foreman::{
    model::{Assessment, Review},
    store::{
        home::Home,
        keys::{OwnKey, Role, Signer},
        packs,
        records::{self, Record, Statement},
        roster::Roster,
    },
};

use super::*;

fn scratch_home() -> (tempfile::TempDir, Home) {
    let scratch = tempfile::tempdir().unwrap();
    let dir = scratch.path().to_owned();
    (scratch, Home { dir })
}

#[test]
fn a_roster_line_is_read_as_openssh_reads_it() {
    let (_scratch, home) = scratch_home();
    let key = OwnKey::all(&home, Role::Reviewer).unwrap().remove(0).key;
    let signer = |start: &str| {
        let roster = Roster::parse(&format!("# Ours\r\n\r\n  {start} {key} a \"comment\r\n"))?;
        anyhow::Ok(roster.signer("foreman-review", &key, "2025-06-01T12:00:00Z".parse()?).map(str::to_owned))
    };
    for (start, counts) in [
        ("Dev@example.com", true),
        ("\"dev@example.com,other@example.com\"\t", true),
        ("dev@example.com NAMESPACES=\"git,foreman-*\"", true),
        ("dev@example.com namespaces=\"git\"", false),
        ("dev@example.com namespaces=\"*,!foreman-review\"", false),
        ("dev@example.com valid-after=20250101,valid-before=\"202506011201Z\"", true),
        ("dev@example.com valid-before=20250601Z", false),
        ("dev@example.com valid-after=\"20260101\"", false),
    ] {
        assert_eq!(signer(start).unwrap().as_deref(), counts.then_some("dev@example.com"), "{start}");
    }
    for bad in
        ["dev@example.com cert-authority", "dev@example.com valid-before=soon", "Dev Eloper <dev@example.com>", ""]
    {
        assert_eq!(signer(bad).unwrap_err().to_string(), "line 3", "{bad}");
    }
}

#[test]
fn union_is_the_same_in_any_order_and_a_pack_notices_any_change() {
    let (_scratch, home) = scratch_home();
    let signers = Role::ALL.map(|role| Signer::load(&home, role).unwrap());
    let statements = (1..=3).flat_map(|position| {
        let account = Statement::Session(Assessment { position, ..Assessment::default() });
        [(account, &signers[0]), (Statement::Review(Review { position, ..Review::default() }), &signers[1])]
    });
    let mut lines: Vec<Vec<u8>> =
        statements.map(|(statement, signer)| Record::sign(statement, signer).unwrap().line).collect();
    let expected = records::join([1, 3, 4, 5].map(|index| lines[index].as_slice()));
    let mut rng = fastrand::Rng::with_seed(4);
    for _ in 0..10 {
        rng.shuffle(&mut lines);
        let merged = |lines: &[Vec<u8>]| lines.iter().fold(Vec::new(), |note, line| records::union(&note, line));
        let (ours, theirs) = (merged(&lines[..rng.usize(3..=6)]), merged(&lines[rng.usize(..=3)..]));
        assert_eq!(records::union(&ours, &theirs), expected);
    }
    let (path, content) = packs::assemble(records::lines(&expected));
    assert_eq!(packs::open(&path, &content).unwrap().len(), 4);
    for _ in 0..30 {
        let mut changed = content.clone();
        changed[rng.usize(..content.len())] ^= 0x40;
        assert!(packs::open(&path, &changed).is_err());
    }
}

#[test]
fn a_team_that_the_first_release_set_up_goes_on_with_packs_alone() {
    let scratch = Repo::unborn("");
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/format-1.tar.gz");
    scratch.feed("mkdir ../old && tar -xzf - -C ../old", std::fs::read(fixture).unwrap()).exits(0);
    let old = scratch.at("../old/repo");
    assert_eq!(old.read(POLICY), POLICY_BEFORE_SHARING);
    old.sh("git push -q ../../remote.git main work:pr");
    ci(&old).exits(1).says("session cut is flagged: Put it back").never_says("small");

    // The fixture has no private keys, so this member's are put on the main branch by hand.
    let peer = clone_for(&old, "peer");
    peer.sh("git foreman team join && git commit -qam Join && git push -q --no-verify && git switch -q pr");
    assert_eq!(peer.sh("git diff --name-only origin/main~ origin/main"), ROSTER);
    peer.foreman("approve cut").exits(0).never_says("Sent").never_says("until you push");
    ci(&old).exits(1).says("session cut is flagged");
    peer.sh("git foreman team sync --commit && git push -q");
    ci(&old).exits(0).says("2 sessions");

    peer.agent("s1").writes("notes.txt", "Text\n").says("Done.");
    peer.commit("Notes");
    peer.run("git push -q").exits(0).says("lacks records that CI will need, of session s1");
    assert_eq!(peer.sh("git ls-remote origin 'refs/notes/*'"), "");
}
