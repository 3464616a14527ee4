//! `flow check`: every static check.

use std::{fs, path::Path};

use git_foreman::extras::flow::script::{self, Cli, NodeId};
use serde_json::json;

use super::host::{IMPORTS, META, module, program};
use crate::support::Repo;

const RUN: &str = "export default async function run(args) {}";

fn diagnostics(source: &str) -> Vec<String> {
    script::check("t.ts", source).diagnostics.iter().map(ToString::to_string).collect()
}

#[track_caller]
fn says(source: &str, severity: &str, expected: &str) {
    let found = diagnostics(source);
    let is_expected = |line: &String| line.contains(expected) && line.contains(&format!(": {severity}: "));
    assert!(found.iter().any(is_expected), "no {severity} with {expected:?} in {found:#?} for\n{source:.600}");
    assert_eq!(script::check("t.ts", source).program.is_some(), severity == "warning", "{found:#?}");
}

#[track_caller]
fn refused(source: &str, expected: &str) {
    says(source, "error", expected);
}

#[track_caller]
fn clean(source: &str) {
    assert_eq!(diagnostics(source), [""; 0], "{source:.600}");
}

fn with_meta(old: &str, new: &str) -> String {
    assert!(META.contains(old), "{old}");
    format!("{}\n{RUN}", META.replacen(old, new, 1))
}

#[test]
fn a_clean_module_is_outlined_and_nothing_runs() {
    let repo = Repo::unborn("");
    let body =
        "phase('A'); await agent('p', { id: `fix-${args.n}`, cli: 'codex', sandbox: 'workspace-write' }); for (;;);";
    repo.write("flows/t.ts", &module(body));
    repo.at("flows").foreman("flow check t.ts").exits(0).says("ok t.ts: t, 2 phases, 1 agent() call, writers: fix-*");
    let report = repo.foreman("flow check flows/t.ts --json").exits(0).json();
    assert_eq!((&report["ok"], &report["write_set"]), (&json!(true), &json!([{"prefix": "fix-"}])));
    assert_eq!((&report["calls"][0]["cli"], &report["meta"]["phases"]), (&json!("codex"), &json!(["A", "B"])));
}

#[test]
fn every_error_is_reported_with_its_place_however_the_file_was_saved() {
    let repo = Repo::unborn("");
    let source = module("  phase('C');\n  log('日本'); fetch(Date.now());").replace("\"t\"", "\"T\"");
    for saved in [source.clone(), format!("\u{feff}{}", source.replace('\n', "\r\n")), source.replace('\n', "\r")] {
        repo.write("t.ts", &saved);
        let ran = repo.foreman("flow check t.ts").exits(1);
        let places: Vec<_> = ran.out.lines().map(|line| line.split(' ').take(2).collect::<String>()).collect();
        assert_eq!(places, ["t.ts:2:29:error:", "t.ts:4:9:error:", "t.ts:5:14:error:", "t.ts:5:20:warning:"]);
    }
    let report = repo.foreman("flow check t.ts --json").exits(1).json();
    assert_eq!((&report["ok"], &report["diagnostics"][1]["column"]), (&json!(false), &json!(9)));
}

#[test]
fn the_source_is_a_plain_typescript_file_in_the_repository() {
    let (repo, source) = (Repo::unborn(""), module(""));
    let padded = |size: usize| source.clone() + &" ".repeat(size - source.len());
    for name in ["real/t.ts", "t.js", "../outside.ts", ".git/t.ts"] {
        repo.write(name, &source);
    }
    repo.write("full.ts", &padded(200_000));
    repo.write("large.ts", &padded(200_001));
    fs::write(repo.dir.join("latin.ts"), [source.as_bytes(), b"// caf\xe9"].concat()).unwrap();
    fs::write(repo.dir.join("wide.ts"), source.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
    repo.sh("ln -s real/t.ts link.ts && ln -s real linked && ln -s . self && ln -s repo ../alias && mkfifo pipe.ts");
    for (file, why) in [
        ("t.js", ".ts"),
        ("../outside.ts", "outside"),
        (".git/t.ts", "outside"),
        ("large.ts", "200000 bytes"),
        ("latin.ts", "UTF-8"),
        ("wide.ts", "UTF-8"),
        ("link.ts", "symlink"),
        ("linked/t.ts", "symlink"),
        ("self/real/t.ts", "symlink"),
        ("pipe.ts", "regular file"),
        ("real", "regular file"),
    ] {
        repo.foreman(&format!("flow check {file}")).exits(1).says(&format!("{file}:1:1: error: ")).says(why);
    }
    repo.foreman("flow check missing.ts").exits(2).says("cannot read missing.ts");
    repo.foreman("flow check full.ts").exits(0);
    repo.foreman("flow check ../alias/real/../real/t.ts").exits(0);
    refused(&padded(200_001), "200000 bytes");
}

#[test]
fn syntax_errors_hint_at_ascii_only_where_punctuation_caused_them() {
    for body in ["log(“hello”);", "log('a'，'b');", "log（'a'）;", "const a = 1；", "log(\"hello”);", "log(‘a’);"]
    {
        refused(&module(body), "ASCII");
    }
    for body in ["log('“fine”，' +);", "let a; let a;", "/(/.test('');"] {
        refused(&module(body), "t.ts:4:");
        assert!(!diagnostics(&module(body)).concat().contains("ASCII"), "{body}");
    }
    clean(&module("const n: number = '“types”， are not checked'; let m: Missing<typeof agent>;"));
}

#[test]
fn values_are_imported_only_from_the_api() {
    for (import, why) in [
        ("import fs from 'node:fs';", "cannot import from \"node:fs\""),
        ("import './setup';", "cannot import"),
        ("import { type A, b } from './types';", "cannot import"),
        ("import { retry } from 'wave-flow';", "has no `retry`"),
        ("import * as api from 'wave-flow';", "by name"),
        ("import api from 'git-foreman';", "by name"),
        ("import fs = require('fs');", "top level"),
    ] {
        refused(&format!("{import}\n{META}\n{RUN}"), why);
    }
    refused(&format!("{META}\n{IMPORTS}\n{RUN}"), "t.ts:2:1: error: imports must come first");
    refused(&module("await import('wave-flow');"), "dynamic import()");
    let types = "import type { A } from 'x'; import { type B } from 'y'; import { log, type C } from 'git-foreman';";
    clean(&format!("#!/usr/bin/env bun\n// A comment.\n{types}\n{META}\n{RUN}"));
}

#[test]
fn the_top_level_is_meta_then_types_and_run() {
    for (rest, why) in [
        ("", "is missing"),
        ("export default function run(a) {}", "must be `export default async function run"),
        ("export default async function main(a) {}", "must be `export default async function run"),
        ("export default async function* run(a) {}", "must be `export default async function run"),
        ("export default async (a) => {};", "must be `export default async function run"),
        ("export default async function run() {}", "exactly one parameter"),
        ("export default async function run(a, b) {}", "exactly one parameter"),
        ("export default async function run(...a) {}", "exactly one parameter"),
    ] {
        refused(&format!("{META}\n{rest}"), why);
    }
    for extra in ["const a = 1;", "function f() {}", "enum E { A }", "export * from 'x';", "export { meta as m };"] {
        refused(&format!("{META}\n{extra}\n{RUN}"), "t.ts:2:1: error: the top level");
    }
    refused(RUN, "`export const meta = { … }` is missing");
    refused(&format!("type A = 1;\n{META}\n{RUN}"), "first statement after the imports");
    refused(&with_meta("const", "let"), "export const meta");
    clean(&format!("{META}\ninterface A extends Z {{}};\n{}\nexport type B = 1;", RUN.replace("args", "{ a }: A")));
}

#[test]
fn meta_is_a_plain_literal_with_valid_fields() {
    for (old, new, why) in [
        ("\"T\"", "title", "an identifier"),
        ("\"T\"", "String(1)", "a call"),
        ("\"T\"", "`T`", "a template string"),
        ("\"T\"", "'a' + 'b'", "an expression"),
        ("name:", "...{}, name:", "a spread"),
        ("name:", "['name']:", "a computed key"),
        ("name:", "name: 'u', name:", "a repeated key"),
        ("\"t\"", "'Doc_Drift'", "meta.name"),
        ("\"t\"", "'a--b'", "meta.name"),
        ("\"t\"", "'1a'", "meta.name"),
        ("\"T\"", "' '", "one line"),
        ("\"T\"", "'a\\nb'", "one line"),
        ("{ title: \"A\" }, { title: \"B\" }", "", "non-empty list"),
        ("{ title: \"A\" }", "'A'", "non-empty list"),
        ("\"B\"", "'A'", "distinct"),
        ("\"B\"", "' '", "blank"),
        (", inputSchema: { type: \"object\" }", "", "`meta.inputSchema` is missing"),
        ("\"object\"", "'array'", "type: \"object\""),
        ("\"object\"", "'object', required: 1", "not a valid JSON Schema"),
        ("\"object\"", "'object', properties: { a: { $ref: 'https://schemas.invalid/a.json' } }", "remote"),
        ("\"object\"", "'object', $ref: '#/$defs/none'", "does not resolve"),
        ("name:", "exampleArgs: [], name:", "must be an object"),
    ] {
        refused(&with_meta(old, new), why);
    }
    says(&with_meta("\"object\" }", "'object', required: ['a'] }, exampleArgs: {}"), "warning", "breaks `inputSchema`");
    says(&with_meta("name:", "author: 'x', name:"), "warning", "ignored");
    clean(&with_meta("} };", "} } as const;"));
    clean(&with_meta("\"object\"", "'object', properties: { pair: { items: [{}, {}] } }, $defs: { a: { $ref: '#' } }"));
    let numbers = program(&with_meta("name:", "'exampleArgs': { a: [-1, 0x10, 1.5, 1e3, null, true] }, name:"));
    assert_eq!(numbers.meta.example_args, Some(json!({"a": [-1, 16, 1.5, 1000, null, true]})));
}

#[test]
fn arguments_are_validated_as_given() {
    let schema = json!({"type": "object", "properties": {"n": {"type": "integer", "default": 1}}, "required": ["n"]});
    assert_eq!(script::validate(&schema, &json!({"n": 2})), Ok(()));
    assert_eq!(script::validate(&schema, &json!({})), Err(vec!["\"n\" is a required property".to_owned()]));
    assert_eq!(script::validate(&schema, &json!({"n": "2"})), Err(vec![r#"/n: "2" is not of type "integer""#.into()]));
}

#[test]
fn agent_is_called_directly_with_literal_options() {
    for (body, why) in [
        ("const a = agent;", "called directly"),
        ("agent.call(null, 'p', { id: 'a' });", "called directly"),
        ("pipeline([], agent);", "called directly"),
        ("log({ agent });", "called directly"),
        ("new agent('p', { id: 'a' });", "called directly"),
        ("agent('p');", "a prompt and its options"),
        ("agent(...args);", "a prompt and its options"),
        ("agent('p', args);", "object literal"),
        ("agent('p', {});", "need an `id`"),
        ("agent('p', { id: 'a', retries: 2 });", "no option `retries`"),
        ("agent('p', { id: 'a', __proto__: args });", "no option `__proto__`"),
        ("agent('p', { id: 'a', ...args });", "a spread"),
        ("agent('p', { id: 'a', [args.key]: 1 });", "a computed key"),
        ("agent('p', { id: 'a', get sandbox() { return args; } });", "a method"),
        ("agent('p', { id: 'a', sandbox: 'read-only', sandbox: 'workspace-write' });", "a repeated key"),
        ("const id = 'a'; agent('p', { id });", "shorthand"),
        ("const sandbox = 'read-only'; agent('p', { id: 'a', sandbox });", "shorthand"),
        ("agent('p', { id: 'a', sandbox: args.mode });", "`sandbox` must be the literal"),
        ("agent('p', { id: 'a', sandbox: 'danger-full-access' });", "`sandbox` must be"),
        ("agent('p', { id: 'a b' });", "`id` must be"),
        ("agent('p', { id: '' });", "`id` must be"),
        ("agent('p', { id: 7 });", "`id` must be"),
        ("agent('p', { id: `a b${args.n}` });", "`id` must be"),
        ("agent('p', { id: 'a', cli: 'gemini' });", "`cli` must be"),
        ("agent('p', { id: 'a', schema: { type: 'array' } });", "`schema` must be"),
        ("agent('p', { id: 'a', schema: { type: 'object', properties: 1 } });", "not a valid JSON Schema"),
    ] {
        refused(&module(body), why);
    }
    refused(&module(&format!("agent('p', {{ id: '{}' }});", "a".repeat(121))), "`id` must be");
    refused(&module("ask('p', args);").replace("{ agent,", "{ agent as ask,"), "object literal");
    clean(&module("const agent = (a) => a; [1].map(agent);"));
    clean(&module("const { schema, input, cli } = args; agent<{}>('p', { 'id': 'a.b:c/d_e', schema, input, cli });"));
}

#[test]
fn writers_ids_show_in_the_source() {
    let writer = |id: &str| format!("agent('p', {{ id: {id}, sandbox: 'workspace-write' as const }});\n");
    for id in ["args.id", "args.n + '-fix'", "`${args.n}-fix`", "'' + args.n", "args.n ? 'a' : 'b'", "'a' && args.n"] {
        refused(&module(&writer(id)), "a writer's `id`");
    }
    let writers = ["'one'", "'fix-' + args.n + '-x'", "`fix-${args.n}`", "('a' + `b`) + args.n"].map(writer).concat();
    let checked = program(&module(&format!("{writers}agent('p', {{ id: args.id, cli: 'claude' }});")));
    let prefix = |text: &str| NodeId::Prefix(text.to_owned());
    assert_eq!(checked.write_set(), [NodeId::Literal("one".into()), prefix("fix-"), prefix("ab")]);
    let reader = &checked.calls[4];
    assert_eq!((&reader.id, reader.cli, reader.writes, reader.line), (&NodeId::Computed, Some(Cli::Claude), false, 8));
}

#[test]
fn phases_are_declared_and_stay_outside_tasks() {
    for (body, why) in [
        ("phase('C');", "not declared"),
        ("phase(`a`);", "not declared"),
        ("parallel([() => phase('A')]);", "inside a parallel task"),
        ("parallel(args.map((a) => async function () { phase('A'); }));", "inside a parallel task"),
        ("pipeline([], (a) => a, (a) => { phase('A'); });", "inside a parallel task or pipeline stage"),
        ("parallel([agent('p', { id: 'a' })]);", "takes functions"),
        ("parallel([() => 1, 2]);", "takes functions"),
        ("parallel(args.map((a) => agent('p', { id: a })));", "takes functions"),
    ] {
        refused(&module(body), why);
    }
    clean(&module("const task = (n) => () => n; await parallel([task(1), args.f, ...args.fs]); phase(args.title);"));
}

#[test]
fn only_ecmascripts_globals_exist() {
    for name in ["process", "fetch", "setTimeout", "require", "console", "Bun", "URL", "performance", "typo"] {
        refused(&module(&format!("{name}.x;")), &format!("t.ts:4:1: error: `{name}` is not defined"));
    }
    refused(&module("import.meta.url;"), "import.meta");
    says(&module("new Date();"), "warning", "breaks resume");
    says(&module("Math['random']();"), "warning", "breaks resume");
    says(&module("eval('1');"), "warning", "do not see");
    says(&module("agent('p', { id: 'a', input: [] });"), "warning", "`input` must be an object");
    says(&module("if (args) agent('p', { id: 'a' });\nelse agent('q', { id: 'a' });"), "warning", "and on line 4");
    clean(&module("const process = new Map<Date, URL>(); log(JSON.stringify([process, Math.max(1), undefined]));"));
}

#[test]
fn deep_nesting_is_an_error_and_never_a_crash() {
    let brackets = ["(", "[", "{", "`${", "a<", "(a=", "f(", "[{a:"];
    let chains = ["!", "a=>", "a=", "a?a:", "a+", "a.", "new ", "if(a)", "a:", "a**"];
    for unit in brackets.iter().chain(&chains) {
        refused(&module(&format!("{}a", unit.repeat(190_000 / unit.len()))), "nested too deeply");
    }
    // A quote in a regular expression hides the rest of its line from the count of brackets.
    for unit in ["(", "[", "{", "`${"] {
        refused(&module(&format!("/'/;{}", unit.repeat(190_000 / unit.len()))), "t.ts:");
    }
    refused(&module(&format!("/'{}/", "(".repeat(190_000))), "t.ts:");
    refused(&with_meta("name:", &format!("a: {}{}, name:", "[".repeat(200), "]".repeat(200))), "nesting this deep");
    clean(&module(&format!("log({}1{});", "[".repeat(200), "]".repeat(200))));
    clean(&module(&format!("log({}'');", "'(((' + `[[[` + /* {{{ */ ".repeat(400))));
    clean(&module(&"if (args.a < 1) log(args.b < 2);\n".repeat(1000)));
}

#[test]
fn a_long_chain_of_references_is_followed_without_a_crash() {
    let link = |n: usize| (n.to_string(), json!({"$ref": format!("#/$defs/{}", n + 1)}));
    let mut links: serde_json::Map<_, _> = (0..3000).map(link).collect();
    links.insert("3000".to_owned(), json!({"required": ["a"]}));
    assert!(script::validate(&json!({"$defs": links, "$ref": "#/$defs/0"}), &json!({})).is_err());
}

#[test]
fn mangled_modules_get_a_program_or_an_error() {
    let mut rng = fastrand::Rng::with_seed(9);
    let source: Vec<char> = git_foreman::extras::flow::templates::ALL[0].source.chars().collect();
    for _ in 0..150 {
        let (mut mangled, at) = (source.clone(), rng.usize(..source.len() - 20));
        mangled
            .splice(at..at + rng.usize(..20), rng.choice("(){}[]<>`'\"\\/*$,.;=“😀\0\r ".chars().collect::<Vec<_>>()));
        let report = script::check("t.ts", &String::from_iter(mangled));
        let mut errors = report.diagnostics.iter().filter(|found| found.severity == script::Severity::Error);
        assert_eq!(report.program.is_some(), errors.clone().next().is_none());
        assert!(errors.all(|error| !error.message.contains("checker")), "{:?}", report.diagnostics);
    }
}

#[test]
fn every_example_in_the_docs_and_the_skill_is_clean() {
    let (repo, project, mut examples) = (Repo::unborn(""), Path::new(env!("CARGO_MANIFEST_DIR")), 0);
    let docs = fs::read_dir(project.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let others = ["README.md", "templates/skills/foreman-flow/SKILL.md"].map(|page| project.join(page));
    for page in docs.chain(others).filter(|page| page.extension().is_some_and(|ending| ending == "md")) {
        for block in fs::read_to_string(&page).unwrap().split("```ts\n").skip(1) {
            let code = block.split_once("```").unwrap().0;
            if !code.contains("export const meta") {
                continue;
            }
            repo.write("example.ts", code);
            repo.foreman("flow check example.ts").exits(0).never_says("warning");
            examples += 1;
        }
    }
    assert!(examples >= 3, "{examples}");
}
