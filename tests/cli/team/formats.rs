//! The roster's parser and the merging of records, below the command line.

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
