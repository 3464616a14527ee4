//! Revisions: adding, setting, proposing, adopting and dropping.

use serde_json::json;

use super::stage::{Stage, module, reader};
use crate::support::fake_token;

const WHY: &str = "--goal Goal --scope Scope";

#[test]
fn every_change_appends_a_revision_and_earlier_ones_stay() {
    let stage = Stage::with(&format!("return {};", reader("a")));
    let first = stage.data("show f");
    assert_eq!((&first["revision"], &first["origin"], &first["path"]), (&json!(1), &json!("local"), &json!("f.ts")));
    assert_eq!((&first["goal"], &first["limits"]), (&json!("A test"), &json!({"agents": null, "phases": null})));
    stage.flow("add f.ts").exits(0).says("Nothing differs from revision 1");
    stage.flow(r#"set f --args '{"n":1}'"#).exits(0).says("revision 2");
    stage.flow("set f --cli a=codex").exits(0).says("revision 3");
    stage.add(&format!("log('more'); return {};", reader("a"))).says("revision 4");
    let latest = stage.data("show f");
    assert_eq!((&latest["args"], &latest["clis"]), (&json!({"n": 1}), &json!({"a": "codex"})));
    assert_eq!(stage.data("show f --rev 1")["hash"], first["hash"]);
    stage.flow("show f --rev 2").exits(0).says(r#"Arguments: {} → {"n":1}"#);
    stage.flow("show f --rev 9").exits(2).says("its latest is 4");
    stage.flow("status").exits(0).says("unapproved").says("revision 4");
}

#[test]
fn bad_input_stores_nothing() {
    let stage = Stage::new();
    stage.write("f.ts", &module("process.exit(1);"));
    stage.flow("add f.ts").exits(1).says("f.ts:6:1");
    stage.flow(&format!("propose f --base 0 f.ts {WHY}")).exits(1).says("f.ts:6:1");
    stage.write("../outside.ts", &module("return 1;"));
    stage.flow("add ../outside.ts").exits(1).says("outside");
    stage.write(
        "f.ts",
        &module("return 1;").replace("inputSchema: {", "exampleArgs: { n: 1 }, inputSchema: { required: [\"n\"],"),
    );
    stage.flow("add f.ts").exits(1).says("do not fit meta.inputSchema");
    stage.flow(r#"add f.ts --args '{"n":"1"}'"#).exits(1).says("/n");
    stage.flow("add f.ts --args '{n}'").exits(2).says("not JSON");
    stage.flow("add f.ts --flow ../x").exits(2).says("cannot name a flow");
    stage.flow("add --template none").exits(2).says("code-review");
    stage.flow(r#"add f.ts --args '{"n":1}' --cli nobody=codex"#).exits(2).says("no node nobody");
    stage.flow(r#"propose f --base 0 f.ts --args '{"n":1}'"#).exits(2).says("needs a goal and a scope");
    assert_eq!(stage.data("status"), json!([]));
    stage.flow("show f").exits(2).says("there is no flow f");
}

#[test]
fn a_late_proposal_cannot_overwrite_the_users_edit() {
    let stage = Stage::new();
    let agent = stage.with_env("CLAUDE_CODE_CHILD_SESSION", "1");
    stage.write("draft.ts", &module("return args;"));
    agent.foreman(&format!("flow propose f --base 0 draft.ts {WHY}")).exits(0);
    let shown = stage.data("show f");
    assert_eq!((&shown["origin"], &shown["limits"]), (&json!("generated"), &json!({"agents": 20, "phases": 50})));
    stage.flow(r#"set f --args '{"n":1}'"#).exits(0);
    for base in [0, 1, 3] {
        agent
            .foreman(&format!("flow propose f --base {base} draft.ts {WHY}"))
            .exits(3)
            .says("latest revision of f is 2");
    }
    agent.foreman(r#"flow propose f --base 2 --args '{"n":"two"}'"#).exits(1);
    agent.foreman(r#"flow propose f --base 2 --args '{"n":2}'"#).exits(0);
    let kept = stage.data("show f");
    assert_eq!((&kept["revision"], &kept["source"], &kept["goal"]), (&json!(3), &shown["source"], &json!("Goal")));
}

#[test]
fn of_simultaneous_proposals_one_is_stored() {
    let stage = Stage::new();
    stage.write("draft.ts", &module("return args;"));
    let codes = stage.sh("for n in 1 2 3 4; do (git foreman flow propose f --base 0 draft.ts --goal $n --scope s >/dev/null 2>&1; echo $?) & done | sort");
    assert_eq!(codes, "0\n3\n3\n3");
}

#[test]
fn an_edited_template_is_generated_and_derived_from_it() {
    let stage = Stage::new();
    let template = stage.data("templates code-review");
    stage.flow(&format!("add --template code-review --flow f --args '{}'", template["example_args"])).exits(0);
    let pin = json!({"id": "code-review", "version": template["version"], "hash": template["hash"]});
    assert_eq!(stage.data("show f")["template"], pin);
    for base in [1, 2] {
        stage.write("edit.ts", &format!("{}// Edit {base}\n", template["source"].as_str().unwrap()));
        stage.flow(&format!("propose f --base {base} edit.ts {WHY}")).exits(0);
        let shown = stage.data("show f");
        assert_eq!((&shown["origin"], &shown["derivedFrom"]), (&json!("generated"), &pin));
    }
}

#[test]
fn after_adoption_only_the_user_changes_the_source() {
    let stage = Stage::new();
    stage.write("draft.ts", &module("return 1;"));
    stage.flow(&format!("propose f --base 0 draft.ts {WHY}")).exits(0);
    stage.write("taken.ts", "mine");
    stage.flow("adopt f taken.ts").exits(2).says("not taken");
    stage.flow("adopt f ../outside.ts").exits(2).says("inside the repository");
    stage.flow("adopt f flows/f.ts").exits(0).says("local, from flows/f.ts");
    assert_eq!((stage.read("flows/f.ts"), stage.read("taken.ts")), (module("return 1;"), "mine".to_owned()));
    stage.write("draft.ts", &module("return 2;"));
    stage.flow(&format!("propose f --base 2 draft.ts {WHY}")).exits(3).says("only the user changes");
    stage.flow(r#"propose f --base 2 --args '{"n":1}'"#).exits(0);
    stage.replace("flows/f.ts", "return 1", "return 3");
    stage.flow("add flows/f.ts").exits(0).says("revision 4");
}

#[test]
fn a_candidate_can_be_dropped_until_the_first_run() {
    let stage = Stage::approved("return 1;");
    stage.flow("drop f").exits(0);
    stage.flow("run f").exits(3).says("has no source");
    stage.flow(&format!("propose f --base 1 f.ts {WHY}")).exits(0).says("revision 2 of f (generated)");
    stage.flow("approve f").exits(0);
    stage.flow("run f").exits(0);
    stage.flow("drop f").exits(3).says("already run");
}

#[test]
fn limits_are_fixed_in_the_revision() {
    let stage = Stage::new();
    stage.write("f.ts", &module("for (let i = 0; i < 50; i++) phase('Two'); return 1;"));
    let run = |args: &str| {
        stage.flow(args).exits(0);
        stage.flow("approve f").exits(0);
        stage.flow("run f")
    };
    run(&format!("propose f --base 0 f.ts {WHY}")).exits(1).says("50");
    run("add f.ts").exits(0);
    stage.foreman("config flow_max_phases 3").exits(0);
    stage.flow("approve f").exits(0).says("3 phase() calls");
    stage.foreman("config flow_max_phases --unset").exits(0);
    stage.flow("run f").exits(1).says("failed");
}

#[test]
fn context_is_bounded_and_masked() {
    let (stage, token) = (Stage::with("return 1;"), fake_token(1));
    let context = stage.data("context f");
    assert_eq!((&context["truncated"], &context["redacted"]), (&json!(false), &json!(false)));
    let text = context["text"].as_str().unwrap();
    assert!(
        text.contains("proposal: 1") && text.contains("1 changed file: f.ts") && text.contains("return 1;"),
        "{text}"
    );
    stage.add(&format!("return '{token}';\n{}", "// é\n".repeat(20_000)));
    let context = stage.flow("context f").exits(0).never_says(&token).json();
    assert_eq!((&context["truncated"], &context["redacted"]), (&json!(true), &json!(true)));
    assert!(context["text"].as_str().unwrap().len() < 50_000);
    stage.flow("context f --run 1").exits(2).says("no run 1");
}

#[test]
fn an_agent_is_refused_what_is_for_people_and_its_card_says_so() {
    let stage = Stage::approved("return 1;");
    let (agent, before) = (stage.agent("s1"), stage.journal());
    for open in ["show f", "status", "status f", "context f", "templates", "skills", "check f.ts"] {
        agent.runs(&format!("git foreman flow {open}"));
    }
    stage.card("s1").rules(&[]);
    let closed = "add f.ts,draft x,set f --cli codex,approve f,run f,resume f,stop f,retry f a,answer f a 1,adopt f g.ts,drop f,clean f,skills rm x";
    for command in closed.split(',') {
        agent.tries(&format!("git foreman flow {command}")).exits(3).says("is for people");
    }
    assert_eq!(stage.journal(), before);
    let card = stage.card("s1").level("critical").finds("gate_tampering", "git foreman flow approve");
    assert_eq!(card.each("findings", "rule").len(), closed.split(',').count());
}
