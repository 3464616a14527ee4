//! The built-in templates, run against scripted nodes.

use git_foreman::extras::flow::{
    script::{self, Ended, Request},
    templates,
};
use serde_json::{Value, json};

use super::host::{Scripted, program, returned, threw};
use crate::support::Repo;

/// An instance of `schema` whose lists hold `size` items and whose enums take their first value.
fn instance(schema: &Value, size: usize, text: &str) -> Value {
    if let Some(first) = schema["enum"].get(0) {
        return first.clone();
    }
    let bound = |key: &str, default: usize| schema[key].as_u64().map_or(default, |bound| bound as usize);
    match schema["type"].as_str().unwrap() {
        "object" => {
            let properties = schema["properties"].as_object().unwrap().iter();
            properties.map(|(key, member)| (key.clone(), instance(member, size, text))).collect()
        }
        "array" => (0..size.clamp(bound("minItems", 0), bound("maxItems", usize::MAX)))
            .map(|n| instance(&schema["items"], size, &format!("{text}.{n}")))
            .collect(),
        "integer" => json!(1),
        _ => json!(text),
    }
}

/// Runs a template on its example. `edit` may change a node's result, or fail the node by making it `null`.
fn run(id: &str, size: usize, edit: impl Fn(&str, &mut Value)) -> (Ended, Vec<Request>) {
    let source = templates::find(id).unwrap().source;
    run_with(source, program(source).meta.example_args.unwrap(), size, false, edit)
}

fn run_with(
    source: &str,
    args: Value,
    size: usize,
    reversed: bool,
    edit: impl Fn(&str, &mut Value),
) -> (Ended, Vec<Request>) {
    let mut host = Scripted::new(|node| {
        let mut result = instance(node.schema.as_ref().unwrap(), size, &node.id);
        edit(&node.id, &mut result);
        if result.is_null() { Err("it crashed".to_owned()) } else { Ok(result) }
    });
    host.reversed = reversed;
    (host.run(source, args), host.requests)
}

fn failing(prefix: &str) -> impl Fn(&str, &mut Value) {
    move |id, result| {
        if id.starts_with(prefix) {
            *result = Value::Null;
        }
    }
}

/// Has every verifier give this verdict.
fn judging(verdict: &str) -> impl Fn(&str, &mut Value) {
    move |id, result| {
        let verdicts = if id == "recheck" { &mut result["verdicts"] } else { result };
        if id.starts_with("verify") || id == "recheck" {
            verdicts.as_object_mut().unwrap().values_mut().for_each(|entry| entry["verdict"] = verdict.into());
        }
    }
}

fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap()).collect()
}

fn ids(requests: &[Request]) -> String {
    requests.iter().map(|node| node.id.as_str()).collect::<Vec<_>>().join(" ")
}

#[test]
fn templates_are_listed_printed_and_clean() {
    let repo = Repo::unborn("");
    repo.foreman("flow templates").exits(0).says("deep-research  version 1").says("base?");
    repo.foreman("flow templates none").exits(2).says("code-review");
    let listed = repo.foreman("flow templates --json").exits(0).json();
    assert_eq!(each(&listed, "id"), ["code-review", "deep-cr", "deep-research"]);
    for template in templates::ALL {
        repo.sh(&format!("git foreman flow templates {} >t.ts", template.id));
        assert_eq!(repo.read("t.ts"), template.source);
        repo.foreman("flow check t.ts").exits(0).says("no writers").never_says("warning");
        let checked = program(template.source);
        assert_eq!(checked.meta.name, template.id);
        assert!(checked.calls.iter().all(|call| call.cli.is_none() && !call.computes_cli));
        assert!(script::validate(&checked.meta.input_schema, &json!({})).is_err());
    }
}

#[test]
fn a_changed_template_needs_a_new_version() {
    let pins: Vec<_> = templates::ALL.iter().map(|t| format!("{} {} {:.12}", t.id, t.version, t.hash())).collect();
    assert_eq!(pins, ["code-review 1 d8b21f81118f", "deep-cr 1 63f7f44b2dce", "deep-research 1 2c82c2771846"]);
}

#[test]
fn code_review_reports_only_what_the_re_check_confirms() {
    let (ended, requests) = run("code-review", 3, |id, result| {
        if id == "recheck" {
            result["verdicts"]["F2"]["verdict"] = "refuted".into();
            result["verdicts"]["F3"]["verdict"] = "uncertain".into();
            result["missed"] = json!([]);
        }
    });
    let result = returned(ended);
    assert_eq!(ids(&requests), "review recheck");
    assert_eq!(["findings", "refuted", "unverified"].map(|list| each(&result[list], "id")), [["F1"], ["F2"], ["F3"]]);
    let many = returned(run("code-review", 25, |_, _| {}).0);
    assert_eq!([&many["findings"], &many["unverified"]].map(|list| each(list, "title").len()), [20, 5 + 25]);
    assert_eq!(ids(&run("code-review", 0, |_, _| {}).1), "review recheck");
}

#[test]
fn deep_cr_verifies_every_finding_within_the_limits() {
    for (size, nodes) in [(0, 9), (1, 16), (15, 20)] {
        let (ended, requests) = run("deep-cr", size, |_, _| {});
        assert_eq!((each(&returned(ended)["findings"], "id").len(), requests.len()), (6 * size, nodes));
    }
    let (ended, requests) = run("deep-cr", 1, |id, result| match id {
        "verify-1" => result["F1"]["verdict"] = "refuted".into(),
        "verify-6" => result["F6"]["severity"] = "low".into(),
        "rank" => result["groups"] = json!([["F6"], ["F4", "F2", "F4"], ["F2"], []]),
        _ => {}
    });
    let result = returned(ended);
    assert!(ids(&requests).starts_with("map review-correctness review-security review-concurrency review-errors"));
    assert_eq!(each(&result["findings"], "id"), ["F4", "F3", "F5", "F6"]);
    assert_eq!(
        (each(&result["findings"][0]["duplicates"], "id"), each(&result["refuted"], "id")),
        (vec!["F2"], vec!["F1"])
    );
}

#[test]
fn deep_research_follows_gaps_only_when_deep_and_cites_only_verified_sources() {
    let source = templates::find("deep-research").unwrap().source;
    for (depth, nodes) in [("quick", 11), ("standard", 15), ("deep", 19)] {
        let (ended, requests) = run_with(source, json!({"topic": "T", "depth": depth}), 9, false, |_, _| {});
        assert_eq!((requests.len(), &returned(ended)["failedNodes"]), (nodes, &json!([])));
        assert!(requests[0].prompt.contains("block to show the user the plan"));
    }
    let (ended, requests) = run("deep-research", 2, |id, result| match id {
        "verify-1" => result["C1"]["verdict"] = "unsupported".into(),
        "report" => result["report"] = "It is so [1] [99].".into(),
        _ => {}
    });
    let result = returned(ended);
    assert!(ids(&requests).ends_with("verify-gap-2 draft red-team report"));
    assert_eq!(
        (each(&result["unverified"], "source"), &result["unknownCitations"]),
        (vec!["research-1.0"], &json!([99]))
    );
    let report = result["report"].as_str().unwrap();
    assert!(report.contains("[1] research-1.1") && !report.contains("research-1.0"), "{report}");

    let (ended, requests) = run("deep-research", 2, |_, plan| plan["decision"] = "cancelled".into());
    threw(ended, "not confirmed");
    assert_eq!(ids(&requests), "plan");
}

#[test]
fn any_one_failed_node_is_disclosed() {
    for template in templates::ALL {
        for node in run(template.id, 2, |_, _| {}).1 {
            match run(template.id, 2, |id, result| drop((id == node.id).then(|| result.take()))).0 {
                Ended::Returned(result) => assert_eq!(each(&result["failedNodes"], "id"), [node.id]),
                ended => {
                    assert!(["review", "recheck", "plan"].contains(&node.id.as_str()), "{ended:?}");
                    threw(ended, &format!("the node {:?} failed", node.id));
                }
            }
        }
    }
}

#[test]
fn a_run_that_verified_nothing_fails() {
    for (template, prefix) in [
        ("code-review", "recheck"),
        ("deep-cr", "review"),
        ("deep-cr", "verify"),
        ("deep-research", "research"),
        ("deep-research", "verify"),
    ] {
        let (ended, _) = run(template, 2, failing(prefix));
        threw(ended.clone(), "nothing could be verified");
        threw(ended, prefix);
    }
    for (template, verdict) in
        [("code-review", "uncertain"), ("deep-cr", "uncertain"), ("deep-research", "unreachable")]
    {
        threw(run(template, 2, judging(verdict)).0, "nothing could be verified");
    }
    threw(run("deep-research", 0, |_, _| {}).0, "nothing could be verified");
    assert_eq!(returned(run("deep-cr", 2, judging("refuted")).0)["findings"], json!([]));
}

#[test]
fn requests_do_not_depend_on_the_order_in_which_nodes_finish() {
    for template in templates::ALL {
        let [forwards, backwards] = [false, true].map(|reversed| {
            let args = program(template.source).meta.example_args.unwrap();
            let (ended, mut requests) = run_with(template.source, args, 3, reversed, |id, result| {
                failing("verify-2")(id, result);
                failing("verify-3")(id, result);
            });
            requests.sort_by(|a, b| a.id.cmp(&b.id));
            (ended, requests)
        });
        assert_eq!(forwards, backwards);
    }
}
