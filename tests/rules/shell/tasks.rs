//! Task runners and the repository's scripts.

use git_foreman::shell::Place;
use git_foreman::words::listed;

use super::{Files, check, parse, parse_in, programs};

pub const FILES: Files = &[
    (
        "package.json",
        r#"{"scripts": {"pretest": "tsc", "test": "jest", "soft": "jest || true", "lint:a": "eslint", "lint:b": "biome",
            "ci": "run-s lint:* soft", "both": "concurrently npm:lint:a vitest", "again": "npm run again", "odd": "if"}}"#,
    ),
    ("web/package.json", r#"{"scripts": {"test": "vitest"}}"#),
    (
        "Makefile",
        "PY ?= pytest\n.PHONY: all test lint\nall: lint test\nlint:\n\t-@ruff \\\n\t  check\ntest:\n\t$(PY) $(ARGS)\n\
         docs:\n\tsphinx\nifdef CI\nlint: docs\nendif\n",
    ),
    (
        "justfile",
        "tool := \"cargo\"\nalias t := test\n\ntest *args: lint\n  {{tool}} test {{args}}\n\nlint:\n  -clippy\n",
    ),
    ("mise.toml", "[tasks]\nlint = 'ruff'\n[tasks.test]\ndepends = ['lint']\nrun = ['gotestsum']\n"),
    ("mise-tasks/test/unit", "#!/usr/bin/env bash\nset -e\nfirst\nsecond\n"),
    (
        "Taskfile.yml",
        "vars: {GO: go}\ntasks:\n  vet: govet\n  test:\n    deps: [vet]\n    cmds:\n      - '{{.GO}} test'\n      - {cmd: cover, ignore_error: true}\n",
    ),
    ("deno.jsonc", "{/* tasks */ \"tasks\": {\"test\": \"tool test\"}}"),
    ("composer.json", r#"{"scripts": {"test": ["@unit", "phpstan"], "unit": "phpunit"}}"#),
    ("pyproject.toml", "[tool.pdm.scripts]\nunit = 'pytest -q'\n"),
    (
        "bin/do.sh",
        "#!/bin/sh -e\ncd \"$(dirname \"$0\")/..\"\ncase \"$1\" in\n  test) pytest ;;\n  wipe) rm -r src ;;\nesac\nif [ \"$2\" = x ]; then extra; fi\n",
    ),
];

/// The programs that the line runs, with `+` after each that its success proves.
fn resolved(line: &str) -> String {
    let mut script = parse_in(FILES, line);
    script
        .commands
        .iter_mut()
        .filter(|command| command.proven_by_success && !listed("true set [", &command.program))
        .for_each(|command| command.program.push('+'));
    assert!(script.understood, "{line}");
    programs(&script, |command| command.task.is_none())
}

#[test]
fn targets_resolve_to_their_commands() {
    let rows = [
        ("npm test", "tsc+ jest+"),
        ("npm test --ignore-scripts", "jest+"),
        ("pnpm test", "tsc jest+"),
        ("yarn run soft", "jest"),
        ("bun test", "bun+"),
        ("npm run ci", "eslint+ biome+ jest"),
        ("npm run both", "concurrently+ eslint+ vitest+"),
        ("npm run again", ""),
        ("npm run odd", ""),
        ("npm --prefix web test", "vitest+"),
        ("cd web/src && npm t", "cd+ vitest+"),
        ("pnpm -r test", ""),
        ("sed -i s/a/b/ package.json && npm test", "sed+"),
        ("make test", "pytest+"),
        ("make -j 4", "sphinx ruff pytest+"),
        ("make test PY=nose", "nose+"),
        ("make -i test", "pytest"),
        ("make -n test", ""),
        ("make docs", "sphinx"),
        ("just t", "clippy cargo+"),
        ("mise run test", "ruff+ gotestsum+"),
        ("mise run test:unit", "first+ second+"),
        ("task test", "govet+ go+ cover"),
        ("deno task test", "tool+"),
        ("composer test", "phpunit+ phpstan+"),
        ("pdm run unit", "pytest+"),
        ("./bin/do.sh test", "do.sh+ dirname cd+ pytest+"),
        ("sh bin/do.sh wipe x", "sh+ dirname cd rm extra+"),
    ];
    check(&rows, resolved);
}

#[test]
fn arguments_and_directories_are_passed_on() {
    for (line, expected) in [
        ("npm test --silent -- -t 'a b'", "jest -t 'a b'"),
        ("just test -q a", "cargo test -q a"),
        ("make test ARGS=-x", "pytest -x"),
    ] {
        assert_eq!(parse_in(FILES, line).commands.last().unwrap().text(), expected);
    }
    assert_eq!(parse_in(FILES, "cd web/src && pnpm test").commands.last().unwrap().dir, Place::Repo("web".into()));
}

#[test]
fn a_task_is_named_even_without_its_definition() {
    let rows = [
        ("npm run test:unit -- a", "test:unit a"),
        ("npm test -w api", "test filtered"),
        ("pnpm --filter api test", "test filtered"),
        ("yarn workspace api build", "build filtered"),
        ("make -n lint test", "lint test dry"),
        ("hatch run test", "test"),
        ("turbo run build --filter=a", "build filtered"),
        ("npm install", "none"),
        ("just --list", "none"),
    ];
    check(&rows, |line| {
        let Some(task) = parse(line).commands.remove(0).task else { return "none".into() };
        let flags = [task.filtered.then_some("filtered"), task.dry_run.then_some("dry")];
        task.names
            .iter()
            .chain(&task.args)
            .map(String::as_str)
            .chain(flags.into_iter().flatten())
            .collect::<Vec<_>>()
            .join(" ")
    });
}
