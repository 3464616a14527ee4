//! What a module's code can do as it runs, and what ends it.

use git_foreman::extras::flow::script::{self, Ended, Limits, Stop};
use serde_json::{Value, json};

use super::host::{Scripted, module, program, returned, threw};

/// Runs `body` in the phase A, from line 5 on.
#[track_caller]
fn run(body: &str) -> (Ended, Vec<String>) {
    let mut host = Scripted::echo();
    let ended = host.run(&module(&format!("phase('A');\n{body}")), json!({}));
    (ended, host.events.split_off(1))
}

#[track_caller]
fn result(body: &str) -> Value {
    returned(run(body).0)
}

/// The breach ends the run, though the script tries to catch it or to have it turned into `null`.
#[track_caller]
fn breaches(body: &str, expected: &str) {
    let (ended, events) =
        run(&format!("const task = async () => {{ {body} }}; try {{ await task(); }} catch {{}} log('went on');"));
    assert!(matches!(&ended, Ended::Contract(message) if message.contains(expected)), "no {expected:?} in {ended:?}");
    assert!(!events.contains(&"log went on".to_owned()));
}

#[test]
fn a_node_gets_its_options_and_delivers_its_result() {
    let body = "phase('B'); log(`hello ${args.who}`);
        const options = { schema: { type: 'object' }, input: { who: args.who, absent: args.none } };
        return agent<{ id: string }>('Do it', { id: 'w-' + 1, cli: 'codex', label: 'L', model: 'm', cwd: 'src',
            schema: options.schema, input: options.input, sandbox: 'workspace-write' });";
    for api in ["wave-flow", "git-foreman"] {
        let mut host = Scripted::echo();
        let ended = host.run(&module(body).replace("wave-flow", api), json!({"who": "日本"}));
        assert_eq!(returned(ended), json!({"id": "w-1"}));
        assert_eq!(host.events, ["phase B", "log hello 日本", "start w-1", "end w-1"]);
        let expected = json!({"id": "w-1", "prompt": "Do it", "phase": "B", "cli": "codex", "label": "L", "model": "m",
            "cwd": "src", "schema": {"type": "object"}, "input": {"who": "日本"}, "writes": true});
        assert_eq!(json!(host.requests[0]), expected);
    }
}

#[test]
fn a_failed_node_throws_where_it_was_called() {
    threw(run("  await agent('p', { id: 'bad' });").0, "t.ts:5:9: Error: the node \"bad\" failed: it crashed");
    assert_eq!(result("try { await agent('p', { id: 'bad' }); } catch (e) { return e instanceof Error; }"), true);
}

#[test]
fn parallel_starts_tasks_together_and_keeps_their_order() {
    let body = "phase('A'); const ask = (id) => () => agent('p', { id: id });
        return parallel([ask('a'), ask('bad'), () => { throw 1; }, ask('c'), (...given) => given.length]);";
    let mut host = Scripted::echo();
    host.reversed = true;
    assert_eq!(returned(host.run(&module(body), json!({}))), json!([{"id": "a"}, null, null, {"id": "c"}, 0]));
    assert_eq!(host.events[1..], ["start a", "start bad", "start c", "end c", "end bad", "end a"]);
    assert_eq!(result("return [await parallel([]), await parallel([() => parallel([() => 1])])];"), json!([[], [[1]]]));
}

#[test]
fn pipeline_has_no_barrier_between_stages() {
    let (ended, events) = run("return pipeline(['a', 'bad', 'b'], (item) => agent('p', { id: item }),
        (first) => agent('p', { id: first.id + '2' }));");
    assert_eq!(returned(ended), json!([{"id": "a2"}, null, {"id": "b2"}]));
    assert_eq!(events[..6], ["start a", "start bad", "start b", "end a", "start a2", "end bad"]);
    assert_eq!(result("return pipeline([1], () => null, (...given) => given);"), json!([[null]]));
    assert_eq!(result("return pipeline([1, 2]);"), json!([1, 2]));
}

#[test]
fn phases_can_be_revisited_once_a_fan_out_is_over() {
    let (_, events) = run("await parallel([() => { throw 1; }]); phase('B'); await pipeline([1]); phase('A');");
    assert_eq!(events, ["phase B", "phase A"]);
}

#[test]
fn unawaited_nodes_finish_before_the_run_does() {
    let (ended, events) =
        run("agent('p', { id: 'bad' }); agent('p', { id: 'a' }).then(() => agent('p', { id: 'b' })); return 1;");
    assert_eq!((returned(ended), events.last().unwrap().as_str()), (json!(1), "end b"));

    let (ended, events) = run("agent('p', { id: 'a' }).then(() => agent('p', { id: 'b' })); throw new Error('no');");
    threw(ended, "Error: no");
    assert_eq!(events, ["start a", "end a"]);
}

#[test]
fn run_returns_json() {
    assert_eq!(result(""), Value::Null);
    assert_eq!(
        result("return { a: undefined, b: [undefined, 1.5], c: '😀'[0] };"),
        json!({"b": [null, 1.5], "c": "\u{fffd}"})
    );
    for (value, why) in [
        ("() => 1", "the result is of type Function"),
        ("{ a: [1n] }", "the result.a[0] is of type BigInt"),
        ("[NaN]", "is NaN"),
        ("new Map()", "Map"),
        ("{ forgotten: agent('p', { id: 'a' }) }", "Promise"),
        ("(args.self = args)", "contains itself"),
    ] {
        threw(run(&format!("return {value};")).0, why);
    }
    let nested = |depth| format!("let a = 1; for (let n = 0; n < {depth}; n++) a = [a]; return a;");
    assert!(result(&nested(100)).is_array());
    threw(run(&nested(101)).0, "more than 100 levels");
    threw(run("await new Promise(() => {});").0, "nothing will ever settle");
}

#[test]
fn errors_point_into_the_typescript() {
    let body = "type A = {\n  a: 1;\n};\n\nconst é: string = '日本語日本語'; if (é) log('日本語日本語' + é + (args as A).a.b.c);";
    threw(run(body).0, "t.ts:9:");
    threw(run("\n\n      throw new RangeError('far');").0, "t.ts:7:");
    threw(run("throw { code: 7 };").0, "t.ts: {\"code\":7}");
    assert!(matches!(run("\n   phase(String(1));").0, Ended::Contract(message) if message.starts_with("t.ts:6:")));
}

#[test]
fn typescript_and_current_javascript_run() {
    let body = "enum Size { S, M } class Box<T> { #n = 1; constructor(public v: T) {} get n() { return this.#n; } }
        const box = new Box<Size>(Size.M) satisfies object;
        return [box.v!, box.n, args?.a ?? [3, 2].toSorted().at(0), Object.groupBy([1], (n) => 'k'), /(?<x>é)/u.exec('é').groups.x];";
    assert_eq!(result(body), json!([1, 1, 2, {"k": [1]}, "é"]));
}

#[test]
fn contract_errors_end_the_run() {
    for (body, why) in [
        ("await agent(' ', { id: 'a' });", "prompt is empty"),
        ("await agent(args.none, { id: 'a' });", "prompt must be a string"),
        ("await agent('p', { id: args.none });", "`id` must be"),
        ("await agent('p', { id: 'a' + ' '.repeat(1) });", "`id` must be"),
        ("await agent('p', { id: 'a', cli: String('other') });", "`cli` must be"),
        ("await agent('p', { id: 'a', model: String('--yolo') });", "`model` must be"),
        ("await agent('p', { id: 'a', label: String('') });", "`label` must be"),
        ("await agent('p', { id: 'a', input: Array.of(1) });", "`input` must be an object"),
        ("await agent('p', { id: 'a', input: { f() {} } });", "options.input.f is of type Function"),
        ("await agent('p', { id: 'a', schema: { type: String('array') } });", "`schema` must be"),
        ("await agent('p', { id: 'a', schema: { required: Number(1) } });", "not a valid JSON Schema"),
        ("for (const n of [1, 2]) await agent('p', { id: 'a' });", "repeated"),
        ("phase(String('C'));", "not declared"),
        ("const enter = () => phase('B'); await parallel([enter]);", "is open"),
        ("pipeline([1], () => agent('p', { id: 'a' })); phase('B');", "is open"),
        ("await parallel(Array.of(1));", "array of functions"),
        ("await pipeline(1);", "takes an array"),
        ("await parallel([() => agent('', { id: 'a' })]);", "prompt is empty"),
        ("await pipeline([1, 2], () => agent('p', { id: 'a' }));", "repeated"),
        (
            r#"agent('p', { id: 'a' }); await eval("agent('p', { id: 'w', sandbox: 'workspace-write' })");"#,
            "outside the approved write set",
        ),
    ] {
        breaches(body, why);
    }
    let ended = Scripted::echo().run(&module("await agent('p', { id: 'a' });"), json!({}));
    assert!(matches!(ended, Ended::Contract(message) if message.contains("before any phase()")));
}

#[test]
fn the_host_can_stop_a_script_for_good() {
    let body = "try { phase('A'); log('x'); await agent('p', { id: 'a' }); } catch {} finally { log('went on'); }";
    for event in ["phase A", "log x", "start a", "end a"] {
        let mut host = Scripted::echo();
        host.stop = Some((event, Stop::Halt));
        assert_eq!((host.run(&module(body), json!({})), host.events.last().unwrap().as_str()), (Ended::Halted, event));
    }
    let mut host = Scripted::echo();
    host.stop = Some(("start a", Stop::Contract("bad cwd".to_owned())));
    assert_eq!(host.run(&module(body), json!({})), Ended::Contract("t.ts:4:35: bad cwd".to_owned()));
}

#[test]
fn calls_are_limited_only_where_a_limit_is_set() {
    let agents = |count| {
        format!("await parallel(Array.from({{ length: {count} }}, (_, n) => () => agent('p', {{ id: 'n' + n }})));")
    };
    let phases = |count| format!("for (let n = 1; n < {count}; n++) phase('B');");
    assert_eq!(result(&(agents(20) + &phases(50))), Value::Null);
    breaches(&agents(21), "limit of 20 agent() calls");
    breaches(&phases(51), "limit of 50 phase() calls");
    let local = program(&module(&(phases(200) + &agents(200))));
    assert_eq!(returned(script::run(&local, &json!({}), Limits::default(), &mut Scripted::echo())), Value::Null);
    breaches("for (;;) log('again');", "10000 API calls without waiting");
    assert_eq!(run("log('é'.repeat(1e5));").1[0], format!("log {}…", "é".repeat(8192)));
}

#[test]
fn the_heap_is_limited() {
    assert_eq!(
        result("let n = 0; for (const _ of Array(8)) n += new ArrayBuffer(40 << 20).byteLength; return n;"),
        320 << 20
    );
    breaches("new ArrayBuffer(1 << 30);", "64 MiB");
    breaches("for (let text = 'x'; ; ) text += text;", "64 MiB");
    breaches("await parallel([() => { for (const all = []; ; ) all.push(new ArrayBuffer(1 << 12)); }]);", "64 MiB");
}

#[test]
fn a_script_that_never_waits_is_stopped() {
    let endless = ["for (;;) try { for (;;); } catch {}", "for (;;) await 1;", "/(a+)+b/.test('a'.repeat(64));"];
    std::thread::scope(|scope| {
        for body in endless {
            scope.spawn(move || breaches(body, "5s of uninterrupted script time"));
        }
    });
}

#[test]
fn endless_recursion_is_an_ordinary_error() {
    threw(run("const down = (n) => down(n + 1) + 1; down(0);").0, "Maximum call stack size exceeded");
    threw(run("JSON.parse('['.repeat(1e6));").0, "t.ts:5:");
    assert_eq!(result("const down = (n) => (n ? down(n - 1) + 1 : 0); return down(1000);"), 1000);
}

#[test]
fn nothing_outside_ecmascript_is_within_reach() {
    let names = "['process', 'fetch', 'setTimeout', 'queueMicrotask', 'performance', 'console', 'std', 'os', 'atob']";
    assert_eq!(result(&format!("return {names}.filter((name) => name in globalThis);")), json!([]));
    threw(run("await Function('return import(\"os\")')();").0, "could not load module");
}
