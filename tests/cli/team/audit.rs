//! `blame`, `manifest`, `verify` and `shipped`.

use serde_json::{Value, json};
use ssh_key::encoding::base64::{Base64, Encoding};

use super::*;
use crate::support::{fake_token, module};

/// The lines that have a session, as "LINE SESSION REVIEW".
fn blamed(repo: &Repo, path: &str) -> Vec<String> {
    let lines = repo.foreman(&format!("blame --json {path}")).exits(0).json();
    let by_agents = lines.as_array().unwrap().iter().filter(|line| !line["session"].is_null());
    by_agents.map(|line| format!("{} {} {}", line["line"], line["session"], line["review"]).replace('"', "")).collect()
}

#[test]
fn blame_writes_an_agent_trace() {
    let dev = Repo::new();
    dev.agent("s1").changes_line(10).changes_line(11).changes_line(20).says("Done.");
    dev.commit("Work");
    let trace = dev.foreman("blame --agent-trace src/app.py").exits(0).json();
    let ranges = json!([{"start_line": 10, "end_line": 11}, {"start_line": 20, "end_line": 20}]);
    let conversations = json!([{"contributor": {"type": "ai"}, "ranges": ranges}]);
    assert_eq!(trace["files"], json!([{"path": "src/app.py", "conversations": conversations}]));
    assert_eq!(trace["vcs"], json!({"type": "git", "revision": dev.sh("git rev-parse HEAD")}));
    assert_eq!(trace["metadata"]["git-foreman"]["conversations"][0]["session"], "s1");
    uuid::Uuid::parse_str(trace["id"].as_str().unwrap()).unwrap();
    trace["timestamp"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();

    dev.replace("src/app.py", "compute(25, ", "by_hand(25, ");
    assert_eq!(dev.foreman("blame --agent-trace src/app.py").json()["vcs"], Value::Null);
}

#[test]
fn blame_finds_sessions_and_reviews_after_a_hosted_squash() {
    let dev = founded();
    dev.sh("git switch -qc pr");
    dev.agent("s1").changes_line(10).writes("src/new.py", &module("new", 4)).says("All tests pass.");
    dev.replace("src/app.py", "compute(25, ", "by_hand(25, ");
    dev.commit("Work");
    dev.agent("s2").edits("src/new.py", "compute(2, ", "recompute(2, ").says("Done.");
    dev.sh("git commit -qam More && git foreman approve s1");
    propose(&dev);
    let host = bare_clone(&dev, "host", "");
    host.sh("git merge -q --squash origin/pr && git commit -qm Squashed && git push -q origin main :pr");
    host.sh("git mv src/new.py src/moved.py && printf '# A heading\\n' | cat - src/app.py > x && mv x src/app.py");
    host.sh("git commit -qam Later && git push -q");

    let fresh = bare_clone(&dev, "fresh", "");
    assert_eq!(blamed(&fresh, "src/app.py"), ["11 s1 approved"]);
    assert_eq!(
        blamed(&fresh.at("src"), "moved.py"),
        ["1 s1 approved", "2 s2 pending", "3 s1 approved", "4 s1 approved"]
    );
    fresh.foreman("blame src/app.py").says("s1 approved  11) app_value_10 = recompute(");
}

#[test]
fn blame_covers_uncommitted_work_and_masks_secrets() {
    let dev = Repo::new();
    let token = fake_token(1);
    dev.agent("s1").changes_line(3).writes("src/é key.py", &format!("TOKEN = \"{token}\"\n")).says("Done.");
    dev.replace("src/app.py", "compute(4, ", "by_hand(4, ");
    assert_eq!(blamed(&dev, "src/app.py"), ["3 s1 pending"]);
    dev.foreman("blame 'src/é key.py'").exits(0).says("uncommitted").says("s1").never_says(&token);
    dev.commit("Work");
    assert_eq!(blamed(&dev, "'src/é key.py'"), ["1 s1 pending"]);
    assert_eq!(blamed(&dev, "README.md"), [""; 0]);
    dev.foreman("blame missing.py").exits(2).says("missing.py");
}

#[test]
fn a_manifest_verifies_elsewhere_and_cannot_claim_what_its_records_do_not_show() {
    let dev = founded();
    risky_branch(&dev);
    let statement_in = |envelope: &Value| -> Value {
        serde_json::from_slice(&Base64::decode_vec(envelope["payload"].as_str().unwrap()).unwrap()).unwrap()
    };
    let mut envelope = dev.foreman("manifest").exits(0).json();
    let mut statement = statement_in(&envelope);
    assert_eq!(statement["_type"], "https://in-toto.io/Statement/v1");
    assert_eq!(statement["subject"][0]["digest"]["gitCommit"], dev.sh("git rev-parse HEAD"));
    assert_eq!(statement["predicate"]["commits"][0]["sessions"], json!(["s1"]));
    assert_eq!(statement["predicate"]["passes"], false);

    let auditor = bare_clone(&dev, "auditor", "");
    statement["predicate"]["sessions"][0]["review"] = "approved".into();
    let payload = statement.to_string();
    envelope["payload"] = Base64::encode_string(payload.as_bytes()).into();
    dev.write("../forged.json", &envelope.to_string());
    auditor.foreman("verify ../forged.json").exits(1).says("signature does not match");
    let signed = format!("DSSEv1 28 application/vnd.in-toto+json {} {payload}", payload.len());
    let signature =
        dev.feed("ssh-keygen -q -Y sign -n foreman-manifest -f ~/.foreman/keys/recorder", signed).exits(0).out;
    envelope["signatures"][0]["sig"] =
        signature.lines().filter(|line| !line.starts_with('-')).collect::<String>().into();
    dev.write("../forged.json", &envelope.to_string());
    auditor.foreman("verify ../forged.json").exits(1).says("do not bear out");

    dev.sh("git foreman approve s1 && git foreman manifest --range main..pr --out ../manifest.json");
    let statement = statement_in(&serde_json::from_str(&dev.read("../manifest.json")).unwrap());
    assert_eq!(statement["predicate"]["sessions"][0]["approved_by"], json!(["dev <dev@example.com>"]));
    auditor.foreman("verify ../manifest.json").exits(0).says("signed by dev@example.com");
    auditor.foreman("manifest --out ../stranger.json").exits(0);
    dev.foreman("verify ../stranger.json").exits(1).says("unknown key");
}

#[test]
fn verify_names_an_altered_note_and_a_journal_that_was_cut() {
    let dev = Repo::new();
    dev.agent("s1").does_risky_work();
    dev.foreman("flag s1 -m No").exits(0);
    dev.foreman("verify").exits(0).says("2 records, 0 packs, 1 journal");
    dev.sh("for journal in .git/foreman/sessions/*.jsonl; do head -n 2 $journal > ../cut && mv ../cut $journal; done");
    dev.foreman("verify").exits(1).says("the journal of session s1");
    dev.sh("key=$(git notes --ref foreman/records list | cut -d' ' -f2) && git notes --ref foreman/records show $key \
            | sed 's/\"flag\"/\"approve\"/' | git notes --ref foreman/records add -f -F - $key");
    dev.foreman("verify").exits(1).says("a record of session s1 was tampered with");
}

#[test]
fn shipped_lists_what_went_out_and_whether_it_was_approved_by_then() {
    let dev = Repo::new();
    let agent = dev.agent("s1");
    for quiet in [
        "npm publish --dry-run",
        "git push origin main:feature",
        "git push --tags",
        "echo npm publish",
        "kubectl apply --dry-run=client -f app.yml",
        "terraform plan",
        "grep -r deploy .",
        "vercel ls",
    ] {
        agent.reports(quiet, 0, "");
    }
    agent.reports("cargo publish", 101, "error").reports("git push", 0, "").says("Done.");
    dev.foreman("shipped").exits(0).says("not reviewed").says("git push to main");
    dev.foreman("approve s1").exits(0);
    agent.reports("npm publish --registry https://inner.example.com", 0, "");
    agent.reports("npx vercel --prod | tail -1", 0, "").reports("make deploy", 0, "");

    let shipped = dev.foreman("shipped --json").exits(0).json();
    let shipped = shipped.as_array().unwrap().iter();
    let shipped: Vec<Value> =
        shipped.map(|one| json!([one["kind"], one["what"], one["confirmed"], one["approved_before"]])).collect();
    assert_eq!(
        shipped,
        [
            json!(["deploy", "make deploy", true, true]),
            json!(["deploy", "vercel --prod", false, true]),
            json!(["publish", "npm publish", true, true]),
            json!(["push", "git push to main", true, false]),
        ]
    );
}
