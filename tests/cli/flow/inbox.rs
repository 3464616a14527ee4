//! Flows in the inbox: runs, approvals and questions.

use serde_json::{Value, json};

use super::stage::{Stage, block, complete, hold, reader, writer};
use crate::support::{
    Ran, fake_token,
    ui::{Ui, attributes},
};

/// The inbox, and the query that names the flow `f`.
fn open(stage: &Stage) -> (Ui, String) {
    let ui = Ui::start(stage);
    let query = attributes(&ui.shows("flows", "flow=f").out, "data-key")[0].replace("flow?", "");
    (ui, query)
}

/// The hidden inputs of the page's only form, as the browser would send them along with `entered`.
fn form(page: &Ran, mut entered: Value) -> Value {
    for input in page.out.split("<input type=\"hidden\"").skip(1) {
        entered[&attributes(input, "name")[0]] = attributes(input, "value")[0].clone().into();
    }
    entered
}

#[test]
fn a_run_shows_its_phases_and_nodes_as_it_goes() {
    let body = format!("await {}; phase('Two'); log('<b>Writing</b>'); return {};", reader("a"), writer("w"));
    let stage = Stage::new();
    Ui::start(&stage).get("flows").exits(200).says("No flows yet");
    stage.add(&body);
    stage.flow("approve f").exits(0);
    let (ui, query) = open(&stage);
    let page = format!("flow?{query}");
    ui.get(&page).says("has not run yet").says("git foreman flow run f");

    stage.play("a", json!([[{"sh": hold("a")}, complete(json!({}))]]));
    stage.play("w", json!([[{"sh": "echo new >added.txt"}, complete(json!({"wrote": "<i>it</i>"}))]]));
    let running = stage.start("run f");
    stage.holds("a");
    ui.get(&page).says("data-live").says("One <small>current").says("Two <small>not yet reached").says(">running<");
    stage.release("a");
    running.ends().exits(0);

    let done = ui.get(&page).says("added.txt").says("Nothing is missing.").says("Writing").says("wrote");
    let done = done.never_says(">running<").never_says("<b>").never_says("<i>it");
    for id in ["a", "w"] {
        let session = stage.node(id)["session"].as_str().unwrap().to_owned();
        assert!(attributes(&done.out, "href").iter().any(|link| link.ends_with(&format!("&session={session}"))));
        ui.card(&session).says("Started by the flow").says("flow=f");
    }
    assert_eq!(attributes(&ui.get("flows").says("2 of 2").out, "data-key").len(), 1);

    stage.play("Summarise", json!([[{"sh": hold("summary")}, {"say": "Again."}]]));
    stage.flow("approve f").exits(0);
    let running = stage.start("run f");
    stage.holds("summary");
    ui.get(&page).says("Earlier run").never_says("--retry").never_says("wrote");
    ui.get(&format!("{page}&run=1")).says("Latest run").says("wrote");
    stage.release("summary");
    running.ends().exits(0);
}

#[test]
fn a_revision_is_shown_whole_and_approved_as_it_was_shown() {
    let stage = Stage::with(&format!("return {};", reader("a")));
    stage.add(&format!("/* </code><script>\u{202e} */ return {};", writer("w")));
    let (ui, query) = open(&stage);
    ui.get("flows").says("a revision to approve");
    let look = || ui.get(&format!("revision?{query}")).exits(200);
    let page = look().says("Since revision 1").says("w: claude, workspace-write").says("not carried over");
    let page = page.says(&stage.sh("git rev-parse HEAD")).says(stage.data("show f")["hash"].as_str().unwrap());
    let page = page.never_says("</code><script>").never_says("\u{202e}").never_says("data-live");

    stage.flow("set f --args '{\"n\": 2}'").exits(0);
    ui.post("flow-approve", form(&page, json!({}))).exits(422).says("changed since it was shown");
    let page = look();
    stage.commit("Move on");
    ui.post("flow-approve", form(&page, json!({}))).exits(422).says("changed since it was shown");
    stage.flow("run f").exits(3);
    ui.get(&format!("revision?{query}&number=2")).says("no longer be approved").never_says("flow-approve");

    ui.post("flow-approve", form(&look(), json!({}))).exits(200).says("Approved revision 3");
    assert!(stage.turns("w").is_empty());
    look().says("git foreman flow run f");
    stage.flow("run f").exits(0);
}

#[test]
fn an_agent_is_chosen_before_the_approval() {
    let stage = Stage::new();
    stage.flow("add --template code-review --flow f --args '{\"target\": \"src\"}'").exits(0);
    let (ui, query) = open(&stage);
    let page = ui.get(&format!("revision?{query}")).says("Choose the agent for review").never_says("flow-approve");
    ui.post("flow-assign", form(&page, json!({"cli": "codex"}))).exits(200).says("Revision 2");
    ui.post("flow-assign", form(&page, json!({"cli": "claude"}))).exits(422).says("changed since it was shown");
    ui.get(&format!("revision?{query}")).says("recheck: codex").says("Approve revision 2");
}

#[test]
fn a_question_is_answered_in_a_form_made_from_its_schema() {
    let stage = Stage::approved(&format!("return {};", reader("a")));
    let properties = json!({
        "count": {"type": "integer"}, "go": {"type": "boolean"}, "keep": {"type": "array", "items": {"type": "string"}},
        "mode": {"enum": ["fast", 7]}, "name": {"type": "string"}, "other": {"type": "string"}, "rest": {"type": "object"},
    });
    let schema = json!({"type": "object", "properties": properties, "required": ["count", "go"]});
    let ask = json!({"call": "block", "args": {"question": "How <many>?", "answerSchema": schema}});
    stage.play("a", json!([[ask], [block("Sure?")]]));
    stage.flow("run f").exits(4);
    let (ui, query) = open(&stage);
    ui.get("flows").says("1 question");
    let look = || ui.get(&format!("flow?{query}")).exits(200);
    let first = look().says("a asks").says("<select").never_says("<many>");
    let reply = |page: &Ran, entered| ui.post("flow-reply", form(page, entered));

    reply(&first, json!({"verb": "answer", "field-0": "1.5", "field-1": "0"})).exits(422).says("integer");
    reply(&first, json!({"verb": "dismiss"})).exits(200);
    assert_eq!(stage.node("a")["dismissed"], true);
    ui.get("flows").never_says("1 question");
    reply(&look().says("Reopen"), json!({"verb": "reopen"})).exits(200);
    let entered = json!({"verb": "answer", "note": "Or so", "field-0": "3", "field-1": "1", "field-2": "x\r\n\r\ny",
        "field-3": "1", "field-4": "42", "field-5": " ", "field-6": "{\"a\": 1}"});
    reply(&first, entered.clone()).exits(200).says("git foreman flow resume f");
    stage.flow("resume f").exits(4);
    let answer = json!({"count": 3, "go": false, "keep": ["x", "y"], "mode": 7, "name": "42", "rest": {"a": 1}});
    assert!(stage.prompts("a")[1].ends_with(&json!({"answer": answer, "userNote": "Or so"}).to_string()));

    reply(&first, entered).exits(422).says("no longer open");
    let second = look().says("Sure?");
    reply(&second, json!({"verb": "answer", "field-0": ""})).exits(422).says("empty");
    reply(&second, json!({"verb": "answer", "field-0": format!("Use {}", fake_token(1))})).exits(200).says("masked");
    stage.flow("resume f").exits(0);
    look().never_says("flow-reply");
}

#[test]
fn a_paused_node_is_retried_and_a_live_run_goes_on() {
    let stage = Stage::approved(&format!("return parallel([() => {}, () => {}]);", reader("a"), reader("b")));
    stage.play("a", json!([[], [], []]));
    stage.play("b", json!([[{"sh": hold("b")}, complete(json!({}))]]));
    let running = stage.start("run f");
    stage.sees("a", "paused");
    let (ui, query) = open(&stage);
    let page = ui.get(&format!("flow?{query}")).says("a is paused");
    ui.post("flow-reply", form(&page, json!({"verb": "fresh"}))).exits(200).never_says("flow resume");
    stage.sees("a", "completed");
    stage.release("b");
    running.ends().exits(0);
    ui.get(&format!("flow?{query}")).says("Card 2");
}

#[test]
fn a_form_shows_titles_choices_and_defaults_and_sends_text_as_typed() {
    let stage = Stage::approved(&format!("return {};", reader("a")));
    let properties = json!({
        "a": {"title": "Python version"},
        "b": {"$ref": "#/$defs/speed", "default": "s"},
        "c": {"type": "array", "items": {"enum": ["x", "y"]}},
        "d": {"type": "string", "default": "main"},
    });
    let speed = json!({"oneOf": [{"const": "f", "title": "Fast"}, {"const": "s", "title": "Safe"}]});
    let schema = json!({"properties": properties, "required": ["a", "b", "c", "d"], "$defs": {"speed": speed}});
    stage.play(
        "a",
        json!([[{"call": "block", "args": {"question": "Which?", "answerSchema": schema}}], [block("And?")]]),
    );
    stage.flow("run f").exits(4);
    let (ui, query) = open(&stage);
    assert_eq!(ui.get("attention").json()["flows"], 1);
    let look = || ui.get(&format!("flow?{query}"));
    let page = look().says("<span>Python version").says("selected>Safe").says(">main</textarea>");
    let mut entered = form(&page, json!({"field-0": "3.10", "field-1": "1", "field-2-1": true, "field-3": " "}));
    ui.post("flow-reply", entered.clone()).exits(422).says("`d` is empty");
    entered["field-3"] = "dev".into();
    ui.post("flow-reply", entered).exits(200);
    stage.flow("resume f").exits(4);
    assert!(stage.prompts("a")[1].contains(&json!({"a": "3.10", "b": "s", "c": ["y"], "d": "dev"}).to_string()));
    ui.post("flow-reply", form(&look(), json!({"field-0": "3.10"}))).exits(200);
    stage.flow("resume f").exits(0);
    assert!(stage.prompts("a")[2].contains(r#""answer":"3.10""#));
}

#[test]
fn a_live_or_waiting_run_is_stopped_and_no_refused_command_is_offered() {
    let stage = Stage::approved(&format!("return {};", reader("a")));
    stage.play("a", json!([[{"sh": hold("a")}]]));
    let running = stage.start("run f");
    stage.holds("a");
    let (ui, query) = open(&stage);
    let look = || ui.get(&format!("flow?{query}"));
    let first = form(&look().says("Stop run 1"), json!({}));
    ui.post("flow-stop", first.clone()).exits(200);
    running.ends().exits(1);
    look().says(">stopped<").says("flow resume f").never_says("Stop run");
    stage.write("README.md", "Changed\n");
    look().says("has drifted").never_says("flow resume f");

    stage.flow("approve f").exits(0);
    stage.commit("Move on");
    look().says("the base has moved").never_says("flow run f");
    ui.get(&format!("revision?{query}")).never_says("flow run f");
    stage.flow("approve f").exits(0);
    stage.play("a", json!([[block("Sure?")]]));
    stage.flow("run f").exits(4);
    ui.post("flow-stop", first).exits(422).says("ended already");
    ui.post("flow-stop", form(&look(), json!({}))).exits(200).says("Stopped");
    look().says("flow summary f --retry");
}

#[test]
fn a_flow_made_in_a_linked_worktree_is_approved_at_its_commit() {
    let stage = Stage::with(&format!("return {};", reader("a")));
    stage.sh("git worktree add -q ../linked && git -C ../linked commit -q --allow-empty -m Ahead");
    let linked = stage.at("../linked");
    linked.foreman("flow set f --args '{\"n\": 2}'").exits(0);
    let (ui, query) = open(&stage);
    let page = ui.get(&format!("revision?{query}")).says(&linked.sh("git rev-parse HEAD"));
    ui.post("flow-approve", form(&page, json!({}))).exits(200);
    linked.foreman("flow run f").exits(0);
}
