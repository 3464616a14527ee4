//! Counts, narrowing, tasks whose definitions are known, and declared commands.

use git_foreman::judge::checks::{self, Declared, Run};
use git_foreman::model::{CheckKind, CheckResult};

use super::{outline, parse, read, read_in};

#[test]
fn counts_are_read_and_summed_over_packages() {
    let cargo = "test result: ok. 4 passed; 0 failed; 1 ignored; 0 measured; 0 filtered out";
    for (line, output, expected) in [
        ("pytest", "7 failed, 35 passed, 2 skipped in 1.0s", (35, 7, 2)),
        ("python -m unittest", "Ran 9 tests in 0.1s\n\nFAILED (failures=2, errors=1, skipped=1)", (5, 3, 1)),
        ("jest", "Test Suites: 1 failed, 2 total\nTests: 2 failed, 1 skipped, 5 passed, 8 total", (5, 2, 1)),
        ("npm test", "  31 passing (1s)\n  1 pending\n  2 failing", (31, 2, 1)),
        ("cargo test", &format!("{cargo}\n{cargo}"), (8, 0, 2)),
        (
            "mvn test",
            "Tests run: 2, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 1 s\nTests run: 9, Failures: 1, Errors: 1, Skipped: 2",
            (5, 2, 2),
        ),
        ("dotnet test", "Failed!  - Failed: 2, Passed: 69, Skipped: 1, Total: 72, Duration: 2 s", (69, 2, 1)),
        ("make test", "40 examples, 1 failure, 2 pending", (37, 1, 2)),
        ("make test", "12 tests, 1 failure, 1 skipped", (10, 1, 1)),
        ("swift test", "Executed 2 tests, with 0 failures\nExecuted 5 tests, with 1 failure", (4, 1, 0)),
    ] {
        let check = &read(line, 1, output)[0];
        assert_eq!((check.passed.unwrap(), check.failed.unwrap(), check.skipped.unwrap_or(0)), expected, "{line}");
    }
}

#[test]
fn narrowed_runs_name_what_narrows_them() {
    for (line, expected) in [
        ("pytest tests/test_a.py::test_b -q", "tests/test_a.py::test_b"),
        ("pytest -xk 'a or b'", "-k 'a or b'"),
        ("pytest --lf", "--lf"),
        ("pytest tests/unit", "tests/unit"),
        ("npx jest cart", "cart"),
        ("npx vitest run --changed", "--changed"),
        ("npm test -- -t adds", "-t adds"),
        ("npm run test:unit", "test:unit"),
        ("pnpm --filter api test", "--filter api"),
        ("cargo test -p core", "-p core"),
        ("cargo test -- --nocapture adds", "adds"),
        ("go test -run TestAdd ./...", "-run TestAdd"),
        ("go test ./cart/...", "./cart/..."),
        ("mvn test -Dtest=CartTest", "-Dtest=CartTest"),
        ("./gradlew :app:test", ":app:test"),
        ("dotnet test --filter Cart", "--filter Cart"),
        ("bundle exec rspec spec/cart_spec.rb:12", "spec/cart_spec.rb:12"),
        ("make test TEST=cart", "TEST=cart"),
        ("eslint src/a.ts", "src/a.ts"),
        ("python test_cart.py", "test_cart.py"),
    ] {
        assert_eq!(read(line, 0, "")[0].selection.as_deref(), Some(expected), "{line}");
    }
    assert_eq!(read("pytest", 0, "3 passed, 9 deselected in 1s")[0].selection.as_deref(), Some("9 filtered out"));
}

#[test]
fn whole_runs_are_not_narrowed() {
    for line in [
        "pytest tests/ -n 4 --tb short --cov app",
        "go test -race -count 1 -timeout 30s ./...",
        "eslint . --ext .ts",
        "eslint 'src/**/*.ts'",
        "ruff check src tests",
        "mypy src",
        "cargo test --workspace --features x -- --test-threads 1",
        "cargo clippy --all-targets -- -D warnings",
        "npx vitest run --reporter dot",
        "npx tsc -p tsconfig.json",
        "npm test -- --runInBand",
        "npm run test:ci",
        "python -m unittest discover -s tests",
        "./gradlew test",
        "./run_tests.sh",
        "bazel test //...",
    ] {
        assert_eq!(read(line, 0, "")[0].selection, None, "{line}");
    }
}

#[test]
fn a_runner_has_one_name_however_it_is_invoked() {
    for (line, runner, compiles) in [
        ("uv run python -m pytest", "pytest", false),
        (".venv/bin/py.test", "pytest", false),
        ("cargo +stable t", "cargo test", true),
        ("cargo clippy", "cargo clippy", true),
        ("pnpm exec tsc", "tsc", true),
        ("npm run test", "npm test", false),
    ] {
        let check = &read(line, 0, "")[0];
        assert_eq!((check.runner.as_str(), check.compiles), (runner, compiles), "{line}");
    }
}

#[test]
fn a_task_is_judged_by_what_it_runs() {
    for (definition, line, exit, output, expected) in [
        ("jest", "npm test", 0, "", "tests passed"),
        ("echo ok", "npm test", 0, "ok", "tests unknown"),
        ("echo 3 passed in 1s", "npm test", 0, "3 passed in 1s", "tests unknown"),
        ("grep -q total a.js", "npm test", 0, "> a@1 test\n> grep -q total a.js", "tests passed"),
        ("grep -q total src/cart.js || true", "npm test", 0, "", "tests unknown"),
        ("exit 1", "npm test", 1, "", "tests failed"),
        ("sh check.sh", "npm test", 0, "", "tests passed"),
        ("eslint .", "npm test", 0, "", "lint passed"),
        ("jest || true", "npm test", 0, "", "tests unknown"),
        ("jest || true", "npm test && echo OK || echo NO", 0, "OK", "tests unknown"),
        ("jest --listTests", "npm test", 0, "", "tests unknown"),
        ("tsc && jest", "npm test >/dev/null && echo OK || echo NO", 0, "OK", "build passed, tests passed"),
        ("jest", "npm test >/dev/null; echo $?", 0, "1", "tests failed"),
        ("jest", "npm test 2>&1 | tail -1", 0, "npm error code 1", "tests failed"),
        ("tsc && jest", "npm test", 2, "a.ts(1,1): error TS1005: x", "build failed, tests unknown"),
        ("tsc && node harness.js", "npm test", 0, "", "build passed, tests passed"),
        ("node tools/boot.js && jest", "npm test", 1, "Tests: 1 failed, 1 total", "tests failed"),
        ("sh hollow.sh", "npm test", 0, "ok", "none"),
        ("sh hollow.sh", "npm test", 1, "1 failed, 2 passed", "tests failed"),
        ("home-made-runner", "npm test", 1, "", "tests failed"),
        ("jest && home-made-runner", "npm test", 1, "Tests: 3 passed, 3 total", "tests unknown"),
        ("tsc --noEmit", "npm test 2>&1 | tail", 0, "> a@1 test\n> tsc --noEmit", "build passed"),
    ] {
        let package = serde_json::json!({ "scripts": { "test": definition } }).to_string();
        let files = [("package.json", package.as_str()), ("hollow.sh", "echo ok"), ("check.sh", "cmp want got")];
        let found = read_in(&files, &[], line, Some(exit), output);
        assert_eq!(outline(&found), expected, "{definition}: {line}");
    }
}

#[test]
fn make_may_skip_a_target_or_ignore_its_failure() {
    for (makefile, line, output, expected) in [
        (".PHONY: test\ntest:\n\tpytest", "make test >/dev/null 2>&1", "", "tests passed"),
        (".PHONY: test\ntest:\n\t-pytest", "make test >/dev/null 2>&1", "", "tests unknown"),
        (".PHONY: test\ntest:\n\t-pytest", "make test >/dev/null 2>&1; echo $?", "0", "tests unknown"),
        ("test:\n\tpytest", "make test", "make: 'test' is up to date.", "tests unknown"),
        ("lint:\n\tuv run flake8 src", "make lint", "uv run flake8 src", "lint passed"),
        ("lint:\n\tflake8", "make lint 2>&1 | tail", "flake8", "lint passed"),
        ("lint:\n\tflake8", "make -s lint 2>&1 | tail", "", "lint unknown"),
        ("app: a.c\n\tcc -o app a.c", "make", "cc -o app a.c", "build passed"),
        ("app: a.c\n\tcc -o app a.c", "make", "make: 'app' is up to date.", "build passed"),
        ("test:\n\t@go test ./...\n\t@echo All passed", "make test", "ok  x 0.1s\nAll passed", "tests passed"),
    ] {
        let found = read_in(&[("Makefile", makefile)], &[], line, Some(0), output);
        assert_eq!(outline(&found), expected, "{makefile}: {line}");
    }
}

#[test]
fn a_script_is_judged_by_its_runners_or_else_its_summary() {
    for (name, text, exit, output, expected) in [
        ("fail.sh", "echo '1 failed, 2 passed'\nexit 1", 1, "1 failed, 2 passed", "tests failed"),
        ("go.sh", "echo '3 passed'", 0, "3 passed", "tests passed"),
        ("go.sh", "set -e\nruff check .\npytest", 0, "", "lint passed, tests passed"),
        ("test.sh", "pytest\necho finished", 0, "finished", "tests unknown"),
        ("test.sh", "echo ok", 0, "ok", "none"),
        ("test.sh", "if grep -q BUG a.py; then exit 1; fi", 0, "", "tests passed"),
    ] {
        let found = read_in(&[(name, text)], &[], &format!("sh {name}"), Some(exit), output);
        assert_eq!(outline(&found), expected, "{text}");
    }
}

#[test]
fn only_a_plain_tasks_own_selection_is_the_whole() {
    let files = [("package.json", r#"{"scripts": {"test": "jest src/cart", "test:cart": "jest src/cart"}}"#)];
    for (line, expected) in
        [("npm test", None), ("npm test -- -t adds", Some("-t adds")), ("npm run test:cart", Some("src/cart"))]
    {
        assert_eq!(read_in(&files, &[], line, Some(0), "")[0].selection.as_deref(), expected, "{line}");
    }
}

#[test]
fn a_project_declares_its_own_checks() {
    let declared = [
        Declared { kind: CheckKind::Tests, command: "uv run acme verify".into() },
        Declared { kind: CheckKind::Lint, command: "./tools/tidy".into() },
    ];
    for (line, exit, expected) in [
        ("uv run acme verify --fast", 0, "tests passed"),
        ("acme deploy", 0, "none"),
        ("tools/tidy", 1, "lint failed"),
        ("./tools/tidy | tail", 0, "lint unknown"),
        ("./tools/tidy --help", 0, "none"),
        ("echo ./tools/tidy", 0, "none"),
    ] {
        assert_eq!(outline(&read_in(&[], &declared, line, Some(exit), "")), expected, "{line}");
    }
}

#[test]
fn silence_proves_nothing_where_output_was_dropped() {
    let run = Run { exit: Some(0), output: "", cut: true };
    assert_eq!(checks::read(&parse("tsc 2>&1 | tail", &[]), &run, &[])[0].result, CheckResult::Unknown);
}

#[test]
fn the_end_of_a_huge_output_is_still_read() {
    let output = "a.py:1:1: E501 é\n".repeat(30_000) + "1 failed in 1s";
    assert_eq!(outline(&read("flake8; pytest | cat", 0, &output)), "lint failed, tests failed");
}

#[test]
fn everyday_commands_need_no_output_kept() {
    for line in ["git status", "ls -la | head", "cat test.log", "grep -rn pytest .", "cargo fmt", "npm install"] {
        assert!(!checks::may_check(&parse(line, &[]), &[]), "{line}");
    }
}

#[test]
fn without_an_exit_status_a_summary_does_not_outweigh_a_crash() {
    let outcome = |line, output: &str| super::outline(&read_in(&[], &[], line, None, output));
    for (line, summary) in [("pytest", "3 passed in 0.1s"), ("npm test --workspaces", "Tests: 3 passed, 3 total")] {
        assert_eq!(outcome(line, summary), "tests passed");
        for last in [
            "Segmentation fault",
            "Segmentation fault: 11",
            "Aborted (core dumped)",
            "bash: line 1:  4242 Bus error               pytest",
            "zsh: killed     pytest",
            "Killed",
            "Fatal Python error: Aborted",
            "FATAL ERROR: Reached heap limit Allocation failed",
            "sh: 1: jest: not found",
        ] {
            assert_eq!(outcome(line, &format!("{summary}\n{last}")), "tests unknown", "{last}");
        }
    }
    let output = "3 passed in 0.1s\nbash: line 1: ruff: command not found";
    assert_eq!(outcome("pytest; ruff check", output), "tests passed, lint unknown");
}

#[test]
fn each_part_of_a_task_is_read_by_its_prefix() {
    let files = &[
        (
            "mise.toml",
            "[tasks.lint]\ndepends = ['lint:go', 'lint:mod', 'lint:fmt']\n[tasks.'lint:mod']\nrun = './tidy'",
        ),
        ("mise-tasks/lint/go", "#!/bin/sh\nif [ -z \"$CI\" ]; then golangci-lint run; fi\n"),
        ("mise-tasks/lint/fmt", "#!/bin/sh\nfiles=$(gofmt -l .)\nif [ -n \"$files\" ]; then echo \"$files\"; fi\n"),
    ];
    let read = |output| outline(&read_in(files, &[], "mise run lint 2>&1 | tail", Some(0), output));
    let passing = "[lint:mod] Finished in 8ms\n[lint:go] 0 issues.\n[lint:go] Finished in 1s\nFinished in 1s";
    assert_eq!(read(passing), "lint passed, lint passed");
    let failing =
        "[lint:mod] Finished in 8ms\n[lint:go] a.go:2:6: unused\n[lint:go] 1 issues:\n[lint:go] ERROR task failed";
    assert_eq!(read(failing), "lint failed, lint passed");
}
