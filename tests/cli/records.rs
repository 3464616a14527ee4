//! Records and notes, read by other programs.

use crate::support::Repo;

#[test]
fn ssh_keygen_verifies_each_record_under_its_own_namespace() {
    let repo = Repo::new();
    repo.agent("s1").does_risky_work();
    repo.foreman("approve s1 -m 'Fine, naïve as it is'").exits(0);
    let note =
        repo.sh("git notes --ref foreman/records show \"$(echo 'git foreman session s1' | git hash-object --stdin)\"");
    assert_eq!(note.lines().count(), 2);
    for line in note.lines() {
        let (statement, signature) = line.split_once('\t').unwrap();
        let (key, namespace) = if statement.contains("\"review\":") {
            ("reviewer", "foreman-review")
        } else {
            ("recorder", "foreman-session")
        };
        repo.write(
            "../signature",
            &format!("-----BEGIN SSH SIGNATURE-----\n{signature}\n-----END SSH SIGNATURE-----\n"),
        );
        repo.sh(&format!("echo \"dev $(cat ~/.foreman/keys/{key}.pub)\" > ../signers"));
        let verify = |namespace: &str, bytes: &str| {
            repo.feed(&format!("ssh-keygen -Y verify -f ../signers -I dev -n {namespace} -s ../signature"), bytes).code
        };
        assert_eq!(verify(namespace, statement), 0);
        assert_ne!(verify("git", statement), 0);
        assert_ne!(verify(namespace, &statement.replace("s1", "s2")), 0);
    }
}

#[test]
fn commit_notes_read_well_and_follow_a_rewrite() {
    let repo = Repo::new();
    repo.agent("s1").changes_line(3).runs("pytest && git commit -qam Work").says("All tests pass.");
    let note = || repo.sh("git log -1 --notes=foreman/commits --format=%N");
    assert_eq!(
        note(),
        "Session s1 (claude-code)\n  Risk low, not reviewed; exact match\n  Claim, verified: \"All tests pass.\""
    );
    repo.sh("git commit -q --amend -m Reworded && git foreman approve s1");
    assert!(note().contains("Risk low, approved by dev <dev@example.com>; exact match"), "{}", note());
}

#[test]
fn of_two_verdicts_that_did_not_see_each_other_the_flag_wins() {
    let repo = Repo::new();
    repo.agent("s1").does_risky_work();
    let records = "refs/notes/foreman/records";
    repo.sh(&format!("git update-ref refs/notes/before {records} && git foreman flag s1 -m No && git update-ref refs/notes/flagged {records}"));
    // As in another clone, which has no copy of the flag.
    repo.sh(&format!(
        "rm -r .git/foreman/flags && git update-ref {records} refs/notes/before && git foreman approve s1"
    ));
    repo.sh(&format!("git notes --ref {records} merge -q -s cat_sort_uniq refs/notes/flagged"));
    repo.card("s1").review("flagged");
    repo.foreman("approve s1").exits(0);
    repo.card("s1").review("approved");
}

#[test]
fn a_long_session_keeps_one_account_in_its_note() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    for line in 1..=3 {
        agent.changes_line(line).says("Done.");
    }
    assert_eq!(repo.sh("git grep -h -c statement refs/notes/foreman/records"), "1");
}

#[test]
fn a_repository_in_format_1_opens_whole() {
    let scratch = Repo::unborn("");
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/format-1.tar.gz");
    scratch.feed("mkdir ../old && tar -xzf - -C ../old", std::fs::read(fixture).unwrap()).exits(0);
    let repo = scratch.at("../old/repo");
    let card = repo.card("cut").review("flagged").has("task", "Tidy up").claims(&["contradicted"]);
    card.rules(&["mass_rewrite", "failed_verification"]);
    repo.card("small").review("approved").level("high");
    repo.foreman("verify").exits(0);
    repo.foreman("brief").says("Put it back");
    repo.foreman("gate --range main..work").exits(1).says("session cut is flagged").never_says("small");
    repo.foreman("restore cut").exits(0);
    assert_eq!(repo.read("src/big.py").lines().count(), 100);

    repo.sh("git clone -q . ../clone");
    repo.as_user("ci").at("../clone").foreman("gate --range origin/main..HEAD").exits(1).says("Put it back");
}

/// The record of `s1` with some text replaced, and signed again as a later version would sign it.
fn resigned(repo: &Repo, namespace: &str, replacements: &[(&str, &str)]) -> String {
    let note = repo.sh(&format!("git notes --ref foreman/records show {NOTE}"));
    let json = note.lines().find(|line| line.contains("{\"session\":{")).unwrap().split('\t').next().unwrap();
    let json = replacements.iter().fold(json.to_owned(), |json, (old, new)| {
        assert!(json.contains(old), "{old} is not in {json}");
        json.replace(old, new)
    });
    let sign = format!("ssh-keygen -q -Y sign -n {namespace} -f ~/.foreman/keys/recorder | grep -v ^- | tr -d '\\n'");
    format!("{json}\t{}\n", repo.feed(&sign, &json).exits(0).all().trim())
}

const NOTE: &str = "$(echo 'git foreman session s1' | git hash-object --stdin)";

/// Leaves `s1` with only this note, as on a machine that did not record it.
fn replace_note(repo: &Repo, note: &str) {
    let replace = "rm -rf .git/foreman/sessions/* .git/foreman/cache; git notes --ref foreman/records add -f -F -";
    repo.feed(&format!("{replace} {NOTE}"), note).exits(0);
}

#[test]
fn a_later_versions_words_keep_their_names_and_count_as_no_success() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent.changes_line(3).writes(".github/workflows/ci.yml", "on: push\n").runs("pytest");
    agent.reports("npm publish", 0, "").says("All tests pass.");
    repo.commit("Work");
    let later = [
        ("sensitive_path", "next_years_rule"),
        ("\"kind\":\"tests\"", "\"kind\":\"benchmark\""),
        ("\"verified\"", "\"settled\""),
        ("\"result\":\"passed\"", "\"result\":\"flaky\""),
        ("\"kind\":\"publish\"", "\"kind\":\"release\""),
        ("\"owner\":", "\"observed\":\"replay\",\"experiments\":[],\"owner\":"),
    ];
    replace_note(&repo, &resigned(&repo, "foreman-session", &later));
    let card = repo.card("s1").level("high").rules(&["next_years_rule"]).claims(&["settled"]).checks(&["unknown"]);
    assert_eq!([card.each("claims", "kind"), card.each("checks", "kind")], [["benchmark"]; 2]);
    repo.foreman("verify").exits(0);
    repo.foreman("gate").exits(1).says("s1 is high").never_says("damaged");
    repo.foreman("gate --level critical").exits(0);
    repo.foreman("approve s1").exits(0);
    repo.push_passes();
}

#[test]
fn a_record_that_only_a_later_version_can_read_closes_the_gate_and_says_why() {
    let format_2 = ("\"version\":1", "\"version\":2");
    let cases: [(_, &[_], _); 4] = [
        ("foreman-session", &[format_2], "written in format 2 by a newer git foreman; upgrade"),
        ("foreman-v2", &[format_2, ("\"statement\"", "\"body\"")], "written in format 2"),
        ("foreman-comment", &[("{\"session\":{", "{\"comment\":{")], "a `comment` statement by a newer git foreman"),
        ("foreman-session", &[("\"medium\"", "\"grave\"")], "by a newer git foreman"),
    ];
    for (namespace, replacements, reason) in cases {
        let repo = Repo::new();
        repo.agent("s1").changes_line(3).says("Done.");
        repo.commit("Work");
        let line = resigned(&repo, namespace, replacements);
        replace_note(&repo, &line);
        repo.foreman("gate --level critical").exits(1).says(reason).never_says("damaged");
        repo.foreman("verify").exits(1).says(reason).never_says("tampered");
        replace_note(&repo, &line.replace("claude-code", "someone-else"));
        repo.foreman("gate --level critical").exits(1).says("is damaged");
    }
}

#[test]
fn a_journal_in_a_later_format_is_refused_by_name() {
    for start in ["\"version\":2,\"session\"", "\"version\":2,\"id\""] {
        let repo = Repo::new();
        repo.agent("s1").changes_line(3).says("Done.");
        repo.commit("Work");
        repo.replace(".git/foreman/sessions/s1.jsonl", "\"version\":1,\"session\"", start);
        repo.foreman("gate").exits(1).says("written in format 2 by a newer git foreman").never_says("damaged");
    }
}
